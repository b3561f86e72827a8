"""A box and a score for every line of text."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from legibly.geometry.layout import searched_copy, trace
from legibly.geometry.segments import Floats, Segments, boxes_mask, weighted_median
from legibly.geometry.text import TextSample, letters_by_cell
from legibly.networks.crops import Places, undirected_deg
from legibly.networks.reader import read
from legibly.score.analysis import Analysis
from legibly.score.missing import Mask, Missing
from legibly.score.result import Line

_STYLES = 4  # sizes, directions and colours of text that are traced, one after the other
_MOST_PIECES = 4000
_READ_AT_ONCE = 64
_WIDEST_GAP = 2.5  # text heights between the words of one line


def score_lines(
    seen: Analysis,
    text: TextSample,
    missing: Missing,
    region: Mask | None,
    scores_of: Callable[[TextSample], Floats],
) -> tuple[Line, ...]:
    """In the order of reading, for a page of one column."""
    pieces, inverse = _pieces(seen, text, missing, region)
    if not len(pieces):
        return ()
    # Each piece reads the way that the page does.
    turn = undirected_deg(pieces.angle_deg - text.angle_deg)
    pieces = replace(pieces, angle_deg=text.angle_deg + turn)
    places, letters = replace(pieces.places(), light_on_dark=inverse), pieces.length / pieces.height
    scores, is_text = np.hstack([*_judged(seen, text, places, scores_of)])
    scores *= 1 - (seen.maps.missing * missing.cells)[seen.maps.cells_at(pieces.centre)]
    line_of, corners = _lines_of(pieces), pieces.corners(margin=0.5).clip(0, seen.maps.size)
    across = np.array([-np.sin(np.radians(text.angle_deg)), np.cos(np.radians(text.angle_deg))])
    lines = []
    for line in np.unique(line_of):
        own = line_of == line
        if is_text[own].max() > 0.5:
            box = np.array([corners[own].min(axis=(0, 1)), corners[own].max(axis=(0, 1))])
            score = np.average(scores[own], weights=letters[own] * is_text[own])
            order = round(box.mean(axis=0) @ across / (1.5 * text.height_px)), box[0, 0]
            edges = tuple(box.round().astype(int).ravel().tolist())
            lines.append((order, Line(edges, round(float(score), 3))))
    return tuple(line for _, line in sorted(lines, key=lambda pair: pair[0]))


def _judged(
    seen: Analysis, whole: TextSample, places: Places, scores_of: Callable[[TextSample], Floats]
) -> Iterator[Floats]:
    for start in range(0, len(places), _READ_AT_ONCE):
        reading = read(seen.page, places[start : start + _READ_AT_ONCE])
        sample = replace(whole, reading=reading, letters=np.ones(len(reading.places)))
        yield np.array([scores_of(sample), reading.is_text], float)


def _pieces(
    seen: Analysis, text: TextSample, missing: Missing, region: Mask | None
) -> tuple[Segments, Mask]:
    """Pieces of lines, and which are light on dark. The commonest style of text is traced first."""
    maps, pieces, inverse = seen.maps, Segments.none(), np.zeros(0, bool)
    letters = letters_by_cell(maps)
    left = ((letters > 0) | missing.cells) & (True if region is None else region)
    for _ in range(_STYLES):
        if not (sure := left & (maps.text > 0.3 * maps.text.max())).any():
            break
        height, turn, light = (
            weighted_median(values[sure], letters[sure])
            for values in (
                maps.height,
                undirected_deg(maps.angle_deg - text.angle_deg),
                maps.light_on_dark,
            )
        )
        small, scale = searched_copy(seen.page, height)
        alike = left & (np.abs(np.log(maps.height / height)) < 0.5)
        found = trace(small, scale, alike, height, text.angle_deg + turn, light > 0.5)
        found = found[alike[maps.cells_at(found.centre)]]
        pieces = Segments.joined(pieces, found)
        inverse = np.append(inverse, np.full(len(found), light > 0.5))
        taken = boxes_mask(found.corners(margin=0.6) / maps.cell - 0.5, left.shape)
        left &= cv2.dilate(taken, np.ones((1, 3), np.uint8)) == 0 if len(found) else ~alike
    return pieces[:_MOST_PIECES], inverse[:_MOST_PIECES]


def _lines_of(pieces: Segments) -> Floats:
    """A number for each piece, shared by those that follow each other along one line."""
    half = pieces.direction * pieces.length[:, None] / 2
    (end_x, end_y), (start_x, start_y) = (
        (pieces.centre + sign * half).T.astype(np.float32) for sign in (1, -1)
    )
    right, down = start_x - end_x[:, None], start_y - end_y[:, None]
    cos, sin = (pieces.direction / pieces.height[:, None]).T.astype(np.float32)[..., None]
    follows = np.abs(right * cos + down * sin) < _WIDEST_GAP
    follows &= np.abs(down * cos - right * sin) < 0.7
    return np.asarray(connected_components(follows, directed=False)[1])
