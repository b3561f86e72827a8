"""Marks are what somebody put on a sheet. No step may lose one.

A mark is a stroke that stands out from the grain around it, and that turns or ends within a
letter's reach, as creases, wood grain and the sheet's own edge do not. It need not be text.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from legibly.enhance.flat import box, window_px
from legibly.geometry.ink import find_ink
from legibly.geometry.segments import Floats, Plane

_FAINTEST = 0.1 * 255
_DIMMEST_PAPER = 40
_OVER_GRAIN = 5
# The weaker of the two principal gradients, over the stroke's depth. Letters have 0.2 to 0.4.
_LEAST_TURNING = 0.13
_SPACING_PX = 3
_LEAST_POINTS = 3  # among 3 x 3. A full stop has about as many.
_KEPT_SHARE, _PLAINLY_VISIBLE = 0.4, 0.15 * 255


@dataclass(frozen=True)
class Marks:
    depth: Plane
    """How dark the mark at every third pixel of the small copy is, from 0 (none) to 255."""

    @classmethod
    def of(cls, small: Plane, within: Plane, faintest: float = _FAINTEST) -> Self:
        """Those of a grey copy whose text is about `TEXT_PX` high, in the mask `within`."""
        ink = find_ink(small, window_px(1.5), _DIMMEST_PAPER)
        depth = _points(cv2.dilate(ink, box(0.5)))
        # Even amid text, most of the lightest points show nothing but the ground's own grain.
        lightest = cv2.erode(_points(ink), np.ones((2, 1), np.uint8))[::2, ::2]
        grain = cv2.resize(cv2.medianBlur(np.ascontiguousarray(lightest), 7), depth.shape[::-1])
        turning = 255 * np.sqrt(_points(cv2.cornerMinEigenVal(ink, window_px(0.75))).clip(0))
        over_grain = _OVER_GRAIN * grain.astype(np.float32)
        is_clear = (depth > over_grain) & (depth > faintest)
        is_mark = is_clear & (turning > _LEAST_TURNING * depth) & (_points(within) > 0)
        return cls(depth * _in_company(is_mark))

    def points(self) -> Floats:
        """N x 2, as (x, y) on the small copy."""
        return np.argwhere(self.depth)[:, ::-1] * _SPACING_PX

    def mask(self, shape: tuple[int, ...]) -> Plane:
        """255 on and beside the marks."""
        near = cv2.dilate((self.depth > 0) * np.uint8(255), np.ones((5, 5), np.uint8))
        return np.asarray(cv2.resize(near, shape[::-1], interpolation=cv2.INTER_NEAREST))

    def within(self, mask: Plane, faintest: float = 0) -> Marks:
        return Marks((self.depth & _points(mask)) * (self.depth > faintest))

    def left_in(self, small: Plane) -> Marks:
        return Marks(self.depth * ~self.lost_in(small))

    def lost_in(self, small: Plane, heights: float = 1) -> Plane:
        """Where a changed copy shows next to nothing in a window of so many text heights."""
        window = box(heights)
        lightest, darkest = (_points(each(small, window)) for each in (cv2.dilate, cv2.erode))
        left = 255 * (1 - (darkest + np.float32(1)) / (lightest + np.float32(1)))
        return _in_company(left < np.minimum(_KEPT_SHARE * self.depth, _PLAINLY_VISIBLE))


def _points(plane: Plane) -> Plane:
    return np.ascontiguousarray(plane[::_SPACING_PX, ::_SPACING_PX])


def _in_company(points: Plane) -> Plane:
    """A lone point is a speck."""
    count = cv2.boxFilter(points.view(np.uint8), -1, (3, 3), normalize=False)
    return np.asarray(points & (count >= _LEAST_POINTS))
