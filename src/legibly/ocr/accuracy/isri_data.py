"""The stopwords and the character classes that ISRI reports are divided by.

Both lists are data of the ISRI Analytic Tools (University of Nevada, Las Vegas; Apache-2.0).
"""

import re
from functools import cache

_STOPWORDS = """
a about after all also an and any are as at back be because been but by can could did do does down
each first for from get good had has have he her him his how i if in into is it its just know like
little long made make man many may me more most my new no not now of on one only or other our out
over said same see she so some than that the their them then there these they this to too two up us
used very was way we were what when where which who why will with woman would you your
"""
STOPWORDS = frozenset(_STOPWORDS.split())

_CLASSES = """
ASCII Control Codes 0000-0008 000E-001F 007F; ASCII Spacing Characters 0009-000D 0020;
ASCII Special Symbols 0021-002F 003A-0040 005B-0060 007B-007E; ASCII Digits 0030-0039;
ASCII Uppercase Letters 0041-005A; ASCII Lowercase Letters 0061-007A;
Latin1 Control Codes 0080-009F; Latin1 Spacing Characters 00A0;
Latin1 Special Symbols 00A1-00BF 00D7 00F7; Latin1 Uppercase Letters 00C0-00D6 00D8-00DE;
Latin1 Lowercase Letters 00DF-00F6 00F8-00FF; Latin Extended-A 0100-017F;
Latin Extended-B 0180-024F; IPA Extensions 0250-02AF; Spacing Modifier Letters 02B0-02FF;
Combining Diacritical Marks 0300-036F; Basic Greek 0370-03CF; Greek Symbols and Coptic 03D0-03FF;
Cyrillic 0400-04FF; Armenian 0530-058F; Hebrew Extended-A 0590-05CF; Basic Hebrew 05D0-05EA;
Hebrew Extended-B 05EB-05FF; Basic Arabic 0600-0652; Arabic Extended 0653-06FF;
Devanagari 0900-097F; Bengali 0980-09FF; Gurmukhi 0A00-0A7F; Gujarati 0A80-0AFF; Oriya 0B00-0B7F;
Tamil 0B80-0BFF; Telugu 0C00-0C7F; Kannada 0C80-0CFF; Malayalam 0D00-0D7F; Thai 0E00-0E7F;
Lao 0E80-0EFF; Georgian Extended 10A0-10CF; Basic Georgian 10D0-10FF; Hanguljamo 1100-11FF;
Latin Extended Additional 1E00-1EFF; Greek Extended 1F00-1FFF; General Punctuation 2000-206F;
Superscripts and Subscripts 2070-209F; Currency Symbols 20A0-20CF;
Combining Diacritical Marks for Symbols 20D0-20FF; Letterlike Symbols 2100-214F;
Number Forms 2150-218F; Arrows 2190-21FF; Mathematical Operators 2200-22FF;
Miscellaneous Technical 2300-23FF; Control Pictures 2400-243F;
Optical Character Recognition 2440-245F; Enclosed Alphanumerics 2460-24FF; Box Drawing 2500-257F;
Block Elements 2580-259F; Geometric Shapes 25A0-25FF; Miscellaneous Symbols 2600-26FF;
Dingbats 2700-27BF; CJK Symbols and Punctuation 3000-303F; Hiragana 3040-309F; Katakana 30A0-30FF;
Bopomofo 3100-312F; Hangul Compatibility Jamo 3130-318F; CJK Miscellaneous 3190-319F;
Enclosed CJK Letters and Months 3200-32FF; CJK Compatibility 3300-33FF; Hangul 3400-3D2D;
Hangul Supplementary-A 3D2E-44B7; Hangul Supplementary-B 44B8-4DFF;
CJK Unified Ideographs 4E00-9FFF; Private Use Area E000-F8FF;
CJK Compatibility Ideographs F900-FAFF; Alphabetic Presentation Forms FB00-FB4F;
Arabic Presentation Forms-A FB50-FDFF; Combining Half Marks FE20-FE2F;
CJK Compatibility Forms FE30-FE4F; Small Form Variants FE50-FE6F;
Arabic Presentation Forms-B FE70-FEFE; Halfwidth and Fullwidth Forms FF00-FFEF; Specials FFF0-FFFD
"""


@cache
def character_class(character: str) -> tuple[int, str]:
    """The place in a report, and the label, of the class that `character` belongs to."""
    for place, (label, spans) in enumerate(_spans(), 1):
        if any(ord(character) in span for span in spans):
            return place, label
    return 0, "Unassigned"


@cache
def _spans() -> list[tuple[str, list[range]]]:
    span = re.compile(r" ([0-9A-F]{4})(?:-([0-9A-F]{4}))?")
    return [
        (
            span.sub("", entry).strip(),
            [
                range(int(first, 16), int(last or first, 16) + 1)
                for first, last in span.findall(entry)
            ],
        )
        for entry in _CLASSES.split(";")
    ]
