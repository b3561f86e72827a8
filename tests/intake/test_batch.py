"""A box of real files against a policy, through Python and the command line, and its report."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pikepdf
import pytest
from made_pages import typeset
from made_pdfs import Pdf, saved, typed

import legibly
from legibly.intake.result import Place
from legibly.score.predictor import Predictor

POLICY = """version = 1
name = "<b>Box</b>"
device = "scanner"
scans = {min_dpi = 150, min_bit_depth = 8}
batch = {duplicates = "review", gaps = "review"}
"""


@pytest.fixture(scope="module")
def here():
    """Spares starting workers."""
    with ThreadPoolExecutor(1) as executor:
        yield {"executor": executor, "jobs": 1}


@pytest.fixture(scope="module")
def box(tmp_path_factory, sheets):
    folder, good = tmp_path_factory.mktemp("box"), sheets[0]
    files = {
        "1.png": saved(good, "PNG", dpi=(150, 150)),
        "2.jpg": saved(np.roll(good, (9, 5), (0, 1)), "JPEG", dpi=(150, 150)),
        "5.png": saved((typeset() > 128) * np.uint8(255), "PNG", dpi=(100, 100)),
        "6.pdf": Pdf().page(typed()).data(encryption=pikepdf.Encryption(user="u", owner="o")),
        "7.pdf": Pdf().page(typed()).data()[:-40],
        "policy.toml": POLICY.encode(),
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder


def causes(documents):
    return [[finding.cause for finding in each.findings] for each in documents]


def test_the_report_rejects_a_batch_and_shows_each_exception(box, cli, here, tmp_path):
    policy, report = box / "policy.toml", tmp_path / "report.html"
    result = legibly.check_batch(box, policy=policy, report=report, **here)
    assert causes(result.documents) == [
        [],
        ["duplicate_elsewhere"],
        ["low_resolution", "needs_grey", "gap"],
        ["unreadable"],
        ["unreadable"],
    ]
    rescan = result.documents[1]
    assert rescan.findings[0].same_as == Place(str(box / "1.png"), 1)
    assert "1.png" not in rescan.message
    assert not result.accepted
    assert "rejected" in result._repr_html_()
    assert "duplicate_elsewhere" in rescan._repr_html_()

    text = report.read_text("utf-8")
    assert (text.count("<figure"), text.count("<image")) == (4, 3)
    for words in ("Batch rejected", "&lt;b&gt;Box", "skip 3–4", "encrypted", "truncated"):
        assert words in text
    assert str(box) not in text

    done = cli("check", box, "--policy", policy, "--report", report, "-j1", "--format", "json")
    assert json.loads(done.stdout) == [each.to_dict() for each in result.documents]
    assert (done.returncode, report.read_text("utf-8")) == (3, text)


def test_without_a_policy_duplicates_and_gaps_are_notes(box, here, tmp_path):
    named = [box / name for name in ("5.png", "1.png", "2.jpg")]
    result = legibly.check_batch(named, report=tmp_path / "report.html", **here)
    assert causes(result.documents) == [["gap"], [], ["duplicate_elsewhere"]]
    assert result.accepted
    assert "Batch accepted" in (tmp_path / "report.html").read_text("utf-8")


def test_the_order_of_a_table_or_a_mapping_makes_no_gap(here, tmp_path):
    files = {name: tmp_path / name for name in ("1.pdf", "3.pdf", "5.pdf", "2.pdf")}
    for path in files.values():
        path.write_bytes(Pdf().page(typed()).data())
    (table := tmp_path / "list.csv").write_text("\n".join(["file_name", *files]))
    for inputs in (table, files, [{"file_name": str(path)} for path in files.values()]):
        assert causes(legibly.check_all(inputs, **here)) == [[], [], ["gap"], []]


def test_nothing_is_written_for_a_bad_policy_or_over_a_users_file(box, cli, tmp_path):
    (tmp_path / "bad.toml").write_text("version = 1\nscans.dpi = 300")
    outputs = "-o", "rows.csv", "--report", "report.html"
    done = cli("check", box, "--policy", "bad.toml", *outputs, cwd=tmp_path)
    assert (done.returncode, [path.name for path in tmp_path.iterdir()]) == (2, ["bad.toml"])
    assert done.stderr.startswith("error: bad.toml: scans.dpi is unknown")
    with pytest.raises(legibly.UsageError):
        legibly.check_batch(box, report=tmp_path / "bad.toml")


def test_regions_lie_on_the_pages_that_they_name(sheets):
    letter = typeset(lines=8)
    pdf = Pdf()
    # The gaps of many equal lines would look like streaks.
    pages = pdf.page(pdf.image(letter)).page(pdf.image(sheets[2])).page(typed(2, top=800)).data()
    top, foot = [0, 0, 1, 0.3], [0, 0.7, 1, 1]
    regions = {"top": {"box": top, "pages": ["all"]}, "foot": {"box": foot, "pages": [1, "last"]}}
    document = legibly.check(pages, policy={"regions": regions})
    assert [(each.page, each.cause, each.region) for each in document.findings] == [
        (1, "region_empty", "foot"),
        (3, "region_empty", "foot"),
    ]


def test_a_page_that_a_pdf_holds_twice_is_found_unless_its_typed_entries_differ(sheets):
    pdf = Pdf()
    scan = pdf.image(sheets[0])
    pages = pdf.page(scan).page(scan + typed(1, top=400)).page(scan).data()
    document = legibly.check(pages)
    assert [(each.page, each.same_as) for each in document.findings] == [(3, Place(None, 1))]


def test_a_batch_that_was_cut_short_resumes(box, here, monkeypatch, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    named = [box / "1.png", box / "2.jpg"]
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr("legibly.report.check.check_report", interrupt)
        legibly.check_batch(named, report=tmp_path / "report.html", **here)
    assert not list(tmp_path.iterdir())
    monkeypatch.setattr(Predictor, "__call__", None)
    assert causes(legibly.check_batch(named, **here).documents) == [[], ["duplicate_elsewhere"]]


def test_documents_in_memory_have_their_names_or_none(here):
    digital = Pdf().page(typed()).data()
    assert [each.file for each in legibly.check_all({"a": digital}, **here)] == ["a"]
    assert [each.file for each in legibly.check_all([digital] * 2, **here)] == [None, None]


@pytest.mark.parametrize(
    "wrong",
    [
        *({"source": None}, {"source": [b""]}, {"language": None}, {"min_accuracy": "0.9"}),
        *({"policy": 3}, {"policy": {"scans": {(): 1}}}, {"device": "phone"}, {"polcy": {}}),
    ],
)
def test_wrong_arguments_raise_the_packages_own_error(wrong):
    with pytest.raises(legibly.UsageError):
        legibly.check(**{"source": b""} | wrong)
