"""Cut a text into words at the default boundaries of Unicode 8.0 (UAX #29), as `wordacc` does."""

from collections.abc import Callable
from functools import cache

from legibly.ocr.accuracy.text import nfc, prepare


def lower_case_words(text: str) -> list[str]:
    """Each code point is lowered by itself, so there is no final sigma, and ß stays ß."""
    return _cut(prepare(text).replace("Σ", "σ").replace("İ", "i").lower())


def case_folded_words(text: str) -> list[str]:
    return _cut(prepare(text, ignore_case=True))


def _cut(text: str) -> list[str]:
    return list(filter(None, _word_finder(text.isascii())(nfc(text))))


@cache
def _word_finder(ascii_only: bool) -> Callable[[str], list[str]]:
    """Finds the words of a lower-case text, with an empty string for some other pieces."""
    if ascii_only:  # The same rules, three times faster and with no tables to load.
        import re

        joint = "[.:'](?<=[a-z].)(?=[a-z])|[.,;'](?<=[0-9].)(?=[0-9])"
        return re.compile(f"[a-z0-9_]++(?:(?:{joint})[a-z0-9_]++)*+").findall
    import regex

    # Today's tables, less what Unicode has moved between these classes since 8.0.
    signs = r"\u0600-\u0605\u06dd\u070f\U000110bd"
    attached = rf"[\p{{WB=Extend}}\p{{WB=Format}}\u200d{signs}]"
    hebrew = r"\p{WB=Hebrew_Letter}"
    letter = rf"[[\p{{WB=ALetter}}{hebrew}]--[\p{{Sk}}\u055a-\u055e\u058a{signs}]]"
    digit = rf"[\p{{WB=Numeric}}--[\uff10-\uff19\u19da{signs}]]"
    in_word = r"[[\p{WB=MidLetter}\p{WB=MidNumLet}'\u02d7]--\u055f]"
    in_number = r"[\p{WB=MidNum}\p{WB=MidNumLet}'\ufe10\ufe14]"

    def joins(middle: str, side: str) -> str:
        return f"{middle}(?<={side}{attached}*.){attached}*+(?={side})"

    joint = "|".join([joins(in_word, letter), joins(in_number, digit), joins('"', hebrew)])
    alphanumeric = f"(?:[{letter}{digit}]++{attached}*+)++"
    run = rf"(?:{alphanumeric}(?:(?:{joint}){alphanumeric})*+|(?:\p{{WB=Katakana}}{attached}*+)++)"
    bar = rf"(?:\p{{WB=ExtendNumLet}}{attached}*+)"
    geresh = f"'(?<={hebrew}{attached}*.){attached}*+"
    piece = f"(?:(?:{run}|{bar}{run}?)(?:{bar}{run}?)*+(?:{geresh})?|[^\n\x85]{attached}*+)"
    return regex.compile(
        rf"(?: (?!{attached}))?(?:(?=[\p{{L}}\p{{M}}\p{{N}}\p{{Pc}}\p{{Co}}])({piece})|{piece})",
        regex.VERSION1,
    ).findall
