"""OCR engines, and the accuracy of what they read."""

from legibly.ocr.accuracy import character_accuracy, word_accuracy, word_recall

__all__ = ["character_accuracy", "word_accuracy", "word_recall"]
