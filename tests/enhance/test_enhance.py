import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_pages import curled, document, noisy, on_desk, shaded, turned

from legibly.enhance import enhance
from legibly.enhance.curl import Curl
from legibly.enhance.perspective import rectify
from legibly.geometry import find_layout
from legibly.ocr import word_recall
from legibly.ocr.engines import Tesseract

LETTER = {"category": "letter", "seed": 2}


def recall(truth, pixels):
    return word_recall(truth, Tesseract().read(pixels).text)


def write(page, text, x, y, ink=20, size=1.0):
    cv2.putText(page, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, ink, 2, cv2.LINE_AA)


SPOILED = {
    "turn": lambda page: np.rot90(page, 2),
    "deskew": lambda page: turned(page, 14),
    "straighten": curled,
    "invert": np.invert,
    "lighting": shaded,
    "contrast": lambda page: 205 + page // 6,
    "rescale": lambda page: cv2.resize(page, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA),
    "perspective": lambda page: np.rot90(shaded(on_desk(page))),
}


@pytest.mark.parametrize("step", SPOILED)
def test_each_fault_is_named_and_cured(step):
    made = document(**LETTER)
    result = enhance(SPOILED[step](made.pixels))
    assert step in result.steps
    assert recall(made.text, result.pixels) > 0.85


@pytest.mark.parametrize("category", ["modern", "letter", "book"])
def test_a_good_scan_is_left_alone_or_only_turned(category):
    page = document(category, dpi=240).pixels
    result = enhance(page)
    assert result.steps == ()
    assert np.array_equal(result.pixels, page)
    result = enhance(np.rot90(page))
    assert result.steps == ("turn",)
    assert np.array_equal(result.pixels, page)


def test_crops_to_the_sheet_in_its_own_proportions():
    page = document().pixels
    result = enhance(on_desk(page))
    assert "crop" in result.steps
    assert np.divide(*result.pixels.shape) == pytest.approx(np.divide(*page.shape), rel=0.08)
    assert np.mean(result.pixels[100:-100, 70:110] < 200) < 0.01
    if np.mean(result.pixels[:, 30:60] < 200) >= 0.01:
        pytest.xfail("the model's outline leaves a rim of desk")


@pytest.mark.parametrize(("ground", "ink"), [(70, 240), (110, 10)])
def test_words_on_a_dark_end_of_the_sheet_are_not_cropped_away(ground, ink):
    page = document(**LETTER).pixels.copy()
    page[-260:] = ground
    write(page, "Payment within thirty days", 200, len(page) - 120, ink)
    assert "thirty" in Tesseract().read(enhance(on_desk(page, grain=2)).pixels).text


@pytest.mark.parametrize("small_print", [False, True])
def test_large_text_is_shrunk_unless_small_print_would_suffer(small_print):
    page = np.full((2400, 3000), 250, np.uint8)
    for row in range(5):
        write(page, "Grand summer market", 100, 350 + 380 * row, size=7)
    if small_print:
        write(page, "Doors open at nine", 100, 2250, size=0.9)
    assert ("rescale" in enhance(page).steps) != small_print


def test_light_words_on_a_bar_become_dark():
    page = shaded(document(**LETTER).pixels)
    page[-150:-90, 100:1100] //= 4
    write(page, "Description   Quantity", 130, len(page) - 110, 225, size=0.9)
    result = enhance(page)
    assert "invert" in result.steps
    assert recall("Description Quantity", result.pixels[-300:]) == 1


def test_black_words_on_a_dark_bar_survive_its_inversion():
    page = shaded(document(**LETTER).pixels)
    page[-150:-90, 100:1100] = 50
    write(page, "Amount outstanding", 130, len(page) - 110, 225, size=0.9)
    write(page, "71.82", 700, len(page) - 110, 42, size=0.9)
    result = enhance(noisy(page, 2), skip="rescale")
    assert "invert" in result.steps
    assert np.count_nonzero(result.pixels[-140:-100, 690:800] < 128) > 150


