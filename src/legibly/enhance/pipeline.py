"""The order of work."""

from dataclasses import dataclass, replace

import numpy as np

from legibly.enhance.flatten import flatten
from legibly.enhance.safety import has_text_beyond_outline
from legibly.enhance.steps import Step
from legibly.enhance.tone import restore_tone
from legibly.geometry import Layout, find_layout, quarter_turns, text_probability
from legibly.geometry.glyphs import holds_words
from legibly.image import Pixels, Source, read_image, to_grey

_SEARCHED_MEGAPIXELS = 1.2, 8  # the second is for a large sheet of small print


@dataclass(frozen=True)
class Enhanced:
    pixels: Pixels
    steps: tuple[Step, ...]
    """What was done. If nothing was, `pixels` are the page as it was read."""


def enhance(source: Source, *, colour: bool = False) -> Enhanced:
    """Make one page (a path, bytes, a PIL image or an array) as readable as it can be made.

    >>> enhance(np.full((40, 30), 200, np.uint8)).steps
    ()

    The result is grey, or with `colour` keeps the colours that the source has. A page in which no
    text is found comes back unchanged. Blur is not undone.
    """
    pixels = read_image(source, grey=not colour)
    grey = to_grey(pixels)
    layout = _find_text(grey, whole_frame=False)
    if layout.outline is not None and (
        not len(layout.segments) or has_text_beyond_outline(grey, layout)
    ):
        layout = _find_text(grey, whole_frame=True)
    if not len(layout.segments):
        return Enhanced(pixels, ())
    flat = flatten(pixels, layout, quarter_turns(grey, layout))
    pixels, steps = restore_tone(
        replace(flat, pixels=~flat.pixels) if layout.light_on_dark else flat
    )
    steps |= flat.steps | ({Step.INVERT} if layout.light_on_dark else set())
    return Enhanced(pixels, tuple(step for step in Step if step in steps))


def _find_text(grey: Pixels, whole_frame: bool) -> Layout:
    """The layout, less the segments that do not look like letters at full size."""
    for megapixels in _SEARCHED_MEGAPIXELS:
        layout = find_layout(grey, megapixels, whole_frame=whole_frame)
        found = layout.segments
        text = found[text_probability(grey, found, layout.light_on_dark) > 0.5]
        most = text.weight.sum() > 0.5 * found.weight.sum()
        many = np.sum(text.length / text.height) > 60
        # A picture can meet one of the three tests by chance.
        if (most and many) or ((most or many) and holds_words(grey, text, layout.light_on_dark)):
            return replace(layout, segments=text)
        if layout.scale > 0.5:
            break
    return replace(layout, segments=found[:0])
