"""Point spread functions of a lens that is out of focus or moving."""

from itertools import product

import cv2
import numpy as np
from numpy.typing import ArrayLike

from legibly.degrade.light import Field


def line_path(length_px: float, angle_deg: float = 0) -> Field:
    """A straight move at a steady speed, as (x, y) points. Angles run clockwise from level."""
    angle = np.radians(angle_deg)
    return np.array([(0, 0), (length_px * np.cos(angle), length_px * np.sin(angle))], np.float32)


def shake_path(length_px: float, rng: np.random.Generator) -> Field:
    """A hand's tremor: a curve whose heading and speed wander, at equal steps of time.

    It is scaled to scatter light as widely as a straight move of `length_px` does.
    """
    time = np.linspace(0, 1, 48)
    turn = rng.choice([-1, 1]) * rng.uniform(2, 4.5)
    heading = rng.uniform(0, 2 * np.pi) + turn * time + rng.normal(0, 0.15, 48).cumsum()
    speed = 1 + 0.6 * np.sin(rng.uniform(3, 9) * time + rng.uniform(0, 2 * np.pi))
    direction = np.stack([np.cos(heading), np.sin(heading)])
    path = (speed * direction).cumsum(axis=1).T
    return np.asarray(path * length_px / np.sqrt(12 * path.var(axis=0).sum()), np.float32)


def point_spread(
    defocus_px: float = 0, path_px: ArrayLike = ((0, 0),), softness_px: float = 0
) -> Field:
    """A centred kernel that sums to 1, for `cv2.filter2D`.

    It is a disc of diameter `defocus_px`, dragged along `path_px` ((x, y) points at equal steps
    of time), then softened by a Gaussian of deviation `softness_px`.
    """
    path = np.asarray(path_px, float)
    times = np.linspace(0, len(path) - 1, 16 + 8 * int(np.abs(np.diff(path, axis=0)).sum()))
    points = np.stack([np.interp(times, np.arange(len(path)), axis) for axis in path.T], axis=1)
    points -= points.mean(axis=0)
    radius = int(np.ceil(defocus_px / 2 - 0.5))
    reach = np.ceil(np.abs(points).max(axis=0) + radius + 2.5 * softness_px).astype(int)
    trail = np.zeros(2 * reach[::-1] + 2, np.float32)
    corner, fraction = np.divmod(points + reach, 1)
    for step in product((0, 1), repeat=2):
        x, y = (corner.astype(int) + step).T
        np.add.at(trail, (y, x), np.abs(1 - np.array(step) - fraction).prod(axis=1))
    offsets = np.arange(-radius, radius + 1)
    disc = np.clip(max(defocus_px, 1) / 2 + 0.5 - np.hypot(offsets, offsets[:, None]), 0, 1)
    kernel = cv2.filter2D(trail[:-1, :-1], -1, disc, borderType=cv2.BORDER_CONSTANT)
    if softness_px:
        kernel = cv2.GaussianBlur(kernel, (0, 0), softness_px, borderType=cv2.BORDER_CONSTANT)
    kernel = np.maximum(kernel, 0)
    return np.asarray(kernel / kernel.sum(), np.float32)