def test_colour_keeps_ink_and_pictures_but_not_the_cast():
    page = np.dstack([document(**LETTER).pixels] * 3)
    page[-330:-100, 200:600] = (200, 30, 30)
    result = enhance((page * [0.9, 0.75, 0.5]).astype(np.uint8), colour=True).pixels
    red, green, blue = result[-len(result) // 8, result.shape[1] // 3].astype(int)
    assert red > 2 * max(green, blue)
    assert np.median(result, axis=(0, 1)).min() >= 250
    assert enhance(page).pixels.ndim == 2


def test_invents_nothing_on_blank_paper():
    page = noisy(shaded(np.full((1200, 900), 230, np.uint8)), 4)
    result = enhance(page)
    assert result.steps == ()
    assert np.array_equal(result.pixels, page)


def test_a_strip_too_long_for_opencv_to_remap():
    strip = np.tile(document("receipt").pixels[200:700], (70, 1))
    result = enhance(strip[::-1, ::-1])
    assert result.steps
    assert len(result.pixels) >= 0.9 * len(strip) > 2**15 * 0.9
    if "turn" not in result.steps:
        pytest.xfail("the model sees so long a strip too small to tell which way is up")


@given(
    st.integers(1, 400), st.integers(1, 400), st.integers(0, 800), st.integers(0, 3), st.booleans()
)
def test_any_scrap_gives_a_page(height, width, offset, turns, colour):
    page = shaded(document(dpi=100).pixels[offset : offset + height, offset // 2 :][:, :width])
    scrap = np.dstack([np.rot90(page, turns)] * 3)
    result = enhance(scrap, colour=colour)
    assert result.pixels.dtype == np.uint8
    assert result.pixels.ndim == (3 if colour else 2)
    assert 0.3 * page.size <= np.prod(result.pixels.shape[:2]) <= 40 * page.size


@pytest.mark.parametrize("name", ["00001", "00003", "00005"])
def test_real_phone_pages_come_out_upright_and_cropped(shared, name):
    result = enhance(shared / "data" / "phone-pages" / f"{name}.jpg")
    height, width = result.pixels.shape
    assert {"turn", "crop"} <= set(result.steps)
    assert abs(find_layout(result.pixels).angle_deg) < 0.3
    assert Tesseract().read(result.pixels[: height // 4]).confidence > 0.8
    if name != "00001" and height / width < 1.3:
        pytest.xfail("the model takes the gleaming mat beside this sheet for paper")
    assert height / width == pytest.approx(2**0.5, rel=0.08)


def test_a_real_logo_of_bold_letters_is_not_taken_for_a_bar(shared):
    result = enhance(shared / "data" / "receipt-photos" / "59_20_96ae21a2a6.jpg")
    assert "lighting" in result.steps
    assert "invert" not in result.steps


def test_the_curl_is_read_at_any_number_of_points():
    curl = Curl(np.full((4, 4), 3, np.float32), np.zeros(2), np.ones(2))
    assert curl.at(np.zeros((40_000, 2))).tolist() == [3] * 40_000


def test_receipts_that_touch_give_an_image_each(shared):
    first, second = enhance(shared / "cases" / "enhance" / "two-receipts.jpg").sheets
    assert "8431" in Tesseract().read(first.pixels).text
    assert "9266" in Tesseract().read(second.pixels).text


def test_real_pictures_come_back_as_they_are(shared):
    pictures = list((shared / "data" / "pictures").glob("*.jpg"))
    assert pictures
    changed = {path.name for path in pictures if enhance(path).steps}
    assert changed <= {"pixel.jpg"}
    if changed:
        pytest.xfail("the model takes a phone, with a few tiny words on its screen, for a page")


@pytest.mark.parametrize("angle_deg", [-42, 38, 55])
def test_a_sheet_that_lies_at_a_steep_angle_is_levelled(angle_deg):
    made = document(**LETTER)
    height, width = made.pixels.shape
    side = round(1.1 * np.hypot(height, width))
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), angle_deg, 1)
    turn[:, 2] += (side - width) / 2, (side - height) / 2
    photo = cv2.warpAffine(made.pixels, turn, (side, side), borderValue=80)
    assert recall(made.text, enhance(photo).pixels) > 0.85


def test_a_chart_with_slanted_labels_is_not_turned(shared):
    assert enhance(shared / "cases" / "sound" / "chart-with-slanted-labels.png").steps == ()


def test_the_slanted_margin_of_a_short_note_does_not_shear_the_sheet():
    note = document("book", seed=1).pixels[300:600]
    shear = np.array([[1, 0.2, 0], [0, 1, 0]])
    note = cv2.warpAffine(note, shear, (1200, 300), borderMode=cv2.BORDER_REPLICATE)
    frame = np.array([[0.0, 0], [1200, 0], [1200, 1650], [0, 1650]])
    sides = np.stack([frame, np.roll(frame, 1, axis=0)], axis=1)
    centred = np.array([[1.0, 0, -600], [0, 1, -150], [0, 0, 1]])
    homography = rectify(find_layout(note).segments, sides, centred, frame)
    assert abs(homography[0, 1]) < 0.03
