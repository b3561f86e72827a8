"""Bleed-through, after Moghaddam and Cheriet's diffusion model.

R. F. Moghaddam and M. Cheriet, "Low quality document image modeling and enhancement", IJDAR 11,
2009. The verso term follows a second-hand account of that paper. With the page u and the mirrored
verso s from 0 (ink) to 1 (paper):

    du/dt = (s - u) * d / (1 + (s - u)^2 / sigma_b^2) / (1 + s^2 / sigma_ink^2)

Departures:
- The verso's ink spreads sideways first, by a Gaussian (which solves plain diffusion), not
  during the steps. Then u depends only on its own start and on s, so the steps run once on a
  table of all 256 x 256 pairs, not on every pixel.
- The verso is rescaled so that its paper is 1 and its darkest spread ink is 0. Otherwise one d
  would show strongly behind bold print and not at all behind light print.
- The page only darkens, and does not diffuse within itself: bleed-through is the only fault.
"""

from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from legibly.arguments import checked
from legibly.degrade.light import lightness, look_up, per_channel
from legibly.degrade.paper import ink_of
from legibly.image import Pixels, to_grey

SIGMA_INK = 0.2
SIGMA_B = 1.0
TIME_STEP = 0.146
STEPS = 20


def diffuse(page: ArrayLike, verso: ArrayLike, diffusion: ArrayLike) -> NDArray[np.float64]:
    """The equation's explicit steps, on values from 0 to 1. Stable for `diffusion` up to 6."""
    u, s = np.asarray(page, float), np.asarray(verso, float)
    rate = TIME_STEP * np.asarray(diffusion) / (1 + (s / SIGMA_INK) ** 2)
    for _ in range(STEPS):
        gap = (s - u).clip(max=0)
        u = u + rate * gap / (1 + (gap / SIGMA_B) ** 2)
    return u


def diffusion_for(lightness_drop: float) -> float:
    """The d at which the darkest verso ink lowers white paper by this much CIELAB L*."""
    candidates = np.linspace(0, 2, 401)
    greys = np.arange(256, dtype=np.uint8)
    ghost = np.interp(255 * diffuse(1, 0, candidates), greys, lightness(greys))
    return float(np.interp(lightness_drop, 100 - ghost, candidates))


@checked
def bleed_through(
    pixels: Pixels,
    diffusion: float = 1 / 6,
    spread_px: float = 2,
    x_height_px: float = 20,
    verso: Pixels | None = None,
) -> Pixels:
    """Let the back of the sheet show through.

    `verso` is the back as one reads it, of any size. The default is the page's own text, moved
    down so that its lines do not hide behind themselves.
    """
    size = pixels.shape[1::-1]
    # Spread ink has no fine detail, so it is worked out on fewer pixels.
    step = 2 if spread_px >= 1.5 else 1
    small = [max(1, side // step) for side in size]
    back = cv2.resize(
        to_grey(pixels if verso is None else verso), small, None, 0, 0, cv2.INTER_AREA
    )
    ink = cv2.flip(ink_of(cast(Pixels, back), x_height_px / step), 1)
    if verso is None:
        ink = np.roll(ink, round(1.4 * x_height_px / step), axis=0)
    ink = cv2.GaussianBlur(ink, (0, 0), max(spread_px / step, 0.01))
    sample = ink[::3, ::3]
    strokes = sample[sample > 24]  # Fainter than this is the paper's own grain.
    darkest = float(np.quantile(strokes, 0.9)) if strokes.size else 255
    s = cv2.resize(cv2.bitwise_not(cv2.convertScaleAbs(ink, alpha=255 / darkest)), size)

    values = np.arange(256) / 255
    table = (255 * diffuse(values, values[:, None], diffusion)).round().astype(np.uint8)
    pairs = per_channel(cast(Pixels, s), pixels).astype(np.uint16)
    pairs <<= 8
    pairs |= pixels
    return look_up(table.ravel(), pairs)
