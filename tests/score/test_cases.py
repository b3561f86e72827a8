"""The pages that fool other tools, all made here."""

import io

import cv2
import numpy as np
import pytest
from made_pages import document, known_miss, typeset
from PIL import Image
from skimage import data

import legibly
from legibly import degrade
from legibly.image import shrink

X_HEIGHT = 15


@pytest.fixture(scope="module")
def page():
    return typeset()


@pytest.fixture
def rng():
    return np.random.default_rng(2027)


def kinds(result):
    return [defect.kind for defect in result.defects]


@pytest.mark.parametrize("language", ["en", "fr", "ru", "el"])
def test_a_clean_page_is_accepted_without_complaint(language):
    result = legibly.assess(typeset(language=language))
    assert (result.verdict, kinds(result), result.rotation_deg) == ("accept", [], 0)
    assert result.text_height_px == pytest.approx(X_HEIGHT, rel=0.3)
    assert result.interval[0] <= result.score <= result.interval[1]


@pytest.mark.parametrize("sigma", [0, 2, 8])
def test_blank_paper_is_blank_not_blurry(sigma, rng):
    result = legibly.assess(degrade.noise(np.full((1300, 1000), 225, np.uint8), sigma, rng))
    assert (result.verdict, kinds(result)) == ("blank", [])


@pytest.mark.parametrize("sigma", [6, 12, 20, 40])
def test_blurred_until_no_glyph_is_left(page, sigma):
    assert legibly.assess(cv2.GaussianBlur(page, (0, 0), sigma)).verdict == "recapture"


def test_a_blurred_page_on_a_sharp_textured_desk(page, rng):
    desk = degrade.noise(np.full((1700, 1500), 90, np.uint8), 45, rng, grain_px=3)
    desk[200:1500, 250:1250] = degrade.focus_blur(page, 1.1 * X_HEIGHT)
    result = legibly.assess(desk)
    assert (result.verdict, kinds(result)[0]) == ("recapture", "focus_blur")
    expected = [(250, 200), (1250, 200), (1250, 1500), (250, 1500)]
    assert np.abs(np.array(result.corners) - expected).max() < 25


def test_a_blurred_page_with_strong_noise(page, rng):
    noisy = degrade.noise(degrade.focus_blur(page, X_HEIGHT), 25, rng)
    verdict = legibly.assess(noisy).verdict
    assert verdict in ("recapture", "review")
    if verdict == "review":
        pytest.xfail("the model stops the page, but finds no text under the noise")


@pytest.mark.parametrize("angle", [0, 45, 90])
def test_motion_along_one_axis(page, angle):
    result = legibly.assess(degrade.motion_blur(page, 1.2 * X_HEIGHT, angle))
    assert (result.verdict, kinds(result)[0]) == ("recapture", "motion_blur")


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("bleed-through.jpg", "bleed_through"),
        ("motion-blur.jpg", "motion_blur"),
        ("out-of-focus.jpg", "focus_blur"),
        ("shadow-photo.jpg", "shadow"),
    ],
)
def test_each_example_names_its_fault(examples, name, kind):
    assert kind in kinds(legibly.assess(examples / name))


def test_blurred_then_binarised(page):
    _, binary = cv2.threshold(degrade.focus_blur(page, X_HEIGHT), 0, 255, cv2.THRESH_OTSU)
    assert legibly.assess(binary).verdict != "accept"


@pytest.mark.parametrize("fault", ["blur", "glare"])
def test_half_a_page_spoilt_scores_between_and_the_map_shows_where(page, fault):
    half = page.copy()
    if fault == "blur":
        half[620:] = degrade.focus_blur(page, 1.1 * X_HEIGHT)[620:]
    else:
        veil = np.interp(np.arange(1300), (520, 680), (0, 0.975))[:, None]
        half = (page * (1 - veil) + 255 * veil).round().astype(np.uint8)
    result = legibly.assess(half)
    assert 0.2 < result.score < 0.8
    cells = np.array(result.readability, float)
    assert np.nanmean(cells[:5]) > np.nanmean(cells[7:]) + 0.4


