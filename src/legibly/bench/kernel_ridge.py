"""The regressor of the trainable baselines. It chooses its own settings, by document."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from legibly.bench.statistics import Vector
from legibly.score.head import gaussian_kernel

_GAMMAS = (0.01, 0.1, 0.3, 1.0, 3.0)  # Two pages' squared distance is 2 on average.
_PENALTIES = (100.0, 10.0, 1.0, 0.1, 0.01, 0.001)
_INTERCEPT = 100  # A large constant in the kernel is an intercept that is hardly penalised.


@dataclass
class KernelRidge:
    """Ridge regression on standardised features, under a Gaussian kernel or a linear one.

    Its width and penalty are those with the least squared error when each training document is
    left out in turn.
    """

    linear: bool = False

    def fit(self, features: Vector, target: Vector, groups: Vector | None = None) -> Self:
        self._mean, self._level = features.mean(axis=0), target.mean()
        deviation = features.std(axis=0)
        self._scale = np.where(deviation > 1e-9, deviation, np.inf) * np.sqrt(features.shape[1])
        self._points, centred = (features - self._mean) / self._scale, target - self._level
        if groups is None or len(set(groups)) < 2:
            groups = np.arange(len(target))
        documents = [np.flatnonzero(groups == each) for each in np.unique(groups)]
        trials = []
        for gamma in (0,) if self.linear else _GAMMAS:
            values, vectors = np.linalg.eigh(self._kernel(self._points, gamma))
            for penalty in _PENALTIES:
                scales = np.sqrt(values.clip(min=0) + penalty)
                root = vectors / scales
                weights = root @ (centred @ root)
                error = float(np.sum(left_out_errors(root, weights, documents) ** 2))
                trials.append((error, gamma, penalty, weights))
        _, self.gamma, self.penalty, self._weights = min(trials, key=lambda trial: trial[0])
        return self

    def predict(self, features: Vector) -> Vector:
        kernel = self._kernel((features - self._mean) / self._scale, self.gamma)
        return np.asarray(self._level + kernel @ self._weights)

    def _kernel(self, points: Vector, gamma: float) -> Vector:
        if self.linear:
            return np.asarray(points @ self._points.T + _INTERCEPT)
        return gaussian_kernel(points * gamma**0.5, self._points * gamma**0.5) + _INTERCEPT


def left_out_errors(root: Vector, weights: Vector, documents: list[Vector]) -> Vector:
    """The errors on each document of a fit without it, which follow from the one fit with it.

    `root @ root.T` is the inverse of the penalised kernel matrix.
    """
    return np.hstack(
        [np.linalg.solve(root[rows] @ root[rows].T, weights[rows]) for rows in documents]
    )
