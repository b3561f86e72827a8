"""Flat sheets of every kind, with all that a sound page may bear besides its text."""

from dataclasses import replace

import cv2
import numpy as np

from legibly import degrade
from legibly.degrade import harmless
from legibly.degrade.covers import oval, rectangle, shaded, shape_mask, softened, turned
from legibly.degrade.documents import LANGUAGES, generate
from training.chance import Rng, log_uniform, pick
from training.corpus import Corpus
from training.page import figures, published
from training.page.scene import Scene, as_words, rim
from training.scorer import originals

_SOURCES = {
    "generated": 39, "excerpt": 5, "pdf": 21, "real": 7, "scribbled": 2,
    "card": 2.5, "screenshot": 3,
    "sparse": 5, "columns_of_figures": 1.5, "chart": 2, "drawing": 3.5, "blank": 3, "empty_back": 3,
}  # fmt: skip
_CATEGORIES = {
    "receipt": 24, "table": 20, "form": 16, "modern": 13, "book": 13, "letter": 10,
    "handwritten": 4,
}  # fmt: skip
_REAL_SETS = {"invoices/originals": 3, "german-receipts": 3, "old-books": 3, "handwriting": 2}
_LANGUAGES = (*LANGUAGES, "zh", "ja", "ko", "ko")  # Letters in a grid hide the lines' direction.
_PLAIN = ("card", "screenshot", "chart")


def flat(corpus: Corpus, rng: Rng) -> tuple[Scene, str]:
    """A sheet, and the name of its source."""
    while True:
        source = pick(rng, _SOURCES)
        if scene := _original(corpus, source, rng):
            if source not in _PLAIN:
                scene = _furnished(corpus, scene, rng)
                if scene.content != "blank" and rng.random() < 0.2:
                    scene = _with_a_code(scene, rng)
                if len(scene.words) > 20 and rng.random() < 0.1:
                    scene = _with_bands(scene, rng)
                scene = replace(scene, pixels=_worn(scene, rng))
            if len(scene.words) > 5 and rng.random() < 0.03:
                scene = replace(scene, pixels=~scene.pixels, light_on_dark=~scene.light_on_dark)
            return scene, source


def _original(corpus: Corpus, source: str, rng: Rng) -> Scene | None:
    if source == "generated":
        return generated(rng)
    if source == "excerpt":
        return _excerpt(rng)
    if source == "pdf":
        return published.pdf_page(corpus, rng)
    if source == "real":
        scene = published.real_page(corpus, rng, _REAL_SETS)
        return scene and _trimmed(scene, rng.uniform(2, 5, (2, 2)))
    if source == "scribbled":
        page = originals.scribbled(rng, 11, int(rng.integers(4, 22)))
        ends = page.places[:, None] + np.array([(-5, 0), (5, 0)])
        return Scene.flat(page.pixels, "handwriting", as_words(ends[::2], [11] * len(ends[::2])))
    if source == "empty_back":
        front = generated(rng)
        back = harmless.empty_back(front.pixels, log_uniform(rng, 0.04, 0.3), front.x_height_px)
        return Scene.flat(back, "blank")
    return getattr(figures, source)(corpus, rng)


def generated(rng: Rng) -> Scene:
    if rng.random() > 0.08:
        return typeset(rng)
    scene = typeset(rng, lines=int(log_uniform(rng, 1, 30)))  # The rest of the sheet is empty.
    spare = max(0, 1.4 * scene.size[0] - scene.size[1])
    top, paper = int(rng.uniform(0.05, 0.4) * spare), float(np.median(scene.pixels[::5, ::5]))
    pixels = cv2.copyMakeBorder(scene.pixels, top, int(spare) - top, 0, 0, 0, value=paper)
    return replace(scene.moved(pixels, lambda at: at + np.array([0, top])), sheets=[rim(pixels)])


def _excerpt(rng: Rng) -> Scene | None:
    """A few lines or a few words, in large type."""
    scene = typeset(rng, None, int(log_uniform(rng, 1, 14)), log_uniform(rng, 1.2, 4))
    if len(scene.words) and rng.random() < 0.6:
        first = scene.centres[:, 0].min()
        scene = _erased(
            scene, scene.centres[:, 0] > first + rng.uniform(12, 50) * scene.x_height_px
        )
    return _trimmed(scene, rng.uniform(0.5, 4, (2, 2))) if len(scene.words) else None


