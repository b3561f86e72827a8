"""The features of CORNIA (Ye, Kumar, Kang and Doermann 2012), with a codebook that is learnt."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from legibly.errors import LegiblyError
from legibly.image import Pixels, to_grey

Patches = NDArray[np.uint8]
"""One row of 49 grey values for each patch."""
_Floats = NDArray[Any]

_SIDE = 7
_NOISE_VARIANCE = 10  # In squared grey levels. Normalising must not turn noise into contrast.
_WHITENING_FLOOR = 0.1
_PATCHES_PER_CODEWORD = 20
_ROUNDS = 10


def sample_patches(image: Pixels, count: int) -> Patches:
    """Draw `count` patches at random, and keep those that are more than blank paper."""
    if min(image.shape[:2]) < _SIDE:
        raise LegiblyError("the image is too small for this measure")
    windows = sliding_window_view(to_grey(image), (_SIDE, _SIDE))
    rows, columns = np.random.default_rng(0).integers(windows.shape[:2], size=(count, 2)).T
    patches = windows[rows, columns].reshape(count, -1)
    variances = patches.var(axis=1, dtype=np.float32)
    return np.asarray(patches[variances > _NOISE_VARIANCE])


@dataclass(frozen=True)
class Codebook:
    mean: _Floats
    whitening: _Floats
    codewords: _Floats
    """One row each, of length 1."""

    @classmethod
    def learn(cls, pages: list[Patches], size: int) -> Codebook:
        """Whiten an equal share of each page's patches (by ZCA), and cluster them by k-means."""
        from scipy.cluster.vq import kmeans2

        share = -(-size * _PATCHES_PER_CODEWORD // len(pages))
        points = _normalised(np.vstack([patches[:share] for patches in pages]))
        if len(points) < 2:
            raise LegiblyError("the training pages are blank, so there is no codebook to learn")
        mean = points.mean(axis=0)
        variances, axes = np.linalg.eigh(np.cov(points.T))
        whitening = (axes / np.sqrt(variances + _WHITENING_FLOOR) @ axes.T).astype(np.float32)
        points = (points - mean) @ whitening
        start = np.random.default_rng(0).permutation(points)[:size]
        with warnings.catch_warnings(action="ignore"):  # A centre may attract no point.
            centres, _ = kmeans2(points, start, _ROUNDS, minit="matrix")
        lengths = np.linalg.norm(centres, axis=1, keepdims=True)
        return cls(mean, whitening, centres / lengths.clip(min=1e-9))

    def encode(self, patches: Patches) -> _Floats:
        """The strongest positive response to each codeword, and then the strongest negative."""
        responses = (_normalised(patches) - self.mean) @ self.whitening @ self.codewords.T
        return np.hstack([responses.max(axis=0, initial=0), -responses.min(axis=0, initial=0)])


def _normalised(patches: Patches) -> _Floats:
    centred = patches - patches.mean(axis=1, keepdims=True, dtype=np.float32)
    normalised: _Floats = centred / np.sqrt(centred.var(axis=1, keepdims=True) + _NOISE_VARIANCE)
    return normalised
