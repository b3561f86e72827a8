"""Even, white paper and dark, crisp ink."""

import cv2
import numpy as np

from legibly.enhance.banners import invert_banners
from legibly.enhance.flatten import Flat
from legibly.enhance.paper import TEXT_PX, box, find_paper
from legibly.enhance.steps import Step
from legibly.geometry.reduce import reduce
from legibly.image import Pixels, to_grey

_MOST_LOCAL_GAIN = (
    2.5  # over the page's own; any more would raise show-through to the level of print
)
_GAIN_UNIT = 16
_SOFT = 0.44  # crisp print measures about 0.5 and a defocused line 0.3


def restore_tone(flat: Flat) -> tuple[Pixels, set[Step]]:
    """Divide out shadows and casts, deepen faint ink and blank the desk, each if it is needed."""
    pixels, size = flat.pixels, flat.pixels.shape[1::-1]
    scale = min(1, TEXT_PX / flat.text_px)
    small = reduce(pixels, scale)
    text = np.asarray(cv2.resize(flat.text, small.shape[1::-1]))
    if min(text.shape) < TEXT_PX or not text[::3, ::3].any():
        return pixels, set()
    paper, solids = find_paper(np.asarray(cv2.GaussianBlur(small, (3, 3), 0)))
    ink = ~np.asarray(cv2.divide(pixels, cv2.resize(np.maximum(paper, 1), size), scale=255))
    steps = set()
    darkest, lightest = np.quantile(_on(text, paper), [0.03, 0.97])
    if darkest < max(200, 0.88 * lightest):
        steps.add(Step.LIGHTING)
    if ink.ndim == 2 and invert_banners(ink, solids, scale):
        steps.add(Step.INVERT)

    strongest = cv2.dilate(to_grey(ink), np.ones((3, 3), np.uint8))
    strongest = cv2.resize(strongest, text.shape[::-1], interpolation=cv2.INTER_NEAREST)
    peak = np.asarray(cv2.dilate(strongest, box(1.5)))
    if steps or np.median(_on(text, peak)) < 150:
        steps.add(Step.CONTRAST)
        if _softness(to_grey(ink), text, flat.text_px) < _SOFT:
            steps.add(Step.SHARPEN)
            blurred = cv2.GaussianBlur(ink, (0, 0), min(flat.text_px / 10, 4))
            ink = np.asarray(cv2.addWeighted(ink, 2.2, blurred, -1.2, 0))
        pixels = ~_deepen(ink, peak, text, flat.sheet)
    if flat.steps - {Step.TURN, Step.RESCALE}:
        pixels = np.maximum(pixels, _spread(~flat.sheet, pixels))
    return pixels, steps


def _on(mask: Pixels, values: Pixels) -> Pixels:
    """A sample of `values` where `mask` is set."""
    return values[::3, ::3][mask[::3, ::3] > 0]


def _spread(plane: Pixels, image: Pixels) -> Pixels:
    """A small grey `plane` in the shape of `image`."""
    large = cv2.resize(plane, image.shape[1::-1])
    return np.asarray(large if image.ndim == 2 else cv2.cvtColor(large, cv2.COLOR_GRAY2RGB))


def _softness(ink: Pixels, text: Pixels, text_px: float) -> float:
    """How much of the ink's change over a quarter of a letter happens in its first quarter."""
    rows = np.flatnonzero(text.any(axis=1))[::3] * ink.shape[0] // text.shape[0]
    lines = ink[rows].astype(np.float32)
    near, far = max(1, round(text_px / 16)), max(4, round(text_px / 4))
    fine, coarse = (np.mean((lines[:, lag:] - lines[:, :-lag]) ** 2) for lag in (near, far))
    return float(np.sqrt(fine / (coarse + 1e-6)))


def _deepen(ink: Pixels, peak: Pixels, text: Pixels, sheet: Pixels) -> Pixels:
    """Stretch `ink` so that the paper's grain is 0 and the local `peak` of each word nearly 255."""
    typical = float(np.median(_on(text, peak)))
    sample = cv2.resize(to_grey(ink), sheet.shape[::-1], interpolation=cv2.INTER_NEAREST)
    grain = min(2 * float(np.median(sample[sheet > 0])) + 3, 0.3 * typical)
    near_text = cv2.blur(cv2.dilate(text, box(1)), box(1).shape)
    fall = typical * (1 - 1 / _MOST_LOCAL_GAIN)
    least = cv2.convertScaleAbs(near_text, alpha=-fall / 255, beta=typical)
    depth = cv2.max(cv2.blur(peak, box(1).shape), least)
    gains = _GAIN_UNIT * 255 / np.clip(1.1 * np.arange(256) - grain, 20, 255 - grain)
    gain = _spread(np.asarray(cv2.LUT(depth, gains.round().astype(np.uint8))), ink)
    return np.asarray(cv2.multiply(cv2.subtract(ink, (grain,) * 4), gain, scale=1 / _GAIN_UNIT))
