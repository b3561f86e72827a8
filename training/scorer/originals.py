"""What lies on the desk: printed pages, and the things that the scorer must not take for them."""

from functools import cache

import cv2
import numpy as np

from legibly.degrade.documents import Line, fonts, generate
from training.chance import Rng, log_uniform, pick, smooth_field
from training.scorer.specimen import Specimen

_CATEGORIES = {"receipt": 38, "table": 16, "modern": 14, "book": 12, "letter": 10, "form": 10}
_LANGUAGES = {"en": 64, "fr": 8, "de": 5, "es": 5, "ru": 9, "el": 9}
_TYPICAL_X_HEIGHT_MM = 1.75
_OTHER_SCRIPTS = {"zh": 20, "ja": 14, "ko": 12, "ar": 18, "he": 11, "hi": 14, "th": 11}
_CAPITALS = 1.35  # times as tall as small letters


def printed(
    rng: Rng,
    x_height_px: float,
    max_lines: int,
    category: str | None = None,
    scrambled: bool = False,
    language: str | None = None,
) -> Specimen:
    category = category or pick(rng, _CATEGORIES)
    hand = category == "handwritten"
    language = language or ("en" if hand else pick(rng, _LANGUAGES))
    alphabetic = language in _LANGUAGES
    dpi = max(60, x_height_px / _TYPICAL_X_HEIGHT_MM * 25.4)
    page = generate(
        category,
        rng,
        dpi=dpi,
        language=language,
        max_lines=max_lines,
        grey=True,
        scrambled=scrambled,
    )
    words, places, heights, word_of, line_of = [], [], [], [], []
    for number, line in enumerate(page.lines):
        height, middle = dense_band(line)
        for word, (left, _, right, _) in zip(line.text.split(), line.words, strict=True):
            widths = np.array([_advance(line.font, each) if alphabetic else 1 for each in word])
            shares = (widths.cumsum() - widths / 2) / widths.sum()
            shares = 1 - shares if language in ("ar", "he") else shares
            places += [(left + (right - left) * share, middle) for share in shares]
            heights += [height] * len(word)
            word_of += [len(words)] * len(word)
            line_of += [number] * len(word)
            words.append(word)
    x_height_px = float(np.median([page.lines[at].x_height_px for at in line_of] or [x_height_px]))
    return Specimen(
        page.pixels,
        "handwriting" if hand else "print",
        category,
        language,
        x_height_px,
        words,
        "".join(words),
        np.array(places).reshape(-1, 2),
        np.array(heights) / x_height_px,
        np.array(word_of, int),
        np.array(line_of, int),
        exact=alphabetic,
    )


def mostly_a_receipt(rng: Rng, x_height_px: float, max_lines: int) -> Specimen:
    return printed(rng, x_height_px, max_lines, "receipt" if rng.random() < 0.8 else None)


def condensed(rng: Rng, x_height_px: float, max_lines: int) -> Specimen:
    """Tills print much narrower letters than any of the typefaces has."""
    page, width = mostly_a_receipt(rng, x_height_px, max_lines), rng.uniform(0.5, 0.9)
    page.pixels = cv2.resize(page.pixels, None, fx=width, fy=1, interpolation=cv2.INTER_AREA)
    page.places = (page.places + 0.5) * (width, 1) - 0.5
    return page


def office_paper(rng: Rng, x_height_px: float, max_lines: int) -> Specimen:
    category = pick(rng, {"form": 5, "letter": 3, "table": 2, "modern": 1})
    return printed(rng, x_height_px, max_lines, category, language="en")


def underlined(rng: Rng, x_height_px: float, max_lines: int) -> Specimen:
    """An office paper that was typed on its rules, and seldom quite clear of them."""
    page, share = office_paper(rng, x_height_px, max_lines), rng.uniform(0.2, 0.9)
    size, gap = page.x_height_px, rng.uniform(-0.1, 0.45)
    for line in np.unique(page.line_of):
        if rng.random() < share:
            letters = np.flatnonzero(page.line_of == line)
            first = rng.choice([letters[0], rng.choice(letters)])
            left, y = page.places[first] + size * np.array([-0.6, page.sizes[first] / 2 + gap])
            right = page.places[letters[-1], 0] + size * rng.choice([0.6, rng.uniform(1, 20)])
            top = max(0, round(y + rng.normal(0, 0.08) * size))
            bottom = top + round(size * rng.uniform(0.1, 0.22))
            page.pixels[top:bottom, max(0, int(left)) : int(right)] = rng.integers(50)
    return page


