"""A folder of results, in which one record a file settles resuming, replacing and removing."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from legibly import storage
from legibly.errors import InputError, UsageError
from legibly.files import atomic
from legibly.files.reading import file_digest, input_digest
from legibly.files.records import RECORDS_FOLDER, VERSION, Record, Records, Source
from legibly.storage import Location, PathSource, as_path, is_safe_to_open, resolved

Row = dict[str, Any]

_ANY = Source()


class OutputFolder:
    """It may hold other people's files and other inputs' results, which are never replaced."""

    def __init__(
        self, root: PathSource, inputs: Iterable[PathSource] = (), records: Records | None = None
    ):
        self.root = as_path(root)
        self.records = records or Records(self.root / RECORDS_FOLDER)
        self._real_root, inside = self.root.resolve(), resolved(self.root)
        # This object travels to workers with every page, so it keeps only the inputs at risk.
        self._inputs = {
            each for each in map(resolved, map(as_path, inputs)) if each.is_relative_to(inside)
        }
        if inside in self._inputs:
            raise UsageError(f"{root} is also an input. Choose another folder for the results.")
        if self.root.is_file():
            raise UsageError(f"{root} is a file, and a folder is needed.")

    def place_of(self, path: Location) -> str:
        """An input's `Source.place`."""
        return storage.way_to(path, self._real_root)

    def input_at(self, place: str) -> Location:
        """The reverse of `place_of`."""
        return storage.follow_way(place, self._real_root)

    def source(self, command: str, path: Location) -> Source:
        """An input as it is now."""
        try:
            return Source(command, self.place_of(path), input_digest(path))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error

    def record(self, name: str) -> Record | None:
        """Of the file that is there now. None if there is none, or it is somebody else's."""
        digest = self._digest(name)
        return self.records.get(name, digest) if digest else None

    def has(self, name: str, recipe: str) -> bool:
        """Whether `name` is there, untouched, and was made from this recipe."""
        record = self.record(name)
        return record is not None and record.recipe == recipe

    def check(self, name: str, source: Source | None = None) -> Record | None:
        """Refuse a name that `source` must not write. Gives the record of the file there now."""
        path = self.root / name
        if self._inputs and not self._inputs.isdisjoint([resolved(path), *resolved(path).parents]):
            raise UsageError(f"{path} is also an input. Choose another name for the result.")
        if isinstance(path, Path) and path.is_dir():
            raise UsageError(f"{path} is a folder, and a file name is needed.")
        if not (digest := self._digest(name)):
            return None
        record = self.records.get(name, digest)
        if record is None and path.stat().st_size:
            raise UsageError(
                f"{path} exists, and legibly did not write it as it is now. "
                "Move it away or choose another name."
            )
        if record and source and not source.may_replace(record.source):
            other = record.source
            whose = "file" if other.command == source.command else f"command, {other.command}"
            raise UsageError(
                f"{path} is the result of another {whose}. Move it away, or choose another folder."
            )
        return record

    def make(
        self, name: str, source: Source, recipe: str, work: Callable[[], tuple[bytes | str, Row]]
    ) -> Row:
        """The row of `name`. `work` gives its content and its row, unless it is finished."""
        earlier = self.check(name, source)
        if earlier and earlier.recipe == recipe:
            if earlier.source != source:
                self.reassign(earlier, source)
            return earlier.row
        content, row = work()
        self.write(name, content, recipe, source, row)
        return row

    def write(
        self,
        name: str,
        data: bytes | str,
        recipe: str = "",
        source: Source = _ANY,
        row: Row | None = None,
    ) -> Location:
        with self.open(name, recipe, source, row) as stream:
            stream.write(atomic.as_bytes(data))
        return self.root / name

    @contextmanager
    def open(
        self, name: str, recipe: str = "", source: Source = _ANY, row: Row | None = None
    ) -> Iterator[BinaryIO]:
        """Stream into `name`, which appears whole or not at all."""
        with atomic.draft_of(self.root / name) as draft:
            stream = draft.open("wb")
            try:
                storage.keep_permissions(self.root / name, draft)
                yield stream
            except BaseException:
                with suppress(OSError):  # On a full disk this fails too, and would hide the cause.
                    stream.close()
                raise
            stream.close()
            self._claim(draft, Record(name, file_digest(draft), source, recipe, row or {}))

    def reassign(self, record: Record, source: Source) -> None:
        """For a result whose input has moved, or whose record of version 1 names none."""
        self.records.put(replace(record, source=source, version=VERSION))

    def remove(self, name: str, source: Source) -> bool:
        """Delete a stale result, if there is one that `source` could have replaced."""
        record = self.record(name)
        if record is None or not source.may_replace(record.source):
            return False
        (self.root / name).unlink(missing_ok=True)
        self.records.delete(record)
        return True

    def _claim(self, draft: Path, record: Record) -> None:
        """The check comes last, since the user or another run may save a file during the work."""
        name, path = record.name, self.root / record.name
        earlier = self.check(name, record.source)
        self.records.put(record)
        if earlier is None:
            if storage.create(draft, path):
                return
            earlier = self.check(name, record.source)
        storage.replace(draft, path)
        if earlier and earlier.digest != record.digest:
            self.records.delete(earlier)

    def _digest(self, name: str) -> str | None:
        path = self.root / name
        # A kill can leave the draft of a finished file, in a folder that needs no more writing.
        if isinstance(path, Path):
            atomic.sweep_drafts(path.parent.absolute())
        if is_safe_to_open(path):
            with suppress(FileNotFoundError):
                return file_digest(path)
        return None
