"""Even, white paper and dark, crisp ink. Each step is checked for lost marks before it is kept."""

from dataclasses import dataclass, field, replace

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
    toned, small = Toned(pixels), _smooth_copy(pixels, flat)
    grey = to_grey(small)
    minds_colour = pixels.ndim == 3 or Step.PALE_INK in allowed
    bare = pale_ink = None
    if found.colours is not None:
        bare = paper_under_highlighter(found.colours, flat)
        pale_ink = find_pale_ink(found.colours, bare, flat) if minds_colour else None
    if pale_ink is not None:
        grey = darkened(grey, pale_ink)
        if pixels.ndim == 2:
            toned, small = Toned(darkened(pixels, pale_ink), {Step.PALE_INK}), grey
    paper, marks = find_paper(small, grey, found.colours, flat, bare), Marks.of(grey, flat.sheet)
    inner = flat.sheet
    if found.is_cropped:
        inner = cv2.erode(inner, box(_RIM), borderValue=[0])
    checked = inner | flat.text | flat.lines
    near_marks, marks = marks.mask(grey.shape), marks.within(checked)
    tint: Plane = np.zeros_like(grey)

    def attempt(step: Step, changed: Plane, marks: Marks, window: float = 1) -> None:
        shown = _weakest_channel(flat.small(changed))
        if marks.lost_in(cv2.subtract(shown, tint), window).any():
            toned.withheld.add(step)
        else:
            toned.pixels = changed
            toned.steps.add(step)

    needs_light = found.is_cropped or found.is_empty_back or _is_badly_lit(paper, flat)
    if Step.LIGHTING in allowed and needs_light:
        attempt(Step.LIGHTING, _evenly_lit(toned.pixels, paper.light, flat), marks)

    # The other steps change brightness alone, or noise would turn into confetti.
    lit, lit_steps = toned.pixels, set(toned.steps)
    toned.pixels = to_grey(lit)
    if lit.ndim == 3:  # A yellow mark will still show by its colour, however bright it gets.
        small = flat.small(lit)
        tint = cv2.subtract(to_grey(small), _weakest_channel(small))
    pictures = flat.large(paper.pictures) if paper.pictures.any() else None

    def as_page(ink: Plane) -> Plane:
        return ~ink if pictures is None else np.asarray(cv2.copyTo(toned.pixels, pictures, ~ink))

    if Step.INVERT in allowed and needs_light and lit.ndim == 2:  # A good scan keeps its bars.
        ink = ~toned.pixels
        if invert_banners(ink, paper.solids, flat.scale):
            bars = cv2.erode(filled(paper.solids, grey.shape), box(2))
            on_bars = marks.within(bars, _FAINTEST_ON_A_BAR)
            attempt(Step.INVERT, as_page(ink), on_bars, _AROUND_LIGHT_WORDS)
        if Step.INVERT in toned.steps:
            marks = Marks.of(_smooth_copy(toned.pixels, flat), checked)
            near_marks |= marks.mask(grey.shape)
    if Step.BLEED_THROUGH in allowed and found.bleeds_through:
        front = without_bleed_through(~toned.pixels, flat, found.is_empty_back)
        if front is not None:  # It has its own check, since to this one the back's ink is marks.
            toned.pixels = as_page(front)
            toned.steps.add(Step.BLEED_THROUGH)
            marks = marks.left_in(small := flat.small(toned.pixels))
            if (lines := flat.lines & marks.mask(small.shape)).any():  # Some were the back's.
                flat = replace(flat, lines=lines)
    depths = word_depths(ink := ~toned.pixels, flat)
    is_faint = np.median(flat.on_lines(depths)) < _DEEP_INK
    if flat.lines.any() and (is_faint or toned.steps - {Step.PALE_INK}):
        if Step.CONTRAST in allowed:
            deepened = deepen(ink, depths, paper.solids, near_marks, flat)
            attempt(Step.CONTRAST, as_page(deepened), marks)
        # The filter was fitted to ink without grain, and must see less than a letter.
        suits_filter = Step.CONTRAST not in toned.withheld and flat.text_px >= SEEN_PX
        if Step.SHARPEN in allowed and suits_filter and is_soft(ink, flat.lines, flat.text_px):
            restored = restore_strokes(~toned.pixels, flat.lines | flat.text)
            if bare is not None:  # The filter would make strokes of the highlighter too.
                cv2.copyTo(~toned.pixels, flat.large(to_grey(bare)), restored)
            attempt(Step.SHARPEN, as_page(restored), marks)

    if lit.ndim == 3:
        toned.pixels = lit if toned.steps == lit_steps else _with_brightness(lit, toned.pixels)
    if found.has_desk:
        kept = inner | (flat.sheet & (near_marks | flat.text | paper.pictures)) | flat.lines
        toned.pixels = _whitened(toned.pixels, flat.large(~kept))
    return toned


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
