"""From a path, bytes, a PIL image or an array to pixels, or to an error that names the cause."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from legibly.errors import Halt, InputError, UsageError
from legibly.image import raster
from legibly.image.formats import HEAD_BYTES, image_format
from legibly.image.pixels import Pixels, from_array, to_grey
from legibly.paths import as_path, open_binary

Source = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any]


def read_image(source: Source, page: int = 1, *, grey: bool = False) -> Pixels:
    """One page (counted from 1) as a person sees it: grey if stored so or asked for, else RGB.

    >>> read_image(np.ones((2, 3, 4)), grey=True).tolist()
    [[255, 255, 255], [255, 255, 255]]
    """
    if page < 1:
        raise UsageError(f"pages count from 1, so there is no page {page}")
    if isinstance(source, np.ndarray):
        pixels = from_array(source)
    elif isinstance(source, Image.Image):
        with _explained(getattr(source, "filename", None)):
            pixels = raster.from_pillow(source)
    else:
        with _opened(source) as (stream, format):
            if format == "pdf":
                from legibly.image import pdf

                pixels = pdf.read_page(stream, page)
            else:
                pixels = raster.read_page(stream, format, page, grey)
    return to_grey(pixels) if grey else pixels


def count_pages(source: Source) -> int:
    """How many pages a TIFF or PDF has; 1 for any other image. Decodes no pixels."""
    if isinstance(source, np.ndarray | Image.Image):
        return 1
    with _opened(source, peek=True) as (stream, format):
        if format == "pdf":
            from legibly.image import pdf

            return pdf.count_pages(stream)
        return raster.count_tiff_pages(stream) if format == "tiff" else 1


@contextmanager
def _opened(source: Any, peek: bool = False) -> Iterator[tuple[BinaryIO, str]]:
    try:
        path = None if isinstance(source, bytes | bytearray | memoryview) else as_path(source)
    except TypeError:
        raise UsageError(
            f"expected a path, bytes, a PIL image or an array, not {type(source)}"
        ) from None
    with _explained(path), open_binary(path, peek=peek) if path else io.BytesIO(source) as stream:
        head = stream.read(HEAD_BYTES)
        if not head:
            raise InputError("the file is empty")
        if not (format := image_format(head)):
            raise InputError("not a JPEG, PNG, TIFF, WebP, HEIC, AVIF, JPEG 2000, BMP or PDF file")
        stream.seek(0)
        yield stream, format


@contextmanager
def _explained(name: object) -> Iterator[None]:
    """Decoders fail on bad bytes with every kind of exception; users get one, with the name."""
    prefix = f"{name}: " if name else ""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")  # Odd metadata; the pixels decide.
            yield
    except Halt:
        raise
    except InputError as error:
        raise type(error)(f"{prefix}{error}") from error
    except MemoryError as error:
        raise InputError(f"{prefix}not enough memory to decode it") from error
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"damaged or truncated ({str(error).strip()})"
        raise InputError(f"{prefix}{cause}") from error
