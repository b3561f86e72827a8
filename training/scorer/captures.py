"""What happens to a page on its way to a file: wear, then a scanner or a phone, then storage."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from legibly import degrade
from legibly.capture import simulator
from legibly.degrade.kernels import line_path, shake_path
from legibly.image import Pixels, encode, read_image
from training.chance import Rng, log_uniform, pick, smooth_field
from training.scorer import originals
from training.scorer.specimen import Specimen

BLOCK_X_HEIGHTS = np.array([42, 22])

_MAX_PIXELS = 5e6
_BLOCK_LINES = 4
_MOTION_X_HEIGHTS = 1.4  # The smear that `degrade` calls strength 1.
_SCAN_FAULTS = {
    "focus_blur": 22, "motion_blur": 13, "shake": 7, "noise": 10, "compression": 7, "jpeg2000": 2,
    "small_text": 9, "faint": 8, "glare": 8, "shadow": 7, "dark": 5,
}  # fmt: skip


Original = Callable[[Rng, float, int], Specimen]
"""Gives a clean page with this x-height in pixels, and about so many lines."""


def make_page(rng: Rng, original: Original = originals.printed) -> Specimen:
    """A page as users might send it."""
    photo, x_height_px = (
        rng.random() < 0.52,
        float(np.clip(rng.lognormal(np.log(14), 0.4), 4.5, 50)),
    )
    oversampling = _oversampling(rng, x_height_px)
    lines = int(rng.choice([1, 3, 8, 12, 16, 16, 22, 22, 30, 40]))
    page = original(rng, x_height_px * oversampling, lines)
    _add_margins(page, rng)
    _wear(page, rng)
    scale = min(1 / oversampling, (_MAX_PIXELS / page.pixels.size / (1 + photo)) ** 0.5)
    (_photograph if photo else _scan)(page, scale, rng, strip=False)
    if rng.random() < 0.04:
        _turn(page, int(rng.integers(1, 4)))
    return _stored(page, rng)


def make_block(rng: Rng, original: Original) -> Specimen:
    """A few words of four lines, to teach the reader."""
    x_height_px = float(np.clip(rng.lognormal(np.log(12.5), 0.45), 4, 40))
    oversampling = _oversampling(rng, x_height_px)
    page = original(rng, x_height_px * oversampling, _BLOCK_LINES)
    return captured_block(page, 1 / oversampling, rng)


def make_any_block(rng: Rng) -> Specimen:
    """Of print, of handwriting or of no text at all."""
    content = pick(rng, {"print": 88, "hand": 4, "pen": 2, "none": 6})
    if content == "none":
        make = rng.choice([originals.picture, originals.texture, originals.marked_blank])
        return _stored(make(rng), rng)
    if content == "pen":
        return make_block(rng, originals.scribbled)
    category = "handwritten" if content == "hand" else None
    return make_block(
        rng, partial(originals.printed, category=category, scrambled=rng.random() < 0.5)
    )


def showing_through(rng: Rng, x_height_px: float, lines: int) -> Specimen:
    """A crop holds little of the paper between the lines, so the reader needs many of these."""
    page = originals.printed(rng, x_height_px, 2 * lines, pick(rng, {"book": 2, "modern": 1}))
    _apply(page, "bleed_through", rng.uniform(0.1, 1), rng)
    return page


def captured_block(page: Specimen, scale: float, rng: Rng) -> Specimen:
    keep_block(page, rng)
    _wear(page, rng)
    (_photograph if rng.random() < 0.25 else _scan)(page, scale, rng, strip=True)
    return _stored(page, rng)


def keep_block(page: Specimen, rng: Rng) -> None:
    """Cut the page down to the neighbourhood of one of its letters."""
    if len(page.places):
        reach = BLOCK_X_HEIGHTS / 2 * page.x_height_px
        size = np.array(page.pixels.shape[1::-1])
        middle = np.clip(rng.choice(page.places), np.minimum(reach, size / 2), None)
        middle = np.minimum(middle, np.maximum(size - reach, size / 2))
        page.crop(*(middle - reach), *(middle + reach))


def make_office_copy(
    rng: Rng, block: bool, original: Original = originals.office_paper
) -> Specimen:
    """A form or letter that was faxed or copied, scanned in black and white, and then reduced."""
    lines = _BLOCK_LINES if block else int(rng.integers(10, 30))
    page = original(rng, rng.uniform(13, 17), lines)
    (keep_block if block else _add_margins)(page, rng)
    _skew(page, rng.normal(0, 0.5))
    for _ in range(rng.integers(1, 3)):
        _apply(page, pick(rng, {"photocopy": 3, "fax": 1}), rng.uniform(0.02, 0.7), rng)
    page.resize(rng.uniform(4.5, 9) / page.x_height_px)
    if rng.random() < 0.3:
        page.pixels = degrade.noise(page.pixels, log_uniform(rng, 1, 10), rng)
    return _stored(page, rng)


def _oversampling(rng: Rng, x_height_px: float) -> float:
    return 1 if x_height_px > 18 or rng.random() < 0.2 else min(2.0, 20 / x_height_px)


def make_close_up(rng: Rng, original: Original = originals.mostly_a_receipt) -> Specimen:
    """A careful snapshot: the page fills the frame, amid whatever lies about."""
    x_height_px = log_uniform(rng, 7, 24) if rng.random() < 0.8 else log_uniform(rng, 24, 45)
    page = original(rng, max(x_height_px, 20), int(rng.integers(18, 40)))
    return _close_up(page, min(1, x_height_px / 20), rng)


def make_full_size(rng: Rng, original: Original) -> Specimen:
    """A part of a close-up as the phone stores it, with letters so large that the grain shows."""
    return _close_up(original(rng, log_uniform(rng, 30, 75), int(rng.integers(6, 16))), 1, rng)


def _close_up(page: Specimen, scale: float, rng: Rng) -> Specimen:
    page.pad(*rng.exponential(3 * page.x_height_px, 2), 0, 0)
    if rng.random() < 0.3:
        _wear(page, rng)
    scale = min(scale, (_MAX_PIXELS / page.pixels.size) ** 0.5)
    _photograph(page, scale, rng, strip=False, close=True)
    return _stored(page, rng)


def make_blurred_scan(rng: Rng, block: bool) -> Specimen:
    """Prose at a scanner's resolution, with blur alone, around the strength where reading fails."""
    lines, category = _BLOCK_LINES if block else 8, pick(rng, {"book": 3, "modern": 1})
    page = originals.printed(rng, rng.uniform(15, 30), lines, category)
    (keep_block if block else _add_margins)(page, rng)
    if not block and rng.random() < 0.3:  # Beyond the edges of a book.
        page.pad(*rng.exponential(6 * page.x_height_px, 4) * rng.integers(2, size=4), 0)
    _skew(page, rng.normal(0, 0.3))
    if rng.random() < 0.7:
        page.pixels = degrade.noise(cv2.GaussianBlur(page.pixels, (0, 0), 0.8), 10, rng)
        _binarise(page, rng)
    strength = rng.uniform(0, 1.1)
    if rng.random() < 0.25:  # As wide as a disc of that strength.
        page.pixels = cv2.GaussianBlur(page.pixels, (0, 0), 0.1 + strength * page.x_height_px / 5)
    else:
        _apply(page, pick(rng, {"focus_blur": 2, "motion_blur": 3}), strength, rng)
    return _stored(page, rng)


