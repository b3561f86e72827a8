"""The text form of ISRI reports: written as ocreval 7.0 does, and read from 7.0 and 5.1."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from legibly.errors import InputError
from legibly.ocr.accuracy.isri_data import character_class
from legibly.ocr.accuracy.measures import Repair
from legibly.ocr.accuracy.reports import (
    DOTTED_CIRCLE,
    MANY_OCCURRENCES,
    CharacterReport,
    WordReport,
    show_character,
)
from legibly.ocr.accuracy.tally import Tally, jackknife_interval

Report = CharacterReport | WordReport

_HEADING = "   Count   Missed   %Right"
_EDITS_HEADING = "     Ins    Subst      Del   Errors"
_CONFUSIONS_HEADING = "  Errors   Marked   Correct-Generated"
_TITLE = re.compile(rb"\W*(?:ocreval|UNLV-ISRI OCR) (Word )?Accuracy Report Version (?:5\.1|7\.0)")
_COUNT_ROW = re.compile(r" *(\d+) +(\d+) +\S+   (.+)")
_CONFUSION_ROW = re.compile(r" *(\d+) +(\d+)   (.+)")


def report_text(report: Report) -> str:
    """What `accuracy` or `wordacc` prints; for a sum of reports, `accsum` or `wordaccsum`."""
    parts = _word_parts(report) if isinstance(report, WordReport) else _character_parts(report)
    return "\n\n".join("\n".join(part) for part in parts) + "\n"


def interval_text(pages: Sequence[tuple[int, int]], *, words: bool = False) -> str:
    """What `accci` or `wordaccci` prints for pages of (count, errors)."""
    if (interval := jackknife_interval(pages)) is None:
        raise InputError("an interval needs at least two pages whose truth is not empty")
    count, errors = map(sum, zip(*pages, strict=True))
    low, high = (100 * bound for bound in interval)
    return (
        f"{len(pages):14d}   Observations\n"
        f"{count:14d}   {'Words' if words else 'Characters'}\n"
        f"{errors:14d}   {'Misrecognized' if words else 'Errors'}\n"
        f"{_percent(count - errors, count):>14}%  Accuracy\n"
        f"{low:6.2f}%,{high:6.2f}%  Approximate 95% Confidence Interval for Accuracy\n"
    )


def report_kind(path: Path) -> type[Report] | None:
    """What the title of a file says that it is."""
    with path.open("rb") as file:
        title = _TITLE.match(file.read(100))
    return title and (WordReport if title[1] else CharacterReport)


def read_report(path: Path | str) -> Report:
    """A character or word report of version 7.0 (UTF-8) or 5.1 (Latin-1)."""
    if not report_kind(path := Path(path)):
        raise InputError(f"{path}: not an ISRI accuracy report of version 5.1 or 7.0")
    data = path.read_bytes().replace(b"\r\n", b"\n")
    title = data.partition(b"\n")[0]
    try:
        text = _decode_older(data) if b"5.1" in title else data.decode()
        parts = [part.split("\n") for part in text.rstrip("\n").split("\n\n")]
        return _read_words(parts) if b"Word" in title else _read_characters(parts)
    except (ValueError, IndexError) as error:
        raise InputError(f"{path}: the report is damaged or cut short ({error})") from error


def _decode_older(data: bytes) -> str:
    """Spell characters as 7.0 does, so that equal confusions add up across versions."""
    try:
        text = data.decode()  # Converted since, or from a UTF-8 port that kept the title.
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    return re.sub("<([0-9A-F]{4})>", lambda code: show_character(chr(int(code[1], 16))), text)


def _percent(part: int, whole: int) -> str:
    return f"{100 * part / whole:8.2f}" if whole else "  ------"


def _row(label: str, *counts: int) -> str:
    return " ".join(f"{count:8d}" for count in counts) + f"   {label}"


def _count_row(label: str, count: int, missed: int) -> str:
    return f"{count:8d} {missed:8d} {_percent(count - missed, count)}   {label}"


def _summary(title: str, labels: tuple[str, str], count: int, errors: int) -> list[str]:
    title = f"ocreval {title} Report Version 7.0"
    accuracy = f"{_percent(count - errors, count)}%  Accuracy"
    return [title, "-" * len(title), _row(labels[0], count), _row(labels[1], errors), accuracy]


def _character_parts(report: CharacterReport) -> Iterable[list[str]]:
    count = report.characters
    total = [report.edits.count[kind] for kind in Repair._fields]
    marked = [report.edits.missed[kind] for kind in Repair._fields]
    unmarked = [errors - flagged for errors, flagged in zip(total, marked, strict=True)]
    yield _summary("Accuracy", ("Characters", "Errors"), count, report.errors)
    yield [
        _row("Reject Characters", report.rejects),
        _row("Suspect Markers", report.suspects),
        _row("False Marks", report.false_marks),
        f"{_percent(report.rejects + report.suspects, count)}%  Characters Marked",
        f"{_percent(count - sum(unmarked), count)}%  Accuracy After Correction",
    ]
    edits = {"Marked": marked, "Unmarked": unmarked, "Total": total}
    yield [_EDITS_HEADING, *(_row(label, *row, sum(row)) for label, row in edits.items())]
    characters = report.by_character.rows()
    classes = Tally.of((character_class(key), n, missed) for key, n, missed in characters)
    yield [
        _HEADING,
        *(_count_row(label, n, missed) for (_, label), n, missed in classes.rows()),
        _count_row("Total", *classes.total()),
    ]
    if report.errors:
        yield [_CONFUSIONS_HEADING, *(_row(*row) for row in report.worst_confusions())]
    if count:
        rows = (_count_row(f"{{{show_character(key)}}}", *row) for key, *row in characters)
        yield [_HEADING, *rows]


def _word_parts(report: WordReport) -> Iterable[list[str]]:
    def table(title: str, column: str, tally: Tally[int]) -> list[str]:
        many = {MANY_OCCURRENCES: "   >10"} if column == "Occurs" else {}
        rows = [_count_row(many.get(key, f"{key:6d}"), *row) for key, *row in tally.rows()]
        return [title, f"{_HEADING}   {column}", *rows, _count_row(" Total", *tally.total())]

    yield _summary("Word Accuracy", ("Words", "Misrecognized"), report.words, report.misrecognized)
    yield table("Stopwords", "Length", report.stopword_lengths)
    yield table("Non-stopwords", "Length", report.other_lengths)
    yield table("Distinct Non-stopwords", "Occurs", report.occurrences)
    if report.words:
        yield table("Phrases", "Length", report.phrases)[:-1]
    for title, tally in ("Stopwords", report.stopwords), ("Non-stopwords", report.others):
        if tally.count:
            yield [title, f"{_HEADING}   ", *(_count_row(*row) for row in tally.rows())]


def _read_characters(parts: list[list[str]]) -> CharacterReport:
    summary, marks, (_, marked, _, total), _, *tables = parts
    count, errors, rejects, suspects, false_marks = _first_numbers([*summary[2:4], *marks[:3]])
    report = CharacterReport(count, errors, rejects, suspects, false_marks)
    for column, kind in enumerate(Repair._fields):
        report.edits.add(kind, int(total.split()[column]), int(marked.split()[column]))
    for heading, *lines in tables:
        if heading == _CONFUSIONS_HEADING:
            report.confusions = Tally.of(_read_rows(lines, _CONFUSION_ROW))
        else:
            rows = _read_rows(lines)
            report.by_character = Tally.of((_read_character(key), n, m) for key, n, m in rows)
    if report.by_character.total()[0] != report.characters:
        raise ValueError("its characters do not add up")
    return report


def _read_words(parts: list[list[str]]) -> WordReport:
    summary, *tables = parts
    words, misrecognized = _first_numbers(summary[2:4])
    report = WordReport(words, misrecognized)
    numbered = [report.stopword_lengths, report.other_lengths, report.occurrences, report.phrases]
    for (_, _, *lines), tally in zip(tables, numbered, strict=False):
        for label, count, missed in _read_rows(lines):
            if label.strip() != "Total":
                tally.add(MANY_OCCURRENCES if ">" in label else int(label), count, missed)
    for title, _, *lines in tables[len(numbered) :]:
        listed = report.stopwords if title == "Stopwords" else report.others
        listed += Tally.of(_read_rows(lines))
    if report.stopwords.total()[0] + report.others.total()[0] != words:
        raise ValueError("its words do not add up")
    return report


def _first_numbers(lines: list[str]) -> list[int]:
    return [int(line.split()[0]) for line in lines]


def _read_rows(
    lines: list[str], form: re.Pattern[str] = _COUNT_ROW
) -> Iterable[tuple[str, int, int]]:
    for line in lines:
        if not (row := form.fullmatch(line)):
            raise ValueError(f"cannot read the row {line[:60]!r}")
        yield row[3], int(row[1]), int(row[2])


def _read_character(label: str) -> str:
    if not (shown := re.fullmatch(rf"{{(?:(<\\n>)|<([0-9A-F]+)>|{DOTTED_CIRCLE}?(.))}}", label)):
        raise ValueError(f"{label[:60]!r} is not a character")
    return "\n" if shown[1] else shown[3] or chr(int(shown[2], 16))
