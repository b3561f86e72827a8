"""`legibly score`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from legibly.cli import options


class Gate(StrEnum):
    ACCEPT = "accept"
    ENHANCE = "enhance"


def command(
    inputs: options.InputsArgument,
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="legibly, laplacian, tenengrad, crete, dom, ocr_confidence or module:function.",
        ),
    ] = "legibly",
    engine: options.PredictedEngineOption = "tesseract",
    min_accuracy: options.MinAccuracyOption = 0.8,
    calibration: options.CalibrationOption = None,
    require: Annotated[
        Gate | None, typer.Option(help="Exit with 1 unless every page has this verdict or better.")
    ] = None,
    lang: options.LangOption = "eng",
    format: options.FormatOption = None,
    output: options.OutputOption = None,
    report: options.ReportOption = None,
    jobs: options.JobsOption = None,
) -> None:
    """Say how much of each page an OCR engine will read, what is wrong and what to do."""
    from legibly.cli.output import progress
    from legibly.cli.score_tables import show_results
    from legibly.dataset import find_pages
    from legibly.errors import ExitCode, InputError, UsageError
    from legibly.files import check_output, write_output
    from legibly.score.assess import assess_pages, method_for_pages
    from legibly.score.predictor import Predictor
    from legibly.score.summary import Summary

    chosen = method_for_pages(method, engine, min_accuracy, calibration, lang)
    has_verdicts = isinstance(chosen.function, Predictor)
    if require and not has_verdicts:
        raise UsageError(f"--require needs verdicts, which {method} does not give")
    if output and report and output.resolve() == report.resolve():
        raise UsageError(f"-o and --report both name {output}")
    for path in (output, report):
        check_output(path, [*inputs, calibration] if calibration else inputs)

    summary = Summary()
    # Counting walks the inputs a second time, which only a progress bar is worth.
    total = sum(1 for _ in find_pages(inputs)) if sys.stderr.isatty() else None
    results = summary.watch(assess_pages(find_pages(inputs), chosen, jobs))
    tally = show_results(progress(results, total, "Scoring"), summary, has_verdicts, format, output)
    if not summary.pages:
        raise InputError(f"found no images in {', '.join(map(str, inputs))}")
    if report:
        from legibly.report.score import score_report

        write_output(report, score_report(summary, jobs))
    tally.finish()
    if require and summary.verdicts.keys() - {Gate.ACCEPT, require}:
        raise typer.Exit(ExitCode.GATE_FAILED)
