"""Sheets that are not running text: charts, drawings, cards, screens, title pages and blanks."""

from random import Random

import cv2
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image, ImageDraw

from legibly.degrade.covers import turned
from legibly.degrade.documents import fonts
from legibly.degrade.documents.writer import Writer
from training.chance import Rng, log_uniform, pick, smooth_field
from training.corpus import Corpus
from training.page.published import SIDE_PX, photo
from training.page.scene import Scene, as_words
from training.scorer.originals import is_tall


class Canvas:
    """Draws text, and notes where its words are."""

    def __init__(self, width: float, height: float, paper: float, rng: Rng) -> None:
        self.image = Image.new("L", (int(width), int(height)), int(paper))
        self.draw, dice = ImageDraw.Draw(self.image), Random(int(rng.integers(2**31)))
        self.write = Writer(dice.choice(["en", "en", "fr", "de"]), dice)
        self.face = fonts.choose_face(dice, "de", dice.choice(["sans", "sans", "serif", "mono"]))
        self._ends: list = []
        self._heights: list[float] = []

    def text(self, text: str, x: float, y: float, em: float, ink: float, right: float = 0) -> None:
        """On the baseline `y`, as many words as fit before `right`."""
        font = fonts.load(self.face.path, max(5, round(em)))
        height = font.size * self.face.x_height_em * (1.35 if is_tall(text) else 1)
        for word in text.split():
            end = x + font.getlength(word)
            if end > (right or self.image.width - 6) or y > self.image.height - em / 2:
                break
            self.draw.text((x, y), word, int(ink), font, "ls")
            self._ends.append([(x, y - height / 2), (end, y - height / 2)])
            self._heights.append(height)
            x = end + font.getlength(" ")

    def width_of(self, text: str, em: float) -> float:
        return fonts.load(self.face.path, max(5, round(em))).getlength(text)

    def scene(self) -> Scene:
        content = "print" if self._heights else "picture"
        return Scene.flat(np.array(self.image), content, as_words(self._ends, self._heights))


def _tones(rng: Rng, dark_share: float) -> tuple[float, float]:
    """Paper and ink."""
    if rng.random() < dark_share:
        return rng.uniform(5, 90), rng.uniform(190, 255)
    return min(255, rng.uniform(190, 300)), rng.uniform(0, 80)


def card(corpus: Corpus, rng: Rng) -> Scene:
    """An identity or business card."""
    paper, ink = _tones(rng, 0.2)
    canvas, em = Canvas(850, 540, paper, rng), rng.uniform(20, 36)
    if rng.random() < 0.5:
        pattern = Image.fromarray(photo(corpus, rng, canvas.image.size))
        canvas.image.paste(Image.blend(canvas.image, pattern, rng.uniform(0.05, 0.25)))
    left = 50
    if rng.random() < 0.7:
        canvas.image.paste(Image.fromarray(photo(corpus, rng, (220, 280))), (40, 120))
        left = 290
    canvas.text(canvas.write("{company}").upper(), 50, 75, 1.3 * em, ink)
    for y in np.arange(150, 400, em * rng.uniform(1.4, 2.2)):
        canvas.text(canvas.write("{field}: {value}"), left, y, em, ink)
    for y in (455, 500)[: rng.integers(3)]:
        canvas.text(canvas.write("^^^##<<^^^^^^<<###### ######<<^^"), 45, y, 34, ink)
    return canvas.scene()


def screenshot(corpus: Corpus, rng: Rng) -> Scene:
    """Panels, bubbles and pictures on a phone's or a computer's screen."""
    paper, ink = _tones(rng, 0.35)
    phone = rng.random() < 0.55
    canvas = Canvas(*((480, SIDE_PX) if phone else (SIDE_PX, 600)), paper, rng)
    (width, height), em = canvas.image.size, rng.uniform(14, 22) if phone else rng.uniform(8, 14)
    bar = rng.uniform(0, 255)
    canvas.draw.rectangle((0, 0, width, 3 * em), int(bar))
    canvas.text(canvas.write("{heading}"), 2 * em, 2 * em, em, 255 * (bar < 128))
    left, y = (0 if phone else rng.choice([0, 200])) + em, 4 * em
    for row in np.arange(5 * em, height * rng.random(), 2.2 * em) if left > 100 else ():
        canvas.text(canvas.write("{Word}"), em, row, em, ink, left - em)
    end = height * rng.uniform(0.5, 0.95)
    while y < end - 3 * em:
        lines = min(int(rng.integers(1, 6)), int((end - y) / (1.4 * em)))
        x, right = left + rng.choice([0, 0, 5 * em]), width * rng.uniform(0.6, 0.98)
        box = x, y, right, y + (1.4 * lines + 0.8) * em
        kind = pick(rng, {"plain": 4, "panel": 4, "picture": 1})
        tone = np.clip(paper + rng.normal(0, 40), 0, 255) if kind == "panel" else paper
        canvas.draw.rounded_rectangle(box, em * rng.random(), int(tone))
        if kind == "picture":
            part = photo(corpus, rng, (int(right - x), int(box[3] - y)))
            canvas.image.paste(Image.fromarray(part), (int(x), int(y)))
        for line in range(lines * (kind != "picture")):
            text, baseline = canvas.write("{line}"), y + (1.4 * line + 1.4) * em
            canvas.text(text, x + em / 2, baseline, em, 240 * (tone < 128), right - em / 2)
        y = box[3] + em * rng.uniform(0.4, 2)
    return canvas.scene()


