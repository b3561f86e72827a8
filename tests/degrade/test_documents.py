import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFont

from legibly.degrade.documents import (
    CATEGORIES,
    LANGUAGES,
    alphabet,
    fonts,
    generate,
    generate_line,
)
from legibly.degrade.documents.writer import upper
from legibly.errors import UsageError
from legibly.ocr import word_recall

rng = np.random.default_rng


@pytest.mark.parametrize("category", [*CATEGORIES, "handwritten"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_lines_are_the_transcription_and_lie_on_the_page(category, language):
    seed = [len(category), LANGUAGES.index(language)]
    page = generate(category, rng(seed), dpi=100, language=language)
    height, width, channels = page.pixels.shape
    assert channels == 3
    assert (width, height) == pytest.approx([side / 25.4 * 100 for side in page.size_mm], abs=0.5)
    assert page.text.split() == [word for line in page.lines for word in line.text.split()]
    assert len(page.text.split()) > 25
    assert set(page.text) <= set(alphabet(language) + "\n")
    for line in page.lines:
        left, top, right, bottom = line.box
        assert 0 < left < right < width
        assert 0 < top < bottom < height
        assert top < line.baseline < bottom + 2 * line.x_height_px
        assert len(line.words) == len(line.text.split())
        assert np.ptp(page.pixels[top:bottom, left:right]) > 20


def test_all_ink_of_a_line_is_in_its_box():
    for seed in range(60):
        page = generate_line(rng(seed), language=LANGUAGES[seed % 6])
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


def test_a_machine_without_fonts_still_prints_every_language(monkeypatch, tmp_path):
    (tmp_path / "broken.ttf").write_bytes(b"not a font")
    monkeypatch.setattr(
        "matplotlib.font_manager.findSystemFonts", lambda: [str(tmp_path / "broken.ttf")]
    )
    caches = fonts.faces, fonts._families, fonts.relative
    try:
        for cache in caches:
            cache.cache_clear()
        kinds = {
            Path(face.path).stem: (face.kind, face.bold, face.italic) for face in fonts.faces()
        }
        assert kinds["DejaVuSerif-Italic"] == ("serif", False, True)
        assert kinds["DejaVuSansMono-Bold"] == ("mono", True, False)
        assert kinds["DejaVuSans"] == ("sans", False, False)
        for category, language in zip(("handwritten", *CATEGORIES), LANGUAGES, strict=False):
            page = generate(category, rng(0), dpi=50, language=language)
            assert all(line.font.startswith("DejaVu") for line in page.lines)
    finally:
        for cache in caches:
            cache.cache_clear()


def test_greek_capitals_lose_their_stress_marks_and_french_ones_keep_their_accents():
    assert upper("Μαΐου καφές préféré") == "ΜΑΪΟΥ ΚΑΦΕΣ PRÉFÉRÉ"


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"category": "poem"}, "receipt"), ({"language": "xx"}, "en, fr"), ({"dpi": 9000}, "1200")],
)
def test_a_wrong_request_names_the_choices(options, cause):
    with pytest.raises(UsageError, match=cause):
        generate(**{"category": "modern", "rng": rng(0)} | options)
