"""What the sheet would look like with nothing printed on it."""

from dataclasses import dataclass

import cv2
import numpy as np

from legibly.enhance.flat import (
    COARSE,
    TEXT_PX,
    WIDEST_STROKE,
    Flat,
    box,
    coarse,
    filled,
    window_px,
)
from legibly.enhance.pictures import find_pictures
from legibly.geometry.ink import paper_under
from legibly.geometry.segments import Floats, Plane
from legibly.image import to_grey

# Lengths are in text heights, and levels are shares of the paper's brightness.
_SOLID_LEVELS_BY_REACH = {8: (0.88, 0.6, 0.35), 40: (0.93, 0.7)}
_SOLID_FILL, _RIM_SHARE_OF_FALL = 0.4, 0.5
_BAND_LEVEL, _LIT_LEVEL = 0.6, 0.8
_SPREAD, _LEAST_SPAN = 12, 4


@dataclass(frozen=True)
class Paper:
    """On the small copy."""

    light: Plane
    """The bare paper's brightness, grey or in colour."""
    solids: list[Plane]
    """The contours of bars, headlines and other print that is wider than a stroke."""
    pictures: Plane
    """A mask."""


def find_paper(
    small: Plane, grey: Plane, colours: Plane | None, flat: Flat, bare: Plane | None = None
) -> Paper:
    """Under the grey or colour copy `small`. Its `grey` shows pale ink too.

    A narrow closing follows creases and hard shadows, but would also take headlines, banners and
    pictures for shade. Those get the paper from around them. `bare` is the paper under highlighter.
    """
    light = cv2.blur(paper_under(small, window_px(WIDEST_STROKE)), (3, 3))
    if bare is not None:
        light = cv2.max(light, bare if small.ndim == 3 else to_grey(bare))
    step = cv2.divide(cv2.erode(grey, box(0.5)), cv2.dilate(grey, box(0.5)), scale=255)
    reduced, solids = coarse(small), []
    for reach, levels in _SOLID_LEVELS_BY_REACH.items():
        around: Plane = cv2.resize(
            paper_under(reduced, window_px(reach * COARSE)), grey.shape[::-1]
        )
        ratio = cv2.divide(grey, to_grey(around), scale=255)
        if found := [rim for level in levels for rim in _solids(ratio, step, level)]:
            cv2.copyTo(
                cv2.max(around, light), cv2.dilate(filled(found, grey.shape), box(0.5)), light
            )
            solids += found
    # A dark band that runs off the sheet has no rim to know it by, but light words give it away.
    bands = cv2.dilate(flat.light_words, box(1.5)) if flat.light_words.any() else flat.light_words
    afar = _spread(coarse(light), coarse(cv2.subtract(flat.lines, bands)))
    for rim in cv2.findContours(bands, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        band, paper = filled([rim], grey.shape), cv2.resize(afar, grey.shape[::-1])
        is_dark = cv2.mean(grey, band)[0] < _BAND_LEVEL * cv2.mean(paper, band)[0]
        if is_dark and not any(
            cv2.pointPolygonTest(each, rim.mean(axis=(0, 1)).tolist(), False) > 0 for each in solids
        ):
            cv2.copyTo(paper, band, light)
            solids.append(rim)
    pictures = find_pictures(grey, colours, to_grey(afar), filled(solids, grey.shape), flat)
    if pictures.any():  # What looked like lines of text in them says nothing of the paper.
        is_lit = to_grey(coarse(light)) > _LIT_LEVEL * to_grey(afar)
        known = coarse(flat.lines & ~pictures) | coarse(flat.sheet & ~pictures) * is_lit
        afar = _spread(coarse(light), known)
        cv2.copyTo(cv2.resize(afar, grey.shape[::-1]), pictures, light)
    return Paper(np.asarray(light), solids, pictures)


def _spread(light: Plane, is_paper: Plane) -> Plane:
    """The light on what is surely paper, carried on over the whole sheet."""
    usual = _nearest_plane(light, is_paper > 0) if is_paper.any() else light.max(axis=(0, 1))
    known = cv2.merge([is_paper.astype(np.float32)] * (light.size // is_paper.size))
    window = (window_px(2 * _SPREAD * COARSE),) * 2
    # Far from any such paper, the 1 lets the usual brightness take over.
    excess = light - usual
    excess = (known * excess).astype(np.float32)
    change: Plane = cv2.blur(excess, window) / (cv2.blur(known, window) + 1)
    return np.asarray((usual + cv2.blur(change, window)).clip(1, 255), np.uint8)


def _nearest_plane(light: Plane, is_known: Plane) -> Floats:
    """It stays within what is known, and hardly slopes where that is too narrow to tell."""
    known, places = light[is_known][::5].astype(np.float32), np.argwhere(is_known)[::5]
    middle, level = places.mean(axis=0), known.mean(axis=0)
    offsets = places - middle
    spread = offsets.T @ offsets / len(offsets) + np.eye(2) * (_LEAST_SPAN * TEXT_PX * COARSE) ** 2
    slopes = np.linalg.solve(spread, offsets.T @ (known - level) / len(offsets))
    plane = level + (np.indices(is_known.shape).transpose(1, 2, 0) - middle) @ slopes
    return np.asarray(plane.clip(*np.quantile(known, [0.02, 0.98], axis=0)), np.float32)


def _solids(ratio: Plane, step: Plane, level: float) -> list[Plane]:
    """Contours of the thick patches darker than `level` that take most of their fall at the rim."""
    dark = cv2.morphologyEx((ratio < round(255 * level)).view(np.uint8), cv2.MORPH_OPEN, box(0.3))
    cores = cv2.erode(dark, box(WIDEST_STROKE + 0.2))
    if not cores.any():
        return []
    # Not only the outermost: a strip of desk or a printed border may enclose the whole page.
    contours, _ = cv2.findContours(dark, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    solids = []
    for contour in (each for each in contours if len(each) > 3 * WIDEST_STROKE * TEXT_PX):
        left, top, width, height = cv2.boundingRect(contour)
        window = np.s_[top : top + height, left : left + width]
        if min(width, height) < WIDEST_STROKE * TEXT_PX or not cv2.hasNonZero(cores[window]):
            continue
        area = -cv2.contourArea(contour, oriented=True)
        if area < 0 or np.count_nonzero(dark[window]) < _SOLID_FILL * area:
            continue  # a hole, a frame, or the desk around the sheet
        x, y = contour.reshape(-1, 2).T.astype(int)
        depth = 255 - cv2.mean(ratio[window], dark[window])[0]
        if 255 - np.quantile(step[y, x], 0.8) > _RIM_SHARE_OF_FALL * depth:
            solids.append(contour)
    return solids
