"""How far the scores can be trusted, and how many more answers the target needs.

Reliability is the share of the scores' variance that is real. The model's own figure cannot be
reported alone: choosing pairs from earlier answers spreads the scores even if every answer is
random. So it is discounted by how well the model foretold the random check pairs, each forecast
having been stored before its answer was given.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from legibly.rank.statistics.model import Estimate, Floats, Ints
from legibly.rank.statistics.votes import Votes, answers_by_image

MIN_CHECKS = 10
_FEWEST_ANSWERS, _ENOUGH_ANSWERS = 4, 10

# How much of each forecast's confidence is deserved. The checks must earn anything above none.
_SKILL_GRID = np.array([0, 0.5, 0.75, 1])
_SKILL_PRIOR = np.array([0.95, 0.0005, 0.0015, 0.048])
_INFORMATION = 0.5  # what an attentive answer adds to each image's precision, on average


@dataclass(frozen=True)
class Quality:
    reliability: float | None
    """From 0 to 1. None until there are enough check pairs."""
    answers_left: int | None
    """None while the answers show no order, since more of the same would not help."""
    checks: int = 0
    checks_foretold: int = 0


def assess(votes: Votes, estimate: Estimate, active: NDArray[np.bool_], target: float) -> Quality:
    if active.sum() < 2:
        return Quality(None, None)
    checks = votes.compress(~np.isnan(votes["forecast"]))
    checks = checks.compress((checks["grade"] != 0) & (checks["forecast"] != 0.5))
    support = (2 * checks["forecast"] - 1) * np.sign(checks["grade"])
    weighted = support * estimate.reliability[checks["rater"]]
    evidence = np.log1p(_SKILL_GRID[:, None] * weighted).sum(1)
    posterior = _SKILL_PRIOR * np.exp(evidence - evidence.max())
    trust = float(_SKILL_GRID**2 @ posterior / posterior.sum())

    variance = estimate.variance[active]
    total = estimate.mean[active].var() + variance.mean()
    reliability = trust * model_reliability(estimate, active) if len(checks) >= MIN_CHECKS else None
    by_vote = estimate.reliability[votes["rater"]]
    attention = np.mean(by_vote**2) if len(votes) else 1
    needed = _precision_needed(variance, (1 - target) * total) / (2 * _INFORMATION * attention)
    missing = missing_answers(votes, active)
    left: int | None = max(int(missing.max()), int(missing.sum()) // 2)
    if reliability is None or reliability < target:
        left = max(left or 1, round(needed), 2 * (MIN_CHECKS - len(checks)), len(variance) // 10)
    if len(checks) >= 2 * MIN_CHECKS and trust < 0.1:
        left = None
    return Quality(reliability, left, len(checks), int((support > 0).sum()))


def model_reliability(estimate: Estimate, active: NDArray[np.bool_]) -> float:
    """The model's own figure, before the check pairs discount it."""
    real = estimate.mean[active].var()
    return float(real / (real + estimate.variance[active].mean()))


def missing_answers(votes: Votes, active: NDArray[np.bool_]) -> Ints:
    """How many answers each image lacks of half the median image's, kept between 4 and 10.

    Reliability is a mean over all images, so it hardly notices a few that have no answers.
    """
    answers = answers_by_image(votes, len(active))
    typical = int(np.median(answers[active])) if active.any() else 0
    wanted = min(max(typical // 2, _FEWEST_ANSWERS), _ENOUGH_ANSWERS)
    return np.where(active, np.maximum(wanted - answers, 0), 0)


def _precision_needed(variance: Floats, wanted_mean: float) -> float:
    """What it takes to press the largest variances down to one level, until the mean will do."""
    ordered = np.sort(variance)
    mean_if_capped = (np.cumsum(ordered) + ordered * np.arange(len(ordered))[::-1]) / len(ordered)
    level = np.interp(wanted_mean, np.r_[0, mean_if_capped], np.r_[0, ordered])
    return float(np.maximum(1 / level - 1 / ordered, 0).sum())
