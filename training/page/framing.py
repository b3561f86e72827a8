"""Where the picture's edges fall: around the sheet, inside its margins, or through its text."""

from dataclasses import replace

import numpy as np

from legibly.degrade.covers import turned
from legibly.networks.page import SEEN_PIXELS, SIDE_STEP_PX
from training.chance import Array, Rng, log_uniform, pick
from training.page.scene import Scene

OVERSAMPLING = 1.5
"""Scenes are drawn this much larger than the network sees them."""

_PHOTOS = {"whole": 46, "far": 14, "no_margin": 22, "tight": 4, "cut": 14}
_SCANS = {"exact": 57, "whole": 12, "no_margin": 11, "tight": 10, "cut": 10}
# Standard deviations in degrees, and their shares.
_PHOTO_SKEWS = {0: 18, 3: 52, 18: 20, 40: 10}
_SCAN_SKEWS = {0: 56, 1: 19, 5: 18, 35: 7}
_MARGIN = 0.1
_ASPECT_STEP = 1.22  # Batches hold one shape, so there are few.


def frame(scene: Scene, rng: Rng, modes: dict[str, int] | None = None) -> tuple[Scene, bool]:
    """The framed scene, and whether the frame reaches far beyond the picture that it was given."""
    spread = pick(rng, _PHOTO_SKEWS if scene.photo else _SCAN_SKEWS)
    mode = pick(rng, modes or (_PHOTOS if scene.photo else _SCANS))
    if not len(scene.words) and mode in ("no_margin", "tight", "flush", "cut", "foot"):
        mode = "exact"
    if not scene.sheets and mode in ("whole", "far"):
        mode = "exact"
    angle_deg = rng.normal(0, spread / (4 if mode == "exact" else 1))
    if mode in ("tight", "no_margin", "foot") and rng.random() < 0.6:
        angle_deg = rng.normal(0, 1) - scene.angle_deg * scene.photo
    if mode == "flush":
        angle_deg = -scene.angle_deg
    turn = turned(np.eye(2), angle_deg, 0, 0).T
    box = _box(scene, turn, mode, rng)
    size = _size(box[1] - box[0], rng)
    stretch = size / (box[1] - box[0])
    affine = np.column_stack([turn, -box[0]]) * stretch[:, None]
    framed = scene.warped(affine, size)
    if mode == "exact" and not scene.photo and scene.sheets and len(scene.sheets) == 1:
        framed = replace(framed, edgeless=framed.edgeless or abs(angle_deg) < 0.5)
    return framed, mode == "far" or abs(angle_deg) > 12


def _bounds(points: Array, turn: Array) -> Array:
    points = points.reshape(-1, 2) @ turn.T
    return np.array([points.min(axis=0), points.max(axis=0)])


def _box(scene: Scene, turn: Array, mode: str, rng: Rng) -> Array:
    """(start, stop) x (x, y), in the turned picture."""
    whole = np.array([(0, 0), scene.size])
    outline = _bounds(np.concatenate(scene.sheets) if scene.sheets else whole, turn)
    outward, extent = np.array([[-1], [1]]), outline[1] - outline[0]
    if scene.sheets == []:
        return outline - outward * extent * rng.uniform(0.03, 0.25, 2)
    if mode == "exact":
        return outline - outward * (1 + 0.03 * extent * scene.photo * bool(scene.sheets))
    if mode == "whole":
        return outline + outward * extent.max() * rng.uniform(0.005, 0.14, (2, 2))
    if mode == "far":
        side = extent.max() * rng.uniform(1.2, 2.2) * np.array([1, log_uniform(rng, 0.75, 1.9)])
        side = np.maximum(side[::-1], 1.1 * extent)
        start = outline[0] - (side - extent) * rng.uniform(0.15, 0.85, 2)
        return np.array([start, start + side])
    text = _bounds(scene.boxes(2), turn)
    if mode == "tight":
        return text + outward * scene.x_height_px * rng.uniform(0, 2, (2, 2))
    if mode == "flush":  # The ink touches every edge, and one edge may go through it.
        box = text + outward * scene.x_height_px * rng.uniform(-0.2, 0.15, (2, 2))
        return _cut(box, text, rng) if rng.random() < 0.3 else box
    room = outline + outward * extent.max() * rng.uniform(0, 0.12, (2, 2)) * bool(
        scene.photo and scene.sheets
    )
    if mode == "foot":  # The sheet runs on beyond the frame, which passes between two lines.
        middles = (scene.centres @ turn.T)[:, 1]
        last = rng.choice(middles[middles >= np.quantile(middles, 0.4)])
        room[1, 1] = last + scene.x_height_px * rng.uniform(0.8, 2.2)
        if rng.random() < 0.5:  # Or in the widest gap, so that only the sheet's length tells.
            rows = np.sort(middles[middles >= np.median(middles)])
            widest = np.diff(rows, append=rows[-1]).argmax()
            gap = np.ptp(rows[widest : widest + 2])
            room[1, 1] = rows[widest] + min(0.7 * gap, 9 * scene.x_height_px) * rng.uniform(0.5, 1)
        room[0] -= extent.max() * rng.uniform(0, 0.25, 2) * scene.photo
        return room
    near = text + outward * scene.x_height_px * 1.5
    within = near + (outline - near) * rng.random((2, 2)) * (outward * (outline - near) > 0)
    if scene.photo:  # A margin is a small part of a sheet.
        within = outward * np.maximum(outward * within, outward * outline - _MARGIN * extent)
    box = np.where(rng.random((2, 2)) < (0.5 if mode == "no_margin" else 0.2), within, room)
    if mode == "cut":
        for _ in range(rng.choice([1, 1, 1, 2])):
            box = _cut(box, text, rng)
    return box


def _cut(box: Array, text: Array, rng: Rng) -> Array:
    """With one of its sides moved into the bounds of the text."""
    end, axis = rng.integers(2, size=2)
    depth = log_uniform(rng, 0.03, 0.45) * (text[1, axis] - text[0, axis])
    box = box.copy()
    box[end, axis] = text[end, axis] + (-depth if end else depth)
    return box


def _size(extent: Array, rng: Rng) -> Array:
    aspect = _ASPECT_STEP ** round(
        np.log(np.clip(extent[0] / extent[1], 1 / 8, 20)) / np.log(_ASPECT_STEP)
    )
    # A small picture is seen at its own size.
    small = rng.random() < (0.06 if aspect < 3 else 0.7)
    sides = np.sqrt(SEEN_PIXELS / (5 if small else 1) * np.array([aspect, 1 / aspect]))
    return np.maximum(np.round(sides / SIDE_STEP_PX), 2) * SIDE_STEP_PX * OVERSAMPLING
