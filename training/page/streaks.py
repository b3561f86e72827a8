"""Bands that a printer or a scanner draws from one edge of a page to the other."""

import cv2
import numpy as np

from legibly import degrade
from legibly.degrade import covers
from legibly.degrade.covers import Damage, rectangle, shape_mask, softened, turned
from training.chance import Rng, log_uniform, smooth_field
from training.page.scene import Scene


def dropout(scene: Scene, x: float, y: float, rng: Rng) -> Damage:
    """A band in which the printer or the scanner left bare paper."""
    angle = rng.choice([90, 90, 90, 0]) + rng.normal(0, 0.4) + scene.angle_deg * rng.integers(2)
    width = scene.x_height_px * log_uniform(rng, 0.7, 8 if angle > 45 else 2.5)
    band = turned(rectangle(3 * scene.size.max(), width), angle, x, y + rng.normal(0, width / 2))
    mask = softened(shape_mask(scene.pixels.shape, band), rng.choice([0, 0, 1.2]))
    paper = degrade.paper.bare_paper(scene.pixels, scene.x_height_px)
    paper = cv2.convertScaleAbs(paper, alpha=rng.choice([1, 1.02, 1.15]))
    return Damage(covers.blend(scene.pixels, paper, mask), mask)


def light_streaks(scene: Scene, rng: Rng) -> Damage:
    """Columns of bare paper, as from a dirty scanner or a printer's blocked nozzles."""
    mask, width = np.zeros_like(scene.pixels), scene.x_height_px * log_uniform(rng, 0.4, 1.8)
    for x in rng.uniform(*np.quantile(scene.centres[:, 0], [0, 1]), int(log_uniform(rng, 2, 14))):
        mask[:, int(x) : int(x + max(2, width * rng.uniform(0.7, 1.2)))] = 255
    paper = degrade.paper.bare_paper(scene.pixels, scene.x_height_px)
    return Damage(covers.blend(scene.pixels, paper, mask), mask)


def dark_streaks(scene: Scene, rng: Rng) -> Damage:
    """A few thin lines, which differ from a table's rules only in crossing the words."""
    mask = np.zeros_like(scene.pixels)
    for x in rng.uniform(*np.quantile(scene.centres[:, 0], [0, 1]), rng.integers(1, 6)):
        width = max(2, scene.x_height_px * log_uniform(rng, 0.25, 0.8))
        mask[:, int(x) : round(x + width)] = 255
    tone = np.full_like(mask, min(rng.exponential(30), 110))
    return Damage(covers.blend(scene.pixels, tone, mask), mask)


def dark_band(scene: Scene, x: float, y: float, rng: Rng) -> Damage:
    """From edge to edge, as from a dirty drum or a failing sensor."""
    width, angle = scene.x_height_px * log_uniform(rng, 1, 7), rng.choice([0, 90, 90])
    band = turned(rectangle(3 * scene.size.max(), width), angle, x, y + rng.normal(0, width / 3))
    mask = softened(shape_mask(scene.pixels.shape, band), rng.choice([0, 1, 2]))
    grain = rng.uniform(0, 14) * smooth_field(rng, mask.shape, log_uniform(rng, 5, 300))
    tone = cv2.convertScaleAbs(grain + rng.uniform(10, 80))
    return Damage(covers.blend(scene.pixels, tone, mask), mask)


def harmless_streak(scene: Scene, x: float, y: float, rng: Rng) -> Damage:
    """A faint hairline anywhere, or a dark band in a margin."""
    line, columns = np.zeros_like(scene.pixels), scene.words[:, :2, 0].ravel()
    hairline = rng.random() < 0.5 or not len(columns)
    if not hairline:
        x = rng.choice([rng.uniform(0, 0.9) * columns.min(), columns.max() + rng.uniform(8, 60)])
    line[:, max(0, int(x)) : max(0, int(x + (1 if hairline else rng.uniform(1, 7))))] = 255
    depth = rng.uniform(0.1, 0.35) if hairline else rng.uniform(0.5, 1)
    return Damage(covers.shaded(scene.pixels, line, depth), line * (not hairline))
