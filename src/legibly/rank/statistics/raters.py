"""How each rater has done: agreement with the others, speed, and a liking for one side."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from legibly.rank.statistics.model import Estimate
from legibly.rank.statistics.votes import Votes

_MIN_ANSWERS = 20  # before anyone is flagged
_HASTY_S = 0.7  # the rater's page ignores taps that are under half a second apart
_CHANCE = 0.001  # of an honest rater being flagged as one-sided or contrary


@dataclass(frozen=True)
class RaterReport:
    """How one rater has done."""

    name: str
    answers: int
    reliability: float | None
    """The estimated share of their answers that follow the images. None if excluded."""
    agreement: float | None
    """How often they chose as all the other answers would. Close pairs keep it far below 1."""
    median_seconds: float | None
    left_share: float | None
    flags: list[str]
    """Any of: careless, contrary, one-sided, hasty, outlying, excluded."""


def report_raters(
    names: Sequence[str],
    votes: Votes,
    estimate: Estimate,
    excluded: Collection[int] = (),
    outlying: Collection[int] = (),
) -> list[RaterReport]:
    """`votes` are everyone's; `estimate` was fitted to those of the raters who are not excluded."""
    left, right = estimate.mean[votes["left"]], estimate.mean[votes["right"]]
    lead = (left - right) * votes["grade"]
    lead[~np.isin(votes["rater"], list(excluded))] = estimate.held_out
    ends = np.cumsum(np.bincount(votes["rater"], minlength=len(names)))
    turns = np.split(np.argsort(votes["rater"], kind="stable"), ends)
    reports = []
    for rater, (name, own) in enumerate(zip(names, turns, strict=False)):
        grades, seconds = votes["grade"][own], votes["seconds"][own]
        decided, lefts = int((grades != 0).sum()), int((grades > 0).sum())
        agreed = int((lead[own][grades != 0] > 0).sum())
        seconds = seconds[~np.isnan(seconds)]
        pace = float(np.median(seconds)) if len(seconds) else None
        reliability = (
            None if rater in excluded or not len(own) else estimate.reliability.item(rater)
        )
        signs = {
            "careless": reliability is not None and reliability < 0.5,
            "contrary": bdtr(agreed, decided, 0.5) < _CHANCE,
            "one-sided": 2 * bdtr(min(lefts, decided - lefts), decided, 0.5) < _CHANCE,
            "hasty": pace is not None and pace < _HASTY_S,
            "outlying": rater in outlying,
        }
        flags = [flag for flag, holds in signs.items() if holds and len(own) >= _MIN_ANSWERS]
        if rater in excluded:
            flags.append("excluded")
        agreement, left_share = (agreed / decided, lefts / decided) if decided else (None, None)
        reports.append(RaterReport(name, len(own), reliability, agreement, pace, left_share, flags))
    return reports
