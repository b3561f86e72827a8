"""Fitting a calibration, and finding by cross-validation whether it is of any use."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from legibly import batch
from legibly.arguments import Count, Seed, checked
from legibly.bench import statistics
from legibly.bench.groups import documents_of
from legibly.bench.inputs import Tables, Target, open_with_target, tables_in
from legibly.bench.labels import pass_mark_of, read_labels, scale_of
from legibly.bench.measuring import (
    Task,
    failures,
    on_pages,
    tasks_with_target,
)
from legibly.bench.regression import fit_figures, fit_head, folds, of_visible
from legibly.bench.statistics import Vector
from legibly.bench.target import choose_target, engine_of
from legibly.bench.thresholds import Costs, as_costs, choose_thresholds, rates
from legibly.dataset import Dataset, Row
from legibly.dataset.inputs import PageSources
from legibly.errors import UsageError
from legibly.files import check_output, write_output
from legibly.networks.runtime import model_version
from legibly.notebook import table_html
from legibly.ocr.ground_truth import Comparison, OcrTarget
from legibly.score.analysis import analyse, predict_whole
from legibly.score.calibration import FIGURES, Calibration, Reliability, summary_of
from legibly.score.head import inner_features
from legibly.score.missing import find_missing
from legibly.score.verdict import without_text
from legibly.score.writing import READ_BY, WRITINGS, writing_of
from legibly.storage import PathSource, as_path, is_path

MIN_PAGES = 20
_MIN_OF_A_KIND = 5


@dataclass(frozen=True)
class Fit:
    """What `calibrate` found. It shows itself as a table in Jupyter."""

    calibration: Calibration = field(repr=False)
    figures: Row
    """Cross-validated, as in `--format json`."""

    @property
    def comparison(self) -> list[Row]:
        """The scorer's agreement with the target before and after the fit, as two rows."""
        return [{"model": side} | self.figures[side] for side in ("before", "after")]

    def _repr_html_(self) -> str:
        figures = self.figures
        about = f"{figures['target']} on {figures['pages']} pages, cross-validated."
        if not figures["useful"]:
            about += " The scores do not predict it, so the calibration is of no use."
        elif not figures["better"]:
            about += " The fit is no better, so the calibration keeps the built-in scores."
        return table_html(self.comparison, caption=about)


class _Page(NamedTuple):
    figures: list[float]
    groups: list[Vector]
    hidden: float
    writing: str


@dataclass(frozen=True)
class _Sample:
    """One row a page."""

    figures: Vector
    groups: list[Vector]
    hidden: Vector
    truth: Vector
    documents: Vector

    def only(self, rows: Vector) -> _Sample:
        rest = self.hidden[rows], self.truth[rows], self.documents[rows]
        return _Sample(self.figures[rows], [each[rows] for each in self.groups], *rest)

    def scored_by(self, calibration: Calibration) -> Vector:
        named = dict(zip(FIGURES, self.figures.T, strict=True))
        return calibration.scores(named, np.hstack(self.groups), self.hidden)


