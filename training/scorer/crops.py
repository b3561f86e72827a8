"""The reader's examples: crops of the blocks, placed about as well as the page network places them.

NaN, or -1 for a class, marks what is not known.
"""

import string
import unicodedata
from collections import Counter
from functools import cache

import cv2
import numpy as np
import regex
from rapidfuzz.distance import LCSseq
from scipy.spatial import KDTree

from legibly.image import read_image
from legibly.networks.crops import (
    COLUMNS,
    TEXT_PX,
    Places,
    Pyramid,
    cut,
    level_window,
    undirected_deg,
)
from legibly.networks.reader import FAULTS, MARKS, SCRIPTS
from training.chance import Array, Rng, log_uniform
from training.corpus import Corpus
from training.real import rapidocr
from training.scorer.specimen import RAPIDOCR_LANGUAGES, Specimen
from training.scorer.truth import known_mean, letters_in, letters_read

Examples = dict[str, np.ndarray]

# One class for letters that look alike, and none for case or accents: the reader judges shapes.
_LOOK_ALIKES = dict(
    zip("авекмнорстухαβεζικμορτχφпглΗΝΥ", "abekmhopctyxabezikmoptxфπγλhny", strict=True)
)
PUNCTUATION, OTHER_LETTERS = " .,:-/()%$€*'?", "бджзийфцчшщъыьэюяγδηθλνξπσυψω"
ALPHABET = "␀" + string.digits + PUNCTUATION + string.ascii_lowercase + OTHER_LETTERS
_LONGEST = 28
_CROPS_A_BLOCK = 14
_FOR_RAPIDOCR = 2  # crops of every other block
_LETTERS_A_WORD = 4
_MENDABLE = 0.5, 0.9  # shares of right letters at which no word, and every word, can be made out


@cache
def _class_of(letter: str) -> int:
    base = unicodedata.normalize("NFD", letter)[0]
    base = _LOOK_ALIKES.get(base) or _LOOK_ALIKES.get(base.casefold()[0], base.casefold()[0])
    return ALPHABET.index(base if base in ALPHABET else "?")


@cache
def _script_of(letter: str) -> int:
    if regex.match(r"[\p{Hiragana}\p{Katakana}]", letter):
        return SCRIPTS.index("Han")
    return next(
        (at for at, name in enumerate(SCRIPTS) if regex.match(rf"\p{{{name}}}", letter)), -1
    )


def crops(corpus: Corpus, part: str, chunk: int) -> Examples:
    rng, texts = corpus.rng(f"{part} crops", chunk), corpus.load(part, chunk, "tesseract") or {}
    blocks = [
        examples_at(page, _rough_places(page, rng), texts.get(index), _FOR_RAPIDOCR * (index % 2))
        for index, page in enumerate(corpus.load(part, chunk, "specimens"))
    ]
    return joined(blocks)


def joined(blocks: list[Examples]) -> Examples:
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def _true_places(page: Specimen, letters: np.ndarray) -> Places:
    first = np.searchsorted(page.line_of, page.line_of[letters])
    last = np.searchsorted(page.line_of, page.line_of[letters], "right") - 1
    run, rise = (
        page.places[np.minimum(letters + 6, last)] - page.places[np.maximum(letters - 6, first)]
    ).T
    angle = undirected_deg(np.degrees(np.arctan2(rise, run)))
    inverse = np.full(len(letters), page.light_on_dark)
    return Places(page.places[letters], page.sizes[letters] * page.x_height_px, angle, inverse)


def _rough_places(page: Specimen, rng: Rng) -> Places:
    visible, count = np.flatnonzero(page.visible_letters()), _CROPS_A_BLOCK
    anywhere = rng.uniform(0, page.pixels.shape[1::-1], (count, 2))
    if not len(visible):
        heights = np.array([log_uniform(rng, 4, 25) for _ in range(count)])
        return Places(anywhere, heights, rng.uniform(-90, 90, count), rng.random(count) < 0.2)
    true = _true_places(page, rng.choice(visible, count))
    care = rng.choice([1, 2.5], count, p=[0.85, 0.15])
    centre = true.centre + rng.normal(0, [1.5, 0.6], (count, 2)) * true.height[:, None]
    centre[-1] = anywhere[-1]
    height = true.height * np.exp(rng.normal(0, 0.14 * care))
    return Places(centre, height, true.angle_deg + rng.normal(0, 1.8 * care), true.light_on_dark)


