"""Pages that are easily misjudged: columns that look like streaks, and lone lines that matter."""

from dataclasses import replace

import cv2
import numpy as np

from legibly import degrade
from legibly.degrade import harmless
from training.chance import Array, Rng, log_uniform, pick, smooth_field
from training.corpus import Corpus
from training.page import captures, desks, flats, published
from training.page.figures import Canvas
from training.page.published import SIDE_PX
from training.page.scene import Scene

_KINDS = {"columns": 22, "letter": 16, "copy": 34, "real": 20, "empty_back": 8}
_CELLS = ("{price}", "~###.##", "~#.##", "~", "(~#)", "{Word}", "{Word} {word}", "^^", "~#######")
_LONE_LINES = ("{field}: {value}", "{Word} {word} {price}", "{heading}", "{Word} ~### ~### ~###")
_REAL_SETS = {"invoices": 5, "german-receipts": 5, "old-books": 1}


def capture(corpus: Corpus, rng: Rng) -> tuple[Scene, str]:
    """A scan or a photo, and its kind."""
    kind = pick(rng, _KINDS)
    if kind == "real" and (scene := published.real_page(corpus, rng, _REAL_SETS)):
        return scene, kind
    if kind == "empty_back":
        scene = _empty_back(rng)
    elif kind == "copy":
        scene = _copied(flats.generated(rng) if rng.random() < 0.7 else _columns(rng), rng)
    else:
        scene = _columns(rng) if kind == "columns" else _letter(rng)
    is_photo = kind != "copy" and rng.random() < 0.3
    return (captures.photo if is_photo else captures.scan)(scene, rng), kind


def on_a_desk(corpus: Corpus, rng: Rng) -> tuple[Scene, str]:
    """As `capture`, of sheets whose outlines are hard to find."""
    if rng.random() < 0.25:
        return captures.photo_of_several(corpus, rng), "several"
    # The desk will be replaced, and a shadow that ended with the sheet would give it away.
    scene = captures.photo(flats.flat(corpus, rng)[0], rng, shadows=False)
    return desks.tilted(scene, rng) if rng.random() < 0.6 else scene, "clutter"


def prose(corpus: Corpus, rng: Rng) -> tuple[Scene, str]:
    """As `capture`, of running text."""
    kind = pick(rng, {"letter": 55, "book": 20, "modern": 12, "real": 13})
    if kind == "real" and (scene := published.real_page(corpus, rng, {"old-books": 1})):
        return scene, "prose"
    scene = flats.typeset(rng, kind) if kind in ("book", "modern") else _letter(rng)
    if rng.random() < 0.3:
        scene = replace(scene, pixels=harmless.creases(scene.pixels, rng.uniform(0.1, 0.8), rng))
    return (captures.photo if rng.random() < 0.55 else captures.scan)(scene, rng), "prose"


def letter(corpus: Corpus, rng: Rng) -> tuple[Scene, str]:
    """As `capture`, of a page whose last lines stand alone, as a total does."""
    scene = _letter(rng) if rng.random() < 0.7 else flats.typeset(rng)
    if rng.random() < 0.45:
        return captures.photo(scene, rng), "foot"
    return captures.scan(scene, rng), "total"


def extreme(corpus: Corpus, rng: Rng) -> tuple[Scene, str]:
    """As `capture`. Pages without print are faded and made grainy too, or that would tell."""
    kind = pick(rng, {"faint": 17, "grainy": 21, "flush": 26, "like_layout": 36})
    if kind in ("faint", "grainy") and rng.random() < 0.35:
        is_back = rng.random() < 0.4
        scene = captures.scan(_empty_back(rng), rng) if is_back else captures.capture(corpus, rng)
    else:
        scene = prose(corpus, rng)[0] if rng.random() < 0.4 else with_much_print(corpus, rng)
    return scene, kind


def with_much_print(corpus: Corpus, rng: Rng) -> Scene:
    """A scan or a photo."""
    while True:
        kind = pick(rng, {"usual": 50, "hard": 20, "prose": 12, "real": 18})
        if kind == "real":
            scene = published.real_page(corpus, rng, _REAL_SETS | {"old-books": 3})
        elif kind == "usual":
            scene = flats.flat(corpus, rng)[0]
            scene = (captures.scan if rng.random() < 0.65 else captures.photo)(scene, rng)
        else:
            scene = (capture if kind == "hard" else prose)(corpus, rng)[0]
        if scene and len(scene.words) >= 40:
            return scene


def _empty_back(rng: Rng) -> Scene:
    front = _letter(rng) if rng.random() < 0.5 else flats.generated(rng)
    back = harmless.empty_back(front.pixels, rng.uniform(0.1, 0.32), front.x_height_px)
    return Scene.flat(back, "blank")


