"""The simulated pages and the engines' readings of them, kept in chunks so that work resumes."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from legibly import batch
from legibly.enhance import enhance
from legibly.files import write_atomic
from legibly.image import Pixels, read_image
from legibly.ocr.engines import RapidOcr, Tesseract
from training.scorer import captures, real
from training.scorer.specimen import TESSERACT_LANGUAGES, Specimen

_MAKERS = {
    "strips": partial(captures.make, strip=True),
    "pages": partial(captures.make, strip=False),
    "real": None,
    "gibberish": partial(captures.make, strip=True, scrambled=True),
    "close_ups": captures.make_close_up,
    "large": captures.make_large,
    "blurred": captures.make_blurred_scan,
    "oddities": captures.make_oddity,
}
"""The parts of the corpus. A part's place here seeds it, so new ones go at the end."""
CHUNK = dict.fromkeys(_MAKERS, 20) | {"strips": 100, "gibberish": 100}


@dataclass(frozen=True)
class Corpus:
    folder: Path
    seed: int
    data: Path
    """The real pages."""

    def path(self, part: str, chunk: int, step: str) -> Path:
        return self.folder / part / f"{chunk:04}.{step}.pickle"

    def load(self, part: str, chunk: int, step: str) -> Any:
        path = self.path(part, chunk, step)
        return pickle.loads(path.read_bytes()) if path.exists() else None

    def chunks(self, part: str, step: str) -> list[int]:
        return sorted(int(path.name[:4]) for path in (self.folder / part).glob(f"*.{step}.pickle"))

    def build(
        self, part: str, step: str, chunks: range, make: Callable[..., Any], jobs: int | None
    ) -> Iterator[int]:
        """Store `make(corpus, part, chunk)` for each chunk that lacks it."""
        missing = [chunk for chunk in chunks if not self.path(part, chunk, step).exists()]
        for chunk, failure in batch.run(partial(self._store, part, step, make), missing, jobs=jobs):
            if failure:
                raise RuntimeError(f"{part} {chunk} {step}: {failure.message}")
            yield chunk

    def _store(self, part: str, step: str, make: Callable[..., Any], chunk: int) -> None:
        write_atomic(self.path(part, chunk, step), pickle.dumps(make(self, part, chunk)))


def specimens(corpus: Corpus, part: str, chunk: int) -> list[Specimen]:
    made = []
    for index in range(chunk * CHUNK[part], (chunk + 1) * CHUNK[part]):
        rng = np.random.default_rng([corpus.seed, list(CHUNK).index(part), index])
        page = real.make(corpus.data, index, rng) if part == "real" else _MAKERS[part](rng)
        # Only the shape stays in memory; the file holds the pixels.
        made.append(replace(page, pixels=np.empty((*page.pixels.shape[:2], 0), np.uint8)))
    return made


def readings(engine: str, enhanced: bool, corpus: Corpus, part: str, chunk: int) -> dict[int, str]:
    """What the engine reads on each printed page of the chunk."""
    by_language: dict[str, dict[int, Pixels]] = defaultdict(dict)
    for index, page in enumerate(corpus.load(part, chunk, "specimens")):
        if page.content == "print" and (page.plain or part != "strips"):
            pixels = enhance(page.file).pixels if enhanced else read_image(page.file)
            by_language[TESSERACT_LANGUAGES[page.language]][index] = pixels
    texts = {}
    for language, pages in by_language.items():
        images = list(pages.values())
        if engine == "tesseract":
            read = Tesseract(language).read_many(images)
        else:
            read = list(map(RapidOcr().read, images))
        texts |= {index: reading.text for index, reading in zip(pages, read, strict=True)}
    return texts
