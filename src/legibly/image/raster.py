"""Everything but PDF, through Pillow."""

from importlib import import_module
from itertools import islice
from typing import Any, BinaryIO, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from legibly.errors import InputError
from legibly.image import tiff
from legibly.image.pixels import Pixels, check_size, from_array

Tag = ExifTags.Base

# Naming the plug-in keeps Pillow's other formats out, imports the GPL HEIC library only on need,
# reads an MPO as its main picture, and leaves Pillow's global pixel limit alone.
_PLUGINS = {
    "jpeg": ("PIL.JpegImagePlugin", "JpegImageFile"),
    "png": ("PIL.PngImagePlugin", "PngImageFile"),
    "tiff": ("PIL.TiffImagePlugin", "TiffImageFile"),
    "webp": ("PIL.WebPImagePlugin", "WebPImageFile"),
    "avif": ("PIL.AvifImagePlugin", "AvifImageFile"),
    "jpeg2000": ("PIL.Jpeg2KImagePlugin", "Jpeg2KImageFile"),
    "bmp": ("PIL.BmpImagePlugin", "BmpImageFile"),
    "heic": ("pillow_heif.as_plugin", "HeifImageFile"),
}


def _open(stream: BinaryIO, format: str) -> Image.Image:
    module, name = _PLUGINS[format]
    return cast(Image.Image, getattr(import_module(module), name)(stream))


def count_tiff_pages(stream: BinaryIO) -> int:
    return sum(1 for _ in tiff.page_headers(stream))


def read_page(stream: BinaryIO, format: str, number: int, grey: bool) -> Pixels:
    if format == "tiff" and (
        header := next(islice(tiff.page_headers(stream), number - 1, None), b"")
    ):
        stream = tiff.with_header(stream, header)
    elif number > 1:
        raise InputError(f"there is no page {number}")
    image = _open(stream, format)
    check_size(*image.size)
    if format == "tiff":
        # With memory at hand, Pillow's TIFF reader skips its own, lower, size limit.
        tags = image.getexif()
        image.im = Image.new(image.mode, (tags[Tag.ImageWidth], tags[Tag.ImageLength])).im
    elif format == "jpeg":
        if grey:
            image.draft("L", None)  # Decodes the luma plane alone.
        if image.mode == "L":
            return _read_grey_jpeg(image)
    return from_pillow(image)


def _read_grey_jpeg(image: Image.Image) -> Pixels:
    """Decode straight into the array, since this is the floor under every score."""
    pixels = np.empty((image.height, image.width), np.uint8)
    image.im = Image.frombuffer("L", image.size, pixels, "raw", "L", 0, 1).im
    image.load()
    return _oriented(pixels, image.getexif().get(Tag.Orientation))


def from_pillow(image: Image.Image) -> Pixels:
    check_size(*image.size)
    aspect = _pixel_aspect(image)
    if aspect != 1 and image.getexif().get(Tag.Orientation) in (5, 6, 7, 8):
        aspect = 1 / aspect
    image.load()  # Turns a TIFF upright and drops its tag.
    orientation = image.getexif().get(Tag.Orientation)
    if not image.mode.startswith(("I", "F")):
        mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
        mode += "A" if image.has_transparency_data else ""
        image = image if image.mode == mode else image.convert(mode)
    pixels = _oriented(from_array(_samples(image)), orientation)
    if aspect == 1:
        return pixels
    height, width = pixels.shape[:2]
    size = round(width * max(1, 1 / aspect)), round(height * max(1, aspect))
    check_size(*size)
    return cast(Pixels, cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR))


def _samples(image: Image.Image) -> NDArray[Any]:
    """Pillow leaves deep grey TIFFs as stored, even with 12 bits or with zero for white."""
    samples = np.array(image)
    if image.format == "TIFF" and image.mode.startswith("I;16"):
        tags = image.tag_v2  # type: ignore[attr-defined]
        samples <<= 16 - tags[Tag.BitsPerSample][0]
        return ~samples if tags.get(Tag.PhotometricInterpretation) == 0 else samples
    return samples


def _pixel_aspect(image: Image.Image) -> float:
    """A stored pixel's height over its width. Only a fax's resolution tags are believed."""
    across, down = map(float, image.info.get("dpi") or image.info.get("resolution") or (1, 1))
    if (image.format != "TIFF" and image.mode != "1") or not (across > 0 and down > 0):
        return 1
    return across / down if 1.2 < max(across / down, down / across) < 4.5 else 1


def _oriented(pixels: Pixels, exif_orientation: object) -> Pixels:
    if exif_orientation in (5, 6, 7, 8):
        pixels = cast(Pixels, cv2.transpose(pixels))
    for orientations, axis in (((2, 6), 1), ((3, 7), -1), ((4, 8), 0)):
        if exif_orientation in orientations:
            return cast(Pixels, cv2.flip(pixels, axis, dst=pixels))
    return pixels