def typeset(
    rng: Rng, category: str | None = None, lines: int | None = None, zoom: float = 1
) -> Scene:
    category = category or pick(rng, _CATEGORIES)
    language = rng.choice(_LANGUAGES) if category != "handwritten" and rng.random() < 0.38 else "en"
    dpi = zoom * {"receipt": 140, "book": 125}.get(category, 90)
    page = generate(category, rng, dpi=dpi, language=language, max_lines=lines, grey=True)
    ends, heights = [], []
    for line in page.lines:
        height, middle = originals.dense_band(line)
        ends += [[(left, middle), (right, middle)] for left, _, right, _ in line.words]
        heights += [height] * len(line.words)
    content = "handwriting" if category == "handwritten" else "print"
    return Scene.flat(page.pixels, content, as_words(ends, heights))


def _trimmed(scene: Scene, margins: np.ndarray) -> Scene:
    """Cut to its text and `margins` in x-heights, which leaves the scanner's lid out."""
    points, margins = scene.boxes(2).reshape(-1, 2), margins * scene.x_height_px
    scene = scene.cropped(points.min(axis=0) - margins[0], points.max(axis=0) + margins[1])
    return replace(scene, sheets=[rim(scene.pixels)])


def _erased(scene: Scene, chosen: np.ndarray) -> Scene:
    """As if the chosen words had never been printed."""
    chosen = chosen & ~scene.light_on_dark
    mask = shape_mask(scene.pixels.shape, *scene.keeping(chosen).boxes(2.3))
    mask = cv2.dilate(mask, np.ones((1, 5), np.uint8))
    paper = degrade.paper.bare_paper(scene.pixels, scene.x_height_px)
    return replace(scene.keeping(~chosen), pixels=np.where(mask > 0, paper, scene.pixels))


def _furnished(corpus: Corpus, scene: Scene, rng: Rng) -> Scene:
    """Gaps and figures in the text. They end between words and lines, as no cover does."""
    if len(scene.words) < 40:
        return scene
    if rng.random() < 0.03:  # A picture that runs to the sheet's edges.
        top = int(scene.size[1] * rng.uniform(0.5, 0.85))
        scene = _erased(scene, scene.centres[:, 1] > top - rng.uniform(3, 8) * scene.x_height_px)
        scene = scene.keeping(scene.centres[:, 1] < top)
        scene.pixels[top:] = published.photo(corpus, rng, scene.pixels[top:].shape[::-1])
    elif rng.random() < 0.2:
        y, whole = scene.centres[:, 1], rng.random() < 0.7
        top = rng.choice(y)
        chosen = (y > top - scene.x_height_px) & (y < top + rng.uniform(0.05, 0.4) * scene.size[1])
        if not whole:
            side = rng.choice([-1, 1])
            chosen &= side * (scene.centres[:, 0] - np.median(scene.centres[:, 0])) > 0
        if 0 < chosen.sum() < 0.7 * len(chosen):
            box = scene.keeping(chosen).boxes().reshape(-1, 2)
            inset = np.array([0 if whole else 7, 1]) * scene.x_height_px
            start, stop = (
                (box.min(axis=0) + inset).clip(0),
                np.minimum(box.max(axis=0) - inset, scene.size),
            )
            (left, top), (right, bottom) = start.astype(int), stop.astype(int)
            scene = _erased(scene, chosen)
            if min(right - left, bottom - top) > 8 and rng.random() < 0.7:
                size = right - left, bottom - top
                scene.pixels[top:bottom, left:right] = published.photo(corpus, rng, size)
    return scene


def _with_a_code(scene: Scene, rng: Rng) -> Scene:
    """On bare paper, and as near the words as a printer would set it."""
    ink = degrade.paper.ink_of(scene.pixels, scene.x_height_px) > 40
    is_free = np.pad(~ink & (scene.word_numbers(2) == 0), 1).view(np.uint8)
    room = cv2.distanceTransform(is_free, cv2.DIST_C, 3)[1:-1, 1:-1]
    half = int(min(scene.size.min() * log_uniform(rng, 0.04, 0.2), room.max() - 4))
    if half < 15:
        return scene
    y, x = rng.choice(np.argwhere((room > half + 2) & (room < 1.5 * half + 5)))
    code, pixels = figures.code(2 * half, rng), scene.pixels.copy()
    place = pixels[y - half :, x - half :][: len(code), : code.shape[1]]
    place[:] = shaded(np.ascontiguousarray(place), ~code, rng.uniform(0.7, 1))
    return replace(scene, pixels=pixels)


def _with_bands(scene: Scene, rng: Rng) -> Scene:
    """Headings on coloured bands across the text. In grey, their words may be dim."""
    pixels, is_light, y = scene.pixels.copy(), scene.light_on_dark.copy(), scene.centres[:, 1]
    ends, half = scene.words[:, :2, 0], scene.x_height_px * rng.uniform(1.3, 2.2)
    left, right = (ends.min() - half).clip(0).astype(int), int(ends.max() + half)
    ink = degrade.paper.ink_of(pixels, scene.x_height_px) / 255
    ground = rng.uniform(20, 150)
    letters = ground + rng.uniform(35, 255 - ground) if rng.random() < 0.8 else 0
    for middle in rng.choice(y, rng.integers(1, 4)):
        band = np.s_[max(0, int(middle - half)) : int(middle + half), left:right]
        apart = np.abs(y - middle)
        if not np.any((apart > half / 3) & (apart < half + scene.x_height_px)):
            pixels[band] = ground + (letters - ground) * ink[band]
            is_light[apart < half] = letters > ground
    return replace(scene, pixels=pixels, light_on_dark=is_light)


