import cv2
import numpy as np
import pytest
from made_pages import SHEET_CORNERS, document, noisy, on_desk, shaded, turned

from legibly.geometry import find_layout
from legibly.geometry.segments import boxes_mask


def share_of_words_found(layout, made, scale=1.0):
    mask = boxes_mask(layout.segments.corners(0.6) / scale, made.pixels.shape)
    words = np.array([box for line in made.lines for box in line.words])
    x, y = ((words[:, :2] + words[:, 2:]) / 2).astype(int).T
    return np.mean(mask[y, x] > 0)


@pytest.mark.parametrize("category", ["modern", "letter", "receipt", "table", "book"])
def test_finds_the_words_and_their_height(category):
    made = document(category)
    layout = find_layout(made.pixels)
    x_height = np.median([line.x_height_px for line in made.lines])
    assert share_of_words_found(layout, made) > 0.8
    assert 0.8 < layout.text_height / x_height < 1.7
    assert abs(layout.angle_deg) < 1
    assert layout.outline is None
    assert not layout.light_on_dark


SPOILED = {
    "blurred": lambda page: cv2.GaussianBlur(page, (0, 0), 3.5),
    "faint": lambda page: 225 + page // 10,
    "noisy": lambda page: noisy(40 + page // 4 * 3, 18),
    "shaded": shaded,
    "inverted": np.invert,
}


@pytest.mark.parametrize("how", SPOILED)
def test_finds_spoiled_text(how):
    layout = find_layout(SPOILED[how](document().pixels))
    assert share_of_words_found(layout, document()) > (0.7 if how == "faint" else 0.8)
    assert layout.light_on_dark == (how == "inverted")


@pytest.mark.parametrize("scale", [0.4, 3])
def test_measures_in_pixels_of_the_page(scale):
    page = document().pixels
    layout = find_layout(cv2.resize(page, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    assert layout.text_height == pytest.approx(scale * find_layout(page).text_height, rel=0.25)
    assert share_of_words_found(layout, document(), scale) > 0.8


@pytest.mark.parametrize("size", [0.8, 9])
def test_one_line_of_any_size(size):
    page = np.full((900, 1600), 240, np.uint8)
    cv2.putText(page, "Total 42.50", (60, 500), cv2.FONT_HERSHEY_SIMPLEX, size, 20, 2)
    ink_y = np.flatnonzero((page < 128).any(axis=1))
    layout = find_layout(page)
    assert abs(layout.angle_deg) < 4
    assert layout.text_height == pytest.approx(np.ptp(ink_y), rel=0.45)


@pytest.mark.parametrize("angle_deg", [-38, -6, 1.5, 21, 80])
def test_skew(angle_deg):
    layout = find_layout(turned(document().pixels, angle_deg))
    assert layout.angle_deg == pytest.approx(angle_deg, abs=0.3)
    assert layout.sideways == (angle_deg == 80)
    assert layout.skew_deg == pytest.approx(angle_deg - 90 * layout.sideways, abs=0.3)


def test_outline_and_no_text_on_the_desk():
    layout = find_layout(on_desk(cv2.GaussianBlur(document().pixels, (0, 0), 3)))
    gaps = np.linalg.norm(layout.outline[:, None] - SHEET_CORNERS, axis=2).min(axis=0)
    assert gaps.max() < 35
    assert len(layout.segments) > 30
    assert all(cv2.pointPolygonTest(SHEET_CORNERS, at, False) > 0 for at in layout.segments.centre)


@pytest.mark.parametrize("light", [np.array, shaded])
def test_blank_paper_has_no_text(light):
    page = noisy(light(np.full((1400, 1000), 230, np.uint8)), 4)
    layout = find_layout(page)
    assert (len(layout.segments), layout.text_height, layout.turns) == (0, 0, 0)


@pytest.mark.parametrize(
    ("category", "language"),
    [("modern", "en"), ("letter", "de"), ("receipt", "fr"), ("book", "ru"), ("modern", "el")],
)
def test_quarter_turns(category, language):
    for turns in range(4):
        page = np.ascontiguousarray(np.rot90(document(category, language).pixels, -turns))
        assert find_layout(page).turns == turns


@pytest.mark.parametrize("sigma", [3, 5, 8])
def test_a_blurred_upright_page_is_not_turned(sigma):
    page = cv2.GaussianBlur(document().pixels, (0, 0), sigma)
    assert find_layout(page).turns == 0
