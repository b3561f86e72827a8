"""Second looks for words that the layout left out, before anything that could lose them."""

import numpy as np

from legibly.geometry import Layout
from legibly.geometry.glyphs import holds_words
from legibly.geometry.lines import find_lines
from legibly.geometry.outline import inside
from legibly.geometry.reduce import reduce
from legibly.geometry.segments import boxes_mask
from legibly.image import Pixels

_SEARCHED_TEXT_PX = 5


def has_text_beyond_outline(grey: Pixels, layout: Layout) -> bool:
    """As when a fold or a dark banner passes for the edge of the sheet."""
    if layout.outline is None:
        return False
    for height in (layout.text_height, 2.5 * layout.text_height):
        scale = min(layout.scale, _SEARCHED_TEXT_PX / height)
        small = reduce(layout.reduced, scale / layout.scale)
        beyond = ~inside(layout.outline * scale, small.shape)
        like = height * scale, np.radians(layout.angle_deg)
        for light_on_dark in (False, True):
            found = find_lines(~small if light_on_dark else small, beyond, like)
            if holds_words(grey, found.scaled(1 / scale), light_on_dark):
                return True
    return False


def has_small_print(grey: Pixels, layout: Layout) -> bool:
    """Words of under half the usual height, as on a poster, which shrinking would spoil."""
    for height in (layout.text_height / 3, layout.text_height / 8):
        scale = min(1, _SEARCHED_TEXT_PX / height)
        small = reduce(grey, scale)
        elsewhere = ~boxes_mask(layout.segments.corners(0.6) * scale, small.shape)
        like = height * scale, np.radians(layout.angle_deg)
        found = find_lines(~small if layout.light_on_dark else small, elsewhere, like)
        found = found.scaled(1 / scale)
        bold = found.contrast > 0.3 * np.median(layout.segments.contrast)
        small_print = found[bold & (found.height < layout.text_height / 2)]
        if holds_words(grey, small_print, layout.light_on_dark):
            return True
    return False
