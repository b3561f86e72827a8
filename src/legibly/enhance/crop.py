"""What to keep of a photo: each sheet, and every mark that lies beside it."""

from dataclasses import dataclass

import cv2
import numpy as np

from legibly.enhance.marks import Marks
from legibly.geometry.ink import paper_under
from legibly.geometry.segments import Floats, Plane
from legibly.geometry.sheets import Sheet, inside
from legibly.geometry.warp import project, scaling
from legibly.image.reduce import reduce
from legibly.networks.crops import Pyramid
from legibly.networks.page import PageMaps

_SEARCHED_PIXELS = 0.8e6
_WIDEST_STROKE_PX = 13
_FAINTEST_MARK = 0.25 * 255
_PAPER_LIKE = 0.75  # Of the sheets' brightness. Darker ground is desk, unless it has text on it.
_BESIDE_CELLS = 3  # Farther from a sheet, a lone mark is a crumb or a scratch on the desk.
_CROWD_POINTS, _CROWDED_SHARE = 11, 0.3  # A window of a few letters, and how much a word fills.
_TEXT_SHARE = 0.25  # of a cell
_NEAR_FRAME_CELLS = 0.5  # The outline comes from the cells, so this near the frame it goes on.
_MARGIN_CELLS = 0.5, 3
_CORNER_REACH_CELLS = 3
_NEAR_FRAME_SHARE = 0.006
_ACROSS_EDGE_CELLS = 1.5, -1.5, -4.5  # inward from a side's line
_LEAST_EDGE = 6  # grey levels
_EDGES_NEEDED = 1.1  # of the two sides, in each cell
_LEAST_EVIDENCE = 2  # the sum of the edges beyond those needed
_MOST_KEPT = 0.95  # of the frame, for a crop to be worth the name


@dataclass(frozen=True)
class Crop:
    kept: Floats
    """A convex outline, N x 2, in the page's pixels."""
    sheet: Sheet | None
    cuts: bool
    """Whether anything of the frame is left out."""

    @classmethod
    def whole(cls, size: Floats, sheet: Sheet | None = None) -> Crop:
        return cls(frame_of(size), sheet, False)

    def sides_in_view(self, size: Floats) -> Floats:
        """The straight stretches of the sheet's edge, N x 2 x 2, without those along the frame."""
        outline = self.sheet.outline if self.sheet else np.zeros((0, 2))
        sides = np.stack([outline, np.roll(outline, 1, axis=0)], axis=1)
        middle, near = sides.mean(axis=1), _NEAR_FRAME_SHARE * np.sqrt(size.prod())
        return np.asarray(sides[((middle > near) & (middle < size - 1 - near)).all(axis=1)])


def frame_of(size: Floats) -> Floats:
    return np.asarray([[0.0, 0], [1, 0], [1, 1], [0, 1]] * (size - 1))


def find_crops(page: Pyramid, maps: PageMaps, sheets: list[Sheet]) -> list[Crop]:
    """One for each sheet that bears a mark, widened to hold the marks beside it."""
    scale = min(1, (_SEARCHED_PIXELS / page.grey.size) ** 0.5)
    level, level_scale = page.at_least(scale)
    small = cv2.blur(reduce(level, scale / level_scale), (2, 2))
    outlines = [_with_corners(sheet, maps) for sheet in sheets]
    masks = [inside(project(scaling(scale), each), small.shape) for each in outlines]
    on_sheets = np.max(masks, axis=0)
    desk = np.where(on_sheets[::4, ::4], np.nan, cv2.blur(small[::4, ::4], (3, 3)))
    found = _marks(small, on_sheets, _BESIDE_CELLS * maps.cell.mean() * scale)
    marks = np.concatenate([project(scaling(1 / scale), found), text_centres(maps)])
    distances = np.array([_distances(marks, mask, scale) for mask in masks])
    # Far from a sheet a mark lies on something else, more of which must show, as around a code.
    least, most = np.multiply(_MARGIN_CELLS, maps.cell.mean())
    margins = distances.min(axis=0).clip(least, most)[:, None, None]
    squares = marks[:, None] + margins * (2 * frame_of(np.full(2, 2)) - 1)
    crops = []
    for index, (sheet, outline) in enumerate(zip(sheets, outlines, strict=True)):
        own = squares[distances.argmin(axis=0) == index].reshape(-1, 2)
        if len(own) or _has_faint_mark(small, masks[index]):
            farther = _true_corners(sheet, desk, scale / 4, maps.cell.mean())
            kept = _hull(np.concatenate([outline, own, farther]), maps)
            cuts = cv2.contourArea(kept.astype(np.float32)) < _MOST_KEPT * maps.size.prod()
            crops.append(Crop(kept, sheet, True) if cuts else Crop.whole(maps.size, sheet))
    return crops


