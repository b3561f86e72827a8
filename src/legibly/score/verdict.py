"""What a page is, and what to do with it."""

from dataclasses import dataclass

from legibly.geometry.text import TextSample
from legibly.networks.runtime import threshold
from legibly.score.analysis import Analysis
from legibly.score.result import Content, Verdict

REASONS = {
    "text_missing": "Some of the text is hidden or cut off.",
    "text_may_be_missing": "Some of the text may be hidden or cut off: look at the marked place.",
    "illegible": "Too much of the text is past reading.",
    "black": "The picture is black, so nobody can tell what the page holds.",
    "repairable": "The page should be readable once it is enhanced.",
    "picture": "This looks like a photo or a drawing, with no text to read.",
    "no_text": "No text was found, but the page may not be empty.",
    "empty_region": "No text was found in the region.",
    "mirrored": "The text is mirrored.",
    "handwriting": "This looks handwritten, which {engine} does not read.",
    "script": "The text is in {script} script, which {engine} does not read.",
    "other_engine": "This page suits rapidocr better: it should read enough of it.",
    "low_score": "The text is there, but {engine} is not expected to read enough of it.",
}
"""By `reason_code`."""
CALIBRATED_REASONS = REASONS | {
    "repairable": "The page should be good enough once it is enhanced.",
    "handwriting": "This looks handwritten, which the calibration does not cover.",
    "script": "The text is in {script} script, which the calibration does not cover.",
    "borderline": "The calibrated score is too close to call.",
    "low_score": "The text is there, but the calibrated score is too low.",
}
"""A calibration's target may be people's ratings, so these speak of no engine."""

_A_SENTENCE = 30  # text heights
_SHOW_THROUGH_CONTRAST = 0.4  # Ink on the front is darker than this.


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reason_code: str | None = None


def without_text(seen: Analysis) -> tuple[Content | None, Decision] | None:
    """What a page is on which there is nothing to read; None if there is something."""
    maps, text = seen.maps, seen.text
    if text and text.shows_text:
        if text.is_mirrored and _contrast(text) < _SHOW_THROUGH_CONTRAST:
            return "blank", Decision("blank")
        # Words that can be read overrule the page network, which sees them much reduced.
        clear = text.reading.is_text * text.reading.legible * text.reading.side("upright")
        is_page = maps.chance("print") + maps.chance("handwriting") > 0.5
        # Print that is blurred to grey bands has no words.
        is_page &= text.has_words or not maps.may_be_a_picture
        if is_page or (text.letters @ clear > _A_SENTENCE and text.weights @ clear > 0.5):
            return None
    if maps.chance("dark") > 0.5:
        return None, Decision("recapture", "black")
    # Blank pages get thrown away, so a doubtful one is not called blank.
    if maps.chance("blank") >= threshold("blank"):
        return "blank", Decision("blank")
    is_picture = maps.chance("picture") > 0.5 or (text is not None and not text.is_convincing)
    return "picture", Decision("review", "picture" if is_picture else "no_text")


def _contrast(text: TextSample) -> float:
    crops = text.reading.crops.reshape(len(text.weights), -1)
    ink, paper = crops.min(axis=1), crops.max(axis=1).clip(min=1)
    return float(text.weights @ (1 - ink / paper))
