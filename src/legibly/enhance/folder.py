"""Enhances many pages into a folder, and takes up where an earlier run stopped."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from functools import partial

from PIL.PngImagePlugin import PngImageFile

from legibly import __version__, batch
from legibly.dataset import Page, Row
from legibly.enhance.pipeline import enhance
from legibly.errors import UsageError
from legibly.files import OutputFolder, fingerprint
from legibly.image import encode
from legibly.paths import open_binary

COLUMNS = ("file_name", "page", "output", "steps", "error")
_STEPS_KEY = "legibly enhance 1"
_PNG_HEADER_BYTES = 33


def enhance_pages(
    pages: Iterable[Page], folder: OutputFolder, colour: bool = False, jobs: batch.Jobs = None
) -> Iterator[tuple[Page, Row]]:
    """Write `<stem>.png` for each page, and yield it with its row of `COLUMNS`."""
    for page, steps in batch.run(partial(_write, folder, colour), pages, jobs=jobs):
        row = dict.fromkeys(COLUMNS) | {"file_name": page.name, "page": page.number}
        if isinstance(steps, batch.Failure):
            yield page, row | {"error": steps.message}
        else:
            yield page, row | {"output": str(folder.root / f"{page.stem}.png"), "steps": steps}


def _write(folder: OutputFolder, colour: bool, page: Page) -> str:
    name, pixels = f"{page.stem}.png", page.read(grey=not colour)
    origin = str(page.path.resolve())
    source, work = fingerprint(origin), fingerprint(__version__, pixels, colour)
    recipe, earlier_recipe = f"{source} {work}", folder.recipe_of(name)
    if earlier_recipe and earlier_recipe.endswith(work):
        with open_binary(folder.root / name, peek=True) as earlier:
            return str(PngImageFile(earlier).info[_STEPS_KEY])
    if origin == str((folder.root / name).resolve()):  # As a link can make it.
        raise UsageError(f"{page.path} is also an input. Choose another folder for the results.")
    if earlier_recipe and not earlier_recipe.startswith(source):
        raise UsageError(
            f"{folder.root / name} is the result of another file. "
            "Move it away, or choose another folder."
        )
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
