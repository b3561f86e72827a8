"""What the tonal steps know of a flattened sheet. They plan on a small copy of it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from legibly.geometry.segments import Plane
from legibly.image.reduce import reduce

TEXT_PX = 8
"""The height of the text on the small copy."""

WIDEST_STROKE = 1.3
"""In text heights."""

COARSE = 0.25
"""The scale, from the small copy, of one on which only shadows and pictures are left."""


@dataclass(frozen=True)
class Flat:
    size: tuple[int, int]
    """The sheet's full width and height."""
    text_px: float
    """At full size."""
    lines: Plane
    """Where the lines of the usual size are. Like each mask, it has the small copy's shape."""
    text: Plane
    """Roughly where there is text of any size."""
    light_words: Plane
    """The part of `text` that is light on dark."""
    sheet: Plane
    """What is neither desk nor beyond the photo's frame."""

    @cached_property
    def scale(self) -> float:
        return small_scale(self.text_px)

    def small(self, pixels: Plane) -> Plane:
        """The small copy of full-size `pixels`."""
        nearly = reduce(pixels, 0.5 ** int(-np.log2(self.scale)))
        return np.asarray(cv2.resize(nearly, self.sheet.shape[::-1]))

    def large(self, small: Plane) -> Plane:
        return np.asarray(cv2.resize(small, self.size))

    def on_lines(self, small: Plane) -> Plane:
        """A sample of the values under the text, or on the sheet if it has none."""
        masks = (mask[::3, ::3] > 0 for mask in (self.lines, self.sheet))
        return np.asarray(small[::3, ::3][next((mask for mask in masks if mask.any()), ...)])


def small_scale(text_px: float) -> float:
    return min(1, TEXT_PX / text_px)


def coarse(small: Plane) -> Plane:
    size = [max(1, round(side * COARSE)) for side in small.shape[1::-1]]
    return np.asarray(cv2.resize(cv2.blur(small, (3, 3)), size))


def window_px(heights: float) -> int:
    """An odd length of about so many text heights on the small copy."""
    return 2 * round(heights * TEXT_PX / 2) + 1


def box(heights: float) -> Plane:
    return np.ones((window_px(heights),) * 2, np.uint8)


def filled(contours: list[Plane], shape: tuple[int, ...]) -> Plane:
    """255 within any of `contours`. Drawn in one call, one inside another would make a hole."""
    mask = np.zeros(shape, np.uint8)
    for contour in contours:
        cv2.fillPoly(mask, [contour], 255)
    return mask
