"""The shape of a page: its outline, text lines, orientation, and alignment to a reference."""

from legibly.geometry.alignment import AlignmentError, align
from legibly.geometry.glyphs import text_probability
from legibly.geometry.layout import Layout, find_layout
from legibly.geometry.orientation import quarter_turns
from legibly.geometry.segments import Segments

__all__ = [
    "AlignmentError",
    "Layout",
    "Segments",
    "align",
    "find_layout",
    "quarter_turns",
    "text_probability",
]
