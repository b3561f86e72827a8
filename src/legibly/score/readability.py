"""The map: how readable the text is in each cell of a coarse grid over the image."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from legibly.geometry.outline import inside
from legibly.geometry.segments import Floats, weighted_median
from legibly.score.survey import Survey

_CELLS = 12  # Along the longer side.
_BURNT = 252


@dataclass(frozen=True)
class Readability:
    cells: Floats
    """NaN where there is no text."""
    burnt_share: float
    """Of the cells with text, those where glare has left none to see."""

    @classmethod
    def of(cls, seen: Survey, is_text: Floats, recall: Floats) -> "Readability":
        """Each cell that holds text takes the recall of the crops nearest to it."""
        size = np.array(seen.shape[::-1])
        columns, rows = grid = np.maximum(1, np.round(_CELLS * size / size.max())).astype(int)

        def holding(points: Floats) -> NDArray[np.bool_]:
            x, y = (points * grid / size).clip(0, grid - 1).astype(int).T
            marked = np.zeros((rows, columns), bool)
            marked[y, x] = True
            return marked

        crops, lines = seen.samples.places.centre, seen.layout.segments
        centres = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) + 0.5
        nearness = 1 / (0.4 + np.square(centres[:, :, None] - crops * grid / size).sum(-1)) ** 3
        is_text = is_text + 1e-3
        steps = np.linspace(-0.42, 0.42, 9)[:, None, None]
        along = lines.centre + steps * lines.direction * lines.length[:, None]
        text = holding(np.concatenate([*along, crops]))
        text &= nearness @ is_text / nearness.sum(axis=-1) > 0.35
        cells = np.where(text, nearness @ (is_text * recall) / (nearness @ is_text), np.nan)
        burnt = _burnt(seen, text, holding(crops[_washed_out(seen, is_text)]))
        cells[burnt] = 0
        return cls(cells, float(burnt.sum() / max(1, np.sum(text | burnt))))

    def rows(self) -> tuple[tuple[float | None, ...], ...]:
        rounded = self.cells.round(2).tolist()
        return tuple(tuple(None if np.isnan(cell) else cell for cell in row) for row in rounded)


def _washed_out(seen: Survey, is_text: Floats) -> NDArray[np.bool_]:
    """The crops whose text fades into white, on a page whose paper is otherwise not white."""
    paper, darkness = seen.crop_measures["paper"] * 255, seen.crop_measures["darkness"]
    usual_paper, usual_darkness = (weighted_median(each, is_text) for each in (paper, darkness))
    fading = (paper > (usual_paper + 255) / 2) & (darkness < 0.6 * usual_darkness)
    return (
        fading & (is_text > 0.5) & (usual_paper < _BURNT - 3) & ~np.bool_(seen.layout.light_on_dark)
    )


def _burnt(seen: Survey, text: NDArray[np.bool_], fading: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """White patches that text fades into. Whether they hid text is unknown, so it is assumed."""
    if not fading.any():
        return fading
    layout = seen.layout
    white = (layout.reduced >= _BURNT) * np.uint8(255)
    if layout.outline is not None:
        white &= inside(layout.outline * layout.scale, white.shape)
    patches = cv2.resize(white, text.shape[::-1], interpolation=cv2.INTER_AREA) > 220
    _, labels = cv2.connectedComponents((patches | fading).astype(np.uint8))
    in_line_with_text = text.any(axis=int(layout.sideways), keepdims=True)
    return np.isin(labels, labels[fading]) & patches & ~text & in_line_with_text
