"""A dataset: a table with one row a page, and the folder that its paths start from."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from pathlib import Path, PurePosixPath

from legibly.dataset.layouts import published_rows
from legibly.dataset.pages import Count, Page, Stems, count_or_explain, find_pages, page_stem
from legibly.dataset.table import TABLES, Row, Table, read_table
from legibly.errors import InputError
from legibly.image import SUFFIXES
from legibly.paths import as_path, look_ahead

_Key = tuple[str, int]

_UNTIDY_PATH = re.compile(r"\\|//|\./|/\.?$")
_SUMMARY_ROW = re.compile(r"(grand )?totals?|sum|mean|average|median", re.IGNORECASE)


@dataclass(frozen=True)
class Dataset:
    root: Path
    table: Table

    def pages(self, locate: Callable[[Row], Path] | None = None) -> Iterator[Page]:
        """One page a row, each with a stem of its own that stays inside any output folder."""
        stems, count_once, rows = Stems(), cache(count_or_explain), self.table.rows

        def examine(row: Row) -> tuple[Path, Count]:
            path = locate(row) if locate else self.path(row["file_name"])
            return path, count_once(path)

        for row, (path, (count, error)) in zip(
            rows, look_ahead(examine, rows, self.root), strict=True
        ):
            name, number = row["file_name"], row.get("page") or 1
            if count > 1 and not row.get("page"):
                error = f"{path} has {count} pages: say which is meant in a `page` column"
            inside = "/".join(part for part in name.replace(":", "").split("/") if part.strip("."))
            sideways = str(row.get("sideways")).lower() in ("true", "yes", "1")
            stem = stems.of_page(inside, number, count)
            yield Page(path, name, stem, number, count, error, sideways)

    def page(self, row: Row) -> Page:
        return next(Dataset(self.root, replace(self.table, rows=[row])).pages())

    def path(self, cell: str) -> Path:
        """The file that a cell names. Tables made on Windows or a Mac spell names their way."""
        name = cell.replace("\\", "/")
        spellings = (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
        paths = [self.root / spelling for spelling in dict.fromkeys([*spellings, cell])]
        return next(filter(Path.exists, paths), paths[0]) if len(paths) > 1 else paths[0]

    def transcription(self, row: Row, page: Page | None = None) -> Path | None:
        """The row's `transcription`, or else `<stem>.gt.txt` or `<stem>.txt` beside the image."""
        if row.get("transcription"):
            return self.path(row["transcription"])
        page = page or self.page(row)
        stem = page_stem(page.path.stem, page.number, page.count)
        beside = (page.path.with_name(stem + suffix) for suffix in (".gt.txt", ".txt", ".TXT"))
        return next((path for path in beside if path.is_file()), None)

    def transcribed_pages(self) -> Iterator[tuple[Page, Path | None]]:
        """One page a row, with its transcription."""
        pairs = zip(self.table.rows, self.pages(), strict=True)
        return look_ahead(lambda pair: (pair[1], self.transcription(*pair)), pairs, self.root)

    def has_transcriptions(self) -> bool:
        return any(transcription for _, transcription in self.transcribed_pages())

    def join(self, other: Table) -> "Dataset":
        """Add the columns of another table, matched on `file_name` and `page`.

        Names match even if one side starts from a folder higher up. A column that is here already
        with other values arrives as `<the other table's stem>.<column>`.
        """
        theirs = _by_key(_with_clean_keys(other))
        matches = _match([_key(row) for row in self.table.rows], theirs)
        if not any(matches):
            raise InputError(f"{other.name}: none of its file names is in the dataset")
        columns, rows = list(self.table.columns), [dict(row) for row in self.table.rows]
        for column in other.columns:
            if column in ("file_name", "page"):
                continue
            name = self.table.find(column) or column
            cells = [match.get(column, "") for match in matches]
            pairs = list(zip(rows, cells, strict=True))
            if any(cell and row.get(name) not in (None, "", cell) for row, cell in pairs):
                name = f"{Path(other.name).stem}.{column}"
            if name not in columns:
                columns.append(name)
            for row, cell in pairs:
                row[name] = cell or row.get(name, "")
        return Dataset(self.root, Table(columns, rows, self.table.name))


