"""Every line of a page's text, traced where the page network finds text."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from legibly.geometry.lines import find_lines
from legibly.geometry.segments import Floats, Segments, weighted_median
from legibly.geometry.sheets import find_sheets, inside
from legibly.geometry.text import TextSample, letters_by_cell, sample_text
from legibly.image import Pixels
from legibly.image.reduce import reduce
from legibly.networks.crops import Pyramid, off_axis_deg
from legibly.networks.page import PageMaps, look

_SEARCHED_PIXELS = 1.2e6
_SMALLEST_TEXT_PX, _LARGEST_TEXT_PX = 5, 10  # on the copy that is searched
_LONGEST_PX = 16000


@dataclass(frozen=True)
class Layout:
    """What `find_layout` saw. Lengths and positions are in pixels of the full-size page."""

    segments: Segments
    """Of the text of the usual size."""
    outline: Floats | None
    """The convex outline, N x 2 as (x, y), of a lone sheet that holds all the text."""
    light_on_dark: bool
    turns: int
    """How many quarter turns anticlockwise (`numpy.rot90`) set the page upright; 0 in doubt."""
    smallest_text_px: float
    reduced: Pixels
    """The small copy that was searched, with the page's own polarity."""
    scale: float
    """The size of `reduced` over that of the page."""
    sample: TextSample | None
    """What the reader made of a few crops of the text."""

    @cached_property
    def text_height(self) -> float:
        """The typical `Segments.height`; 0 without text."""
        return self._typical(self.segments.height)

    @cached_property
    def angle_deg(self) -> float:
        """The typical direction of the lines, clockwise: near 0 if level, near 90 if sideways."""
        return self._typical(self.segments.angle_deg)

    @property
    def sideways(self) -> bool:
        return abs(self.angle_deg) > 45

    @property
    def skew_deg(self) -> float:
        """How far the lines are turned clockwise from the nearest axis, -45 to 45."""
        return off_axis_deg(self.angle_deg)

    def _typical(self, values: Floats) -> float:
        return weighted_median(values, self.segments.weight) if len(values) else 0.0


def find_layout(grey: Pixels) -> Layout:
    """Find the text and the sheet in a grey page. A picture or a blank page has no segments."""
    page = Pyramid(grey)
    maps = look(page)
    return layout_of(page, maps, _outline_around_all(maps))


def layout_of(page: Pyramid, maps: PageMaps, outline: Floats | None = None) -> Layout:
    """That of the text which `maps` show."""
    text = sample_text(page, maps) if maps.chance("picture") < 0.5 else None
    if (
        not (text and text.is_certain(maps) and _is_on_the_front(text, maps))
        or text.aligned.sum() < 0.5
    ):
        return Layout(Segments.none(), None, False, 0, 0, page.grey, 1, None)
    light_on_dark = bool(text.weights @ text.reading.places.light_on_dark > 0.5)
    small, scale = searched_copy(page, text.height_px)
    letters = letters_by_cell(maps)
    segments = trace(small, scale, letters > 0, text.height_px, text.angle_deg, light_on_dark)
    smallest = float(maps.height[maps.text > min(0.3, maps.text.max() / 2)].min())
    return Layout(segments, outline, light_on_dark, text.turns, smallest, small, scale, text)


def _is_on_the_front(text: TextSample, maps: PageMaps) -> bool:
    """Faint print may look blank to the page network, but unlike show-through it can be read."""
    clear = text.reading.legible * (1 - text.reading.side("mirrored"))
    return is_document(maps) or bool(text.weights @ clear > 0.8)


def is_document(maps: PageMaps) -> bool:
    return maps.chance("print") + maps.chance("handwriting") > 0.5


def cells_within(outline: Floats, maps: PageMaps) -> Pixels:
    """A mask of the maps' cells."""
    return inside((outline + 0.5) / maps.cell - 0.5, maps.text.shape)


def maps_within(outline: Floats, maps: PageMaps) -> PageMaps:
    """With the text of one sheet alone, whose direction may be its own."""
    text = maps.text * (cells_within(outline, maps) > 0)
    doubled = np.sum(text**2 * np.exp(2j * np.radians(maps.angle_deg)))
    return replace(maps, text=text, page_angle_deg=float(np.angle(doubled, deg=True)) / 2)


def quarter_turns(grey: Pixels, layout: Layout) -> int:
    """The `k` for which `numpy.rot90(grey, k)` is upright; 0 in doubt."""
    return layout.turns


def searched_copy(page: Pyramid, height_px: float) -> tuple[Pixels, float]:
    """The page, reduced until its lines are quick to trace, and the scale of that."""
    usual = np.sqrt(_SEARCHED_PIXELS / page.grey.size)
    scale = float(np.clip(usual, _SMALLEST_TEXT_PX / height_px, _LARGEST_TEXT_PX / height_px))
    scale = min(1.0, scale, _LONGEST_PX / max(page.grey.shape))
    halved = 2.0 ** round(np.log2(scale))
    scale = halved if 0.85 < halved / scale < 1.17 else scale
    source, own = page.at_least(scale)
    return reduce(source, scale / own), scale


def trace(
    small: Pixels, scale: float, cells: Floats, height_px: float, angle_deg: float, inverse: bool
) -> Segments:
    """The lines in and beside the map's `cells`, on the page's `searched_copy`."""
    near = cv2.dilate(cells * np.uint8(255), np.ones((3, 3), np.uint8))
    within = cv2.resize(near, small.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    angle_deg = (angle_deg + 45) % 180 - 45
    found = find_lines(~small if inverse else small, height_px * scale, angle_deg, within)
    return found.scaled(1 / scale)


def _outline_around_all(maps: PageMaps) -> Floats | None:
    sheets = find_sheets(maps)
    if len(sheets) != 1:
        return None
    beyond = cv2.dilate(cells_within(sheets[0].outline, maps), np.ones((3, 3), np.uint8)) == 0
    return None if np.any(beyond & (maps.text > 0.3)) else sheets[0].outline
