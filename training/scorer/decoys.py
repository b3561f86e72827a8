"""Crops of what the page network may take for text: dashes, barcodes, rules, edges and grain."""

import cv2
import numpy as np

from legibly.image import read_image
from legibly.networks.crops import Places
from training.chance import Rng, pick
from training.corpus import Corpus
from training.scorer import captures, originals
from training.scorer.crops import Examples, examples_at, joined
from training.scorer.specimen import Specimen

_PAGES_A_CHUNK, _CROPS_A_PAGE = 200, 10
_MOST_BLUR = 0.3  # Past this, a row of dashes looks like a line of words.
_TEXT_PX = 5
_PAGES = {
    lambda rng: captures.make_block(rng, originals.mostly_a_receipt): 60,
    lambda rng: captures.make_office_copy(rng, block=True): 20,
    captures.make_close_up: 10,
    captures.make_page: 10,
}


def crops(corpus: Corpus, part: str, chunk: int) -> Examples:
    found = []
    for index in corpus.indices(chunk, _PAGES_A_CHUNK):
        rng = corpus.rng(part, index)
        page = _sharp_page(rng)
        found.append(examples_at(page, _busy_places(page, rng)))
    return joined(found)


def _sharp_page(rng: Rng) -> Specimen:
    while True:
        page = pick(rng, _PAGES)(rng)
        blur = max(
            np.max(page.faults.get(f"{each}_blur", 0), initial=0) for each in ("focus", "motion")
        )
        if blur < _MOST_BLUR and len(page.places) and not page.turns:
            return page


def _busy_places(page: Specimen, rng: Rng) -> Places:
    """Away from the letters, where the picture changes along a row as text does."""
    scale = _TEXT_PX / page.x_height_px
    grey = read_image(page.file, grey=True)
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    strokes = cv2.blur(np.abs(cv2.Scharr(small, cv2.CV_32F, 1, 0)), (6 * _TEXT_PX, _TEXT_PX))
    strokes -= 0.7 * cv2.blur(strokes, (1, 5 * _TEXT_PX))  # Rows count more than a sheet's side.
    reach = _TEXT_PX * page.sizes[:, None] * (4, 1.5)
    for corners in np.stack([page.places * scale - reach, page.places * scale + reach], 1):
        cv2.rectangle(strokes, *corners.astype(int).tolist(), 0, cv2.FILLED)
    odds = (np.square(strokes.clip(0), dtype=float) + 1e-6).cumsum()
    chosen = np.searchsorted(odds, rng.uniform(0, odds[-1], _CROPS_A_PAGE))
    return Places(
        np.column_stack(np.unravel_index(chosen, strokes.shape)[::-1]) / scale,
        page.x_height_px * rng.lognormal(0, 0.3, _CROPS_A_PAGE),
        rng.normal(0, 2, _CROPS_A_PAGE),
        np.full(_CROPS_A_PAGE, page.light_on_dark),
    )
