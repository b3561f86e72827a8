"""Removes ink that shows through from the back of the sheet.

Such ink is fainter than the front's, softer for having spread through the paper, and mirrored.
Only what is as faint and as soft as the bulk of it is removed, and only among mirrored lines.
"""

from dataclasses import replace

import cv2
import numpy as np

from legibly.enhance.flat import TEXT_PX, Flat, box, window_px
from legibly.geometry.ink import find_ink, paper_under
from legibly.geometry.layout import Layout, searched_copy
from legibly.geometry.lines import find_lines
from legibly.geometry.segments import Floats, Plane, Segments, boxes_mask
from legibly.geometry.text import CROPS
from legibly.networks.crops import Pyramid
from legibly.networks.reader import read

_LEAST_STRENGTH = 0.12  # on the scale of `legibly.degrade`
_LEAST_MIRRORED_LINES = 4
_DEEPEST_ON_A_BACK = 0.25 * 255  # Darker mirrored text may be a page seen in a mirror.
_FAINTEST = 0.03 * 255
_DEEPER, _STEEPER = 1.25, 1.3  # than the ink from the back, for a stroke to be the front's
_STROKE, _RIM, _AROUND_A_LINE, _BETWEEN_LINES = 0.3, 0.1, 3, 12  # text heights
_ASCENDERS, _TALLEST_WORD, _BETWEEN_WORDS = 0.7, 2.8, 3  # text heights
_STROKE_LEVEL = 0.35  # of the usual depth of the back's ink
_CLEAR_LEAD, _MIRRORED_LEAD = 0.5, 1.2
_WIDEST_STROKE_PX = 15
_TEXT_HEIGHTS_A_PAGE = 140  # along the side of a square as large as a usual page
_READ_AT_ONCE = 64


def bleeds_through(layout: Layout) -> bool:
    """Whether the reader saw ink from the back among this text."""
    if not (sample := layout.sample):
        return False
    signs = np.maximum(sample.reading.fault("bleed_through"), sample.reading.side("mirrored"))
    return bool(sample.weights @ signs > _LEAST_STRENGTH)


def find_empty_back(page: Pyramid) -> Layout | None:
    """The lines on a side of a sheet that shows nothing but faint, mirrored text."""
    guess_px = np.sqrt(page.grey.size) / _TEXT_HEIGHTS_A_PAGE
    small, scale = searched_copy(page, guess_px)
    lines = find_lines(small, guess_px * scale, 0).scaled(1 / scale)
    if not _are_mirrored(*_votes(page.grey, lines.best(CROPS))):
        return None
    depths = cv2.dilate(find_ink(small, _WIDEST_STROKE_PX), np.ones((7, 7), np.uint8))
    on_lines = boxes_mask(lines.scaled(scale).corners(), small.shape) > 0
    if np.median(depths[on_lines]) > _DEEPEST_ON_A_BACK:
        return None
    return Layout(lines, None, False, 0, float(lines.height.min()), small, scale, None)


