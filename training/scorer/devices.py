"""A scanner or a phone takes a page, and a file stores it."""

from dataclasses import replace

import cv2
import numpy as np

from legibly import degrade
from legibly.capture import simulator
from legibly.degrade.kernels import line_path, shake_path
from legibly.image import Pixels, encode, read_image
from training.chance import Rng, log_uniform, pick
from training.scorer import damage, originals
from training.scorer.specimen import Specimen

_MOTION_X_HEIGHTS = 1.4  # The smear that `degrade` calls strength 1.
_SCAN_FAULTS = {
    "focus_blur": 22, "motion_blur": 13, "shake": 7, "noise": 10, "compression": 7, "jpeg2000": 2,
    "small_text": 9, "faint": 8, "glare": 8, "shadow": 7, "dark": 5,
}  # fmt: skip


def scan(page: Specimen, scale: float, rng: Rng, strip: bool) -> None:
    if not strip and rng.random() < 0.2:  # The scanner's lid, or a black border.
        page.pad(*rng.exponential(4 * page.x_height_px, 4), rng.choice([10, 60, 200, 255]))
    if rng.random() < 0.7:
        angle = rng.normal(0, 0.6 if rng.random() < (0.95 if strip else 0.8) else 5)
        damage.skew(page, angle)
        page.plain &= abs(angle) < 2
    page.resize(scale)
    if rng.random() < 0.7:
        page.pixels = cv2.GaussianBlur(page.pixels, (0, 0), rng.uniform(0.3, 0.9))
        levels = (np.arange(256) / 255) ** log_uniform(rng, 0.7, 1.8) * rng.uniform(190, 300)
        toned = cv2.LUT(page.pixels, (levels + rng.exponential(10)).clip(0, 255).astype(np.uint8))
        page.pixels = degrade.noise(toned, log_uniform(rng, 0.5, 5), rng)
    binarised = rng.random() < 0.18
    if binarised and rng.random() < 0.6:
        damage.binarise(page, rng)
        binarised = False
    faults = {pick(rng, _SCAN_FAULTS) for _ in range(rng.choice(3, p=[0.4, 0.48, 0.12]))}
    for fault in (each for each in _SCAN_FAULTS if each in faults):
        blur = fault in ("focus_blur", "motion_blur", "shake")
        strength = damage.blur_strength(rng) if blur else rng.uniform(0.1, 1)
        damage.apply(page, fault, strength, rng, partly=blur and rng.random() < 0.15)
    if binarised:
        damage.binarise(page, rng)


def photograph(page: Specimen, scale: float, rng: Rng, strip: bool, close: bool = False) -> None:
    blur = pick(rng, {"none": 400 if close else 70, "focus": 14, "motion": 12, "page": 4})
    if blur == "page":  # Leaves the desk sharp.
        damage.apply(page, "focus_blur", damage.blur_strength(rng), rng)
    size_mm = np.array(page.pixels.shape[::-1]) * 1.75 / page.x_height_px
    px_per_mm = scale * page.x_height_px / 1.75
    frame_mm = size_mm * (rng.uniform(0.96, 1.35) + rng.exponential(0.08, 2))
    if not strip and rng.random() < 0.6:
        frame_mm = np.maximum(frame_mm, frame_mm[::-1] * rng.uniform(0.5, 0.75))
    if close:
        frame_mm = size_mm * [
            rng.uniform(0.95, 1.1) + rng.exponential(0.25),
            rng.uniform(0.92, 1.1),
        ]
    if strip:  # Filled with paper, so that an engine's threshold is not led astray by the desk.
        frame_mm = size_mm * 0.96
    width, height = np.maximum(frame_mm * px_per_mm, 48).astype(int)
    scene = random_scene(
        rng, distance_mm=frame_mm.max() * rng.uniform(0.8, 1.3), mild=strip or close
    )
    distance = scene.pose.distance_mm
    camera = simulator.Camera(
        width,
        height,
        sensor_mm=4.2 * max(width, height) / (px_per_mm * distance),
        softness_px=log_uniform(rng, 0.4, 1.2),
        vignetting=rng.uniform(0, 0.4),
        flare=log_uniform(rng, 0.004, 0.07),
        exposure=float(np.clip(rng.lognormal(np.log(0.55), 0.4), 0.06, 1.15)),
        noise=log_uniform(rng, 0.003, 0.03),
        denoising=rng.uniform(0, 1),
        sharpening=rng.uniform(0, 1.1),
        sharpening_px=rng.uniform(0.8, 1.8),
        contrast=rng.uniform(0, 0.8),
        jpeg_quality=int(rng.integers(60, 96)),
    )
    if close:  # Reduced for sending, which hides the lens's softness; and printed in deep black.
        camera = replace(camera, softness_px=camera.softness_px * 0.7, flare=camera.flare / 2)
        ink = scene.paper.ink_reflectance * 0.6
        scene = replace(scene, paper=replace(scene.paper, ink_reflectance=ink))
    page.x_height_px *= scale
    strength = damage.blur_strength(rng)
    if blur == "focus":
        per_dioptre = camera.defocus_px(np.inf, 1)
        focus_mm = 1 / (1 / distance + strength * page.x_height_px / per_dioptre)
        camera = replace(camera, focus_mm=focus_mm)
        page.suffer("focus_blur", strength)
    elif blur == "motion":
        length_mm = _MOTION_X_HEIGHTS * strength * 1.75
        path = (
            shake_path(length_mm, rng)
            if rng.random() < 0.4
            else line_path(length_mm, rng.uniform(0, 180))
        )
        scene = replace(scene, motion_mm=path)
        page.suffer("motion_blur", strength)
    if len(page.places):
        shares = (page.places + 0.5) / page.pixels.shape[::-1]
        page.places = simulator.project(shares, tuple(size_mm), scene, camera) - 0.5
    page.file = simulator.photograph(_tinted(page.pixels, rng), tuple(size_mm), scene, camera, rng)
    page.pixels, page.photo = read_image(page.file), True
    page.plain &= strip and scene.light.shadow == "none" and not scene.paper.gloss
    if close and rng.random() < 0.6:
        steps = np.linspace(0, 1, 12)
        rim = [[(at, 0), (1, at), (1 - at, 1), (0, 1 - at)] for at in steps]
        _clutter(
            page, simulator.project(np.swapaxes(rim, 0, 1), tuple(size_mm), scene, camera), rng
        )


