"""Where the sheet ends and the desk begins."""

import cv2
import numpy as np

from legibly.geometry.reduce import reduce
from legibly.geometry.segments import Floats
from legibly.image import Pixels

_SIDE_PX = 200
_LOG = (46 * np.log1p(np.arange(256))).astype(np.uint8)
_EDGE_STEP = 5  # in _LOG's units: the sheet is 11% brighter than what lies two pixels off


def find_outline(grey: Pixels) -> Floats | None:
    """The convex outline of a light sheet on a darker ground (N x 2, x and y), or None.

    Candidates are the regions brighter than each of several levels. The winner has a sharp step
    all along its rim, which the soft edge of a shadow has not. The frame may cut the sheet.
    """
    scale = min(1, _SIDE_PX / np.sqrt(grey.size))
    tiny = reduce(grey, scale)
    if min(tiny.shape) < 24:
        return None
    square = np.ones((3, 3), np.uint8)
    paper = cv2.medianBlur(cv2.morphologyEx(tiny, cv2.MORPH_CLOSE, square, iterations=2), 3)
    step = cv2.morphologyEx(cv2.LUT(paper, _LOG), cv2.MORPH_GRADIENT, square)
    darkest, lightest = np.percentile(paper[::4, ::4], [2, 90])
    regions = [paper > level for level in np.linspace(darkest, lightest, 9)[1:-1]]
    regions += [step < _EDGE_STEP, step < 2 * _EDGE_STEP]
    edge = cv2.dilate(step, square, iterations=2) >= 1.5 * _EDGE_STEP
    rims = [(_merit(rim, edge), rim) for rim in map(_rim, regions) if rim is not None]
    merit, best = max(rims, key=lambda rated: rated[0], default=(0, paper))
    if not merit:
        return None
    return (cv2.convexHull(best).reshape(-1, 2) + 0.5) / scale - 0.5


def _rim(region: np.ndarray) -> np.ndarray | None:
    """The pixels around the largest solid part of a mask."""
    solid = cv2.morphologyEx(region.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(contours, key=cv2.contourArea).reshape(-1, 2) if contours else None


def _merit(rim: np.ndarray, edge: np.ndarray) -> float:
    """Above zero if `rim` could be a sheet's: large, nearly convex, nearly four-sided, sharp."""
    area = cv2.contourArea(rim)
    if area < 0.06 * edge.size:
        return 0.0
    x, y = rim.T
    seen = (x > 0) & (y > 0) & (x < edge.shape[1] - 1) & (y < edge.shape[0] - 1)
    hull = cv2.convexHull(cv2.approxPolyDP(rim, 0.7, True))
    if seen.mean() < 0.3 or len(hull) < 4:
        return 0.0
    if cv2.contourArea(hull) > 0.96 * edge.size:
        return 0.0
    sharp = edge[y[seen], x[seen]].mean()
    filled = area / cv2.contourArea(cv2.approxPolyN(hull, 4))
    if sharp < 0.8 or filled < 0.86 or area < 0.93 * cv2.contourArea(hull):
        return 0.0
    return float(sharp**2 * filled**4 * area**0.25)


def inside(outline: Floats, shape: tuple[int, ...], inset_px: int = 0) -> Pixels:
    """A mask of `shape`: 255 within `outline`, less a rim of `inset_px`."""
    mask = np.zeros(shape[:2], np.uint8)
    points = np.rint(outline).astype(np.int32)
    cv2.fillConvexPoly(mask, points, 255)
    if inset_px:
        cv2.polylines(mask, [points], True, 0, 2 * inset_px)
    return mask
