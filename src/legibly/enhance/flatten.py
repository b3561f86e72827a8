"""Every geometric correction, composed into one mapping so that pixels are resampled once."""

from dataclasses import dataclass

import cv2
import numpy as np

from legibly.enhance import curl
from legibly.enhance.perspective import rectify, rotation, unsqueeze
from legibly.enhance.steps import Step
from legibly.geometry import Layout, Segments
from legibly.geometry.outline import inside
from legibly.geometry.reduce import reduce
from legibly.geometry.segments import Floats
from legibly.geometry.warp import grid_nodes, project, resample, scaling
from legibly.image import Pixels

P = dict(h=18, curl=1, persp=1, lo=14, hi=45)
_MOST_ENLARGED_PIXELS = 16e6
_NODE_PX = 8
_MASK_SHRINK = 4


@dataclass(frozen=True)
class Flat:
    pixels: Pixels
    text: Pixels
    """A small mask of where the lines of text are."""
    sheet: Pixels
    """A small mask of what is neither desk nor beyond the photo's frame."""
    text_px: float
    steps: set[Step]


def flatten(pixels: Pixels, layout: Layout, turns: int) -> Flat:
    """Turn, crop, level, straighten and rescale `pixels`, each only if it makes a difference."""
    text, height = layout.segments, layout.text_height
    size = np.array(pixels.shape[1::-1])
    frame = _kept_region(layout, size)
    homography, steps = _pose(layout, turns, frame, size)
    bend = _Bend.of(layout, homography)
    if bend.matters:
        steps.add(Step.STRAIGHTEN)

    rim = project(
        homography, np.concatenate([frame, text.corners(0.5).reshape(-1, 2).clip(0, size - 1)])
    )
    rim[:, 1] -= bend.at(rim)
    start = np.floor(rim.min(axis=0) + 1e-6)
    extent = np.ceil(rim.max(axis=0) - 1e-6) - start + 1
    # Text of a tolerable size is left so, unless it is to be resampled anyway.
    low, high = (P["h"] * 0.9, P["h"] * 1.25) if steps - {Step.TURN} else (P["lo"], P["hi"])
    scale = 1.0 if low <= height <= high else P["h"] / height
    scale = min(scale, 4, max(1, np.sqrt(_MOST_ENLARGED_PIXELS / extent.prod())))
    steps |= {Step.RESCALE} if scale != 1 else set()
    steps |= {Step.TURN} if turns else set()
    steps |= {Step.CROP} if layout.outline is not None else set()

    result_size = np.rint(extent * scale).clip(1).astype(int).tolist()
    nodes = project(scaling(1 / scale), grid_nodes(result_size, _NODE_PX)) + start
    nodes[..., 1] += bend.at(nodes)
    grid = project(np.linalg.inv(homography), nodes)
    flat = resample(pixels, grid, result_size, _NODE_PX, cubic=True) if steps else pixels

    def carried(mask: Pixels) -> Pixels:
        places = project(scaling(layout.scale), grid) + 16
        small = [-(-side // _MASK_SHRINK) for side in result_size]
        return resample(np.pad(mask, 16), places, small, _NODE_PX / _MASK_SHRINK)

    lines = _mask(project(scaling(layout.scale), text.corners(0.6)), layout.reduced.shape)
    sheet = inside(project(scaling(layout.scale), frame), layout.reduced.shape)
    return Flat(flat, carried(lines), carried(sheet | lines), height * scale, steps)


def _kept_region(layout: Layout, size: Floats) -> Floats:
    if layout.outline is None:
        return np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]) * (size - 1)
    # The outline is drawn on a tiny copy, so where it nears the frame the sheet goes on.
    near = 0.006 * np.sqrt(size.prod())
    outline = layout.outline
    return np.where(outline < near, 0, np.where(outline > size - 1 - near, size - 1, outline))


