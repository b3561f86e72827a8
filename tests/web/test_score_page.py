"""The service's page in Chromium, with a file in place of the camera."""

import cv2
import pytest
from made_pages import document, on_desk
from playwright.sync_api import expect

import legibly
from legibly.image import encode, read_image, shrink

expect.set_options(timeout=40_000)

FAKE_CAMERA = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"


@pytest.fixture
def visit(service):
    def open_page(browser):
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(service.url)
        return page

    errors = []
    yield open_page
    assert not errors


def saved(page, link):
    with page.expect_download() as download:
        page.get_by_role("link", name=link).click()
    return download.value.path().read_bytes()


def test_files_get_cards_and_their_names_stay_text(visit, browser, examples):
    page = visit(browser)
    photo = (examples / "shadow-photo.jpg").read_bytes()
    files = ("<img src=x>.jpg", photo), ("notes.jpg", b"text")
    page.set_input_files(
        "#files", [{"name": name, "mimeType": "image/jpeg", "buffer": data} for name, data in files]
    )
    bad, good = page.locator("figure").first, page.locator("figure").last
    expect(bad).to_contain_text("Not a JPEG")
    expect(good).to_contain_text("<img src=x>.jpg")
    expect(good).to_contain_text("Move out of the shadow")
    expect(good.locator("svg polygon")).to_be_visible()
    good.get_by_role("button", name="Enhance").click()
    assert legibly.assess(saved(page, "Save enhanced")).verdict == "accept"


def test_the_photo_is_taken_only_once_the_page_is_sharp(visit, launch_chromium, tmp_path):
    sharp = shrink(on_desk(document(dpi=200).pixels)[248:2040, 56:1592], 1344)
    blurred = cv2.GaussianBlur(sharp, (0, 0), 2.5)
    frames = [
        encode(cv2.cvtColor(each, cv2.COLOR_GRAY2RGB), "jpeg", 80) for each in (blurred, sharp)
    ]
    (film := tmp_path / "page.mjpeg").write_bytes(frames[0] * 120 + frames[1] * 240)
    with launch_chromium(*FAKE_CAMERA, f"--use-file-for-fake-video-capture={film}") as chromium:
        page, stills = visit(chromium), []
        page.on("request", lambda sent: sent.url.endswith("/score") and stills.append(sent))
        page.get_by_role("button", name="Use the camera").click()
        expect(page.locator("#hint")).to_contain_text("Hold still")
        expect(page.locator("#overlay polygon")).to_be_visible()
        still = saved(page, "Save as taken")
        assert len(stills) == 1
        assert read_image(still).shape[:2] == sharp.shape
        assert "focus_blur" not in [defect.kind for defect in legibly.assess(still).defects]
        assert page.evaluate("preview.srcObject.active") is False


def test_a_camera_that_is_refused_is_explained(visit, browser):
    page = visit(browser)
    page.get_by_role("button", name="Use the camera").click()
    expect(page.locator("#status")).to_contain_text("The camera cannot be used")


def test_close_and_the_shutter_work_while_the_server_hangs(visit, launch_chromium):
    with launch_chromium(*FAKE_CAMERA) as chromium:
        page = visit(chromium)
        page.route("**/frame?*", lambda _: None)
        for button in ("Close", "Take the photo now"):
            with page.expect_request("**/frame?*"):
                page.get_by_role("button", name="Use the camera").click()
            page.get_by_role("button", name=button).click()
        expect(page.get_by_role("link", name="Save as taken")).to_be_visible()
