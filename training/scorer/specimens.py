"""The parts of the scorer's corpus, and the engines' readings of them."""

import os
import subprocess
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from legibly.files import read_text
from legibly.image import Pixels, encode, read_image
from legibly.ocr.engines import RapidOcr, Tesseract
from training.corpus import Corpus
from training.scorer import captures, published, real_pages
from training.scorer.originals import condensed, in_another_script, mostly_a_receipt, underlined
from training.scorer.specimen import RAPIDOCR_LANGUAGES, TESSERACT_LANGUAGES, Specimen

BLOCKS = {
    "blocks": lambda _, __, rng: captures.make_any_block(rng),
    "script_blocks": lambda _, __, rng: captures.make_block(rng, in_another_script),
    "published_blocks": lambda corpus, _, rng: captures.make_block(
        rng, partial(published.printed, corpus)
    ),
    "office_blocks": lambda _, __, rng: captures.make_office_copy(rng, block=True),
    "blurred_blocks": lambda _, __, rng: captures.make_blurred_scan(rng, block=True),
    "ruled_blocks": lambda _, __, rng: captures.make_office_copy(rng, True, underlined),
    "condensed_blocks": lambda _, __, rng: captures.make_block(rng, condensed),
    "bleeding_blocks": lambda _, __, rng: captures.make_block(rng, captures.showing_through),
    "real_blocks": real_pages.make_block,
}
PAGES = {
    "pages": lambda _, __, rng: captures.make_page(rng),
    "script_pages": lambda _, __, rng: captures.make_page(rng, in_another_script),
    "published_pages": lambda corpus, _, rng: captures.make_page(
        rng, partial(published.printed, corpus)
    ),
    "office_pages": lambda _, __, rng: captures.make_office_copy(rng, block=False),
    "ruled_pages": lambda _, __, rng: captures.make_office_copy(rng, False, underlined),
    "condensed_pages": lambda _, __, rng: captures.make_page(rng, condensed),
    "condensed_close_ups": lambda _, __, rng: captures.make_close_up(rng, condensed),
    "close_ups": lambda _, __, rng: captures.make_close_up(rng),
    "full_pages": lambda _, __, rng: captures.make_full_page(rng),
    "large": lambda _, __, rng: captures.make_large(rng),
    "blurred": lambda _, __, rng: captures.make_blurred_scan(rng, block=False),
    "full_size": lambda _, __, rng: captures.make_full_size(rng, mostly_a_receipt),
    "real_pages": real_pages.make_page,
    "real_prints": lambda corpus, _, rng: captures.make_page(
        rng, partial(real_pages.printed, corpus)
    ),
    "real_close_ups": lambda corpus, _, rng: captures.make_close_up(
        rng, partial(real_pages.printed, corpus)
    ),
    "real_full_size": lambda corpus, _, rng: captures.make_full_size(
        rng, partial(real_pages.printed, corpus)
    ),
}
_BLOCKS_A_CHUNK, _PAGES_A_CHUNK = 200, 20


def specimens(corpus: Corpus, part: str, chunk: int) -> list[Specimen]:
    made = []
    for index in corpus.indices(chunk, _BLOCKS_A_CHUNK if part in BLOCKS else _PAGES_A_CHUNK):
        page = (BLOCKS | PAGES)[part](corpus, index, corpus.rng(part, index))
        # Only the shape stays in memory; the file holds the pixels.
        made.append(replace(page, pixels=np.empty((*page.pixels.shape[:2], 0), np.uint8)))
    return made


def readings(engine: str, enhanced: bool, corpus: Corpus, part: str, chunk: int) -> dict[int, str]:
    """What the engine reads on each printed page of the chunk whose language it has."""
    by_language: dict[str, dict[int, Pixels]] = defaultdict(dict)
    for index, page in enumerate(corpus.load(part, chunk, "specimens")):
        known = engine == "tesseract" or page.language in RAPIDOCR_LANGUAGES
        if page.content == "print" and known and (part in PAGES or (page.plain and page.letters)):
            by_language[TESSERACT_LANGUAGES[page.language]][index] = _pixels(page, enhanced)
    texts = {}
    for language, pages in by_language.items():
        images = list(pages.values())
        if part in BLOCKS:
            read = _read_blocks(images, language)
        elif engine == "tesseract":
            read = [reading.text for reading in Tesseract(language).read_many(images)]
        else:
            read = [RapidOcr().read(image).text for image in images]
        texts |= dict(zip(pages, read, strict=True))
    return texts


def _pixels(page: Specimen, enhanced: bool) -> Pixels:
    if not enhanced:
        return read_image(page.file)
    from legibly.enhance import enhance

    return enhance(page.file).pixels


def _read_blocks(blocks: list[Pixels], language: str) -> list[str]:
    """Tesseract without its search for columns, so that its errors come from the glyphs."""
    with TemporaryDirectory() as folder:
        images = [Path(folder, f"{number}.pnm") for number in range(len(blocks))]
        for image, pixels in zip(images, blocks, strict=True):
            image.write_bytes(encode(pixels, "pnm"))
        listing = Path(folder, "images")
        listing.write_text("".join(f"{image}\n" for image in images))
        command = ["tesseract", listing, Path(folder, "read"), "-l", language, "--psm", "6"]
        # Trying each doubtful line again in negative doubles the time, and helps no dark print.
        command += ["-c", "tessedit_do_invert=0"]
        environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
        subprocess.run(command, env=environment, capture_output=True, check=True)
        return read_text(Path(folder, "read.txt")).split("\f")[: len(blocks)]
