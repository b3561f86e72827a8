"""The kinds of capture that the scorer learns from, each a recipe of damage and a device."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from legibly import degrade
from training.chance import Rng, log_uniform, pick
from training.scorer import damage, devices, originals
from training.scorer.specimen import Specimen

BLOCK_X_HEIGHTS = np.array([42, 22])

_MAX_PIXELS = 5e6
_BLOCK_LINES = 4

Original = Callable[[Rng, float, int], Specimen]
"""Gives a clean page with this x-height in pixels, and about so many lines."""


def make_page(rng: Rng, original: Original = originals.printed) -> Specimen:
    """A page as users might send it."""
    photo, x_height_px = (
        rng.random() < 0.52,
        float(np.clip(rng.lognormal(np.log(14), 0.4), 4.5, 50)),
    )
    oversampling = _oversampling(rng, x_height_px)
    lines = int(rng.choice([1, 3, 8, 12, 16, 16, 22, 22, 30, 40]))
    page = original(rng, x_height_px * oversampling, lines)
    _add_margins(page, rng)
    damage.wear(page, rng)
    scale = min(1 / oversampling, (_MAX_PIXELS / page.pixels.size / (1 + photo)) ** 0.5)
    (devices.photograph if photo else devices.scan)(page, scale, rng, strip=False)
    if rng.random() < 0.04:
        damage.turn(page, int(rng.integers(1, 4)))
    return devices.stored(page, rng)


def make_block(rng: Rng, original: Original) -> Specimen:
    """A few words of four lines, to teach the reader."""
    x_height_px = float(np.clip(rng.lognormal(np.log(12.5), 0.45), 4, 40))
    oversampling = _oversampling(rng, x_height_px)
    page = original(rng, x_height_px * oversampling, _BLOCK_LINES)
    return captured_block(page, 1 / oversampling, rng)


def make_any_block(rng: Rng) -> Specimen:
    """Of print, of handwriting or of no text at all."""
    content = pick(rng, {"print": 88, "hand": 4, "pen": 2, "none": 6})
    if content == "none":
        make = rng.choice([originals.picture, originals.texture, originals.marked_blank])
        return devices.stored(make(rng), rng)
    if content == "pen":
        return make_block(rng, originals.scribbled)
    category = "handwritten" if content == "hand" else None
    return make_block(
        rng, partial(originals.printed, category=category, scrambled=rng.random() < 0.5)
    )


def showing_through(rng: Rng, x_height_px: float, lines: int) -> Specimen:
    """A crop holds little of the paper between the lines, so the reader needs many of these."""
    page = originals.printed(rng, x_height_px, 2 * lines, pick(rng, {"book": 2, "modern": 1}))
    damage.apply(page, "bleed_through", rng.uniform(0.1, 1), rng)
    return page


def captured_block(page: Specimen, scale: float, rng: Rng) -> Specimen:
    keep_block(page, rng)
    damage.wear(page, rng)
    (devices.photograph if rng.random() < 0.25 else devices.scan)(page, scale, rng, strip=True)
    return devices.stored(page, rng)


def keep_block(page: Specimen, rng: Rng) -> None:
    """Cut the page down to the neighbourhood of one of its letters."""
    if len(page.places):
        reach = BLOCK_X_HEIGHTS / 2 * page.x_height_px
        size = np.array(page.pixels.shape[1::-1])
        middle = np.clip(rng.choice(page.places), np.minimum(reach, size / 2), None)
        middle = np.minimum(middle, np.maximum(size - reach, size / 2))
        page.crop(*(middle - reach), *(middle + reach))


def make_office_copy(
    rng: Rng, block: bool, original: Original = originals.office_paper
) -> Specimen:
    """A form or letter that was faxed or copied, scanned in black and white, and then reduced."""
    lines = _BLOCK_LINES if block else int(rng.integers(10, 30))
    page = original(rng, rng.uniform(13, 17), lines)
    (keep_block if block else _add_margins)(page, rng)
    damage.skew(page, rng.normal(0, 0.5))
    for _ in range(rng.integers(1, 3)):
        damage.apply(page, pick(rng, {"photocopy": 3, "fax": 1}), rng.uniform(0.02, 0.7), rng)
    page.resize(rng.uniform(4.5, 9) / page.x_height_px)
    if rng.random() < 0.3:
        page.pixels = degrade.noise(page.pixels, log_uniform(rng, 1, 10), rng)
    return devices.stored(page, rng)


def _oversampling(rng: Rng, x_height_px: float) -> float:
    return 1 if x_height_px > 18 or rng.random() < 0.2 else min(2.0, 20 / x_height_px)


def make_close_up(rng: Rng, original: Original = originals.mostly_a_receipt) -> Specimen:
    """A careful snapshot: the page fills the frame, amid whatever lies about."""
    x_height_px = log_uniform(rng, 7, 24) if rng.random() < 0.8 else log_uniform(rng, 24, 45)
    page = original(rng, max(x_height_px, 20), int(rng.integers(18, 40)))
    return _close_up(page, min(1, x_height_px / 20), rng)


def make_full_size(rng: Rng, original: Original) -> Specimen:
    """A part of a close-up as the phone stores it, with letters so large that the grain shows."""
    return _close_up(original(rng, log_uniform(rng, 30, 75), int(rng.integers(6, 16))), 1, rng)


def _close_up(page: Specimen, scale: float, rng: Rng) -> Specimen:
    page.pad(*rng.exponential(3 * page.x_height_px, 2), 0, 0)
    if rng.random() < 0.3:
        damage.wear(page, rng)
    scale = min(scale, (_MAX_PIXELS / page.pixels.size) ** 0.5)
    devices.photograph(page, scale, rng, strip=False, close=True)
    return devices.stored(page, rng)


def make_blurred_scan(rng: Rng, block: bool) -> Specimen:
    """Prose at a scanner's resolution, with blur alone, around the strength where reading fails."""
    lines, category = _BLOCK_LINES if block else 8, pick(rng, {"book": 3, "modern": 1})
    page = originals.printed(rng, rng.uniform(15, 30), lines, category)
    (keep_block if block else _add_margins)(page, rng)
    if not block and rng.random() < 0.3:  # Beyond the edges of a book.
        page.pad(*rng.exponential(6 * page.x_height_px, 4) * rng.integers(2, size=4), 0)
    damage.skew(page, rng.normal(0, 0.3))
    if rng.random() < 0.7:
        page.pixels = degrade.noise(cv2.GaussianBlur(page.pixels, (0, 0), 0.8), 10, rng)
        damage.binarise(page, rng)
    strength = rng.uniform(0, 1.1)
    if rng.random() < 0.25:  # As wide as a disc of that strength.
        page.pixels = cv2.GaussianBlur(page.pixels, (0, 0), 0.1 + strength * page.x_height_px / 5)
    else:
        damage.apply(page, pick(rng, {"focus_blur": 2, "motion_blur": 3}), strength, rng)
    return devices.stored(page, rng)


