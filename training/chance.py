"""Random choices that all the simulations use."""

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
Rng = np.random.Generator


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def pick[Choice](rng: Rng, shares: dict[Choice, float]) -> Choice:
    odds = np.array(list(shares.values()))
    return list(shares)[rng.choice(len(odds), p=odds / odds.sum())]


def smooth_field(rng: Rng, shape: tuple[int, ...], cells: float) -> Array:
    """Unit noise that varies about `cells` times along the longer side."""
    grid = [max(2, round(cells * side / max(shape[:2])) + 1) for side in shape[:2]]
    noise = rng.standard_normal(grid, np.float32)
    return cv2.resize(noise, shape[1::-1], interpolation=cv2.INTER_CUBIC)
