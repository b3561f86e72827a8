"""Which way up the text is, and whether a segment is text at all.

A small network looks at windows three letters wide. It was fitted on generated pages alone, by
training/orientation.py.
"""

from functools import cache
from importlib.resources import files

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from legibly.geometry.layout import Layout
from legibly.geometry.segments import Floats, Segments
from legibly.image import Pixels

UPRIGHT, UPSIDE_DOWN, NOT_TEXT = range(3)
_TEXT_PX, _ROWS, _COLUMNS, _STRIDE = 9, 18, 24, 8
_SAMPLED_SEGMENTS = 24


def windows(grey: Pixels, layout: Layout, segments: Segments) -> tuple[Floats, NDArray[np.intp]]:
    """Rows of normalised pixels from along `segments`, and the segment that each came from."""
    found = []
    for centre, length, height, (cos, sin) in zip(
        segments.centre, segments.length, segments.height, segments.direction, strict=True
    ):
        large = height * layout.scale > 2 * _TEXT_PX
        source, scale = (layout.reduced, layout.scale) if large else (grey, 1.0)
        columns = int(np.clip(length / height * _TEXT_PX, _COLUMNS, 6 * _COLUMNS))
        # Sampling twice as finely and halving keeps thin strokes.
        turn = np.array([[cos, -sin], [sin, cos]]) * (height * scale / _TEXT_PX / 2)
        corner = (centre + 0.5) * scale - 0.5 - turn @ [columns - 0.5, _ROWS - 0.5]
        fine = cv2.warpAffine(
            source,
            np.column_stack([turn, corner]),
            (2 * columns, 2 * _ROWS),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        strip = cv2.resize(fine, (columns, _ROWS), interpolation=cv2.INTER_AREA)
        found.append(sliding_window_view(strip, (_ROWS, _COLUMNS))[0, ::_STRIDE])
    rows = np.concatenate(found).reshape(-1, _ROWS * _COLUMNS).astype(np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= (rows.std(axis=1, keepdims=True) + 1) * (1 if layout.light_on_dark else -1)
    return rows, np.repeat(np.arange(len(found)), [len(strip) for strip in found])


@cache
def _layers() -> list[tuple[Floats, Floats]]:
    with (files(__package__) / "orientation.npz").open("rb") as file, np.load(file) as stored:
        arrays = [stored[name].astype(np.float32) for name in stored.files if name != "version"]
    return list(zip(arrays[::2], arrays[1::2], strict=True))


def _classify(rows: Floats) -> Floats:
    """Each window's three probabilities. Asking both ways up cancels any bias to one."""
    values = np.concatenate([rows, rows[:, ::-1]])
    for weights, bias in _layers()[:-1]:
        values = np.maximum(values @ weights + bias, 0)
    weights, bias = _layers()[-1]
    plain, turned = np.split(values @ weights + bias, 2)
    logits = (plain + turned[:, [UPSIDE_DOWN, UPRIGHT, NOT_TEXT]]) / 2
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def text_probability(grey: Pixels, layout: Layout) -> Floats:
    """For each of the layout's segments, the chance that it is text and no rule or crease."""
    if not len(layout.segments):
        return np.zeros(0)
    rows, owner = windows(grey, layout, layout.segments)
    return np.asarray(1 - np.bincount(owner, _classify(rows)[:, NOT_TEXT]) / np.bincount(owner))


def quarter_turns(grey: Pixels, layout: Layout) -> int:
    """How many quarter turns anticlockwise (`numpy.rot90`) set the page upright; 0 in doubt.

    `layout.sideways` still tells of a page whose lines are too blurred to have a top.
    """
    if not len(layout.segments):
        return 0
    order = np.argsort(-layout.segments.weight)
    sample = layout.segments[order[: 3 * _SAMPLED_SEGMENTS]]
    sample = sample[:: -(-len(sample) // _SAMPLED_SEGMENTS)]
    chances = _classify(windows(grey, layout, sample)[0])
    votes = chances[:, UPRIGHT] - chances[:, UPSIDE_DOWN]
    # Neighbouring windows overlap, and a typeface can mislead them all alike: ask for a margin.
    lead = votes.sum() / (np.sum(1 - chances[:, NOT_TEXT]) + 8)
    if abs(lead) < 0.2 or abs(votes.sum()) < 4:
        return 0
    return (round(layout.angle_deg / 90) + (2 if lead < 0 else 0)) % 4