def make_full_page(rng: Rng) -> Specimen:
    """A whole page of a book, scanned well, and mostly in black and white."""
    page = originals.printed(rng, rng.uniform(15, 24), int(rng.integers(32, 50)), "book")
    page.pad(*rng.uniform(2, 14, 4) * page.x_height_px)
    _skew(page, rng.normal(0, 0.3))
    soft = cv2.GaussianBlur(page.pixels, (0, 0), rng.uniform(0.6, 1.5))
    page.pixels = degrade.noise(soft, log_uniform(rng, 3, 25), rng)
    if rng.random() < 0.75:
        _binarise(page, rng)
    return _stored(page, rng)


def make_large(rng: Rng) -> Specimen:
    """A few words from very near, where even a slight blur is many pixels wide."""
    page = originals.printed(
        rng, 45, int(rng.integers(2, 5)), pick(rng, {"modern": 2, "receipt": 1})
    )
    left = max(0, page.places[:, 0].min() - 60) if len(page.places) else 0
    page.crop(left, 0, left + rng.uniform(700, 1300), len(page.pixels))
    page.pad(*rng.uniform(30, 120, 4))
    page.resize(min(log_uniform(rng, 1, 4), (_MAX_PIXELS / page.pixels.size) ** 0.5))
    steepened = np.interp(np.arange(256), (90, 170), (rng.uniform(0, 70), rng.uniform(190, 255)))
    page.pixels = cv2.LUT(page.pixels, steepened.astype(np.uint8))
    if rng.random() < 0.6:
        _apply(page, "focus_blur", rng.uniform(0.05, 0.8), rng)
    page.pixels = degrade.noise(page.pixels, log_uniform(rng, 0.5, 12), rng)
    return _stored(page, rng)