def open_dataset(path: str | Path, joins: Iterable[Path] = ()) -> Dataset:
    """Open a table, a folder with a `metadata` table, a published set, or plain images."""
    path = as_path(path)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    root = path if path.is_dir() else path.parent
    if table_path := _table_of(path):
        table = _with_clean_keys(read_table(table_path))
        _by_key(table)
    else:
        rows = (published_rows(path) if path.is_dir() else []) or [
            {"file_name": page.name, "page": page.number} for page in find_pages([path])
        ]
        table = Table(list(rows[0]) if rows else [], rows, str(path))
    if not table.rows:
        raise InputError(f"{path}: there are no pages in it")
    return reduce(Dataset.join, map(read_table, joins), Dataset(root, table))


def input_pages(
    inputs: Iterable[str | os.PathLike[str]], skip: Path | None = None
) -> Iterator[Page]:
    """As `find_pages`, but a lone table gives the pages that it lists, which may be none.

    A table from `score` may lie anywhere: its `file` column has the paths as they were given.
    """
    paths = [as_path(each) for each in inputs]
    if not is_a_list(paths):
        return find_pages(paths, skip)
    listed = Dataset(paths[0].parent, _with_clean_keys(read_table(paths[0])))
    if {"file", "score"} <= set(listed.table.columns):
        return listed.pages(lambda row: as_path(row["file"], probe=False))
    return listed.pages()


def is_a_list(inputs: Sequence[Path]) -> bool:
    return len(inputs) == 1 and inputs[0].suffix.lower() in TABLES and inputs[0].is_file()


def find_listed_pages(inputs: Iterable[str | Path]) -> Iterator[Page]:
    """As `find_pages`, but a lone folder with a `metadata` table gives just the table's rows."""
    paths = [as_path(each) for each in inputs]
    if len(paths) == 1 and paths[0].is_dir() and _table_of(paths[0]):
        return open_dataset(paths[0]).pages()
    return find_pages(paths)


def _table_of(path: Path) -> Path | None:
    if not path.is_dir():
        return None if path.suffix.lower() in SUFFIXES else path
    found = {each.name.lower(): each for each in path.glob("[mM]*")}
    return next((found[name] for suffix in TABLES if (name := f"metadata{suffix}") in found), None)


def _with_clean_keys(table: Table) -> Table:
    rows = []
    for index, row in enumerate(table.rows, start=1):
        if not row["file_name"]:
            raise InputError(f"{table.name}: data row {index} has no file_name")
        if _UNTIDY_PATH.search(name := row["file_name"]):
            name = str(PurePosixPath(name.replace("\\", "/")))
        rows.append(row | {"file_name": name})
    # Taken for a page, a spreadsheet's total would outweigh every other row in a correlation.
    while rows and _SUMMARY_ROW.fullmatch(rows[-1]["file_name"].rstrip(": ")):
        rows.pop()
    table = replace(table, rows=rows)
    if "page" in table.columns:
        for row, number in zip(rows, table.numbers("page"), strict=True):
            if row["page"] and not (number >= 1 and number.is_integer()):
                raise InputError(f'{table.name}: page "{row["page"]}" is not a count from 1')
            row["page"] = int(number) if row["page"] else None
    return table


def _key(row: Row) -> _Key:
    """As a table that has been saved and read again spells it."""
    name = row["file_name"].strip().replace("\\", "/")
    return unicodedata.normalize("NFC", name), row.get("page") or 1


def _by_key(table: Table) -> dict[_Key, Row]:
    rows: dict[_Key, Row] = {}
    for row in table.rows:
        if rows.setdefault(_key(row), row) is not row:
            raise InputError(f"{table.name}: {row['file_name']} has two rows for the same page")
    return rows


def _match(keys: list[_Key], theirs: dict[_Key, Row]) -> list[Row]:
    """Pair rows by whole names, or by the ends of names where those are unique on both sides."""
    if any(key in theirs for key in keys):
        return [theirs.get(key, {}) for key in keys]
    my_ends, their_ends = _unique_ends(keys), _unique_ends(list(theirs))
    pairs = {key: their_ends[key] for key in keys if key in their_ends}
    pairs |= {my_ends[key]: key for key in theirs if key in my_ends}
    return [theirs[pairs[key]] if key in pairs else {} for key in keys]


def _unique_ends(keys: list[_Key]) -> dict[_Key, _Key]:
    owners: dict[_Key, list[_Key]] = {}
    for name, page in keys:
        parts = name.split("/")
        for start in range(1, len(parts)):
            owners.setdefault(("/".join(parts[start:]), page), []).append((name, page))
    return {end: found[0] for end, found in owners.items() if len(found) == 1}
