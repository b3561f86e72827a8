"""From the files and folders that a user names to single pages, lazily and in natural order."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import cast

import cv2
from natsort import natsort_keygen, ns

from legibly.errors import InputError, explain
from legibly.image import SUFFIXES, Pixels, count_pages, image_format, read_image
from legibly.image.formats import HEAD_BYTES

natural_key = natsort_keygen(alg=ns.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Page:
    """One page of one file: small, so that it travels to a worker, which reads the pixels."""

    path: Path
    name: str
    """The `file_name`: the path below the folder that was named, with forward slashes."""
    stem: str
    """What to call this page's results: `name` without its suffix, numbered if need be."""
    number: int = 1
    count: int = 1
    error: str | None = None
    """Why the page cannot be read, if that is known already."""
    sideways: bool = False

    def read(self, *, grey: bool = False) -> Pixels:
        if self.error:
            raise InputError(self.error)
        pixels = read_image(self.path, self.number, grey=grey)
        if self.sideways and pixels.shape[1] > pixels.shape[0]:
            return cast(Pixels, cv2.rotate(pixels, cv2.ROTATE_90_CLOCKWISE))
        return pixels


class Stems:
    """Gives each page a stem of its own, so that the results of a.jpg and a.png do not collide."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def of_page(self, name: str, number: int, count: int) -> str:
        stem, suffix = os.path.splitext(name)  # noqa: PTH122 (keeps the folders)
        return self.claim(page_stem(stem, number, count), suffix[1:])

    def claim(self, stem: str, suffix: str = "") -> str:
        wishes = [stem, f"{stem}_{suffix}"] if suffix else [stem]
        candidates = chain(wishes, (f"{stem}_{copy}" for copy in count(2)))
        free = next(each for each in candidates if each.casefold() not in self._taken)
        self._taken.add(free.casefold())
        return free


def page_stem(stem: str, number: int, count: int) -> str:
    return f"{stem}_p{number:03}" if count > 1 else stem


def find_pages(
    inputs: Iterable[str | os.PathLike[str]], skip: Path | None = None
) -> Iterator[Page]:
    """Every page of the named files, and of the images in and below the named folders.

    Hidden files, files that are not images and the folder `skip` are left out. What cannot be
    read is still a page, whose `read` says why. Of several folders, each keeps its own name.
    """
    paths = [Path(each) for each in inputs]
    stems, folders = Stems(), Stems()
    for path in paths:
        if not path.is_dir():
            yield from _pages_of(path, path.name, stems)
            continue
        prefix = folders.claim(path.resolve().name) if len(paths) > 1 else ""
        yield from _walk(path, PurePosixPath(prefix), {skip.resolve()} if skip else set())


def _walk(folder: Path, prefix: PurePosixPath, closed: set[Path]) -> Iterator[Page]:
    closed = closed | {folder.resolve()}  # A link back to a parent would never end.
    try:
        names = sorted(name for name in os.listdir(folder) if name[0] != ".")  # noqa: PTH208
    except OSError as error:
        yield Page(folder, str(prefix), str(prefix), error=explain(error))
        return
    stems = Stems()
    for name in sorted(names, key=natural_key):
        path = folder / name
        if path.is_dir():
            if path.resolve() not in closed and name != "__MACOSX":
                yield from _walk(path, prefix / name, closed)
        elif path.suffix.lower() in SUFFIXES or _holds_an_image(path):
            yield from _pages_of(path, str(prefix / name), stems)


def _holds_an_image(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as stream:
        return image_format(stream.read(HEAD_BYTES)) is not None


def _pages_of(path: Path, name: str, stems: Stems) -> Iterator[Page]:
    total, error = count_or_explain(path)
    for number in range(1, total + 1):
        yield Page(path, name, stems.of_page(name, number, total), number, total, error)


def count_or_explain(path: Path) -> tuple[int, str | None]:
    """A file's page count, or 1 and the reason why it cannot be read."""
    try:
        return count_pages(path), None
    except InputError as error:
        return 1, str(error)
