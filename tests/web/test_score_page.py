"""The service's page in Chromium, with a file in place of the camera."""

import json
from dataclasses import asdict, replace

import cv2
import pytest
from made_pages import document, on_desk
from made_results import BLANK, COVERED, DIGITAL, GOOD, PICTURE
from PIL import Image
from playwright.sync_api import expect

import legibly
from legibly.image import encode, read_image, shrink
from legibly.score.live import Guidance
from legibly.score.predictor import Predictor
from legibly.web.score import scoring_app
from legibly.web.server import Server

expect.set_options(timeout=40_000)

FAKE_CAMERA = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"


SCORE, FRAME = "**/score?*", "**/frame?*"


@pytest.fixture
def visit(service):
    def open_page(browser, url=service.url):
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url)
        pages.append(page)
        return page

    errors, pages = [], []
    yield open_page
    for each in pages:
        each.close()
    assert not errors


@pytest.fixture(scope="module")
def with_camera(launch_chromium):
    with launch_chromium(*FAKE_CAMERA) as chromium:
        yield chromium


@pytest.fixture
def files(tmp_path):
    (folder := tmp_path / "box").mkdir()
    for name in ("a.png", "b.png"):
        Image.new("L", (60, 80), 255).save(folder / name)
    return sorted(folder.iterdir())


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def reply(page, pattern, value):
    """Answer in the service's place, to try results that no simple page gets from the model."""
    page.route(pattern, lambda route: route.fulfill(body=json.dumps(value)))


def frame(guidance, result):
    return asdict(guidance) | {"result": result.to_dict()}


def wait_until_stored(page, count):
    page.evaluate(
        """async (count) => {
            const { remembered } = await import("/static/pending.js");
            for (let tries = 0; (await remembered()).length !== count; tries++) {
                if (tries > 2000) throw new Error("the wrong number is stored");
                await new Promise((resolve) => setTimeout(resolve, 10));
            }
        }""",
        count,
    )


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
    expect(good).to_contain_text("Shadow.")
    expect(good.locator("svg polygon")).to_be_visible()
    good.get_by_role("button", name="Enhance").click()
    assert legibly.assess(saved(page, "Save enhanced")).verdict == "accept"
    expect(good).to_contain_text("Enhancing made it readable")


def test_enhancing_in_vain_says_so_and_keeps_the_original(visit, browser, examples):
    page = visit(browser)
    page.set_input_files("#files", examples / "motion-blur.jpg")
    original = page.locator("figure img").get_attribute("src")
    press(page, "Enhance")
    expect(page.locator(".outcome")).not_to_have_class("outcome good")
    assert page.locator("figure img").first.get_attribute("src") == original
    expect(page.locator(".version .badge")).to_have_text(["recapture"] * 2)


def test_each_page_of_a_pdf_has_a_picture(visit, browser, tmp_path):
    upright, sideways = Image.new("L", (60, 80), 255), Image.new("L", (80, 60), 255)
    upright.save(tmp_path / "two.pdf", save_all=True, append_images=[sideways])
    page = visit(browser)
    page.set_input_files("#files", tmp_path / "two.pdf")
    expect(page.locator("figure .name")).to_have_text(["Page 1", "Page 2"])
    boxes = [each.bounding_box() for each in page.locator("figure img").all()]
    assert [box["width"] > box["height"] for box in boxes] == [False, True]


def test_results_without_a_score_and_every_defect_are_shown(visit, browser, files):
    page = visit(browser)
    reply(page, SCORE, [each.to_dict() for each in (BLANK, PICTURE, DIGITAL, COVERED)])
    page.set_input_files("#files", files[0])
    expect(page.locator("figure .badge")).to_have_text(["blank", "review", "accept", "recapture"])
    expect(page.locator("figure .score")).to_have_text(["1.00", "0.90"])
    expect(page.locator("figure li").last).to_have_text("Covered. Move your thumb.")


def test_a_dropped_folder_gives_its_files(visit, browser, files):
    folder = files[0].parent
    (folder / "below").mkdir()
    files[1].rename(folder / "below" / "b.png")
    (folder / ".DS_Store").write_text("hidden")
    page = visit(browser)
    mouse = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": kind, "x": 99, "y": 99, "data": data})
    expect(page.locator("figure .name")).to_have_text(["box/below/b.png", "box/a.png"])


def test_queued_files_outlast_a_busy_spell_a_reload_and_a_restart(visit, browser, pool, files):
    with Server(scoring_app(pool, Predictor())) as first:
        page = visit(browser, first.url)
        page.route(SCORE, lambda route: route.fulfill(status=503, json={"detail": "busy"}))
        page.set_input_files("#files", files)
        expect(page.locator("#waiting")).to_contain_text("The server is busy")
        wait_until_stored(page, 2)
        page.reload()
        expect(page.locator("#waiting")).to_contain_text("Still trying to send 2 files")
    page.unroute(SCORE)
    expect(page.locator("#waiting")).to_contain_text("The server cannot be reached")
    with Server(scoring_app(pool, Predictor()), port=first.port):
        expect(page.locator("figure .name")).to_have_text(["b.png", "a.png"])
        wait_until_stored(page, 0)


