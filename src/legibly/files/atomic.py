"""Files that appear whole or not at all: each is written as a draft, which then takes its name."""

import errno
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from legibly.errors import FatalError, explain
from legibly.files.reading import fingerprint
from legibly.storage import Location, draft_folder, replace


@contextmanager
def stopping_on_full_disk() -> Iterator[None]:
    """A disk that takes no more is no fault of the page or the method at hand."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
            raise FatalError(explain(error)) from error
        raise


@contextmanager
def draft_of(path: Location) -> Iterator[Path]:
    """The name of a hidden local file, which is gone when the block ends."""
    folder = draft_folder(path)
    draft = folder / f"{_draft_prefix()}{os.getpid()}-{os.urandom(8).hex()}.part"
    with stopping_on_full_disk():
        try:
            folder.mkdir(parents=True, exist_ok=True)
            sweep_drafts(folder.absolute())
            yield draft
        except OSError as error:
            if error.filename in (None, str(draft)):
                error.filename = str(path)
            raise
        finally:
            with suppress(OSError):
                draft.unlink()


def write_atomic(path: Location, data: bytes | str) -> None:
    """Replace `path` in one step. For the product's own state; results use `write_output`."""
    with draft_of(path) as draft:
        draft.write_bytes(as_bytes(data))
        replace(draft, path)


def as_bytes(data: bytes | str) -> bytes:
    # File names that are not UTF-8 go back out as the bytes they came from.
    return data.encode(errors="surrogateescape") if isinstance(data, str) else data


@lru_cache(maxsize=1)
def _draft_prefix() -> str:
    return f".legibly-{fingerprint(platform.node())[:8]}-"


@lru_cache(maxsize=1024)
def sweep_drafts(folder: Path) -> None:
    """Remove what processes on this machine were writing when they were killed."""
    for draft in folder.glob(f"{_draft_prefix()}[0-9]*-*.part"):
        import psutil

        with suppress(OSError, ValueError):
            if not psutil.pid_exists(int(draft.name.split("-")[2])):
                draft.unlink()
