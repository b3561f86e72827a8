"""Keeps codes, such as QR codes, from being bent. A scanner forgives a slant, but no curve."""

import cv2
import numpy as np

from legibly.geometry.segments import Floats

# Lengths are in text heights.
_ROW_LENGTH, _LEAST_SIDE, _MARGIN = 5, 5.3, 1.3
_GRAIN = 0.2
_LEAST_INK = 0.035  # of each row. Between two lines of text there is next to none.
_LEAST_FILL = 0.5  # of its box, which a frame around the text is not
_BLENDED_NODES = 6


def find_codes(ink: Floats, text_px: float) -> Floats:
    """Blocks with ink in every row and column, unlike text: N x (start, stop) x (x, y).

    `ink` is level, and from 0 to 1. Logos and pictures are such blocks too, and no worse for it.
    """
    strokes = np.maximum(ink - _GRAIN, 0)
    length = round(_ROW_LENGTH * text_px) + 1
    is_inked = (
        np.minimum(cv2.blur(strokes, (length, 3)), cv2.blur(strokes, (3, length))) > _LEAST_INK
    )
    side = np.ones((round(_LEAST_SIDE * text_px / 2) * 2 + 1,) * 2, np.uint8)
    blocks = cv2.morphologyEx(is_inked.view(np.uint8), cv2.MORPH_OPEN, side)
    blocks = cv2.dilate(blocks, np.ones((2 * round(_MARGIN * text_px) + 1,) * 2, np.uint8))
    boxes = []
    for rim in cv2.findContours(blocks, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(rim)
        is_at_the_edge = not (x and y) or y + height == len(ink) or x + width == ink.shape[1]
        if not is_at_the_edge and blocks[y : y + height, x : x + width].mean() > _LEAST_FILL:
            boxes.append([(x, y), (x + width, y + height)])
    return np.reshape(boxes, (-1, 2, 2))


def make_plane(field: Floats, box: Floats) -> None:
    """Change `field` into the nearest plane within the box, and gradually less around it."""
    nodes = np.indices(field.shape)[::-1].transpose(1, 2, 0)
    beyond = np.maximum(box[0] - 1 - nodes, nodes - box[1]).max(axis=2).clip(0)
    terms = np.dstack([nodes, np.ones(field.shape)])
    plane = terms @ np.linalg.lstsq(terms[beyond == 0], field[beyond == 0])[0]
    field += (plane - field) * (1 - beyond / _BLENDED_NODES).clip(0)
