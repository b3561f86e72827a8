"""What is remembered of a page: keypoints, a binary descriptor for each, and a thumbnail."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from legibly.files import fingerprint
from legibly.geometry.segments import Floats
from legibly.image import Pixels, encode
from legibly.image.reduce import reduce

PIXELS = 250_000
"""Every page is brought to this size, so that resolution does not matter. A4 then has 50 dpi."""

_NARROWEST_PX, _MOST_ELONGATED = 32, 40
_MOST_POINTS = 500
_WIDEST_STROKE_PX = 9
_INK_SIGMA_PX, _BLOB_SIGMA_PX = 0.9, 1.6
_WEAKEST_BLOB = 0.08  # of a strong one's response
# A patch is sampled along its line of text, and in the lines above and below.
_ALONG = np.arange(-12, 13, 2)
_PATCH = np.array([_ALONG + 1j * across for across in (-9, -1.2, 1.2, 9)], np.complex64)
_DEAD_ZONE = 0.04  # of a patch's darkest sample, so that bare paper gives steady bits


@dataclass(frozen=True)
class Signature:
    digest: str
    """Equal for exact copies."""
    points: Floats
    """N x 2, as (x, y) at the size `PIXELS`."""
    keys: Floats
    """4 x N descriptors of 32 bits: for each quarter turn, starting along the lines of text."""
    thumbnail: bytes
    """A JPEG of half that width."""


def at_size(grey: Pixels, pixels: float) -> Pixels:
    scale = math.sqrt(pixels / grey.size)
    return (
        reduce(grey, scale)
        if scale <= 1
        else np.asarray(cv2.resize(grey, None, None, scale, scale))
    )


def signature_of(grey: Pixels) -> Signature | None:
    """None for an image too small or too narrow to be a page."""
    if min(grey.shape) < max(_NARROWEST_PX, max(grey.shape) / _MOST_ELONGATED):
        return None
    small = at_size(grey, PIXELS)
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((_WIDEST_STROKE_PX,) * 2, np.uint8))
    ink = cv2.subtract(paper, small).astype(np.float32)
    cv2.GaussianBlur(ink, (5, 5), _INK_SIGMA_PX, ink)
    points, direction = _blobs(ink)
    level, upright = _patches(ink, points, direction), _patches(ink, points, direction * 1j)
    turns = level, upright, level[:, ::-1, ::-1], upright[:, ::-1, ::-1]
    keys = np.stack([_descriptors(each) for each in turns])
    return Signature(fingerprint(small), points, keys, encode(reduce(small, 0.5), "jpeg", 80))


def _blobs(ink: Floats) -> tuple[Floats, complex]:
    """Maxima of the Hessian's determinant, which rules lack, and the direction of the lines."""
    smooth = cv2.GaussianBlur(ink, (9, 9), _BLOB_SIGMA_PX)
    xx, xy, yy = (cv2.Sobel(smooth, -1, order, 2 - order) for order in (2, 1, 0))
    direction = _direction(xx[::5, ::5], xy[::5, ::5], yy[::5, ::5])
    # In place, since fresh memory costs more than the arithmetic.
    response = np.subtract(np.multiply(xx, yy, yy), np.square(xy, xy), xy)
    highest = cv2.dilate(response, np.ones((5, 5), np.uint8), smooth)
    is_peak = (response >= highest) & (response > 1)
    y, x = np.divmod(np.flatnonzero(is_peak), ink.shape[1])
    is_ink = xx[y, x] < 0
    is_inside = (x > 0) & (x < ink.shape[1] - 1) & (y > 0) & (y < ink.shape[0] - 1)
    y, x = y[is_ink & is_inside], x[is_ink & is_inside]
    if not len(x):
        return np.zeros((0, 2), np.float32), direction
    order = np.argsort(-response[y, x])[:_MOST_POINTS]
    strength = response[y, x][order]
    strong = order[strength >= _WEAKEST_BLOB * strength[len(order) // 20]]
    y, x = y[strong], x[strong]

    def vertex(down: int, right: int) -> Floats:
        before, after = response[y - down, x - right], response[y + down, x + right]
        return np.asarray((after - before) / (2 * (2 * response[y, x] - before - after) + 1e-6))

    points = np.column_stack([x + vertex(0, 1), y + vertex(1, 0)]).astype(np.float32)
    return points, direction


def _direction(xx: Floats, xy: Floats, yy: Floats) -> complex:
    """That of ridges. Their angle is taken four times, so that upright rules agree with lines."""
    doubled = (xx - yy + 2j * xy).ravel()
    axis = np.exp(1j * np.angle(doubled @ doubled) / 4)
    is_across = (doubled @ -(xx + yy).ravel() / axis**2).real < 0
    return complex(axis * 1j if is_across else axis)


def _patches(ink: Floats, points: Floats, direction: complex) -> Floats:
    """Points x the rows and columns of `_PATCH`."""
    if not len(points):
        return np.zeros((0, *_PATCH.shape))
    places = (points.view(np.complex64) + _PATCH.ravel() * direction).view(np.float32)
    samples = cv2.remap(ink, places.reshape(len(points), -1, 2), None, cv2.INTER_LINEAR)
    return np.reshape(samples, (-1, *_PATCH.shape))


def _descriptors(patches: Floats) -> Floats:
    """Each bit compares two samples near the point, as in BRIEF."""
    above, upper, lower, below = patches.swapaxes(0, 1)
    changes = np.diff(upper + lower), upper - lower, np.diff(above[:, ::4]), np.diff(below[:, ::3])
    strongest = patches.max(axis=(1, 2))[:, None]
    bits = np.hstack(changes) > _DEAD_ZONE * strongest
    return np.ascontiguousarray(np.packbits(bits, axis=1)).view(np.uint32).ravel()
