"""Faults of the sheet and of copying it. Each returns new pixels of the same shape."""

from typing import cast

import cv2
import numpy as np

from legibly.arguments import checked
from legibly.degrade.light import per_channel
from legibly.degrade.masks import clouds
from legibly.geometry.ink import darkness, paper_under
from legibly.image import Pixels, to_grey


def bare_paper(pixels: Pixels, x_height_px: float) -> Pixels:
    """The page with its strokes closed over: the paper's own colour, light and shade."""
    height, width = pixels.shape[:2]
    step = max(1, round(x_height_px / 4))
    closed = paper_under(pixels[::step, ::step], 11)
    return cast(Pixels, cv2.resize(cv2.blur(closed, (3, 3)), (width, height)))


def ink_of(pixels: Pixels, x_height_px: float) -> Pixels:
    """How much darker than its paper each pixel is, from 0 to 255, whatever the lighting."""
    grey = to_grey(pixels)
    return darkness(grey, bare_paper(grey, x_height_px), dimmest=32)


@checked
def faint(
    pixels: Pixels, contrast: float, rng: np.random.Generator, x_height_px: float = 20
) -> Pixels:
    """Faded ink: about the share `contrast` of it is left, more in some patches than others."""
    draft = [max(2, side // 8) for side in pixels.shape[:2]]
    patches = 1 + 0.2 * clouds(tuple(draft), rng, 5) + 0.1 * clouds(tuple(draft), rng, 40)
    left = cv2.resize(contrast ** np.maximum(patches, 0.3), pixels.shape[1::-1])
    # One colour for the whole sheet, so that solid bars and logos fade too.
    paper = np.quantile(pixels[::4, ::4], 0.5, axis=(0, 1)).round().astype(np.uint8)
    target = np.maximum(bare_paper(pixels, x_height_px), paper)
    return cast(Pixels, cv2.blendLinear(pixels, target, left, 1 - left))


@checked
def photocopy(
    pixels: Pixels, wear: float, rng: np.random.Generator, x_height_px: float = 20
) -> Pixels:
    """A copy of a copy, for `wear` from 0 to 1, in black and white.

    Baird's model (blur, noise, threshold) with a threshold that drifts over the page, so that
    strokes clog here and break there; then toner specks and the streaks of a scratched drum.
    """
    grey = _white_balanced(pixels)
    height, width = grey.shape
    soft = cv2.GaussianBlur(grey, (0, 0), x_height_px * (0.02 + 0.085 * wear)).astype(np.float32)
    grain = clouds(grey.shape, rng, min(max(height, width) / x_height_px * 7, max(height, width)))
    soft += grain * (5 + 20 * wear) + clouds(grey.shape, rng, 5) * (18 * wear)
    scratches = rng.integers(0, width, 6)[: round(6 * wear)]
    for x in scratches:
        soft[:, x : x + max(1, round(x_height_px / 10))] -= 80
    toner = np.clip((soft - (150 + 25 * wear)) * 8 + 128, 15, 255).astype(np.uint8)
    return per_channel(cast(Pixels, toner), pixels)


@checked
def fax(
    pixels: Pixels,
    rows_per_x_height: float,
    rng: np.random.Generator,
    x_height_px: float = 20,
    lost_rows: float = 0.01,
) -> Pixels:
    """One bit a dot, on a grid twice as fine across as down, as in a standard fax.

    That has about 7 rows to the x-height of 11 pt text. Rows slip sideways, and the share
    `lost_rows` of them is garbled and replaced by the row before.
    """
    grey = _white_balanced(pixels)
    height, width = grey.shape
    scale = rows_per_x_height / x_height_px
    rows, columns = (max(1, round(x)) for x in (height * min(scale, 1), width * min(2 * scale, 1)))
    scanned = cv2.resize(grey, (columns, rows), interpolation=cv2.INTER_AREA)
    dots = scanned + 14 * rng.standard_normal((rows, columns), np.float32) > 175
    slipped = rng.random(rows) < 0.08
    dots[slipped] = np.roll(dots[slipped], 1, axis=1)
    arrives = rng.random(rows) >= lost_rows
    received = np.maximum.accumulate(np.arange(rows) * arrives)
    printed = dots[received].astype(np.uint8) * 255
    enlarged = cv2.resize(printed, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    return per_channel(cast(Pixels, enlarged), pixels)


def _white_balanced(pixels: Pixels) -> Pixels:
    """Grey, with the paper white and the ink black, as a copier's automatic exposure sets them."""
    grey = to_grey(pixels)
    ink, paper = np.quantile(grey[::3, ::3], [0.002, 0.8])
    curve = np.interp(np.arange(256), [min(ink, paper - 80), paper], [0, 255])
    return cast(Pixels, cv2.LUT(grey, curve.astype(np.uint8)))
