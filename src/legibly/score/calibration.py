"""The model's last stage, refitted to a user's pages, and the file that holds it.

It averages a regression on named figures, which every model provides, with a head on the networks'
inner features, which holds only under the model that it was fitted to.
"""

import json
import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from legibly.errors import InputError
from legibly.files import read_text
from legibly.geometry.segments import Floats
from legibly.networks.reader import FAULTS
from legibly.networks.runtime import model_version
from legibly.score.analysis import ENGINES, Analysis, Prediction
from legibly.score.head import Head, inner_features, log_odds, share
from legibly.score.writing import WRITINGS
from legibly.storage import PathSource, as_path

FORMAT = 2

_PAGE_MEASURES = ("log_text_height", "log_letters", "log_skew", "log_fan", "black_share", "paper")
_CROP_MEASURES = ("darkness", "ink_share", "black_share")
FIGURES = (
    *(engine + state for engine in ENGINES for state in ("", "_enhanced")),
    *FAULTS,
    *_PAGE_MEASURES,
    *(f"text_{name}" for name in _CROP_MEASURES),
)
"""Stored calibrations weigh these by name, so later models must go on providing each."""


def summary_of(prediction: Prediction) -> dict[str, float]:
    """The named figures of a page that a calibration may weigh."""
    weights = prediction.text.weights
    values = (
        *log_odds(prediction.recall[..., 0].ravel()),
        *(weights @ prediction.text.reading.faults),
        *(prediction.page_measures[name] for name in _PAGE_MEASURES),
        *(weights @ prediction.crop_measures[name] for name in _CROP_MEASURES),
    )
    return dict(zip(FIGURES, map(float, values), strict=True))


class Thresholds(NamedTuple):
    reject: float
    """Under this score, a review is not worth its cost."""
    accept: float
    """From this score up. Above 1 if no score is safe enough."""


@dataclass(frozen=True)
class Reliability:
    """What cross-validation found of one way to score."""

    margins: tuple[float, float]
    """From a score to the ends of its 90% interval."""
    thresholds: Thresholds | None = None

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        low, high = map(float, stored["margins"])
        marks = stored.get("thresholds")
        return cls((low, high), Thresholds(*map(float, marks)) if marks else None)

    @property
    def can_accept(self) -> bool:
        return self.thresholds is None or self.thresholds.accept <= 1

    @property
    def is_sound(self) -> bool:
        (low, high), (reject, accept) = self.margins, self.thresholds or (0, 0)
        return -1 <= low <= 0 <= high <= 1 and 0 <= reject <= accept < 2


_UNKNOWN = Reliability((-1, 1))


@dataclass(frozen=True)
class Calibration:
    target: str
    """The column that it was fitted to."""
    target_range: tuple[float, float]
    """The target's values that the scores 0 and 1 stand for."""
    engine: str
    """The built-in prediction that it started from."""
    model: str
    intercept: float
    weights: dict[str, float]
    without_head: Reliability = _UNKNOWN
    head: Head | None = None
    with_head: Reliability | None = None
    also_reads: tuple[str, ...] = ()
    """The kinds of writing that `engine` does not read, but the user's pages showed to be read."""

    @property
    def reliability(self) -> Reliability:
        return self.with_head or self.without_head

    def apply(self, seen: Analysis, expected: Prediction, hidden: float) -> Floats:
        """(As it is, enhanced) x (expected, low, high), given the share of text that is `hidden`.

        Nothing was measured after enhancing, so that score keeps the model's own gain.
        """
        figures = summary_of(expected)
        gain = figures[f"{self.engine}_enhanced"] - figures[self.engine]
        features = np.concatenate(inner_features(seen, expected, hidden))
        scores = self.scores(figures, features[None], hidden, np.array([0, gain]))
        return np.add.outer(scores, [0, *self.reliability.margins]).clip(0, 1)

    def scores(
        self,
        figures: Mapping[str, Floats | float],
        features: Floats,
        hidden: Floats | float,
        gain: Floats | float = 0,
    ) -> Floats:
        """One for each row of `features`, or for each `gain` in log-odds."""
        weighed = sum(weight * figures[name] for name, weight in self.weights.items())
        linear, shown = np.asarray(self.intercept + weighed + gain), 1 - hidden
        named = share(linear) * shown
        if self.head is None:
            return named
        intercept, slope = self.head.start
        linear = intercept + slope * figures[self.engine] + gain
        start = share(linear) * shown
        inner = start + self.head.correction(features)
        return np.asarray(named + self.head.weight * (inner - named)).clip(0, 1)

    def to_json(self) -> str:
        names = ("target", "target_range", "engine", "also_reads", "model", "intercept", "weights")
        stored = {
            "legibly_calibration": FORMAT,
            **{name: getattr(self, name) for name in names},
            **asdict(self.without_head),
            "head": self.head and asdict(self.reliability) | self.head.to_stored(),
        }
        # A line a field, since a head has thousands of numbers.
        lines = (f'  "{name}": {json.dumps(value)}' for name, value in stored.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @classmethod
    def load(cls, path: PathSource) -> Self:
        try:
            stored = json.loads(read_text(as_path(path)))
            if (found := stored["legibly_calibration"]) > FORMAT:
                raise InputError(f"{path} is in format {found}: it needs a newer legibly")
            if found not in range(1, FORMAT + 1):
                raise ValueError(found)
            calibration = cls._from_stored(stored)
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
            raise InputError(f"{path} is not a file from `legibly calibrate`") from error
        if not calibration._is_sound():
            raise InputError(f"{path} is damaged: run `legibly calibrate` again")
        if unknown := set(calibration.weights) - set(FIGURES):
            raise InputError(f"{path} weighs {min(unknown)}, which is no figure of this model")
        if calibration.model != model_version():
            logging.getLogger(__name__).warning(
                "%s was fitted to another model. %s `legibly calibrate` again.",
                path,
                "It still works, but is more exact if you run"
                if calibration.reliability.can_accept
                else "Its thresholds accept no page until you run",
            )
        return calibration

    @classmethod
    def _from_stored(cls, stored: dict[str, Any]) -> Self:
        """Format 1 is format 2 without a head or thresholds, and scores any writing."""
        worst, best = map(float, stored["target_range"])
        head = stored.get("head") if stored["model"] == model_version() else None
        return cls(
            str(stored["target"]),
            (worst, best),
            str(stored["engine"]),
            str(stored["model"]),
            float(stored["intercept"]),
            {name: float(weight) for name, weight in stored["weights"].items()},
            Reliability.from_stored(stored),
            Head.from_stored(head) if head else None,
            Reliability.from_stored(head) if head else None,
            tuple(stored.get("also_reads", WRITINGS)),
        )

    def _is_sound(self) -> bool:
        return bool(
            self.engine in ENGINES
            and np.isfinite([self.intercept, *self.weights.values()]).all()
            and self.reliability.is_sound
            and (self.head is None or self.head.is_sound)
        )
