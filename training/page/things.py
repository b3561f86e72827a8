"""Things on a page that `legibly degrade` lacks: slips, labels, stamps and odd objects."""

import cv2
import numpy as np

from legibly import degrade
from legibly.degrade import covers
from legibly.degrade.covers import Damage, oval, rectangle, shape_mask, softened, turned
from legibly.image import Pixels
from training.chance import Array, Rng, log_uniform, pick
from training.corpus import Corpus
from training.page import published
from training.page.scene import Scene

_LETTERS = [*"ABCDEFGHKLMNPRSTUVWXYZabcdeghkmnoprstuvwy0123456789     "]


def thing(corpus: Corpus, scene: Scene, x: float, y: float, size: float, rng: Rng) -> Damage:
    """A pen, a coin, a phone or a blot: any shape, plain or textured."""
    sides = size * rng.choice([1, 1.3]) * np.exp(rng.uniform(0, 1.3) ** 2 * np.array([1, -1]) / 1.3)
    shapes = {
        "oval": oval(*sides),
        "box": rectangle(*sides),
        "blot": oval(*sides)[::3] * rng.uniform(0.7, 1.2, (14, 1)),
    }
    angle = rng.choice([0, 90, rng.uniform(0, 180), rng.uniform(0, 180)])
    outline = turned(shapes[pick(rng, {"oval": 5, "box": 3, "blot": 2})], angle, x, y)
    if rng.random() < 0.3:  # From the edge inward.
        edge = np.where(np.arange(2) == rng.integers(2), rng.integers(2) * scene.size, (x, y))
        length, (run, rise) = np.hypot(*edge - (x, y)) + size / 4, edge - (x, y)
        outline = turned(
            oval(2 * length, size * rng.uniform(0.4, 1.3)), np.degrees(np.arctan2(rise, run)), *edge
        )
    surface = np.full_like(scene.pixels, rng.uniform(0, 250) * covers.paper_level(scene.pixels))
    if rng.random() < 0.3:
        texture = published.photo(corpus, rng, tuple(scene.size.tolist()))
        surface = cv2.addWeighted(surface, 0.6, texture, 0.4, 0)
    mask = softened(shape_mask(surface.shape, outline), rng.choice([0, 0, 1, 4]))
    return covers.lay(scene.pixels, surface, mask, rng.choice([0, 0, 2, 6]), rng)


def slip(scene: Scene, x: float, y: float, size: float, rng: Rng) -> Damage:
    """Paper like the page's own, blank or printed. In a scan its edge may not show at all."""
    sides, turn = size * np.exp(rng.uniform(-0.2, 0.6) * np.array([1, -1])), rng.normal(0, 9)
    outline = turned(rectangle(*sides), scene.angle_deg + turn, x, y)
    mask = shape_mask(scene.pixels.shape, outline)
    paper = softened(degrade.paper.bare_paper(scene.pixels, scene.x_height_px), size / 4)
    surface = cv2.convertScaleAbs(paper, alpha=rng.choice([1, 1.03, rng.uniform(0.8, 1.1)]))
    if rng.random() < 0.55:
        inner = turned(rectangle(*sides * rng.uniform(0.5, 0.85, 2)), scene.angle_deg + turn, x, y)
        ink = cv2.min(_borrowed_ink(scene, x, y, turn, rng), shape_mask(mask.shape, inner))
        surface = covers.shaded(surface, ink, rng.uniform(0.6, 1))
    return covers.lay(scene.pixels, surface, mask, rng.choice([0.01, 0.7, 1.5, 3]), rng)


def label(scene: Scene, x: float, y: float, size: float, rng: Rng) -> Damage:
    """A sticker or a card with words of its own."""
    sides, turn = size * np.exp(rng.uniform(-0.1, 0.4) * np.array([1, -1])), rng.normal(0, 10)
    mask = shape_mask(scene.pixels.shape, turned(rectangle(*sides), scene.angle_deg + turn, x, y))
    tone = covers.paper_level(scene.pixels) * rng.uniform(170, 280)
    ink = _lettering(scene, x, y, sides * rng.uniform(0.55, 0.9, 2), turn, rng)
    surface = covers.shaded(np.full_like(mask, min(255, tone)), ink, rng.uniform(0.5, 1))
    return covers.lay(scene.pixels, surface, mask, rng.uniform(0.5, 4), rng)


