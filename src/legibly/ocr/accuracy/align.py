"""The one alignment, among the equally cheap ones, that the ISRI tools choose.

RapidFuzz gives the distance but promises nothing about ties, which decide wildcards, markers and
confusions. So the table is computed here, a column at a time as two long integers (Myers 1999, in
Hyyrö's form), inside the band that holds every cheapest path (Ukkonen 1985). The way forward keeps
one column a block, and the way back recomputes each block from it, which bounds the memory.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from math import isqrt
from typing import NamedTuple

from rapidfuzz.distance import LCSseq, Levenshtein

from legibly.errors import LimitError

MAX_CELLS = 200_000_000_000
"""The longer text's length times the number of differences: about two minutes of work."""
_BLOCK_CELLS = 1 << 25
_MAX_BLOCK_COLUMNS = 512
_CHUNK_ROWS = 1024

_Symbols = Sequence[Hashable]
_Column = tuple[int, int]
"""Bit k is set where the distance rises, and where it falls, from row k to row k + 1."""
_Sweep = Callable[[_Column, Iterable[int], int], Iterator[_Column]]


class Gap(NamedTuple):
    """What lies between two neighbouring matches, on each side."""

    truth: slice
    text: slice


def edit_distance(truth: _Symbols, text: _Symbols, most: int | None = None) -> int:
    """The Levenshtein distance, or `most + 1` if it is greater than `most`."""
    # The hint starts a narrow band, which RapidFuzz widens until the distance fits.
    hint = max(len(truth) // 40, 1024)
    return Levenshtein.distance(truth, text, score_hint=hint, score_cutoff=most)


def common_length(truth: _Symbols, text: _Symbols) -> int:
    """The length of the longest common subsequence."""
    # Most texts are mostly right, and a cutoff narrows the band. Below it, the answer is 0.
    likely = min(len(truth), len(text)) * 5 // 6
    return LCSseq.similarity(truth, text, score_cutoff=likely) or LCSseq.similarity(truth, text)


def edit_gaps(truth: _Symbols, text: _Symbols) -> list[Gap]:
    """The gaps, in order, of a cheapest series of insertions, deletions and substitutions."""
    most = MAX_CELLS // max(len(truth), len(text), 1)
    distance = edit_distance(truth, text, most)
    if distance > most:
        raise LimitError(
            f"texts this long can be aligned with at most {most:,} errors, and these have more. "
            "Compare them in parts, as two folders."
        )
    return _gaps(truth, text, distance, _edit_columns)


def subsequence_gaps(truth: _Symbols, text: _Symbols) -> list[Gap]:
    """The gaps, in order, around a longest common subsequence."""
    distance = len(truth) + len(text) - 2 * common_length(truth, text)
    return _gaps(truth, text, distance, _subsequence_columns)


# Carries run past `rows` in both sweeps. They never come back down, so they are left there.
def _edit_columns(column: _Column, matches: Iterable[int], rows: int) -> Iterator[_Column]:
    rises, falls = column
    for match in matches:
        level = (((match & rises) + rises) ^ rises) | match | falls
        gains = (falls | (rows ^ (level | rises))) << 1 | 1
        rises = (level & rises) << 1 | (rows ^ (level | gains))
        falls = gains & level
        yield rises, falls


def _subsequence_columns(column: _Column, matches: Iterable[int], rows: int) -> Iterator[_Column]:
    rises, _ = column
    for match in matches:
        common = rises & match
        rises = (rises + common) | (rises ^ common)
        yield rises, rows ^ rises


def _gaps(truth: _Symbols, text: _Symbols, distance: int, sweep: _Sweep) -> list[Gap]:
    if distance == 0:
        return []
    table = _Table(truth, text, distance, sweep)
    gaps = []
    i = gap_end_i = len(truth)
    j = gap_end_j = len(text)
    for start, top, first in reversed(table.checkpoints()):
        columns = [first, *table.columns(first, text[start:j], top, i)]
        while i and j > start:
            row = 1 << (i - 1 - top)
            if columns[j - start][0] & row:
                i -= 1
            elif columns[j - start - 1][1] & row:
                j -= 1
            else:
                if truth[i - 1] == text[j - 1]:
                    if i < gap_end_i or j < gap_end_j:
                        gaps.append(Gap(slice(i, gap_end_i), slice(j, gap_end_j)))
                    gap_end_i, gap_end_j = i - 1, j - 1
                i, j = i - 1, j - 1
        if i == 0:
            break
    if gap_end_i or gap_end_j:
        gaps.append(Gap(slice(0, gap_end_i), slice(0, gap_end_j)))
    return gaps[::-1]


class _Table:
    """The band of the distance table. Rows are the truth, columns the text."""

    def __init__(self, truth: _Symbols, text: _Symbols, distance: int, sweep: _Sweep) -> None:
        self.truth, self.text, self.distance, self.sweep = truth, text, distance, sweep
        self.block = max(isqrt(len(text)), min(_BLOCK_CELLS // distance, _MAX_BLOCK_COLUMNS), 1)
        self.chunk = lru_cache((distance + self.block) // _CHUNK_ROWS + 4)(self._chunk)

    def checkpoints(self) -> list[tuple[int, int, _Column]]:
        """For each block: where it starts in the text, its top row, and its first column."""
        surplus = len(self.truth) - len(self.text)
        above, below = (self.distance - surplus) // 2 + 1, (self.distance + surplus) // 2
        checkpoints = []
        top = bottom = rises = falls = 0
        for start in range(0, len(self.text), self.block):
            end = start + self.block
            dropped = max(0, start - above) - top
            known = (1 << (bottom - top)) - 1
            bottom = min(len(self.truth), end + below)
            added = ((1 << (bottom - top)) - 1) ^ known
            column = (rises & known | added) >> dropped, (falls & known) >> dropped
            top += dropped
            checkpoints.append((start, top, column))
            if end < len(self.text):
                rises, falls = deque(self.columns(column, self.text[start:end], top, bottom), 1)[0]
        return checkpoints

    def columns(self, first: _Column, text: _Symbols, top: int, bottom: int) -> Iterator[_Column]:
        """The columns that follow `first`, one for each symbol of `text`."""
        rows = (1 << (bottom - top)) - 1
        chunks = [self.chunk(n) for n in range(top // _CHUNK_ROWS, bottom // _CHUNK_ROWS + 1)]
        absent = bytes(_CHUNK_ROWS // 8)
        matches = {}
        for symbol in set(text):
            bits = b"".join([chunk.get(symbol, absent) for chunk in chunks])
            matches[symbol] = int.from_bytes(bits, "little") >> top % _CHUNK_ROWS & rows
        return self.sweep((first[0] & rows, first[1] & rows), map(matches.__getitem__, text), rows)

    def _chunk(self, number: int) -> dict[Hashable, bytes]:
        """Where each symbol stands in one stretch of the truth, as bits."""
        places: dict[Hashable, int] = {}
        for row, symbol in enumerate(self.truth[number * _CHUNK_ROWS : (number + 1) * _CHUNK_ROWS]):
            places[symbol] = places.get(symbol, 0) | 1 << row
        return {key: bits.to_bytes(_CHUNK_ROWS // 8, "little") for key, bits in places.items()}
