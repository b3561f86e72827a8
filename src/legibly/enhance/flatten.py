"""Every geometric correction, composed into one mapping so that pixels are resampled once."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from legibly.enhance.crop import Crop, frame_of
from legibly.enhance.curl import Curl, find_curl
from legibly.enhance.perspective import rectify, rotation, unsqueeze
from legibly.enhance.steps import Step, Steps
from legibly.geometry import Layout
from legibly.geometry.segments import Floats
from legibly.geometry.sheets import Sheet
from legibly.geometry.warp import grid_nodes, project, resample, scaling
from legibly.image import Pixels

TEXT_MARGIN = 0.6
"""How far ascenders and descenders reach beyond a line's dense band, in text heights."""

_SMALL_TEXT_PX, _LARGE_TEXT_PX = 16, 26  # what text that is too small or too large is brought to
# Text of these sizes is left so, the more readily if its pixels can stay untouched.
_TOLERATED_PX, _TOLERATED_UNTOUCHED_PX = (14.5, 32), (12, 48)
_LEAST_ENLARGING, _MOST_ENLARGING, _MOST_ENLARGED_PIXELS = 1.1, 4, 16e6
_LEAST_GAIN, _LEAST_GAIN_UNTOUCHED = 1.02, 1.08  # in how distinct the rows are, by straightening
_LEAST_SKEW_DEG, _LEAST_SKEW_LETTERS = 0.3, 0.5
# Chance alignments of words can suggest a slight keystone on a flat scan, which shows no sheet.
_LEAST_KEYSTONE_LETTERS, _LEAST_SCAN_KEYSTONE_LETTERS = 0.8, 2.5
_LEAST_WITHIN_CORNERS = 0.85
_NODE_PX = 16


@dataclass(frozen=True)
class Warp:
    """From the page to the result: a homography, less the curl, shifted and then scaled."""

    homography: Floats
    curl: Curl | None
    start: Floats
    scale: float
    size: list[int]
    """The result's width and height."""
    steps: set[Step]

    def to_source(self, points: Floats) -> Floats:
        level = project(scaling(1 / self.scale), points) + self.start
        if self.curl:
            level[..., 1] += self.curl.at(level)
        return project(np.linalg.inv(self.homography), level)

    def to_result(self, points: Floats) -> Floats:
        return project(
            scaling(self.scale), _straightened(points, self.homography, self.curl) - self.start
        )

    def apply(self, pixels: Pixels) -> Pixels:
        if not self.steps:
            return pixels
        return resample(pixels, self._grid, self.size, _NODE_PX, cubic=True)

    def apply_small(self, pixels: Pixels, scale: float) -> Pixels:
        """The result at `scale`, quickly."""
        return resample(pixels, self._grid, self.small_size(scale), _NODE_PX * scale)

    def small_size(self, scale: float) -> list[int]:
        return [max(1, round(side * scale)) for side in self.size]

    @cached_property
    def _grid(self) -> Floats:
        return self.to_source(grid_nodes(self.size, _NODE_PX))


def find_warp(layout: Layout, crop: Crop, size: Floats, allowed: Steps) -> Warp:
    """Turn, crop, level, straighten and rescale, each only if it makes a difference."""
    turns = layout.turns if Step.TURN in allowed else 0
    homography, steps = _pose(layout, turns, crop, size, allowed)
    curl = None
    # A sideways page whose top is unknown stays sideways, and has no rows to straighten.
    if Step.STRAIGHTEN in allowed and layout.sideways == turns % 2:
        least_gain = _LEAST_GAIN if steps else _LEAST_GAIN_UNTOUCHED
        curl = find_curl(layout, homography, crop.kept, least_gain)

    boxes = layout.segments.corners(TEXT_MARGIN).clip(0, size - 1).reshape(-1, 2)
    rim = _straightened(np.concatenate([rim_of(crop.kept), boxes]), homography, curl)
    start = np.floor(rim.min(axis=0) + 1e-6)
    extent = np.ceil(rim.max(axis=0) - 1e-6) - start + 1
    scale = _scale(layout, extent.prod(), bool(steps or curl)) if Step.RESCALE in allowed else 1
    done = {Step.TURN: turns, Step.CROP: crop.cuts, Step.STRAIGHTEN: curl, Step.RESCALE: scale != 1}
    steps |= {step for step, taken in done.items() if taken}
    result_size = np.rint(extent * scale).clip(1).astype(int).tolist()
    return Warp(homography, curl, start, scale, result_size, steps)


