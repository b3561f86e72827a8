"""A few crops that stand for all the text on a page, and tell its size and direction."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from legibly.geometry.segments import Floats, Segments, weighted_median
from legibly.image import Pixels
from legibly.networks.crops import Places, Pyramid, off_axis_deg
from legibly.networks.page import TEXT_BANDS, PageMaps
from legibly.networks.reader import Reading, read

CROPS = 24

_LEAST_TEXT = 0.06  # of a cell
_PARTLY, _MOSTLY, _SURE = 0.35, 0.65, 0.85
_ALIGNED_DEG = 25
_MIRRORED = 0.7
# The lead in votes that turns a page. A sideways page is wrong as it is, so it needs less.
_LEAD, _SIDEWAYS_LEAD = 0.3, 0.1
_PRIOR_VOTES = 2  # crops that say nothing, so that one or two do not decide


@dataclass(frozen=True)
class TextSample:
    reading: Reading
    letters: Floats
    """How much text each crop stands for, in text heights."""
    page_angle_deg: float
    """A rough figure, turned over if the text reads the other way."""

    @cached_property
    def weights(self) -> Floats:
        """How much each crop counts, given its chance of showing text. They sum to 1."""
        weights = self.letters * (self.reading.is_text + 0.001)
        return np.asarray(weights / weights.sum())

    @cached_property
    def _text_share(self) -> float:
        return float(np.average(self.reading.is_text, weights=self.letters))

    @property
    def shows_text(self) -> bool:
        """In any crop at all."""
        return bool(self.reading.is_text.max() > 0.5)

    @property
    def is_convincing(self) -> bool:
        """Whether most of what the page network took for text is text, legible or not."""
        return self._text_share > _MOSTLY

    @property
    def has_words(self) -> bool:
        """Rows of windows can pass for blurred print, but none can be read.

        On a receipt, half of what looks like text may be rows of dashes.
        """
        clearest = np.sort(self.reading.is_text * self.reading.legible)[-3:].mean()
        return self._text_share > _PARTLY and bool(clearest > _SURE)

    def is_certain(self, maps: PageMaps) -> bool:
        return self.has_words or (self._text_share > _SURE and not maps.may_be_a_picture)

    @property
    def is_mirrored(self) -> bool:
        return bool(self.weights @ self.reading.side("mirrored") > _MIRRORED)

    @cached_property
    def height_px(self) -> float:
        return weighted_median(self.reading.places.height, self.weights)

    @cached_property
    def aligned(self) -> Floats:
        """`weights`, without slanted labels and notes up the margin."""
        turn = np.abs(self.reading.places.angle_deg - self.page_angle_deg)
        return np.asarray(self.weights * (turn < _ALIGNED_DEG))

    @cached_property
    def is_slanted(self) -> Floats:
        """Which crops run askew among others that do not, as a chart's labels do."""
        turns = self.reading.places.angle_deg - self.page_angle_deg
        askew = np.abs(off_axis_deg(turns)) > _ALIGNED_DEG
        return np.asarray(askew & (self.reading.is_text @ ~askew > 0.5))

    @cached_property
    def angle_deg(self) -> float:
        """The direction of reading, clockwise from level."""
        if self.aligned.sum() < 0.3:
            return 90 * round(self.page_angle_deg / 90)
        angles = self.reading.places.angle_deg
        near = self.aligned * (np.abs(angles - weighted_median(angles, self.aligned)) < 3)
        return float(near @ angles / near.sum())

    @property
    def sideways(self) -> bool:
        return round(self.angle_deg / 90) % 2 == 1

    @property
    def skew_deg(self) -> float:
        """How far the lines are turned clockwise from the nearest axis, -45 to 45."""
        return off_axis_deg(self.angle_deg)

    @property
    def turns(self) -> int:
        """How many quarter turns anticlockwise (`numpy.rot90`) set the page upright; 0 in doubt."""
        is_sure = _lead(self.reading) > (_SIDEWAYS_LEAD if self.sideways else 0)
        return round(self.angle_deg / 90) % 4 if is_sure else 0


def letters_by_cell(maps: PageMaps) -> Floats:
    """How much text each cell holds, in text heights."""
    text = maps.text * (maps.text > max(_LEAST_TEXT, 0.2 * maps.text.max()))
    return np.asarray(text * maps.cell.prod() / (TEXT_BANDS * maps.height**2))


def sample_text(page: Pyramid, maps: PageMaps, count: int = CROPS) -> TextSample | None:
    """At most `count` crops, spread evenly over the text and read the right way up."""
    if not (chosen := _spread(maps, letters_by_cell(maps), count)):
        return None
    places, letters = chosen
    sideways = abs(maps.page_angle_deg) > 45
    # Half of all sideways pages read the other way, and a few crops tell which.
    over = sideways and _lead(read(page, places[::4])) < 0
    reading = read(page, _turned_over(places, over))
    if _lead(reading) < _SIDEWAYS_LEAD:
        other = read(page, _turned_over(places, not over))
        if _lead(other) > _lead(reading) + (0 if sideways else _LEAD):
            over, reading = not over, other
    return TextSample(reading, letters, maps.page_angle_deg + 180 * over)


def sample_again(
    page: Pyramid, maps: PageMaps, first: TextSample, letters: Floats, count: int
) -> TextSample | None:
    """Crops of the cells that hold `letters`, read the same way up as `first`."""
    if not (chosen := _spread(maps, letters, count)):
        return None
    places, shares = chosen
    over = abs(first.page_angle_deg - maps.page_angle_deg) > 90
    return replace(first, reading=read(page, _turned_over(places, over)), letters=shares)


def _spread(maps: PageMaps, letters: Floats, count: int) -> tuple[Places, Floats] | None:
    """Systematic sampling of cells. A fixed pattern, so that a page always scores the same."""
    if not (total := letters.sum()):
        return None
    # Golden-ratio offsets keep the picks from locking on to one column of a regular page.
    marks = (np.arange(count) + np.arange(1, count + 1) * 0.618034 % 1) / count
    running = letters.cumsum(dtype=float)
    cells, times = np.unique(np.searchsorted(running, marks * running[-1]), return_counts=True)
    centres = (
        np.column_stack(np.unravel_index(cells, letters.shape)[::-1]) + 0.5
    ) * maps.cell - 0.5
    return maps.places(centres), times * total / count


def _turned_over(places: Places, over: bool) -> Places:
    return replace(places, angle_deg=places.angle_deg + 180 * over)


def _lead(reading: Reading) -> float:
    """From -1, if every crop is upside down, to 1."""
    votes = reading.side("upright") - reading.side("upside_down")
    return float(reading.is_text @ votes / (reading.is_text.sum() + _PRIOR_VOTES))


def text_probability(grey: Pixels, segments: Segments) -> Floats:
    """For each segment, the chance that it is text and no rule, crease or grain."""
    return read(Pyramid(grey), segments.places()).is_text if len(segments) else np.zeros(0)
