"""The one decoder. Whatever the file, the rest of the product sees what a person would see."""

from legibly.image.decode import Source, count_pages, read_image
from legibly.image.formats import SUFFIXES, image_format
from legibly.image.pixels import MAX_PIXELS, Pixels, encode, shrink, to_grey

__all__ = [
    "MAX_PIXELS",
    "SUFFIXES",
    "Pixels",
    "Source",
    "count_pages",
    "encode",
    "image_format",
    "read_image",
    "shrink",
    "to_grey",
]
