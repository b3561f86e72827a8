"""Plain grey would lose ink that is as bright as its ground: yellow on white, pink on teal."""

import cv2
import numpy as np

from legibly.enhance.flat import WIDEST_STROKE, Flat, box, window_px
from legibly.geometry.ink import paper_under
from legibly.geometry.segments import Plane
from legibly.image import to_grey

_SHOWN_SHARE = 0.5  # Of the weakest channel's darkness. More would bury highlighted words.
_COLOUR_NOISE = 0.1 * 255
_CELL_PX, _PAPER_CELLS = 6, 21  # The paper's colour is the median over 16 text heights.
_GROUND_CELLS, _CHROMA_NOISE, _MOST_DARKENING = 5, 10, 180
_DIMMEST_PAPER = 48
_PAPER_LIKE, _LIGHTER_THAN_PAPER = 0.6, 1.1
_LEAST_DARKENING, _LEAST_PIXELS = 0.04 * 255, 20


def find_pale_ink(small: Plane, bare: Plane | None, flat: Flat) -> Plane | None:
    """How much darker, as a share of 255, grey must be to show each colour of the small copy.

    `bare` is the paper under highlighter.
    """
    darkening = cv2.max(_on_paper(small, bare, flat), _on_colour(small))
    if bare is not None:  # Letters hide the colour, and would each get a light halo.
        even = paper_under(darkening, window_px(WIDEST_STROKE))
        cv2.copyTo(even, to_grey(bare), darkening)
    darkening = cv2.min(darkening, cv2.erode(flat.sheet, box(2)))
    is_worth_it = np.count_nonzero(darkening > _LEAST_DARKENING) >= _LEAST_PIXELS
    return np.asarray(darkening) if is_worth_it else None


def _on_paper(small: Plane, bare: Plane | None, flat: Flat) -> Plane:
    """For stamps and highlighter, however wide."""
    plain = small if bare is None else cv2.max(small, bare)
    paper: Plane = cv2.medianBlur(np.ascontiguousarray(plain[::_CELL_PX, ::_CELL_PX]), _PAPER_CELLS)
    paper = np.asarray(cv2.resize(np.maximum(paper, _DIMMEST_PAPER), small.shape[1::-1]), np.uint8)
    # At half scale, so that what is lighter than the paper does not clip and lose its colour.
    balanced: Plane = cv2.divide(small, paper, scale=128)
    grey, (red, green, blue) = to_grey(balanced), cv2.split(balanced)
    tint = cv2.subtract(grey, cv2.min(red, cv2.min(green, blue)))
    hidden = cv2.subtract(tint, 128 - np.minimum(grey, 128))
    # Beside a desk, the median is the desk's colour, and the desk itself is no ink.
    dimmest = _PAPER_LIKE * float(np.median(flat.on_lines(lightness := to_grey(paper))))
    is_paper = lightness > dimmest
    if bare is not None:
        is_paper |= to_grey(bare) > 0
    hidden *= (grey < _LIGHTER_THAN_PAPER * 128) & is_paper
    gain, offset = 2 * _SHOWN_SHARE, -_SHOWN_SHARE * _COLOUR_NOISE
    return np.asarray(cv2.addWeighted(hidden, gain, hidden, 0, offset))


def _on_colour(small: Plane) -> Plane:
    """For strokes that differ from the ground beside them in colour alone."""
    channels = cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb)
    ground = cv2.medianBlur(np.ascontiguousarray(channels[::_CELL_PX, ::_CELL_PX]), _GROUND_CELLS)
    ground = cv2.resize(ground, small.shape[1::-1])
    brightness, red, blue = cv2.split(cv2.absdiff(channels, ground))
    # JPEG smears colour beyond a stroke, so a change of brightness nearby counts too.
    shown = cv2.dilate(brightness, box(0.75))
    hidden = cv2.addWeighted(cv2.max(red, blue), 1, shown, -2, -_CHROMA_NOISE)
    level = np.maximum(cv2.extractChannel(ground, 0), _DIMMEST_PAPER // 2)
    return np.minimum(cv2.divide(hidden, level, scale=255), _MOST_DARKENING)


def darkened(grey: Plane, darkening: Plane) -> Plane:
    kept = cv2.resize(~darkening, grey.shape[::-1])
    return np.asarray(cv2.multiply(grey, kept, scale=1 / 255))
