"""`legibly score`."""

from typing import Annotated

import typer

from legibly.cli import options


def command(
    inputs: options.InputsArgument,
    method: Annotated[str, typer.Option(help="A built-in one, or module:function.")] = "laplacian",
    engine: Annotated[str, typer.Option(help="tesseract or rapidocr.")] = "tesseract",
    lang: options.LangOption = "eng",
    format: options.FormatOption = None,
    output: options.OutputOption = None,
    jobs: options.JobsOption = None,
) -> None:
    """Score the quality of each page."""
    from legibly.cli.output import Tally, emit, progress
    from legibly.dataset import find_pages
    from legibly.files import check_output
    from legibly.score.assess import assess_pages, method_for_pages

    chosen = method_for_pages(method, engine, lang)
    check_output(output, inputs)
    results = progress(assess_pages(find_pages(inputs), chosen, jobs), None, "Scoring")
    tally = Tally()
    rows = tally.watch({"file_name": page.name} | result.to_dict() for page, result in results)
    emit(rows, ["file_name", "file", "page", "score", "error"], format, output)
    tally.finish()
