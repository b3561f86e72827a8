"""Nothing that somebody put on a sheet, or laid beside it, is lost."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from made_pages import document, noisy, shaded
from PIL import Image

from legibly import degrade
from legibly.enhance import enhance, pipeline, strokes, tone
from legibly.enhance.crop import Crop
from legibly.enhance.flatten import warp_without_text
from legibly.enhance.steps import ALL_STEPS
from legibly.geometry.sheets import Sheet

PAGE = document("letter", seed=2, max_lines=10).pixels[:500]
SPOT = np.s_[620:720, 300:700]


def page_with_room():
    return np.dstack(
        [np.pad(PAGE, [(0, 1000 - len(PAGE)), (0, 0)], constant_values=PAGE.max())] * 3
    )


def write(page, text, ink, size=1.4, thickness=2, at=(330, 690)):
    cv2.putText(page, text, at, cv2.FONT_HERSHEY_SIMPLEX, size, ink, thickness, cv2.LINE_AA)


def photo_of(page):
    return noisy(np.dstack([shaded(page[..., at]) for at in range(3)]), 1.5)


def shown(sheet, place):
    """The sheet's pixels that come from a place of the page."""
    y, x = np.indices(sheet.pixels.shape[:2])[:, ::2, ::2]
    x, y = sheet.mesh.to_source(np.dstack([x, y])).transpose(2, 0, 1)
    rows, columns = place
    is_there = (rows.start <= y) & (y < rows.stop) & (columns.start <= x) & (x < columns.stop)
    return sheet.pixels[::2, ::2][is_there]


MARKS = {
    "yellow stamp": lambda page: write(page, "PAID", (250, 240, 90), thickness=4),
    "pencil": lambda page: write(page, "call back", (195,) * 3, 1, 1),
    "lone digit": lambda page: write(page, "7", (40,) * 3, 0.6),
    "highlighter": lambda page: cv2.rectangle(page, (330, 650), (600, 680), (250, 245, 110), -1),
}


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("mark", MARKS)
def test_a_mark_stays_visible(mark, colour):
    MARKS[mark](page := page_with_room())
    [sheet] = enhance(photo_of(page), colour=colour, skip="rescale").sheets
    assert {"lighting", "contrast"} <= set(sheet.steps)
    assert np.median(sheet.pixels) > 245
    assert np.count_nonzero(shown(sheet, SPOT) < 225) > 12


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("rows", [22, 120], ids=["line", "paragraph"])
@pytest.mark.parametrize("tint", [(1, 1, 0.5), (0.63, 1, 0.63), (1, 0.7, 0.86)])
def test_highlighter_over_text_is_not_taken_for_tinted_light(tint, rows, colour):
    page = np.dstack([document("book", seed=1).pixels[:1000]] * 3)
    place = np.s_[400 : 400 + rows, 300:600]
    page[place] = page[place] * tint
    [sheet] = enhance(photo_of(page), colour=colour, only="pale_ink lighting contrast").sheets
    weakest = np.atleast_3d(sheet.pixels).min(axis=2)
    assert np.median(weakest) > 250
    assert 100 < np.quantile(weakest[place], 0.8) < 235


def test_the_filter_makes_no_strokes_of_highlighter():
    page = np.dstack([cv2.resize(PAGE, None, fx=1.6, fy=1.6)] * 3)
    place = np.s_[300:340, 400:900]
    page[place] = page[place] * (0.63, 1, 0.63)
    photo = cv2.GaussianBlur((page * 0.7).astype(np.uint8), (0, 0), 1.5)
    plain, sharp = (enhance(photo, only=f"lighting contrast {more}") for more in ("", "sharpen"))
    assert "sharpen" in sharp.steps
    assert np.array_equal(plain.pixels[place], sharp.pixels[place])


def test_in_colour_a_yellow_mark_counts_as_kept_by_its_hue():
    write(page := page_with_room(), "PAID", (245, 245, 120), thickness=4)
    assert not enhance(photo_of(page), colour=True, skip="rescale").withheld


