"""From flat sheets to scans and photos with room around them, for `framing` to cut from."""

from dataclasses import replace

import cv2
import numpy as np

from legibly import degrade
from legibly.capture import simulator
from legibly.degrade.covers import blend, lay, shaded, shape_mask, softened, turned
from legibly.image import read_image
from training.chance import Rng, log_uniform, pick
from training.corpus import Corpus
from training.page import flats, published
from training.page.pictures import picture
from training.page.scene import Scene
from training.scorer.devices import random_scene

_REAL_SETS = {"invoices": 12, "german-receipts": 2, "old-books": 3, "handwriting": 3}
_FRAME_PX, _MARGINS_MM = 1080, 104


def capture(corpus: Corpus, rng: Rng) -> Scene:
    kind = pick(
        rng, {"sheet": 73, "real": 9, "picture": 10, "book": 4, "several": 3.5, "dark": 0.5}
    )
    if kind == "real" and (scene := published.real_page(corpus, rng, _REAL_SETS)):
        return scene
    if kind == "picture":
        return Scene(picture(corpus, rng), "picture", sheets=[], photo=True)
    if kind == "dark":
        level = np.full((900, 700), rng.uniform(0, 14), np.uint8)
        return Scene(degrade.noise(level, rng.uniform(0.01, 4), rng), "dark", sheets=[], photo=True)
    if kind == "book":
        return photo(_open_book(corpus, rng), rng)
    if kind == "several":
        return photo_of_several(corpus, rng)
    scene, source = flats.flat(corpus, rng)
    if source == "screenshot":
        return replace(scene, edgeless=True)
    # An excerpt is drawn large, to be framed as it is.
    scanned = rng.random() < 0.47 or source == "excerpt"
    return scan(scene, rng) if scanned else photo(scene, rng)


