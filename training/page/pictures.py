"""Photos of no document. Wallpapers show mostly nature, so buildings are drawn into some."""

import cv2
import numpy as np

from legibly import degrade
from legibly.degrade.covers import blend, rectangle, shape_mask, softened
from legibly.degrade.damage import frame_of
from legibly.image import Pixels
from training.chance import Rng, log_uniform, smooth_field
from training.corpus import Corpus
from training.page import published

_SIDE_PX = 900
_LEAST_CONTRAST = 18  # A plain sky cannot be told from blank paper.


def picture(corpus: Corpus, rng: Rng) -> Pixels:
    size = _SIDE_PX, _SIDE_PX
    pixels = published.photo(corpus, rng, size)
    while pixels.std() < _LEAST_CONTRAST:
        pixels = published.photo(corpus, rng, size)
    if rng.random() < 0.35:
        return pixels
    light = log_uniform(rng, 0.15, 1) if rng.random() < 0.3 else 1  # At dusk, or by day.
    pixels, lean = cv2.convertScaleAbs(pixels, alpha=light), rng.uniform(0, 0.15)
    for _ in range(int(log_uniform(rng, 1, 25))):
        sides = _SIDE_PX * np.exp(rng.uniform([-3.2, -2], [-0.4, 0]))
        corners = rectangle(*sides) + rng.normal(0, lean, (4, 2)) * sides.min()
        corners += rng.uniform([0, 0.3], 1) * _SIDE_PX
        wall = published.photo(corpus, rng, tuple(sides.astype(int).tolist()))
        wall = _with_windows(wall, light, rng) if rng.random() < 0.75 else wall
        move = cv2.getPerspectiveTransform(np.float32(frame_of(wall)), np.float32(corners))
        seen = cv2.warpPerspective(wall, move, size, borderMode=cv2.BORDER_REPLICATE)
        pixels = blend(pixels, seen, shape_mask(size, corners))
    return degrade.noise(softened(pixels, rng.uniform(0.4, 1.4)), rng.uniform(0.5, 5), rng)


def _with_windows(wall: Pixels, light: float, rng: Rng) -> Pixels:
    """Their rows are what most looks like print."""
    pitch = log_uniform(rng, 5, 50) * np.exp(rng.normal(0, 0.35, (2, 1, 1)))
    place, within = np.divmod(np.indices(wall.shape) / pitch, 1)
    is_window = (within < rng.uniform(0.3, 1, (2, 1, 1))).all(axis=0)
    rows, columns = place.astype(int)
    lit = rng.random((rows.max() + 1, columns.max() + 1)) ** log_uniform(rng, 0.3, 5)
    panes = rng.uniform(0, 160) * light + rng.uniform(0, 255) * lit[rows, columns]
    ground = (rng.uniform(0, 170) + rng.uniform(0.1, 0.6) * wall) * light
    shading = 1 + 0.15 * smooth_field(rng, wall.shape, 4)
    return cv2.convertScaleAbs(np.where(is_window, panes, ground) * shading)
