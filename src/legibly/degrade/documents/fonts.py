"""The typefaces on this machine, sorted by kind and checked for the letters that they hold."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from random import Random
from typing import Literal

import numpy as np
from PIL import ImageFont

from legibly.degrade.documents.writer import LANGUAGES, alphabet

Kind = Literal["serif", "sans", "mono", "typewriter", "hand"]

# These put pictures, capitals or hairlines at the code points of ordinary letters.
_UNFIT = re.compile(
    r"symbol|dings|dingbat|D050000L|keyboard|initials|math|last ?resort|emoji|ornament|"
    r"small ?caps|\bSC\b|\bSC\d|hairline|thin|extra ?light|ultra ?light|outline|serif extra",
    re.IGNORECASE,
)
_HANDWRITING = re.compile(
    r"hand|script|breip|kristi|ecolier|femke|delphine|steve|Z003|chancery|brush|zapfino",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Face:
    """One font file."""

    path: str
    family: str = field(compare=False)
    name: str = field(compare=False)
    kind: Kind = field(compare=False)
    bold: bool = field(compare=False)
    italic: bool = field(compare=False)
    x_height_em: float = field(compare=False)
    languages: frozenset[str] = field(compare=False)


@lru_cache(maxsize=128)
def load(path: str, size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size_px, layout_engine=ImageFont.Layout.BASIC)


def font_files() -> list[str]:
    """The system's fonts, and Matplotlib's DejaVu, so that a bare machine has every alphabet."""
    from matplotlib import font_manager, get_data_path

    bundled = Path(get_data_path(), "fonts", "ttf").glob("DejaVu*.ttf")
    return sorted(font_manager.findSystemFonts()) + sorted(map(str, bundled))


def _examine(path: str) -> Face | None:
    from matplotlib.ft2font import FaceFlags, FT2Font, LoadFlags

    font = FT2Font(path)
    name = f"{font.family_name} {font.style_name}"
    if _UNFIT.search(name) or FaceFlags.SCALABLE not in font.face_flags:
        return None
    languages = frozenset(
        language
        for language in LANGUAGES
        if all(font.get_char_index(ord(letter)) for letter in reversed(alphabet(language)))
    )
    if not languages:
        return None
    font.set_size(48, 72)
    narrow, wide, x, _ = (font.load_char(ord(letter), LoadFlags.NO_HINTING) for letter in "imxT")
    # Names and flags are often wrong, so the T tells: serifs widen its foot, and a slant shifts it.
    outline = font.get_path()[0]
    across, up = outline[outline.any(axis=1)].T
    foot = across[up < 0.1 * up.max()]
    serifs = np.ptp(foot) > 0.38 * np.ptp(across)
    slant = (across.min() + across.max() - foot.min() - foot.max()) / 2 / up.max()
    kind: Kind = "serif" if serifs else "sans"
    if narrow.linearHoriAdvance == wide.linearHoriAdvance:
        kind = "typewriter" if serifs else "mono"
    return Face(
        path,
        font.family_name,
        name,
        "hand" if _HANDWRITING.search(name) else kind,
        bool(re.search("bold|black|heavy|demi", font.style_name + Path(path).stem, re.IGNORECASE)),
        bool(slant > 0.07),
        x.horiBearingY / 64 / 48,
        languages,
    )


@cache
def faces() -> tuple[Face, ...]:
    """Every usable face, once, in an order that does not depend on where it is installed."""
    found: dict[str, Face] = {}
    for path in font_files():
        try:
            face = _examine(path)
        except (OSError, RuntimeError, ValueError):  # A damaged font is not the user's input.
            continue
        if face:
            found.setdefault(Path(path).name, face)
    return tuple(found[name] for name in sorted(found))


@cache
def _families(language: str, kind: Kind) -> list[list[Face]]:
    """Upright faces, grouped so that a family with fifty cuts is no likelier than one with two."""
    usable = [face for face in faces() if language in face.languages]
    wanted = [face for face in usable if face.kind == kind and (kind == "hand" or not face.italic)]
    if not wanted:
        stand_in = {"typewriter": "mono"}.get(kind, "sans")
        wanted = [face for face in usable if face.kind == stand_in]
    groups = defaultdict(list)
    for face in wanted:
        groups[face.family.split()[0]].append(face)
    for_body_text = [group for group in groups.values() if not all(face.bold for face in group)]
    return for_body_text or list(groups.values())


def choose_face(dice: Random, language: str, kind: Kind) -> Face:
    family = dice.choice(_families(language, kind))
    return dice.choices(family, [0.15 if face.bold else 1 for face in family])[0]


@cache
def relative(face: Face, language: str, *, bold: bool = False, italic: bool = False) -> Face:
    """The bold or italic of the same family, or the face itself where there is none."""
    matches = [
        other
        for other in faces()
        if (other.family, other.bold, other.italic) == (face.family, bold, italic)
        and language in other.languages
    ]
    return min(matches, key=lambda other: len(Path(other.path).name), default=face)
