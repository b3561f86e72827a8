"""What is on a page besides its text: logos, barcodes, stamps, signatures, pictures and dirt."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np
from cv2.typing import MatLike

from legibly.degrade.documents.printing import Color, print_line
from legibly.degrade.documents.sheet import Drawing, Sheet

ACCENTS: tuple[Color, ...] = (
    (20, 20, 20),
    (70, 70, 70),
    (20, 60, 130),
    (0, 110, 170),
    (150, 25, 35),
    (20, 105, 70),
    (95, 40, 120),
    (200, 95, 15),
)


def _own_rng(sheet: Sheet) -> np.random.Generator:
    """Marks are drawn late, or not at all, and must not shift the dice of the text."""
    return np.random.default_rng(sheet.dice.getrandbits(64))


def _fitted(picture: MatLike) -> Drawing:
    return lambda width, height: cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)


def logo(sheet: Sheet, x: float, size: float, color: Color) -> None:
    rng = _own_rng(sheet)
    picture = np.zeros((160, 160), np.uint8)
    cv2.circle(picture, (80, 80), 72, 255, int(rng.choice([-1, 6, 14])), cv2.LINE_AA)
    for _ in range(rng.integers(2, 5)):
        shape = np.zeros_like(picture)
        cv2.fillPoly(shape, [rng.integers(10, 150, (3, 2), dtype=np.int32)], 255, cv2.LINE_AA)
        picture[:] = cv2.absdiff(picture, shape | shape[:, ::-1])
    sheet.mark(x, sheet.y, size, size, color, _fitted(picture))


def barcode(sheet: Sheet, x: float, width: float, height: float) -> None:
    """Bars, or a matrix code where the box is square. Neither encodes anything."""
    modules = (29, 29) if width == height else (1, 110)
    picture = _own_rng(sheet).integers(0, 2, modules, dtype=np.uint8) * np.uint8(255)
    sheet.mark(x, sheet.y, width, height, (25, 25, 25), _fitted(picture.repeat(8, 0).repeat(8, 1)))


def photograph(sheet: Sheet, height: float) -> None:
    """Clouds of tone at several scales, across the column."""
    rng = _own_rng(sheet)
    layers = (
        cv2.resize(rng.normal(0, 90 / cells**0.6, (cells, cells)), (256, 192), None, 0, 0, 2)
        for cells in (3, 8, 24, 80)
    )
    picture = np.clip(140 + sum(layers), 0, 255).astype(np.uint8)
    color = sheet.dice.choice(ACCENTS)
    sheet.mark(sheet.left, sheet.y, sheet.right - sheet.left, height, color, _fitted(picture))
    sheet.y += height + 3


def signature(sheet: Sheet, x: float, y: float) -> None:
    rng = _own_rng(sheet)
    time = np.linspace(0, 1, 400)
    waves = np.sin(time[:, None] * rng.uniform(15, 75, 4) + rng.uniform(0, 6, 4))
    across = 40 + 320 * time + 16 * (waves[:, 0] + waves[:, 1])
    down = 60 + 24 * (waves[:, 2] + waves[:, 3]) * (1 - 0.7 * time)
    picture = np.zeros((120, 400), np.uint8)
    path = (np.column_stack([across, down]) * 16).astype(np.int32)
    cv2.polylines(picture, [path], False, 230, 2, cv2.LINE_AA, shift=4)
    sheet.mark(x, y, 42, 13, sheet.dice.choice([(25, 25, 30), (25, 40, 140)]), _fitted(picture))


def stamp(sheet: Sheet) -> None:
    """A framed word, askew and patchy. It is a picture: the transcription leaves it out."""
    dice = sheet.dice
    style = replace(sheet.bold(sheet.style("laser", 20, 20)), spread=0.3, unevenness=1.0)
    word = print_line(sheet.write("{stamp}"), style, 8, Random(dice.random())).coverage
    height, width = word.shape
    cv2.rectangle(word, (height // 5, height // 6), (width - height // 2, height * 7 // 8), 220, 4)
    padded = cv2.copyMakeBorder(word, width // 4, width // 4, 8, 8, cv2.BORDER_CONSTANT)
    size = padded.shape[1], padded.shape[0]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), dice.uniform(-22, 22), 1)
    pressure = cv2.resize(_own_rng(sheet).uniform(0.25, 0.9, (4, 6)), size)
    picture = (cv2.warpAffine(padded, turn, size) * pressure).astype(np.uint8)
    x, y = dice.uniform(0.45, 0.7) * sheet.width, dice.uniform(0.01, 0.3) * sheet.height
    color = dice.choice([(170, 30, 40), (50, 50, 150), (50, 50, 50)])
    sheet.mark(x, y, size[0] / 8, size[1] / 8, color, _fitted(picture))


def age(sheet: Sheet) -> None:
    """Yellowed paper, specks and punched holes."""
    dice = sheet.dice
    years = dice.choice([0, dice.random()])
    sheet.paper = (round(254 - 14 * years), round(253 - 24 * years), round(250 - 55 * years))
    disc = np.zeros((64, 64), np.uint8)
    cv2.circle(disc, (32, 32), 30, 255, -1, cv2.LINE_AA)
    for _ in range(dice.choice([0, 30, 200])):
        x, y = dice.uniform(0, sheet.width), dice.uniform(0, sheet.height)
        width, height = (0.08 + dice.expovariate(9) for _ in range(2))
        sheet.mark(x, y, width, height, (50, 45, 40), _fitted(disc[::4, ::4]))
    if sheet.left > 16 and sheet.chance(0.3):
        for offset in (-43, 37):
            sheet.mark(7, sheet.height / 2 + offset, 6, 6, (40, 40, 40), _fitted(disc))


def wear_thermal(sheet: Sheet) -> None:
    """Dead heating elements leave white columns, and the dye fades in bands and patches."""
    rng = _own_rng(sheet)
    columns = round(sheet.width * 8)
    fading = rng.choice([0.1, 0.3, 0.6], p=[0.45, 0.35, 0.2])
    heat = 1 - fading * 0.4 * rng.random(columns)
    for start in rng.integers(0, columns, rng.choice([0, 0, 0, 2, 6])):
        heat[start : start + rng.integers(1, 3)] = 0.1
    patches = cv2.resize(rng.random((5, 6)), (columns, 40), interpolation=cv2.INTER_CUBIC)
    kept = (heat * (1 - fading * patches.clip(0, 1))).astype(np.float32)
    sheet.wear = lambda width, height: cv2.resize(kept, (width, height))
    shade = int(rng.integers(240, 256))
    sheet.paper = (shade, shade, shade - int(rng.integers(0, 10)))
