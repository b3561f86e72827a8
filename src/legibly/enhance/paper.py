"""What the sheet would look like with nothing printed on it."""

import cv2
import numpy as np

from legibly.geometry.segments import Plane
from legibly.image import to_grey

TEXT_PX = 8
"""The text height at which these functions want to see the page."""
_WIDEST_STROKE = 1.3  # text heights


def box(heights: float) -> Plane:
    """A square window of about so many text heights."""
    return np.ones((2 * round(heights * TEXT_PX / 2) + 1,) * 2, np.uint8)


def filled(contours: list[Plane], shape: tuple[int, ...]) -> Plane:
    """255 within any of `contours`. Drawn in one call, one inside another would make a hole."""
    mask = np.zeros(shape, np.uint8)
    for contour in contours:
        cv2.fillPoly(mask, [contour], 255)
    return mask


def find_paper(small: Plane) -> tuple[Plane, list[Plane]]:
    """The paper's brightness under grey or colour `small`, and the contours of solid print.

    A narrow closing follows creases and hard shadows, but would also take headlines, banners and
    pictures for shade. Those are told by their sharp rim, and get the paper from around them.
    """
    paper = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, box(_WIDEST_STROKE)), (3, 3))
    grey = to_grey(small)
    step = cv2.divide(cv2.erode(grey, box(0.5)), cv2.dilate(grey, box(0.5)), scale=255)
    solids = []
    for reach, levels in ((8, (0.88, 0.6, 0.35)), (40, (0.7,))):
        around = _wide_closing(small, reach)
        ratio = cv2.divide(grey, to_grey(around), scale=255)
        found = [rim for level in levels for rim in _solids(ratio, step, level)]
        mask = filled(found, grey.shape)
        cv2.copyTo(cv2.max(around, paper), cv2.dilate(mask, box(0.5)), paper)
        solids += found
    return np.asarray(paper), solids


def _wide_closing(small: Plane, heights: float) -> Plane:
    coarse = cv2.resize(cv2.blur(small, (3, 3)), None, fx=0.25, fy=0.25)
    closed = cv2.morphologyEx(coarse, cv2.MORPH_CLOSE, box(heights / 4))
    return np.asarray(cv2.resize(closed, small.shape[1::-1]))


def _solids(ratio: Plane, step: Plane, level: float) -> list[Plane]:
    """Contours of the thick patches darker than `level` that take most of their fall at the rim."""
    dark = cv2.morphologyEx((ratio < round(255 * level)).view(np.uint8), cv2.MORPH_OPEN, box(0.3))
    # Not only the outermost: a strip of desk or a printed border may enclose the whole page.
    contours, _ = cv2.findContours(dark, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    cores = cv2.erode(dark, box(_WIDEST_STROKE + 0.2))
    solids = []
    for contour in contours:
        left, top, width, height = cv2.boundingRect(contour)
        window = np.s_[top : top + height, left : left + width]
        if min(width, height) < 1.6 * TEXT_PX or not cores[window].any():
            continue
        area = -cv2.contourArea(contour, oriented=True)
        if area < 0 or np.count_nonzero(dark[window]) < 0.4 * area:
            continue  # a hole, a frame, or the desk around the sheet
        x, y = contour.reshape(-1, 2).T.astype(int)
        depth = 255 - cv2.mean(ratio[window], dark[window])[0]
        if 255 - np.quantile(step[y, x], 0.8) > 0.5 * depth:
            solids.append(contour)
    return solids
