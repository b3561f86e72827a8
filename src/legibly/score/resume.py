"""The results of a run so far, kept in the cache until it ends, so that a second run resumes."""

import pickle
import sqlite3
import time
from contextlib import suppress
from typing import Self

from legibly import __version__
from legibly.dataset import Page
from legibly.files import cache_folder, fingerprint
from legibly.score.result import Result

Stamped = tuple[str, Result]
"""A result, with the `stamp` that its file had."""

_SAVE_EVERY_S = 1.0
_ABANDONED_S = 30 * 24 * 3600


class Checkpoint:
    """Only saves time, so a full disk or a damaged file does not stop the run.

    `job` is whatever tells this run from others. A run of under a second writes nothing.
    """

    def __init__(self, *job: object):
        self._name = f"{fingerprint(__version__, job)}.sqlite"
        self._unsaved: list[tuple[str, bytes]] = []
        self._saved_at = time.monotonic()
        self._database: sqlite3.Connection | None = None
        self._resuming = False

    def __enter__(self) -> Self:
        with suppress(OSError):
            for each in cache_folder("unfinished").iterdir():
                if each.stat().st_mtime < time.time() - _ABANDONED_S:
                    each.unlink()
            self._resuming = (cache_folder("unfinished") / self._name).exists()
        return self

    def earlier(self, page: Page) -> Stamped | None:
        if self._resuming:
            with suppress(sqlite3.Error, OSError):
                query = "SELECT result FROM results WHERE page = ?"
                for (stored,) in self._open().execute(query, [_key(page)]):
                    return pickle.loads(stored)  # type: ignore[no-any-return]
        return None

    def keep(self, page: Page, stamped: Stamped) -> None:
        self._unsaved.append((_key(page), pickle.dumps(stamped)))
        if time.monotonic() > self._saved_at + _SAVE_EVERY_S:
            with suppress(sqlite3.Error, OSError), self._open() as database:
                database.executemany("REPLACE INTO results VALUES (?, ?)", self._unsaved)
            self._unsaved, self._saved_at = [], time.monotonic()

    def __exit__(self, unfinished: object, *_: object) -> None:
        if self._database:
            self._database.close()
        if not unfinished:
            with suppress(OSError):
                (cache_folder("unfinished") / self._name).unlink()

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self._database = sqlite3.connect(cache_folder("unfinished") / self._name)
            self._database.execute("CREATE TABLE IF NOT EXISTS results (page PRIMARY KEY, result)")
        return self._database


def _key(page: Page) -> str:
    return f"{str(page.path)!a} {page.number}"
