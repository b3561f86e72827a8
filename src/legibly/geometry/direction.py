"""The direction of a page's lines. The page network's figure can be far off on a steep page."""

import cv2
import numpy as np

from legibly.networks.crops import Floats, Places, Pyramid, level_window
from legibly.networks.page import PageMaps

_TEXT_PX, _WINDOW_PX = 5, 40
_LEAST_AGREEMENT, _CLEAR = 0.25, 0.4
_NEAR_DEG, _SLANTED_DEG = 8, 25


def page_direction_deg(page: Pyramid, maps: PageMaps, places: Places) -> float:
    """Clockwise from level, from -90 to 90. The network's figure, unless the pixels differ."""
    expected, doubled = maps.page_angle_deg, _doubled_directions(page, places)
    measured = float(np.angle(doubled.mean(), deg=True)) / 2
    if abs(doubled.mean()) < _LEAST_AGREEMENT:
        return expected
    # Columns of figures can look like lines, so an exact quarter turn is not believed.
    skew = abs(off_axis_deg(measured))
    if max(abs(off_axis_deg(expected)), skew) < _NEAR_DEG:
        return expected
    # A chart's labels may be slanted. Then something else is level, or no desk shows.
    is_level = (np.abs(doubled) > _CLEAR) & (np.abs(np.angle(doubled, deg=True)) < _NEAR_DEG)
    lies_square = is_level.any() or maps.is_all_paper
    return expected if lies_square and skew > _SLANTED_DEG else measured


def off_axis_deg[Angle: (float, Floats)](angle_deg: Angle) -> Angle:
    """Clockwise from the nearest axis, -45 to 45."""
    off_axis: Angle = (angle_deg + 45) % 90 - 45
    return off_axis


def _doubled_directions(page: Pyramid, places: Places) -> Floats:
    """For each place, a complex number at twice the lines' angle, whose size is their clearness.

    Blurred over a letter, the strokes of each line form a ridge.
    """
    windows = [
        level_window(page, centre, [height / _TEXT_PX, 0], (_WINDOW_PX, _WINDOW_PX))
        for centre, height in zip(places.centre.tolist(), places.height.tolist(), strict=True)
    ]
    stacked = np.concatenate(windows).astype(np.float32)
    strokes = np.abs(stacked - cv2.GaussianBlur(stacked, (0, 0), _TEXT_PX / 4))
    ridges = cv2.GaussianBlur(strokes, (0, 0), _TEXT_PX / 2.5)
    slopes = cv2.Scharr(ridges, -1, 0, 1) - 1j * cv2.Scharr(ridges, -1, 1, 0)
    inner = slopes.reshape(-1, _WINDOW_PX, _WINDOW_PX)[:, _TEXT_PX:-_TEXT_PX, _TEXT_PX:-_TEXT_PX]
    # Squaring doubles each angle, so that a ridge's two flanks agree.
    squares = inner**2
    return np.asarray(squares.sum(axis=(1, 2)) / (np.abs(squares).sum(axis=(1, 2)) + 1))
