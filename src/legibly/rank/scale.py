"""Final scores with intervals, and which items can be compared at all."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import inv
from scipy.sparse import coo_array, diags_array
from scipy.sparse.csgraph import connected_components

from legibly.rank.model import Comparisons, Estimate, Floats, Ints, fit

Z_95 = 1.96

Fitter = Callable[[Comparisons, Estimate], Estimate]

_EXACT_ITEMS = 1500


@dataclass(frozen=True)
class Scale:
    estimate: Estimate
    error: Floats
    """The standard error of each score, measured from the mean of its component."""
    component: Ints
    """Items with the same number are linked by a chain of answers."""


def fit_scale(answers: Comparisons, items: int, raters: int, model: Fitter = fit) -> Scale:
    """Fit from scratch, so that the result depends on the answers alone.

    The fit's own variances ignore that neighbours err together, which matters most when only
    close pairs were compared. Components of up to 1,500 items get the full covariance instead.
    """
    estimate = model(answers, Estimate.prior(items, raters))
    ends = answers.winner, answers.loser
    links = coo_array((estimate.precision + 1e-12, ends), shape=(items, items)).tocsr()
    component = connected_components(links, directed=False)[1].astype(np.int64)
    variance, sizes = estimate.variance.copy(), np.bincount(component)
    if len(exact := np.flatnonzero((sizes > 1) & (sizes <= _EXACT_ITEMS))):
        links = links + links.T
        precision = (diags_array(links.sum(axis=0) + 1 / estimate.spread) - links).tocsr()
        members = np.split(np.argsort(component, kind="stable"), np.cumsum(sizes))
        for inside in (members[number] for number in exact):
            covariance = inv(precision[inside][:, inside].toarray(), assume_a="pos")
            variance[inside] = covariance.diagonal() - estimate.spread / len(inside)
    return Scale(estimate, np.sqrt(variance), component)