def _pose(layout: Layout, turns: int, frame: Floats, size: Floats) -> tuple[Floats, set[Step]]:
    """The simplest homography that leaves the text within a fraction of a letter of level."""
    text = layout.segments
    centre = np.rint(np.average(text.centre, axis=0, weights=text.weight))
    # A sideways page whose top is unknown stays sideways, but is levelled all the same.
    axis_deg = 90 * round(layout.angle_deg / 90)
    along = rotation(axis_deg, centre)
    level = rotation(layout.angle_deg, centre)
    sides = np.stack([frame, np.roll(frame, 1, axis=0)], axis=1)
    middle = sides.mean(axis=1)
    full = rectify(text, sides[((middle > 0) & (middle < size - 1)).all(axis=1)], level, frame)
    full = unsqueeze(full, size)
    level = rotation(layout.angle_deg - np.degrees(_slope_at_origin(full, level)), centre)

    def gap(first: Floats, second: Floats) -> float:
        apart = np.linalg.norm(project(first, text.centre) - project(second, text.centre), axis=1)
        return float(np.quantile(apart, 0.95) / layout.text_height)

    skewed = gap(along, level) > 0.4
    steps = {Step.DESKEW} if skewed else set()
    homography = level if skewed else along
    if gap(level, full) > 0.8:
        homography = full
        steps.add(Step.PERSPECTIVE)
    return rotation(90 * turns - axis_deg, np.zeros(2)).round() @ homography, steps


def _slope_at_origin(full: Floats, level: Floats) -> float:
    change = full @ np.linalg.inv(level)
    return float(change[1, 0] / change[1, 1])


def _mask(boxes: Floats, shape: tuple[int, ...]) -> Pixels:
    mask = np.zeros(shape, np.uint8)
    for box in np.rint(boxes).astype(np.int32):
        cv2.fillConvexPoly(mask, box, 255)
    return mask


@dataclass(frozen=True)
class _Bend:
    """How far the lines sag, over the box from `start` of `extent` in the levelled plane."""

    shifts: Floats
    start: Floats
    extent: Floats

    @classmethod
    def of(cls, layout: Layout, homography: Floats) -> "_Bend":
        text, height = layout.segments, layout.text_height
        boxes = project(homography, text.corners(0.6))
        start = boxes.min(axis=(0, 1)) - 3 * height
        extent = boxes.max(axis=(0, 1)) + 3 * height - start
        straight = cls(np.zeros((1, 1), np.float32), start, extent)
        wide, tall = np.abs(boxes[:, 1] - boxes[:, 0]).sum(axis=0)
        if tall > wide:
            return straight
        scale = min(curl.TEXT_PX / height, np.sqrt(2e6 / extent.prod()))
        view = np.diag([scale, scale, 1]) @ rotation(0, start) @ homography
        shrink = min(1, 1.3 * scale / layout.scale)
        grey = cv2.warpPerspective(
            reduce(layout.reduced, shrink),
            view @ scaling(1 / (shrink * layout.scale)),
            np.ceil(extent * scale).astype(int).tolist(),
            borderMode=cv2.BORDER_REPLICATE,
        )
        lines = _mask((boxes - start) * scale, grey.shape)
        shifts = curl.fit_curl(~grey if layout.light_on_dark else grey, lines) / scale
        bend = cls(
            cv2.resize(shifts, None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC), start, extent
        )
        rise = np.abs(bend.at(boxes[:, 1]) - bend.at(boxes[:, 0]))
        slope = rise / np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1)
        return bend if np.average(slope, weights=text.weight) > 0.008 / P["curl"] else straight

    @property
    def matters(self) -> bool:
        return bool(self.shifts.any())

    def at(self, points: Floats) -> Floats:
        index = (points - self.start) / self.extent * self.shifts.shape[::-1] - 0.5
        places = index.astype(np.float32).reshape(len(points), -1, 2)
        found = cv2.remap(self.shifts, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return found.reshape(points.shape[:-1])