def in_another_script(rng: Rng, x_height_px: float, max_lines: int) -> Specimen:
    return printed(rng, x_height_px, max_lines, language=pick(rng, _OTHER_SCRIPTS))


def is_tall(text: str) -> bool:
    """Whether capitals and digits, and so not small letters, make the line's dense band."""
    return sum(each.isupper() or each.isdigit() for each in text) > 0.7 * sum(
        map(str.isalnum, text)
    )


def dense_band(line: Line) -> tuple[float, float]:
    """Its height and its middle."""
    cased = any(each.isalpha() and each.lower() != each.upper() for each in line.text)
    height = line.x_height_px * (_CAPITALS if cased and is_tall(line.text) else 1)
    if not any(map(str.isalpha, line.text)):
        height = min(line.x_height_px * _CAPITALS, max(line.x_height_px, line.box[3] - line.box[1]))
    return height, line.baseline - height / 2


@cache
def _advance(font: str, letter: str) -> float:
    path = next(face.path for face in fonts.faces() if face.name == font)
    return max(1, fonts.load(path, 48).getlength(letter))


def _unread(pixels: np.ndarray, content: str, height: float, places: list[tuple]) -> Specimen:
    nothing = np.zeros(len(places), int)
    where = np.array(places, float).reshape(-1, 2)
    sizes = np.ones(len(places))
    return Specimen(
        pixels, content, content, "en", height, [""], "", where, sizes, nothing, nothing
    )


