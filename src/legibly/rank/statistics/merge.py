"""Merging sorted lists by mean index, and finding the placements and raters that disagree.

A *place* is (index + 0.5) / length counted from the bottom, so that lists of different lengths
merge, and complete ones merge as by the paper's mean index. Arrays are lists x images, with NaN
where an image is not in a list.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from legibly.rank.statistics.kappa import kappa_between
from legibly.rank.statistics.model import Floats, Ints

_MIN_PLACEMENTS = 8  # before a rater is judged
_MIN_DISTANCE = 0.1  # a tenth of the list is never an outlier, however well the rest agree


class Outliers(NamedTuple):
    placements: NDArray[np.bool_]
    """Far from the image's other places, or made by an outlying rater."""
    raters: list[int]


def merge(places: Floats, without: NDArray[np.bool_] | None = None) -> tuple[Floats, Floats]:
    """Each image's mean place and its standard error. A list that is still short weighs little."""
    present = ~np.isnan(places)
    weights = present * np.maximum(present.sum(1, keepdims=True) - 1, 0)
    if without is not None:
        weights = np.where((~without * weights).any(0), ~without * weights, weights)
    total, used = weights.sum(0), (weights > 0).sum(0)
    mean = np.where(total, np.nansum(places * weights, 0) / np.maximum(total, 1), 0.5)
    # Four places say little about one image's spread, so all images share one estimate.
    freedom = np.maximum(used - 1, 0).sum()
    spread = np.nansum((places - mean) ** 2 * (weights > 0)) / freedom if freedom else np.nan
    return mean.round(12), np.sqrt(spread / np.where(used, used, np.nan))


def find_outliers(places: Floats, placed_by: Ints) -> Outliers:
    """Compare each place with the median of the image's other places, which takes three lists.

    A placement is outlying beyond three robust standard deviations. A rater is outlying whose
    mean distance is over 1.7 times that of the median rater.
    """
    distance = np.full(places.shape, np.nan)
    judged = (~np.isnan(places)).sum(0) >= 3
    if not judged.any():
        return Outliers(np.zeros(places.shape, bool), [])
    shared = places[:, judged]
    for index, own in enumerate(shared):
        others = np.nanmedian(np.delete(shared, index, 0), axis=0)
        distance[index, judged] = np.abs(own - others)
    known = ~np.isnan(distance)
    far = distance > max(3 * 1.4826 * np.median(distance[known]), _MIN_DISTANCE)

    known &= placed_by >= 0
    counts = np.bincount(placed_by[known])
    busy = np.flatnonzero(counts >= _MIN_PLACEMENTS)
    raters = []
    if len(busy) >= 3:
        means = np.bincount(placed_by[known], distance[known])[busy] / counts[busy]
        raters = busy[means > max(1.7 * np.median(means), _MIN_DISTANCE)].tolist()
    return Outliers(far | (np.isin(placed_by, raters) & ~np.isnan(places)), raters)


def agreement(places: Floats, levels: Floats | None = None) -> list[list[float]]:
    """Kappa between every two lists."""
    return [[kappa_between(first, second, levels) for second in places] for first in places]


def merged_reliability(places: Floats) -> float | None:
    """The Spearman-Brown reliability of the merge, from the lists' mean correlation."""
    filled = places[(~np.isnan(places)).sum(1) >= min(10, places.shape[1])]
    between = np.array(agreement(filled)).reshape(len(filled), len(filled))
    between = between[np.triu_indices(len(filled), 1)]
    if np.isnan(between).all():
        return None
    mean = max(0.0, float(np.nanmean(between)))
    lists = float(np.maximum((~np.isnan(filled)).sum(0), 1).mean())
    ranked = float((~np.isnan(filled)).any(0).mean())  # nothing is known about the others
    return ranked * lists * mean / (1 + (lists - 1) * mean)
