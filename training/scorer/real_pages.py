"""Real print and handwriting, as it is and through the simulated faults."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from legibly import degrade
from legibly.files import read_text
from legibly.image import Pixels, encode, read_image
from training.chance import Rng, pick
from training.corpus import Corpus
from training.real import RealPage, real_pages
from training.scorer import captures
from training.scorer.specimen import Specimen

_LANGUAGES = {"german-receipts": "de", "old-books": "fr", "handwriting": "fr"}
_BLOCK_SETS = {"german-receipts": 35, "handwriting": 20, "old-books": 15, "invoices": 35}
_PAGE_SETS = {"invoices": 55, "invoices/originals": 12, "german-receipts": 33}
_FLAT_SETS = {"german-receipts": 70, "invoices/originals": 20, "old-books": 10}
_BLOCKS_A_PAGE = 10  # Decoding costs more than the rest.


@lru_cache(maxsize=2)
def _pixels(path: Path, grey: bool) -> Pixels:
    return read_image(path, grey=grey)


def _specimen(corpus: Corpus, real: RealPage, grey: bool) -> Specimen:
    words, places, word_of, line_of = [], [], [], []
    for number, (text, (start, end)) in enumerate(zip(real.texts, real.ends, strict=True)):
        text = text.strip() or "?" * max(1, round(np.hypot(*end - start) / real.heights[number]))
        shares = [(at + 0.5) / len(text) for at, each in enumerate(text) if not each.isspace()]
        places += [start + share * (end - start) for share in shares]
        line_of += [number] * len(shares)
        for word in text.split():
            word_of += [len(words)] * len(word)
            words.append(word)
    height = float(np.median(real.heights))
    return Specimen(
        _pixels(corpus.data / real.name, grey),
        "handwriting" if real.set_name == "handwriting" else "print",
        f"real {real.name.rpartition('/')[2].partition('_')[0].removesuffix('.png')}",
        _LANGUAGES.get(real.set_name, "en"),
        height,
        words,
        "".join(words) if any(real.texts) else "",
        np.array(places),
        real.heights[line_of] / height,
        np.array(word_of),
        np.array(line_of),
        exact=False,
    )


def _choose(corpus: Corpus, sets: dict[str, int], rng: Rng) -> RealPage:
    pages = real_pages(corpus)
    chosen = pages[pick(rng, {name: share for name, share in sets.items() if name in pages})]
    return chosen[rng.integers(len(chosen))]


def printed(corpus: Corpus, rng: Rng, x_height_px: float, lines: int) -> Specimen:
    """A band of a flat scan, to be captured anew. Its truth is what RapidOCR read on the scan."""
    real = _choose(corpus, _FLAT_SETS, rng)
    middles, reach = real.ends[..., 1].mean(axis=1), max(lines, 8) * np.median(real.heights)
    kept = np.flatnonzero(np.abs(middles - rng.choice(middles)) <= reach)
    texts = [real.texts[at] for at in kept]
    band = replace(real, texts=texts, ends=real.ends[kept], heights=real.heights[kept])
    page = _specimen(corpus, band, grey=True)
    margins = np.array([rng.uniform(2, 5), 1.1]) * page.x_height_px
    page.crop(*(page.places.min(axis=0) - margins), *(page.places.max(axis=0) + margins))
    page.resize(x_height_px / page.x_height_px)
    return page


def make_block(corpus: Corpus, index: int, rng: Rng) -> Specimen:
    """Its truth is what RapidOCR read on the untouched page."""
    real = _choose(corpus, _BLOCK_SETS, corpus.rng("real block", index // _BLOCKS_A_PAGE))
    page = _specimen(corpus, real, grey=True)
    if real.set_name == "invoices" or rng.random() < 0.25:
        _keep_level_block(page, real, rng)
        page.file = encode(page.pixels, "png")
        return page
    scale = min(1, rng.lognormal(np.log(14), 0.4) / page.x_height_px)
    return captures.captured_block(page, scale, rng)


def _keep_level_block(page: Specimen, real: RealPage, rng: Rng) -> None:
    letter = rng.integers(len(page.places))
    [(run, rise)] = np.diff(real.ends[page.line_of[letter]], axis=0)
    size = (captures.BLOCK_X_HEIGHTS * page.x_height_px).astype(int)
    turn = cv2.getRotationMatrix2D(
        page.places[letter].tolist(), np.degrees(np.arctan2(rise, run)), 1
    )
    turn[:, 2] += size / 2 - page.places[letter]
    page.pixels = cv2.warpAffine(
        page.pixels, turn, size.tolist(), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    )
    page.places = page.places @ turn[:, :2].T + turn[:, 2]
    darkest, lightest = np.quantile(
        degrade.paper.bare_paper(page.pixels, page.x_height_px), [0.02, 0.98]
    )
    page.plain = bool(darkest > 0.7 * lightest)


def make_page(corpus: Corpus, _: int, rng: Rng) -> Specimen:
    """As it is, or framed, reduced and degraded at random. Its truth is its transcription."""
    real = _choose(corpus, _PAGE_SETS, rng)
    page, path = _specimen(corpus, real, grey=False), corpus.data / real.name
    if real.set_name == "invoices/originals":
        path = next((corpus.data / "invoices").glob(f"{path.stem}_*.txt"))
    page.words, page.letters = read_text(path.with_suffix(".txt")).split(), ""
    page.photo = real.set_name == "invoices"
    if page.photo and rng.random() < 0.6:
        _frame_the_text(page, real, rng)
    if rng.random() < 0.7:
        page.resize(min(1, rng.lognormal(np.log(13), 0.35) / page.x_height_px))
    if rng.random() < 0.25:
        fault = pick(rng, {"focus_blur": 2, "motion_blur": 2, "noise": 1, "faint": 1})
        strength, size = rng.uniform(0.1, 0.7), page.x_height_px
        page.pixels = degrade.degrade(page.pixels, fault, strength, rng, x_height_px=size).pixels
    page.file = encode(page.pixels, "jpeg", int(rng.integers(70, 95)))
    page.places, page.word_of = page.places[:0], page.word_of[:0]
    return page


def _frame_the_text(page: Specimen, real: RealPage, rng: Rng) -> None:
    """As a more careful photographer would have."""
    run, rise = np.sum(real.ends[:, 1] - real.ends[:, 0], axis=0)
    size, angle_deg = page.pixels.shape[1::-1], np.degrees(np.arctan2(rise, run))
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), angle_deg + rng.normal(0, 1), 1)
    page.pixels = cv2.warpAffine(page.pixels, turn, size, borderMode=cv2.BORDER_REPLICATE)
    places = page.places @ turn[:, :2].T + turn[:, 2]
    margins = (0.04 + rng.exponential(0.04, (2, 2))) * size
    page.crop(*(places.min(axis=0) - margins[0]), *(places.max(axis=0) + margins[1]))