def _clutter(page: Specimen, outline: np.ndarray, rng: Rng) -> None:
    """Other things in place of the bare desk."""
    things = cv2.resize(originals.picture(rng).pixels, page.pixels.shape[1::-1])
    things = cv2.merge([things * share for share in rng.uniform(0.6, 1, 3).astype(np.float32)])
    sheet = cv2.fillPoly(
        np.zeros(things.shape[:2], np.float32), [outline.reshape(-1, 2).astype(np.int32)], 1
    )
    shown = cv2.blur(1 - sheet, (3, 3)) * np.float32(rng.uniform(0.4, 1))
    page.pixels = cv2.blendLinear(things.astype(np.uint8), page.pixels, shown, 1 - shown)
    page.file = b""


def _tinted(grey: Pixels, rng: Rng) -> Pixels:
    tint = 1 - rng.exponential(0.02 if rng.random() < 0.9 else 0.12, 3).clip(0, 0.5)
    return cv2.merge([cv2.convertScaleAbs(grey, alpha=share) for share in tint])


def random_scene(rng: Rng, distance_mm: float, mild: bool) -> simulator.Scene:
    care = rng.choice([0.3, 1, 2.5], p=[0.5, 0.5, 0] if mild else [0.4, 0.4, 0.2])
    pose = simulator.Pose(distance_mm, *rng.normal(0, care * np.array([4, 6, 2])).clip(-32, 32))
    paper = simulator.Paper(
        curl_deg=rng.normal(0, 25) * (rng.random() < 0.4),
        curl_axis=rng.choice(["x", "y"]),
        folds=tuple(rng.integers(0, 3, 2) * (rng.random() < 0.35)),
        fold_deg=rng.uniform(3, 22),
        crumple=rng.uniform(0, 0.9) * (rng.random() < 0.35),
        ink_reflectance=log_uniform(rng, 0.02, 0.2),
        ink_spread_mm=rng.uniform(0, 0.05),
        gloss=rng.uniform(0.2, 2) * (rng.random() < 0.08),
    )
    desk = simulator.DESKS[rng.choice(list(simulator.DESKS))]
    if rng.random() < 0.6:
        colour = log_uniform(rng, 0.02, 0.9) * np.exp(rng.normal(0, 0.3, 3))
        desk = replace(desk, colour=colour.clip(0, 1), contrast=log_uniform(rng, 0.02, 0.4))
    colour = np.exp(rng.normal(0, 0.06 if rng.random() < 0.85 else 0.3, 3))
    light = simulator.Light(
        lux=log_uniform(rng, 100, 900),
        colour=colour / colour.max(),
        position_mm=(*rng.normal(0, 0.8, 2) * distance_mm, distance_mm * log_uniform(rng, 0.8, 6)),
        ambient=rng.uniform(0.15, 0.8),
        ambient_colour=np.sqrt(colour / colour.max()),
        shadow=pick(rng, {"none": 70, "object": 26, "grid": 4}),
        shadow_cover=rng.uniform(0.1, 0.6),
        penumbra_mm=log_uniform(rng, 1.5, 25),
    )
    return simulator.Scene(pose, paper, desk, light, seed=int(rng.integers(2**31)))


def stored(page: Specimen, rng: Rng) -> Specimen:
    if not page.file or page.turns:
        lossy = page.photo or rng.random() < 0.6
        page.file = encode(page.pixels, "jpeg" if lossy else "png", int(rng.integers(55, 96)))
        page.pixels = read_image(page.file)
    if page.photo and page.x_height_px > 9 and rng.random() < 0.15:  # Sent by a messaging app.
        page.resize(rng.uniform(max(0.4, 6 / page.x_height_px), 0.9))
        page.file = encode(page.pixels, "jpeg", int(rng.integers(45, 80)))
    return page
