"""The camera model against geometry, optics and statistics worked out independently."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from legibly.capture.simulator import (
    DESKS,
    LIGHTS,
    Camera,
    Light,
    Paper,
    Pose,
    Scene,
    photograph,
    project,
)
from legibly.image import read_image

A4 = (210, 297)
CORNERS = [(0, 0), (1, 0), (1, 1), (0, 1)]
BLANK = np.full((594, 420), 255, np.uint8)
PHONE = Camera(600, 800)
BARE = replace(PHONE, noise=0, sharpening=0, contrast=0, vignetting=0, flare=0, jpeg_quality=100)
EVEN = Light(ambient=1)


def shoot(page, scene, camera=PHONE, seed=0, grey=True):
    return read_image(photograph(page, A4, scene, camera, np.random.default_rng(seed)), grey=grey)


def linear(pixels):
    return ((pixels / 255 + 0.055) / 1.055) ** 2.4


def spread_of_a_dot(scene, camera):
    """The variance, in square pixels across and down, of the image of a bright dot."""
    page = np.zeros((1188, 840), np.uint8)
    page[590:598, 416:424] = 255
    scene = replace(scene, light=EVEN, paper=Paper(ink_reflectance=0, ink_spread_mm=0))
    light = np.maximum(linear(shoot(page, scene, camera)[360:440, 260:340]) - 0.001, 0)
    y, x = np.indices(light.shape)
    return np.diag(np.cov(x.ravel(), y.ravel(), aweights=light.ravel(), ddof=0))


def test_the_same_seed_gives_the_same_bytes():
    scene = Scene(paper=Paper(crumple=0.5), desk=DESKS["wood"], light=LIGHTS["grid_shadow"])
    first, again, other = (
        photograph(BLANK, A4, scene, PHONE, np.random.default_rng(seed)) for seed in (1, 1, 2)
    )
    assert first == again != other


def test_a_flat_page_projects_by_similar_triangles():
    corners = project(CORNERS, A4, Scene(Pose(distance_mm=400)), PHONE)
    px_per_mm = 4.2 / 400 * 800 / 4.62
    expected = (np.array(CORNERS) - 0.5) * A4 * px_per_mm + (300, 400)
    assert corners == pytest.approx(expected, abs=0.01)


def test_the_edge_nearest_the_camera_is_longest():
    top_left, top_right, foot_right, foot_left = project(
        CORNERS, A4, Scene(Pose(yaw_deg=20, pitch_deg=20)), PHONE
    )
    length = np.linalg.norm
    assert length(top_left - foot_left) > length(top_right - foot_right)
    assert length(foot_left - foot_right) > length(top_left - top_right)


@pytest.mark.parametrize(
    "paper",
    [Paper(), Paper(70), Paper(-50, "x"), Paper(folds=(1, 2), fold_deg=25), Paper(crumple=0.6)],
)
def test_marks_appear_where_they_are_projected(paper):
    marks = np.array([(0.15, 0.1), (0.8, 0.2), (0.4, 0.55), (0.85, 0.9)])
    page = BLANK.copy()
    for x, y in (marks * (420, 594)).round().astype(int):
        page[y - 4 : y + 4, x - 4 : x + 4] = 0
    scene = Scene(Pose(450, 15, -12, 20, (10, -5)), paper, DESKS["white"], EVEN, seed=3)
    picture = shoot(page, scene, BARE)
    for x, y in project(marks, A4, scene, BARE):
        left, top = int(x) - 10, int(y) - 10
        rows, columns = np.nonzero(picture[top : top + 20, left : left + 20] < 110)
        assert np.hypot(left + columns.mean() + 0.5 - x, top + rows.mean() + 0.5 - y) < 1.2


def test_defocus_is_a_thin_lens_disc():
    wide_open = replace(BARE, f_number=0.4, exposure=1)
    sharp = spread_of_a_dot(Scene(), wide_open)
    blurred = spread_of_a_dot(Scene(), replace(wide_open, focus_mm=200))
    diameter_px = 4.2**2 / 0.4 * (1 / 200 - 1 / 350) / (4.62 / 800)
    assert blurred - sharp == pytest.approx([diameter_px**2 / 16] * 2, rel=0.1)


def test_motion_smears_along_its_path_only():
    camera = replace(BARE, exposure=1)
    moved = spread_of_a_dot(Scene(motion_mm=((0, 0), (10, 0))), camera)
    across, down = moved - spread_of_a_dot(Scene(), camera)
    assert across == pytest.approx((10 * 4.2 / 350 * 800 / 4.62) ** 2 / 12, rel=0.1)
    assert abs(down) < 0.5


def test_a_quarter_of_the_light_doubles_the_noise():
    camera = replace(BARE, noise=0.03, denoising=0)
    bright, dim = (
        linear(shoot(BLANK, Scene(light=replace(EVEN, lux=lux)), camera)[300:500, 200:400])
        for lux in (500, 125)
    )
    assert bright.mean() == pytest.approx(camera.exposure, rel=0.04)
    assert bright.std() / bright.mean() == pytest.approx(0.03, rel=0.15)
    assert dim.std() / bright.std() == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("shadow", ["object", "grid"])
def test_a_shadow_covers_its_share_of_the_page(shadow):
    light = Light(ambient=0.2, shadow=shadow, shadow_cover=0.3, penumbra_mm=1)
    page = shoot(BLANK, Scene(light=light), BARE)[95:705, 85:515]
    assert (linear(page) < 0.6 * BARE.exposure).mean() == pytest.approx(0.3, abs=0.05)


def test_coloured_ink_keeps_its_colour():
    page = np.dstack([BLANK] * 3)
    page[200:400, 100:300] = (30, 60, 200)
    picture = shoot(page, Scene(light=EVEN), replace(BARE, exposure=1), grey=False)
    assert picture[400, 300].tolist() == pytest.approx([60, 78, 202], abs=6)


@pytest.mark.parametrize("seed", range(12))
def test_any_settings_give_a_picture_of_the_right_size(seed):
    rng = np.random.default_rng(seed)

    def draw(low, high):
        return np.float64(rng.uniform(low, high))

    aim_mm = rng.normal(0, 400 if seed % 4 == 0 else 40, 2)
    scene = Scene(
        Pose(draw(80, 900), draw(-60, 60), draw(-60, 60), draw(0, 360), aim_mm),
        Paper(draw(-90, 90), "y", rng.integers(0, 4, 2), draw(0, 35), draw(0, 1), gloss=draw(0, 2)),
        list(DESKS.values())[seed % 6],
        replace(list(LIGHTS.values())[seed % 5], lux=draw(5, 5000), colour=rng.random(3)),
        rng.normal(0, 3, (seed % 4, 2)),
        seed,
    )
    width, height = rng.integers(9, 700, 2)
    camera = Camera(width, height, draw(2, 8), focus_mm=draw(80, 2000), exposure=draw(0.05, 2))
    page = cv2.resize(rng.integers(0, 256, (9, 9, 3), np.uint8), rng.integers(2, 900, 2).tolist())
    with np.errstate(all="raise", under="ignore"):
        assert shoot(page, scene, camera, grey=False).shape == (height, width, 3)