def warp_without_text(crop: Crop, allowed: Steps) -> Warp:
    """A slip with a code or a drawing has only its corners to go by."""
    homography: Floats = np.eye(3)
    steps = {Step.CROP}
    if crop.sheet and {Step.DESKEW, Step.PERSPECTIVE} <= allowed and _fits(crop.sheet, crop.kept):
        corners = crop.sheet.corners.astype(np.float32)
        top, right, bottom, left = np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1)
        square = frame_of(np.array([top + bottom, left + right]) / 2).astype(np.float32)
        homography = np.asarray(cv2.getPerspectiveTransform(corners, square), float)
        steps.add(Step.PERSPECTIVE)
    rim = project(homography, crop.kept)
    size = np.ceil(np.ptp(rim, axis=0) + 1).astype(int).tolist()
    return Warp(homography, None, rim.min(axis=0), 1, size, steps)


def _fits(sheet: Sheet, kept: Floats) -> bool:
    """Whether the corners hold what is kept. Beyond them, their homography can stretch wildly."""
    corners, outline = sheet.corners.astype(np.float32), kept.astype(np.float32)
    shared, _ = cv2.intersectConvexConvex(corners, outline)
    return shared > _LEAST_WITHIN_CORNERS * cv2.contourArea(outline)


def rim_of(outline: Floats, points_a_side: int = 16) -> Floats:
    """Points all along an outline, since a curl bends its sides."""
    sides = np.linspace(outline, np.roll(outline, -1, axis=0), points_a_side, False, axis=1)
    return sides.reshape(-1, 2)


def _straightened(points: Floats, homography: Floats, curl: Curl | None) -> Floats:
    level = project(homography, points)
    straight = level.copy()
    if curl and points.size:
        for _ in range(3):  # The curl is known at the straight place, which these steps approach.
            straight[..., 1] = level[..., 1] - curl.at(straight)
    return straight


def _scale(layout: Layout, page_pixels: float, resampled: bool) -> float:
    smallest, largest = _TOLERATED_PX if resampled else _TOLERATED_UNTOUCHED_PX
    text_px = layout.text_height
    if text_px > largest:
        # Small print, as on a poster, must not suffer for it.
        return 1.0 if layout.smallest_text_px < text_px / 2 else _LARGE_TEXT_PX / text_px
    room = np.sqrt(_MOST_ENLARGED_PIXELS / page_pixels)
    wanted = min(_SMALL_TEXT_PX / text_px, _MOST_ENLARGING, room)
    return float(wanted) if text_px < smallest and wanted > _LEAST_ENLARGING else 1.0


def _pose(
    layout: Layout, turns: int, crop: Crop, size: Floats, allowed: Steps
) -> tuple[Floats, set[Step]]:
    """The simplest homography that leaves the text within a letter or so of where it belongs."""
    text = layout.segments
    centre = np.rint(np.average(text.centre, axis=0, weights=text.weight))
    turned = rotation(layout.angle_deg, centre)
    full = unsqueeze(rectify(text, crop.sides_in_view(size), turned, crop.kept), size)
    run, rise = np.diff(project(np.linalg.inv(full), np.array([[0.0, 0], [1, 0]])), axis=0)[0]
    axis_deg = 90 * round(layout.angle_deg / 90)
    square, level = rotation(axis_deg, centre), rotation(np.degrees(np.arctan2(rise, run)), centre)

    def letters_apart(first: Floats, second: Floats) -> float:
        points = text.corners().reshape(-1, 2)
        apart = np.linalg.norm(project(first, points) - project(second, points), axis=1)
        return float(np.quantile(apart, 0.95) / layout.text_height)

    homography, steps = square, set()
    is_skewed = letters_apart(square, level) > _LEAST_SKEW_LETTERS
    if Step.DESKEW in allowed and is_skewed and abs(layout.skew_deg) > _LEAST_SKEW_DEG:
        homography, steps = level, {Step.DESKEW}
    least = _LEAST_KEYSTONE_LETTERS if crop.sheet else _LEAST_SCAN_KEYSTONE_LETTERS
    if Step.PERSPECTIVE in allowed and letters_apart(level, full) > least:
        homography = full if Step.DESKEW in allowed else square @ np.linalg.inv(level) @ full
        steps.add(Step.PERSPECTIVE)
    return rotation(90 * turns - axis_deg, np.zeros(2)).round() @ homography, steps
