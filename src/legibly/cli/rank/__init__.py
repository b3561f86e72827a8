"""`legibly rank`: human ranking campaigns."""

import typer

from legibly.cli.rank.results import export, fit, status
from legibly.cli.rank.serve import serve
from legibly.cli.rank.simulate import simulate

command = typer.Typer(help="Rank images by asking people to compare pairs.", no_args_is_help=True)
for subcommand in (serve, status, export, fit, simulate):
    command.command()(subcommand)