@pytest.mark.parametrize(
    ("kind", "blur"),
    [
        ("focus_blur", lambda page: cv2.GaussianBlur(page, (0, 0), 6)),
        ("focus_blur", lambda page: cv2.GaussianBlur(page, (0, 0), 14)),
        known_miss("motion_blur", lambda page: cv2.blur(page, (31, 1))),
    ],
)
def test_the_melted_half_of_a_page_counts_as_lost(page, kind, blur):
    half = page.copy()
    half[620:] = blur(page)[620:]
    result = legibly.assess(half)
    assert (result.verdict, kinds(result)[0]) == ("recapture", kind)
    assert result.score == pytest.approx(0.5, abs=0.17)


@pytest.mark.parametrize("edge_px", [1, 60])
@pytest.mark.parametrize("paper", [0.78, 1])
def test_a_picture_in_the_text_is_not_lost_text(page, paper, edge_px):
    rows = np.flatnonzero(np.diff((page < 110).sum(axis=1) > 100, prepend=0) == 1)
    top, bottom = rows[7] - 12, rows[16] - 12  # Between lines, or it would hide parts of two.
    picture = cv2.resize(data.camera(), (800, bottom - top - 20))
    illustrated = (page * paper).astype(np.uint8)
    illustrated[top:bottom] = illustrated.max()
    illustrated[top + 8 : bottom - 12, 100:900] = cv2.blur(picture, (edge_px, edge_px))
    assert legibly.assess(illustrated).verdict == "accept"


@pytest.mark.parametrize("edge", ["hard", "soft"])
def test_a_hole_burnt_by_glare(page, edge):
    y, x = np.ogrid[-620:680, -480:520]
    distance = np.hypot(x / 330, y / 420)
    light = 255 * (distance < 1) if edge == "hard" else 420 * np.exp(-(distance**2) / 2)
    result = legibly.assess((0.78 * page + light).clip(0, 255).astype(np.uint8))
    assert result.verdict in ("recapture", "review")
    if kinds(result)[0] != "glare":
        pytest.xfail("the model stops the page, but names another cause")


def test_a_black_picture_is_not_a_blank_page(rng):
    for sigma in (0, 3):
        result = legibly.assess(rng.normal(5, sigma, (900, 700)).clip(0).astype(np.uint8))
        assert (result.verdict, kinds(result), result.score) == ("recapture", ["dark"], 0)


def test_ruled_paper_gets_no_score():
    ruled = np.full((1400, 1000), 240, np.uint8)
    ruled[100::45] = 150
    assert legibly.assess(ruled).score is None


@pytest.mark.parametrize(("lines", "margin"), [(1, 0), (1, 4), (22, 0), (22, 4)])
def test_a_tight_crop_is_not_cut_off(lines, margin):
    page = typeset(lines)
    x, y, width, height = cv2.boundingRect((page < 128).astype(np.uint8))
    crop = page[y - margin : y + height + margin, x - margin : x + width + margin]
    assert legibly.assess(crop).verdict == "accept"


@pytest.mark.parametrize("columns", [np.s_[300:], np.s_[:600]])
def test_lines_cut_at_one_side(page, columns):
    result = legibly.assess(page[:, columns])
    assert (result.verdict, kinds(result)) == ("recapture", ["cut_off"])


def test_enlarging_a_small_image_does_not_make_it_good(page):
    small = shrink(page, 290)
    enlarged = cv2.resize(small, page.shape[::-1], interpolation=cv2.INTER_CUBIC)
    verdicts = {legibly.assess(each).verdict for each in (small, enlarged)}
    assert verdicts <= {"recapture", "review"}
    assert kinds(legibly.assess(small))[0] == "small_text"
    if "review" in verdicts:
        pytest.xfail("the model overrates what the best reader makes of tiny print")


