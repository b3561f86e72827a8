"""Desks on which a sheet is hard to find: white, gleaming, or strewn with things."""

import cv2
import numpy as np

from legibly.degrade.covers import (
    Damage,
    blend,
    lay,
    oval,
    rectangle,
    shaded,
    shape_mask,
    softened,
    turned,
)
from legibly.degrade.damage import frame_of
from legibly.geometry.warp import project
from legibly.image import Pixels
from training.chance import Array, Rng, log_uniform, pick, smooth_field
from training.corpus import Corpus
from training.page import published
from training.page.scene import Scene


def tilted(scene: Scene, rng: Rng) -> Scene:
    """As seen from a chair, and not from above."""
    narrowing, flattening = rng.uniform(0, 0.13), rng.uniform(0, 0.25)
    inward = np.array([(narrowing, flattening), (-narrowing, flattening), (0, 0), (0, 0)])
    corners = np.float32(frame_of(scene.pixels))
    seen = corners + (inward + rng.normal(0, 0.025, (4, 2))) * scene.size
    move = cv2.getPerspectiveTransform(corners, np.float32(seen))
    size = scene.size.tolist()
    pixels = cv2.warpPerspective(scene.pixels, move, size, borderMode=cv2.BORDER_REPLICATE)
    return scene.moved(pixels, lambda points: project(move, points))


def cluttered(corpus: Corpus, scene: Scene, rng: Rng) -> Damage:
    """Things and cables lie around the sheet, and at times on it."""
    shape, [outline] = scene.pixels.shape, scene.sheets
    sheet = shape_mask(shape, outline)
    paper = np.quantile(scene.pixels[sheet > 0][::9], 0.7) if sheet.any() else 200
    pixels, centre = _desk(corpus, scene, paper, rng), outline.mean(axis=0)
    for _ in range(rng.choice([0, 0, 1, 3])):  # The sheet tops a loose pile.
        below = turned(outline - centre, rng.normal(0, 4), *rng.normal(centre, min(shape) / 50))
        blank = np.full_like(pixels, min(255, paper * rng.uniform(0.92, 1.02)))
        pixels = lay(pixels, blank, shape_mask(shape, below), rng.uniform(0.3, 2), rng).pixels
    pixels = lay(pixels, scene.pixels, sheet, log_uniform(rng, 0.2, 2), rng).pixels

    words = cv2.dilate((scene.word_numbers(2) > 0) * np.uint8(255), np.ones((25, 25), np.uint8))
    kept_clear = words * (rng.random() < 0.45) if words.any() else sheet
    covered = np.zeros_like(pixels)
    for _ in range(rng.integers(1, 12)):
        thing, is_small = _thing(scene, rng)
        mask = shape_mask(shape, thing)
        if not np.any(mask & (kept_clear if is_small else sheet)):
            pixels = lay(pixels, _surface(corpus, scene, rng), mask, rng.uniform(2, 9), rng).pixels
            covered |= mask
    for _ in range(rng.integers(3)):
        if not np.any((cable := _cable(scene, rng)) & kept_clear):
            pixels, covered = shaded(pixels, cable, rng.uniform(0.6, 1)), covered | cable

    # One light and one lens serve desk and sheet, so neither gives the edge away.
    light = np.exp(rng.uniform(0, 0.2) * smooth_field(rng, shape, 1.5))
    pixels = softened(cv2.convertScaleAbs(pixels * light), rng.choice([0, 0.8, 1.3]))
    return Damage(pixels, covered & sheet)


def _desk(corpus: Corpus, scene: Scene, paper: float, rng: Rng) -> Pixels:
    shape, size = scene.pixels.shape, scene.size
    is_white = rng.random() < 0.55
    tone = paper * (rng.uniform(0.78, 1.05) if is_white else rng.uniform(0.15, 0.9))
    grain = rng.standard_normal(rng.permutation([rng.integers(3, 30), 150]), np.float32)
    grain = cv2.resize(grain, size.tolist()) * log_uniform(rng, 0.003, 0.02 if is_white else 0.2)
    desk = cv2.convertScaleAbs(tone * (1 + grain + 0.04 * smooth_field(rng, shape, 2)))
    if rng.random() < 0.45:  # A lamp or a window gleams in it.
        sides = size.min() * np.exp(rng.uniform(-2, 0, 2))
        spot = shape_mask(shape, turned(oval(*sides), rng.uniform(0, 180), *rng.uniform(0, size)))
        gleam = np.full_like(desk, min(255, paper * rng.uniform(0.95, 1.25)))
        desk = blend(desk, gleam, softened(spot, sides.min() * rng.uniform(0.15, 0.5)))
    for _ in range(rng.choice([0, 0, 1, 2])):  # It ends, at a wall or above the floor.
        angle, reach = rng.uniform(0, 360), 2 * size.max()
        outline = turned(scene.sheets[0], -angle, 0, 0)
        edge = outline[:, 0].max() + rng.uniform(0.03, 0.4) * size.min()
        beyond = rectangle(reach, reach) + np.array([edge + reach / 2, outline[:, 1].mean()])
        mask = shape_mask(shape, turned(beyond, angle, 0, 0))
        desk = lay(desk, _surface(corpus, scene, rng), mask, rng.uniform(1, 8), rng).pixels
    return desk


def _surface(corpus: Corpus, scene: Scene, rng: Rng) -> Pixels:
    """Dark or light, and plain or patterned."""
    pattern = published.photo(corpus, rng, tuple(scene.size.tolist()))
    contrast = log_uniform(rng, 0.08, 1)
    return cv2.convertScaleAbs(
        pattern, alpha=contrast, beta=250 * (1 - contrast) * rng.random() ** 2
    )


def _thing(scene: Scene, rng: Rng) -> tuple[Array, bool]:
    """Its outline, and whether it is small enough to be left lying on the sheet."""
    length = np.ptp(scene.sheets[0], axis=0).max()
    kind = pick(rng, {"pen": 2, "small": 1, "large": 6})
    sides = length * np.exp(
        {
            "pen": rng.uniform([-1.1, -3.4], [-0.5, -2.4]),
            "small": rng.uniform(-2.6, -1.4, 2),
            "large": rng.uniform(-1.6, 0, 2),
        }[kind]
    )
    is_small = kind != "large"
    near = rng.normal(scene.sheets[0].mean(axis=0), length / 3)
    outline = (oval if kind != "pen" and rng.random() < 0.5 else rectangle)(*sides)
    at = near if is_small else rng.uniform(0, scene.size)
    return turned(outline, rng.uniform(0, 180), *at), is_small


def _cable(scene: Scene, rng: Rng) -> Pixels:
    heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.012, 160).cumsum().cumsum() / 3
    path = 8 * np.column_stack([np.cos(heading), np.sin(heading)]).cumsum(axis=0)
    path += rng.normal(scene.sheets[0].mean(axis=0), scene.size / 7) - path[80]
    cable, width = np.zeros_like(scene.pixels), int(rng.integers(2, 11))
    return cv2.polylines(cable, [path.astype(np.int32)], False, 255, width, cv2.LINE_AA)
