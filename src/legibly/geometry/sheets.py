"""From the page network's map of paper to the outline and the corners of each sheet."""

from dataclasses import dataclass

import cv2
import numpy as np

from legibly.geometry.segments import Floats, Plane
from legibly.image import Pixels
from legibly.networks.page import PageMaps

_FINENESS = 4  # The map is smooth, so its edge is known to a fraction of a cell.
_SMALLEST_SHARE, _LARGEST_SHARE = 0.012, 0.95
_LEAST_SURENESS = 0.8
_POINTS_A_SIDE = 16
_LEAST_PART, _FILLED = 0.15, 0.85


@dataclass(frozen=True)
class Sheet:
    """In the page's pixels, as (x, y). The frame may cut it."""

    outline: Floats
    """Convex, N x 2."""
    corners: Floats
    """Clockwise from the top left."""


def find_sheets(maps: PageMaps) -> list[Sheet]:
    """Largest first; none if paper fills the picture, as in a scan."""
    paper = maps.sheet * (1 - maps.seam)
    if np.mean(paper > 0.5) > _LARGEST_SHARE and maps.seam.max() < 0.5:
        return []
    fine = cv2.resize(paper, None, fx=_FINENESS, fy=_FINENESS)
    mask = (fine > 0.5).view(np.uint8)
    rims, sheets = _rims(mask), []
    if sum(_cut_at_neck(mask, rim) for rim in rims):
        rims = _rims(mask)
    for rim in sorted(rims, key=cv2.contourArea, reverse=True):
        if not _SMALLEST_SHARE < cv2.contourArea(rim) / fine.size < _LARGEST_SHARE:
            continue
        if (
            cv2.mean(fine, cv2.fillPoly(np.zeros(fine.shape, np.uint8), [rim], 1))[0]
            < _LEAST_SURENESS
        ):
            continue
        # A contour runs through the centres of the outermost pixels, half a pixel inside the edge.
        points = rim[:, 0]
        outward = np.sign(points - points.mean(axis=0))
        points = points + 0.5 * outward
        points = ((points + 0.5) * maps.cell / _FINENESS - 0.5).astype(np.float32)
        hull = cv2.convexHull(points)[:, 0]
        sheets.append(Sheet(hull.astype(float), _corners(points, hull)))
    return sheets


def _rims(mask: Plane) -> list[Plane]:
    return list(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])


def _cut_at_neck(mask: Plane, rim: Plane) -> bool:
    """Two sheets that touch leave a deep notch on either side, and a rectangle at either end."""
    area = cv2.contourArea(rim)
    if area < 2 * _SMALLEST_SHARE * mask.size or _fills(rim, cv2.convexHull(rim)):
        return False
    hull = np.sort(cv2.convexHull(rim, returnPoints=False), axis=0)
    _, _, deepest, depths = cv2.convexityDefects(rim, hull).reshape(-1, 4).T
    tips = deepest[np.argsort(depths)[-2:]]
    first, last = int(tips.min()), int(tips.max())
    parts = rim[first : last + 1], np.concatenate([rim[last:], rim[: first + 1]])
    are_sheets = all(
        cv2.contourArea(part) > _LEAST_PART * area
        and _fills(part, cv2.boxPoints(cv2.minAreaRect(part)))
        for part in parts
    )
    if are_sheets:
        cv2.line(mask, rim[first, 0].tolist(), rim[last, 0].tolist(), 0, 2)
    return are_sheets


def _fills(inner: Plane, outer: Plane) -> bool:
    return cv2.contourArea(inner) > _FILLED * cv2.contourArea(outer)


def _corners(points: Plane, hull: Plane) -> Floats:
    """Where straight lines through the four sides meet. Corners themselves come out rounded."""
    box = cv2.boxPoints(cv2.minAreaRect(hull))
    nearest = np.sort(np.linalg.norm(points[:, None] - box, axis=2).argmin(axis=0))
    lines = []
    for start, stop in zip(nearest, [*nearest[1:], nearest[0] + len(points)], strict=True):
        trim = (stop - start) // 10
        chosen = np.linspace(start + trim, stop - trim, _POINTS_A_SIDE).astype(int)
        side = points.take(chosen, axis=0, mode="wrap")
        run, rise, x, y = cv2.fitLine(side, cv2.DIST_L12, 0, 0.01, 0.01).ravel()
        lines.append([rise, -run, run * y - rise * x])
    meetings = np.cross(lines, np.roll(lines, 1, axis=0))
    # Sides that hardly turn belong to no quadrilateral.
    corners = meetings[:, :2] / meetings[:, 2:] if np.abs(meetings[:, 2]).min() > 0.4 else box
    x, y = (corners - corners.mean(axis=0)).T
    clockwise = corners[np.argsort(np.arctan2(y, x))].astype(float)
    return np.asarray(np.roll(clockwise, -clockwise.sum(axis=1).argmin(), axis=0))


def inside(outline: Floats, shape: tuple[int, ...]) -> Pixels:
    """A mask of `shape`: 255 within the convex `outline`."""
    return np.asarray(
        cv2.fillConvexPoly(np.zeros(shape[:2], np.uint8), np.rint(outline).astype(np.int32), 255)
    )
