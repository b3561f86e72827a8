"""How well an OCR text agrees with its truth, by the rules of the ISRI-UNLV tools."""

from legibly.ocr.accuracy.measures import (
    CharacterAccuracy,
    WordAccuracy,
    character_accuracy,
    word_accuracy,
    word_recall,
)
from legibly.ocr.accuracy.transcript import read_transcript

__all__ = [
    "CharacterAccuracy",
    "WordAccuracy",
    "character_accuracy",
    "read_transcript",
    "word_accuracy",
    "word_recall",
]
