"""The output folder: photos, a record of each, and the metadata.csv that is made from those."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from legibly.capture.plan import COLUMNS, Shot
from legibly.dataset import Row, table_text
from legibly.errors import InputError, UsageError
from legibly.files import RECEIPTS, OutputFolder, fingerprint, write_atomic

_VERSION = 1
_TABLE = "metadata.csv"
_TABLE_EVERY_S = 10


class Album:
    """A shot is done once its photo is on disk with a receipt that names its record.

    The record is written first, so a crash at any moment leaves a shot either whole or still to
    take. `setups` fingerprints, by document, whatever else decides a photo.
    """

    def __init__(
        self, root: Path, rig: str, setups: Mapping[int, str], inputs: Iterable[Path] = ()
    ) -> None:
        self.folder = OutputFolder(root, inputs)
        self._rig, self._setups = rig, setups
        self._shelf = root / RECEIPTS / "shots"
        self._records: dict[str, dict[str, Any]] = {}
        self._order: dict[str, int] = {}
        self._table_written = time.monotonic()

    def open(self, plan: Sequence[Shot]) -> None:
        """Find what is done. Refuses, before any work, to replace or mix with anything else."""
        if self.folder.check(_TABLE) and not self._shelf.is_dir():
            raise UsageError(f"{self.folder.root} holds another dataset. Choose another folder.")
        self._order = {shot.file_name: index for index, shot in enumerate(plan)}
        for path in self._shelf.glob("*.json"):
            record = _read_record(path)
            name, document = record["row"]["file_name"], int(record["row"]["document"])
            if not self.folder.has(name, fingerprint(record)):
                continue
            if (
                record["row"]["rig"] != self._rig
                or record["setup"] not in ("", self._setups.get(document, record["setup"]))
                or (name in self._order and record["request"] != _request(plan[self._order[name]]))
            ):
                raise UsageError(
                    f"{self.folder.root} holds shots from another rig, protocol, seed, set of "
                    "pages or --documents. Repeat the command that took them, or choose another "
                    "folder."
                )
            self._records[name] = record
        for name in self._order.keys() - self._records.keys():
            self.folder.check(name)

    def __contains__(self, file_name: str) -> bool:
        return file_name in self._records

    def add(self, shot: Shot, jpeg: bytes, read_back: Row) -> None:
        row = shot.row() | {"transcription": None, "rig": self._rig}
        record = {
            "version": _VERSION,
            "request": _request(shot),
            "setup": self._setups.get(shot.document, ""),
            "row": row | ({"source": shot.source} if shot.source else {}) | read_back,
        }
        write_atomic(self._shelf / f"{fingerprint(shot.file_name)}.json", json.dumps(record))
        self.folder.write(shot.file_name, jpeg, fingerprint(record))
        self._records[shot.file_name] = record
        if time.monotonic() - self._table_written > _TABLE_EVERY_S:
            with suppress(PermissionError):  # On Windows, a spreadsheet may have it open.
                self.write_table()

    def write_table(self) -> None:
        """Every shot in the folder, in the plan's order. No row points to a missing file."""
        names = sorted(self._records, key=lambda name: (self._order.get(name, -1), name))
        rows = [self._with_links(self._records[name]["row"]) for name in names]
        if rows:
            columns = dict.fromkeys([*COLUMNS, *(column for row in rows for column in row)])
            self.folder.write(_TABLE, table_text(rows, list(columns)))
        self._table_written = time.monotonic()

    def _with_links(self, row: Row) -> Row:
        truth = transcription_name(int(row["document"]))
        return row | {
            "reference": row["reference"] if row["reference"] in self else None,
            "transcription": truth if (self.folder.root / truth).is_file() else None,
        }


def _request(shot: Shot) -> str:
    """What was asked for. A category or the wording of a prompt does not change a photo."""
    return fingerprint(shot.row() | {"category": None}, shot.motion and shot.motion.model_dump())


def transcription_name(document: int) -> str:
    return f"Ground_truth/page_{document}.txt"


def _read_record(path: Path) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
    except ValueError:
        raise InputError(f"{path} is damaged. Delete it to take its shot again.") from None
    if record.get("version") != _VERSION:
        raise InputError(f"{path} was written by another version of legibly")
    return record
