"""Where the sheet ends and the desk begins."""

from collections.abc import Iterator

import cv2
import numpy as np

from legibly.geometry.reduce import reduce
from legibly.geometry.segments import Floats, Plane
from legibly.image import Pixels

_SIDE_PX = 200
_LOG = (46 * np.log1p(np.arange(256))).astype(np.uint8)
_EDGE_STEP = 5  # in _LOG's units, a step of 11%
_SMALLEST_SHARE, _LARGEST_SHARE = 0.08, 0.96


def find_outline(grey: Pixels) -> Floats | None:
    """The convex outline of a light sheet on a darker ground (N x 2, x and y), or None.

    Candidates are the regions brighter than each of several levels, and those fenced by edges. The
    winner falls off sharply all along its rim, as a shadow does not. The frame may cut the sheet.
    """
    scale = min(1, _SIDE_PX / np.sqrt(grey.size))
    tiny = reduce(grey, scale)
    if min(tiny.shape) < 24:
        return None
    square = np.ones((3, 3), np.uint8)
    paper = cv2.medianBlur(cv2.morphologyEx(tiny, cv2.MORPH_CLOSE, square, iterations=2), 3)
    shade = cv2.LUT(paper, _LOG)
    step = cv2.morphologyEx(shade, cv2.MORPH_GRADIENT, square)
    darkest, lightest = np.percentile(paper[::4, ::4].astype(float), [2, 95])
    if lightest < 1.1 * darkest:
        return None
    regions = [paper > int(level) for level in np.linspace(darkest, lightest, 8)[1:-1]]
    regions += [step < _EDGE_STEP, step < 2 * _EDGE_STEP, _fenced(step >= 1.5 * _EDGE_STEP)]
    edge = cv2.dilate(step, square, iterations=2)
    # A clear sheet is found alike at most levels, and is rated once.
    rims = {round(cv2.contourArea(rim) / 400): rim for mask in regions[::-1] for rim in _rims(mask)}
    rated = [(_merit(rim[::4].copy(), shade, step, edge), rim) for rim in rims.values()]
    merit, best = max(rated, key=lambda pair: pair[0], default=(0, paper))
    return (cv2.convexHull(best).reshape(-1, 2) + 0.5) / scale - 0.5 if merit else None


def _fenced(edges: Plane) -> Plane:
    """All that cannot be reached from the frame without crossing an edge, however it is lit."""
    flooded = np.pad(edges.view(np.uint8), 1)
    cv2.floodFill(flooded, None, (0, 0), 2)
    return np.asarray(cv2.erode((flooded != 2).view(np.uint8), np.ones((3, 3)))[1:-1, 1:-1] > 0)


def _rims(region: Plane) -> Iterator[Plane]:
    """The pixels around each large part of a mask, and around each large hole."""
    solid = cv2.morphologyEx(region.view(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    for contour in cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        if _SMALLEST_SHARE < cv2.contourArea(contour) / region.size < _LARGEST_SHARE:
            yield contour.reshape(-1, 2)


def _merit(rim: Plane, shade: Plane, step: Plane, edge: Plane) -> float:
    """Above zero if `rim` could be a sheet's: nearly convex, nearly four-sided, light and sharp."""
    area, hull = cv2.contourArea(rim), cv2.convexHull(rim)
    if len(hull) < 4 or cv2.contourArea(hull) > min(area / 0.93, _LARGEST_SHARE * edge.size):
        return 0.0
    last = np.array(edge.shape[::-1]) - 1
    seen = rim[((rim > 0) & (rim < last)).all(axis=1)]
    corners = cv2.approxPolyN(hull, 4).reshape(4, 2)
    filled = area / cv2.contourArea(corners)
    sides = np.hypot(*(corners - np.roll(corners, 1, axis=0)).T)
    wedge = (np.minimum(sides[:2], sides[2:]) < 0.55 * np.maximum(sides[:2], sides[2:])).any()
    if len(seen) < 0.3 * len(rim) or filled < 0.86 or wedge:
        return 0.0
    outward = seen - rim.mean(axis=0)
    outward *= 5 / np.hypot(*outward.T)[:, None]
    x, y = np.stack([seen + reach * outward for reach in (-1, 1, 2.5)]).clip(0, last).astype(int).T
    within, beyond, farther = shade[y, x].astype(int).T
    fall = within - beyond
    steepest = edge[seen[:, 1], seen[:, 0]]
    sharp = np.mean((fall > 1) & (steepest >= np.maximum(1.5 * _EDGE_STEP, 0.72 * fall)))
    # Past a dark bar that crosses the page, the paper comes back.
    resumes = np.mean(within - farther < 0.15 * fall)
    if sharp < 0.8 or resumes > 0.2:
        return 0.0
    snug = 4 + np.mean(step[seen[:, 1], seen[:, 0]] >= 0.5 * fall)
    extent = area * len(seen) / len(rim)
    return float(sharp**2 * filled**4 * snug * (extent * np.median(fall)) ** 0.25)


def inside(outline: Floats, shape: tuple[int, ...], inset_px: int = 0) -> Pixels:
    """A mask of `shape`: 255 within `outline`, less a rim of `inset_px`."""
    mask = np.zeros(shape[:2], np.uint8)
    points = np.rint(outline).astype(np.int32)
    cv2.fillConvexPoly(mask, points, 255)
    if inset_px:
        cv2.polylines(mask, [points], True, 0, 2 * inset_px)
    return mask
