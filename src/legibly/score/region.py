"""One field of a page, given in shares of the upright sheet."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from legibly.errors import UsageError
from legibly.geometry.segments import Floats
from legibly.geometry.sheets import inside
from legibly.geometry.warp import project
from legibly.score.analysis import Analysis
from legibly.score.missing import Mask

Region = tuple[float, float, float, float]
"""Left, top, right and bottom, each from 0 to 1."""

_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)


def as_region(given: str | Sequence[float]) -> Region:
    """From four numbers, or from text such as "0.5,0.8,1,1"."""
    try:
        left, top, right, bottom = map(float, given.split(",") if isinstance(given, str) else given)
        if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
            return left, top, right, bottom
    except TypeError, ValueError:
        pass
    raise UsageError(
        "a region is LEFT,TOP,RIGHT,BOTTOM in shares of the upright sheet, each from 0 to 1, "
        f"with left before right and top before bottom (such as 0.5,0.8,1,1), not {given!r:.60}"
    )


def outline_of(region: Region, corners: ArrayLike | None, size: Floats, angle_deg: float) -> Floats:
    """The region's four corners in a picture of `size`, whose text reads in that direction.

    `corners` are the sheet's, or None if it fills the picture.
    """
    whole = _SQUARE * size
    sheet = np.array(whole if corners is None else corners, np.float32)
    # The upright sheet's top is the side that runs most nearly as its text does.
    sides, angle = np.roll(sheet, -1, axis=0) - sheet, np.radians(angle_deg)
    first = np.argmax(sides @ [np.cos(angle), np.sin(angle)] / np.hypot(*sides.T))
    view = cv2.getPerspectiveTransform(_SQUARE, np.roll(sheet, -first, axis=0))
    start, stop = np.reshape(region, (2, 2))
    return project(view, start + _SQUARE * (stop - start))


def cells_of(region: Region, seen: Analysis) -> Mask:
    """The cells of the page's maps that the region lies on. Its sheet is the largest."""
    corners = seen.sheets[0].corners if seen.sheets else None
    angle_deg = seen.text.angle_deg if seen.text and seen.text.turns else 0
    outline = outline_of(region, corners, seen.maps.size, angle_deg)
    last = np.array(seen.maps.text.shape[::-1]) - 1
    return inside((outline / seen.maps.cell - 0.5).clip(0, last), seen.maps.text.shape) > 0
