"""The page network: one look at the whole picture, much reduced.

It gives maps, with a cell for every 8 x 8 pixels that it sees, and a few figures for the page.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from legibly.image import Pixels
from legibly.networks.crops import Floats, Places, Pyramid, undirected_deg
from legibly.networks.runtime import run

CONTENTS = ("print", "handwriting", "picture", "blank", "dark")
CAUSES = ("covered", "torn", "streak", "glare", "focus_blur", "cut_off")
CELL_PX = 8
SIDE_STEP_PX = 2 * CELL_PX
"""The network halves its grid. Beside an odd last cell, it overlooks that text is cut off."""
SEEN_PIXELS = 608 * 448
TEXT_BANDS = 2
"""A word is drawn into the map of text this many times as tall as its dense band."""

_NARROWEST_PX, _RIM_CELLS = 128, 6
_DOUBTFUL = 0.15, 0.97  # chances that words are missing
_ALL_PAPER = 0.95  # of the picture
_NO_PICTURE = 0.1
_AVERAGED = "sheet", "seam", "causes"
_AGREEMENT = 0.92  # Below this, some lines are slanted labels.
_SAME_WAY = 0.5  # the cosine of twice 30 degrees


@dataclass(frozen=True)
class PageMaps:
    """Maps are rows x columns of cells. Lengths are in the page's own pixels."""

    size: Floats
    """The page's width and height."""
    sheet: Floats
    """The share of the cell that a sheet covers."""
    seam: Floats
    """The chance that two sheets meet in the cell."""
    text: Floats
    """The share of the cell that visible words cover, legible or not."""
    height: Floats
    """Of the text's dense band."""
    angle_deg: Floats
    """The direction of its lines, clockwise from level, from -90 to 90."""
    light_on_dark: Floats
    missing: Floats
    """The chance that words in the cell, or beyond the frame beside it, cannot be seen."""
    causes: Floats
    """`CAUSES` x rows x columns: why, if so."""
    content: Floats
    """The page's chance of being each of `CONTENTS`."""
    missing_share: float
    """Of all the page's text."""
    page_angle_deg: float
    """The direction of the page as a whole, whatever that of a slanted label."""

    @cached_property
    def cell(self) -> Floats:
        """A cell's width and height."""
        return np.asarray(self.size / self.text.shape[::-1])

    @property
    def turn_deg(self) -> Floats:
        """From the page's direction to that of each cell's lines, from -90 to 90."""
        return undirected_deg(self.angle_deg - self.page_angle_deg)

    @property
    def is_all_paper(self) -> bool:
        """Whether no desk shows, as in a scan."""
        return bool(self.sheet.mean() > _ALL_PAPER)

    @property
    def may_be_a_picture(self) -> bool:
        return self.chance("picture") > _NO_PICTURE

    def chance(self, content: str) -> float:
        return float(self.content[CONTENTS.index(content)])

    def cells_at(self, points: Floats) -> tuple[Floats, Floats]:
        """The rows and columns of points given as (x, y)."""
        x, y = (points / self.cell).clip(0, np.array(self.text.shape[::-1]) - 1).astype(int).T
        return y, x

    def places(self, centres: Floats) -> Places:
        """The text at these points, all of it taken to be read the page's way."""
        cells = self.cells_at(centres)
        angles_deg = self.page_angle_deg + self.turn_deg[cells]
        return Places(centres, self.height[cells], angles_deg, self.light_on_dark[cells] > 0.5)


def reduced(page: Pyramid, size: tuple[int, int] | None = None) -> Pixels:
    """The page as the network sees it: in pairs of cells, and never much enlarged."""
    height, width = page.grey.shape
    scale = min(1, (SEEN_PIXELS / page.grey.size) ** 0.5)
    if size is None:
        columns, rows = (max(1, round(side * scale / SIDE_STEP_PX)) for side in (width, height))
        size = columns * SIDE_STEP_PX, rows * SIDE_STEP_PX
    source, _ = page.at_least(size[0] / width)
    return np.asarray(cv2.resize(source, size))


def look(page: Pyramid) -> PageMaps:
    seen, size = reduced(page), np.array(page.grey.shape[::-1])
    # A strip of a line or two is laid on paper, since the network knows nothing so narrow.
    rim = _RIM_CELLS if min(seen.shape) < _NARROWEST_PX else 0
    padded = np.pad(seen, rim * CELL_PX, constant_values=np.median(seen)) if rim else seen
    inner = np.s_[..., rim : -rim or None, rim : -rim or None]
    out = run("page", pixels=padded[None, None])
    if _DOUBTFUL[0] < out["missing"].max() < _DOUBTFUL[1]:
        out |= _with_other_views(out, padded)
    maps = {name: each[0][inner] if each.ndim > 2 else each[0] for name, each in out.items()}
    direction, of_page = maps.pop("direction"), maps.pop("page_direction")
    # Where all lines agree, they are more exact than the figure for the page.
    of_lines = (direction * maps["text"]).sum(axis=(1, 2))
    agree = np.hypot(*of_lines) > _AGREEMENT * np.sum(np.hypot(*direction) * maps["text"])
    agree &= of_lines @ of_page > _SAME_WAY * np.hypot(*of_lines) * np.hypot(*of_page)
    return PageMaps(
        size,
        height=maps.pop("height") * np.sqrt(page.grey.size / seen.size),
        angle_deg=_angle_deg(direction),
        missing_share=float(maps.pop("missing_share")),
        page_angle_deg=float(_angle_deg(of_lines if agree else of_page)),
        **maps,
    )


def _with_other_views(first: dict[str, Floats], pixels: Pixels) -> dict[str, Floats]:
    """Mirrored or upside down, the network errs in other places, so the mean errs less."""
    views = [first]
    for axes in ((-1,), (-2, -1)):
        out = run("page", pixels=np.flip(pixels, axes)[None, None])
        views.append({name: np.flip(out[name], axes) for name in (*_AVERAGED, "missing")})
    chances = np.clip([view["missing"] for view in views], 1e-4, 1 - 1e-4)
    each_odds = chances / (1 - chances)
    odds = np.exp(np.log(each_odds).mean(axis=0))
    means = {name: np.mean([view[name] for view in views], axis=0) for name in _AVERAGED}
    return means | {"missing": odds / (1 + odds)}


def _angle_deg(doubled: Floats) -> Floats:
    """Lines have no front or back, so the network gives the cosine and sine of twice the angle."""
    cos, sin = doubled
    return np.asarray(np.degrees(np.arctan2(sin, cos)) / 2)
