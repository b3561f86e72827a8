"""The page as Tesseract's search for text sees it: under one threshold."""

from dataclasses import dataclass

import cv2
import numpy as np

from legibly.geometry.segments import Floats
from legibly.image import Pixels
from legibly.networks.page import PageMaps

_SAMPLED_PIXELS = 40_000


@dataclass(frozen=True)
class Binarised:
    """Every nth pixel, under Otsu's threshold. Unlike an average, that keeps the speckle."""

    grey: Pixels
    scale: float
    threshold: float
    black: Pixels
    speckle: Pixels
    """1 where black and white meet."""
    text: Pixels
    """255 on and around the text."""
    sheet: Pixels

    @classmethod
    def of(cls, grey: Pixels, maps: PageMaps) -> Binarised:
        stride = max(1, min(round((grey.size / _SAMPLED_PIXELS) ** 0.5), min(grey.shape) // 16))
        sample = np.ascontiguousarray(grey[::stride, ::stride])
        threshold, black = cv2.threshold(sample, 0, 1, cv2.THRESH_OTSU | cv2.THRESH_BINARY_INV)
        speckle = cv2.morphologyEx(black, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        text, sheet = (
            cv2.resize(cells * np.uint8(255), sample.shape[::-1], interpolation=cv2.INTER_NEAREST)
            for cells in (cv2.dilate(maps.text, np.ones((3, 3), np.uint8)) > 0.2, maps.sheet > 0.9)
        )
        masks = (np.asarray(each, np.uint8) for each in (black, speckle, text, sheet))
        return cls(sample, 1 / stride, threshold + 0.5, *masks)

    def mean_around(self, values: Pixels, points: Floats, side_px: float) -> Floats:
        side = int(np.clip(side_px * self.scale, 3, 400))
        means = cv2.boxFilter(values, cv2.CV_32F, (side, side))
        x, y = (points * self.scale).clip(0, np.array(self.grey.shape[::-1]) - 1).astype(int).T
        return np.asarray(means[y, x]).clip(0)
