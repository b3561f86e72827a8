import json
import random
import subprocess
import sys
import unicodedata
from pathlib import Path

import jiwer
import pytest

from legibly.errors import LimitError
from legibly.ocr.accuracy import character_accuracy, word_accuracy, word_recall
from legibly.ocr.accuracy.reports import character_report, word_report
from legibly.ocr.accuracy.text import find_suspects, prepare
from legibly.ocr.accuracy.words import _word_finder, lower_case_words

VECTORS = Path(__file__).with_name("vectors.jsonl").read_bytes().splitlines()


@pytest.mark.parametrize("vector", [json.loads(line) for line in VECTORS])
def test_counts_match_ocreval(vector):
    texts = vector["truth"], vector["ocr"]
    for result in character_accuracy(*texts), character_report(*texts):
        assert (result.characters, result.errors) == (vector["characters"], vector["errors"])
    for result in word_accuracy(*texts), word_report(*texts):
        assert (result.words, result.misrecognized) == (vector["words"], vector["misrecognized"])


def test_accuracy_is_one_minus_jiwers_error_rate_on_plain_text():
    rng = random.Random(0)
    for _ in range(50):
        truth, text = ("".join(rng.choices("abé中", k=rng.randint(1, 300))) for _ in range(2))
        assert character_accuracy(truth, text).accuracy == pytest.approx(1 - jiwer.cer(truth, text))


def test_accuracy_can_be_negative():
    assert character_accuracy("ab\n", "wxyz wxyz\n").accuracy == -2


def test_an_empty_truth_has_counts_but_no_accuracy():
    result = character_accuracy(" \n", "abc")
    assert (result.characters, result.errors, result.accuracy) == (0, 3, None)
    assert word_accuracy("...", "abc").accuracy is None
    assert word_recall("...", "abc") is None


def test_byte_order_mark_and_decomposed_accents_cost_nothing():
    truth = "Crème brûlée 한글"
    text = "\ufeff" + unicodedata.normalize("NFD", truth)
    for pair in (truth, text), (text, truth):
        assert character_accuracy(*pair) == character_accuracy(truth, truth)
        assert word_accuracy(*pair).accuracy == word_recall(*pair) == 1


def test_ignoring_case_and_spaces():
    truth, text = "GROSSE STRASSE\n12", "große Straße 1 2"
    assert character_accuracy(truth, text, ignore_case=True).errors == 2
    result = character_accuracy(truth, text, ignore_case=True, ignore_spaces=True)
    assert (result.characters, result.errors) == (15, 0)


def test_recall_ignores_order_and_counts_repeats():
    truth, text = "Total: 12.50 STRASSE total", "straße 12.50 TOTAL extra"
    assert word_recall(truth, text) == 0.75
    assert word_accuracy(truth, text).accuracy == 0.5


def test_a_vendor_header_is_skipped():
    rule = "-" * 48
    text = f"ocreval Vendor-Independent Interface Version 7.0\n{rule}\nengine\n{rule}\nabc\n"
    assert character_accuracy("abc\n", text).errors == 0


def test_a_text_past_the_limit_is_refused():
    assert character_accuracy("a" * 2_000_000, "a").errors == 1_999_999
    with pytest.raises(LimitError, match="2,000,000"):
        character_accuracy("a", "a" * 2_000_001)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        *((word, 1) for word in ["don't", "l’élève", "1,254.60", "a:b", "end.Next", "é_カ", 'ש"ח']),
        *((words, 2) for words in ["well-kept", "7:45", "x²", "e@x.org", "wo~d", "中文", "１２"]),
        ("a\u00b8b", 2),
        ("aカ", 2),
        ("x \u0301", 1),
        ("x\n\u0301", 2),
    ],
)
def test_word_boundaries(text, count):
    assert len(lower_case_words(text)) == count


def test_the_ascii_shortcut_cuts_the_same_words():
    rng = random.Random(0)
    alphabet = [*"ab12_.,:;' \n" * 20, *{chr(code).lower() for code in range(128)}]
    text = prepare("".join(rng.choices(sorted(alphabet), k=50_000)))
    assert _word_finder(True)(text) == [word for word in _word_finder(False)(text) if word]


def prepare_by_the_rules(text):
    """Pairs of character and doubt, a character at a time."""
    lines, doubted = [[]], False
    for character in text:
        if character != "^":
            character = " " if character in "\t\r\xa0" else character
            if character == " " and lines[-1] and lines[-1][-1][0] == " ":
                doubted |= lines[-1].pop()[1]
            lines[-1].append((character, doubted))
            if character == "\n":
                lines.append([])
        doubted = character == "^"
    result = []
    for line in lines:
        ending = [line.pop()] if line and line[-1][0] == "\n" else []
        for end in 0, -1:
            if line and line[end][0] == " ":
                line.pop(end)
        result += line + ending if line else []
    return result


def test_preparation_follows_the_rules():
    rng = random.Random(0)
    for _ in range(5000):
        text = "".join(rng.choices("ab^^  \n\t\r\xa0\x85", k=rng.randint(0, 12)))
        expected = prepare_by_the_rules(text)
        assert prepare(text) == "".join(character for character, _ in expected)
        assert find_suspects(text) == {i for i, (_, doubted) in enumerate(expected) if doubted}


def test_doubt_stays_on_its_letter_when_the_length_changes():
    assert find_suspects("e\u0301e^\u0301x") == {1}
    assert find_suspects("ß ^ ^x", ignore_case=True, ignore_spaces=True) == {2}


def test_importing_does_not_load_numpy():
    code = "import sys, legibly.ocr.accuracy; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