def scribbled(rng: Rng, x_height_px: float, lines: int) -> Specimen:
    """Joined-up writing as two coupled oscillations of the pen, to add to the few hand fonts."""
    pitch, slant = x_height_px * rng.uniform(3, 4.5), rng.uniform(-0.2, 0.7)
    pixels = np.full((round((lines + 2) * pitch), round(60 * x_height_px)), 255, np.uint8)
    ink, pen = int(rng.integers(110)), max(1, round(x_height_px * rng.uniform(0.08, 0.2)))
    places = []
    for y in (np.arange(lines) + 1.5) * pitch:
        x = 2 * x_height_px
        while x < 50 * x_height_px:
            strokes = int(rng.integers(3, 15))
            time, knots = np.linspace(0, strokes, 14 * strokes), np.arange(strokes + 1)
            size, loop, base = (
                np.interp(time, knots, values)
                for values in (
                    rng.choice([1, 0.7, 2.2], strokes + 1, p=[0.6, 0.2, 0.2]),
                    rng.normal(0.1, 0.3, strokes + 1),
                    rng.choice([0, -1.2], strokes + 1, p=[0.88, 0.12]),
                )
            )
            up = base + (size - base) * (1 + np.cos(2 * np.pi * time)) / 2
            along = time * rng.uniform(0.45, 0.7) - loop * np.sin(2 * np.pi * time) + slant * up
            path = np.column_stack([along, 0.5 - up + rng.normal(0, 0.15)]) * x_height_px + (x, y)
            cv2.polylines(pixels, [(path * 16).astype(np.int32)], False, ink, pen, cv2.LINE_AA, 4)
            places += [(each, y) for each in path[::14, 0]]
            x = path[:, 0].max() + x_height_px * rng.uniform(0.6, 1.5)
    page = _unread(pixels, "handwriting", x_height_px, places)
    page.line_of = (page.places[:, 1] // pitch).astype(int)
    return page


def blank(rng: Rng) -> Specimen:
    """Paper with its grain, and now and then a speck."""
    shape = int(rng.integers(600, 1500)), int(rng.integers(500, 1100))
    grain = sum(smooth_field(rng, shape, cells) * rng.exponential(1) for cells in (3, 40, 400))
    pixels = (rng.uniform(215, 258) + grain).clip(0, 255).astype(np.uint8)
    for x, y in rng.integers(0, shape[::-1], (rng.choice([0, 0, 3, 25]), 2)).tolist():
        cv2.circle(pixels, (x, y), int(rng.integers(3)), int(rng.integers(200)), -1, cv2.LINE_AA)
    return _unread(pixels, "none", 12, [])


def marked_blank(rng: Rng) -> Specimen:
    """Creases, punch holes and stains."""
    page = blank(rng)
    height, width = page.pixels.shape
    shade = np.zeros((height, width), np.uint8)
    for _ in range(rng.integers(3)):
        ends = (rng.uniform(0.25, 0.75) + rng.normal(0, 0.01, 2)).tolist()
        line = [(0, ends[0]), (1, ends[1])] if rng.random() < 0.6 else [(ends[0], 0), (ends[1], 1)]
        points = (np.array(line) * (width, height)).astype(int).tolist()
        cv2.line(shade, *points, int(rng.integers(15, 70)), int(rng.integers(1, 7)))
    for x, y in rng.integers(0, (width, height), (rng.integers(3), 2)).tolist():
        ring = int(rng.choice([-1, 6]))
        cv2.circle(shade, (x, y), int(rng.integers(15, 110)), int(rng.integers(8, 45)), ring)
    shade = cv2.GaussianBlur(shade, (0, 0), rng.uniform(0.8, 5))
    for share in np.linspace(0.2, 0.8, rng.choice([0, 2, 4])):
        cv2.circle(shade, (width // 18, int(share * height)), width // 65, 230, -1, cv2.LINE_AA)
    page.pixels = cv2.subtract(page.pixels, shade)
    return page


def texture(rng: Rng) -> Specimen:
    """Grass, gravel, bricks and tiles: rows and strokes that are not text."""
    shape = int(rng.integers(300, 700)), int(rng.integers(300, 700))
    cells = log_uniform(rng, 15, 200)
    streaks = smooth_field(rng, (shape[0], int(shape[1] / log_uniform(rng, 0.3, 4))), cells)
    values = (
        cv2.resize(streaks, shape[::-1]) * rng.uniform(5, 45) + smooth_field(rng, shape, 250) * 6
    )
    if rng.random() < 0.5:
        y, x = np.indices(shape)
        tall, wide = rng.integers(8, 60), rng.integers(20, 120)
        joints = (y % tall < 1 + tall // 8) | ((x + y // tall * wide // 2) % wide < 1 + tall // 8)
        values = values / 2 + cv2.blur(joints * rng.choice([-60.0, 60.0]), (2, 2))
    pixels = (values + rng.uniform(70, 170)).clip(0, 255).astype(np.uint8)
    return _unread(np.ascontiguousarray(np.rot90(pixels, rng.integers(2))), "none", 12, [])


def picture(rng: Rng) -> Specimen:
    """Overlapping shaded and textured shapes, which have the statistics of natural scenes."""
    shape = int(rng.integers(300, 800)), int(rng.integers(300, 800))
    canvas, grain = np.full(shape, rng.uniform(30, 230), np.float32), np.zeros(shape, np.float32)
    for radius in np.sort(2 / rng.uniform(1e-4, 1, int(log_uniform(rng, 8, 1500))) ** 0.9)[::-1]:
        centre = rng.uniform(0, 1, 2) * shape[::-1]
        reach = min(radius * 4, 300) * np.exp(rng.normal(0, 0.8, 2))
        outline = cv2.convexHull((centre + rng.normal(0, 1, (9, 2)) * reach / 2).astype(np.int32))
        cv2.fillConvexPoly(canvas, outline, rng.uniform(10, 245))
        cv2.fillConvexPoly(grain, outline, rng.exponential(1))
    stretched = shape[0], max(8, int(shape[1] / log_uniform(rng, 1, 6)))
    octaves = sum(smooth_field(rng, stretched, 3**k) / 1.25**k for k in range(2, 6))
    canvas += cv2.resize(octaves, shape[::-1]) * grain * rng.uniform(2, 22)
    canvas += smooth_field(rng, shape, 4) * 25
    softened = cv2.GaussianBlur(canvas, (0, 0), log_uniform(rng, 0.5, 2))
    return _unread(softened.clip(0, 255).astype(np.uint8), "none", 12, [])
