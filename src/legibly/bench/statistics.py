"""Correlations, the logistic mapping, and the bootstrap over documents."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[Any]

MIN_PAGES = 3
MIN_PAGES_FOR_LOGISTIC = 12  # Three a parameter.


def why_undefined(scores: Vector, target: Vector) -> str | None:
    """Why these pairs have no correlation, if they have none."""
    if len(scores) < MIN_PAGES:
        return f"fewer than {MIN_PAGES} pages have both a score and a target"
    for name, values in (("target", target), ("score", scores)):
        if values.min() == values.max():
            return f"the {name} is {values[0]:g} on every page"
    return None


def correlations(scores: Vector, target: Vector, counts: Vector | None = None) -> Vector:
    """Spearman's and Pearson's coefficients, as two rows; NaN where a side is constant.

    Each column of `counts` (pages x resamples) says how often each page is drawn. Weighting gives
    what repeating the rows would, with one sort for all resamples.
    """
    counts = np.ones((len(scores), 1)) if counts is None else counts
    spearman = _pearson(_ranks(scores, counts), _ranks(target, counts), counts)
    pearson = _pearson(_standard(scores)[:, None], _standard(target)[:, None], counts)
    return np.stack([spearman, np.where(np.isnan(spearman), np.nan, pearson)])


def _ranks(values: Vector, counts: Vector) -> Vector:
    order = np.argsort(values)
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    through = np.cumsum(counts[order], axis=0)[np.cumsum(sizes) - 1]
    doubled_middles = through.copy()
    doubled_middles[1:] += through[:-1]
    ranks: Vector = doubled_middles[groups]
    return ranks


def _pearson(first: Vector, second: Vector, counts: Vector) -> Vector:
    def total(*factors: Vector) -> Any:
        return np.einsum(",".join(["ij"] * (len(factors) + 1)) + "->j", counts, *factors)

    with np.errstate(invalid="ignore", divide="ignore"):
        first, second = first - total(first) / total(), second - total(second) / total()
        ratio = total(first, second) / np.sqrt(total(first, first) * total(second, second))
    clipped: Vector = ratio.clip(-1, 1)
    return clipped


def _standard(values: Vector) -> Vector:
    standard: Vector = (values - values.mean()) / (values.std() or 1)
    return standard


def kendall(scores: Vector, target: Vector) -> float:
    """Kendall's tau-b."""
    from scipy.stats import kendalltau

    return float(kendalltau(scores, target).statistic)


def mapped_to_target(scores: Vector, target: Vector) -> Vector:
    """Scores on the target's scale.

    The four-parameter logistic of the Video Quality Experts Group, by least squares. A line is its
    limiting case, and stands in when there are few pages or it fits no worse.
    """
    from scipy.optimize import least_squares
    from scipy.special import expit

    def fitted(curve: Vector) -> Vector:
        centred = curve - curve.mean()
        line: Vector = target.mean() + centred * (centred @ target) / (centred @ centred or 1)
        return line

    def logistic(shape: Vector) -> Vector:
        return fitted(expit((x - shape[0]) * shape[1]))

    def residuals(shape: Vector) -> Any:
        return (logistic(shape) - target) / target.std()

    x = _standard(scores)
    fits = [fitted(x)]
    if len(x) >= MIN_PAGES_FOR_LOGISTIC:
        low, middle, high = np.quantile(x, [0.25, 0.5, 0.75])
        # The two levels enter linearly, so only the centre and the slope need a search.
        for centre, slope in ((middle, 2 / (high - low or 1)), (0, 0.5)):
            shape = least_squares(residuals, [centre, slope], method="lm", max_nfev=150).x  # type: ignore[operator]
            fits.append(logistic(shape))
    return min(fits, key=lambda fit: float(np.sum((fit - target) ** 2)))


@dataclass(frozen=True)
class Bootstrap:
    """Resamples whole documents, since shots of one sheet are not independent.

    Every statistic sees the same draws, so their differences are paired.
    """

    documents: NDArray[np.intp]
    """Each page's document, numbered from 0."""
    resamples: int = 1000
    seed: int = 0

    def correlations(self, scores: Vector, target: Vector, used: Vector) -> Vector:
        """`correlations` of the `used` pages in each resample."""
        pairs = scores[used], target[used]
        return np.hstack([correlations(*pairs, counts) for counts in self._counts(used)])

    def means(self, values: Vector, used: Vector) -> Vector:
        with np.errstate(invalid="ignore"):
            return np.hstack([values[used] @ each / each.sum(0) for each in self._counts(used)])

    def _counts(self, used: Vector) -> Iterator[Vector]:
        rng, total = np.random.default_rng(self.seed), self.documents.max() + 1
        at_once = max(8, 200_000 // len(self.documents))  # Stays in the processor's cache.
        for done in range(0, self.resamples, at_once):
            draws = rng.integers(total, size=(min(at_once, self.resamples - done), total))
            counts = np.array([np.bincount(each, minlength=total) for each in draws], float)
            by_page = counts.T[self.documents[used]]
            yield np.ascontiguousarray(by_page)


def interval(draws: Vector) -> tuple[float, float]:
    """The central 95% of the resamples in which the statistic is defined."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        low, high = np.nanquantile(draws, [0.025, 0.975])
    return float(low), float(high)


def p_value(differences: Vector, units: int) -> float:
    """Two-sided: how often a paired difference falls on the other side of zero.

    Never less than the chance that all `units` that were resampled agree by luck.
    """
    known = differences[~np.isnan(differences)].round(12)
    rarer = min(np.count_nonzero(known <= 0), np.count_nonzero(known >= 0))
    return min(1.0, 2 * max((int(rarer) + 1) / (len(known) + 1), 0.5**units))


def reject_curve(
    scores: Vector, target: Vector, shares: Vector, direction: int, lower_is_better: bool
) -> Vector:
    """The mean target of the pages left when a method rejects each share that it finds worst.

    `direction` is 1 if the scores rise with the target, and -1 if they fall.
    """
    rises_with_quality = (direction < 0) == lower_is_better
    return kept_after_rejecting(scores if rises_with_quality else -scores, target, shares)


def kept_after_rejecting(scores: Vector, target: Vector, shares: Vector) -> Vector:
    """The mean target of the pages left when each share with the lowest scores is rejected.

    Pages with equal scores count as their mean, so that the rows' order cannot help a method.
    """
    _, groups = np.unique(scores, return_inverse=True)
    fair = (np.bincount(groups, target) / np.bincount(groups))[np.sort(groups)]
    means = np.cumsum(fair[::-1]) / np.arange(1, len(fair) + 1)
    last = np.round(len(fair) * (1 - shares)).astype(int) - 1
    kept: Vector = means[last.clip(min=0)]
    return kept