def examples_at(
    page: Specimen, rough: Places, text: str | None = None, rapidocr_crops: int = 0
) -> Examples:
    """`text` is what Tesseract read of the page."""
    pyramid = Pyramid(read_image(page.file, grey=True))
    pictures, places = cut(pyramid, rough)
    count, held = len(places), letters_in(page, places)
    read = letters_read(page, text)
    faults = np.column_stack([page.faults.get(each, np.zeros(len(page.places))) for each in FAULTS])
    examples = {
        "crops": pictures,
        "heights": places.height,
        "mark": np.array([MARKS.index(page.content if len(at) else "none") for at, _ in held]),
        "faults": np.array([known_mean(faults[at]) for at, _ in held]),
        "tesseract": np.array([known_mean(read[at]) for at, _ in held]),
        "rapidocr_letters": np.full(count, np.nan),
        "pose": np.full((count, 2), np.nan),
        "script": np.full(count, -1),
        "letters": np.zeros((count, _LONGEST), np.uint8),
    }
    for_rapidocr = {}
    for row, (at, one_line) in enumerate(held):
        if not len(at):
            continue
        true = _true_places(page, at[[len(at) // 2]])
        turn = true.angle_deg[0] - places.angle_deg[row] if len(at) > 3 else np.nan
        examples["pose"][row] = np.log(true.height[0] / places.height[row]), turn
        letters = [page.letters[each] for each in at] if page.letters else []
        if scripts := Counter(each for each in map(_script_of, letters) if each >= 0):
            examples["script"][row] = scripts.most_common(1)[0][0]
        if one_line and letters and page.exact:
            spaces = np.diff(page.word_of[at], prepend=page.word_of[at[0]]) != 0
            spelt = "".join(
                " " * space + each for each, space in zip(letters, spaces.tolist(), strict=True)
            )
            if len(spelt) <= _LONGEST:
                examples["letters"][row, : len(spelt)] = [_class_of(each) for each in spelt]
        known = page.content == "print" and page.language in RAPIDOCR_LANGUAGES
        if known and one_line and len(letters) > 4 and len(for_rapidocr) < rapidocr_crops:
            for_rapidocr[row] = "".join(letters), _line_picture(pyramid, page, at)
    if for_rapidocr:
        truths, lines = zip(*for_rapidocr.values(), strict=True)
        shares = map(_share_read, truths, rapidocr().recognize_txt(list(lines)).txts, strict=True)
        examples["rapidocr_letters"][list(for_rapidocr)] = list(shares)
    return examples


def _line_picture(pyramid: Pyramid, page: Specimen, held: np.ndarray) -> np.ndarray:
    """The letters as RapidOCR's detector would hand them to its recogniser."""
    true = _true_places(page, held[[len(held) // 2]])
    bands = 1.6 if page.language in ("zh", "ja") else 2.7
    step = true.direction[0] * true.height[0] * bands / 48
    shape = 48, round(COLUMNS / TEXT_PX / bands * 48)
    centre = page.places[held[[0, -1]]].mean(axis=0)
    return cv2.merge([level_window(pyramid, centre.tolist(), step.tolist(), shape)] * 3)


def _share_read(truth: str, text: str) -> float:
    """Of the inner letters, since those at the ends may be cut."""
    inner, text = truth[1:-1].casefold(), "".join(text.split()).casefold()
    return LCSseq.similarity(inner, text) / max(len(inner), len(text) - 4)


def load_crops(corpus: Corpus, parts: list[str]) -> Examples:
    chunks = [
        corpus.load(part, chunk, "crops")
        for part in parts
        for chunk in corpus.chunks(part, "crops")
    ]
    examples = {name: np.concatenate([each.pop(name) for each in chunks]) for name in [*chunks[0]]}
    letters = examples.pop("rapidocr_letters")
    letters[examples["script"] == SCRIPTS.index("Greek")] = np.nan  # It lacks the accents.
    examples["rapidocr"] = letters**_LETTERS_A_WORD
    # The best reader mends a few wrong letters from their context, and beats either engine.
    mended = np.interp(letters, _MENDABLE, (0, 1))
    legible = np.where(np.isnan(letters), np.nan, np.fmax(mended, examples["tesseract"]))
    examples["legible"] = _extended(legible, examples)
    return examples


def _extended(legible: Array, examples: Examples) -> Array:
    """What no engine labelled is as legible as print of the same size under the same faults."""
    conditions = np.column_stack([examples["faults"], 4 / examples["heights"]])
    conditions[:, -1] /= np.exp(examples["pose"][:, 0])
    is_text = ~np.isnan(conditions).any(axis=1)
    known = is_text & ~np.isnan(legible)
    latin = examples["script"] == SCRIPTS.index("Latin")
    wanted = is_text & ~known & ~(latin & (examples["mark"] == MARKS.index("print")))
    wanted |= is_text & ~known & (conditions[:, :2].max(axis=1) > 1)  # No line is left to label.
    _, nearest = KDTree(conditions[known]).query(conditions[wanted], [*range(1, 6)])
    extended = legible.copy()
    extended[wanted] = legible[known][nearest.clip(max=known.sum() - 1)].mean(axis=1)
    return extended
