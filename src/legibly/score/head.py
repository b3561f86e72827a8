"""A calibration's head: what it is given of a page, and how it corrects a score."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from legibly.errors import InputError
from legibly.geometry.segments import Floats
from legibly.score.analysis import Analysis, Prediction

_MOST_DEVIATIONS = 4  # A page unlike any in the fit must not get a wild score.


def log_odds(shares: Floats) -> Floats:
    return np.asarray(2 * np.arctanh(2 * np.clip(shares, 0.005, 0.995) - 1))


def share(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def inner_features(seen: Analysis, expected: Prediction, hidden: float) -> list[Floats]:
    """Groups of features, which count alike in a fit whatever their lengths.

    Stored heads weigh these by position, so a change here needs a new model version.
    """
    maps, reading, weights = seen.maps, expected.text.reading, expected.text.weights
    recall = expected.crop_recall.reshape(len(weights), -1)
    # A soft choice of the worst crops, which does not jump when two of them swap places.
    worst = weights * np.exp(-4 * (reading.legible + recall[:, 0]))

    def pooled(*columns: Floats) -> Floats:
        values = np.column_stack(columns)
        mean = weights @ values
        spread = np.sqrt(weights @ (values - mean) ** 2)
        return np.concatenate([mean, spread, worst @ values / worst.sum()])

    whole = [hidden, maps.missing_share, maps.missing.max(), maps.sheet.mean(), *maps.content]
    return [
        pooled(reading.features),
        pooled(reading.summary),
        pooled(*expected.crop_measures.values()),
        np.concatenate([pooled(reading.legible, recall), expected.recall.ravel()]),
        np.array([*expected.page_measures.values(), *whole]),
    ]


def standardised(features: Floats, mean: Floats, deviation: Floats) -> Floats:
    return np.asarray((features - mean) / deviation).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def gaussian_kernel(points: Floats, centres: Floats) -> Floats:
    squares = np.add.outer((points**2).sum(axis=1), (centres**2).sum(axis=1))
    return np.asarray(np.exp(2 * points @ centres.T - squares))


@dataclass(frozen=True)
class Head:
    """The built-in prediction, rescaled, plus a correction from the inner features.

    That is a linear term, plus a Gaussian kernel on the features' principal components.
    """

    weight: Floats
    """Its share in the calibration's score."""
    start: Floats
    """The intercept and slope that rescale the built-in prediction's log-odds."""
    mean: Floats
    deviation: Floats
    slopes: Floats
    components: Floats
    """Features x components."""
    centres: Floats
    """Centres x components."""
    heights: Floats
    """One a centre."""

    def correction(self, features: Floats) -> Floats:
        if features.shape[1] != len(self.mean):
            raise InputError("the calibration does not fit this model: run `legibly calibrate`")
        standard = standardised(features, self.mean, self.deviation)
        near = gaussian_kernel(standard @ self.components, self.centres)
        return np.asarray(standard @ self.slopes + near @ self.heights)

    def to_stored(self) -> dict[str, Any]:
        shorten = np.vectorize(lambda number: float(f"{number:.6g}"))
        return {name: shorten(values).tolist() for name, values in vars(self).items()}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        return cls(*(np.array(stored[each.name], float) for each in fields(cls)))

    @property
    def is_sound(self) -> bool:
        features, centres = self.mean.size, self.heights.size
        components = self.centres.size // max(centres, 1)
        kernel = [(features, components), (centres, components), (centres,)]
        shapes = [(), (2,), *[(features,)] * 3, *kernel]
        is_whole = all(
            values.shape == shape and np.isfinite(values).all()
            for values, shape in zip(vars(self).values(), shapes, strict=True)
        )
        return is_whole and bool(0 <= self.weight <= 1 and (self.deviation > 0).all())