def scan(scene: Scene, rng: Rng) -> Scene:
    pixels, size = scene.pixels, scene.size
    if scene.content != "blank" and rng.random() < 0.22:  # A copy, or a scan in black and white.
        fine = cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        fine = degrade.noise(fine, log_uniform(rng, 2, 30), rng)
        ink, paper = np.quantile(pixels[::3, ::3], [0.003, 0.7])
        if paper - ink > 110:
            black = cv2.compare(fine, ink + (paper - ink) * rng.uniform(0.55, 0.8), cv2.CMP_GT)
            pixels = cv2.resize(black, size.tolist(), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.2:  # The shade of a book's gutter, or a copier's black edge.
        edge, turns = np.zeros_like(pixels), rng.integers(4)
        np.rot90(edge, turns)[: int(size.min() * rng.uniform(0.004, 0.035))] = 255
        edge = softened(edge, log_uniform(rng, 0.5, 14))
        pixels = shaded(pixels, edge, rng.uniform(0.3, 1))
    margin = int(0.2 * size.min())
    paper = float(np.median(pixels[::5, ::5]))
    lid = rng.choice([paper, paper, rng.uniform(0, 60), min(255, rng.uniform(170, 280))])
    padded = cv2.copyMakeBorder(pixels, *[margin] * 4, cv2.BORDER_CONSTANT, value=float(lid))
    scene = scene.moved(padded, lambda points: points + margin)
    return replace(scene, edgeless=abs(lid - paper) < 5)


def photo(scene: Scene, rng: Rng, shadows: bool = True) -> Scene:
    size_mm = tuple(scene.size * 297 / scene.size.max())
    frame_mm = np.add(size_mm, _MARGINS_MM)
    px_per_mm = _FRAME_PX / frame_mm.max()
    setting = random_scene(rng, frame_mm.max() * rng.uniform(0.8, 1.3), mild=False)
    pose, paper = setting.pose, setting.paper
    if paper.crumple and rng.random() < 0.5:
        paper = replace(paper, crumple=rng.uniform(0.6, 1.3))
    desk = setting.desk
    if rng.random() < 0.15:  # White on white.
        desk = replace(desk, colour=[rng.uniform(0.65, 1.05)] * 3, contrast=rng.uniform(0, 0.04))
    # Glare comes from `faults`, which knows what it hides.
    setting = replace(setting, paper=replace(paper, gloss=paper.gloss / 6), desk=desk)
    if not shadows:
        setting = replace(setting, light=replace(setting.light, shadow="none"))
    camera = simulator.Camera(
        *(frame_mm * px_per_mm).astype(int).tolist(),
        sensor_mm=4.2 * _FRAME_PX / (px_per_mm * pose.distance_mm),
        softness_px=rng.uniform(0.2, 0.5),
        vignetting=rng.uniform(0, 0.4),
        flare=log_uniform(rng, 0.003, 0.05),
        exposure=float(np.clip(rng.lognormal(np.log(0.55), 0.4), 0.08, 1.1)),
        noise=log_uniform(rng, 0.001, 0.01),
        denoising=0,
        sharpening=rng.uniform(0, 0.7),
        sharpening_px=0.8,
        contrast=rng.uniform(0, 0.8),
    )
    tint = 1 if rng.random() < 0.85 else rng.uniform(0.6, 1)
    page = cv2.merge([cv2.convertScaleAbs(scene.pixels, alpha=tint)] * 3)
    pixels = read_image(simulator.photograph(page, size_mm, setting, camera, rng), grey=True)
    # All in one call, since each builds the sheet's relief anew.
    scene.level = scene.level + scene.size / 2
    parts = [scene.words, scene.level, *scene.sheets]
    points = np.concatenate([part.reshape(-1, 2) for part in parts])
    seen = simulator.project((points + 0.5) / scene.size, size_mm, setting, camera) - 0.5
    words, level, *sheets = np.split(seen, np.cumsum([part.size // 2 for part in parts])[:-1])
    return Scene(
        pixels, scene.content, words.reshape(-1, 3, 2), scene.light_on_dark, sheets, level, True
    )


def _with_text(corpus: Corpus, rng: Rng) -> Scene:
    while True:
        scene, _ = flats.flat(corpus, rng)
        if scene.content == "print":
            return scene


def _open_book(corpus: Corpus, rng: Rng) -> Scene:
    left = _with_text(corpus, rng)
    while not 0.55 < left.size[0] / left.size[1] < 0.85:
        left = _with_text(corpus, rng)
    width, height = left.size
    pixels = np.hstack([left.pixels, left.pixels])
    gutter = np.zeros_like(pixels)
    gutter[:, width - 6 : width + 6] = 255
    pixels = shaded(pixels, softened(gutter, log_uniform(rng, 1, 18)), rng.uniform(0.4, 1))
    right = left.moved(pixels, lambda points: points + np.array([width, 0]))
    spread = _joined(replace(left, pixels=pixels), right)
    # Each page arches up from the gutter.
    arch = rng.uniform(0, 0.035) * height

    def sag(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return arch * np.exp(-np.abs(x - width) / (0.2 * width)) * (1 - 2 * y / height)

    y, x = np.indices(pixels.shape, np.float32)
    bent = cv2.remap(pixels, x, (y - sag(x, y)).astype(np.float32), cv2.INTER_LINEAR, None, 1)
    arched = spread.moved(bent, lambda at: at + sag(at[..., :1], at[..., 1:]) * np.array([0, 1]))
    return replace(arched, sheets=spread.sheets)


def _joined(lower: Scene, upper: Scene) -> Scene:
    return replace(
        upper,
        words=np.concatenate([lower.words, upper.words]),
        light_on_dark=np.concatenate([lower.light_on_dark, upper.light_on_dark]),
        sheets=lower.sheets + upper.sheets,
        level=lower.level,
    )


def photo_of_several(corpus: Corpus, rng: Rng) -> Scene:
    """Sheets side by side. They may overlap, but only on a margin."""
    receipts = rng.random() < 0.35
    flat = [flats.typeset(rng, "receipt") if receipts else _with_text(corpus, rng) for _ in "ab"]
    first, second = (scan(each, rng) if rng.random() < 0.3 else photo(each, rng) for each in flat)
    size = np.array([2.6, 1.1]) * [np.ptp(first.sheets[0][:, 0]) + 150, first.size[1]]
    desk = published.photo(corpus, rng, tuple(size.astype(int).tolist()))
    if rng.random() < 0.6:
        desk = cv2.convertScaleAbs(desk, alpha=rng.uniform(0, 0.2), beta=rng.uniform(10, 170))
    scene, right = Scene(desk, "print", sheets=[], photo=True), 60
    for sheet in (first, second):
        scale = 1 if sheet is first else rng.uniform(0.3, 1.1)
        scale *= min(1, 0.85 * size[1] / np.ptp(sheet.sheets[0][:, 1]))
        turn = turned(np.eye(2) * scale, rng.normal(0, rng.choice([0, 5, 12])), 0, 0).T
        outline = sheet.sheets[0] @ turn.T
        top = rng.uniform(0, 1) * max(0, size[1] - np.ptp(outline[:, 1]) - 40) + 20
        shift = np.array([right, top]) - outline.min(axis=0)
        placed = sheet.warped(np.column_stack([turn, shift]), size)
        mask = shape_mask(desk.shape, placed.sheets[0])
        if (scene.word_numbers()[mask > 0]).any() or placed.sheets[0][:, 0].max() > size[0]:
            break
        pixels = lay(scene.pixels, placed.pixels, mask, rng.uniform(1, 4), rng).pixels
        joined = _joined(scene, replace(placed, pixels=pixels))
        level = joined.level if scene.sheets else placed.level
        scene = replace(joined, level=level, photo=True, edgeless=False)
        right = placed.sheets[0][:, 0].max() + rng.uniform(-1, 1) * rng.choice([60, 170]) + 30
    return scene if scene.sheets else first


def on_another_desk(corpus: Corpus, scene: Scene, rng: Rng) -> tuple[Scene, np.ndarray]:
    """Amid other things, and that ground by itself."""
    ground = published.photo(corpus, rng, tuple(scene.size.tolist()))
    if rng.random() < 0.5:
        ground = cv2.convertScaleAbs(ground, alpha=rng.uniform(0, 0.5), beta=rng.uniform(0, 130))
    mask = shape_mask(ground.shape, *scene.sheets)
    if rng.random() < 0.5:
        return replace(scene, pixels=blend(ground, scene.pixels, mask)), ground
    pixels = lay(ground, scene.pixels, mask, rng.uniform(1, 6), rng).pixels
    return replace(scene, pixels=pixels), ground