def sparse(corpus: Corpus, rng: Rng) -> Scene:
    """A part title, a lone page number, a slide or a poster: a few words, of any size."""
    paper, ink = _tones(rng, 0.1)
    canvas = Canvas(*rng.permutation([SIDE_PX, rng.uniform(0.55, 0.8) * SIDE_PX]), paper, rng)
    (width, height), em = canvas.image.size, log_uniform(rng, 11, 30) * rng.choice([1, 1, 2, 4])
    x, y = rng.uniform(0.08, 0.45) * width, rng.uniform(0.1, 0.7) * height + em
    if rng.random() < 0.35:
        top, tone = rng.uniform(0, 0.6) * (y - em), int(rng.uniform(0, 220))
        bottom, margin = min(y - 1.5 * em, top + log_uniform(rng, 4, 200)), rng.choice([0, x / 2])
        canvas.draw.rectangle((margin, top, width - margin, max(top, bottom)), tone)
        if bottom - top > 2 * em and rng.random() < 0.5:
            number = canvas.write("~#")
            canvas.text(number, width - x - em, (top + bottom + em) / 2, em, 255 * (tone < 160))
    lines = int(rng.choice([1, 1, 2, 3, 6]))
    for _ in range(lines):
        patterns = ["{heading}", "{line}", "{Word}"] + ["~", "II", "~##", "^"] * (lines == 1)
        canvas.text(canvas.write(rng.choice(patterns)), x, y, em, ink, 0.94 * width)
        y += em * rng.uniform(1.2, 1.8)
    if y < 0.7 * height and rng.random() < 0.2:
        size = int(0.9 * width - x), int(0.92 * height - y)
        canvas.image.paste(Image.fromarray(photo(corpus, rng, size)), (int(x), int(y)))
    return canvas.scene()


def columns_of_figures(_: Corpus, rng: Rng) -> Scene:
    """A bare table of amounts, with empty cells."""
    canvas, em = Canvas(SIDE_PX * rng.uniform(0.7, 1), SIDE_PX, 255, rng), log_uniform(rng, 9, 30)
    lefts = np.arange(rng.uniform(20, 90), canvas.image.width * rng.uniform(0.5, 0.85), 7 * em)
    empty = rng.choice([0, 0.1, 0.4])
    for y in np.arange(rng.uniform(40, 150), rng.uniform(400, 960), em * rng.uniform(1.3, 2.2)):
        for left in lefts[rng.random(len(lefts)) >= empty]:
            canvas.text(canvas.write(rng.choice(["{price}", "~###.##"])), left, y, em, 10)
    return canvas.scene()


