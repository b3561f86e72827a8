"""The pixel type and the few operations that everything needs."""

from typing import Any, Literal, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from legibly.errors import InputError, LimitError

Pixels = NDArray[np.uint8]
"""Height x width (grey) or height x width x 3 (RGB); 0 is black and 255 white."""

MAX_PIXELS = 300_000_000
PAST_THE_LIMIT = f"past the limit of {MAX_PIXELS // 10**6} megapixels"


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise LimitError(f"{width} x {height} pixels is {PAST_THE_LIMIT}")
    if not width or not height:
        raise InputError("the image has no pixels")


def from_array(array: NDArray[Any]) -> Pixels:
    """Grey or RGB bytes from grey, RGB or either with alpha, which is laid over white.

    16-bit values span 0 to 65535. Floats span 0 to 1, or 0 to 255 if any is over 1.5.
    """
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or not 1 <= channels <= 4 or array.dtype.kind not in "buif":
        raise InputError(f"{array.dtype} of shape {array.shape} is not a grey, RGB or RGBA image")
    check_size(array.shape[1], array.shape[0])
    if array.dtype != np.uint8:
        array = _as_bytes(array)
    if channels in (2, 4):
        ink = cv2.multiply(255 - array[..., :-1], array[..., [-1] * (channels - 1)], scale=1 / 255)
        array = 255 - ink
    return np.ascontiguousarray(array if channels > 2 else array.reshape(array.shape[:2]))


def _as_bytes(array: NDArray[Any]) -> Pixels:
    peak = float(array.max())
    if not np.isfinite(peak):
        raise InputError("some pixels are not finite numbers")
    if array.dtype.kind in "bf":
        white = 1 if peak <= 1.5 else 255
    else:
        white = 65535 if array.dtype.itemsize == 2 or peak > 255 else 255
    scaled = np.multiply(array, 255 / white, dtype=np.float32)
    return cast(Pixels, scaled.clip(0, 255, out=scaled).round(out=scaled).astype(np.uint8))


def to_grey(pixels: Pixels) -> Pixels:
    """Luma by ITU-R BT.601, as in a JPEG."""
    return pixels if pixels.ndim == 2 else cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def shrink(pixels: Pixels, longest_side: int) -> Pixels:
    """Reduce by area averaging until the longest side fits. Never enlarges."""
    height, width = pixels.shape[:2]
    scale = longest_side / max(height, width)
    if scale >= 1:
        return pixels
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cast(Pixels, cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def encode(pixels: Pixels, format: Literal["png", "jpeg", "pnm"], quality: int = 90) -> bytes:
    """A file's bytes, without metadata. `quality` is for JPEG."""
    if pixels.ndim == 3:
        pixels = cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if format == "jpeg" else []
    encoded, data = cv2.imencode(f".{format}", pixels, options)
    if not encoded:
        raise LimitError(f"{pixels.shape[1]} x {pixels.shape[0]} pixels do not fit a {format} file")
    return data.tobytes()
