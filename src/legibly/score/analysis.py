"""All that the networks see of a page. Training uses the very same code."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from legibly.geometry.segments import Floats
from legibly.geometry.sheets import Sheet, find_sheets
from legibly.geometry.text import CROPS, TextSample, letters_by_cell, sample_again, sample_text
from legibly.image import Pixels
from legibly.networks.crops import Pyramid
from legibly.networks.page import PageMaps, look
from legibly.networks.runtime import run
from legibly.score.binarised import Binarised
from legibly.score.measures import crop_measures, page_measures

ENGINES = ("tesseract", "rapidocr")
"""Those whose reading the heads predict."""
MOST_CROPS = 72

_STANDARD_ERROR = 0.025  # of a mean over the crops, which more crops then bring down


@dataclass(frozen=True)
class Analysis:
    page: Pyramid
    maps: PageMaps
    sheets: list[Sheet]
    text: TextSample | None

    @cached_property
    def binarised(self) -> Binarised:
        return Binarised.of(self.page.grey, self.maps)


def analyse(grey: Pixels, crops: int = MOST_CROPS) -> Analysis:
    """With at most so many `crops`."""
    page = Pyramid(grey)
    maps = look(page)
    seen = Analysis(page, maps, find_sheets(maps), sample_text(page, maps, min(crops, CROPS)))
    return replace(seen, text=_with_enough_crops(seen, seen.text, letters_by_cell(maps), crops))


def text_in(seen: Analysis, cells: Floats, crops: int) -> TextSample | None:
    """A sample of the text in these cells of the page's maps."""
    letters = letters_by_cell(seen.maps) * cells
    first = seen.text and sample_again(seen.page, seen.maps, seen.text, letters, min(crops, CROPS))
    return _with_enough_crops(seen, first, letters, crops)


def _with_enough_crops(
    seen: Analysis, first: TextSample | None, letters: Floats, most: int
) -> TextSample | None:
    """A few crops tell of text that is all good or all bad. Uneven text needs more."""
    if first is None:
        return None
    ease = first.reading.ease
    variance = first.weights @ (ease - first.weights @ ease) ** 2
    more = min(most, round(variance / _STANDARD_ERROR**2)) - CROPS
    second = more > CROPS // 4 and sample_again(seen.page, seen.maps, first, letters, more)
    if not second:
        return first
    shares = np.concatenate([CROPS * first.letters, more * second.letters]) / (CROPS + more)
    return replace(first, reading=first.reading.followed_by(second.reading), letters=shares)


@dataclass(frozen=True)
class Prediction:
    """What the heads expect engines to make of some of a page's text."""

    text: TextSample
    crop_measures: dict[str, Floats]
    page_measures: dict[str, float]
    recall: Floats
    """Engine x (as it is, enhanced) x (expected, low, high)."""
    crop_recall: Floats
    """Crop x engine x (as it is, enhanced)."""


def head_inputs(seen: Analysis, text: TextSample) -> tuple[dict[str, Floats], dict[str, float]]:
    """The measures of each crop of `text`, which may be a part of the page's, and of the page."""
    whole = seen.text or text
    by_crop = crop_measures(seen.maps, text, whole, seen.binarised)
    return by_crop, page_measures(seen.maps, whole, seen.binarised)


def predict(seen: Analysis, text: TextSample) -> Prediction:
    by_crop, by_page = head_inputs(seen, text)
    named = by_crop | {f"page_{name}": np.array([value]) for name, value in by_page.items()}
    out = run("heads", summary=text.reading.summary, weights=text.weights, **named)
    return Prediction(text, by_crop, by_page, out["recall"].astype(float), out["crop_recall"])


def predict_whole(seen: Analysis, text: TextSample) -> Prediction:
    """A chart's slanted labels count as read if legible: no better image would help an engine."""
    if not (seen.maps.is_all_paper and text.is_slanted.any()):
        return predict(seen, text)
    level = predict(seen, replace(text, letters=text.letters * ~text.is_slanted))
    labels = text.weights * text.is_slanted
    recall = (1 - labels.sum()) * level.recall + labels @ text.reading.legible
    return replace(level, text=text, recall=recall)
