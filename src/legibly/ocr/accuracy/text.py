"""Prepare a text as the ISRI tools do, after dropping a byte order mark and putting it in NFC."""

import re
from functools import partial
from itertools import accumulate
from unicodedata import is_normalized, normalize

from legibly.errors import LimitError

MAX_CHARACTERS = 2_000_000
SUSPECT = "^"
"""Casts doubt on the next character, and is not itself part of the text."""
TILDE = "~"
"""In the truth, a wildcard for one character or none. In OCR text, a rejected character."""

nfc = partial(normalize, "NFC")

# Not `\s`: U+0085 and U+001C to U+001F are ordinary characters here.
_BLANK = re.compile("[\t\v\f\r\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]")
_SPACES = re.compile("  +")
_LINE_BREAKS = re.compile("\n[ \n]+")
_MARKED_BLANKS = re.compile(r"(?:\^?[ \n])+")
_VENDOR_HEADER = "ocreval Vendor-Independent Interface Version "


def check_length(text: str, name: object = "the text") -> str:
    if len(text) > MAX_CHARACTERS:
        raise LimitError(
            f"{name} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}. "
            "Compare it in parts, as two folders."
        )
    return text


def prepare(text: str, *, ignore_case: bool = False, ignore_spaces: bool = False) -> str:
    """The characters that are compared: no `^`, single spaces, no empty or padded lines."""
    text = _normalise(_body(text).replace(SUSPECT, ""), ignore_case)
    if ignore_spaces:
        return text.replace(" ", "").replace("\n", "")
    text = _SPACES.sub(" ", text).replace(" \n", "\n")
    return _LINE_BREAKS.sub("\n", text).lstrip(" \n").rstrip(" ")


def find_suspects(text: str, *, ignore_case: bool = False, ignore_spaces: bool = False) -> set[int]:
    """The positions in `prepare(text)` of the characters that a `^` cast doubt on."""
    if SUSPECT not in text:
        return set()

    def shrink(blanks: re.Match[str]) -> str:
        run, newline, _ = blanks[0].partition("\n")
        if ignore_spaces or blanks.start() == 0:
            return ""
        if newline:
            return "^\n" if run.endswith(SUSPECT) else "\n"
        if blanks.end() == len(text):
            return ""
        return "^ " if SUSPECT in run else " "

    text = re.sub(r"\^+", SUSPECT, _body(text)).rstrip(SUSPECT)
    text = _normalise(_mark_whole_letters(text), ignore_case)
    *pieces, _ = _MARKED_BLANKS.sub(shrink, text).split(SUSPECT)
    return set(accumulate(map(len, pieces)))


def _body(text: str) -> str:
    text = check_length(text).removeprefix("\ufeff")
    if text.startswith(_VENDOR_HEADER):
        return re.split(r"(?m)^-{48}\r?\n", text, maxsplit=2)[-1]
    return text


def _normalise(text: str, ignore_case: bool) -> str:
    text = nfc(text)
    return _BLANK.sub(" ", nfc(text.casefold()) if ignore_case else text)


def _mark_whole_letters(text: str) -> str:
    """Move a `^` from an accent to the letter that NFC merges the accent into."""
    if is_normalized("NFC", text.replace(SUSPECT, "")):
        return text
    import regex

    return regex.sub(
        r"\^?[^^\s](?:\^?[\p{M}\u1160-\u11ff])+",
        lambda letter: SUSPECT * (SUSPECT in letter[0]) + letter[0].replace(SUSPECT, ""),
        text,
    )
