"""A simulated page, with everything that is known about it."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from legibly.image import Pixels

Array = NDArray[np.floating]
Rng = np.random.Generator

TESSERACT_LANGUAGES = {"en": "eng", "fr": "fra", "de": "deu", "es": "spa", "ru": "rus", "el": "ell"}


@dataclass
class Specimen:
    pixels: Pixels
    content: str
    """One of `legibly.score.network.CONTENTS`."""
    category: str
    language: str = "en"
    x_height_px: float = 12
    words: list[str] = field(default_factory=list)
    letters: str = ""
    """The words' characters, run together."""
    places: Array = field(default_factory=lambda: np.zeros((0, 2)))
    """Each letter's centre as (x, y)."""
    word_of: NDArray[np.integer] = field(default_factory=lambda: np.zeros(0, int))
    line_of: NDArray[np.integer] = field(default_factory=lambda: np.zeros(0, int))
    faults: dict[str, Array] = field(default_factory=dict)
    """Each fault's strength at each letter, on the scale of `legibly.degrade.degrade`."""
    plain: bool = True
    """Level, evenly lit and dark on light, so that an engine's errors come from the glyphs."""
    photo: bool = False
    turns: int = 0
    file: bytes = b""
    """What is stored in place of `pixels`."""

    def suffer(self, fault: str, strength: float | Array) -> None:
        self.faults[fault] = np.hypot(
            self.faults.get(fault, 0), np.ones(len(self.places)) * strength
        )

    def resize(self, scale: float) -> None:
        scale = max(scale, 8 / min(self.pixels.shape[:2]))
        filter = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        self.pixels = cv2.resize(self.pixels, None, fx=scale, fy=scale, interpolation=filter)
        self.places = (self.places + 0.5) * scale - 0.5
        self.x_height_px *= scale

    def pad(
        self, top: int, bottom: int, left: int, right: int, colour: float | None = None
    ) -> None:
        fill = self.paper() if colour is None else (float(colour),) * 3
        sides = map(int, (top, bottom, left, right))
        self.pixels = cv2.copyMakeBorder(self.pixels, *sides, cv2.BORDER_CONSTANT, value=fill)
        self.places = self.places + np.array([int(left), int(top)])

    def paper(self) -> tuple[float, ...]:
        return tuple(np.atleast_1d(np.median(self.pixels[::7, ::7], axis=(0, 1))).tolist())

    def visible_words(self) -> NDArray[np.bool_]:
        outside = ((self.places < 0) | (self.places > self.pixels.shape[1::-1])).any(axis=1)
        return np.bincount(self.word_of, outside, len(self.words)) == 0


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def pick(rng: Rng, shares: dict[str, float]) -> str:
    return str(rng.choice(list(shares), p=np.array(list(shares.values())) / sum(shares.values())))


def smooth_field(rng: Rng, shape: tuple[int, ...], cells: float) -> Array:
    """Unit noise that varies about `cells` times along the longer side."""
    grid = [max(2, round(cells * side / max(shape[:2])) + 1) for side in shape[:2]]
    noise = rng.standard_normal(grid, np.float32)
    return cv2.resize(noise, shape[1::-1], interpolation=cv2.INTER_CUBIC)
