"""Born-digital pages, and pages with several images."""

import json

import cv2
import numpy as np
import pytest
from made_pages import document
from made_pdfs import A4, FOOTER, Pdf, typed

import legibly
from legibly import Defect, Result
from legibly.image import PageParts, Part, read_parts
from legibly.score.pdf_page import judge_page, judge_parts
from legibly.score.predictor import Predictor

LEFT, RIGHT = (20, 200, 260, 368), (310, 200, 260, 368)
GOOD = Result(content="print", verdict="accept", score=0.9)
BAD = Result(content="print", verdict="recapture", score=0.1, defects=(Defect("glare", 1, ""),))
PICTURE = Result(content="picture", verdict="review")
DOUBTFUL = Result(content="picture", verdict="review", reason_code="no_text")


@pytest.fixture(scope="module")
def sharp():
    return document().pixels


@pytest.fixture(scope="module")
def blurred(sharp):
    return cv2.GaussianBlur(sharp, (0, 0), 4)


def around(defects):
    boxes = np.array([box for defect in defects for box in defect.boxes])
    return [*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)]


def lies_in(defects, place, scale):
    left, top, right, bottom = around(defects)
    x, y, width, height = place
    x0, y0, x1, y1 = scale * np.array([x, 842 - y - height, x + width, 842 - y])
    return x0 - 3 <= left < right <= x1 + 3 and y0 - 3 <= top < bottom <= y1 + 3


