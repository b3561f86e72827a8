"""Seeded, simulated pages with known geometry, to fit the orientation model on."""

import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pydoc_data.topics import topics

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

# Letters repeat roughly as often as they occur in each language.
ALPHABETS = {
    "ru": "ооооооеееееааааииииннннттттсссрррвввлллккммддппууяыьгзбчйхжшюцщэф",
    "el": "ααααάοοοοόιιιίεεεέττττσσςςννννηηήυυύρρρππκκμμλλωώδγχθφβξζψ",
    "fr": "eeeeeeééèaaaàssssiiinnntttrrruuullloooddccçppmmvqfbghjxzüöäßñłčš",
    "he": "אבגדההווזחטיייכללממםנןסעפצקררשתת",
    "ar": "ااااللللييممووننههرربتتعدسفكقحجشطصخة",
    "hi": "ककररननततससममहहयलपदवबगजाााेेिीों",
    "th": "กนนรรอมงยวดทลสตหบคาาาเแไ่้ิีั",
    "zh-cn": "".join(map(chr, range(0x4E00, 0x7000, 7))),
}
LANGUAGES = {"en": 0.58, "ru": 0.12, "el": 0.1, "fr": 0.05, "zh-cn": 0.05}
LANGUAGES |= dict.fromkeys(["he", "ar", "hi", "th"], 0.025)
ENGLISH = re.findall(r"[A-Za-z]{2,}[,.:]?", " ".join(topics.values()))


@dataclass(frozen=True)
class Simulated:
    grey: np.ndarray
    text: np.ndarray
    """True on and around the lines of text."""
    angle_deg: float
    """Clockwise from upright."""
    font_px: float
    language: str


@cache
def fonts(language: str) -> list[str]:
    found = subprocess.check_output(["fc-list", f":lang={language}", "-f", "%{file}\n"], text=True)
    usable = (f for f in found.splitlines() if f.endswith(("ttf", "otf", "ttc")))
    return sorted({f for f in usable if not re.search("Math|Symbol|Initials|Keyboard|_[KI]\\.", f)})


def _word(rng: np.random.Generator, language: str, numbers: float) -> str:
    if rng.random() < numbers:
        n = rng.integers(10 ** rng.integers(1, 6))
        forms = [f"{n}", f"{n / 100:.2f}", f"${n / 100:.2f}", f"{n % 28:02}/{n % 12:02}/20{n % 30}"]
        return forms[rng.integers(4)]
    if language == "en":
        return ENGLISH[rng.integers(len(ENGLISH))]
    letters = ALPHABETS[language]
    return "".join(letters[i] for i in rng.integers(len(letters), size=rng.integers(2, 10)))


def _ornament(
    rng: np.random.Generator, draw: ImageDraw.ImageDraw, font: ImageFont.FreeTypeFont, box: tuple
) -> None:
    """Fill a line with something that is not text: dashes, a rule or a barcode."""
    left, top, right, bottom = box
    kind = rng.random()
    if kind < 0.4:
        draw.text((left, bottom), rng.choice(list("-=*_.")) * 90, 255, font, anchor="ls")
    elif kind < 0.85:
        draw.line([left, (top + bottom) // 2, right, (top + bottom) // 2], 255, rng.integers(1, 7))
    else:
        for x in rng.integers(left, right, 100):
            draw.line([x, top + 3, x, bottom], 255, rng.integers(1, 4))


def _sheet(rng: np.random.Generator, language: str, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Ink from 0 to 255, and the mask of its text."""
    choice = fonts(language)
    if rng.random() < 0.35:  # as on receipts
        choice = [f for f in choice if re.search("(?i)mono|cour|ocr|termin|3270|unif", f)] or choice
    font = ImageFont.truetype(choice[rng.integers(len(choice))], size)
    width, height = rng.integers(500, 900, 2)
    ink, text = Image.new("L", (width, height)), np.zeros((height, width), np.uint8)
    draw = ImageDraw.Draw(ink)
    case = [str, str.title, str.upper][rng.choice(3, p=[0.45, 0.2, 0.35])]
    numbers, fill, pitch = rng.choice([0.02, 0.2, 0.5]), rng.uniform(0.4, 1.6), rng.uniform(1.1, 2)
    for y in np.arange(30, height - 30 - size, pitch * size).astype(int):
        if rng.random() < 0.13:
            _ornament(rng, draw, font, (30, y, width - 30, y + size))
            continue
        count = 1 + int(rng.random() * fill * width / size / 4)
        line = case(" ".join(_word(rng, language, numbers) for _ in range(count)))
        draw.text((30, y + size), line, 255, font, anchor="ls")
        text[y + size // 4 : y + size, 30 : 30 + int(font.getlength(line))] = 1
    return np.asarray(ink), text


def _clutter(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Shading with creases and grain, from about 0.4 to 1."""
    creases = np.zeros(shape, np.uint8)
    for _ in range(rng.choice([0, 10, 60])):
        path = rng.uniform(0, shape[::-1]) + np.cumsum(rng.normal(0, 40, (3, 2)), axis=0)
        depth, width = int(rng.integers(20, 140)), int(rng.integers(1, 12))
        cv2.polylines(creases, [path.astype(np.int32)], False, depth, width)
    light = cv2.resize(rng.uniform(0.65, 1, (3, 3)).astype(np.float32), shape[::-1])
    return light * (1 - cv2.GaussianBlur(creases, (0, 0), rng.uniform(0.7, 3)) / np.float32(255))


def simulate(seed: int) -> Simulated:
    rng = np.random.default_rng(seed)
    language = str(rng.choice(list(LANGUAGES), p=list(LANGUAGES.values())))
    size = int(rng.integers(14, 36))
    ink, text = _sheet(rng, language, size)
    if size > 22 and rng.random() < 0.3:
        ink = (cv2.dilate if rng.random() < 0.7 else cv2.erode)(ink, np.ones((2, 2), np.uint8))
    if rng.random() < 0.25:  # worn thermal print
        wear = rng.uniform(0.2, 1.4, (ink.shape[0] // 3, ink.shape[1] // 2)).astype(np.float32)
        ink = ink * cv2.resize(wear, ink.shape[::-1]).clip(0, 1)
    angle = float(rng.normal(0, 8) + 90 * rng.integers(4))
    side = max(ink.shape) + 60
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    squeeze = [[rng.uniform(0.65, 1.1), rng.normal(0, 0.07)], [0, 1]]
    linear = np.array([[cos, -sin], [sin, cos]]) @ squeeze
    pose = np.column_stack([linear, side / 2 - linear @ ink.shape[::-1] / 2])
    ink, text = (cv2.warpAffine(layer, pose, (side, side)) for layer in (ink, text))
    grey = (255 - ink * np.float32(rng.uniform(0.25, 0.95))) * _clutter(rng, ink.shape)
    if rng.random() < 0.3:  # a grained desk
        grain = rng.uniform(40, 200, side // rng.integers(2, 14, 2)).astype(np.float32)
        desk = cv2.warpAffine(np.ones((side, side), np.uint8), pose, (side, side)) == 0
        grey[desk] = cv2.resize(grain, (side, side))[desk]
    grey = cv2.GaussianBlur(grey, (0, 0), 0.3 + size * rng.uniform(0, 0.27) ** 2)
    grey += rng.standard_normal(grey.shape, np.float32) * rng.uniform(0, 2.5) ** 2
    return Simulated(grey.clip(0, 255).astype(np.uint8), text > 0, angle, size, language)
