"""A grey picture whose words and sheets are known, and the ways of moving them together."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import cv2
import numpy as np

from legibly.degrade.damage import frame_of
from legibly.image import Pixels
from training.chance import Array

_LONGEST_WORD = 7  # heights; scripts without spaces are cut into pieces


@dataclass
class Scene:
    pixels: Pixels
    content: str
    """One of `legibly.networks.page.CONTENTS`."""
    words: Array = field(default_factory=lambda: np.zeros((0, 3, 2)))
    """Word x (start, end, start raised by the height of its dense band) x (x, y)."""
    light_on_dark: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    sheets: list[Array] | None = None
    """Outlines, the topmost last; None where nobody has marked them."""
    level: Array = field(default_factory=lambda: np.array([[0.0, 0], [10, 0]]))
    """Two points on a level line of the page."""
    photo: bool = False
    edgeless: bool = False
    """A scan on a lid as light as its paper, so that the sheet seems to go on."""

    @classmethod
    def flat(cls, pixels: Pixels, content: str, words: Array | None = None) -> Self:
        """A sheet that fills the picture. `words` come from `as_words`."""
        words = np.zeros((0, 3, 2)) if words is None else words
        return cls(pixels, content, words, _light_on_dark(pixels, words), [rim(pixels)])

    @property
    def size(self) -> Array:
        return np.array(self.pixels.shape[1::-1])

    @property
    def heights(self) -> Array:
        return np.hypot(*(self.words[:, 2] - self.words[:, 0]).T)

    @property
    def centres(self) -> Array:
        return self.words[:, :2].mean(axis=1)

    @property
    def x_height_px(self) -> float:
        return float(np.median(self.heights)) if len(self.words) else self.size.max() / 160

    @property
    def angle_deg(self) -> float:
        run, rise = self.level[1] - self.level[0]
        return float(np.degrees(np.arctan2(rise, run)))

    def moved(self, pixels: Pixels, move: Callable[[Array], Array]) -> Self:
        """On other pixels, where `move` says each point has gone."""
        sheets = None if self.sheets is None else [move(each) for each in self.sheets]
        words = move(self.words) if len(self.words) else self.words
        return replace(self, pixels=pixels, words=words, sheets=sheets, level=move(self.level))

    def warped(self, affine: Array, size: Array, border: int = cv2.BORDER_REPLICATE) -> Self:
        source, scale = self.pixels, np.sqrt(abs(np.linalg.det(affine[:, :2])))
        if scale < 0.75:
            source = cv2.GaussianBlur(source, (0, 0), 0.33 / scale)
        pixels = cv2.warpAffine(source, affine, size.astype(int).tolist(), borderMode=border)
        return self.moved(pixels, lambda points: points @ affine[:, :2].T + affine[:, 2])

    def resized(self, scale: float) -> Self:
        pixels = cv2.resize(self.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return self.moved(pixels, lambda points: (points + 0.5) * scale - 0.5)

    def cropped(self, start: Array, stop: Array) -> Self:
        (left, top), (right, bottom) = start.clip(0).astype(int), stop.astype(int)
        pixels = self.pixels[top:bottom, left:right].copy()
        return self.moved(pixels, lambda points: points - np.array([left, top]))

    def keeping(self, chosen: np.ndarray) -> Self:
        return replace(self, words=self.words[chosen], light_on_dark=self.light_on_dark[chosen])

    def within_the_frame(self) -> Self:
        return self.keeping(((self.centres > 0) & (self.centres < self.size)).all(axis=1))

    def boxes(self, heights: float = 1) -> Array:
        """Word x 4 x 2, `heights` times as tall as the dense band."""
        start, end, raised = self.words.swapaxes(0, 1)
        up = (raised - start) * heights / 2
        return np.stack([start + up, end + up, end - up, start - up], axis=1)

    def word_numbers(self, heights: float = 1) -> np.ndarray:
        """For each pixel the number of its word, from 1; 0 between words."""
        numbers = np.zeros(self.pixels.shape, np.uint16)
        for number, box in enumerate(np.rint(self.boxes(heights) * 4).astype(np.int32), 1):
            cv2.fillConvexPoly(numbers, box, number, cv2.LINE_4, 2)
        return numbers


def rim(pixels: Pixels) -> Array:
    """The picture's edge, with enough points to follow a curl."""
    steps = np.arange(48) / 12
    return np.column_stack([np.interp(steps, range(4), at, period=4) for at in frame_of(pixels).T])


def as_words(ends: Array, heights: Array) -> Array:
    """From the two ends of each run of text, along the middle of its dense band."""
    ends, heights = np.reshape(ends, (-1, 2, 2)).astype(float), np.asarray(heights, float)
    along = ends[:, 1] - ends[:, 0]
    lengths = np.hypot(*along.T).clip(1e-3)
    pieces = np.ceil(lengths / heights / _LONGEST_WORD).astype(int)
    run = np.repeat(np.arange(len(ends)), pieces)
    step = along[run] / pieces[run, None]
    start = ends[run, 0] + step * (np.arange(len(run)) - np.searchsorted(run, run))[:, None]
    up = along[:, ::-1] * [1, -1] * (heights / lengths)[:, None]
    return np.stack([start, start + step, start + up[run]], axis=1)


def _light_on_dark(pixels: Pixels, words: Array) -> np.ndarray:
    """Whether each word's middle is lighter than the rows just beyond its band."""
    start, end, raised = (words[:, at, None, None] for at in range(3))
    along, up = np.linspace(0, 1, 16)[:, None, None], np.array([0, 0.2, -0.2, 0.9, -0.9])[:, None]
    points = np.rint(start + along * (end - start) + up * (raised - start)).astype(int)
    x, y = np.moveaxis(points.clip(0, np.array(pixels.shape[::-1]) - 1), -1, 0)
    values = pixels[y, x].astype(float)
    return (
        values[..., :3].mean(axis=(1, 2)) > np.median(values[..., 3:].reshape(-1, 32), axis=1) + 8
    )
