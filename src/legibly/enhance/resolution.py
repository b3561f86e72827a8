"""A page's dots an inch: what its file says if that can be believed, or else a guess."""

import io
import math
import warnings
from functools import partial
from typing import BinaryIO

from PIL import ExifTags, Image

from legibly.image import Source, image_format
from legibly.image.formats import HEAD_BYTES
from legibly.image.header import open_header
from legibly.image.raster import page_frames
from legibly.storage import as_path, is_path, open_binary

LEAST_DPI = 100
"""Files say 72 or 96 when they know nothing, and OCRmyPDF refuses those."""

_USUAL_TEXT_IN = 0.075  # The x-height of 11-point type.
_LETTER_SHEET_IN = 11
_BELIEVABLE_SIDE_IN = 1, 100
_SCREEN_DPI = 96.5  # A PNG stores dots a metre, so its 96 reads as a little more.


def stated_dpi(source: Source, page: int | None, shape: tuple[int, ...]) -> float | None:
    """For a page that was decoded to `shape`."""
    if isinstance(source, Image.Image):
        dpi = _of_image(source)
    elif isinstance(source, bytes):
        dpi = _of_file(io.BytesIO(source), page or 1, shape)
    elif is_path(source):
        with open_binary(as_path(source), peek=True) as stream:
            dpi = _of_file(stream, page or 1, shape)
    else:
        return None
    shortest, longest = _BELIEVABLE_SIDE_IN
    return dpi if dpi and shortest <= max(shape) / dpi <= longest else None


def result_dpi(known: float | None, text_px: float, shape: tuple[int, ...]) -> int:
    """Unless it is known, that at which the text is of a usual size, or else the page is."""
    likely = text_px / _USUAL_TEXT_IN if text_px else max(shape) / _LETTER_SHEET_IN
    return max(LEAST_DPI, round(known or likely))


def _of_file(stream: BinaryIO, page: int, shape: tuple[int, ...]) -> float | None:
    format = image_format(stream.read(HEAD_BYTES))
    stream.seek(0)
    if format == "pdf":
        from legibly.image.pdf.document import open_page

        with open_page(stream, page) as (_, sheet):
            return 72 * math.sqrt(shape[0] * shape[1] / math.prod(sheet.get_size()))
    try:
        with warnings.catch_warnings(action="ignore"):  # Odd metadata, or a very large page.
            image = open_header(partial(Image.open, formats=["JPEG", "PNG", "TIFF", "BMP"]), stream)
            if format == "tiff":
                image.seek(page_frames(image)[page - 1])
            return _of_image(image)
    except Exception:  # The pixels are decoded already, and a tag is not worth losing them.
        return None


def _of_image(image: Image.Image) -> float | None:
    # A PNG's `getexif` would decode it, and no camera writes one.
    exif = {} if image.format == "PNG" else image.getexif().get_ifd(ExifTags.IFD.Exif)
    if ExifTags.Base.FocalLength in exif:  # A camera cannot know how large its subject is.
        return None
    dpi = float(max(image.info.get("dpi", [0])))  # A fax is decoded at the finer of its two.
    return dpi if dpi > _SCREEN_DPI else None