def make_full_page(rng: Rng) -> Specimen:
    """A whole page of a book, scanned well, and mostly in black and white."""
    page = originals.printed(rng, rng.uniform(15, 24), int(rng.integers(32, 50)), "book")
    page.pad(*rng.uniform(2, 14, 4) * page.x_height_px)
    damage.skew(page, rng.normal(0, 0.3))
    soft = cv2.GaussianBlur(page.pixels, (0, 0), rng.uniform(0.6, 1.5))
    page.pixels = degrade.noise(soft, log_uniform(rng, 3, 25), rng)
    if rng.random() < 0.75:
        damage.binarise(page, rng)
    return devices.stored(page, rng)


def make_large(rng: Rng) -> Specimen:
    """A few words from very near, where even a slight blur is many pixels wide."""
    page = originals.printed(
        rng, 45, int(rng.integers(2, 5)), pick(rng, {"modern": 2, "receipt": 1})
    )
    left = max(0, page.places[:, 0].min() - 60) if len(page.places) else 0
    page.crop(left, 0, left + rng.uniform(700, 1300), len(page.pixels))
    page.pad(*rng.uniform(30, 120, 4))
    page.resize(min(log_uniform(rng, 1, 4), (_MAX_PIXELS / page.pixels.size) ** 0.5))
    steepened = np.interp(np.arange(256), (90, 170), (rng.uniform(0, 70), rng.uniform(190, 255)))
    page.pixels = cv2.LUT(page.pixels, steepened.astype(np.uint8))
    if rng.random() < 0.6:
        damage.apply(page, "focus_blur", rng.uniform(0.05, 0.8), rng)
    page.pixels = degrade.noise(page.pixels, log_uniform(rng, 0.5, 12), rng)
    return devices.stored(page, rng)


def _add_margins(page: Specimen, rng: Rng) -> None:
    height, width = page.pixels.shape
    spare = max(4 * page.x_height_px, width * rng.choice([0, 0.7, 1.3]) - height)
    top = spare * rng.uniform(0.1, 0.6)
    page.pad(top, spare - top, 0, 0)
