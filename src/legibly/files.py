"""Reading text, and writing files atomically without ever replacing somebody else's."""

import errno
import hashlib
import os
import platform
import secrets
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path, PurePath
from typing import BinaryIO

import platformdirs
import webencodings

from legibly.errors import Halt, InputError, UsageError, explain
from legibly.paths import as_path, is_remote, open_binary, upload

RECEIPTS = ".legibly"


def read_bytes(path: Path) -> bytes:
    try:
        with open_binary(path) as stream:
            return stream.read()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, or of a UTF-16 file that starts with its byte order mark."""
    try:
        text: str = webencodings.decode(read_bytes(path), "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}: line {line} is not UTF-8, and older encodings cannot be told apart safely. "
            "Save the file as UTF-8."
        ) from error
    if "\0" in text:
        raise InputError(f"{path}: binary, or UTF-16 without a byte order mark. Save it as UTF-8.")
    return text


def fingerprint(*parts: object) -> str:
    """A short hash of buffers (bytes, contiguous arrays) and of values with a stable `repr`."""
    digest = hashlib.sha256()
    for part in parts:
        try:
            view = memoryview(part)  # type: ignore[arg-type]
        except TypeError:
            view = memoryview(ascii(part).encode())
        digest.update(repr(view.shape).encode())
        digest.update(view if view.c_contiguous else view.tobytes())
    return digest.hexdigest()[:32]


def cache_folder(name: str) -> Path:
    """A folder in the user's cache (or in $LEGIBLY_CACHE) that only the user can read."""
    folder = Path(os.environ.get("LEGIBLY_CACHE") or platformdirs.user_cache_path("legibly")) / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """A hidden local file, which takes the place of `path` if the block ends well."""
    folder = Path(tempfile.gettempdir()) if is_remote(path) else path.parent
    draft = folder / f"{_draft_prefix()}{os.getpid()}-{secrets.token_hex(8)}.part"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _sweep_drafts(folder)
        yield draft
        upload(draft, path) if is_remote(path) else draft.replace(path)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
            raise Halt(explain(error)) from error
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def _draft_prefix() -> str:
    return f".legibly-{fingerprint(platform.node())[:8]}-"


@lru_cache(maxsize=1024)
def _sweep_drafts(folder: Path) -> None:
    """Remove what processes on this machine were writing when they were killed."""
    for draft in folder.glob(f"{_draft_prefix()}[0-9]*-*.part"):
        import psutil

        with suppress(OSError, ValueError):
            if not psutil.pid_exists(int(draft.name.split("-")[2])):
                draft.unlink()


def write_atomic(path: Path, data: bytes | str) -> None:
    """Replace `path` in one step. For the product's own state; results use `write_output`."""
    with _draft_of(path) as draft:
        draft.write_bytes(_as_bytes(data))


def _as_bytes(data: bytes | str) -> bytes:
    # File names that are not UTF-8 go back out as the bytes they came from.
    return data.encode(errors="surrogateescape") if isinstance(data, str) else data


