"""Even, white paper and dark, crisp ink."""

import cv2
import numpy as np

from legibly.enhance.banners import invert_banners
from legibly.enhance.flatten import Flat
from legibly.enhance.paper import TEXT_PX, box, find_paper
from legibly.enhance.steps import Step
from legibly.geometry.reduce import reduce
from legibly.geometry.segments import Plane
from legibly.image import to_grey

_MOST_LOCAL_GAIN = 3  # over the page's own; more would raise show-through to the level of print
_GAIN_UNIT = 16
_SOFT = 0.44  # crisp print measures about 0.5 and a defocused line 0.3


def restore_tone(flat: Flat) -> tuple[Plane, set[Step]]:
    """Divide out shadows and casts, deepen faint ink and blank the desk, each if it is needed."""
    pixels, size = flat.pixels, flat.pixels.shape[1::-1]
    scale = min(1, TEXT_PX / flat.text_px)
    small = reduce(pixels, scale)
    text = np.asarray(cv2.resize(flat.text, small.shape[1::-1]))
    if min(text.shape) < TEXT_PX or not text[::3, ::3].any():
        return pixels, set()
    paper, solids = find_paper(np.asarray(cv2.GaussianBlur(small, (3, 3), 0)))
    lit: Plane = cv2.divide(pixels, cv2.resize(np.maximum(paper, 1), size), scale=255)
    ink, steps = ~to_grey(lit), set()
    darkest, lightest = np.quantile(_on(text, paper), [0.03, 0.97])
    if darkest < max(200, 0.88 * lightest):
        steps.add(Step.LIGHTING)
    if lit.ndim == 2 and invert_banners(ink, solids, scale):
        steps.add(Step.INVERT)

    strongest = cv2.dilate(ink, np.ones((3, 3), np.uint8))
    strongest = cv2.resize(strongest, text.shape[::-1], interpolation=cv2.INTER_NEAREST)
    peak = cv2.dilate(strongest, box(1.5))
    if steps or np.median(_on(text, peak)) < 150:
        steps.add(Step.CONTRAST)
        if _softness(ink, text, flat.text_px) < _SOFT:
            steps.add(Step.SHARPEN)
            blurred = cv2.GaussianBlur(ink, (0, 0), min(flat.text_px / 10, 4))
            ink = np.asarray(cv2.addWeighted(ink, 2.2, blurred, -1.2, 0))
        pixels = ~_deepen(ink, peak, text, flat.sheet)
        if lit.ndim == 3:  # Only brightness is stretched, or noise would turn into confetti.
            channels = cv2.cvtColor(lit, cv2.COLOR_RGB2YCrCb)
            channels[..., 0] = pixels
            pixels = np.asarray(cv2.cvtColor(channels, cv2.COLOR_YCrCb2RGB))
    if flat.steps - {Step.TURN, Step.RESCALE}:
        desk = cv2.resize(~flat.sheet, size)
        pixels = np.maximum(pixels, desk if pixels.ndim == 2 else cv2.merge([desk] * 3))
    return pixels, steps


def _on(mask: Plane, values: Plane) -> Plane:
    """A sample of `values` where `mask` is set."""
    return values[::3, ::3][mask[::3, ::3] > 0]


def _softness(ink: Plane, text: Plane, text_px: float) -> float:
    """How much of the ink's change over a quarter of a letter happens in its first quarter."""
    rows = np.flatnonzero(text.any(axis=1))[::3] * ink.shape[0] // text.shape[0]
    lines = ink[rows].astype(np.float32)
    near, far = max(1, round(text_px / 16)), max(4, round(text_px / 4))
    fine, coarse = (np.mean((lines[:, lag:] - lines[:, :-lag]) ** 2) for lag in (near, far))
    return float(np.sqrt(fine / (coarse + 1e-6)))


def _deepen(ink: Plane, peak: Plane, text: Plane, sheet: Plane) -> Plane:
    """Stretch `ink` so that the paper's grain is 0 and the local `peak` of each word nearly 255."""
    typical = float(np.median(_on(text, peak)))
    sample = cv2.resize(ink, sheet.shape[::-1], interpolation=cv2.INTER_NEAREST)
    grain = min(1.6 * float(np.median(sample[sheet > 0])) + 2, 0.3 * typical)
    # A line may go on where it is too faded to have been found.
    near_text = cv2.blur(cv2.dilate(text, np.ones((TEXT_PX, 20 * TEXT_PX))), box(1).shape)
    fall = max(0, typical - max(typical / _MOST_LOCAL_GAIN, 4 * grain))
    least = cv2.convertScaleAbs(near_text, alpha=-fall / 255, beta=typical)
    depth = cv2.max(cv2.blur(peak, box(1).shape), least)
    gains = _GAIN_UNIT * 255 / np.clip(1.1 * np.arange(256) - grain, 20, 255 - grain)
    gain = cv2.resize(cv2.LUT(depth, gains.round().astype(np.uint8)), ink.shape[::-1])
    return np.asarray(
        cv2.multiply(cv2.subtract(ink, np.array([grain])), gain, scale=1 / _GAIN_UNIT)
    )
