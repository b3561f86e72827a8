"""`legibly calibrate`."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from legibly.cli import options
from legibly.storage import Location


@options.option_names()
def command(
    dataset: options.DatasetArgument,
    output: Annotated[
        Location,
        typer.Option(
            "--output", "-o", metavar="FILE", parser=options.path, help="The calibration to write."
        ),
    ],
    target: options.TargetOption = None,
    join: options.JoinOption = None,
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="The target counts a fault, not quality.")
    ] = False,
    costs: Annotated[
        str | None,
        typer.Option(
            "--costs",
            metavar="ACCEPT,REJECT,REVIEW",
            help="Choose thresholds from the costs of a wrong accept, a wrong reject and a review.",
        ),
    ] = None,
    pass_mark: Annotated[
        float | None,
        typer.Option(
            "--pass-mark",
            metavar="VALUE",
            help="With --costs, the target that a good page reaches. Default: 0.8 of its scale.",
        ),
    ] = None,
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
    from legibly.bench import calibrate
    from legibly.cli.output import emit, emit_json, note, progress, raise_for_failures

    fit = calibrate(
        dataset,
        target,
        output,
        join=join or (),
        lower_is_better=lower_is_better,
        costs=costs,
        pass_mark=pass_mark,
        engine=engine,
        lang=lang,
        ignore_case=ignore_case,
        ignore_spaces=ignore_spaces,
        seed=seed,
        jobs=jobs,
        cluster=cluster,
        progress=progress,
    )
    figures = fit.figures
    if format == options.Format.JSON:
        emit_json(figures)
    else:
        emit(fit.comparison, list(fit.comparison[0]), format)
    for sentence in _findings(figures, output):
        note(sentence)
    raise_for_failures(figures["unreadable"], figures["rows"])


def _findings(figures: dict[str, Any], output: Location) -> Iterator[str]:
    worst, best = figures["scale"]
    yield (
        f"{figures['target']} on {figures['pages']} pages, "
        f"cross-validated over {figures['folds_over']}. "
        f"A score of 0 stands for {worst:g}, and 1 for {best:g}. "
        f"A constant would give an RMSE of {figures['constant_rmse']:.3f}."
    )
    if not figures["better"]:
        yield (
            f"The fit is no better, so {output} keeps the built-in scores and refits the interval."
        )
    if figures["before"]["srocc"] < -0.3:
        yield "The target runs against quality. If it counts a fault, add --lower-is-better."
    if not figures["useful"]:
        yield (
            f"The scores do not predict {figures['target']} on these pages, so {output} is of no "
            "use. Check the labels, or add more pages, both good and bad."
        )
        return
    if rates := figures["rates"]:
        reject, accept = figures["thresholds"].values()
        yield (
            f"At a pass mark of {figures['pass_mark']:g}, {figures['good']} pages are good and "
            f"{figures['bad']} are bad."
        )
        yield (
            (f"It accepts scores from {accept:g}" if accept <= 1 else "It accepts no page")
            + (f", and rejects those under {reject:g}." if reject else ", and rejects none.")
        )
        yield (
            f"That accepts {rates['bad_accepted']:.1%} of bad pages, rejects "
            f"{rates['good_rejected']:.1%} of good ones and leaves {rates['reviewed']:.1%} of all "
            f"to review, at a cost of {rates['cost_per_page']:.3g} a page."
        )
    yield f"Use it with: legibly score --calibration {output}"
