"""PDF pages as pixels: a scan at its image's own resolution, anything else at 300 dpi."""

import atexit
import io
import math
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import BinaryIO

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from legibly.errors import InputError
from legibly.image.pixels import Pixels, check_size

_DRAWN_PIXELS_PER_POINT = 300 / 72
_FIRST_SLOW_PAGE = 50
_KEPT_OPEN_S = 2
_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe, even across documents.


class _LastDocument:
    """Finding a page of a PDF just opened takes time in proportion to its number.

    So the last file stays open while its pages keep coming, but not for long: the file may have
    been deleted, and PDFium keeps all that it has parsed.
    """

    def __init__(self) -> None:
        self._identity: tuple[int, ...] | None = None
        self._resources = ExitStack()
        self._document: pdfium.PdfDocument = None

    def of(self, stream: BinaryIO) -> pdfium.PdfDocument:
        status = os.fstat(stream.fileno())
        identity = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
        if identity != self._identity:
            self._close()
            with ExitStack() as resources:
                own = resources.enter_context(open(stream.name, "rb"))  # noqa: PTH123
                self._document = resources.enter_context(_load(own))
                self._identity, self._resources = identity, resources.pop_all()
            timer = threading.Timer(_KEPT_OPEN_S, self.expire, [self._document])
            timer.daemon = True
            timer.start()
        return self._document

    def expire(self, document: pdfium.PdfDocument = None) -> None:
        with _PDFIUM_LOCK:
            if document in (None, self._document):
                self._close()

    def _close(self) -> None:
        self._identity = None
        self._resources.close()


_last_document = _LastDocument()
atexit.register(_last_document.expire)


@contextmanager
def _open(stream: BinaryIO, keep: bool = False) -> Iterator[pdfium.PdfDocument]:
    with _PDFIUM_LOCK:
        if keep and isinstance(stream, io.BufferedReader):
            yield _last_document.of(stream)
        else:
            with _load(stream) as document:
                yield document


@contextmanager
def _load(stream: BinaryIO) -> Iterator[pdfium.PdfDocument]:
    try:
        document = pdfium.PdfDocument(stream)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError("the PDF is encrypted; save a copy without a password") from error
        raise InputError("the PDF is damaged or truncated") from error
    with document:
        # PDFium rebuilds a broken file and draws whatever is left, which would get a score.
        stream.seek(max(0, stream.seek(0, 2) - 2**16))
        _, end_mark, rest = stream.read().rpartition(b"%%EOF")
        if not end_mark or b" obj" in rest:  # Linearised and updated files have several marks.
            raise InputError("the PDF is truncated")
        document.init_forms()
        yield document


def count_pages(stream: BinaryIO) -> int:
    with _open(stream) as document:
        return len(document)


def read_page(stream: BinaryIO, number: int) -> Pixels:
    with _open(stream, keep=number >= _FIRST_SLOW_PAGE) as document, ExitStack() as opened:
        if number > len(document):
            raise InputError(f"there is no page {number}")
        page = opened.enter_context(closing(document[number - 1]))
        scale = _scan_resolution(page) or _DRAWN_PIXELS_PER_POINT
        width, height = (round(side * scale) for side in page.get_size())
        check_size(width, height)
        # `page.render` rounds the size up, and one pixel too many resamples a whole scan.
        bitmap = pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR, rev_byteorder=True)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        drawing = bitmap, page, 0, 0, width, height, 0, raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
        raw.FPDF_RenderPageBitmap(*drawing)
        if document.formenv:
            raw.FPDF_FFLDraw(document.formenv, *drawing)
        pixels: Pixels = bitmap.to_numpy().copy()
        if pixels.min() == 255:  # PDFium passes over an image that it cannot decode.
            _check_images(page, number)
        return pixels


def _check_images(page: pdfium.PdfPage, number: int) -> None:
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        try:
            image.get_bitmap()
        except pdfium.PdfiumError as error:
            raise InputError(f"the image on page {number} is damaged") from error


def _scan_resolution(page: pdfium.PdfPage) -> float | None:
    """Pixels a point of the page's main image, or None if the page is drawn rather than scanned."""
    images, visible_texts, paths = [], 0, 0
    for item in page.get_objects():
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            images.append(_area_and_resolution(item))
        elif item.type == raw.FPDF_PAGEOBJ_TEXT:
            mode = raw.FPDFTextObj_GetTextRenderMode(item)
            visible_texts += mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE
        else:
            paths += item.type == raw.FPDF_PAGEOBJ_PATH
    if not images:
        return None
    largest = max(area for area, _ in images)
    # Layered scans keep a coarse background under a fine text mask of about the same size.
    resolution = max(resolution for area, resolution in images if area >= largest / 2)
    share = sum(area for area, _ in images) / math.prod(page.get_size())
    # A scanner app may add a footer, but a coarse picture under print is only its background.
    least = 2 if visible_texts >= 5 or paths >= 5 else 0.9 if visible_texts else 0
    return resolution if resolution > least and (share > 0.5 or not least) else None


def _area_and_resolution(image: pdfium.PdfImage) -> tuple[float, float]:
    matrix, form = image.get_matrix(), image.container
    while form is not None:
        matrix, form = matrix.multiply(form.get_matrix()), form.container
    width, height = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
    columns, rows = image.get_px_size()
    return width * height, max(columns / width, rows / height) if width * height else 0
