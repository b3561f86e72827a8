"""What befalls a page's pixels, with a record of it in the page's labels."""

import cv2
import numpy as np

from legibly import degrade
from training.chance import Rng, log_uniform, pick, smooth_field
from training.scorer.specimen import Specimen


def apply(page: Specimen, fault: str, strength: float, rng: Rng, partly: bool = False) -> None:
    # Larger type is as often blurred beyond the scale's end, until no glyph is left.
    beyond = max(1.0, strength)
    size = page.x_height_px * beyond
    damaged = degrade.degrade(page.pixels, fault, strength / beyond, rng, x_height_px=size).pixels
    share: float | np.ndarray = 1.0
    if partly:
        field = smooth_field(rng, damaged.shape, 1.2)
        mask = ((field - np.median(field[::8, ::8])) * 6 + rng.normal(0.5, 1)).clip(0, 1)
        damaged = cv2.blendLinear(damaged, page.pixels, mask, 1 - mask)
        x, y = page.places.clip(0, np.array(mask.shape[::-1]) - 1).astype(int).T
        share = mask[y, x]
    page.pixels = damaged
    page.suffer(degrade.DISTORTIONS[fault].defect or fault, strength * share)
    page.plain &= fault not in ("shadow", "glare")


def blur_strength(rng: Rng) -> float:
    return rng.uniform(0.1, 1.1) if rng.random() < 0.85 else rng.uniform(1, 3)


def wear(page: Specimen, rng: Rng) -> None:
    receipt = page.category == "receipt"
    if rng.random() < 0.35:  # Ink spreads or starves, and printers' dots merge.
        soft = cv2.GaussianBlur(page.pixels, (0, 0), page.x_height_px * rng.uniform(0.02, 0.06))
        white = max(page.paper()[0], 1)
        curve = white * np.minimum(np.arange(256) / white, 1) ** log_uniform(rng, 0.6, 3.5)
        page.pixels = cv2.LUT(soft, curve.astype(np.uint8))
    for fault, chance in (("faint", 0.25 if receipt else 0.07), ("bleed_through", 0.07)):
        if rng.random() < chance:
            apply(page, fault, rng.uniform(0.1, 0.9), rng)
    if rng.random() < 0.08:
        apply(page, pick(rng, {"photocopy": 3, "fax": 1}), rng.uniform(0.05, 0.9), rng)
    if rng.random() < 0.025:
        page.pixels, page.plain, page.light_on_dark = ~page.pixels, False, True


def binarise(page: Specimen, rng: Rng) -> None:
    level, _ = cv2.threshold(page.pixels, 0, 255, cv2.THRESH_OTSU)
    page.pixels = cv2.compare(page.pixels, float(level * rng.uniform(0.88, 1.12)), cv2.CMP_GT)


def skew(page: Specimen, angle_deg: float) -> None:
    height, width = page.pixels.shape
    down, across = np.array([width, height]) * abs(np.sin(np.radians(angle_deg))) / 2
    page.pad(down, down, across, across)
    size = page.pixels.shape[::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), angle_deg, 1)
    page.pixels = cv2.warpAffine(page.pixels, turn, size, borderValue=page.paper())
    page.places = page.places @ turn[:, :2].T + turn[:, 2]


def turn(page: Specimen, turns: int) -> None:
    for _ in range(turns):
        x, y = page.places.T
        page.places = np.column_stack([y, page.pixels.shape[1] - 1 - x])
        page.pixels = np.ascontiguousarray(np.rot90(page.pixels))
    page.turns, page.plain = turns, False