@checked
def calibrate(
    dataset: PageSources,
    target: Target = None,
    output: PathSource | None = None,
    *,
    join: Tables = (),
    lower_is_better: bool = False,
    costs: str | Sequence[float] | None = None,
    pass_mark: float | None = None,
    engine: str | None = None,
    lang: str = "eng",
    ignore_case: bool = False,
    ignore_spaces: bool = False,
    seed: Seed = 0,
    jobs: Count | None = None,
    cluster: str | None = None,
    progress: batch.Progress = batch.no_progress,
) -> Fit:
    """Fit the scorer to a column, an OCR measure or `{file_name: value}`, and write `output`.

    `costs`, of a wrong accept, a wrong reject and a review, add thresholds. A page is then good
    if its target reaches `pass_mark`. A fit that is no better keeps the built-in scores.

    >>> stars = {"a.jpg": 5, "b.jpg": 2}  # And so on, for 20 pages or more.
    >>> calibrate("pages/", stars, "stars.json").figures["better"]  # doctest: +SKIP
    True
    """
    prices = None if costs is None else as_costs(costs)
    if pass_mark is not None and not prices:
        raise UsageError("a pass mark is for choosing thresholds, so give the costs too")
    joins, file = tables_in(join), None if output is None else as_path(output)
    check_output(file, [as_path(each) for each in (dataset, *joins) if is_path(each)])
    pages, asked = open_with_target(dataset, joins, target)
    chosen = choose_target(pages, asked, engine, lang, Comparison(ignore_case, ignore_spaces))
    name = chosen if isinstance(chosen, str) else chosen.column

    workers = batch.workers(jobs, cluster, [pages.root])
    values, measured, unreadable = _measure(pages, chosen, workers, progress)
    used = np.isfinite(values) & np.isin(np.arange(len(values)), list(measured))
    _require_enough(used, f"have text and a value of {name}", unreadable)
    worst, best = scale = scale_of(values[used], name, lower_is_better)
    truth, start = ((values - worst) / (best - worst)).clip(0, 1), engine_of(chosen)
    writings = np.array([measured[row].writing if used[row] else "" for row in range(len(used))])
    also_reads = _found_readable(writings, truth, start)
    used &= np.isin(writings, READ_BY[start] + also_reads)
    _require_enough(used, f"are in a script or hand that {start} or your target reads", {})
    mark = pass_mark_of(values[used], scale, pass_mark)
    good = truth[used] >= (mark - worst) / (best - worst)
    counts = {"pass_mark": mark, "good": int(good.sum()), "bad": int((~good).sum())}
    if prices and min(good.sum(), (~good).sum()) < _MIN_OF_A_KIND:
        raise UsageError(
            f"the pass mark of {mark:g} is reached by {good.sum()} of {len(good)} pages. "
            f"Choosing thresholds needs {_MIN_OF_A_KIND} good ones and {_MIN_OF_A_KIND} bad ones."
        )
    documents, unit = documents_of(pages.table, used)
    rows = np.flatnonzero(used).tolist()
    sample = _stacked([measured[row] for row in rows], truth[used], documents[used])
    builtin = Calibration(name, scale, start, model_version(), 0, {start: 1}, also_reads=also_reads)
    fit = _validated(builtin, sample, good, prices, seed)
    if file:
        write_output(file, fit.calibration.to_json())
    about = {"target": name, "pages": len(rows), "rows": len(values), "folds_over": unit}
    about |= {"scale": [worst, best], **counts}
    return replace(
        fit, figures=about | fit.figures | {"unreadable": failures(pages.table, unreadable)}
    )


def _require_enough(used: Vector, which: str, unreadable: dict[int, str]) -> None:
    if used.sum() < MIN_PAGES:
        raise UsageError(
            f"only {used.sum()} pages {which}. Calibrating needs {MIN_PAGES}, and about 50 to be "
            "of use." + "".join(f" For example, {error}" for error in list(unreadable.values())[:1])
        )


def _found_readable(writings: Vector, truth: Vector, engine: str) -> tuple[str, ...]:
    """The kinds of writing that `engine` does not read, but several pages of which did well."""
    others = (each for each in WRITINGS if each not in READ_BY[engine])
    return tuple(
        each for each in others if np.sum(truth[writings == each] >= 0.5) >= _MIN_OF_A_KIND
    )


def _measure(
    dataset: Dataset, target: str | OcrTarget, jobs: batch.Jobs, progress: batch.Progress
) -> tuple[Vector, dict[int, _Page], dict[int, str]]:
    table, ocr = dataset.table, target if isinstance(target, OcrTarget) else None
    blank = np.full(len(table.rows), np.nan)
    values = read_labels(table, target) if isinstance(target, str) else blank
    tasks = tasks_with_target(dataset, ocr, values)
    done, unreadable = on_pages(partial(_look, ocr), tasks, jobs, progress)
    measured = {}
    for row, outcome in done.items():
        if outcome:
            measured[row], accuracy = outcome
            if accuracy is not None:
                values[row] = accuracy
    return values, measured, unreadable


