"""Joining tables on `file_name` and `page`, even if their names start from different folders."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from legibly.dataset.table import KNOWN_COLUMNS, Row, Table, plain
from legibly.errors import InputError

_Key = tuple[str, int]

_PLACES = ("file_name", "page", "scored_path")


def joined(table: Table, others: Sequence[Table], folders: Sequence[str]) -> Table:
    """`folders` lead to the one that the names of `table` start from.

    A column that `table` has with other values, or that two of `others` have, arrives as
    `<its table's stem>.<column>`: neither must pass for the other.
    """
    result = Table(list(table.columns), [dict(row) for row in table.rows], table.name)
    keys = [_key(row) for row in table.rows]
    offered = Counter(plain(column) for other in others for column in other.columns)
    for other in others:
        matches = _match(keys, by_key(other), folders)
        if not any(matches):
            raise InputError(f"{other.name}: none of its file names is in the dataset")
        for column in (each for each in other.columns if each not in _PLACES):
            name = result.find(column) or column
            pairs = [
                (row, match.get(column, ""))
                for row, match in zip(result.rows, matches, strict=True)
            ]
            is_contested = offered[plain(column)] > 1 and column not in KNOWN_COLUMNS
            if is_contested or any(
                cell and row.get(name) not in (None, "", cell) for row, cell in pairs
            ):
                name = f"{Path(other.name).stem}.{column}"
                if result.find(name):  # Tables of one name, as `ocr` writes them.
                    name = f"{other.name.rpartition('.')[0]}.{column}"
            if name not in result.columns:
                result.columns.append(name)
            for row, cell in pairs:
                row[name] = cell or row.get(name, "")
    return result


def by_key(table: Table) -> dict[_Key, Row]:
    rows: dict[_Key, Row] = {}
    for row in table.rows:
        if rows.setdefault(_key(row), row) is not row:
            raise InputError(f"{table.name}: {row['file_name']} has two rows for the same page")
    return rows


def _key(row: Row) -> _Key:
    """As a table that has been saved and read again spells it."""
    name = row["file_name"].strip().replace("\\", "/")
    return unicodedata.normalize("NFC", name), row.get("page") or 1


def _match(keys: list[_Key], theirs: dict[_Key, Row], folders: Sequence[str]) -> list[Row]:
    """The way of pairing names that pairs most of them. Of equals, the first here."""
    ways = []
    for depth in range(len(folders) - 1, -1, -1):  # Their names start from a folder higher up.
        prefix = "".join(f"{folder}/" for folder in folders[len(folders) - depth :])
        ways.append({key: other for key in keys if (other := (prefix + key[0], key[1])) in theirs})
    if len(max(ways, key=len)) < min(len(keys), len(theirs)):
        below: defaultdict[str, dict[_Key, _Key]] = defaultdict(dict)  # Or from one lower down.
        for key in keys:
            for prefix, end in _ends(key):
                if end in theirs:
                    below[prefix][key] = end
        sizes = Counter(map(len, below.values()))
        ways += [way for way in below.values() if sizes[len(way)] == 1]
        my_ends, their_ends = _unique_ends(keys), _unique_ends(list(theirs))
        by_ends = {key: their_ends[key] for key in keys if key in their_ends}
        ways.append(by_ends | {my_ends[key]: key for key in theirs if key in my_ends})
    best = max(ways, key=len)
    return [theirs[best[key]] if key in best else {} for key in keys]


def _ends(key: _Key) -> Iterator[tuple[str, _Key]]:
    """Each way to cut folders off the front of a name."""
    parts = key[0].split("/")
    for start in range(1, len(parts)):
        yield "/".join(parts[:start]), ("/".join(parts[start:]), key[1])


def _unique_ends(keys: list[_Key]) -> dict[_Key, _Key]:
    owners = defaultdict(list)
    for key in keys:
        for _, end in _ends(key):
            owners[end].append(key)
    return {end: found[0] for end, found in owners.items() if len(found) == 1}
