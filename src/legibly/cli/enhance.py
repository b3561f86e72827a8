"""`legibly enhance`."""

from typing import Annotated

from typer import Option

from legibly.cli import options


def command(
    inputs: options.InputsArgument,
    output: options.OutputFolderOption,
    colour: Annotated[
        bool, Option("--colour", "--color", help="Keep colours. Default: grey.")
    ] = False,
    format: options.FormatOption = None,
    report: options.ReportOption = None,
    jobs: options.JobsOption = None,
) -> None:
    """Make photos of pages readable: upright, flat, evenly lit and crisp.

    Writes DIR/STEM.png, keeping subfolders, and lists the steps taken. Run it again to resume.
    """
    from legibly.cli.output import Tally, emit, progress
    from legibly.dataset import find_pages
    from legibly.enhance.folder import COLUMNS, enhance_pages
    from legibly.errors import InputError
    from legibly.files import OutputFolder, check_output, write_output

    pages = list(find_pages(inputs, skip=output))
    read = {*inputs, *(page.path for page in pages)}
    folder = OutputFolder(output, read)
    check_output(report, read)
    if not pages:
        raise InputError(f"there are no images in {', '.join(map(str, inputs))}")

    tally = Tally()
    work = enhance_pages(pages, folder, colour, jobs)
    rows = list(tally.watch(progress(work, len(pages), "Enhancing")))
    if format in (None, options.Format.TABLE):
        done = [row | {"steps": row["steps"] or "none"} for row in rows if not row["error"]]
        if done:
            emit(done, ["output", "steps"])
    else:
        emit(rows, COLUMNS, format)
    if report:
        from legibly.report.enhance import before_and_after

        write_output(report, before_and_after(pages, rows, jobs))
    tally.finish()