def _look(ocr: OcrTarget | None, task: Task) -> tuple[_Page, float | None] | None:
    seen = analyse(task.page.read(grey=True))
    if seen.text is None or without_text(seen):
        return None
    accuracy = ocr.of(task.page.read(), task.transcription) if ocr and task.transcription else None
    expected, hidden = predict_whole(seen, seen.text), find_missing(seen.maps, None).share
    figures = list(summary_of(expected).values())
    features, writing = inner_features(seen, expected, hidden), writing_of(seen.maps, seen.text)
    return _Page(figures, features, hidden, writing), accuracy


def _stacked(pages: list[_Page], truth: Vector, documents: Vector) -> _Sample:
    figures, groups, hidden, _ = zip(*pages, strict=True)
    by_group = [np.array(each, float) for each in zip(*groups, strict=True)]
    return _Sample(np.array(figures), by_group, np.array(hidden), truth, documents)


def _fitted(builtin: Calibration, sample: _Sample, seed: int) -> Calibration:
    figures, hidden, truth = sample.figures, sample.hidden, sample.truth
    column, left_out = FIGURES.index(builtin.engine), folds(sample.documents, seed)
    intercept, *slopes = (
        fit_figures(figures, of_visible(truth, hidden), column, left_out).round(6).tolist()
    )
    head = fit_head(sample.groups, figures[:, column], hidden, truth, left_out)
    weights = dict(zip(FIGURES, slopes, strict=True))
    return replace(builtin, intercept=intercept, weights=weights, head=head)


def _validated(
    builtin: Calibration, sample: _Sample, good: Vector, costs: Costs | None, seed: int
) -> Fit:
    truth, left_out = sample.truth, folds(sample.documents, seed)
    before = sample.scored_by(builtin)
    after, named, constant = np.empty((3, len(truth)))
    for held in left_out:
        fitted, unseen = _fitted(builtin, sample.only(~held), seed), sample.only(held)
        after[held] = unseen.scored_by(fitted)
        named[held] = unseen.scored_by(replace(fitted, head=None))
        constant[held] = truth[~held].mean()
    old, new = _agreement(before, truth), _agreement(after, truth)
    constant_rmse = float(np.mean((constant - truth) ** 2) ** 0.5)

    def is_useful(found: Row) -> bool:
        """Chance alone gives a rank correlation within two standard errors of 0."""
        return bool(found["srocc"] > 2 / len(truth) ** 0.5 and found["rmse"] < constant_rmse)

    # On pass and fail, the mean error rewards being sure more than being right.
    errors = ("rmse",) if np.isin(truth, (0, 1)).all() else ("mae", "rmse")
    better = is_useful(new) and all(new[error] < 0.97 * old[error] - 0.002 for error in errors)
    useful = better or is_useful(old)
    if not better:
        after = named = before
    costs = costs if useful else None

    def reliability(scores: Vector) -> Reliability:
        low, high = np.quantile(truth - scores, [0.05, 0.95]).round(4).tolist()
        thresholds = choose_thresholds(scores, good, costs) if costs else None
        return Reliability((min(low, 0), max(high, 0)), thresholds)

    final = _fitted(builtin, sample, seed) if better else builtin
    with_head = reliability(after) if final.head else None
    final = replace(final, without_head=reliability(named), with_head=with_head)
    thresholds = final.reliability.thresholds
    figures = {
        "before": old,
        "after": new,
        "constant_rmse": constant_rmse,
        "better": better,
        "useful": useful,
        "thresholds": thresholds._asdict() if thresholds else None,
        "rates": rates(after, good, costs, left_out) if costs else None,
    }
    return Fit(final, figures)


def _agreement(scores: Vector, truth: Vector) -> Row:
    srocc, plcc = statistics.correlations(scores, truth)[:, 0].tolist()
    misses = np.abs(scores - truth)
    return {
        "srocc": srocc,
        "plcc": plcc,
        "mae": float(misses.mean()),
        "rmse": float(np.mean(misses**2) ** 0.5),
    }
