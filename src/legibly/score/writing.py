"""What kind of writing a page has, and which engine reads it."""

from legibly.geometry.text import TextSample
from legibly.networks.page import PageMaps
from legibly.networks.reader import SCRIPTS

ANY = "any"
"""The engine that stands for the best reader, a person or a vision-language model."""
HANDWRITING = "handwriting"
WRITINGS = (*SCRIPTS, HANDWRITING)
READ_BY = {
    "tesseract": SCRIPTS,  # It is taken to have the page's language.
    "rapidocr": ("Latin", "Han"),  # Its bundled model has the whole of no other.
    ANY: WRITINGS,
}


def writing_of(maps: PageMaps, text: TextSample) -> str:
    """The reader sees the strokes, so it has the greater say. A form filled in by hand is print."""
    if 2 * text.weights @ text.reading.mark(HANDWRITING) + maps.chance(HANDWRITING) > 1.5:
        return HANDWRITING
    return SCRIPTS[(text.weights @ text.reading.scripts).argmax()]
