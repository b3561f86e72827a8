"""Tables as people and spreadsheets save them: CSV, TSV, JSON Lines and workbooks."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from legibly.errors import InputError, UsageError
from legibly.files import read_bytes, read_text
from legibly.paths import as_path

Row = dict[str, Any]

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLES = (".csv", ".tsv", ".jsonl", ".json", *WORKBOOKS)
KNOWN_COLUMNS = (
    *("file_name", "page", "document", "reference", "transcription"),
    *("distortion", "level", "sideways", "scored_path"),
)

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"}
# A byte of a file name that is not UTF-8, as Python holds it and as a CSV file spells it.
_STRAY_BYTE, _SPELLED_BYTE = re.compile("[\udc80-\udcff]"), re.compile("\ufffdx([89a-f][0-9a-f])")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


@dataclass(frozen=True)
class Table:
    """Rows of cells by column name. A cell read from a file is text, "" when empty."""

    columns: list[str]
    rows: list[Row]
    name: str = "the table"

    def find(self, name: str) -> str | None:
        """The column called `name`, whatever its letter case and spacing."""
        if name in self.columns:
            return name
        return next((each for each in self.columns if plain(each) == plain(name)), None)

    def column(self, name: str) -> list[Any]:
        if (found := self.find(name)) is None:
            raise UsageError(
                f'{self.name} has no column "{name}". It has: {", ".join(self.columns)}'
            )
        return [row.get(found) for row in self.rows]

    def numbers(self, name: str) -> list[float]:
        """A column as floats, NaN where empty. Reads decimal commas, and 85% as 0.85."""
        cells = ["" if cell is None else str(cell) for cell in self.column(name)]
        with suppress(ValueError):  # The usual case, and much faster.
            return list(map(float, cells))
        cells = _without_thousands(cells)
        with_comma = [cell for cell in cells if "," in cell]
        if with_comma and all(re.match(r"-?[1-9]\d{0,2},\d{3}(?!\d)", c) for c in with_comma):
            raise InputError(
                f'{self.name}: in column "{name}", the comma in "{with_comma[0]}" could mark '
                "decimals or thousands. Save the numbers without thousands separators."
            )
        grouped = next((c for c in cells if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", c)), None)
        if with_comma and grouped:
            raise InputError(
                f'{self.name}: column "{name}" has decimal commas, so the point in "{grouped}" '
                "could mark thousands. Save the numbers without thousands separators."
            )
        numbers = []
        for index, cell in enumerate(cells, start=1):
            try:
                numbers.append(_number(cell))
            except ValueError:
                raise InputError(
                    f'{self.name}: "{cell}" in column "{name}", data row {index}, is not a number'
                ) from None
        return numbers


def _without_thousands(cells: list[str]) -> list[str]:
    """Spaces only ever group digits. A comma or a point does if the other follows it in a cell."""
    marks = "[ \xa0\u202f]"
    for group, decimal in (",", "."), (".", ","):
        if any(map(re.compile(rf"\d[{group}]\d{{3}}[{decimal}]\d").search, cells)):
            marks = f"[ \xa0\u202f{group}]"
    grouping = re.compile(rf"(?<=\d){marks}(?=\d{{3}}(?!\d))")
    return [grouping.sub("", cell) for cell in cells]


def _number(cell: str) -> float:
    if cell.lower() in _MISSING:
        return math.nan
    number = float(cell.removesuffix("%").replace(",", ".").replace("−", "-"))
    return number / 100 if cell.endswith("%") else number


def plain(name: str) -> str:
    """A column's name without its case and spacing."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def read_table(path: Path, required: Sequence[str] = ("file_name",)) -> Table:
    """Read the table whose header has the `required` columns, skipping titles and empty rows.

    The required and the known columns get their usual spelling; the others keep theirs.
    """
    path = as_path(path)
    wanted = set(map(plain, required))
    for grid in _grids(path, required[0]):
        lines = (cells for line in grid if any(cells := [_text(cell) for cell in line]))
        for header in lines:
            if wanted <= set(map(plain, header)):
                return _table(path, header, lines, (*KNOWN_COLUMNS, *required))
    raise InputError(f"{path}: found no header row with {', '.join(required)}")