@pytest.mark.parametrize(
    ("ground", "ink"), [((0, 140, 140), (230, 40, 130)), ((200, 40, 40), (20, 120, 60))]
)
def test_grey_shows_letters_that_are_as_bright_as_their_ground(ground, ink):
    page = page_with_room()
    page[600:740, 100:-100] = ground
    write(page, "Pay 482", ink, thickness=4)
    letters, grey = (page == ink).all(axis=2), enhance(page).pixels
    assert grey[letters].mean() < 0.6 * np.median(grey[SPOT])


def test_a_step_that_would_lose_a_mark_is_withheld_and_named(monkeypatch):
    MARKS["lone digit"](page := page_with_room())

    def erasing(ink, *_):
        ink = ink.copy()
        ink[SPOT] = 0
        return ink

    monkeypatch.setattr(tone, "deepen", erasing)
    [sheet] = enhance(photo_of(page), only="lighting contrast").sheets
    assert (sheet.steps, sheet.withheld) == (("lighting",), ("contrast",))
    assert sheet.pixels[SPOT].min() < 120


def picture(shape):
    rng = np.random.default_rng(0)
    return cv2.resize(rng.integers(20, 150, (24, 60), np.uint8), shape[::-1])


def test_a_picture_that_runs_off_the_page_keeps_its_tones():
    page = page_with_room()[..., 0]
    page[560:] = picture(page[560:].shape)
    result = enhance((page * 0.6).astype(np.uint8), skip="rescale")
    assert "lighting" in result.steps
    assert np.abs(result.pixels[600:].astype(int) - page[600:]).mean() < 8


def test_a_dark_picture_is_not_taken_for_a_shadow():
    page = page_with_room()[..., 0]
    page[560:] = 20 + picture(page[560:].shape) // 4
    result = enhance((page * 0.6).astype(np.uint8), skip="rescale")
    assert np.median(result.pixels[600:]) < 60


@pytest.mark.parametrize("margin", [0, 80])
def test_a_plain_sky_is_not_taken_for_a_shadow(margin):
    page = page_with_room()
    sky = np.s_[560 : len(page) - margin, margin : page.shape[1] - margin]
    page[sky] = np.linspace((70, 130, 220), (190, 215, 240), len(page[sky]))[:, None]
    result = enhance((page * 0.6).astype(np.uint8), skip="rescale")
    assert "lighting" in result.steps
    assert np.abs(result.pixels[sky] - page[sky] @ [0.299, 0.587, 0.114]).mean() < 10


