"""Even, white paper and dark, crisp ink. Each step is checked for lost marks before it is kept."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from legibly.enhance.banners import invert_banners
from legibly.enhance.bleed_through import without_bleed_through
from legibly.enhance.contrast import deepen, word_depths
from legibly.enhance.flat import Flat, box, filled
from legibly.enhance.highlighter import paper_under_highlighter
from legibly.enhance.marks import Marks
from legibly.enhance.pale_ink import darkened, find_pale_ink
from legibly.enhance.paper import Paper, find_paper
from legibly.enhance.steps import Step, Steps
from legibly.enhance.strokes import SEEN_PX, is_soft, restore_strokes
from legibly.geometry.segments import Plane
from legibly.image import to_grey

_BRIGHT_PAPER, _EVEN_LIGHT = 200, 0.88
_DIMMEST_PAPER = 32  # Where less light falls there is mostly noise, which is not worth raising.
_DEEP_INK = 150
_AROUND_LIGHT_WORDS = 3.5  # text heights. The dark between such words is what counts as marks.
_FAINTEST_ON_A_BAR = 0.22 * 255  # Toner gleams along a crease, and leaves fainter specks.
_RIM = 3  # text heights: a window in which the sheet's own edge and its shadow lie


@dataclass(frozen=True)
class Findings:
    """What was learnt of a sheet before it was flattened."""

    colours: Plane | None
    """The small copy in colour, even if the result is to be grey."""
    is_cropped: bool
    has_desk: bool
    """Whether the flat image reaches beyond the sheet, or beyond the photo."""
    bleeds_through: bool
    is_empty_back: bool


@dataclass
class Toned:
    pixels: Plane
    steps: set[Step] = field(default_factory=set)
    withheld: set[Step] = field(default_factory=set)


def restore_tone(pixels: Plane, flat: Flat, found: Findings, allowed: Steps) -> Toned:
    """Take each step that is allowed and needed, and that loses no mark."""
    sheet = _Toning(pixels, flat, found, allowed)
    if sheet.needs_light:
        sheet.even_the_light()
    # The other steps change brightness alone, or noise would turn into confetti.
    lit, lit_steps = sheet.set_colour_aside(), set(sheet.steps)
    if sheet.needs_light and lit.ndim == 2:  # A good scan keeps its bars.
        sheet.invert_banners()
    if found.bleeds_through:
        sheet.remove_bleed_through()
    sheet.restore_ink()
    pixels = sheet.pixels
    if lit.ndim == 3:
        pixels = lit if sheet.steps == lit_steps else _with_brightness(lit, pixels)
    if found.has_desk:
        pixels = _whitened(pixels, flat.large(sheet.desk()))
    return Toned(pixels, sheet.steps, sheet.withheld)


class _Toning:
    """A sheet between steps: its pixels, and the marks that they must go on showing."""

    def __init__(self, pixels: Plane, flat: Flat, found: Findings, allowed: Steps) -> None:
        self.pixels, self.flat, self.found, self.allowed = pixels, flat, found, allowed
        self.steps: set[Step] = set()
        self.withheld: set[Step] = set()
        small = _smooth_copy(pixels, flat)
        grey, self.bare = to_grey(small), None
        if found.colours is not None:
            self.bare = paper_under_highlighter(found.colours, flat)
            grey = self._with_pale_ink(grey, found.colours)
        self.paper = find_paper(
            small if small.ndim == 3 else grey, grey, found.colours, flat, self.bare
        )
        self.needs_light = (
            found.is_cropped or found.is_empty_back or _is_badly_lit(self.paper, flat)
        )
        self.inner = flat.sheet
        if found.is_cropped:
            self.inner = cv2.erode(flat.sheet, box(_RIM), borderValue=[0])
        self.checked = self.inner | flat.text | flat.lines
        marks = Marks.of(grey, flat.sheet)
        self.marks, self.near_marks = marks.within(self.checked), marks.mask(grey.shape)
        self.tint: Plane = np.zeros_like(grey)

    def even_the_light(self) -> None:
        if Step.LIGHTING in self.allowed:
            lit = _evenly_lit(self.pixels, self.paper.light, self.flat)
            self._attempt(Step.LIGHTING, lit, self.marks)

    def set_colour_aside(self) -> Plane:
        """Go on in grey, and give the pixels as they were."""
        colour, self.pixels = self.pixels, to_grey(self.pixels)
        if colour.ndim == 3:  # A yellow mark will still show by its colour, however bright it gets.
            small = self.flat.small(colour)
            self.tint = cv2.subtract(to_grey(small), _weakest_channel(small))
        return colour

    def invert_banners(self) -> None:
        solids, shape, ink = self.paper.solids, self.flat.sheet.shape, ~self.pixels
        if Step.INVERT in self.allowed and invert_banners(ink, solids, self.flat.scale):
            bars = cv2.erode(filled(solids, shape), box(2))
            on_bars = self.marks.within(bars, _FAINTEST_ON_A_BAR)
            self._attempt(Step.INVERT, self._as_page(ink), on_bars, _AROUND_LIGHT_WORDS)
        if Step.INVERT in self.steps:
            self.marks = Marks.of(_smooth_copy(self.pixels, self.flat), self.checked)
            self.near_marks |= self.marks.mask(shape)

    def remove_bleed_through(self) -> None:
        """It has its own check, since to this one the back's ink is marks."""
        front = without_bleed_through(~self.pixels, self.flat, self.found.is_empty_back)
        if front is not None:
            self.pixels = self._as_page(front)
            self.steps.add(Step.BLEED_THROUGH)
            self.marks = self.marks.left_in(small := self.flat.small(self.pixels))
            if (lines := self.flat.lines & self.marks.mask(small.shape)).any():
                self.flat = replace(self.flat, lines=lines)  # The others were the back's.

    def restore_ink(self) -> None:
        flat, ink = self.flat, ~self.pixels
        depths = word_depths(ink, flat)
        is_faint = np.median(flat.on_lines(depths)) < _DEEP_INK
        if not (flat.lines.any() and (is_faint or self.steps - {Step.PALE_INK})):
            return
        if Step.CONTRAST in self.allowed:
            deepened = deepen(ink, depths, self.paper.solids, self.near_marks, flat)
            self._attempt(Step.CONTRAST, self._as_page(deepened), self.marks)
        # The filter was fitted to ink without grain, and must see less than a letter.
        suits_filter = Step.CONTRAST not in self.withheld and flat.text_px >= SEEN_PX
        if Step.SHARPEN in self.allowed and suits_filter and is_soft(ink, flat.lines, flat.text_px):
            restored = restore_strokes(~self.pixels, flat.lines | flat.text)
            if self.bare is not None:  # The filter would make strokes of the highlighter too.
                cv2.copyTo(~self.pixels, flat.large(to_grey(self.bare)), restored)
            self._attempt(Step.SHARPEN, self._as_page(restored), self.marks)

    def desk(self) -> Plane:
        """A small mask of what lies around the sheet, and of its rim where that is bare."""
        flat = self.flat
        on_rim = flat.sheet & (self.near_marks | flat.text | self.paper.pictures)
        return np.asarray(~(self.inner | on_rim | flat.lines))

    def _with_pale_ink(self, grey: Plane, colours: Plane) -> Plane:
        """In colour it shows as it is, but must still count as a mark."""
        is_grey = self.pixels.ndim == 2
        if is_grey and Step.PALE_INK not in self.allowed:
            return grey
        if (darkening := find_pale_ink(colours, self.bare, self.flat)) is None:
            return grey
        if is_grey:
            self.pixels = darkened(self.pixels, darkening)
            self.steps.add(Step.PALE_INK)
        return darkened(grey, darkening)

    @cached_property
    def _pictures(self) -> Plane | None:
        return self.flat.large(self.paper.pictures) if self.paper.pictures.any() else None

    def _as_page(self, ink: Plane) -> Plane:
        """With the pictures as they were."""
        if self._pictures is None:
            return ~ink
        return np.asarray(cv2.copyTo(self.pixels, self._pictures, ~ink))

    def _attempt(self, step: Step, changed: Plane, marks: Marks, window: float = 1) -> None:
        def lost_in(pixels: Plane) -> Plane:
            shown = _weakest_channel(self.flat.small(pixels))
            return marks.lost_in(cv2.subtract(shown, self.tint), window)

        # The check cannot see the middle of a very thick stroke before the step either.
        if (lost := lost_in(changed)).any() and np.any(lost & ~lost_in(self.pixels)):
            self.withheld.add(step)
        else:
            self.pixels = changed
            self.steps.add(step)