def _table(
    path: Path, header: list[str], lines: Iterable[list[str]], known: Sequence[str]
) -> Table:
    spelling = {plain(name): name for name in known}
    names = [spelling.get(plain(name), name) for name in header]
    columns = [name for name in names if name]
    if repeated := next((name for name in columns if columns.count(name) > 1), None):
        raise InputError(f'{path}: two columns are called "{repeated}"')
    rows: list[Row] = []
    for cells in lines:
        if any(cells[len(names) :]):
            raise InputError(
                f"{path}: data row {len(rows) + 1} has more cells than the header. "
                "Quote the cells that hold the separator."
            )
        if cells != header:  # Tables pasted one under another repeat it.
            cells += [""] * (len(names) - len(cells))
            rows.append({name: cell for name, cell in zip(names, cells, strict=False) if name})
    return Table(columns, rows, str(path))


def _grids(path: Path, key: str) -> Iterator[Iterable[Sequence[Any]]]:
    """The file's cells: one grid, or one a sheet."""
    try:
        if path.suffix.lower() in WORKBOOKS:
            from python_calamine import load_workbook

            book = load_workbook(io.BytesIO(read_bytes(path)))
            merges = path.suffix.lower() != ".ods"  # The reader does not know those of ODS.
            for name in book.sheet_names:
                yield _sheet_grid(book.get_sheet_by_name(name, load_merged_cells=merges), merges)
        elif path.suffix.lower() in (".jsonl", ".json"):
            yield _json_grid(read_text(path))
        else:
            yield _separated_grid(read_text(path), key)
    except InputError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"not a readable table ({error})"
        raise InputError(f"{path}: {cause}") from error


def _sheet_grid(sheet: Any, merges: bool) -> list[list[Any]]:
    """A cell that is merged down, as a `document` often is, counts in each of its rows."""
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for line in grid[top + 1 : bottom + 1]:
            line[column : column + 1] = grid[top][column : column + 1]
    return grid


def _json_grid(text: str) -> list[list[Any]]:
    if text.lstrip().startswith("["):
        records = json.loads(text)
    else:
        records = [json.loads(line) for line in text.split("\n") if line.strip()]
    header = list(dict.fromkeys(name for record in records for name in record))
    return [header, *([record.get(name) for name in header] for record in records)]


def _separated_grid(text: str, key: str) -> list[list[str]]:
    """The separator is the one that the header line, which names `key`, uses most."""
    name = r"[ _-]*".join(map(re.escape, key.split("_")))
    header = re.search(rf"(?im)(?:^|[,;\t|\r])[\" ]*{name}[\" ]*[,;\t|\r\n]", text + "\n")
    around = header[0] if header else ""
    separator = max(",;\t|", key=around.count)
    lines = io.StringIO(text, newline="")
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))


def _text(cell: object) -> str:
    if isinstance(cell, str):
        text = cell.strip()
        if "\ufffd" in text:
            text = _SPELLED_BYTE.sub(lambda byte: chr(0xDC00 + int(byte[1], 16)), text)
        return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))  # Workbooks hold every number as a float.
    return "" if cell is None else str(cell)


def table_lines(
    rows: Iterable[Mapping[str, Any]], columns: Sequence[str], format: str = "csv"
) -> Iterator[str]:
    """Stream rows as "csv", "jsonl" or "json".

    In CSV, text that a spreadsheet would run as a formula gets an apostrophe in front, which
    `read_table` takes off again. NaN is an empty cell, or null.
    """
    if format == "csv":
        yield csv_line(columns)
        yield from (csv_line([row.get(name) for name in columns]) for row in rows)
        return
    records = (json_text({name: row.get(name) for name in columns}) for row in rows)
    if format == "jsonl":
        yield from (f"{record}\n" for record in records)
    else:
        yield "["
        yield from (f"{',' if index else ''}\n{record}" for index, record in enumerate(records))
        yield "\n]\n"


def table_text(
    rows: Iterable[Mapping[str, Any]], columns: Sequence[str], format: str = "csv"
) -> str:
    return "".join(table_lines(rows, columns, format))


def json_text(value: object, indent: int | None = None) -> str:
    """Strict JSON: NaN and infinity become null."""
    return json.dumps(_jsonable(value), indent=indent)


def _jsonable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _jsonable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(each) for each in value]
    if hasattr(value, "tolist"):
        return _jsonable(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


def csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_csv_cell, cells))  # With CRLF, so that a lone CR gets quoted.
    return line.getvalue()[:-2] + "\n"


def _csv_cell(cell: object) -> object:
    if isinstance(cell, str):
        if not cell.isascii():
            cell = _STRAY_BYTE.sub(lambda byte: f"\ufffdx{ord(byte[0]) & 0xFF:x}", cell)
        return f"'{cell}" if _FORMULA.match(cell) else cell
    if isinstance(cell, list | tuple | dict):
        return json_text(cell)
    return None if isinstance(cell, float) and math.isnan(cell) else cell
