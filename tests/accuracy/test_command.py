import csv
import json
import re
import shutil
from pathlib import Path

import pytest

from legibly.errors import InputError
from legibly.ocr.accuracy import compare
from legibly.ocr.accuracy.pairs import find_pairs

REPORTS = Path(__file__).with_name("reports")
FRENCH = [REPORTS / f"2-french-markers-crlf.{side}.txt" for side in ("truth", "ocr")]


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())


@pytest.fixture
def folders(tmp_path):
    for side in "truth", "ocr":
        (tmp_path / side).mkdir()
        for file in REPORTS.glob(f"*.{side}.txt"):
            shutil.copy(file, tmp_path / side)
    return tmp_path / "truth", tmp_path / "ocr"


@pytest.mark.parametrize(("kind", "options"), [("accuracy", []), ("wordacc", ["--words"])])
def test_isri_format_is_byte_for_byte(cli, tmp_path, kind, options):
    assert cli("accuracy", *FRENCH, "--format=isri", *options, "-o", tmp_path / "r").returncode == 0
    expected = REPORTS / f"2-french-markers-crlf.{kind}.txt"
    assert (tmp_path / "r").read_bytes() == expected.read_bytes()


@pytest.mark.parametrize("options", [[], ["--words"], ["--interval"]])
def test_folders_sum_as_their_reports_do(cli, folders, options):
    measured = cli("accuracy", *folders, "--format=isri", *options)
    assert measured.stdout == cli("accuracy", "--sum", REPORTS, "--format=isri", *options).stdout
    assert ("715   Words" if "--words" in options else "3774   Characters") in measured.stdout


def test_the_total_is_weighted_by_length(cli, folders):
    result = json.loads(cli("accuracy", *folders, "--format=json").stdout)
    assert [page["errors"] for page in result["pages"]] == [63, 69, 77]
    assert result["accuracy"] == pytest.approx(1 - 209 / 3774)
    low, high = result["accuracy_interval"]
    assert low < result["accuracy"] < high
    assert re.search(r"total +3774 +209 +94\.46%", cli("accuracy", *folders).stdout)


def test_bad_pages_are_named_and_the_rest_are_measured(cli, folders):
    truth, ocr = folders
    write(truth, {"lost.txt": "a", "old.txt": "é".encode("latin-1"), "twice.txt": "a"})
    write(ocr, {"stray.txt": "a", "old.txt": "é", "twice.txt": "a", "twice.hocr": "a"})
    done = cli("accuracy", *folders, "--format=csv")
    rows = {row["name"]: row for row in csv.DictReader(done.stdout.splitlines())}
    assert done.returncode == 3
    assert "leaves out 4 of 7" in done.stderr
    assert rows["1-english-page"]["errors"] == "63"
    causes = {"lost": "no OCR file", "stray": "no truth", "old": "UTF-8", "twice": "keep one"}
    for name, cause in causes.items():
        assert cause in rows[name]["error"]
        assert rows[name]["accuracy"] == ""


def test_options_and_an_empty_truth(cli, tmp_path):
    write(tmp_path, {"truth": "A B", "ocr": "ab", "empty": "", "stop": "B"})

    def run(*arguments):
        return cli("accuracy", *arguments, cwd=tmp_path).stdout

    relaxed = json.loads(run("truth", "ocr", "--ignore-case", "--ignore-spaces", "--format=jsonl"))
    assert relaxed["accuracy"] == 1
    empty = json.loads(run("empty", "ocr", "--format=json"))
    assert (empty["characters"], empty["errors"], empty["accuracy"]) == (0, 2, None)
    words = run("truth", "ocr", "--format=isri", "--words", "--stopwords=stop")
    assert re.search(r"\nStopwords\n.*\n.*   b\n\nNon-stopwords\n.*\n.*   a\n$", words)


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ([FRENCH[0]], 2, "two files or two folders"),
        ([FRENCH[0], REPORTS], 2, "not one of each"),
        ([FRENCH[0], "absent.txt"], 3, "absent.txt"),
        ([*FRENCH, "--format=isri", "--interval"], 3, "at least two pages"),
        (["--sum", FRENCH[0]], 3, "not an ISRI"),
        (["--sum", *REPORTS.glob("1*acc*.txt")], 2, "cannot be added together"),
        (["--sum", REPORTS, "--ignore-case"], 2, "finished reports"),
    ],
)
def test_mistakes_are_explained(cli, arguments, code, cause):
    done = cli("accuracy", *arguments)
    assert (done.returncode, done.stdout) == (code, "")
    assert cause in done.stderr


def test_an_input_is_never_overwritten(cli, folders):
    target = next(folders[1].iterdir())
    before = target.read_bytes()
    assert cli("accuracy", *folders, "--report", target).returncode == 2
    assert target.read_bytes() == before


def paired(truth, ocr):
    return [
        (pair.name, *(file.name for file in pair.truths + pair.texts))
        for pair in find_pairs(truth, ocr)
    ]


def test_pairing_by_stem(tmp_path):
    names = ["p10.gt.txt", "p2.txt", "p2.png", "._p2.txt", "sub/e\u0301.page.xml", "v1.2_gt.txt"]
    names += ["out/p10.hocr", "out/p2.png.txt", "out/sub/é.TXT", "out/v1.2.txt"]
    write(tmp_path, dict.fromkeys(names, ""))
    assert paired(tmp_path, tmp_path / "out") == [
        ("p2", "p2.txt", "p2.png.txt"),
        ("p10", "p10.gt.txt", "p10.hocr"),
        ("sub/é", "e\u0301.page.xml", "é.TXT"),
        ("v1.2", "v1.2_gt.txt", "v1.2.txt"),
    ]


def test_one_folder_can_hold_both_sides_and_no_truth_answers_itself(tmp_path):
    with pytest.raises(InputError, match="no text files"):
        find_pairs(tmp_path, tmp_path)
    write(tmp_path, dict.fromkeys(["a.gt.txt", "a.pred.txt", "b.gt.txt"], ""))
    assert paired(tmp_path, tmp_path) == [("a", "a.gt.txt", "a.pred.txt"), ("b", "b.gt.txt")]


def test_workers_give_the_same_counts(folders, monkeypatch):
    pairs = find_pairs(*folders)
    alone = list(compare.measure_pairs(pairs))
    monkeypatch.setattr(compare, "_BYTES_WORTH_WORKERS", 0)
    assert list(compare.measure_pairs(pairs, jobs=2)) == alone
