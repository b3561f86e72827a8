"""The pages that a streaming command works on."""

import sys
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from legibly.dataset import Page
from legibly.dataset.dataset import input_pages, is_a_list
from legibly.errors import InputError
from legibly.files import RECEIPTS
from legibly.paths import is_remote


def pages_to_do(inputs: Sequence[Path], skip: Path | None = None) -> Iterator[Page]:
    """A folder without images is a mistake, unless an earlier step had nothing to put in it."""
    pages = input_pages(inputs, skip)
    first = list(islice(pages, 1))
    if not (first or is_a_list(inputs) or all((path / RECEIPTS).is_dir() for path in inputs)):
        raise InputError(f"there are no images in {', '.join(map(str, inputs))}")
    return chain(first, pages)


def pages_for_bar(inputs: Sequence[Path], skip: Path | None = None) -> int | None:
    """Counting walks the inputs a second time, which only a bar is worth, and only on a disk."""
    if not sys.stderr.isatty() or any(map(is_remote, inputs)):
        return None
    return sum(1 for _ in input_pages(inputs, skip))