def _smooth_copy(pixels: Plane, flat: Flat) -> Plane:
    return np.asarray(cv2.GaussianBlur(flat.small(pixels), (3, 3), 0))


def _is_badly_lit(paper: Paper, flat: Flat) -> bool:
    darkest, lightest = np.quantile(flat.on_lines(paper.light), [0.03, 0.97])
    return bool(darkest < max(_BRIGHT_PAPER, _EVEN_LIGHT * lightest))


def _evenly_lit(pixels: Plane, light: Plane, flat: Flat) -> Plane:
    """Paper that is too dim to be multiplied to white gets there by adding."""
    enough = cv2.max(light, np.full_like(light, _DIMMEST_PAPER))
    if (lack := enough - light).any():
        pixels = cv2.add(pixels, added := flat.large(lack), added)
    return np.asarray(cv2.divide(pixels, large := flat.large(enough), large, scale=255))


def _weakest_channel(pixels: Plane) -> Plane:
    if pixels.ndim == 2:
        return pixels
    red, green, blue = cv2.split(pixels)
    return np.asarray(cv2.min(red, cv2.min(green, blue)))


def _with_brightness(colour: Plane, grey: Plane) -> Plane:
    channels = cv2.cvtColor(colour, cv2.COLOR_RGB2YCrCb)
    cv2.insertChannel(grey, channels, 0)
    return np.asarray(cv2.cvtColor(channels, cv2.COLOR_YCrCb2RGB, dst=channels))


def _whitened(pixels: Plane, mask: Plane) -> Plane:
    white = mask if pixels.ndim == 2 else cv2.cvtColor(mask, cv2.COLOR_GRAY2RGB)
    return np.asarray(cv2.max(pixels, white, white))
