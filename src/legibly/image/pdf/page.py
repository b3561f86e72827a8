"""One page: whether it is born digital, at which resolution to draw it, and what to judge."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from legibly.errors import InputError
from legibly.image.parts import PageKind, PageParts, Part
from legibly.image.pdf.damage import is_damaged
from legibly.image.pdf.document import Document
from legibly.image.pdf.objects import Objects, PlacedImage, left_out
from legibly.image.pdf.pictures import SMALLEST_SHARE, Layer, Picture, find_pictures
from legibly.image.pdf.text import TypedText, outlined_letters, typed_text
from legibly.image.pdf.view import Rect, render, whole_page
from legibly.image.pixels import Pixels, check_size

_POINTS_AN_INCH = 72
_DRAWN_PIXELS_PER_POINT = 300 / _POINTS_AN_INCH
_STAMP_CHARACTERS = 300
"""A stamp or a caption has fewer."""
_LOGO_LETTERS = 60
_UNMAPPED_SHARE = 0.25
"""Formulas and bullets, which often map to no Unicode, stay under this share of the rest."""
_SCAN_SHARE = 0.5
_BACKGROUND_SHARE = 0.8
_DRAWING_SHAPES = 5
_COARSEST_UNDER_DRAWING, _COARSEST_UNDER_TEXT = 2, 0.9  # pixels a point
_PIXELS_PER_STORED_PIXEL = 3
_SAME_SIZE = 0.01


class PdfPage:
    def __init__(self, document: Document, page: pdfium.PdfPage, number: int):
        self._document, self._page, self._number = document, page, number
        self._sheet, self._objects = whole_page(page), Objects(page)

    @cached_property
    def kind(self) -> PageKind:
        if not self._typed.readable or self._has_drawn_letters:
            return "pixels"
        if not self._pictures or self._typed.in_body >= _STAMP_CHARACTERS:
            return "digital"
        is_covered = sum(each.area for each in self._pictures) > _SCAN_SHARE * self._sheet.area
        if self._typed.in_body:
            return "captioned" if is_covered else "digital"
        return "pixels" if is_covered else "captioned"

    def pixels(self, grey: bool) -> Pixels:
        if (scan := self._lone_jpeg(grey)) is not None:
            return scan
        area, scale = self._frame()
        pixels = render(self._page, area, self._size(area, scale), grey)
        self._check_images()
        return pixels

    def parts(self) -> PageParts:
        if self.kind == "digital" and not self._pictures:
            return PageParts("digital")
        if (scan := self._lone_jpeg(grey=True)) is not None:
            return PageParts.whole(scan)
        area, scale = self._frame()
        size, parts = self._size(area, scale), []
        if self._has_drawn_letters or not self._pictures:
            parts.append(Part(render(self._page, area, size), (0, 0, *size)))
        parts += [
            Part(self._draw(each), each.place.in_pixels(area, size)) for each in self._pictures
        ]
        self._check_images()
        return PageParts(self.kind, tuple(parts), size)

    def dpi_and_bit_depth(self) -> tuple[float, int] | None:
        """Of the largest picture. One in layers has its finest resolution and deepest colour."""
        from legibly.image.pdf import streams

        if not self._pictures:
            return None
        picture = self._pictures[0]
        sizes = {layer.image.size_px for layer in picture.layers}
        stored = (each for each in self._stored_images if streams.size_px(each) in sizes)
        dpi = picture.resolution * _POINTS_AN_INCH / self._unit_pt
        return dpi, max(map(streams.bit_depth, stored), default=8)

    def _lone_jpeg(self, grey: bool) -> Pixels | None:
        """Most scans are one JPEG that fills the page. To draw and check it takes two decodings."""
        image = self._objects.only_image()
        if not (image and image.is_as_stored and self._layers[0].is_opaque):
            return None
        size = self._size(*self._frame())
        fills_page = image.place.in_pixels(self._sheet, size) == (0, 0, *size)
        if not (fills_page and size == image.size_px and len(self._stored_images) == 1):
            return None
        from legibly.image.pdf import streams

        return streams.plain_jpeg(self._stored_images[0], grey)

    def _draw(self, picture: Picture) -> Pixels:
        """What lies on a picture hides part of it, unless that is a digital page's background."""
        scale = min(picture.resolution, self._finest_scale(picture.place, [picture]))
        size = self._size(picture.place, scale)
        if self.kind != "digital" or picture.area < _BACKGROUND_SHARE * self._sheet.area:
            # Sharp typed text would vouch for a blurred picture.
            with left_out(text.handle for text in self._objects.texts):
                return render(self._page, picture.place, size)
        own = {id(layer.image.handle) for layer in picture.layers}
        in_annotation = any(layer.image.handle is None for layer in picture.layers)
        with left_out(each for each in self._objects.handles() if id(each) not in own):
            return render(self._page, picture.place, size, annotations=in_annotation)

    def _size(self, area: Rect, scale: float) -> tuple[int, int]:
        """A scan seldom has quite its page's proportions. Resampling it for that would blur it."""
        size = area.size_at(scale)
        stored = (each for layer in self._layers for each in (layer.size_px, layer.size_px[::-1]))
        near = (each for each in stored if math.dist(each, size) < _SAME_SIZE * max(size))
        return next(near, size)

    def _frame(self) -> tuple[Rect, float]:
        """The area that `pixels` shows, and its pixels a unit."""
        pictures = self._pictures or [Picture([layer]) for layer in self._layers]
        if self.kind == "digital" or not pictures:
            return self._sheet, self._drawn_scale
        largest = max(picture.area for picture in pictures)
        scale = max(each.resolution for each in pictures if each.area >= largest / 2)
        # A scanner app may add a footer, but a coarse picture under print is only its background.
        is_drawn = self._has_drawn_letters or len(self._objects.shapes) >= _DRAWING_SHAPES
        coarsest = _COARSEST_UNDER_TEXT if self._typed.readable else 0
        if is_drawn:
            coarsest = _COARSEST_UNDER_DRAWING
        if scale <= coarsest or (coarsest and not self._pictures):
            return self._sheet, self._drawn_scale
        # Around a small photo, the empty page would take many times the photo's memory.
        fits = scale <= self._finest_scale(self._sheet, pictures)
        area = self._sheet if fits else self._objects.ink().within(self._sheet)
        return area, min(scale, self._finest_scale(area, pictures))

    def _finest_scale(self, area: Rect, pictures: Sequence[Picture]) -> float:
        stored = sum(picture.pixel_count for picture in pictures)
        return max(self._drawn_scale, math.sqrt(_PIXELS_PER_STORED_PIXEL * stored / area.area))

    @property
    def _drawn_scale(self) -> float:
        return _DRAWN_PIXELS_PER_POINT * self._unit_pt

    @cached_property
    def _unit_pt(self) -> float:
        """PDFium ignores /UserUnit, which is the size of a unit in points."""
        return float(self._entries.get("/UserUnit", 1))

    @cached_property
    def _typed(self) -> TypedText:
        if not self._objects.texts:
            return TypedText()
        return typed_text(self._page, thorough=bool(self._pictures) or self._outlined > 0)

    @cached_property
    def _outlined(self) -> float:
        letters = outlined_letters(self._objects.shapes, self._sheet)
        return letters if letters > _LOGO_LETTERS else 0

    @cached_property
    def _has_drawn_letters(self) -> bool:
        """Whether much of the text outside the pictures needs OCR."""
        readable = self._typed.readable
        return self._outlined > readable or self._typed.unmapped > _UNMAPPED_SHARE * readable

    @cached_property
    def _pictures(self) -> list[Picture]:
        if (
            sum(each.place.area for each in self._objects.images)
            < SMALLEST_SHARE * self._sheet.area
        ):
            return []
        return find_pictures(self._layers, self._sheet)

    @cached_property
    def _layers(self) -> list[Layer]:
        """PDFium does not tell of masks, so its images are matched to the stored ones by size."""
        from legibly.image.pdf import streams

        masks = {
            streams.size_px(stored): mask
            for stored in self._stored_images
            if (mask := streams.mask_of(stored))
        }

        def layer(image: PlacedImage) -> Layer:
            if mask := masks.get(image.size_px):
                finest = max(image.size_px, mask.size_px, key=math.prod)
                check_size(*finest)
                return Layer(image, finest, is_opaque=False, is_stencil=mask.is_bilevel)
            check_size(*image.size_px)
            is_blended = image.handle and raw.FPDFPageObj_HasTransparency(image.handle)
            return Layer(image, image.size_px, is_opaque=not is_blended)

        return [layer(image) for image in self._objects.images]

    @cached_property
    def _stored_images(self) -> list[Any]:
        from legibly.image.pdf import streams

        return list(streams.image_streams(self._entries)) if self._objects.images else []

    @cached_property
    def _entries(self) -> Any:
        return self._document.pikepdf.pages[self._number - 1].obj

    def _check_images(self) -> None:
        """This is cheapest after drawing. A damaged logo does not spoil a digital page."""
        from legibly.image.pdf import streams

        in_pictures = [layer for picture in self._pictures for layer in picture.layers]
        images = [each.image for each in (in_pictures if self.kind == "digital" else self._layers)]
        sizes = {image.size_px for image in images}
        stored = (each for each in self._stored_images if streams.size_px(each) in sizes)
        damaged = (is_damaged(image, self._objects, self._page) for image in images if image.handle)
        if any(map(streams.lacks_data, stored)) or any(damaged):
            raise InputError(f"the image on page {self._number} is damaged")
