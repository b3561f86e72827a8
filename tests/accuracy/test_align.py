import random
import tracemalloc

import pytest
from rapidfuzz.distance import Levenshtein

from legibly.errors import LimitError
from legibly.ocr.accuracy import align


def matches_by_full_table(truth, text, substitution):
    """The ISRI rule as it is stated. A substitution that costs 3 is never worth making."""
    table = [[i + j for j in range(len(text) + 1)] for i in range(len(truth) + 1)]
    for i, a in enumerate(truth, 1):
        for j, b in enumerate(text, 1):
            diagonal = table[i - 1][j - 1] + substitution * (a != b)
            table[i][j] = min(table[i - 1][j] + 1, table[i][j - 1] + 1, diagonal)
    matches, i, j = [], len(truth), len(text)
    while i and j:
        moves = (i - 1, j), (i - 1, j - 1), (i, j - 1)
        move = next((move for move in moves if table[move[0]][move[1]] == table[i][j] - 1), None)
        if move is None:
            move = i - 1, j - 1
            matches.append(move)
        i, j = move
    return matches[::-1]


def matches_between(gaps, truth, text):
    rows, columns = list(range(len(truth))), list(range(len(text)))
    for gap in reversed(gaps):
        del rows[gap.truth], columns[gap.text]
    return list(zip(rows, columns, strict=True))


def misread(truth, share, rng):
    pieces = (rng.choice(["", "a", "b", c + "c"]) if rng.random() < share else c for c in truth)
    return "".join(pieces)


@pytest.mark.parametrize("block_columns", [1, 512])
@pytest.mark.parametrize(
    ("find_gaps", "substitution"), [(align.edit_gaps, 1), (align.subsequence_gaps, 3)]
)
def test_ties_are_broken_as_isri_does(monkeypatch, find_gaps, substitution, block_columns):
    monkeypatch.setattr(align, "_MAX_BLOCK_COLUMNS", block_columns)
    monkeypatch.setattr(align, "_CHUNK_ROWS", 8)
    rng = random.Random(0)
    for _ in range(400):
        truth = "".join(rng.choices("abc"[: rng.randint(1, 3)], k=rng.randint(0, 60)))
        text = misread(truth, rng.choice([0.03, 0.2, 1]), rng)
        text = rng.choice(
            [text, text, text[20:], text[:10], "b" * 20 + text, text[30:] + text[:30]]
        )
        expected = matches_by_full_table(truth, text, substitution)
        assert matches_between(find_gaps(truth, text), truth, text) == expected


def test_a_long_alignment_is_cheapest_and_small():
    rng = random.Random(0)
    truth = "".join(rng.choices("abcdefgh ", k=40_000))
    text = misread(truth, 0.1, rng)
    tracemalloc.start()
    gaps = align.edit_gaps(truth, text)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    cost = sum(max(len(truth[gap.truth]), len(text[gap.text])) for gap in gaps)
    assert cost == Levenshtein.distance(truth, text)
    assert peak_bytes < 30e6  # The whole table would take 400 MB, even as bits.


def test_the_band_does_not_change_the_common_length():
    rng = random.Random(0)
    truth = "".join(rng.choices("abcdefgh", k=25_000))
    text = misread(truth, 0.05, rng)
    assert align.common_length(truth, text) == align.LCSseq.similarity(truth, text)


def test_an_alignment_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(align, "MAX_CELLS", 1000)
    with pytest.raises(LimitError, match="at most 10 errors"):
        align.edit_gaps("a" * 100, "b" * 100)