def _with_corners(sheet: Sheet, maps: PageMaps) -> Floats:
    """The network rounds a sheet's corners off, and a page number may stand there."""
    apart = np.linalg.norm(sheet.corners[:, None] - sheet.outline, axis=2).min(axis=1)
    corners = sheet.corners[apart < _CORNER_REACH_CELLS * maps.cell.mean()]
    return _hull(np.concatenate([sheet.outline, corners]), maps)


def _true_corners(sheet: Sheet, desk: Floats, scale: float, cell_px: float) -> Floats:
    """A picture or a dark band at a sheet's end can pass for desk. Then two sides go on past it.

    `desk` is the page at `scale`, and NaN on the sheets.
    """
    found = [np.zeros((0, 2))]
    steps = cell_px * np.arange(1, np.hypot(*desk.shape) / scale / cell_px)[:, None, None]
    for side in range(4):
        before, first, second, after = np.roll(sheet.corners, side, axis=0)
        along, inward = (
            each / np.linalg.norm(each, axis=1, keepdims=True).clip(1)
            for each in np.array(
                [[first - before, second - after], [second - first, first - second]]
            )
        )
        points = np.array([first, second]) + steps * along
        inner, outer, farther = (
            cv2.remap(
                desk,
                ((points + cells * cell_px * inward) * scale).astype(np.float32),
                None,
                cv2.INTER_NEAREST,
                borderMode=cv2.BORDER_REPLICATE,
            )
            for cells in _ACROSS_EDGE_CELLS
        )
        is_edge = np.abs(inner - outer) > _LEAST_EDGE + 2 * np.abs(outer - farther)
        is_edge &= ((points > 0) & (points * scale < desk.shape[::-1])).all(axis=2)
        evidence = np.cumsum(is_edge.sum(axis=1) - _EDGES_NEEDED)
        if evidence.max(initial=0) > _LEAST_EVIDENCE:
            found.append(points[evidence.argmax()] + cell_px * (3 * along - inward) / 2)
    return np.concatenate(found)


def _hull(points: Floats, maps: PageMaps) -> Floats:
    near, last = _NEAR_FRAME_CELLS * maps.cell, maps.size - 1
    points = np.where(points < near, 0, np.where(points > last - near, last, points))
    return np.asarray(cv2.convexHull(points.astype(np.float32))[:, 0], float)


def _marks(small: Plane, on_sheets: Plane, reach_px: float) -> Floats:
    """The points of the clear marks on anything about as bright as the sheets."""
    paper = paper_under(small, _WIDEST_STROKE_PX)
    is_paper = paper > _PAPER_LIKE * cv2.mean(paper, on_sheets)[0]
    marks = Marks.of(small, is_paper, _FAINTEST_MARK)
    points, is_mark = marks.points(), marks.depth > 0
    crowding = cv2.blur(is_mark.astype(np.float32), (_CROWD_POINTS,) * 2)[is_mark]
    is_beside = _distances(points, on_sheets, 1) < reach_px
    return np.asarray(points[is_beside | (crowding > _CROWDED_SHARE)])


def _has_faint_mark(small: Plane, on_sheet: Plane) -> bool:
    """Pencil is too like the desk's grain to widen a crop, but on a sheet it counts."""
    inner = cv2.erode(on_sheet, np.ones((2 * _WIDEST_STROKE_PX + 1,) * 2, np.uint8))
    return bool(Marks.of(small, inner).depth.any())


def text_centres(maps: PageMaps) -> Floats:
    """The centres of the cells that have text, faint or light as it may be."""
    return np.asarray((np.argwhere(maps.text > _TEXT_SHARE)[:, ::-1] + 0.5) * maps.cell - 0.5)


def _distances(points: Floats, mask: Plane, scale: float) -> Floats:
    coarse = mask[::4, ::4]
    x, y = (points * scale / 4).clip(0, np.array(coarse.shape[::-1]) - 1).astype(int).T
    return np.asarray(cv2.distanceTransform(~coarse, cv2.DIST_L2, 3)[y, x] * 4 / scale)
