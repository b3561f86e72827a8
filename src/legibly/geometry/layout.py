"""One fast look at a page: where its text is, how large, how turned, and where the sheet ends."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from legibly.geometry.lines import find_lines
from legibly.geometry.outline import find_outline, inside
from legibly.geometry.reduce import reduce
from legibly.geometry.segments import Floats, Segments, weighted_median
from legibly.image import Pixels

_AMPLE_LETTERS = 60
_NARROWEST_PX, _LONGEST_PX = 400, 16000


@dataclass(frozen=True)
class Layout:
    """What `find_layout` saw. Lengths and positions are in pixels of the full-size page."""

    segments: Segments
    outline: Floats | None
    """The sheet's convex outline, N x 2 as (x, y); None if no desk shows, as in a scan."""
    light_on_dark: bool
    reduced: Pixels
    """The small copy that was searched, with the page's own polarity."""
    scale: float
    """The size of `reduced` over that of the page."""

    @property
    def text_height(self) -> float:
        """The typical `Segments.height`; 0 without text."""
        return self._typical(self.segments.height)

    @property
    def angle_deg(self) -> float:
        """The typical direction of the lines, clockwise: near 0 if level, near 90 if sideways."""
        return self._typical(self.segments.angle_deg)

    @property
    def sideways(self) -> bool:
        return abs(self.angle_deg) > 45

    @property
    def skew_deg(self) -> float:
        """How far the lines are turned clockwise from the nearest axis, -45 to 45."""
        return (self.angle_deg + 45) % 90 - 45

    def _typical(self, values: Floats) -> float:
        return weighted_median(values, self.segments.weight) if len(values) else 0.0


def find_layout(grey: Pixels, megapixels: float = 0.6, *, whole_frame: bool = False) -> Layout:
    """Find the text and the sheet in a grey page, on a copy reduced to about `megapixels`.

    Text is whatever lies in lines as text does, legible or not: a picture can give a few stray
    segments. A page whose text is too small for the copy is searched again on a larger one.
    Only the sheet is searched, unless `whole_frame` says to seek no outline.
    """
    # A long receipt has no larger letters than a short one.
    wanted = max(float(np.sqrt(megapixels * 1e6 / grey.size)), _NARROWEST_PX / min(grey.shape))
    scale = min(1.0, wanted, _LONGEST_PX / max(grey.shape))
    halved = 2.0 ** round(np.log2(scale))
    scale = halved if 0.85 < halved / scale < 1.17 else scale
    reduced = reduce(grey, scale)
    layout = _search(reduced, scale, whole_frame, light_on_dark=False)
    if _may_be_light_on_dark(reduced):
        inverse = _search(reduced, scale, whole_frame, light_on_dark=True)
        if _evidence(inverse.segments) > 0.6 * _evidence(layout.segments):
            layout = inverse
    if 0 < layout.text_height * scale < 2.8 and scale < 1 and megapixels < 4:
        return find_layout(grey, 4 * megapixels, whole_frame=whole_frame)
    return layout


def _may_be_light_on_dark(grey: Pixels) -> bool:
    """Ink is the minority, so it skews the differences from the local median to its own side."""
    skew = 0.0
    for stride in (4, 12):
        sample = np.ascontiguousarray(grey[::stride, ::stride])
        detail = sample.astype(np.float32) - cv2.medianBlur(sample, 5)
        skew += float((detail * detail * detail).sum())
    return skew > 0


def _evidence(segments: Segments) -> float:
    return float(np.sum(segments.weight * segments.height * np.sqrt(segments.contrast)))


def _search(reduced: Pixels, scale: float, whole_frame: bool, light_on_dark: bool) -> Layout:
    grey = ~reduced if light_on_dark else reduced
    outline = None if whole_frame else find_outline(grey)
    segments = _lines_on(grey, outline)
    letters = np.sum(segments.length / segments.height)
    if letters < _AMPLE_LETTERS or segments.contrast.mean() < 0.07:
        # Very large or very blurred letters are wider than what counts as a stroke.
        coarse = _lines_on(reduce(grey, 0.25), None if outline is None else outline / 4).scaled(4)
        if _evidence(coarse) > 1.5 * _evidence(segments):
            segments = coarse
    layout = Layout(segments.scaled(1 / scale), None, light_on_dark, reduced, scale)
    return layout if outline is None else replace(layout, outline=(outline + 0.5) / scale - 0.5)


def _lines_on(grey: Pixels, outline: Floats | None) -> Segments:
    if outline is None:
        return find_lines(grey)
    left, top, width, height = cv2.boundingRect(outline.clip(0).astype(np.int32))
    part, corner = grey[top : top + height, left : left + width], np.array([left, top])
    found = find_lines(part, inside(outline - corner, part.shape, inset_px=2))
    return replace(found, centre=found.centre + corner)
