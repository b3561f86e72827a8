from pathlib import Path

import numpy as np
import pytest

from legibly.errors import InputError
from legibly.ocr.accuracy.isri import interval_text, read_report, report_text
from legibly.ocr.accuracy.reports import character_report, word_report
from legibly.ocr.accuracy.tally import jackknife_interval

REPORTS = Path(__file__).with_name("reports")
NAMES = ["1-english-page", "2-french-markers-crlf", "3-multiscript-wildcards"]
KINDS = {"accuracy": character_report, "wordacc": word_report}


def stored(name, kind):
    return (REPORTS / f"{name}.{kind}.txt").read_bytes().decode()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", NAMES)
def test_reports_match_ocreval_and_read_back(name, kind):
    report = KINDS[kind](stored(name, "truth"), stored(name, "ocr"))
    assert report_text(report) == stored(name, kind)
    assert report_text(read_report(REPORTS / f"{name}.{kind}.txt")) == stored(name, kind)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("truth", ["", "{}\u25cc\u0301\x07\u200b\x85 <0041>", "é" * 90])
def test_odd_reports_read_back(tmp_path, kind, truth):
    text = report_text(KINDS[kind](truth, "x\n"))
    (path := tmp_path / "report").write_bytes(text.encode())
    assert report_text(read_report(path)) == text
    assert ("  ------%  Accuracy" in text) == (not truth)


def test_labels_show_hidden_characters_and_are_cut_at_24_bytes():
    assert "{<07><200B>}-{}" in report_text(character_report("a\x07\u200b", "a"))
    assert "{" + "é" * 12 + "}-{}" in report_text(character_report("é" * 12, ""))
    assert "{a" + "é" * 11 + "...}-{}" in report_text(character_report("a" + "é" * 12, ""))


def test_a_sum_adds_counts_and_keeps_distinct_words_apart():
    total = word_report("cat cat", "cat")
    total += word_report("cat", "dog")
    assert (total.words, total.misrecognized) == (3, 2)
    assert total.others.rows() == [("cat", 3, 2)]
    assert total.occurrences.rows() == [(1, 1, 1), (2, 1, 0)]
    assert "   >10\n" in report_text(word_report("cat " * 12, ""))


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
@pytest.mark.parametrize("kind", KINDS)
def test_version_5_1_is_read(tmp_path, kind, encoding):
    """The old report is simulated: 7.0's, with the title, encoding and escapes of 5.1."""
    current = report_text(KINDS[kind]("été à 5 €\n", "ete à 5 E\n"))
    old = current.replace("ocreval", "UNLV-ISRI OCR").replace("7.0\n", "5.1\n------")
    path = tmp_path / "old.txt"
    path.write_text(old.replace("€", "<20AC>"), encoding, newline="\r\n")
    assert report_text(read_report(path)) == current


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("length", [0, 60, 200, 1500, -100])
def test_a_report_cut_short_is_refused(tmp_path, kind, length):
    (path := tmp_path / "cut.txt").write_bytes(stored(NAMES[0], kind)[:length].encode())
    with pytest.raises(InputError, match=r"cut\.txt"):
        read_report(path)


def test_interval_matches_accci():
    assert interval_text([(1000, 20), (500, 50), (2000, 30), (800, 80)]) == (
        "             4   Observations\n"
        "          4300   Characters\n"
        "           180   Errors\n"
        "         95.81%  Accuracy\n"
        " 91.68%,100.00%  Approximate 95% Confidence Interval for Accuracy\n"
    )


def test_jackknife_of_equal_pages_is_the_normal_interval_of_their_mean():
    errors = np.array([10, 30, 25, 12, 18])
    accuracies = 1 - errors / 100
    margin = 1.96 * accuracies.std(ddof=1) / np.sqrt(5)
    expected = accuracies.mean() - margin, accuracies.mean() + margin
    assert jackknife_interval([(100, int(count)) for count in errors]) == pytest.approx(expected)


def test_jackknife_edges():
    assert jackknife_interval([(100, 5), (0, 3)]) is None
    assert jackknife_interval([(3, 9), (3, 10)]) == (0, 0)
