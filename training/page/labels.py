"""The maps that the page network should give for a scene and the faults on it."""

import cv2
import numpy as np

from legibly.degrade.covers import shape_mask
from legibly.image import Pixels
from legibly.networks.page import CAUSES, CELL_PX, TEXT_BANDS
from training.chance import Array
from training.page.framing import OVERSAMPLING
from training.page.scene import Scene

MAPS = (
    "sheet", "seam", "text", "log_height", "cos", "sin", "light_on_dark",
    "missing", "cause", "fault",
)  # fmt: skip
_CELL = round(CELL_PX * OVERSAMPLING)
_A_LETTER = 0.6  # of a dense band's height, squared
_NEAR_TEXT, _NEAR_A_WORD = 7, 3  # dense bands, across a word and the paper above and below it
_RIM_CELLS = 3


class Losses:
    """Which words are gone, and where each cause has taken them."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.numbers = scene, scene.word_numbers()
        self.lost = np.zeros(len(scene.words), bool)
        self.hidden = np.zeros(scene.pixels.shape, bool)
        self.cause = np.full(np.array(scene.pixels.shape) // _CELL, -1)
        self.unsure = np.zeros(self.cause.shape, bool)
        """Cells in which an alarm is neither right nor wrong."""
        self.share = 0.0
        self.kinds: list[str] = []

    def cut(self) -> None:
        scene, heights = self.scene, self.scene.heights
        ends = scene.words[:, :2]
        beyond = np.maximum(-ends, ends - scene.size).max(axis=2)
        sideways = np.abs(ends[:, 1] - ends[:, 0]).argmax(axis=1)
        across = np.take_along_axis(scene.centres, 1 - sideways[:, None], 1)[:, 0]
        depth = np.minimum(across, scene.size[1 - sideways] - across)
        # A letter of a word's length, or half of its height.
        lost = (beyond.max(axis=1) > 0.6 * heights) | (depth < 0)
        # Where a sheet on a desk runs off the frame just beyond a line, more lines may follow.
        rim = np.concatenate(scene.sheets or [np.zeros((0, 2))])
        on_a_desk = scene.photo and ((rim > 0) & (rim < scene.size)).all(axis=1).any()
        grazed = (beyond.max(axis=1) > 0.2 * heights) | (
            depth < (3.5 if on_a_desk else 0.4) * heights
        )
        self.lost |= lost
        self.share += float(np.mean(beyond > 0)) if len(ends) else 0
        worst = ends[np.arange(len(ends)), beyond.argmax(axis=1)].clip(0, scene.size - 1)
        cells = worst[:, ::-1].astype(int) // _CELL
        self.cause[self._around(cells[lost], 1)] = CAUSES.index("cut_off")
        self.unsure |= self._around(cells[grazed], 3)
        if lost.any():  # Which part of the frame hides them is hard to tell.
            self.leave_out_rim()

    def leave_out_rim(self) -> None:
        inner = np.zeros_like(self.unsure)
        inner[_RIM_CELLS:-_RIM_CELLS, _RIM_CELLS:-_RIM_CELLS] = True
        self.unsure |= ~inner

    def hide(self, mask: Pixels, cause: str) -> None:
        covered = mask > 127
        under = covered & (self.numbers > 0)
        areas = np.bincount(self.numbers[under], minlength=len(self.lost) + 1)[1:]
        letter = (0.2 if cause == "streak" else _A_LETTER) * self.scene.heights**2
        lost = areas > letter
        self.lost |= lost
        self.share += np.count_nonzero(under & ~self.hidden) / max(
            1, np.count_nonzero(self.numbers)
        )
        self.hidden |= covered
        taken = np.argwhere(under)[lost[self.numbers[under] - 1]]
        self.cause[self._around(taken // _CELL, 1)] = CAUSES.index(cause)
        # Nobody can see where under a cover the words are, or that one amid the text hides none.
        touches = self.scene.word_numbers(_NEAR_A_WORD)[covered].any()
        if touches or self._is_amid_the_text(covered):
            self.unsure |= self._around(np.argwhere(_cells(mask) > 0), 3)

    def _is_amid_the_text(self, covered: np.ndarray) -> bool:
        scene = self.scene
        if len(scene.words) < 3 or not covered.any():
            return False
        hull = cv2.convexHull(scene.words[:, :2].reshape(-1, 2).astype(np.float32))[:, 0]
        is_within = shape_mask(covered.shape, hull)[covered].mean() > 127
        return bool(is_within and scene.word_numbers(_NEAR_TEXT)[covered].any())

    def _around(self, cells: np.ndarray, reach: int) -> np.ndarray:
        marked = np.zeros(self.cause.shape, np.uint8)
        marked[*cells.T] = 1
        return cv2.dilate(marked, np.ones((2 * reach + 1,) * 2, np.uint8)) > 0


def maps(scene: Scene, losses: Losses) -> Array:
    """`MAPS` x rows x columns. NaN is unknown."""
    numbers = scene.word_numbers(TEXT_BANDS)
    numbers[losses.hidden] = 0
    text = _cells((numbers > 0) * np.uint8(255))
    # The traits of any word that reaches into the cell, or into its neighbour.
    word = numbers.reshape(len(text), _CELL, -1, _CELL).max(axis=1).max(axis=2)
    word = np.where(word > 0, word, cv2.dilate(word, np.ones((3, 3), np.uint8)))
    run, rise = (scene.words[:, 1] - scene.words[:, 0]).T
    doubled = 2 * np.arctan2(rise, run)
    traits = (
        np.log(scene.heights.clip(min=1) / OVERSAMPLING),
        np.cos(doubled),
        np.sin(doubled),
        scene.light_on_dark,
    )
    traits = np.pad(np.array(traits, np.float32), [(0, 0), (1, 0)])[:, word]
    missing = np.where(losses.cause >= 0, 1, np.where(losses.unsure, np.nan, 0))
    fault = _cells(losses.hidden * np.uint8(255))
    return np.stack(
        [*_sheet_and_seam(scene, text.shape), text, *traits, missing, losses.cause, fault]
    )


def _sheet_and_seam(scene: Scene, shape: tuple[int, ...]) -> Array:
    if scene.sheets is None:
        return np.full((2, *shape), np.nan)
    sheet, seam = both = np.zeros((2, *shape))
    masks = [shape_mask(scene.pixels.shape, outline) for outline in scene.sheets]
    if masks:
        sheet[:] = 1 if scene.edgeless else _cells(np.max(masks, axis=0))
    if len(masks) == 2:
        lower, upper = cv2.subtract(*masks), masks[1]
        near = [cv2.dilate(each, np.ones((_CELL + 7,) * 2, np.uint8)) for each in (lower, upper)]
        seam[:] = _cells(cv2.min(*near))
    return both


def _cells(mask: Pixels) -> Array:
    """The share of each cell that `mask` covers."""
    return cv2.resize(mask, None, fx=1 / _CELL, fy=1 / _CELL, interpolation=cv2.INTER_AREA) / 255