def without_bleed_through(ink: Plane, flat: Flat, is_empty_back: bool) -> Plane | None:
    """None unless the fainter ink reads as mirrored text."""
    over_paper = cv2.subtract(ink, np.full(1, np.median(flat.small(ink))))
    smooth = cv2.GaussianBlur(over_paper, (0, 0), flat.text_px / 30)
    stroke, rim = (_disc(flat.text_px * heights) for heights in (_STROKE, _RIM))
    depth = cv2.dilate(smooth, stroke)
    is_crest = (smooth == depth) & (depth > _FAINTEST) & (flat.large(flat.sheet) > 0)
    if not is_crest.any():
        return None
    ceiling = _DEEPER * _DEEPEST_ON_A_BACK
    if not is_empty_back:
        ceiling, _ = cv2.threshold(depth[is_crest][None], 0, 0, cv2.THRESH_OTSU)
    if not (is_faint := is_crest & (depth <= ceiling)).any():
        return None
    deepest = min(ceiling, _DEEPER * np.quantile(depth[is_faint], 0.8))

    fall = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, _disc(flat.text_px / 20))
    steepness = cv2.divide(cv2.dilate(fall, stroke), depth, scale=255)
    is_sharp = steepness > _STEEPER * np.median(steepness[is_faint])
    is_dark = smooth > np.maximum(depth // 2, 2 * _FAINTEST)
    is_front = (smooth > deepest) | (is_sharp & is_dark)
    faint, not_deep = (
        np.asarray(over_paper * (cv2.dilate(each.view(np.uint8), rim) == 0))
        for each in (is_front, smooth > ceiling)
    )
    is_stroke = flat.small(not_deep) > _STROKE_LEVEL * np.median(depth[is_faint])
    backs = _among_mirrored_lines(faint, is_stroke, flat)
    if backs is None:
        return None
    return np.asarray(cv2.subtract(ink, cv2.bitwise_and(faint, flat.large(backs))))


def _among_mirrored_lines(faint: Plane, is_stroke: Plane, flat: Flat) -> Plane | None:
    """A small mask. It spares the margins, and whatever may be pencil."""
    small = flat.small(faint)
    lines = find_lines(~small, TEXT_PX, 0)
    upright, mirrored = _votes(~faint, lines.scaled(1 / flat.scale))
    if not _are_mirrored(upright, mirrored):
        return None
    backs, fronts = lines[mirrored > upright], lines[upright > mirrored + _CLEAR_LEAD]
    around = boxes_mask(backs.corners(_AROUND_A_LINE), small.shape)
    spared = boxes_mask(fronts.corners(1), small.shape) | _strays(is_stroke, backs, flat)
    words = cv2.dilate(paper_under(spared, window_px(_BETWEEN_WORDS)), box(_STROKE))
    return np.asarray(paper_under(around, window_px(_BETWEEN_LINES)) & cv2.bitwise_not(words))


def _strays(is_stroke: Plane, backs: Segments, flat: Flat) -> Plane:
    """A mask of the strokes that belong to no mirrored line, being too tall or beside them all."""
    height = float(np.median(backs.height))
    lines = boxes_mask(backs.corners(_ASCENDERS), is_stroke.shape)
    on_backs = cv2.dilate(lines, np.ones((1, window_px(_BETWEEN_LINES)), np.uint8))
    # The front's own lines cut the back's into pieces, which no reader knows.
    is_explained = (on_backs | cv2.dilate(flat.lines, box(1))) > 0
    count, numbers, boxes, _ = cv2.connectedComponentsWithStats(is_stroke.view(np.uint8))
    labels = np.asarray(numbers, np.int32)
    unexplained = np.bincount(labels[is_stroke & ~is_explained], minlength=count)
    is_stray = (boxes[:, cv2.CC_STAT_HEIGHT] > _TALLEST_WORD * height) | (unexplained > height)
    is_stray[0] = False
    return np.asarray(is_stray[labels] * np.uint8(255))


def _votes(grey: Plane, lines: Segments) -> Floats:
    """Each line's chance of being upright text as it is, and then in a mirror."""
    places, votes = lines.places(), np.zeros((2, len(lines)))
    centres = places.centre * [-1, 1] + [grey.shape[1] - 1, 0]
    in_mirror = replace(places, centre=centres, angle_deg=-places.angle_deg)
    pages = Pyramid(grey), Pyramid(np.ascontiguousarray(grey[:, ::-1]))
    for own, page, where in zip(votes, pages, (places, in_mirror), strict=True):
        for start in range(0, len(lines), _READ_AT_ONCE):
            reading = read(page, where[start : start + _READ_AT_ONCE])
            own[start : start + _READ_AT_ONCE] = reading.is_text * reading.side("upright")
    return votes


def _are_mirrored(upright: Floats, mirrored: Floats) -> bool:
    return bool(mirrored.sum() > max(_LEAST_MIRRORED_LINES, _MIRRORED_LEAD * upright.sum()))


def _disc(radius_px: float) -> Plane:
    side = 2 * max(1, round(radius_px)) + 1
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)))