def _add_margins(page: Specimen, rng: Rng) -> None:
    height, width = page.pixels.shape
    spare = max(4 * page.x_height_px, width * rng.choice([0, 0.7, 1.3]) - height)
    top = spare * rng.uniform(0.1, 0.6)
    page.pad(top, spare - top, 0, 0)


def _apply(page: Specimen, fault: str, strength: float, rng: Rng, partly: bool = False) -> None:
    # Larger type is as often blurred beyond the scale's end, until no glyph is left.
    beyond = max(1.0, strength)
    size = page.x_height_px * beyond
    damaged = degrade.degrade(page.pixels, fault, strength / beyond, rng, x_height_px=size).pixels
    share: float | np.ndarray = 1.0
    if partly:
        field = smooth_field(rng, damaged.shape, 1.2)
        mask = ((field - np.median(field[::8, ::8])) * 6 + rng.normal(0.5, 1)).clip(0, 1)
        damaged = cv2.blendLinear(damaged, page.pixels, mask, 1 - mask)
        x, y = page.places.clip(0, np.array(mask.shape[::-1]) - 1).astype(int).T
        share = mask[y, x]
    page.pixels = damaged
    page.suffer(degrade.DISTORTIONS[fault].defect or fault, strength * share)
    page.plain &= fault not in ("shadow", "glare")


def _blur_strength(rng: Rng) -> float:
    return rng.uniform(0.1, 1.1) if rng.random() < 0.85 else rng.uniform(1, 3)


def _wear(page: Specimen, rng: Rng) -> None:
    receipt = page.category == "receipt"
    if rng.random() < 0.35:  # Ink spreads or starves, and printers' dots merge.
        soft = cv2.GaussianBlur(page.pixels, (0, 0), page.x_height_px * rng.uniform(0.02, 0.06))
        white = max(page.paper()[0], 1)
        curve = white * np.minimum(np.arange(256) / white, 1) ** log_uniform(rng, 0.6, 3.5)
        page.pixels = cv2.LUT(soft, curve.astype(np.uint8))
    for fault, chance in (("faint", 0.25 if receipt else 0.07), ("bleed_through", 0.07)):
        if rng.random() < chance:
            _apply(page, fault, rng.uniform(0.1, 0.9), rng)
    if rng.random() < 0.08:
        _apply(page, pick(rng, {"photocopy": 3, "fax": 1}), rng.uniform(0.05, 0.9), rng)
    if rng.random() < 0.025:
        page.pixels, page.plain, page.light_on_dark = ~page.pixels, False, True


