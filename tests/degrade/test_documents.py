import shutil
import subprocess
import unicodedata
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein

from legibly.degrade.documents import (
    CATEGORIES,
    LANGUAGES,
    alphabet,
    fonts,
    generate,
    generate_line,
)
from legibly.degrade.documents.printing import Style, print_line
from legibly.degrade.documents.scripts import SCRIPTS
from legibly.degrade.documents.writer import Writer, upper
from legibly.errors import UsageError
from legibly.ocr import word_recall

rng = np.random.default_rng
SHAPED = {
    "zh": "chi_sim",
    "ja": "jpn",
    "ko": "kor",
    "ar": "ara",
    "he": "heb",
    "hi": "hin",
    "th": "tha",
}


def need_fonts(language):
    try:
        return fonts.faces_for(language)
    except UsageError as error:
        pytest.skip(str(error))


@pytest.fixture
def fresh_fonts():
    caches = fonts.faces, fonts.faces_for, fonts._families, fonts.relative
    for cache in caches:
        cache.cache_clear()
    yield
    for cache in caches:
        cache.cache_clear()


@pytest.mark.parametrize("category", [*CATEGORIES, "handwritten"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_lines_are_the_transcription_and_lie_on_the_page(category, language):
    need_fonts(language)
    seed = [len(category), LANGUAGES.index(language)]
    page = generate(category, rng(seed), dpi=100, language=language)
    height, width, channels = page.pixels.shape
    assert channels == 3
    assert (width, height) == pytest.approx([side / 25.4 * 100 for side in page.size_mm], abs=0.5)
    assert page.text.split() == [word for line in page.lines for word in line.text.split()]
    assert len(page.text) > 150
    assert set(page.text) <= set(alphabet(language) + "\n")
    for line in page.lines:
        left, top, right, bottom = line.box
        assert 0 < left < right < width
        assert 0 < top < bottom < height
        assert top < line.baseline < bottom + 2 * line.x_height_px
        assert len(line.words) == len(line.text.split())
        assert np.ptp(page.pixels[top:bottom, left:right]) > 20


@pytest.mark.parametrize("language", LANGUAGES)
def test_all_ink_of_a_line_is_in_its_box(language):
    need_fonts(language)
    for seed in range(10):
        page = generate_line(rng([seed, LANGUAGES.index(language)]), language=language)
        (line,) = page.lines
        assert page.text == line.text + "\n"
        assert len(line.text) <= 40
        left, top, right, bottom = line.box
        assert np.ptp(page.pixels) > 40
        page.pixels[top:bottom, left:right] = page.pixels[0, 0]
        assert np.ptp(page.pixels) == 0


@pytest.mark.parametrize("category", CATEGORIES)
def test_a_seed_fixes_the_page_and_its_text_at_any_resolution(category):
    first, again, other = (generate(category, rng(seed), dpi=60) for seed in (1, 1, 2))
    assert np.array_equal(first.pixels, again.pixels)
    assert first.text != other.text
    assert generate(category, rng(1), dpi=130, grey=True).text == first.text


@pytest.mark.parametrize("category", CATEGORIES)
def test_a_strip_holds_some_lines_of_the_whole_page(category):
    for seed in range(4):
        whole, strip = (generate(category, rng(seed), dpi=50, max_lines=n) for n in (None, 4))
        assert 1 <= len(strip.text.splitlines()) <= 4
        assert set(strip.text.splitlines()) <= set(whole.text.splitlines())
        assert strip.size_mm[1] < whole.size_mm[1]


@pytest.mark.parametrize("category", CATEGORIES)
def test_tesseract_reads_the_transcription(category, tmp_path):
    recalls = []
    for seed in range(3):
        page = generate(category, rng(seed), dpi=220, language="en", max_lines=4, grey=True)
        Image.fromarray(page.pixels).save(tmp_path / "page.pgm")
        command = [shutil.which("tesseract"), tmp_path / "page.pgm", "-", "--psm", "6"]
        read = subprocess.check_output(command, text=True, env={"OMP_THREAD_LIMIT": "1"})
        recalls.append(word_recall(page.text, read))
    assert max(recalls) > 0.85


@pytest.mark.parametrize(("language", "model"), SHAPED.items())
def test_tesseract_reads_shaped_scripts_in_the_order_of_the_transcription(
    language, model, tmp_path
):
    need_fonts(language)
    if model not in subprocess.check_output(["tesseract", "--list-langs"], text=True).split():
        pytest.skip(f"Tesseract lacks {model}")
    accuracies = []
    for seed in range(3):
        page = generate("book", rng(seed), language=language, max_lines=3, grey=True)
        Image.fromarray(page.pixels).save(tmp_path / "page.pgm")
        command = [shutil.which("tesseract"), tmp_path / "page.pgm", "-", "--psm", "6", "-l", model]
        read = subprocess.check_output(command, text=True, env={"OMP_THREAD_LIMIT": "1"})
        texts = ("".join(unicodedata.normalize("NFKC", x).split()) for x in (page.text, read))
        accuracies.append(Levenshtein.normalized_similarity(*texts))
    assert np.median(accuracies) > 0.9


@pytest.mark.parametrize("language", ["ar", "he", "hi"])
def test_a_line_set_piece_by_piece_is_what_raqm_makes_of_it_whole(language):
    whole = (face for face in need_fonts(language) if face.family in ("DejaVu Sans", "Gargi"))
    face = next(whole, None) or pytest.skip("no one font has both the script and Latin letters")
    style, write = Style(face, 72, language=language, latin=face), Writer(language, Random(0))
    direction = "rtl" if style.script.right_to_left else "ltr"
    patterns = ["{word} ~#% {word} (~#)", "{word} ##-##/~, {word}.", "{word}: ^^ #.# {word}"]
    for pattern in [*patterns, "~# {word} ~,### ~#", '"{word}" {word} {word}!']:
        text = write(pattern)
        ink = print_line(text, style, 64 / 25.4, Random(0))
        expected = Image.new("L", ink.coverage.shape[::-1])
        font, pen = fonts.load(face.path, 64, shaping=True), (ink.pen_x, ink.baseline)
        ImageDraw.Draw(expected).text(pen, text, 255, font, "ls", direction=direction)
        # Kerning is lost between pieces, so each slice of the line may be a little to one side.
        ours, theirs = (cv2.blur(np.asarray(x), (5, 5)) for x in (ink.coverage, expected))
        for left in range(64, round(max(right for _, right in ink.words)) - 40, 40):
            near = theirs[:, left - 12 : left + 52]
            match = cv2.matchTemplate(near, ours[:, left : left + 40], cv2.TM_CCORR_NORMED)
            assert match.max() > 0.85 or not ours[:, left : left + 40].any(), text


@pytest.mark.parametrize("language", SHAPED)
def test_each_word_has_its_own_box_in_reading_order(language):
    need_fonts(language)
    write = Writer(language, Random(1))
    text = write("{word}{word}{word} {word} #")
    page = generate_line(rng(1), language=language, text=text, process="laser")
    (line,) = page.lines
    widths = [right - left for left, _, right, _ in line.words]
    assert widths == sorted(widths, reverse=True)
    assert list(line.words) == sorted(line.words, reverse=language in ("ar", "he"))
    em = line.size_pt / 72 * 300
    assert line.x_height_px / em == pytest.approx(SCRIPTS[language].band_em, abs=0.2)
    for left, top, right, bottom in line.words:
        assert page.pixels[top:bottom, left:right].min() < 150
        page.pixels[top:bottom, left - 6 : right + 6] = 255  # A tail may overhang.
    assert page.pixels.min() == 255


@pytest.mark.parametrize("language", ["ar", "he"])
def test_a_page_that_runs_right_to_left_is_aligned_on_the_right(language):
    need_fonts(language)
    page = generate("letter", rng(2), dpi=100, language=language)
    lefts, rights = zip(
        *((line.words[-1][0], line.words[0][2]) for line in page.lines), strict=True
    )
    margin = np.median(rights)
    assert sum(abs(right - margin) <= 1 for right in rights) > len(rights) / 3
    assert np.std(lefts) > np.std(rights)


@pytest.mark.parametrize("language", ["zh", "ja", "th"])
def test_text_without_spaces_fills_its_lines_and_breaks_where_it_may(language):
    need_fonts(language)
    for seed in range(3):
        page = generate("book", rng(seed), dpi=100, language=language)
        rights = np.array([line.words[-1][2] for line in page.lines])
        assert np.mean(rights >= rights.max() - 2) > 0.5
        for line in page.lines:
            assert line.text[0] not in "、。，）」』”》ーっะาำ"
            assert line.text[-1] not in "（「『“《เแโใไ"
            assert unicodedata.category(line.text[0]) != "Mn"


@pytest.mark.parametrize("language", SHAPED)
def test_scrambled_text_has_new_words_of_the_same_letters(language):
    write = Writer(language, Random(0))
    write.scrambled = True
    words = {write("{word}") for _ in range(100)}
    assert len(words - set(write.patterns["word"])) > 30
    assert set("".join(words)) <= set(alphabet(language))


def test_receipts_are_french_unless_asked_and_their_sums_add_up():
    page = generate("receipt", rng(3), dpi=50)
    assert page.language == "fr"
    rows = page.text.splitlines()
    tax = next(n for n, row in enumerate(rows) if "TVA" in row)
    net, added, total = (int(row.split()[-1].replace(",", "")) for row in rows[tax - 1 : tax + 2])
    assert net + added == total


def test_every_face_has_the_letters_that_it_claims():
    for face in fonts.faces()[::9]:
        font = ImageFont.truetype(face.path, 12, layout_engine=ImageFont.Layout.BASIC)
        missing = bytes(font.getmask("\U0010fffd"))
        for letter in set("".join(map(alphabet, face.languages))) & set("aéßñ€Жщωά"):
            assert bytes(font.getmask(letter)) != missing, (face.name, letter)


@pytest.mark.usefixtures("fresh_fonts")
def test_a_machine_without_fonts_prints_the_alphabets_and_names_what_is_missing(
    monkeypatch, tmp_path
):
    (tmp_path / "broken.ttf").write_bytes(b"not a font")
    monkeypatch.setattr(
        "matplotlib.font_manager.findSystemFonts", lambda: [str(tmp_path / "broken.ttf")]
    )
    kinds = {Path(face.path).stem: (face.kind, face.bold, face.italic) for face in fonts.faces()}
    assert kinds["DejaVuSerif-Italic"] == ("serif", False, True)
    assert kinds["DejaVuSansMono-Bold"] == ("mono", True, False)
    assert kinds["DejaVuSans"] == ("sans", False, False)
    for category, language in zip(("handwritten", *CATEGORIES), LANGUAGES[:6], strict=False):
        page = generate(category, rng(0), dpi=50, language=language)
        assert all(line.font.startswith("DejaVu") for line in page.lines)
    for language in ("ar", "he"):
        need_fonts(language)
        assert (
            generate("book", rng(0), dpi=50, language=language).lines[0].font.startswith("DejaVu")
        )
    for language, package in [("ja", "fonts-noto-cjk"), ("th", "fonts-noto-core")]:
        with pytest.raises(UsageError, match=package):
            generate("modern", rng(0), language=language)


@pytest.mark.usefixtures("fresh_fonts")
def test_without_raqm_the_error_names_the_package(monkeypatch):
    monkeypatch.setattr("PIL._imagingft.HAVE_RAQM", False)
    with pytest.raises(UsageError, match="libfribidi0"):
        generate("modern", rng(0), language="ar")


def test_greek_capitals_lose_their_stress_marks_and_french_ones_keep_their_accents():
    assert upper("Μαΐου καφές préféré") == "ΜΑΪΟΥ ΚΑΦΕΣ PRÉFÉRÉ"


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"category": "poem"}, "receipt"), ({"language": "xx"}, "en, fr"), ({"dpi": 9000}, "1200")],
)
def test_a_wrong_request_names_the_choices(options, cause):
    with pytest.raises(UsageError, match=cause):
        generate(**{"category": "modern", "rng": rng(0)} | options)
