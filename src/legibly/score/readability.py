"""The map: how readable the text is in each cell of a coarse grid over the image."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from legibly.geometry.outline import inside
from legibly.geometry.segments import Floats, weighted_median
from legibly.score.network import Prediction
from legibly.score.survey import Survey

Mask = NDArray[np.bool_]

_CELLS = 12  # Along the longer side.
_BURNT = 252


@dataclass(frozen=True)
class Readability:
    cells: Floats
    """NaN where there is no text."""
    lost: dict[str, float]
    """By defect, the share of the cells with text where it has left no letters to judge."""

    @classmethod
    def of(cls, seen: Survey, prediction: Prediction, engine: int) -> "Readability":
        """Each cell that holds text takes the recall of the crops nearest to it."""
        size, grid = np.array(seen.shape[::-1]), _grid(seen)
        crops, lines = seen.samples.places.centre, seen.layout.segments
        centres = np.stack(np.meshgrid(*map(np.arange, grid)), axis=-1) + 0.5
        nearness = 1 / (0.4 + np.square(centres[:, :, None] - crops * grid / size).sum(-1)) ** 3
        is_text, recall = prediction.crop_is_text + 1e-3, prediction.crop_recall[:, engine, 0]
        steps = np.linspace(-0.42, 0.42, 9)[:, None, None]
        along = lines.centre + steps * lines.direction * lines.length[:, None]
        lined = _holding(seen, np.concatenate(along))
        text = lined | _holding(seen, crops)
        text &= nearness @ is_text / nearness.sum(axis=-1) > 0.35
        cells = np.where(text, nearness @ (is_text * recall) / (nearness @ is_text), np.nan)
        blur = max("focus_blur", "motion_blur", key=lambda kind: prediction.fault(kind).sum())
        burnt = _burnt(seen, prediction, text)
        melted = _melted(seen, prediction, blur, lined) & ~burnt
        cells[burnt | melted] = 0
        written = text | burnt | melted
        return cls(cells, {"glare": _share(burnt, written), blur: _share(melted, written)})

    def rows(self) -> tuple[tuple[float | None, ...], ...]:
        rounded = self.cells.round(2).tolist()
        return tuple(tuple(None if np.isnan(cell) else cell for cell in row) for row in rounded)


def _grid(seen: Survey) -> NDArray[np.integer]:
    """Columns and rows."""
    size = np.array(seen.shape[::-1])
    return np.asarray(np.maximum(1, np.round(_CELLS * size / size.max())), int)


def _holding(seen: Survey, points: Floats) -> Mask:
    grid = _grid(seen)
    x, y = (points * grid / seen.shape[::-1]).clip(0, grid - 1).astype(int).T
    marked = np.zeros(grid[::-1], bool)
    marked[y, x] = True
    return marked


def _cell_means(seen: Survey, reduced: Floats) -> Floats:
    """Of an image the size of the reduced page, taken as 0 off the sheet."""
    if (outline := seen.layout.outline) is not None:
        reduced = reduced & inside(outline * seen.layout.scale, reduced.shape)
    return cv2.resize(reduced, _grid(seen).tolist(), interpolation=cv2.INTER_AREA).astype(float)


def _reached(seeds: Mask, region: Mask) -> Mask:
    """The parts of `region` that touch a seed."""
    _, labels = cv2.connectedComponents((region | seeds).astype(np.uint8))
    return np.isin(labels, labels[seeds]) & region


def _share(patch: Mask, written: Mask) -> float:
    """A patch reaches, on average, half-way into the cells around it."""
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    grown = (cv2.dilate(patch.astype(np.uint8), cross) > 0) & written
    return float((patch.sum() + grown.sum()) / 2 / max(1, written.sum()))


def _between(text: Mask, axis: int) -> Mask:
    before = text.cumsum(axis)
    return np.asarray((before > 0) & (before < text.sum(axis, keepdims=True)))


def _may_burn_a_cell(seen: Survey) -> bool:
    """A cheap test that spares most photos the search for glare."""
    reduced = seen.layout.reduced
    return bool(np.count_nonzero(reduced >= _BURNT) > 0.8 * reduced.size / _grid(seen).prod())


def _burnt(seen: Survey, prediction: Prediction, text: Mask) -> Mask:
    """White patches that text fades into or surrounds. They are assumed to hide more of it."""
    if seen.layout.light_on_dark or not _may_burn_a_cell(seen):
        return np.zeros_like(text)
    is_text, crops = prediction.crop_is_text + 1e-3, seen.samples.places.centre
    paper, darkness = seen.crop_measures["paper"] * 255, seen.crop_measures["darkness"]
    usual_paper, usual_darkness = (weighted_median(each, is_text) for each in (paper, darkness))
    white = (_cell_means(seen, (seen.layout.reduced >= _BURNT) * np.uint8(255)) > 220) & ~text
    if usual_paper >= _BURNT - 3:
        # On white paper, only the veil on the letters tells glare from grey print by a gap.
        veiled = (prediction.fault("glare") > 0.3) & (darkness < 0.3) & (is_text > 0.5)
        seeds = _holding(seen, crops[veiled]) & (veiled.sum() > 1)
        return _reached(seeds, white & (_between(text, 0) | _between(text, 1)))
    fading = (paper > (usual_paper + 255) / 2) & (darkness < 0.6 * usual_darkness)
    seeds = _holding(seen, crops[fading & (is_text > 0.5)])
    seeds |= white & _between(text, 0) & _between(text, 1) & (usual_paper < 230)
    return _reached(seeds, white) & text.any(axis=int(seen.layout.sideways), keepdims=True)


def _melted(seen: Survey, prediction: Prediction, blur: str, lined: Mask) -> Mask:
    """Where blur has left no lines, on a page that has some elsewhere.

    Crops catch only the rim of such a patch, and the network expects them to read like the rest.
    But blur keeps the mean tone, so the patch is as grey as the cells with lines.
    """
    probed = seen.samples.probed > 0
    molten = probed & (prediction.crop_is_text > 0.5) & (prediction.fault(blur) > 0.7)
    sharp = ~probed & (prediction.fault(blur) < 0.3)
    if molten.sum() < 2 or sharp.sum() < max(1, np.sum(~probed) / 2):
        return np.zeros_like(lined)
    layout = seen.layout
    tone = _cell_means(seen, ~layout.reduced if layout.light_on_dark else layout.reduced)
    ink = 255 * np.median(seen.crop_measures["paper"][sharp]) - tone
    usual = np.median(ink[lined])
    seeds = _holding(seen, seen.samples.places.centre[molten])
    patch = _reached(seeds, ~lined & (ink > 0.35 * usual) & (ink < 1.7 * usual))
    # A small one may be a stamp or a torn edge.
    return patch if patch.sum() >= _CELLS / 2 else np.zeros_like(patch)