def _scan(page: Specimen, scale: float, rng: Rng, strip: bool) -> None:
    if not strip and rng.random() < 0.2:  # The scanner's lid, or a black border.
        page.pad(*rng.exponential(4 * page.x_height_px, 4), rng.choice([10, 60, 200, 255]))
    if rng.random() < 0.7:
        angle = rng.normal(0, 0.6 if rng.random() < (0.95 if strip else 0.8) else 5)
        _skew(page, angle)
        page.plain &= abs(angle) < 2
    page.resize(scale)
    if rng.random() < 0.7:
        page.pixels = cv2.GaussianBlur(page.pixels, (0, 0), rng.uniform(0.3, 0.9))
        levels = (np.arange(256) / 255) ** log_uniform(rng, 0.7, 1.8) * rng.uniform(190, 300)
        toned = cv2.LUT(page.pixels, (levels + rng.exponential(10)).clip(0, 255).astype(np.uint8))
        page.pixels = degrade.noise(toned, log_uniform(rng, 0.5, 5), rng)
    binarised = rng.random() < 0.18
    if binarised and rng.random() < 0.6:
        _binarise(page, rng)
        binarised = False
    faults = {pick(rng, _SCAN_FAULTS) for _ in range(rng.choice(3, p=[0.4, 0.48, 0.12]))}
    for fault in (each for each in _SCAN_FAULTS if each in faults):
        blur = fault in ("focus_blur", "motion_blur", "shake")
        strength = _blur_strength(rng) if blur else rng.uniform(0.1, 1)
        _apply(page, fault, strength, rng, partly=blur and rng.random() < 0.15)
    if binarised:
        _binarise(page, rng)


def _binarise(page: Specimen, rng: Rng) -> None:
    level, _ = cv2.threshold(page.pixels, 0, 255, cv2.THRESH_OTSU)
    page.pixels = cv2.compare(page.pixels, float(level * rng.uniform(0.88, 1.12)), cv2.CMP_GT)


def _skew(page: Specimen, angle_deg: float) -> None:
    height, width = page.pixels.shape
    down, across = np.array([width, height]) * abs(np.sin(np.radians(angle_deg))) / 2
    page.pad(down, down, across, across)
    size = page.pixels.shape[::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), angle_deg, 1)
    page.pixels = cv2.warpAffine(page.pixels, turn, size, borderValue=page.paper())
    page.places = page.places @ turn[:, :2].T + turn[:, 2]


def _turn(page: Specimen, turns: int) -> None:
    for _ in range(turns):
        x, y = page.places.T
        page.places = np.column_stack([y, page.pixels.shape[1] - 1 - x])
        page.pixels = np.ascontiguousarray(np.rot90(page.pixels))
    page.turns, page.plain = turns, False


def _photograph(page: Specimen, scale: float, rng: Rng, strip: bool, close: bool = False) -> None:
    blur = pick(rng, {"none": 400 if close else 70, "focus": 14, "motion": 12, "page": 4})
    if blur == "page":  # Leaves the desk sharp.
        _apply(page, "focus_blur", _blur_strength(rng), rng)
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
    strength = _blur_strength(rng)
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


def _stored(page: Specimen, rng: Rng) -> Specimen:
    if not page.file or page.turns:
        lossy = page.photo or rng.random() < 0.6
        page.file = encode(page.pixels, "jpeg" if lossy else "png", int(rng.integers(55, 96)))
        page.pixels = read_image(page.file)
    if page.photo and page.x_height_px > 9 and rng.random() < 0.15:  # Sent by a messaging app.
        page.resize(rng.uniform(max(0.4, 6 / page.x_height_px), 0.9))
        page.file = encode(page.pixels, "jpeg", int(rng.integers(45, 80)))
    return page
