"""Full-reference measures. Each takes a grey shot and its aligned reference; higher is better."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from legibly.errors import LegiblyError
from legibly.image import Pixels

_Plane = NDArray[Any]

_WINDOW = 11
_SCALE_WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)


def psnr(shot: Pixels, reference: Pixels) -> float:
    """Peak signal-to-noise ratio in decibels, capped at 100 so that equal images have a score."""
    return min(100.0, cv2.PSNR(shot, reference))


def ssim(shot: Pixels, reference: Pixels) -> float:
    """Structural similarity (Wang et al. 2004), with the paper's Gaussian window of sigma 1.5."""
    luminance, structure = _ssim_maps(_centred(shot), _centred(reference))
    return cv2.mean(luminance * structure)[0]


def ms_ssim(shot: Pixels, reference: Pixels) -> float:
    """Multi-scale SSIM (Wang, Simoncelli and Bovik 2003). Needs 176 pixels a side."""
    planes, score = (_centred(shot), _centred(reference)), 1.0
    for weight in _SCALE_WEIGHTS:
        luminance, structure = _ssim_maps(*planes)
        similarity = luminance * structure if weight == _SCALE_WEIGHTS[-1] else structure
        score *= max(0, cv2.mean(similarity)[0]) ** weight
        planes = _halved(planes[0]), _halved(planes[1])
    return score


def gmsd(shot: Pixels, reference: Pixels) -> float:
    """Minus the gradient magnitude similarity deviation (Xue et al. 2014): 0 is a perfect copy."""
    prewitt = np.array([[1, 0, -1]] * 3, np.float32) / 3
    first, second = (
        cv2.magnitude(cv2.filter2D(half, -1, prewitt), cv2.filter2D(half, -1, prewitt.T))
        for half in (_halved(_centred(shot)), _halved(_centred(reference)))
    )
    similarity = (2 * first * second + 170) / (first * first + second * second + 170)
    return 0.0 - float(similarity.std())


def _centred(grey: Pixels) -> _Plane:
    """Variances of values around zero lose less to single precision."""
    return np.subtract(grey, 128, dtype=np.float32)


def _halved(plane: _Plane) -> _Plane:
    height, width = (side // 2 for side in plane.shape)
    even = plane[: 2 * height, : 2 * width]
    return cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)


def _ssim_maps(first: _Plane, second: _Plane) -> tuple[_Plane, _Plane]:
    if min(first.shape) < _WINDOW:
        raise LegiblyError("the image is too small for this measure")

    def local_mean(plane: _Plane) -> _Plane:
        edge = _WINDOW // 2
        return cv2.GaussianBlur(plane, (_WINDOW, _WINDOW), 1.5)[edge:-edge, edge:-edge]

    # Both terms are 1 - (difference)² / (sum of squares), which takes four filters, not five.
    mean_1, mean_2, difference = local_mean(first), local_mean(second), first - second
    shift = np.square(mean_1 - mean_2)
    variances = local_mean(first * first + second * second) - mean_1 * mean_1 - mean_2 * mean_2
    structure = 1 - (local_mean(difference * difference) - shift) / (variances + (0.03 * 255) ** 2)
    brightness = np.square(mean_1 + 128) + np.square(mean_2 + 128)
    return 1 - shift / (brightness + (0.01 * 255) ** 2), structure
