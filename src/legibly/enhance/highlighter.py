"""Tells highlighter from tinted light. Both lie under the text, and both are wider than a stroke.

Highlighter spares one channel, and ends at once, on bare paper.
"""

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
from legibly.geometry.ink import paper_under
from legibly.geometry.segments import Plane
from legibly.image import to_grey

# Lengths are in text heights, and levels are shares of the paper's brightness.
_RIM, _LEAST_AREA = 2, 3
_REACHES = 40, 8  # For a paragraph and for a line. The nearer paper is truer, so it comes last.
_SPARED, _BARE = 0.85 * 255, 0.92 * 255
_TINT_AT_THE_RIM, _LEAST_TINT = 0.12 * 255, 0.26 * 255
_BORDERED_SHARE, _LEAST_FILL = 0.75, 0.55
_MOST_OF_THE_TEXT = 0.7  # Under more of it, the colour is the paper's own.


def paper_under_highlighter(colours: Plane, flat: Flat) -> Plane | None:
    """The bare paper's colour where the small copy is highlighted, and black elsewhere."""
    ground = coarse(paper_under(colours, window_px(WIDEST_STROKE)))
    # A strip of desk has no paper on the side that lies at the sheet's edge.
    inner = cv2.erode(coarse(flat.sheet), box(_RIM * COARSE), borderValue=[0])
    is_text, bare = coarse(flat.lines) > 0, np.zeros_like(ground)
    for reach in _REACHES:
        around = paper_under(ground, window_px(reach * COARSE))
        # Under a coloured lamp, a little light more or less in a weak channel is no tint.
        full = cv2.max(around, cv2.cvtColor(to_grey(around), cv2.COLOR_GRAY2RGB))
        lack = cv2.divide(cv2.subtract(around, ground), full, scale=255)
        patches = _patches(cv2.bitwise_not(lack), inner == 255)
        if np.count_nonzero(patches[is_text]) <= _MOST_OF_THE_TEXT * is_text.sum():
            cv2.copyTo(around, cv2.dilate(patches, box(_RIM * COARSE)), bare)
    return np.asarray(cv2.resize(bare, colours.shape[1::-1])) if bare.any() else None


def _patches(shares: Plane, is_inner: Plane) -> Plane:
    """A mask, from the share of the paper's light that is left in each channel."""
    red, green, blue = cv2.split(shares)
    strongest, weakest = cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)
    tint = strongest - weakest
    is_tinted = (tint > _TINT_AT_THE_RIM) & (strongest > _SPARED)
    is_bordered = (cv2.dilate(weakest, box(_RIM * COARSE)) > _BARE) & is_inner
    rims, _ = cv2.findContours(is_tinted.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    kept = [
        rim
        for rim in rims
        if cv2.contourArea(rim) > _LEAST_AREA * (TEXT_PX * COARSE) ** 2
        and cv2.contourArea(rim) > _LEAST_FILL * np.prod(cv2.minAreaRect(rim)[1])
        and is_bordered[*rim[:, 0].T[::-1]].mean() > _BORDERED_SHARE
        and np.median(tint[(filled([rim], tint.shape) > 0) & is_tinted]) > _LEAST_TINT
    ]
    return np.asarray(filled(kept, tint.shape) * is_tinted)