def chart(_: Corpus, rng: Rng) -> Scene:
    """Lines, bars or points, whose labels may be slanted."""
    figure = Figure(
        np.array([10, rng.uniform(5, 10)]) * (shrunk := rng.uniform(0.5, 1)), 100 / shrunk
    )
    canvas, count = FigureCanvasAgg(figure), int(rng.integers(4, 24))
    axes = figure.add_axes((0.12, rng.uniform(0.22, 0.35), 0.84, 0.55))
    write = Writer("en", Random(int(rng.integers(2**31))))
    kind = pick(rng, {"plot": 3, "bar": 3, "scatter": 1, "fill_between": 1})
    getattr(axes, kind)(range(count), rng.uniform(1, 100, count), color=str(rng.uniform(0, 0.7)))
    slant = rng.choice([0, 30, 45, 45, 60, 90]) if count < 8 else rng.choice([45, 45, 60, 90])
    labels = [
        write("{Word} {word}" if slant and rng.random() < 0.7 else "{Word}") for _ in range(count)
    ]
    axes.set_xticks(range(count), labels, rotation=slant, ha="right" if slant else "center")
    axes.set(title=write("{heading}") * rng.integers(2), ylabel=write("{Word}") * rng.integers(2))
    axes.grid(rng.random() < 0.3)
    canvas.draw()
    pixels = cv2.cvtColor(np.asarray(canvas.buffer_rgba()), cv2.COLOR_RGBA2GRAY)
    low, high = axes.get_ylim()
    ticks = [each for each in axes.get_yticklabels() if low <= each.get_position()[1] <= high]
    texts: list[Text] = [*axes.get_xticklabels(), *ticks, axes.title, axes.yaxis.label]
    ends, heights = [], []
    for text in filter(Text.get_text, texts):
        (x, y), angle = text.get_window_extent().get_points().mean(axis=0), text.get_rotation()
        text.set_rotation(0)
        half = text.get_window_extent().width / 2
        ends.append(turned([(-half, 0), (half, 0)], -angle, x, len(pixels) - y))
        em = text.get_fontsize() * figure.dpi / 72
        heights.append(em * (0.73 if is_tall(text.get_text()) else 0.55))
    return Scene.flat(pixels, "print", as_words(ends, heights))


def drawing(corpus: Corpus, rng: Rng) -> Scene:
    """A sketch by pen or pencil, or a printed photo, without a word."""
    pixels = blank(corpus, rng).pixels
    size = np.array(pixels.shape[::-1])
    if rng.random() < 0.25:
        (left, top), (width, height) = (rng.uniform(0.05, [[0.3], [0.65]], (2, 2)) * size).astype(
            int
        )
        pixels[top : top + height + 30, left : left + width + 30] = photo(
            corpus, rng, (width + 30, height + 30)
        )
        return Scene.flat(pixels, "picture")
    ink, pen = int(rng.uniform(0, 150)), int(rng.choice([1, 1, 2, 3]))
    middle, reach = rng.uniform(0.3, 0.7, 2) * size, log_uniform(rng, 0.05, 0.3) * size.min()
    for _ in range(int(log_uniform(rng, 3, 40))):
        start, side = middle + rng.normal(0, reach, 2), reach * log_uniform(rng, 0.2, 1.5)
        time = np.linspace(0, 1, 40)
        shapes = (
            np.column_stack([time, 0 * time]),
            np.column_stack([np.cos(6.4 * time), np.sin(6.4 * time)]) / 3,
            np.array([(0, 0), (1, 0), (1, 0.6), (0, 0.6), (0, 0)]) / 2,
            rng.normal(0, 0.004, (40, 2)).cumsum(axis=0).cumsum(axis=0),
        )
        angle = rng.choice([0, 90, rng.uniform(0, 360)]) + rng.normal(0, 2)
        path = turned(shapes[rng.integers(4)] * side, angle, *start)
        path += rng.normal(0, 0.3, path.shape).cumsum(axis=0)
        cv2.polylines(pixels, [(path * 16).astype(np.int32)], False, ink, pen, cv2.LINE_AA, 4)
    return Scene.flat(pixels, "picture")


def code(side: int, rng: Rng) -> np.ndarray:
    """A QR code or a barcode that fits in a square of `side`, black on white."""
    if rng.random() < 0.6:
        modules = cv2.QRCodeEncoder.create().encode(rng.bytes(int(log_uniform(rng, 3, 70))).hex())
        return cv2.resize(modules, (side, side), interpolation=cv2.INTER_AREA)
    bars = np.resize(np.uint8([255, 0]), 61).repeat(rng.choice([1, 1, 2, 3], 61))
    size = side, max(4, int(side * rng.uniform(0.15, 0.6)))
    return np.rot90(cv2.resize(bars[None], size, interpolation=cv2.INTER_AREA), rng.random() < 0.15)


def blank(_: Corpus, rng: Rng) -> Scene:
    """Plain, ruled or squared paper."""
    shape = SIDE_PX, int(SIDE_PX * rng.uniform(0.6, 0.8))
    grain = sum(smooth_field(rng, shape, cells) * rng.exponential(0.8) for cells in (3, 40, 400))
    pixels = (min(255, rng.uniform(215, 275)) + grain).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.12:
        pitch, tone = int(rng.integers(14, 36)), int(rng.uniform(140, 215))
        pixels[rng.integers(90) :: pitch] = tone
        if rng.random() < 0.4:
            pixels[:, ::pitch] = tone
    return Scene.flat(pixels, "blank")
