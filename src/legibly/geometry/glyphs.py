"""A small network that tells upright letters from inverted ones and from things that are not text.

It looks at windows three letters wide, and was fitted on generated pages alone, by
training/orientation.py.
"""

from functools import cache
from importlib.resources import files
from itertools import chain

import cv2
import numpy as np
from numpy.typing import NDArray

from legibly.geometry.segments import Floats, Segments
from legibly.image import Pixels

UPRIGHT, UPSIDE_DOWN, NOT_TEXT = range(3)
_TEXT_PX, _ROWS, _COLUMNS, _STRIDE = 9, 18, 24, 8


def windows(
    grey: Pixels, segments: Segments, light_on_dark: bool = False
) -> tuple[Floats, NDArray[np.intp]]:
    """Rows of normalised pixels from along `segments`, and the segment that each came from."""
    found = []
    for centre, length, height, (cos, sin) in zip(
        segments.centre, segments.length, segments.height, segments.direction, strict=True
    ):
        columns = int(np.clip(length / height * _TEXT_PX, _COLUMNS, 6 * _COLUMNS))
        # Sampling twice as finely and halving keeps thin strokes.
        turn = np.array([[cos, -sin], [sin, cos]]) * (height / _TEXT_PX / 2)
        corner = centre - turn @ [columns - 0.5, _ROWS - 0.5]
        fine = cv2.warpAffine(
            grey,
            np.column_stack([turn, corner]),
            (2 * columns, 2 * _ROWS),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        strip = cv2.resize(fine, (columns, _ROWS), interpolation=cv2.INTER_AREA)
        found.append(
            [strip[:, x : x + _COLUMNS] for x in range(0, columns - _COLUMNS + 1, _STRIDE)]
        )
    rows = np.array(list(chain(*found))).reshape(-1, _ROWS * _COLUMNS).astype(np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= (rows.std(axis=1, keepdims=True) + 1) * (1 if light_on_dark else -1)
    return rows, np.repeat(np.arange(len(found)), [len(strip) for strip in found])


@cache
def _layers() -> list[tuple[Floats, Floats]]:
    with (files(__package__) / "glyphs.npz").open("rb") as file, np.load(file) as stored:
        arrays = [stored[name].astype(np.float32) for name in stored.files if name != "version"]
    return list(zip(arrays[::2], arrays[1::2], strict=True))


def classify(rows: Floats) -> Floats:
    """Each window's three probabilities. Asking both ways up cancels any bias to one."""
    values = np.concatenate([rows, rows[:, ::-1]])
    for weights, bias in _layers()[:-1]:
        values = np.maximum(values @ weights + bias, 0)
    weights, bias = _layers()[-1]
    plain, turned = np.split(values @ weights + bias, 2)
    logits = (plain + turned[:, [UPSIDE_DOWN, UPRIGHT, NOT_TEXT]]) / 2
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def text_probability(grey: Pixels, segments: Segments, light_on_dark: bool = False) -> Floats:
    """For each segment, the chance that it is text and no rule, crease or grain."""
    if not len(segments):
        return np.zeros(0)
    rows, owner = windows(grey, segments, light_on_dark)
    return np.asarray(1 - np.bincount(owner, classify(rows)[:, NOT_TEXT]) / np.bincount(owner))


def holds_words(grey: Pixels, segments: Segments, light_on_dark: bool = False) -> bool:
    """Whether any word surely is among `segments`: letters, with clear ground above or below."""
    segments = segments[segments.length > 2 * segments.height].best(150)
    if not len(segments):
        return False
    rows, owner = windows(grey, segments, light_on_dark)
    busy = rows.reshape(-1, _ROWS, _COLUMNS).std(axis=2)
    flank = np.minimum(busy[:, :2].mean(axis=1), busy[:, -2:].mean(axis=1))
    clear = flank < 0.25 * busy[:, 6:-6].mean(axis=1)
    sure = clear & (classify(rows)[:, NOT_TEXT] < 0.15)
    share = np.bincount(owner, sure) / np.bincount(owner)
    return bool(np.sum((segments.length / segments.height)[share > 0.6]) > 3.5)
