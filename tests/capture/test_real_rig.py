"""The real command, with Chromium's fake camera as the phone and a mock Fanuc as the arm."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect

from legibly.capture.rig import ShotError
from legibly.dataset import open_dataset
from legibly.web.capture import Station
from legibly.web.capture.app import capture_app
from legibly.web.server import Server
from legibly.web.tokens import derived_token

expect.set_options(timeout=40_000)

# A small preview keeps the test cheap. It also stands for a phone that ignores the size asked for.
SMALL_PREVIEW = """
const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = () => open({ video: { width: 320, frameRate: 5 } });
"""
WITHOUT_CONTROLS = "delete window.ImageCapture; delete MediaStreamTrack.prototype.getCapabilities"


@pytest.fixture(scope="module")
def chromium(launch_chromium):
    flags = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"
    with launch_chromium(*flags) as browser:
        yield browser


@pytest.fixture
def visit(chromium):
    def open_page(url, script=""):
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.add_init_script(SMALL_PREVIEW + script)
        page.goto(url)
        return page

    errors = []
    with chromium.new_context() as context:
        yield open_page
    assert not errors


@pytest.fixture
def start(protocol_file, tmp_path):
    def run(*options, port=0):
        command = [sys.executable, "-m", "legibly", "capture", "run", "--rig", "real"]
        command += ["--protocol", protocol_file, "-o", tmp_path / "out", "--port", port, *options]
        process = stack.enter_context(
            subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True)
        )
        stack.callback(process.kill)
        links = []
        while len(links) < 2:
            line = process.stderr.readline()
            assert line, "the command ended without giving its links"
            links += re.findall(r"http://\S+", line)
        return process, *links

    with ExitStack() as stack:
        yield run


def answer(page, prompt, choice):
    expect(page.locator("#text")).to_contain_text(prompt)
    page.get_by_role("button", name=choice, exact=True).click()


def test_an_arm_run_outlasts_a_lost_phone_and_an_unreachable_pose(
    start, visit, fanuc, arm_file, protocol_file, tmp_path
):
    protocol_file.write_text(
        protocol_file.read_text().replace("length_mm = 100", "length_mm = 240")
    )
    arm_file.write_text(arm_file.read_text().replace("[300, -200, 250]", "[250, -200, 250]"))
    fanuc.can_reach = lambda target: abs(target[4]) < 5
    process, phone_link, operator_link = start("--arm", arm_file, "--yes")
    operator = visit(operator_link)
    # This phone dies with its second photo in hand.
    dies = """const send = fetch; let photos = 0;
        fetch = (url, how) => (photos += Boolean(how?.body?.has?.("photo"))) < 2
            ? send(url, how) : new Promise(() => {});"""
    phone = visit(phone_link, dies)
    expect(operator.locator(".badge")).to_have_text("connected")
    expect(phone.get_by_role("button")).to_have_count(0)
    assert not fanuc.moves
    answer(operator, "Lay document 1", "Done")
    # The fake lens goes from 10 to 100 and never leaves manual focus.
    answer(operator, "cannot focus at the distance", "Go on")

    expect(operator.locator("#text")).to_contain_text("Pixel is not connected")
    phone.close()
    visit(phone_link)
    expect(operator.locator(".badge")).to_have_text("connected")
    answer(operator, "Pixel is not connected", "Try again")
    answer(operator, "The arm cannot reach X 439", "Skip all like it")
    expect(operator.locator("figure")).to_have_count(3)
    answer(operator, "last shot", "Finish")
    assert process.wait(60) == 3
    assert "3 of 6" in process.stderr.read()

    sharp, near, swipe = open_dataset(tmp_path / "out").table.rows
    assert (sharp["capture_path"], sharp["flash"], sharp["arm_z_mm"]) == (
        "takePhoto",
        "none",
        "350.0",
    )
    assert (near["focus_cm"], near["read_focus_distance"]) == ("20.0", "10.0")
    assert near["level"] == ""
    assert (near["focus_control"], near["distortion"]) == ("clamped", "")
    assert 0 < float(swipe["fired_at_s"]) < float(swipe["sweep_s"])


def test_a_handheld_run_survives_a_crash_and_allows_a_retake(start, visit, tmp_path):
    process, phone_link, operator_link = start("--only", "a0_b0")
    phone = visit(phone_link, WITHOUT_CONTROLS)
    answer(phone, "Lay document 1", "Done")
    answer(phone, "Hold Pixel 35 cm above", "Ready")
    expect(phone.locator("#text")).to_contain_text("does not let a web page set its focus")
    process.kill()
    process.wait()
    before = {path: path.read_bytes() for path in (tmp_path / "out").rglob("*.jpg")}
    assert len(before) == 2

    process, *links = start("--only", "a0_b0", port=re.search(r":(\d+)/", phone_link)[1])
    assert links == [phone_link, operator_link]
    operator = visit(operator_link)
    for is_retake in (False, True):
        answer(phone, "Lay document 1", "Done")
        answer(phone, "Hold Pixel", "Ready")
        answer(phone, "keep moving Pixel to the right", "Go")
        if not is_retake:
            answer(operator, "last shot", "Retake")
    answer(operator, "last shot", "Finish")
    assert process.wait(60) == 0
    assert "Took 2 shots" in process.stderr.read()

    assert all(path.read_bytes() == data for path, data in before.items())
    rows = open_dataset(tmp_path / "out").table.rows
    assert [row["focus_control"] for row in rows] == ["auto", "unavailable", "auto"]
    assert [row["distortion"] for row in rows] == ["none", "", "motion_blur"]
    assert {row["capture_path"] for row in rows} == {"canvas"}


def test_a_phone_with_a_real_lens_is_focused_and_its_flash_turned_off(start, visit, tmp_path):
    # Chromium's fake camera has no flash and no range in metres, so this stands in for Android's.
    android = """
        const lens = { focusMode: "continuous", focusDistance: 0 };
        Object.assign(MediaStreamTrack.prototype, {
            getCapabilities: () => ({
                focusMode: ["manual", "continuous"], focusDistance: { min: 0.1, max: 4 } }),
            getSettings: () => ({ ...lens }),
            applyConstraints: async ({ advanced }) => Object.assign(lens, ...advanced),
        });
        const { takePhoto } = ImageCapture.prototype;
        Object.assign(ImageCapture.prototype, {
            getPhotoCapabilities: async () => ({ fillLightMode: ["auto", "off", "flash"] }),
            takePhoto({ fillLightMode }) {
                if (fillLightMode === "off") return takePhoto.call(this);
                throw new Error("the flash fired");
            },
        });"""
    process, phone_link, _ = start("--only", "a0_b0")
    phone = visit(phone_link, android)
    for prompt, choice in ("Lay", "Done"), ("Hold", "Ready"), ("moving", "Go"), ("last", "Finish"):
        answer(phone, prompt, choice)
    assert process.wait(60) == 0
    sharp, near, swipe = open_dataset(tmp_path / "out").table.rows
    assert (near["focus_control"], near["read_focus_distance"]) == ("manual", "0.2")
    assert (near["distortion"], near["level"], near["flash"]) == ("focus_blur", "1", "off")
    assert sharp["read_focus_mode"] == swipe["read_focus_mode"] == "continuous"


@pytest.fixture
def station(tmp_path):
    return Station(tmp_path, ["Pixel"], handheld=False)


@pytest.fixture
def client(station):
    with (
        Server(capture_app(station, "secret")) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=30) as opened,
    ):
        yield opened


PHONE = f"/phone/{derived_token('secret', 'Pixel')}"


def test_a_link_opens_only_its_own_page(client):
    assert client.get("/operator/secret/").status_code == client.get(f"{PHONE}/").status_code == 200
    assert client.get("/phone/secret/").status_code == 403
    assert client.post(f"{PHONE.replace('phone', 'operator')}/stop").status_code == 403


def test_only_the_operator_can_set_an_arm_going_and_only_once(station, client):
    with ThreadPoolExecutor(1) as thread:
        choice = thread.submit(station.ask, "Clear?")
        while not (prompt := client.get("/operator/secret/news").json()["prompt"]):
            pass
        done = {"prompt": prompt["id"], "choice": "Done"}
        posts = PHONE, "/operator/secret", "/operator/secret"
        codes = [client.post(f"{path}/answer", json=done).status_code for path in posts]
    assert (codes, choice.result()) == ([403, 204, 409], "Done")


def test_a_page_that_takes_over_does_not_finish_the_old_pages_shot(station, client):
    def news(page):
        return client.get(f"{PHONE}/news", params={"page": page})

    news("old")
    station.phones["Pixel"].check()
    with ThreadPoolExecutor(1) as thread:
        photo = thread.submit(station.phones["Pixel"].fire, None)
        while not (order := news("old").json()["order"]):
            pass
        assert news("new").json()["order"] is None
        assert isinstance(photo.exception(), ShotError)
    late = client.post(f"{PHONE}/orders/{order['id']}", data={"report": "{}"})
    assert late.status_code == news("old").status_code == 409
