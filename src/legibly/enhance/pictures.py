"""Tells a picture on a page from a shadow. Both are large, dark and without text."""

from collections.abc import Iterator

import cv2
import numpy as np

from legibly.enhance.flat import COARSE, Flat, box, coarse, filled
from legibly.geometry.segments import Floats, Plane

# Lengths are in text heights, and levels are shares of the paper's brightness.
_DARK_LEVEL, _LEAST_FILL, _BOX_FILL = 0.8, 0.7, 0.92
_DETAIL, _DETAIL_IN_THE_DARK, _DETAILED_SHARE = 0.15, 4, 0.35
# Drop strokes, fill a picture's light parts, and then drop whatever is too narrow for a picture.
_PATCH_CLEANING = (cv2.MORPH_OPEN, 2), (cv2.MORPH_CLOSE, 4), (cv2.MORPH_OPEN, 8)
_DESK_REACH = 0.15  # of the way to the sheet's middle
_LEAST_TINT, _TINT_AT_A_RIM = 0.15, 0.12  # logarithms of the ratios of channels
_SHARP_SHARE, _LEAST_RIM_SHARE, _MOST_TEXT = 0.7, 0.15, 0.02
_NOISE = 8  # grey levels, which keep the ratios steady in the dark


def find_pictures(
    grey: Plane, colours: Plane | None, paper: Plane, solids: Plane, flat: Flat
) -> Plane:
    """A mask of the small copy. `paper` is coarse, and `solids` is a mask of what has a rim.

    Unlike a shadow, a picture has detail, a sharp rim all round, or a colour that starts at once.
    """
    shade, sheet, is_solid = coarse(grey), coarse(flat.sheet), coarse(solids) > 0
    is_text = coarse(flat.text | flat.lines) > 0
    is_free = ~is_text & (sheet == 255)
    # A strip of desk within the outline would pass every test, but stays near the edge.
    inward = cv2.distanceTransform(np.pad(sheet, 1), cv2.DIST_L1, 3)[1:-1, 1:-1]
    is_deep = inward > _DESK_REACH * inward.max()
    is_inside = inward > _window(3).shape[0]

    hulls, has_detail = [], _has_detail(shade)
    for rim, within in _patches(((shade < _DARK_LEVEL * paper) | is_solid) & is_free):
        is_detailed = np.mean(((has_detail | is_solid) & is_deep)[within]) > _DETAILED_SHARE
        has_rim = np.mean(_along(rim, has_detail & is_inside)) > _SHARP_SHARE
        if is_detailed or (has_rim and _is_a_box(rim)):
            hulls.append(cv2.convexHull(rim))
    if colours is not None and is_text.any():
        tint = _tint(coarse(colours), is_text)
        is_sharp = cv2.morphologyEx(tint, cv2.MORPH_GRADIENT, _window(1.3)) > _TINT_AT_A_RIM
        for rim, within in _patches((tint > _LEAST_TINT) & is_free):
            hull, inner = cv2.convexHull(rim), is_inside[*rim[:, 0].T[::-1]]
            if (
                _is_a_box(rim)
                and inner.mean() > _LEAST_RIM_SHARE
                and _along(rim, is_sharp)[inner].mean() > _SHARP_SHARE
                and is_deep[within].mean() > _DETAILED_SHARE
                and is_text[filled([hull], shade.shape) > 0].mean() < _MOST_TEXT
            ):
                hulls.append(hull)
    mask = filled([np.rint((each + 0.5) / COARSE).astype(np.int32) for each in hulls], grey.shape)
    return np.asarray(cv2.dilate(mask, box(3))) if hulls else mask


def has_figure(grey: Plane, flat: Flat) -> bool:
    """Whether detail that is no text fills a large patch, whatever the paper's tone."""
    is_free = (coarse(flat.sheet) == 255) & (cv2.dilate(coarse(flat.lines), _window(2)) == 0)
    return any(_patches(_has_detail(coarse(grey)) & is_free))


def _has_detail(shade: Plane) -> Floats:
    change = cv2.morphologyEx(shade, cv2.MORPH_GRADIENT, _window(1.3))
    least = np.maximum(_DETAIL * shade, _DETAIL_IN_THE_DARK)
    return np.asarray(change > least)


def _window(heights: float) -> Plane:
    return box(heights * COARSE)


def _patches(cells: Floats) -> Iterator[tuple[Plane, Floats]]:
    """The contour and the inside of each large, compact patch of a mask."""
    patches: Plane = cells.view(np.uint8)
    for operation, heights in _PATCH_CLEANING:
        patches = cv2.morphologyEx(patches, operation, _window(heights))
    for rim in cv2.findContours(patches, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if cv2.contourArea(rim) > _LEAST_FILL * cv2.contourArea(cv2.convexHull(rim)):
            yield rim, cv2.erode(filled([rim], cells.shape), _window(2)) > 0


def _is_a_box(rim: Plane) -> bool:
    """A hard shadow has a rim and a colour too, but seldom lies square on the page."""
    _, _, width, height = cv2.boundingRect(rim)
    return cv2.contourArea(cv2.convexHull(rim)) > _BOX_FILL * (width - 1) * (height - 1)


def _along(rim: Plane, cells: Floats) -> Floats:
    """Whether each point of a contour has one of `cells` beside it."""
    near, (x, y) = cv2.dilate(cells.view(np.uint8), _window(1.3)), rim[:, 0].T
    return np.asarray(near[y, x])


def _tint(colours: Plane, is_paper: Floats) -> Floats:
    """How far each pixel's colour is from the paper's, whatever its brightness."""
    logs = np.log(colours + np.float32(_NOISE))
    red, green, blue = cv2.split(logs - np.median(logs[is_paper], axis=0))
    return np.asarray(cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue))
