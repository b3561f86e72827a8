"""Straightens curled and folded lines, by moving each part of the page up or down.

Smeared along its lines, text is a set of ridges whose slope the image gradient gives. A smooth
field of vertical shifts is fitted to those slopes; the page is warped by it and measured again.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from legibly.enhance.codes import find_codes, make_plane
from legibly.enhance.perspective import rotation
from legibly.geometry import Layout
from legibly.geometry.ink import find_ink
from legibly.geometry.segments import Floats, Plane, boxes_mask
from legibly.geometry.warp import project, scaling
from legibly.image.reduce import reduce

_TEXT_PX = 6
_MOST_PIXELS = 2e6
_MOST_NODES = 700
_ROUNDS = 3
_DIMMEST_PAPER = 24
_ROW = 1024  # OpenCV's remap takes no side of over 32,767 points.


@dataclass(frozen=True)
class Curl:
    """How far the lines sag, over the box from `start` of `extent` in the levelled plane."""

    sag: Floats
    start: Floats
    extent: Floats

    def at(self, points: Floats) -> Floats:
        """How far below each of `points` of the straight page its content lies."""
        index = (points - self.start) / self.extent * self.sag.shape[::-1] - 0.5
        flat = index.astype(np.float32).reshape(-1, 2)
        rows = np.pad(flat, [(0, -len(flat) % _ROW), (0, 0)]).reshape(-1, _ROW, 2)
        found = cv2.remap(self.sag, rows, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return found.ravel()[: len(flat)].reshape(points.shape[:-1])


def find_curl(layout: Layout, homography: Floats, kept: Floats, least_gain: float) -> Curl | None:
    """What `homography` leaves bent, if undoing it makes rows `least_gain` times as distinct.

    `kept` is the outline of what the result will show.
    """
    height = layout.text_height
    boxes = project(homography, layout.segments.corners(0.6))
    start, extent = _bounds(np.concatenate([project(homography, kept), *boxes]), 0)
    ink, scale = _level_ink(layout, homography, start, extent)
    codes = find_codes(ink, height * scale) / scale + start

    start, extent = _bounds(np.concatenate([*boxes, *codes]), 3 * height)
    ink, scale = _level_ink(layout, homography, start, extent)
    if min(ink.shape) < 4 * _TEXT_PX:
        return None
    for (left, top), (right, bottom) in np.rint((codes - start) * scale).astype(int):
        ink[top:bottom, left:right] = 0  # Its rows are no evidence, since it may be askew.
    text = boxes_mask((boxes - start) * scale, ink.shape) > 0
    # Rules between the words bend as they do, but creases do not.
    shifts = _fit(ink, np.where(text, 1, 0.1).astype(np.float32))
    [straight] = _shifted([ink * text], shifts, cv2.INTER_CUBIC)
    if _distinctness(straight) <= least_gain * _distinctness(ink * text):
        return None
    sag = cv2.resize(shifts / np.float32(scale), None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC)
    for code in (codes - start) / extent * sag.shape[::-1]:
        make_plane(sag, code)
    return Curl(np.asarray(sag), start, extent)


def _bounds(points: Floats, margin: float) -> tuple[Floats, Floats]:
    return points.min(axis=0) - margin, np.ptp(points, axis=0) + 2 * margin


def _level_ink(
    layout: Layout, homography: Floats, start: Floats, extent: Floats
) -> tuple[Floats, float]:
    """A box of the levelled plane, reduced, and the scale of that."""
    scale = min(
        _TEXT_PX / layout.text_height, np.sqrt(_MOST_PIXELS / extent.prod()), 30000 / extent.max()
    )
    shrink = min(1, 1.3 * scale / layout.scale)
    grey = cv2.warpPerspective(
        reduce(~layout.reduced if layout.light_on_dark else layout.reduced, shrink),
        scaling(scale) @ rotation(0, start) @ homography @ scaling(1 / (shrink * layout.scale)),
        np.ceil(extent * scale).astype(int).tolist(),
    )
    return _ink(np.asarray(grey)), float(scale)


def _ink(grey: Plane) -> Floats:
    """Darkness from 0 to about 1, with faint words as strong as bold ones."""
    ink = find_ink(grey, _TEXT_PX + 3, _DIMMEST_PAPER)
    peak = cv2.blur(cv2.dilate(ink, np.ones((2 * _TEXT_PX,) * 2, np.uint8)), (9, 9))
    full = peak + np.float32(25)
    return np.asarray(ink / full)


def _fit(ink: Floats, trust: Floats) -> Floats:
    """Vertical shifts at the centres of a coarse grid of cells, by least squares."""
    cell = max(3.5 * _TEXT_PX, np.sqrt(ink.size / _MOST_NODES), max(ink.shape) / 200)
    rows, columns = (max(3, round(side / cell)) for side in ink.shape)
    shifts = np.zeros((rows, columns), np.float32)
    for done in range(_ROUNDS):
        layers = _shifted([ink, trust], shifts, cv2.INTER_LINEAR) if done else [ink, trust]
        slope, weight = _slopes(layers[0], layers[1], rows, columns)
        shifts = _solve(np.diff(shifts) + slope * ink.shape[1] / columns, weight)
    return shifts


def _solve(rises: Floats, weight: Floats) -> Floats:
    """The smooth field that rises so from node to node of each row.

    A row is tied only to the next, so rows are eliminated one by one, downward and back.
    """
    same = np.eye(rises.shape[1] + 1)
    rise, bend = np.diff(same, 1, 0), np.diff(same, 2, 0)
    # Paper resists bending, twisting and, less, seeming stretched; the rest only pins it down.
    stiffness = 0.06 * bend.T @ bend + 1e-4 * rise.T @ rise + 1e-7 * same
    tie = 0.08 * rise.T @ rise + 0.002 * same
    normals = stiffness + 2 * tie + rise.T * weight[:, None] @ rise
    normals[[0, -1]] -= tie
    shifts, pulls = (weight * rises) @ rise, [0 * same]
    for row, normal in enumerate(normals):
        inverse = np.linalg.inv(normal - tie @ pulls[-1])
        shifts[row] = inverse @ (shifts[row] + tie @ shifts[row - 1] if row else shifts[row])
        pulls.append(inverse @ tie)
    for row in range(len(shifts) - 1, 0, -1):
        shifts[row - 1] += pulls[row] @ shifts[row]
    return np.asarray(shifts, np.float32)


def _shifted(layers: list[Floats], shifts: Floats, interpolation: int) -> list[Floats]:
    size = layers[0].shape[::-1]
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size))
    y += cv2.resize(shifts, size, interpolation=cv2.INTER_CUBIC)
    return [np.asarray(cv2.remap(layer, x, y, interpolation)) for layer in layers]


def _slopes(ink: Floats, trust: Floats, rows: int, columns: int) -> tuple[Floats, Floats]:
    """The ridges' slope between each two neighbouring nodes, and the evidence for it, 0 to 1."""
    half = cv2.resize(ink, None, fx=0.5, fy=1)
    ridges = cv2.GaussianBlur(half, (0, 0), 0.6 * _TEXT_PX, sigmaY=_TEXT_PX / 5)
    across, down = cv2.Sobel(ridges, -1, 1, 0) / 2, cv2.Sobel(ridges, -1, 0, 1)
    trusted = down * cv2.resize(trust, half.shape[::-1])
    inset = round(half.shape[1] / columns / 2)
    moment, energy = (
        cv2.resize(term[:, inset:-inset], (columns - 1, rows), interpolation=cv2.INTER_AREA)
        for term in (across * trusted, down * trusted)
    )
    return -moment / (energy + 1e-4), energy / (energy + 0.2)


def _distinctness(ink: Floats) -> float:
    """How sharply rows differ, when each is averaged over some 50 letters."""
    strips = cv2.resize(ink, (max(1, ink.shape[1] // 16), len(ink)), interpolation=cv2.INTER_AREA)
    rows = cv2.GaussianBlur(cv2.blur(strips, (19, 1)), (1, 5), 0)
    return float(np.sum(np.diff(rows, axis=0) ** 2))
