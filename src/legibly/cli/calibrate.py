"""`legibly calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from legibly.cli import options


def command(
    dataset: options.DatasetArgument,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FILE", parser=options.path, help="The calibration to write."
        ),
    ],
    target: options.TargetOption = None,
    join: options.JoinOption = None,
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="The target counts a fault, not quality.")
    ] = False,
    engine: options.TargetEngineOption = None,
    lang: options.LangOption = "eng",
    ignore_case: options.IgnoreCaseOption = False,
    ignore_spaces: options.IgnoreSpacesOption = False,
    format: options.FormatOption = None,
    jobs: options.JobsOption = None,
    cluster: options.ClusterOption = None,
    seed: options.SeedOption = 0,
) -> None:
    """Fit the scorer to your own engine, pages or human ranking, for score --calibration."""
    from functools import partial

    from legibly.bench.calibrate import calibrate
    from legibly.bench.target import choose_target, engine_of
    from legibly.cli.output import emit, emit_json, note, progress, raise_for_failures
    from legibly.dataset import open_dataset
    from legibly.files import check_output, write_output
    from legibly.ocr.ground_truth import Comparison

    check_output(output, [dataset, *(join or [])])
    pages = open_dataset(dataset, join or [])
    truth = choose_target(pages, target, engine, lang, Comparison(ignore_case, ignore_spaces))
    watch = partial(progress, label="Measuring")
    workers = options.workers(jobs, cluster, [pages.root])
    fit = calibrate(pages, truth, engine_of(truth), lower_is_better, seed, workers, watch)
    write_output(output, fit.calibration.to_json())

    figures = fit.figures
    if format == options.Format.JSON:
        emit_json(figures)
    else:
        rows = [{"model": side} | figures[side] for side in ("before", "after")]
        emit(rows, list(rows[0]), format)
    note(
        f"{figures['target']} on {figures['pages']} pages, "
        f"cross-validated over {figures['folds_over']}."
    )
    if not figures["better"]:
        note(
            f"The fit is no better, so {output} keeps the built-in scores and refits the interval."
        )
    elif figures["before"]["srocc"] < -0.3:
        note("The target runs against quality. If it counts a fault, add --lower-is-better.")
    note(f"Use it with: legibly score --calibration {output}")
    raise_for_failures(figures["unreadable"], len(pages.table.rows))
