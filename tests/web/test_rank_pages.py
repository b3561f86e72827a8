"""The rater's and the owner's pages in Chromium, at the size of a tablet."""

import csv
from contextlib import contextmanager

import pytest
from PIL import Image
from playwright.sync_api import expect

from legibly.rank import Campaign
from legibly.web.rank import Links, ranking_app
from legibly.web.server import Server

TABLET = {"width": 1180, "height": 820}
QUESTION = "Which is <b>lighter</b>?"
SHADES = """() => [...document.querySelectorAll(".pane img")].map((image) => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d");
  canvas.drawImage(image, 0, 0);
  return canvas.getImageData(0, 0, 1, 1).data[0];
})"""

expect.set_options(timeout=30_000)


@pytest.fixture
def site(browser, tmp_path):
    (folder := tmp_path / "pages").mkdir()
    for n in range(6):
        Image.new("L", (1500, 2000), 40 * n).save(folder / f"{n}.{('jpg', 'png', 'tif')[n % 3]}")
    errors = []

    @contextmanager
    def serve(**settings):
        with Campaign.create(tmp_path / "study.db", folder, QUESTION, **settings) as campaign:
            links = Links(campaign.secret)

            def visit(name=None, context=None):
                """As this rater, or as the owner."""
                context = context or browser.new_context(
                    viewport=TABLET, screen=TABLET, has_touch=True, device_scale_factor=1
                )
                page = context.new_page()
                page.on("pageerror", lambda error: errors.append(error))
                page.goto(server.url + (links.join_path if name else links.owner_path))
                if name:
                    page.get_by_label("Your name").fill(name)
                    page.keyboard.press("Enter")
                    settled(page)
                return page

            with Server(ranking_app(campaign)) as server:
                yield campaign, visit
                for context in browser.contexts:
                    context.close()

    yield serve
    assert not errors


def settled(page):
    """Wait until the page has shown what comes next, and give the pair's id, if there is one."""
    return page.locator('#rate[aria-busy="false"]').get_attribute("data-pair")


def test_three_raters_at_once_complete_a_campaign(site):
    with site(method="insertion", lists=3) as (campaign, visit):
        raters = [visit(name) for name in ("ann", "bo", "<i>cy</i>")]
        expect(raters[0].get_by_role("heading", level=1)).to_have_text(QUESTION)
        while busy := [page for page in raters if settled(page)]:
            for page in busy:
                left, right = page.evaluate(SHADES)
                if page is raters[0]:
                    page.wait_for_timeout(220)  # sooner would count as a double tap
                    page.locator(".pane").nth(int(right > left)).tap()
                else:
                    page.keyboard.press("ArrowLeft" if left > right else "ArrowRight")
        expect(raters[0].get_by_role("heading", name="Thank you")).to_be_visible()
        assert campaign.status().done
        assert {row["screen"] for row in campaign.results().answers()} == {"1180x820"}

        owner = visit()
        expected = ["5.tif", "4.png", "3.jpg", "2.tif", "1.png", "0.jpg"]
        expect(owner.locator("#ranking .name")).to_have_text(expected)
        expect(owner.get_by_text("Done: every image")).to_be_visible()
        with owner.expect_download() as download:
            owner.get_by_text("Export ranking").click()
        rows = csv.DictReader(download.value.path().read_text().splitlines())
        assert [row["file_name"] for row in rows] == expected
        owner.get_by_role("row", name="<i>cy</i>").get_by_text("Exclude").click()
        expect(owner.get_by_text("invite 1 more rater")).to_be_visible()


def test_lost_reply_undo_and_coming_back(site):
    with site(graded=True) as (campaign, visit):
        page = visit("ann")
        first = page.evaluate(SHADES)

        def lose_the_reply(route):
            route.fetch()
            route.abort()

        page.route("**/answers", lose_the_reply, times=1)
        page.keyboard.press("Shift+ArrowLeft")
        expect(page.locator("#tally")).to_have_text("ann · 1 answer")
        assert [row["choice"] for row in campaign.results().answers()] == ["much_left"]
        page.keyboard.press("z")
        expect(page.locator("#tally")).to_have_text("ann · 0 answers")
        assert page.evaluate(SHADES) == first

        pair, context = settled(page), page.context
        page.close()
        assert settled(visit("ann", context)) == pair


def test_zoom_and_pan_move_both_images_and_answer_nothing(site):
    with site() as (campaign, visit):
        page = visit("ann")

        def views():
            return page.evaluate(
                """() => [...document.querySelectorAll(".pane img")].map(
                     (image) => [image.offsetLeft, image.offsetTop, image.offsetWidth])"""
            )

        page.get_by_role("button", name="true pixels").click()
        before = views()
        assert before[0][2] == before[1][2] == 1500
        page.mouse.move(300, 400)
        page.mouse.down()
        page.mouse.move(380, 350, steps=3)
        page.mouse.up()
        assert views() == [[x + 80, y - 50, width] for x, y, width in before]

        touch = page.context.new_cdp_session(page)
        for kind, reach in (("touchStart", 50), ("touchMove", 100), ("touchEnd", 0)):
            fingers = [{"x": 300 + side * reach, "y": 400} for side in (-1, 1) if reach]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        expect(page.locator("#zoom")).to_have_text("200%")
        assert views()[0] == pytest.approx(views()[1], abs=1)
        assert campaign.status().answers == 0


def test_the_owner_uploads_removes_and_sets_a_minimum_screen(site, tmp_path):
    Image.new("RGB", (40, 30), "red").save(tmp_path / "new & more.webp")
    (tmp_path / "notes.txt").write_text("not an image")
    with site() as (_, visit):
        owner = visit()
        owner.locator("#files").set_input_files(
            [tmp_path / "new & more.webp", tmp_path / "notes.txt"]
        )
        expect(owner.locator("#notes p")).to_contain_text(["Added 1 image.", "notes.txt: not a"])
        owner.get_by_label("Remove new & more.webp").click()
        expect(owner.locator("#ranking li")).to_have_count(6)
        owner.get_by_text("Restore").click()
        expect(owner.locator("#ranking li")).to_have_count(7)
        owner.get_by_label("Smallest screen").fill("1920x1080")
        owner.get_by_role("button", name="Save").click()
        expect(owner.get_by_text("Saved")).to_be_visible()
        expect(visit("ann").get_by_text("This screen is too small")).to_be_visible()
