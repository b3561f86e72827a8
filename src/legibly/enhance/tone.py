"""Even, white paper and dark ink."""

import cv2
import numpy as np

from legibly.enhance.banners import invert_banners
from legibly.enhance.flatten import Flat
from legibly.enhance.paper import TEXT_PX, box, find_paper
from legibly.enhance.steps import Step
from legibly.geometry.reduce import reduce
from legibly.image import Pixels, to_grey

P = dict(gain=2.5, gamma=1.0, sharp=0.0, floor=1.0, bands=1, top=1.0)


def restore_tone(flat: Flat, pixels: Pixels) -> tuple[Pixels, set[Step]]:
    """`pixels` with shadows and casts divided out and faint ink deepened, if they need it."""
    size, steps = pixels.shape[1::-1], set()
    scale = min(1, TEXT_PX / flat.text_px)
    small = reduce(pixels, scale)
    if min(small.shape[:2]) < 8:
        return pixels, steps
    paper, solids = find_paper(np.asarray(cv2.GaussianBlur(small, (3, 3), 0)))
    text, sheet = (cv2.resize(mask, small.shape[1::-1]) for mask in (flat.text, flat.sheet))
    on_text = text[::3, ::3] > 0
    if not on_text.any():
        return pixels, steps
    if np.quantile(paper[::3, ::3][on_text], 0.03) < 235:
        steps.add(Step.LIGHTING)
        pixels = np.asarray(cv2.divide(pixels, cv2.resize(cv2.max(paper, 1.0), size), scale=255))
    ink = ~pixels
    if P["bands"] and pixels.ndim == 2 and invert_banners(ink, solids, scale):
        steps.add(Step.INVERT)

    grey = to_grey(ink)
    peak = cv2.resize(
        cv2.dilate(grey, np.ones((3, 3), np.uint8)), small.shape[1::-1], interpolation=0
    )
    peak = cv2.dilate(peak, box(1.5))
    typical = float(np.median(peak[::3, ::3][on_text]))
    if steps or typical < 190:
        steps.add(Step.CONTRAST)
        sample = cv2.resize(grey, on_text.shape[::-1], interpolation=0)[sheet[::3, ::3] > 0]
        floor = P["floor"] * min(2 * float(np.median(sample)) + 3, 0.3 * typical)
        near = cv2.blur(cv2.dilate(text, box(1)), box(1).shape)
        least = cv2.convertScaleAbs(near, alpha=typical * (1 / P["gain"] - 1) / 255, beta=typical)
        depth = cv2.max(cv2.blur(peak, box(1).shape), least)
        gains = 16 * 255 / np.maximum(np.arange(256) * P["top"] - floor, 20)
        gain = cv2.resize(cv2.LUT(depth, gains.round().astype(np.uint8)), size)
        if P["sharp"]:
            ink = cv2.addWeighted(
                ink,
                1 + P["sharp"],
                cv2.GaussianBlur(ink, (0, 0), flat.text_px / 10),
                -P["sharp"],
                0,
            )
        ink = cv2.multiply(cv2.subtract(ink, (floor,) * 4), _like(gain, ink), scale=1 / 16)
        if P["gamma"] != 1:
            ink = cv2.LUT(ink, (255 * (np.arange(256) / 255) ** P["gamma"]).astype(np.uint8))
    if flat.steps - {Step.TURN, Step.RESCALE}:
        ink = cv2.min(ink, _like(cv2.resize(flat.sheet, size), ink))
    return ~np.asarray(ink), steps


def _like(plane: Pixels, image: Pixels) -> Pixels:
    return plane if image.ndim == 2 else np.asarray(cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB))