def _columns(rng: Rng) -> Scene:
    """Lists, receipts and tables whose columns stand a space or two apart."""
    height = SIDE_PX * rng.choice([1, 1, 0.6])
    canvas = Canvas(SIDE_PX * rng.uniform(0.45, 1), height, min(255, rng.uniform(215, 290)), rng)
    width, ink = canvas.image.width, rng.uniform(0, 90)
    em, y = width / log_uniform(rng, 22, 65), rng.uniform(25, 120)
    pitch, margin, end = em * rng.uniform(1.1, 1.9), rng.uniform(1, 5) * em, height - 3 * em
    while y < end:
        patterns = rng.choice(_CELLS, 1 if rng.random() < 0.3 else 9)
        patterns, count = np.resize(patterns, 9), int(log_uniform(rng, 2, 30))
        rows = [[canvas.write(each) for each in patterns] for _ in range(count)]
        widths = np.array([[canvas.width_of(cell, em) for cell in row] for row in rows])
        gaps = em * np.exp(rng.uniform(-0.7, 1.3) + rng.normal(0, 0.3, 9))
        # Columns are flush left, flush right, or drift as typed ones do.
        rooms = widths if rng.random() < 0.2 else np.tile(widths.max(axis=0), (count, 1))
        lefts = margin + (rooms + gaps).cumsum(axis=1) - gaps - rooms
        shown = np.count_nonzero((lefts + rooms).max(axis=0) < width * rng.uniform(0.6, 0.95))
        lefts += (rooms - widths) * rng.integers(2, size=9)
        for row, starts in zip(rows[: max(1, int((end - y) / pitch))], lefts, strict=False):
            for cell, left in zip(row[:shown], starts, strict=False):
                canvas.text(cell, left, y, em, ink)
            y += pitch
        if rng.random() < 0.5 and y < end:
            canvas.text(rng.choice([*"*-=#_"]) * int(0.9 * width / em), margin, y, em, ink)
        y += pitch * rng.integers(1, 4)
    return canvas.scene()


def _letter(rng: Rng) -> Scene:
    """Prose in wide margins, and under it a few lines on their own."""
    canvas = Canvas(SIDE_PX * rng.uniform(0.68, 0.8), SIDE_PX, min(255, rng.uniform(205, 275)), rng)
    em, ink, margin = log_uniform(rng, 11, 24), rng.uniform(0, 80), rng.uniform(35, 95)
    y, pitch = rng.uniform(55, 120), em * rng.uniform(1.25, 2)
    right, end = canvas.image.width - margin, SIDE_PX * rng.uniform(0.3, 0.9)
    while y < end:
        canvas.text(canvas.write("{line} {line} {line}"), margin, y, em, ink, right)
        y += pitch
    for _ in range(rng.integers(1, 5)):
        y += pitch * rng.uniform(0.7, 3.5)
        if y < SIDE_PX - 40:
            left = rng.choice([margin, rng.uniform(margin, 0.6 * right)])
            canvas.text(canvas.write(rng.choice(_LONE_LINES)), left, y, em, ink, right)
    return canvas.scene()


def _copied(scene: Scene, rng: Rng) -> Scene:
    """An old photocopy: heavy or broken strokes, and toner along its edges."""
    pixels, size = scene.pixels, scene.size
    fine = cv2.GaussianBlur(cv2.resize(pixels, None, fx=2, fy=2), (0, 0), rng.uniform(0.6, 1.6))
    level = float(np.median(pixels)) * rng.uniform(0.66, 0.88)
    uneven = rng.uniform(0, 14) * smooth_field(rng, fine.shape, log_uniform(rng, 3, 25))
    white = degrade.noise(fine, rng.uniform(3, 14), rng) + uneven > level
    pixels = cv2.resize(white * np.uint8(255), size.tolist(), interpolation=cv2.INTER_AREA)
    room = cv2.distanceTransform((scene.word_numbers(2) == 0).view(np.uint8), cv2.DIST_L2, 3)
    y, x = np.indices(pixels.shape)
    edge = np.min([x, y, size[0] - x, size[1] - y], axis=0) / (size.min() * rng.uniform(0.02, 0.1))
    toner = smooth_field(rng, pixels.shape, 7) + smooth_field(rng, pixels.shape, 500) / 2 - edge
    pixels[(toner > rng.uniform(0, 2)) & (room > 8)] = 0
    return replace(scene, pixels=pixels)


def lone_words(scene: Scene) -> Scene:
    """The tenth of the words that have the fewest near them."""
    apart: Array = np.linalg.norm(scene.centres[:, None] - scene.centres, axis=2)
    neighbours = (apart < 14 * scene.x_height_px).sum(axis=1)
    return scene.keeping(neighbours <= np.quantile(neighbours, 0.1))