@pytest.mark.parametrize(("module_px", "angle_deg"), [(4, 0), (6, 8), (9, 0), (9, 8)])
def test_a_code_on_a_curled_page_still_scans(module_px, angle_deg):
    page, address = document("book", seed=1).pixels[:1300].copy(), "https://example.org/" + "x9" * 9
    code = cv2.QRCodeEncoder.create().encode(address).repeat(module_px, 0).repeat(module_px, 1)
    code = np.array(Image.fromarray(code).rotate(angle_deg, Image.BICUBIC, True, fillcolor=255))
    page[800:] = page.max()
    page[840 : 840 + len(code), 200 : 200 + len(code)] = np.minimum(code, page.max())
    y, x = np.indices(page.shape, np.float32)
    y += 25 * np.sin(x / 250) * (1 - y / 900).clip(0)
    result = enhance(cv2.remap(page, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
    assert "straighten" in result.steps
    assert cv2.QRCodeDetector().detectAndDecode(result.pixels)[0] == address


def test_a_large_pale_watermark_stays():
    page = page_with_room()[..., 0].copy()
    mark = cv2.putText(0 * page, "DRAFT", (150, 850), cv2.FONT_HERSHEY_SIMPLEX, 9, 255, 3)
    is_marked = cv2.dilate(mark, np.ones((9, 9), np.uint8)) > 127
    page[is_marked] = 0.88 * page.max()
    result = enhance(noisy((page * 0.6).astype(np.uint8), 1), skip="rescale")
    assert "lighting" in result.steps
    assert np.median(result.pixels[is_marked]) < 240


def test_a_picture_far_from_the_text_is_lit_like_the_paper_around_it():
    page = np.pad(page_with_room()[..., 0], [(0, 700), (0, 0)], "edge")
    place = np.s_[1100:1600, 100:-100]
    page[place] = picture(page[place].shape)
    photo = (page * np.linspace(0.9, 0.5, page.shape[1])).astype(np.uint8)
    result = enhance(photo, only="lighting contrast")
    assert np.abs(result.pixels[place].astype(int) - page[place]).mean() < 8
    assert result.pixels[1605:].min() > 235


def test_a_light_on_dark_page_is_not_inverted_if_its_picture_would_be():
    page = ~page_with_room()[..., 0]
    assert "invert" in enhance(page).steps
    page[600:900, 200:600] = picture((300, 400))
    assert enhance(page).withheld == ("invert",)


def on_desk(page):
    return np.pad(page, [(150, 150), (150, 450)], constant_values=60)


@pytest.mark.usefixtures("bright_is_sheet")
def test_a_dark_end_of_the_sheet_is_not_taken_for_desk():
    page = page_with_room()[..., 0]
    page[560:] = picture(page[560:].shape)
    [sheet] = enhance(on_desk(page)).sheets
    _, bottom = sheet.mesh.to_source([0, sheet.mesh.height - 1])
    assert "crop" in sheet.steps
    assert bottom > 150 + len(page) - 10


@pytest.mark.usefixtures("bright_is_sheet")
@pytest.mark.parametrize(("shade", "sheets"), [(245, 2), (190, 1)], ids=["found", "overlooked"])
def test_a_slip_with_a_code_beside_the_sheet_is_kept(shade, sheets):
    photo, slip = on_desk(page_with_room()[..., 0]), np.full((360, 260), shade, np.uint8)
    code = cv2.resize(cv2.QRCodeEncoder.create().encode("42"), None, None, 5, 5, cv2.INTER_NEAREST)
    slip[60 : 60 + len(code), 60 : 60 + len(code)] = np.minimum(code, shade)
    photo[300:660, -330:-70] = slip
    result = enhance(photo)
    assert len(result.sheets) == sheets
    assert cv2.QRCodeDetector().detectAndDecode(result.sheets[-1].pixels)[0] == "42"


@pytest.mark.usefixtures("bright_is_sheet")
@pytest.mark.parametrize(("text", "sheets"), [("7", 2), ("", 1)])
def test_a_slip_with_one_digit_in_pencil_is_kept_and_an_empty_one_is_not(text, sheets):
    photo = on_desk(page_with_room()[..., 0])
    photo[300:660, -330:-70] = 245
    write(photo, text, 195, 0.8, at=(photo.shape[1] - 210, 490))
    assert len(enhance(photo).sheets) == sheets


@pytest.mark.usefixtures("bright_is_sheet")
def test_one_word_on_a_slip_does_not_turn_it_against_the_sheet(monkeypatch):
    def misread(*arguments, layout_of=pipeline.layout_of):
        layout = layout_of(*arguments)
        return replace(layout, turns=2) if len(layout.segments) < 3 else layout

    monkeypatch.setattr(pipeline, "layout_of", misread)
    photo = on_desk(page_with_room()[..., 0])
    photo[300:660, -330:-70] = 245
    write(photo, "paid today", 40, 0.8, at=(photo.shape[1] - 280, 490))
    result = enhance(photo)
    assert len(result.sheets) == 2
    assert "turn" not in result.steps


@pytest.mark.usefixtures("bright_is_sheet")
def test_a_crumb_far_from_the_sheet_does_not_widen_the_crop():
    photo = np.maximum(on_desk(page_with_room()[..., 0]), 190)
    photo[150:-150, 150:-450] = page_with_room()[..., 0]
    cv2.circle(photo, (photo.shape[1] - 60, 600), 4, 60, -1)
    [sheet] = enhance(photo, only="crop").sheets
    assert sheet.mesh.width < PAGE.shape[1] + 100


def test_corners_that_miss_a_part_of_a_slip_do_not_stretch_it():
    outline = np.array([[0.0, 0], [200, 0], [200, 300], [0, 300]])
    corners = np.array([[0.0, 0], [200, 0], [200, 300], [0, 110]])
    warp = warp_without_text(Crop(outline, Sheet(outline, corners), True), ALL_STEPS)
    assert (warp.steps, warp.size) == ({"crop"}, [201, 301])


def test_bleed_through_goes_and_pencil_beside_it_stays():
    page, back = page_with_room()[..., 0], document("book", seed=1).pixels[200:1200].copy()
    back[560:] = back.max()
    MARKS["pencil"](page := page.copy())
    rng = np.random.default_rng(0)
    spoilt = degrade.degrade(page, "bleed_through", 0.6, rng, x_height_px=12, verso=back).pixels
    result = enhance(spoilt, only="lighting bleed_through")
    assert "bleed_through" in result.steps
    bare = cv2.erode(page, np.ones((9, 9), np.uint8)) > 235
    assert np.mean(result.pixels[bare] < 225) < 0.15 * np.mean(spoilt[bare] < 215)
    assert np.mean(result.pixels[page < 150] < 200) > 0.98
    assert np.all(result.pixels[SPOT][page[SPOT] < 210] < 235)


def test_a_signature_in_pencil_on_ink_from_the_back_stays():
    page, back = page_with_room()[..., 0].copy(), document("book", seed=1).pixels[200:1200]
    time = np.linspace(0, 1, 200)
    path = np.column_stack(
        [320 + 300 * time + 20 * np.sin(40 * time), 670 + 35 * np.sin(27 * time)]
    )
    cv2.polylines(page, [path.astype(np.int32)], False, 185, 2, cv2.LINE_AA)
    rng = np.random.default_rng(0)
    spoilt = degrade.degrade(page, "bleed_through", 0.6, rng, x_height_px=12, verso=back).pixels
    result = enhance(cv2.GaussianBlur(spoilt, (0, 0), 0.8), only="lighting bleed_through")
    assert "bleed_through" in result.steps
    assert np.mean(result.pixels[SPOT][page[SPOT] < 195] < 230) > 0.95


@pytest.mark.parametrize(("depth", "is_cleared"), [(0.12, True), (0.9, False)])
def test_an_empty_back_is_cleared_but_not_a_page_in_a_mirror(depth, is_cleared):
    mirrored = cv2.GaussianBlur(document("book", seed=1, dpi=200).pixels[:1200, ::-1], (0, 0), 1.2)
    result = enhance((225 - depth * (255 - mirrored) * 0.88).astype(np.uint8))
    assert (np.mean(result.pixels < np.median(result.pixels) - 12) < 0.005) == is_cleared


def test_a_yellow_stamp_on_an_empty_back_shows_in_grey():
    mirrored = cv2.GaussianBlur(document("book", seed=1, dpi=200).pixels[:1200, ::-1], (0, 0), 1.2)
    page = np.dstack([(225 - 0.1 * (255 - mirrored)).astype(np.uint8)] * 3)
    write(page, "PAID", ink := (225, 225, 90), thickness=4)
    result = enhance(page)
    assert "bleed_through" in result.steps
    assert np.median(result.pixels[(page == ink).all(axis=2)]) < 220


def test_the_filter_sees_less_than_a_letter_and_draws_nothing_on_bare_paper():
    ink = np.zeros((200, 400), np.uint8)
    ink[90:100, 250:262] = np.random.default_rng(0).integers(256, size=(10, 12))
    everywhere = np.ones_like(ink)
    restored = strokes.restore_strokes(ink, everywhere)
    beyond = cv2.dilate(ink, np.ones((strokes.SEEN_PX + 1,) * 2, np.uint8)) == 0
    assert restored.any()
    assert not restored[beyond].any()
    # Tiles leave no seams: the same ink elsewhere gives the same result.
    moved = strokes.restore_strokes(np.roll(ink, (20, 40), (0, 1)), everywhere)
    assert np.abs(np.roll(restored, (20, 40), (0, 1)).astype(int) - moved).max() <= 1