def bars(scene: Scene, x: float, y: float, length: float, count: int, rng: Rng) -> Damage:
    """On lines near each other, as in a redaction."""
    pixels, hidden, height = scene.pixels, np.zeros_like(scene.pixels), scene.x_height_px
    angle_deg = scene.angle_deg * rng.integers(2)
    for _ in range(count):
        pixels, mask = covers.bar(pixels, x, y, length, rng, height, angle_deg)
        hidden |= mask
        x, y = rng.normal((x, y + 4 * height), (length / 4, height))
        length *= log_uniform(rng, 0.5, 2)
    return Damage(pixels, hidden)


def redacted_paragraphs(scene: Scene, rng: Rng) -> Damage:
    """Black boxes as wide as the text, which could pass for pictures."""
    left, right = np.quantile(scene.words[:, :2, 0], [0, 1])
    sides = (right - left) * rng.uniform(0.8, 1.05), scene.x_height_px * log_uniform(rng, 4, 14)
    mask = np.zeros_like(scene.pixels)
    for _, y in rng.choice(scene.centres, rng.integers(1, 5)):
        box = turned(rectangle(*sides), scene.angle_deg, (left + right) / 2, y)
        mask |= shape_mask(mask.shape, box)
    tone = np.full_like(mask, min(rng.exponential(12), 60))
    return Damage(covers.blend(scene.pixels, tone, mask), mask)


def other_print(scene: Scene, x: float, y: float, size: float, on_text: bool, rng: Rng) -> Damage:
    """A few lines of other words, as from a stamp or a misfed printer."""
    turn = rng.choice([0, rng.normal(0, 2), rng.normal(0, 12)])
    sides = size * (1 + on_text), scene.x_height_px * log_uniform(rng, 2.5, 12)
    band = shape_mask(scene.pixels.shape, turned(rectangle(*sides), scene.angle_deg + turn, x, y))
    return _printed_over(scene, cv2.min(_borrowed_ink(scene, x, y, turn, rng), band))


def stamp(scene: Scene, x: float, y: float, size: float, rng: Rng) -> Damage:
    sides = size * np.array([1.3, 0.8])
    return _printed_over(scene, _lettering(scene, x, y, sides, rng.normal(0, 6), rng))


def _printed_over(scene: Scene, ink: Pixels) -> Damage:
    """Words are lost only where the second print falls on them."""
    near = cv2.dilate(ink, np.ones((3, 7), np.uint8))
    struck = cv2.compare(near, max(50, 0.4 * float(ink.max())), cv2.CMP_GT)
    return Damage(covers.shaded(scene.pixels, ink, 1), struck)


def _borrowed_ink(scene: Scene, x: float, y: float, angle_deg: float, rng: Rng) -> Pixels:
    """The print of another part of the page, turned, resized and moved to (x, y)."""
    source = rng.choice(scene.centres)
    move = cv2.getRotationMatrix2D(source.tolist(), -angle_deg, log_uniform(rng, 0.8, 1.6))
    move[:, 2] += (x, y) - source
    ink = degrade.paper.ink_of(scene.pixels, scene.x_height_px)
    return cv2.warpAffine(ink, move, scene.size.tolist())


def _lettering(
    scene: Scene, x: float, y: float, sides: Array, angle_deg: float, rng: Rng
) -> Pixels:
    """Ink that fills `sides` with a few lines, in another type than the page's or by hand."""
    width, height = np.maximum(sides, 12).astype(int)
    ink, pitch = np.zeros((2 * height, 2 * width), np.uint8), 2 * height / rng.integers(1, 7)
    weight = max(1, round(pitch * rng.uniform(0.03, 0.13)))
    font, is_by_hand = int(rng.integers(8)), rng.random() < 0.3
    for foot in np.arange(0.8 * pitch, 2 * height, pitch).astype(int).tolist():
        if is_by_hand:
            across = np.arange(0, 2 * width * rng.uniform(0.5, 1), pitch / 7)
            path = np.column_stack([across, foot - pitch * rng.uniform(0, 0.45, len(across))])
            cv2.polylines(ink, [path.astype(np.int32)], False, 255, weight, cv2.LINE_AA)
        else:
            words = "".join(rng.choice(_LETTERS, max(2, int(4 * width / pitch))))
            cv2.putText(ink, words, (0, foot), font, pitch / 36, 255, weight, cv2.LINE_AA)
    ink = cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA)
    move = cv2.getRotationMatrix2D((width / 2, height / 2), -scene.angle_deg - angle_deg, 1)
    move[:, 2] += x - width / 2, y - height / 2
    return cv2.warpAffine(ink, move, scene.size.tolist())