def test_a_digital_page_is_accepted_alike_everywhere_and_drawn_for_other_methods(cli, tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(Pdf().page(typed(1)).data())
    result = legibly.assess(path)
    assert (result.verdict, result.content, result.score) == ("accept", "digital", 1)
    assert (result.lost, result.defects, result.engine) == (0, (), "tesseract")
    assert list(legibly.assess_all(path)) == [result]
    done = cli("score", path, "--require", "accept", "--format", "json")
    assert (done.returncode, json.loads(done.stdout)) == (0, [result.to_dict()])
    drawn = legibly.image.read_image(path, grey=True)
    measured = [legibly.assess(each, method="laplacian").score for each in (path, drawn)]
    assert measured[0] == measured[1] > 1


def test_a_photo_on_a_digital_page_is_still_judged(sharp, blurred):
    pdf = Pdf()
    pdf.page(typed(8, top=740) + pdf.image(sharp, LEFT))
    pdf.page(typed(8, top=740) + pdf.image(sharp, LEFT) + pdf.image(blurred, RIGHT))
    good, bad = (legibly.assess(pdf.data(), page) for page in (1, 2))
    assert (good.verdict, good.content, good.score) == ("accept", "digital", 1)
    assert (bad.verdict, bad.content, bad.reason_code) == ("review", "digital", "placed_image")
    assert lies_in(bad.defects, RIGHT, 300 / 72)


@pytest.mark.parametrize(("place", "shows"), [(LEFT, True), ((0, 0, *A4), False)])
def test_a_bar_hides_part_of_a_placed_photo_but_not_of_a_background(place, shows):
    pdf, paper = Pdf(), np.full((400, 300), 230, np.uint8)
    pdf.page(pdf.image(paper, place) + "q 0 g 60 300 150 80 re f Q " + typed(8, top=740))
    page = read_parts(pdf.data())
    assert (page.kind, page.parts[0].grey.min() == 0) == ("digital", shows)


def test_one_blurred_photo_of_two_stops_the_page(sharp, blurred):
    pdf = Pdf()
    data = pdf.page(pdf.image(sharp, LEFT) + pdf.image(blurred, RIGHT)).data()
    result = legibly.assess(data)
    assert result.verdict == "recapture"
    assert around(result.defects)[0] > legibly.image.read_image(data).shape[1] / 2


@pytest.mark.parametrize("words", [FOOTER, typed(4), typed(40, state="3 Tr")], ids=len)
def test_typed_words_do_not_vouch_for_a_scan(sharp, blurred, words):
    pdf = Pdf()
    data = pdf.page(pdf.image(sharp) + words).page(pdf.image(blurred) + words).data()
    good, bad = (legibly.assess(data, page) for page in (1, 2))
    assert (good.verdict, good.content, bad.verdict) == ("accept", "print", "recapture")


def judged(kind, *results):
    """Parts of 100 pixels square, each drawn at half that size, side by side."""
    parts = [Part(np.full((100, 100), n, "u1"), (50 * n, 50, 50 * n + 50, 100)) for n in range(4)]
    page = PageParts(kind, tuple(parts[: len(results)]), (200, 100))
    return judge_parts(page, lambda grey: results[grey[0, 0]])


@pytest.mark.parametrize(
    ("kind", "results", "verdict", "content"),
    [
        ("digital", [PICTURE, Result(content="blank", verdict="blank"), GOOD], "accept", "digital"),
        ("digital", [Result(content="print", verdict="enhance"), GOOD], "review", "digital"),
        ("digital", [Result(content="handwriting", verdict="review")], "review", "digital"),
        ("captioned", [PICTURE], "accept", "digital"),
        ("captioned", [GOOD], "accept", "print"),
        ("captioned", [BAD], "recapture", "print"),
        ("pixels", [PICTURE, GOOD], "accept", "print"),
        ("pixels", [PICTURE], "review", "picture"),
        ("pixels", [GOOD, DOUBTFUL], "review", "picture"),
        ("digital", [GOOD, DOUBTFUL], "accept", "digital"),
    ],
)
def test_the_worst_document_decides(kind, results, verdict, content):
    result = judged(kind, *results)
    assert (result.verdict, result.content) == (verdict, content)


@pytest.mark.parametrize("kind", ["digital", "captioned"])
@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        (("enhance", "repairable"), ("accept", None)),
        (("recapture", "text_missing"), ("review", "text_may_be_missing")),
        (("review", "empty_region"), ("review", "empty_region")),
    ],
)
def test_a_region_of_typed_text_blames_no_image(monkeypatch, kind, drawn, expected):
    field = Result(content="print", verdict=drawn[0], reason_code=drawn[1])
    monkeypatch.setattr(Predictor, "__call__", lambda self, _: field if self.region else PICTURE)
    photo = Part(np.zeros((9, 9), "u1"), (0, 0, 50, 50))
    page = PageParts(kind, (photo,), (200, 100))
    result = judge_page(page, lambda: photo.grey, Predictor(region=(0, 0, 1, 1)))
    assert (result.verdict, result.reason_code, result.content) == (*expected, "digital")


def test_places_are_in_the_pages_pixels():
    spotted = Result(
        content="print",
        verdict="recapture",
        score=0,
        defects=(Defect("glare", 0.5, "", ((20, 40, 60, 80),)),),
        sheets=(((0, 0), (100, 100)),),
        readability=((0.2,),),
    )
    result = judged("pixels", GOOD, spotted, BAD)
    assert result.defects == (Defect("glare", 1, "", ((60, 70, 80, 90), (100, 50, 150, 100))),)
    assert result.sheets == (((50, 50), (100, 100)),)
    assert result.readability == ((None,) * 4, (None, 0.2, None, None))


def test_the_shared_cases(shared):
    def verdicts(pattern):
        paths = sorted((shared / "cases").glob(pattern))
        return {
            path.name: {each.verdict for each in legibly.assess_all(path, jobs=1)} for path in paths
        }

    stopped = {name for name, found in verdicts("sound/*.pdf").items() if found != {"accept"}}
    assert stopped <= {"trailing-zeros.pdf"}  # Its edge cuts through its last line.
    assert set().union(*verdicts("hidden/*.pdf").values()) <= {"recapture", "review"}
    assert all(found - {"accept"} for found in verdicts("files/*").values())
