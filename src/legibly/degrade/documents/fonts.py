"""The typefaces on this machine, sorted by kind and checked for the letters that they hold."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from pathlib import Path
from random import Random
from typing import Literal

import numpy as np
from PIL import ImageFont, features

from legibly.degrade.documents.scripts import SCRIPTS
from legibly.degrade.documents.writer import alphabet
from legibly.errors import UsageError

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
# Unifont cannot be shaped, and the others are for calligraphy, commentaries or display.
_UNFIT_FOR_SHAPING = re.compile(
    r"unifont|nastaliq|rashi|headline|kacst(?!book|letter|naskh|office|one)",
    re.IGNORECASE,
)
_MISSHAPEN = {
    "hi": ("FreeSans", "FreeSerif"),  # They break conjuncts apart.
    "th": ("Noto Looped Thai", "FreeSerif"),  # Their tone marks land on the upper vowels.
}
# Other scripts have no T to tell the kind by.
_SERIF = re.compile(
    r"serif|naskh|libertine|mincho|ming|song|sung|kai|batang|myeongjo|kacst(book|letter)",
    re.IGNORECASE,
)
_UNSHAPED = tuple(language for language, script in SCRIPTS.items() if not script.font_package)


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
def load(path: str, size_px: int, *, shaping: bool = False) -> ImageFont.FreeTypeFont:
    engine = ImageFont.Layout.RAQM if shaping else ImageFont.Layout.BASIC
    return ImageFont.truetype(path, size_px, layout_engine=engine)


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
        for language in _UNSHAPED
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
        _is_bold(font.style_name, path),
        bool(slant > 0.07),
        x.horiBearingY / 64 / 48,
        languages,
    )


def _examine_shaped(language: str, path: str) -> Face | None:
    """Such a face need not hold Latin letters or digits: a second face prints those."""
    from matplotlib.ft2font import FaceFlags, FT2Font, LoadFlags

    font = FT2Font(path)
    name = f"{font.family_name} {font.style_name}"
    letters = (letter for letter in alphabet(language) if not letter.isascii())
    if (
        _UNFIT.search(name)
        or _UNFIT_FOR_SHAPING.search(name)
        or font.family_name.startswith(_MISSHAPEN.get(language, ()))
        or FaceFlags.SCALABLE not in font.face_flags
        or not all(font.get_char_index(ord(letter)) for letter in letters)
    ):
        return None
    font.set_size(48, 72)
    band = font.load_char(ord(SCRIPTS[language].band_letter), LoadFlags.NO_HINTING)
    kind: Kind = "typewriter" if "Mono" in name else "serif" if _SERIF.search(name) else "sans"
    return Face(
        path,
        font.family_name,
        name,
        "hand" if _HANDWRITING.search(name) else kind,
        _is_bold(font.style_name, path),
        bool(re.search("italic|oblique|slanted", name, re.IGNORECASE)),
        band.horiBearingY / 64 / 48,
        frozenset([language]),
    )


def _is_bold(style_name: str, path: str) -> bool:
    return bool(re.search("bold|black|heavy|demi", style_name + Path(path).stem, re.IGNORECASE))


@cache
def faces() -> tuple[Face, ...]:
    """Every usable face for Latin, Cyrillic or Greek."""
    return _usable(_examine)


@cache
def faces_for(language: str) -> tuple[Face, ...]:
    """The faces that can print a language. If none can, the error says what to install."""
    package = SCRIPTS[language].font_package
    if not package:
        return tuple(face for face in faces() if language in face.languages)
    if not features.check_feature("raqm"):
        raise UsageError(
            f'pages in "{language}" need Pillow\'s Raqm layout, which needs FriBiDi. Install the '
            "package libfribidi0 (Debian) or fribidi (Homebrew)"
        )
    found = _usable(partial(_examine_shaped, language))
    if not found:
        raise UsageError(
            f'no installed font has the letters of "{language}". Install the Noto fonts: on '
            f"Debian, the package {package}"
        )
    return found


def _usable(examine: Callable[[str], Face | None]) -> tuple[Face, ...]:
    """Each face once, in an order that does not depend on where it is installed."""
    found: dict[str, Face] = {}
    for path in font_files():
        try:
            face = examine(path)
        except OSError, RuntimeError, ValueError:  # A damaged font is not the user's input.
            continue
        if face:
            found.setdefault(Path(path).name, face)
    return tuple(found[name] for name in sorted(found))


@cache
def _families(language: str, kind: Kind) -> list[list[Face]]:
    """Upright faces, grouped so that a family with fifty cuts is no likelier than one with two."""
    usable = faces_for(language)
    wanted = [face for face in usable if face.kind == kind and (kind == "hand" or not face.italic)]
    if not wanted:
        stand_in = {"typewriter": "mono"}.get(kind, "sans")
        wanted = [face for face in usable if face.kind == stand_in]
    wanted = wanted or [face for face in usable if not face.italic] or list(usable)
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
        for other in faces_for(language)
        if (other.family, other.bold, other.italic) == (face.family, bold, italic)
    ]
    return min(matches, key=lambda other: len(Path(other.path).name), default=face)
