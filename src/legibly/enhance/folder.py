"""Enhances many pages into a folder, and takes up where an earlier run stopped."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from PIL.PngImagePlugin import PngImageFile

from legibly import __version__, batch
from legibly.dataset import Page
from legibly.enhance.pipeline import enhance
from legibly.files import OutputFolder, fingerprint
from legibly.image import encode

COLUMNS = ("file_name", "page", "output", "steps", "error")
_STEPS_KEY = "legibly enhance 1"
_PNG_HEADER_BYTES = 33


def enhance_pages(
    pages: Iterable[Page], folder: OutputFolder, colour: bool = False, jobs: int | None = None
) -> Iterator[dict[str, Any]]:
    """Write `<stem>.png` for each page, and yield its row of `COLUMNS`."""
    for page, steps in batch.run(partial(_write, folder, colour), pages, jobs=jobs):
        row = dict.fromkeys(COLUMNS) | {"file_name": page.name, "page": page.number}
        if isinstance(steps, batch.Failure):
            yield row | {"error": steps.message}
        else:
            yield row | {"output": str(folder.root / f"{page.stem}.png"), "steps": steps}


def _write(folder: OutputFolder, colour: bool, page: Page) -> str:
    name, pixels = f"{page.stem}.png", page.read(grey=not colour)
    recipe = fingerprint(__version__, pixels, colour)
    if folder.has(name, recipe):
        with PngImageFile(folder.root / name) as earlier:
            return str(earlier.info[_STEPS_KEY])
    folder.check(name)
    result = enhance(pixels, colour=colour)
    steps = " ".join(result.steps)
    folder.write(name, _with_text(encode(result.pixels, "png"), _STEPS_KEY, steps), recipe)
    return steps


def _with_text(png: bytes, key: str, text: str) -> bytes:
    """Add a text chunk. Pillow would, but it encodes several times slower than OpenCV."""
    chunk = f"tEXt{key}\0{text}".encode()
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return png[:_PNG_HEADER_BYTES] + framed + png[_PNG_HEADER_BYTES:]
