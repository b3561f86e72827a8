"""Which way up a page is."""

import numpy as np

from legibly.geometry.glyphs import NOT_TEXT, UPRIGHT, UPSIDE_DOWN, classify, windows
from legibly.geometry.layout import Layout
from legibly.image import Pixels


def quarter_turns(grey: Pixels, layout: Layout) -> int:
    """How many quarter turns anticlockwise (`numpy.rot90`) set the page upright; 0 in doubt.

    `layout.sideways` still tells of a page whose lines are too blurred to have a top.
    """
    if not len(layout.segments):
        return 0
    # A sideways page is wrong as it is, so less is risked by turning it.
    needed = 0.06 if layout.sideways else 0.15
    for count in (16, 64):
        chances = classify(windows(grey, layout.segments.best(count), layout.light_on_dark)[0])
        votes = np.sum(chances[:, UPRIGHT] - chances[:, UPSIDE_DOWN])
        # A typeface can mislead all its windows alike, so the lead is a share, not a count.
        lead = votes / (np.sum(1 - chances[:, NOT_TEXT]) + 8)
        if abs(lead) > 0.25:
            break
    if abs(lead) < needed or abs(votes) < 3:
        return 0
    return (round(layout.angle_deg / 90) + (2 if lead < 0 else 0)) % 4