class OutputFolder:
    """A folder of results. It may hold other people's files, which are never replaced.

    Each write leaves a receipt in the hidden `.legibly` folder, named after the file's name and
    content. So a file that the user has edited counts as theirs, and many processes can write at
    once without a lock. The receipt holds the *recipe*, a fingerprint of what the file was made
    from, which lets a second run skip finished work.
    """

    def __init__(self, root: Path, inputs: Iterable[Path] = (), receipts: Path | None = None):
        self.root = as_path(root)
        self._receipts = receipts or self.root / RECEIPTS
        # This object travels to workers with every page, so it keeps only the inputs at risk.
        inside = _place(self.root)
        self._inputs = {each for each in map(_place, inputs) if each.is_relative_to(inside)}
        if inside in self._inputs:
            raise UsageError(f"{root} is also an input. Choose another folder for the results.")
        if self.root.is_file():
            raise UsageError(f"{root} is a file, and a folder is needed.")

    def has(self, name: str, recipe: str) -> bool:
        """Whether `name` is there, untouched, and was made from this recipe."""
        return self.recipe_of(name) == recipe

    def recipe_of(self, name: str) -> str | None:
        receipt = self._receipt(name, self.root / name)
        content = _content(receipt) if receipt else None
        return None if content is None else content.decode()

    def check(self, name: str) -> Path | None:
        """Refuse a name that must not be written. Gives the receipt of the file there now."""
        path = self.root / name
        if self._inputs and not self._inputs.isdisjoint([_place(path), *_place(path).parents]):
            raise UsageError(f"{path} is also an input. Choose another name for the result.")
        if not is_remote(path) and path.is_dir():
            raise UsageError(f"{path} is a folder, and a file name is needed.")
        receipt = self._receipt(name, path)
        if receipt and _content(receipt) is None and path.stat().st_size:
            raise UsageError(
                f"{path} exists, and legibly did not write it as it is now. "
                "Move it away or choose another name."
            )
        return receipt

    @contextmanager
    def open(self, name: str, recipe: str = "") -> Iterator[BinaryIO]:
        """Stream into `name`, which appears whole or not at all."""
        with _draft_of(self.root / name) as draft:
            stream = draft.open("wb")
            try:
                yield stream
            except BaseException:
                with suppress(OSError):  # On a full disk this fails too, and would hide the cause.
                    stream.close()
                raise
            stream.close()
            # Last, since the user may save a file during a long job.
            old_receipt = self.check(name)
            receipt = self._receipt(name, draft)
            assert receipt is not None
            write_atomic(receipt, recipe)
        if old_receipt and old_receipt != receipt:
            old_receipt.unlink(missing_ok=True)

    def write(self, name: str, data: bytes | str, recipe: str = "") -> Path:
        with self.open(name, recipe) as stream:
            stream.write(_as_bytes(data))
        return self.root / name

    def _receipt(self, name: str, content: Path) -> Path | None:
        if is_remote(content) or content.is_file():
            with suppress(FileNotFoundError), open_binary(content) as stream:
                digest = hashlib.file_digest(stream, "sha256").digest()  # type: ignore[call-overload]
                return self._receipts / fingerprint(name, digest)
        return None


def _place(path: Path) -> PurePath:
    """In a form in which local and remote paths can be compared."""
    return PurePath(str(as_path(path).resolve()))


def _content(path: Path) -> bytes | None:
    with suppress(FileNotFoundError), open_binary(path) as stream:
        return stream.read()
    return None


def _lone_files(path: Path, inputs: Iterable[Path] = ()) -> OutputFolder:
    """Receipts for single local results live in the cache, so as not to litter a working folder."""
    files = [each for each in map(as_path, inputs) if not each.is_dir()]
    receipts = (
        None
        if is_remote(path)
        else cache_folder("receipts") / fingerprint(str(path.resolve().parent))
    )
    return OutputFolder(path.resolve().parent, files, receipts)


def check_output(path: Path | None, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a result file that is an input or somebody else's."""
    if path is not None:
        if path.is_dir():
            raise UsageError(f"{path} is a folder, and a file name is needed.")
        _lone_files(path, inputs).check(path.resolve().name)


def check_outputs(output: Path | None, report: Path | None, inputs: Sequence[Path]) -> None:
    if output and report and _place(output) == _place(report):
        raise UsageError(f"-o and --report both name {output}")
    for path in (output, report):
        check_output(path, inputs)


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """Stream one result file, under the rules of `OutputFolder`. Devices and pipes work too."""
    if path.is_char_device() or path.is_fifo():
        with path.open("wb") as device:
            yield device
    else:
        with _lone_files(path).open(path.resolve().name) as stream:
            yield stream


def write_output(path: Path, data: bytes | str) -> None:
    with open_output(path) as stream:
        stream.write(_as_bytes(data))
