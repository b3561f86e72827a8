"""Small, level pictures of text, all at one size, for the reader."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from legibly.image import Pixels
from legibly.image.reduce import reduce

Floats = NDArray[Any]

ROWS, COLUMNS = 32, 128
TEXT_PX = 11
"""How tall a line's dense band is in a crop, whatever its size on the page."""

_SEARCHED_ROWS = 16  # above and below a place, for the middle of a line
_OFFSETS = np.arange(-_SEARCHED_ROWS, _SEARCHED_ROWS + 1)
_ROWS_FROM_MIDDLE = np.arange(ROWS + 2 * _SEARCHED_ROWS)[:, None] - _SEARCHED_ROWS - (ROWS - 1) / 2
# Each column sums the rows of one candidate band, and prefers the near ones.
_BANDS = np.exp(
    -(((_ROWS_FROM_MIDDLE - _OFFSETS) / (TEXT_PX / 2)) ** 4) - (_OFFSETS / 28) ** 2
).astype(np.float32)


@dataclass(frozen=True)
class Places:
    """Points of a page's text, as parallel arrays. Lengths are in the page's pixels."""

    centre: Floats
    """N x 2, as (x, y)."""
    height: Floats
    """Of the line's dense band: the x-height of lower case, the full height of capitals."""
    angle_deg: Floats
    """The direction of reading, clockwise from level."""
    light_on_dark: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.height)

    def __getitem__(self, chosen: NDArray[np.bool_ | np.integer] | slice) -> Self:
        return replace(self, **{name: values[chosen] for name, values in vars(self).items()})

    def followed_by(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))

    @property
    def direction(self) -> Floats:
        """Unit vectors along the lines, N x 2."""
        angle = np.radians(self.angle_deg)
        return np.stack([np.cos(angle), np.sin(angle)], axis=1)


def undirected_deg(angle_deg: Floats) -> Floats:
    """The same lines, whichever way they are read: from -90 to 90."""
    return np.asarray((angle_deg + 90) % 180 - 90)


def off_axis_deg[Angle: (float, Floats)](angle_deg: Angle) -> Angle:
    """Clockwise from the nearest axis, -45 to 45."""
    off_axis: Angle = (angle_deg + 45) % 90 - 45
    return off_axis


class Pyramid:
    """A grey page and its halvings, each made once, when first needed."""

    def __init__(self, grey: Pixels) -> None:
        self.grey, self._levels = grey, [grey]

    def at_least(self, scale: float) -> tuple[Pixels, float]:
        """The smallest level that is `scale` of the page or more, and its own scale."""
        level = 0
        while 0.5 ** (level + 1) >= scale and min(self._levels[level].shape) >= 2:
            level += 1
            if level == len(self._levels):
                self._levels.append(reduce(self._levels[-1], 0.5))
        return self._levels[level], 0.5**level


def cut(page: Pyramid, places: Places) -> tuple[Pixels, Places]:
    """Crops (N x ROWS x COLUMNS, dark on light) of the line nearest each place, and where it is."""
    windows = np.empty((len(places), ROWS + 2 * _SEARCHED_ROWS, COLUMNS), np.uint8)
    scales = places.height[:, None] / TEXT_PX
    steps = places.direction * scales
    for window, centre, step in zip(windows, places.centre.tolist(), steps.tolist(), strict=True):
        window[:] = level_window(page, centre, step, window.shape)
    # Strokes change along a row. Rules and the edges of bars do not.
    strokes = np.abs(np.diff(windows[:, :, 8:-8:2].astype(np.int16))).sum(axis=2, dtype=np.float32)
    tops = ((strokes + 1) @ _BANDS).argmax(axis=1)
    numbers, rows = np.arange(len(places))[:, None], np.add.outer(tops, np.arange(ROWS))
    crops = windows[numbers, rows]
    crops[places.light_on_dark] ^= 255
    downward = steps[:, ::-1] * [-1, 1]
    return crops, replace(places, centre=places.centre + downward * _OFFSETS[tops, None])


def level_window(
    page: Pyramid, centre: list[float], step: list[float], shape: tuple[int, ...]
) -> Pixels:
    """A picture of `shape` around `centre`, whose columns lie the vector `step` apart."""
    length = math.hypot(*step)
    source, scale = page.at_least(1.25 / length)
    fineness = 1 if length * scale < 1.25 else 2  # Sample finely and average.
    cos, sin = (each * scale / fineness for each in step)
    height, width = (side * fineness for side in shape)
    x, y = ((each + 0.5) * scale - 0.5 for each in centre)
    right, down = (width - 1) / 2, (height - 1) / 2
    back = [[cos, -sin, x - cos * right + sin * down], [sin, cos, y - sin * right - cos * down]]
    fine = cv2.warpAffine(
        source,
        np.array(back),
        (width, height),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return reduce(np.asarray(fine), 1 / fineness)
