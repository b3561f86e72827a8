"""From specimens and readings to the network's inputs and what it should answer."""

import string
import unicodedata
from collections import Counter
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from legibly.image import read_image
from legibly.ocr import word_recall
from legibly.ocr.accuracy.words import case_folded_words
from legibly.score.network import CONTENTS, ENGINES, FAULTS
from legibly.score.samples import COLUMNS, TEXT_PX
from legibly.score.survey import CROPS, survey
from training.scorer.corpus import Corpus
from training.scorer.specimen import Array, Specimen

Example = dict[str, Any]

READINGS = [engine + state for engine, state in product(ENGINES, ("", "_enhanced"))]
# One class for letters that look alike, and none for case or accents: the reader judges shapes.
_LOOK_ALIKES = dict(
    zip("авекмнорстухαβεζικμορτχφпглΗΝΥ", "abekmhopctyxabezikmoptxфπγλhny", strict=True)
)
PUNCTUATION, OTHER_LETTERS = ".,:-/()%$€*'?", "бджзийфцчшщъыьэюяγδηθλνξπσυψω"
ALPHABET = "␀" + string.digits + PUNCTUATION + string.ascii_lowercase + OTHER_LETTERS


@cache
def _class_of(letter: str) -> int:
    base = unicodedata.normalize("NFD", letter)[0]
    base = _LOOK_ALIKES.get(base) or _LOOK_ALIKES.get(base.casefold()[0], base.casefold()[0])
    return ALPHABET.index(base if base in ALPHABET else "?")


def surveys(corpus: Corpus, part: str, chunk: int) -> list[Example | None]:
    """Each page as inference sees it, with the letters that each crop holds."""
    found: list[Example | None] = []
    for page in corpus.load(part, chunk, "specimens"):
        seen = survey(
            read_image(page.file, grey=True), 48 if part in ("strips", "gibberish") else CROPS
        )
        places = seen.samples.places
        held = [
            _letters_in(page, *place)
            for place in zip(places.centre, places.height, places.direction, strict=True)
        ]
        example = seen.network_inputs() | {"crops": seen.samples.crops, "held": held}
        found.append(example if len(places) else None)
    return found


def _letters_in(page: Specimen, centre: Array, height: float, direction: Array) -> tuple[Any, bool]:
    """The letters along a crop's middle, in order, and whether they are fit to be spelled out."""
    offsets = (page.places - centre) / height
    along, across = offsets @ direction, offsets @ [-direction[1], direction[0]]
    within = np.abs(along) < COLUMNS / TEXT_PX / 2
    held = np.flatnonzero(within & (np.abs(across) < 0.75))
    held = held[np.argsort(along[held])]
    if not len(held):  # Between the lines of blurred text is still text.
        return np.flatnonzero(
            within & (np.abs(across) < max(1.1, 1.5 * page.x_height_px / height))
        ), False
    in_order = np.all((np.diff(held) == 1) | (np.diff(page.line_of[held]) != 0))
    sized = 0.6 < height / page.x_height_px < 3.2 and len(held) <= 30
    return held, bool(page.letters and in_order and sized and np.abs(across[held]).max() < 0.6)


def labelled(corpus: Corpus, part: str) -> list[Example]:
    """Every surveyed page of a part. NaN marks what is not known."""
    examples = []
    for chunk in corpus.chunks(part, "surveys"):
        readings = [corpus.load(part, chunk, step) or {} for step in READINGS]
        pages, seen = (corpus.load(part, chunk, step) for step in ("specimens", "surveys"))
        for index, (page, example) in enumerate(zip(pages, seen, strict=True)):
            if example:
                texts = [reading.get(index) for reading in readings]
                examples.append(example | _labels(page, example["held"], texts))
    return examples


def _labels(page: Specimen, held: list[tuple[Any, bool]], texts: list[str | None]) -> Example:
    visible = page.visible_words()
    truth = " ".join(word for word, shown in zip(page.words, visible, strict=True) if shown)
    recall = np.array([None if text is None else word_recall(truth, text) for text in texts], float)
    content = CONTENTS.index(page.content)
    faults = np.column_stack([page.faults.get(each, np.zeros(len(page.places))) for each in FAULTS])
    found = np.column_stack([_words_found(page, text) for text in texts])[page.word_of]
    return {
        "recall": recall,
        "content": content,
        "category": page.category,
        "language": page.language,
        "photo": page.photo,
        "crop_content": np.array(
            [content if len(each) else CONTENTS.index("none") for each, _ in held]
        ),
        "crop_recall": np.array([_known_mean(found[each]) for each, _ in held]),
        "crop_faults": np.array([_known_mean(faults[each]) for each, _ in held]),
        "crop_letters": [
            [_class_of(page.letters[at]) for at in each] if fit else None for each, fit in held
        ],
    }


def _words_found(page: Specimen, text: str | None) -> Array:
    """For each word of the truth, its share of the copies that the engine found."""
    if text is None or not len(page.word_of):
        return np.full(len(page.words), np.nan)
    parts = [case_folded_words(word) for word in page.words]
    wanted, got = Counter(each for word in parts for each in word), Counter(case_folded_words(text))
    shares = [[min(1, got[each] / wanted[each]) for each in word] for word in parts]
    return np.array([sum(word) / len(word) if word else np.nan for word in shares])


def _known_mean(rows: Array) -> Array:
    known = ~np.isnan(rows)
    with np.errstate(invalid="ignore"):
        return np.where(known, rows, 0).sum(axis=0) / known.sum(axis=0)
