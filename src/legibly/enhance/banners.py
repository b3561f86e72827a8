"""Light words on a dark bar, as in the head of a table, become dark words on paper."""

import cv2
import numpy as np

from legibly.enhance.flat import TEXT_PX, box
from legibly.geometry.lines import find_lines
from legibly.geometry.segments import Plane, Segments, boxes_mask
from legibly.geometry.text import text_probability
from legibly.image.reduce import reduce

_RAGGED = 1.3  # times the length of the hull. Crumpled bars reach 1.1.


def invert_banners(ink: Plane, solids: list[Plane], scale: float) -> bool:
    """Change `ink` in place, and say if anything was. `solids` are contours at `scale` of it."""
    changed = False
    for contour in solids:
        _, sides, _ = cv2.minAreaRect(contour)
        left, top, width, height = cv2.boundingRect(contour)
        like_a_bar = 2.3 * TEXT_PX < min(sides) < 12 * TEXT_PX and width > 3 * height
        if (
            not like_a_bar
            or cv2.contourArea(contour) < 0.6 * sides[0] * sides[1]
            or _is_ragged(contour)
        ):
            continue
        x, y = (max(0, round((edge - TEXT_PX) / scale)) for edge in (left, top))
        right, bottom = (round((edge + TEXT_PX) / scale) for edge in (left + width, top + height))
        part = ink[y:bottom, x:right]
        rim = np.rint((contour + 0.5) / scale - 0.5 - [x, y]).astype(np.int32)
        bar = cv2.fillPoly(np.zeros_like(part), [rim], 255)
        bar = cv2.morphologyEx(bar, cv2.MORPH_CLOSE, box(1.5 / scale), borderValue=0)
        words = _words(part, np.asarray(cv2.erode(bar, box(0.5 / scale))), scale)
        if words is not None:
            cv2.copyTo(words, cv2.dilate(bar, box(0.6 / scale)), part)
            changed = True
    return changed


def _is_ragged(contour: Plane) -> bool:
    """As is the outline of bold letters that touch, which go in and out where a bar runs on."""
    outline, hull = cv2.approxPolyDP(contour, 1.5, True), cv2.convexHull(contour)
    return cv2.arcLength(outline, True) > _RAGGED * cv2.arcLength(hull, True)


def _words(ink: Plane, bar: Plane, scale: float) -> Plane | None:
    """What stands out from the bar, lighter or darker, as ink; None unless it has light words."""
    within = bar > 0
    level = int(np.median(ink[within])) if within.any() else 0
    if level < 70:
        return None
    filled = np.where(within, ink, np.uint8(level))
    ground = cv2.medianBlur(reduce(filled, 0.25), len(box(0.8 / scale)))
    ground = cv2.resize(ground, ink.shape[::-1])
    light, dark = cv2.subtract(ground, filled), cv2.subtract(filled, ground)
    light_depth, dark_depth = (float(np.quantile(side[within], 0.995)) for side in (light, dark))
    if light_depth < max(0.2 * level, dark_depth):
        return None
    # Between the letters of a bold word lies no plain ground, as it does on a bar.
    if np.mean(cv2.max(light, dark)[within] < 0.2 * light_depth) < 0.55:
        return None

    def stretched(side: Plane, noise: float, depth: float) -> Plane:
        clear = cv2.subtract(side, np.array([noise]))
        return np.asarray(cv2.convertScaleAbs(clear, alpha=200 / (depth - noise)) * within)

    words = stretched(light, 0.12 * light_depth, light_depth)
    if not len(_text_lines(words, scale)):
        return None
    is_halo = cv2.dilate(light, box(0.8 / scale)) > 0.4 * light_depth  # A camera draws those.
    dark_words = stretched(dark * ~is_halo, 0.35 * dark_depth, max(dark_depth, 0.25 * light_depth))

    # Black print on the bar is hardly deeper than its grain, so it is raised only where it reads.
    faint = cv2.subtract(cv2.GaussianBlur(filled, (0, 0), 0.5 / scale), ground)
    is_taken = cv2.dilate(light, box(2 / scale)) > 0.4 * light_depth
    faint[is_taken | (cv2.erode(bar, box(0.6 / scale)) == 0)] = 0
    grain, deepest = np.quantile(faint[within], [0.85, 0.99])
    faint = stretched(faint, grain + 1, max(deepest, grain + 1 + 0.08 * light_depth))
    on_lines = boxes_mask(_text_lines(faint, scale).corners(1), faint.shape)
    return np.asarray(cv2.max(words, cv2.max(dark_words, cv2.min(faint, on_lines))))


def _text_lines(ink: Plane, scale: float) -> Segments:
    lines = find_lines(~reduce(ink, scale), TEXT_PX, 0).scaled(1 / scale).best(6)
    return lines[text_probability(~ink, lines) > 0.9]