def test_pixels_decide_not_the_dpi_tag(page):
    file = io.BytesIO()
    Image.fromarray(page).save(file, "PNG", dpi=(72, 72))
    assert legibly.assess(file.getvalue()) == legibly.assess(page)


@pytest.mark.parametrize(
    "make",
    [
        lambda: (typeset() * 0.25 + 184).astype(np.uint8),
        lambda: typeset(lines=1),
        lambda: typeset(lines=5, size=150, shape=(1500, 2200)),
    ],
    ids=["faint", "one line", "very large"],
)
def test_unusual_but_clean(make):
    assert legibly.assess(make()).verdict == "accept"


def test_mirrored_text_is_not_accepted(page):
    assert legibly.assess(page[:, ::-1]).verdict != "accept"


def test_white_on_black(page):
    assert legibly.assess(255 - page).verdict in ("accept", "enhance")


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_page(page, turns):
    result = legibly.assess(np.rot90(page, turns))
    assert (kinds(result)[0], result.rotation_deg) == ("rotated", 90 * turns)
    assert result.score_enhanced > 0.8
    assert result.verdict == "enhance"


@pytest.mark.parametrize("suffix", ["tif", "pdf"])
def test_a_bad_second_page(page, suffix, tmp_path):
    second = Image.fromarray(degrade.focus_blur(page, 1.2 * X_HEIGHT))
    Image.fromarray(page).save(tmp_path / f"a.{suffix}", save_all=True, append_images=[second])
    results = [(each.page, each.verdict) for each in legibly.assess_all(tmp_path, jobs=1)]
    assert results == [(1, "accept"), (2, "recapture")]


@pytest.mark.parametrize("name", ["astronaut", "camera", "chelsea", "coffee", "rocket"])
def test_a_photograph_of_something_else(name):
    result = legibly.assess(getattr(data, name)())
    assert (result.verdict, result.content, result.score) == ("review", "picture", None)
    assert (result.reason_code, result.defects) == ("picture", ())


@pytest.mark.parametrize("language", ["zh", "ja", "ko", "ar", "he", "hi", "th"])
def test_other_scripts_pass_when_sharp_and_go_back_when_blurred(language):
    made = document("book", language, dpi=250, max_lines=10)
    assert legibly.assess(made.pixels, engine="any").verdict == "accept"
    blurred = cv2.GaussianBlur(made.pixels, (0, 0), 8)
    assert legibly.assess(blurred).verdict == "recapture"


def test_the_reason_names_a_script_that_the_engine_cannot_read():
    result = legibly.assess(typeset(language="ru"), engine="rapidocr")
    assert (result.verdict, result.reason_code, result.score) == ("review", "script", 0)
    assert "Cyrillic" in result.reason


def test_handwriting(rng):
    """Simulated: the pen strokes come from the training code, with a fresh seed."""
    from training.scorer.originals import scribbled

    page = scribbled(rng, 16, 10).pixels
    result = legibly.assess(page)
    assert (result.verdict, result.content) == ("review", "handwriting")
    assert "handwritten" in result.reason
    assert legibly.assess(page, engine="any").verdict == "accept"
    assert legibly.assess(cv2.GaussianBlur(page, (0, 0), 10)).verdict == "recapture"


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        known_miss("hdc_example_defocus.png", "focus"),
        ("text_defocus.jpg", "focus"),
        ("text_motion.jpg", "motion"),
    ],
)
def test_real_optical_blur(shared, name, kind):
    result = legibly.assess(shared / "data/blurred" / name)
    assert result.verdict == "recapture"
    assert f"{kind}_blur" in kinds(result)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (17, 23), (64, 5000)])
def test_any_size_gets_a_verdict(shape, rng):
    assert legibly.assess(rng.integers(0, 256, shape, np.uint8)).verdict != "accept"
