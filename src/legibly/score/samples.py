"""A bounded number of small, level crops that stand for all the text on a page."""

from dataclasses import dataclass

import cv2
import numpy as np

from legibly.geometry import Layout, Segments
from legibly.geometry.outline import inside
from legibly.geometry.reduce import reduce
from legibly.geometry.segments import Floats, boxes_mask
from legibly.image import Pixels

ROWS, COLUMNS = 24, 128
TEXT_PX = 12
"""How tall a line's dense band is in a crop, whatever its size on the page."""

_WIDTH_IN_HEIGHTS = COLUMNS / TEXT_PX
_PROBE_TEXT_PX = 2.5


@dataclass(frozen=True)
class Samples:
    crops: Pixels
    """N x ROWS x COLUMNS, dark on light and reading left to right."""
    places: Segments
    weights: Floats
    """How much text each crop stands for, in text heights."""
    probed: Floats
    """1 where the crop is of ink in which no line was found: a logo, or text that has melted."""


def take_samples(grey: Pixels, layout: Layout, turns: int, count: int) -> Samples:
    """At most `count` crops, spread evenly over the text. `turns` is `quarter_turns`."""
    lines, probes = _windows(layout.segments), _probes(layout)
    probes, probe_weights = _spread(probes, max(count // 5, count - len(lines)))
    lines, line_weights = _spread(lines, count - len(probes))
    fields = {name: np.concatenate([vars(lines)[name], vars(probes)[name]]) for name in vars(lines)}
    fields["angle_deg"] += 180 * (np.cos(np.radians(fields["angle_deg"] - 90 * turns)) < 0)
    places = Segments(**fields)
    crops = np.empty((len(places), ROWS, COLUMNS), np.uint8)
    for crop, *place in zip(crops, places.centre, places.height, places.direction, strict=True):
        crop[:] = _crop(grey, layout, *place)
    return Samples(
        ~crops if layout.light_on_dark else crops,
        places,
        np.concatenate([line_weights, probe_weights]),
        np.repeat([0.0, 1.0], [len(lines), len(probes)]),
    )


def edge_width_px(grey: Pixels, layout: Layout) -> float:
    """How many pixels a stroke's edge takes. Crops of large text are too reduced to show it."""
    lines, widths = layout.segments.best(5), []
    for centre, height, direction in zip(lines.centre, lines.height, lines.direction, strict=True):
        shown = max(TEXT_PX, height / 4)
        crop = _crop(grey, layout, centre, shown, direction)
        rows = cv2.blur(crop, (1, 3)).astype(float)[2::4]
        ramp = np.ptp(rows) / max(1, np.abs(np.diff(rows)).max())
        widths.append(np.sqrt(max(0, ramp**2 - 2)) * shown / TEXT_PX)  # Sampling widens it too.
    return float(np.median(widths or [0]))


def _windows(segments: Segments) -> Segments:
    """Segments cut into pieces that each fit a crop."""
    pieces = np.ceil(segments.length / segments.height / (1.2 * _WIDTH_IN_HEIGHTS)).astype(int)
    owner = np.repeat(np.arange(len(segments)), pieces)
    whole, pieces = segments[owner], pieces[owner]
    position = (np.arange(len(owner)) - np.searchsorted(owner, owner) + 0.5) / pieces - 0.5
    centre = whole.centre + whole.direction * (position * whole.length)[:, None]
    return Segments(**vars(whole) | {"centre": centre, "length": whole.length / pieces})


def _spread(windows: Segments, count: int) -> tuple[Segments, Floats]:
    """Systematic sampling by length. A fixed pattern, so that a page always scores the same."""
    letters = windows.length / windows.height
    if len(windows) <= count:
        return windows, letters
    # Golden-ratio offsets keep the picks from locking on to one column of a regular page.
    marks = (np.arange(count) + np.arange(1, count + 1) * 0.618034 % 1) * letters.sum() / count
    chosen, times = np.unique(np.searchsorted(letters.cumsum(), marks), return_counts=True)
    return windows[chosen], times * letters.sum() / count


def _probes(layout: Layout) -> Segments:
    """Patches of ink away from every line. Without them, a page's worst part would go unseen."""
    longest = max(layout.reduced.shape) / layout.scale
    height = layout.text_height or longest / 110
    scale = min(layout.scale, max(_PROBE_TEXT_PX / height, 48 / longest), 420 / longest)
    small = reduce(layout.reduced, scale / layout.scale)
    small = ~small if layout.light_on_dark else small
    ink = cv2.morphologyEx(small, cv2.MORPH_BLACKHAT, np.ones((11, 11), np.uint8))
    # Noise and the paper's grain are everywhere; ink is not.
    ink = cv2.subtract(ink, np.array([1.0 + np.median(ink[::4, ::4]) / 2]))
    plain_ink = ink
    # Glare leaves little of the ink, on paper that is burnt white and so has no grain.
    ink = np.where(cv2.add(small, ink) > 248, cv2.convertScaleAbs(ink, alpha=4), ink)
    taken = boxes_mask(layout.segments.corners(margin=0.9) * scale, ink.shape)
    usual = cv2.mean(plain_ink, taken)[0]
    if layout.outline is not None:
        taken |= ~inside(layout.outline * scale, ink.shape, inset_px=4)
    across, along = (max(2, round(each * height * scale)) for each in (1.5, 8))
    window = (across, along) if layout.sideways else (along, across)
    density = cv2.blur(cv2.bitwise_and(ink, ~taken), window)
    x_step, y_step = (along * 2 // 5 + 1, along) if layout.sideways else (along, along * 2 // 5 + 1)
    rows, columns = density.shape[0] // y_step, density.shape[1] // x_step
    if not rows * columns:
        return Segments.none()
    blocks = density[: rows * y_step, : columns * x_step].reshape(rows, y_step, columns, x_step)
    cells = blocks.swapaxes(1, 2).reshape(rows * columns, -1)
    inky = np.flatnonzero(cells.mean(axis=1) > max(0.8, 0.12 * usual))
    (row, column), (y, x) = np.divmod(inky, columns), np.divmod(cells[inky].argmax(axis=1), x_step)
    centre = (np.column_stack([column * x_step + x, row * y_step + y]) + 0.5) / scale - 0.5
    same = np.ones(len(inky))
    depth = cells[inky].max(axis=1) / 255
    return Segments(centre, 6 * height * same, height * same, layout.angle_deg * same, depth, inky)


def _crop(grey: Pixels, layout: Layout, centre: Floats, height: float, direction: Floats) -> Pixels:
    step = height / TEXT_PX
    if step * layout.scale > 1:
        grey, centre, step = (
            layout.reduced,
            (centre + 0.5) * layout.scale - 0.5,
            step * layout.scale,
        )
    fineness = 1 if step < 1.25 else 2 if step < 2.9 else 4  # Sample finely and average.
    cos, sin = direction * step / fineness
    turn, size = np.array([[cos, -sin], [sin, cos]]), (COLUMNS * fineness, ROWS * fineness)
    corner = centre - turn @ [(size[0] - 1) / 2, (size[1] - 1) / 2]
    fine = cv2.warpAffine(
        grey,
        np.column_stack([turn, corner]),
        size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return reduce(np.asarray(fine), 1 / fineness)