def test_a_failure_that_may_pass_can_be_tried_again_and_the_queue_stopped(visit, browser, files):
    page = visit(browser)
    page.route(SCORE, lambda route: route.abort())
    page.set_input_files("#files", files)
    expect(page.get_by_text("The file could not be sent")).to_have_count(2)
    page.unroute(SCORE)
    press(page, "Try again")
    expect(page.locator("figure img")).to_have_count(2)

    page.route(SCORE, lambda _: None)
    page.set_input_files("#files", files)
    press(page, "Stop")
    expect(page.locator("#status")).to_have_text("Stopped, with 2 files not scored.")
    wait_until_stored(page, 0)


def test_a_browser_without_the_token_is_asked_for_it(visit, browser, pool, files):
    with Server(scoring_app(pool, Predictor(), "right+token/0123456")) as guarded:
        page = visit(browser, guarded.url)
        for token in ("wrong", "right+token/0123456"):
            page.get_by_label("Token").fill(token)
            with page.expect_navigation():
                press(page, "Open")
        page.set_input_files("#files", files[0])
        expect(page.locator("figure img")).to_be_visible()


def test_the_photo_is_taken_only_once_the_page_is_sharp(visit, launch_chromium, tmp_path):
    sharp = shrink(on_desk(document(dpi=200).pixels)[248:2040, 56:1592], 1344)
    blurred = cv2.GaussianBlur(sharp, (0, 0), 2.5)
    frames = [
        encode(cv2.cvtColor(each, cv2.COLOR_GRAY2RGB), "jpeg", 80) for each in (blurred, sharp)
    ]
    (film := tmp_path / "page.mjpeg").write_bytes(frames[0] * 120 + frames[1] * 240)
    with launch_chromium(*FAKE_CAMERA, f"--use-file-for-fake-video-capture={film}") as chromium:
        page, stills = visit(chromium), []
        page.on("request", lambda sent: "/score?" in sent.url and stills.append(sent))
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


def test_a_photo_outlasts_a_hung_server_and_reloads_until_it_is_saved(visit, with_camera):
    page = visit(with_camera)
    for pattern in (FRAME, SCORE):
        page.route(pattern, lambda _: None)
    for button in ("Close", "Take the photo now"):
        with page.expect_request(FRAME):
            press(page, "Use the camera")
        press(page, button)
    wait_until_stored(page, 1)
    page.reload()
    expect(page.locator("figure")).to_contain_text("Waiting to be scored")
    assert read_image(saved(page, "Save as taken")).size
    wait_until_stored(page, 0)


def test_closing_during_the_check_keeps_the_photo_until_it_is_discarded(visit, with_camera):
    page = visit(with_camera)
    reply(page, FRAME, frame(Guidance(True, "Good"), GOOD))
    unanswered = []

    def answer_the_second(route):
        route.fulfill(json=[GOOD.to_dict()]) if unanswered else unanswered.append(route)

    page.route(SCORE, answer_the_second)
    with page.expect_request(SCORE):
        press(page, "Use the camera")
    press(page, "Close")
    expect(page.locator("figure .badge")).to_have_text("accept")
    wait_until_stored(page, 1)
    press(page, "Discard")
    expect(page.locator("figure")).to_have_count(0)
    wait_until_stored(page, 0)


@pytest.mark.parametrize("kind", ["covered", "glare"])
def test_the_camera_shows_what_is_covered_and_keeps_no_such_photo(visit, with_camera, kind):
    page = visit(with_camera)
    reply(page, FRAME, frame(Guidance(False, "Move your thumb", "covered"), COVERED))
    press(page, "Use the camera")
    expect(page.locator("#hint")).to_have_text("Move your thumb")
    expect(page.locator("#overlay .box")).to_have_text(["Covered"] * 2)
    expect(page.locator("#overlay polygon")).to_have_count(2)

    # The thumb is gone from the preview, but is in every photo.
    defects = *COVERED.defects[:-1], replace(COVERED.defects[-1], kind=kind)
    reply(page, SCORE, [replace(COVERED, verdict="review", defects=defects).to_dict()])
    reply(page, FRAME, frame(Guidance(True, "Good"), GOOD))
    said = f"That photo was not kept. {kind.capitalize()}. Move your thumb."
    expect(page.locator("#retake")).to_have_text(f"{said} Taking it again.")
    expect(page.locator("#retake")).to_have_text(f"{said} Take the next one yourself.")
    wait_until_stored(page, 0)
    press(page, "Take the photo now")
    expect(page.locator("figure")).to_contain_text("12% of the text is lost")
