"""A calibration's target as people write it, and its scale."""

import math
import re

import numpy as np

from legibly.bench.statistics import Vector
from legibly.dataset import Table
from legibly.dataset.numbers import is_missing
from legibly.errors import InputError, UsageError
from legibly.score.predictor import MIN_ACCURACY

_PASS = (
    "1 1.0 pass passed p yes y true t ok okay good accept accepted approve approved keep readable "
    "legible usable ✓ ✔ ✅ ja wahr oui vrai sí si verdadero"
)
_FAIL = (
    "0 0.0 fail failed f no n false nok ko bad poor reject rejected retake rescan recapture "
    "unreadable illegible unusable ✗ ✘ ❌ nein falsch non faux falso"
)
_LABELS = dict.fromkeys(_PASS.split(), 1.0) | dict.fromkeys(_FAIL.split(), 0.0)
_GRADES = ("good", "ok"), ("poor", "bad")
_MOST_STARS = 10
_MOST_ACCURACY = 1.1  # Some tools report a little over 1.


def read_labels(table: Table, column: str) -> Vector:
    """Numbers, or words for pass and fail as 1 and 0. NaN where a cell is empty."""
    cells = ["" if cell is None else str(cell) for cell in table.column(column)]
    values = np.array(list(map(_label, cells)))
    known, is_number = np.isfinite(values), np.array([cell[:1].isdigit() for cell in cells])
    # The commoner kind of cell says what the column is, so that an error names the odd one.
    if np.sum(known & ~is_number) <= np.sum(is_number & ~known):
        return np.array(table.numbers(column))
    for better, worse in _GRADES:
        if {better, worse} <= {cell.casefold() for cell in cells}:
            raise InputError(
                f'column "{column}" has both "{better}" and "{worse}", which may be two grades. '
                "Write grades as numbers, or write only pass and fail."
            )
    for row, cell, is_label in zip(table.rows, cells, known, strict=True):
        if not (is_label or is_missing(cell)):
            raise InputError(
                f'"{cell}" in column "{column}", in the row of {row["file_name"]}, is neither a '
                "pass nor a fail. Write pass or fail, or empty the cell to leave the page out."
            )
    return values


def _label(cell: str) -> float:
    word = cell.casefold().rstrip(" .!\ufe0f")  # The last one follows an emoji.
    meaning = _LABELS.get(word.removeprefix("not "), math.nan)
    return 1 - meaning if word.startswith("not ") else meaning


def scale_of(values: Vector, name: str, lower_is_better: bool) -> tuple[float, float]:
    """What the scores 0 and 1 stand for.

    Shares and percentages keep their meaning; any other scale runs from worst to best.
    """
    low, high = float(values.min()), float(values.max())
    if low == high:
        raise UsageError(f"{name} is the same on every page, so there is nothing to fit")
    # Only the name tells 61 to 94 percent from 61 to 94 points. Tools report accuracies under 0.
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    is_accuracy = any(re.search("accura|recall|^(c|w|char|word|ocr)?acc$", each) for each in words)
    if (low >= 0 and high <= 1) or (is_accuracy and high <= _MOST_ACCURACY):
        low, high = 0, 1
    elif is_accuracy and _MOST_STARS < high <= 100:
        low, high = 0, 100
    return (high, low) if lower_is_better else (low, high)


def pass_mark_of(values: Vector, scale: tuple[float, float], asked: float | None) -> float:
    """In the target's units. By default it lies at a score of 0.8, or at the grade nearest that."""
    worst, best = scale
    if asked is not None:
        if not min(scale) <= asked <= max(scale):
            hint = f" For {asked:g}%, write {asked / 100:g}." if max(scale) == 1 < asked else ""
            raise UsageError(f"the pass mark must be from {min(scale):g} to {max(scale):g}.{hint}")
        return asked
    mark = worst + MIN_ACCURACY * (best - worst)
    are_grades = abs(best - worst) <= _MOST_STARS and np.all(values == values.round())
    return round(mark) if are_grades else mark
