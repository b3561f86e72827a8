"""The map: how readable the text is in each cell of a coarse grid over the image."""

import math

import cv2
import numpy as np

from legibly.geometry.segments import Floats
from legibly.geometry.text import TextSample, letters_by_cell
from legibly.networks.page import PageMaps
from legibly.score.missing import Mask, Missing

_CELLS = 12  # Along the longer side.
_LEAST_TEXT = 0.04  # of a cell


def readability(
    maps: PageMaps, text: TextSample, scores: Floats, missing: Missing, region: Mask | None
) -> tuple[tuple[float | None, ...], ...]:
    """Each cell takes the `scores` of the crops nearest to it, less what is missing from it."""
    grid = np.maximum(1, np.round(_CELLS * maps.size / maps.size.max())).astype(int)
    centres = np.stack(np.meshgrid(*map(np.arange, grid)), axis=-1) + 0.5
    crops = text.reading.places.centre * grid / maps.size
    nearness = 1 / (0.4 + np.square(centres[:, :, None] - crops).sum(axis=-1)) ** 3
    within = True if region is None else region
    shown, hidden = (
        cv2.resize((cells & within).astype(np.float32), grid.tolist(), interpolation=cv2.INTER_AREA)
        for cells in ((letters_by_cell(maps) > 0) & ~missing.cells, missing.cells)
    )
    cells = nearness @ (text.weights * scores) / (nearness @ text.weights)
    all_text = (shown + hidden).clip(min=_LEAST_TEXT)
    cells *= shown / all_text
    rows = np.where(shown + hidden >= _LEAST_TEXT, cells.round(2), np.nan).tolist()
    return tuple(tuple(None if math.isnan(cell) else cell for cell in row) for row in rows)
