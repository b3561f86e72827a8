"""`accept` means that nothing is missing. The faults are drawn here, not by training's code."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from made_pages import SHEET_CORNERS, noisy, on_desk, turned, typeset
from PIL import Image

import legibly
from legibly import degrade
from legibly.capture import simulator
from legibly.geometry.text import CROPS
from legibly.score.analysis import MOST_CROPS, analyse
from legibly.score.live import guide

PAGE = (typeset() * 0.88).astype(np.uint8)  # Its text spans x 80 to 880 and y 110 to 1070.
PAPER = int(PAGE.max())


def drawn(shape, *arguments):
    page = PAGE.copy()
    shape(page, *arguments)
    return page


def spliced(rows, other):
    page = PAGE.copy()
    page[rows] = other[rows]
    return page


def streaked(tone, width):
    page = PAGE.copy()
    for x in (200, 330, 500, 640):
        page[:, x : x + width] = tone
    return page


def with_glare(x, y):
    spot = cv2.ellipse(np.zeros_like(PAGE), (x, y), (130, 70), 0, 0, 360, 255, -1)
    return cv2.add(PAGE, cv2.GaussianBlur(spot, (0, 0), 12))


CORNER = np.array([(0, 0), (420, 0), (0, 420)])
# For each: the page, the defect, and a point of the place.
HIDDEN = {
    "thumb": (drawn(cv2.ellipse, (0, 600), (330, 75), 0, 0, 360, 140, -1), "covered", (200, 600)),
    "note": (drawn(cv2.rectangle, (330, 420), (640, 700), 190, -1), "covered", (480, 560)),
    "bar": (drawn(cv2.rectangle, (250, 370), (700, 460), 0, -1), "covered", (480, 410)),
    "glare": (with_glare(450, 500), "glare", (450, 500)),
    "torn corner": (drawn(cv2.fillPoly, [CORNER], 15), "torn", (130, 160)),
    "dark streaks": (streaked(20, 8), "streak", (504, 600)),
    "light streaks": (streaked(PAPER, 14), "streak", (506, 600)),
    "overprint": (
        spliced(np.s_[600:], np.minimum(PAGE, np.roll(PAGE, (14, 31), (0, 1)))),
        "covered",
        (450, 800),
    ),
    "blurred foot": (
        spliced(np.s_[960:], cv2.GaussianBlur(PAGE, (0, 0), 8)),
        "focus_blur",
        (400, 1010),
    ),
    "side out of frame": (PAGE[:, :640], "cut_off", (635, 600)),
    "side of a photo out of frame": (on_desk(PAGE)[300:1900, :1056], "cut_off", (1050, 800)),
    "foot out of frame": (on_desk(PAGE)[:1300], "cut_off", (850, 1295)),
}
HARMLESS = {
    "thumb": drawn(cv2.ellipse, (500, 1300), (70, 150), 0, 0, 360, 140, -1),
    "glare": with_glare(700, 1215),
    "torn corner": drawn(cv2.fillPoly, [CORNER // 4], 15),
    "missing margin": on_desk(PAGE)[:1790],
    **{
        name: degrade.degrade(PAGE, name, 0.7, np.random.default_rng(0)).pixels
        for name in ("creases", "punch_holes", "thumb_on_margin")
    },
}


def holds(box, x, y):
    return box[0] <= x <= box[2] and box[1] <= y <= box[3]


@pytest.mark.parametrize("fault", HIDDEN)
def test_hidden_words_stop_the_page_and_the_camera_and_get_a_box(fault):
    page, kind, point = HIDDEN[fault]
    result = legibly.assess(page)
    assert result.verdict in ("recapture", "review")
    [boxes] = [defect.boxes for defect in result.defects if defect.kind == kind]
    assert any(holds(box, *point) for box in boxes)
    assert result.lost > legibly.assess(PAGE).lost
    assert not guide(result).ready


@pytest.mark.parametrize("width", range(560, 760, 32))
def test_a_cut_is_found_whatever_the_size_of_the_picture(width):
    assert legibly.assess(PAGE[:, :width]).reason_code == "text_missing"


@pytest.mark.parametrize("twin", HARMLESS)
def test_the_same_beside_the_text_passes(twin):
    result = legibly.assess(HARMLESS[twin])
    assert result.verdict in ("accept", "enhance")
    assert not any(defect.boxes for defect in result.defects)


def test_hidden_text_decides_whatever_the_score_and_the_engine():
    for engine in ("tesseract", "rapidocr", "any"):
        result = legibly.assess(HIDDEN["thumb"][0], engine=engine, min_accuracy=0)
        assert (result.verdict, result.reason_code) == ("recapture", "text_missing")
    assert result.score == pytest.approx(1 - result.lost, abs=0.002)


def test_lost_is_about_the_hidden_share():
    page = drawn(cv2.rectangle, (0, 0), (1000, 430), 0, -1)
    assert legibly.assess(page).lost == pytest.approx(1 / 3, abs=0.17)


@pytest.mark.parametrize("kind", ["finger", "note", "glare_spot", "folded_corner"])
def test_the_simulators_covers_are_found_where_it_put_them(kind):
    cover, camera = simulator.COVERS[kind], simulator.Camera(1200, 1600)
    scene, rng = simulator.Scene(covers=(cover,)), np.random.default_rng(0)
    result = legibly.assess(
        simulator.photograph(np.dstack([PAGE] * 3), (210, 273), scene, camera, rng)
    )
    place = simulator.project(cover.at, (210, 273), scene, camera)
    grown = [np.add(box, [-40, -40, 40, 40]) for each in result.defects for box in each.boxes]
    assert any(holds(box, *place) for box in grown)


def test_show_through_is_blank_but_a_lone_mark_is_not():
    back = degrade.degrade(PAGE, "empty_back", 0.4, np.random.default_rng(0)).pixels
    result = legibly.assess(back)
    assert (result.verdict, result.content, result.score) == ("blank", "blank", None)
    empty = np.full_like(PAGE, 235)
    title = cv2.putText(empty.copy(), "IV", (480, 600), cv2.FONT_HERSHEY_SIMPLEX, 1.2, 20, 3)
    sketch = cv2.polylines(empty.copy(), [np.array([(300, 400), (700, 450), (500, 800)])], 1, 90, 3)
    for page in (title, sketch):
        assert legibly.assess(page).verdict not in ("blank", "recapture")


def test_each_sheet_gets_its_corners_largest_first():
    desk = np.full((1500, 2000), 70, np.uint8)
    desk[100:1400, 100:1100] = PAGE
    desk[400:1180, 1280:1880] = cv2.resize(PAGE, (600, 780), interpolation=cv2.INTER_AREA)
    result = legibly.assess(desk)
    expected = [
        [(100, 100), (1100, 100), (1100, 1400), (100, 1400)],
        [(1280, 400), (1880, 400), (1880, 1180), (1280, 1180)],
    ]
    assert np.abs(np.subtract(result.sheets, expected)).max() < 25


def test_a_sheet_on_a_desk_has_corners_and_a_scan_has_none():
    result = legibly.assess(on_desk(PAGE))
    assert (result.corners,) == result.sheets
    assert np.abs(result.corners - SHEET_CORNERS).max() < 30
    assert (legibly.assess(PAGE).sheets, legibly.assess(PAGE).corners) == ((), None)


def test_every_line_gets_a_box_and_a_score():
    lines = legibly.assess(PAGE, lines=True).lines
    assert 22 <= len(lines) <= 23  # One may come in two parts.
    assert [holds(line.box, 100, 128 + 43 * at) for at, line in enumerate(lines[:3])] == [True] * 3
    assert min(line.score for line in lines) > 0.7
    assert legibly.assess(PAGE).lines is None


@pytest.mark.xfail(reason="the model overlooks one blurred line among sharp ones")
def test_a_blurred_line_gets_its_own_score():
    rows = np.flatnonzero(np.diff((PAGE < 110).sum(axis=1) > 100, prepend=0) == 1)
    page = spliced(np.s_[rows[4] - 12 : rows[4] + 26], cv2.GaussianBlur(PAGE, (0, 0), 4))
    lines = legibly.assess(page, lines=True).lines
    assert len(lines) == 22
    assert holds(lines[4].box, 400, rows[4] + 7)
    assert lines[4].score < 0.4 < 0.7 < min(line.score for line in lines[8:])


@pytest.mark.parametrize("view", [np.array, np.rot90, on_desk])
def test_a_region_is_judged_alone_on_the_upright_sheet(view):
    page = view(HIDDEN["note"][0])
    assert legibly.assess(page, region=(0.4, 0.38, 0.6, 0.5)).verdict == "recapture"
    assert legibly.assess(page, region="0,0.65,1,0.8", engine="any").verdict in (
        "accept",
        "enhance",
    )
    empty = legibly.assess(page, region=(0.2, 0.92, 0.8, 1))
    assert (empty.verdict, empty.reason_code, empty.score) == ("review", "empty_region", None)


@pytest.mark.parametrize("angle_deg", [18, 33, 200])
def test_a_region_of_a_slanted_page_is_read_the_way_that_the_page_is(angle_deg):
    result = legibly.assess(turned(PAGE, angle_deg), region=(0.3, 0.3, 0.7, 0.7), engine="any")
    assert result.score > 0.9


def test_uneven_text_gets_more_crops_and_each_half_counts_as_much():
    assert len(analyse(PAGE).text.weights) <= CROPS
    text = analyse(spliced(np.s_[590:], noisy(PAGE, 90))).text
    assert 2 * CROPS < len(text.weights) <= MOST_CROPS
    assert text.weights @ (text.reading.places.centre[:, 1] < 590) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    "region", ["0,0,1", "0.5,0,0.2,1", (0, 0, 800, 600), "a,b,c,d", "nan,0,1,1"]
)
def test_a_region_that_is_none_is_refused(region):
    with pytest.raises(legibly.UsageError, match="LEFT,TOP,RIGHT,BOTTOM"):
        legibly.assess(PAGE, region=region)


@pytest.mark.parametrize("suffix", ["png", "pdf"])
def test_lines_and_region_on_the_command_line(cli, tmp_path, suffix):
    Image.fromarray(PAGE).save(path := tmp_path / f"a.{suffix}")
    done = cli("score", path, "--lines", "--region", "0,0,1,0.5", "--format=json")
    [row] = json.loads(done.stdout)
    assert row == legibly.assess(str(path), lines=True, region=(0, 0, 1, 0.5)).to_dict()
    assert 10 <= len(row["lines"]) <= 14
    assert cli("score", path, "--lines", "--method=laplacian").returncode == 2


RIGHT_ANSWERS = {
    "hidden": lambda result: (
        result.verdict in ("recapture", "review") and any(each.boxes for each in result.defects)
    ),
    "sound": lambda result: result.verdict == "accept" and not result.defects,
    "blank": lambda result: result.verdict == "blank",
    "not-blank": lambda result: result.verdict not in ("blank", "recapture", None),
}


STILL_WRONG = {"trailing-zeros"}
"""Its picture does cut through its last line, so it gets `cut_off`."""


@pytest.mark.parametrize("folder", RIGHT_ANSWERS)
def test_the_pages_that_the_first_model_got_wrong(shared, folder):
    results = list(legibly.assess_all(shared / "cases" / folder, jobs=1))
    assert results
    wrong = {Path(each.file).stem for each in results if not RIGHT_ANSWERS[folder](each)}
    assert wrong <= STILL_WRONG