def _worn(scene: Scene, rng: Rng) -> np.ndarray:
    pixels, height, size = scene.pixels, scene.x_height_px, scene.size
    marked = scene.content != "blank"
    if marked and rng.random() < 0.4:  # Bolder or lighter print.
        curve = 255 * (np.arange(256) / 255) ** log_uniform(rng, 0.7, 2.5)
        pixels = cv2.LUT(pixels, curve.astype(np.uint8))
    if marked and rng.random() < 0.1:
        pixels = degrade.faint(pixels, log_uniform(rng, 0.12, 0.7), rng, height)
    if len(scene.words) and rng.random() < 0.07:
        pixels = degrade.bleed_through(pixels, rng.uniform(0.03, 0.3), height / 6, height)
    if len(scene.words) and rng.random() < 0.12:  # A highlighter, or a shaded cell.
        first = rng.integers(len(scene.words))
        boxes = scene.boxes(2.4)[first : first + rng.integers(1, 25)]
        band = cv2.dilate(shape_mask(pixels.shape, *boxes), np.ones((1, 9), np.uint8))
        pixels = shaded(pixels, band, rng.uniform(0.05, 0.35))
    if len(scene.words) and rng.random() < 0.12:
        pixels = shaded(pixels, _underlining(scene, rng), rng.uniform(0.6, 1))
    if marked and rng.random() < 0.2:
        pixels = shaded(pixels, _pen_marks(scene, rng), rng.uniform(0.3, 0.9))
    if rng.random() < 0.1:  # A stain or a watermark.
        outline = turned(oval(*rng.uniform(0.05, 0.5, 2) * size.min()), 0, *rng.uniform(0, size))
        stain = softened(shape_mask(pixels.shape, outline), log_uniform(rng, 0.5, 20))
        pixels = shaded(pixels, stain, rng.uniform(0.03, 0.25 if marked else 0.12))
    if rng.random() < 0.22:
        pixels = harmless.creases(pixels, rng.uniform(0.05, 0.5), rng)
    if rng.random() < 0.12 and scene.centres[:, 0].min(initial=np.inf) > 0.09 * size[0]:
        pixels = harmless.punch_holes(pixels, rng.uniform(0.02, 0.035), rng)
    if rng.random() < 0.15:
        pixels = pixels.copy()
        count = int(log_uniform(rng, 3, 1500 if marked else 40))
        x, y = (rng.normal(rng.uniform(0, size), size / 3, (count, 2)) % size).astype(int).T
        pixels[y, x] = rng.uniform(0, 160, count)
    return pixels


def _underlining(scene: Scene, rng: Rng) -> np.ndarray:
    """Typed text sits on a form's rules, and often touches them."""
    rules, boxes = np.zeros_like(scene.pixels), scene.boxes(rng.uniform(1, 1.9))
    for first in rng.integers(len(boxes), size=rng.integers(1, 12)):
        ends = boxes[first : first + rng.integers(1, 14), 2:] + np.array([(5, 0), (-5, 0)])
        cv2.polylines(rules, (ends * 16).astype(np.int32), False, 255, 1, cv2.LINE_AA, 4)
    return rules


def _pen_marks(scene: Scene, rng: Rng) -> np.ndarray:
    """Rings, ticks, signatures and the frames of stamps. Thin strokes hide no word."""
    marks, size = np.zeros_like(scene.pixels), scene.size
    for _ in range(rng.integers(1, 5)):
        reach, time = rng.uniform(0.04, 0.25) * size.min(), np.linspace(0, 1, 150)
        waves = np.sin(time[:, None] * rng.uniform(15, 60, 2) + rng.uniform(0, 6, 2))
        shapes = (
            oval(1, rng.uniform(0.3, 1)),
            rectangle(1, 0.45)[[0, 1, 2, 3, 0]],
            np.column_stack([time, 0 * time]) + waves * [0.06, 0.1],
            np.array([(0, 0), (0.1, 0.1), (0.4, -0.3)]),
        )
        path = turned(shapes[rng.integers(4)] * reach, rng.normal(0, 15), *rng.uniform(0, size))
        cv2.polylines(marks, [(path * 16).astype(np.int32)], False, 255, 1, cv2.LINE_AA, 4)
    return marks
