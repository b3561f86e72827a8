"""Straightens curled and folded lines, by moving each part of the page up or down.

Smeared along its lines, text is a set of ridges whose slope the image gradient gives. A smooth
field of vertical shifts is fitted to those slopes; the page is warped by it and measured again.
"""

import cv2
import numpy as np

from legibly.geometry.segments import Floats
from legibly.image import Pixels

TEXT_PX = 6
"""The text height at which `fit_curl` wants to see the page."""

_MOST_NODES = 750
_ROUNDS = 3
P = dict(cell=3.5, bend=0.03, stretch=0.002, twist=0.03, smear=1.2, other=0.1)


def fit_curl(grey: Pixels, text: Pixels) -> Floats:
    """How far below each pixel of the straight page its content lies in `grey`.

    `text` is a mask of where the lines are. The answer is a grid of evenly spread cell centres.
    """
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((TEXT_PX + 3,) * 2, np.uint8))
    ink = 1 - (grey + np.float32(8)) / (paper + np.float32(8))
    ink /= cv2.blur(cv2.dilate(ink, np.ones((2 * TEXT_PX,) * 2, np.uint8)), (9, 9)) + 0.1
    trust = np.where(text > 0, 1, P["other"]).astype(np.float32)
    cell = max(P["cell"] * TEXT_PX, np.sqrt(grey.size / _MOST_NODES))
    rows, columns = (max(3, round(side / cell)) for side in grey.shape)
    step = grey.shape[1] / columns

    def differences(down: int, across: int) -> Floats:
        vertical, horizontal = np.diff(np.eye(rows), down, 0), np.diff(np.eye(columns), across, 0)
        return np.kron(vertical.T @ vertical, horizontal.T @ horizontal)

    stiffness = (
        P["bend"] * differences(0, 2)
        + P["twist"] * differences(1, 1)
        + P["stretch"] * differences(1, 0)
        + 1e-4 * differences(0, 1)
        + 1e-7 * np.eye(rows * columns)
    )
    left = np.arange(rows * columns).reshape(rows, columns)[:, :-1].ravel()
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in grey.shape[::-1]))
    shifts = np.zeros((rows, columns), np.float32)
    for _ in range(_ROUNDS):
        source = y + cv2.resize(shifts, grey.shape[::-1], interpolation=cv2.INTER_CUBIC)
        layers = (cv2.remap(layer, x, source, cv2.INTER_LINEAR) for layer in (ink, trust))
        slope, weight = _slopes(*layers, rows, columns)
        wanted = (np.diff(shifts, axis=1) + slope * step).ravel()
        weight = weight.ravel()
        normal, target = stiffness.copy(), np.zeros(rows * columns)
        for node, other, sign in ((left, left + 1, -1), (left + 1, left, 1)):
            normal[node, node] += weight
            normal[node, other] -= weight
            target[node] += sign * weight * wanted
        shifts = np.linalg.solve(normal, target).reshape(rows, columns).astype(np.float32)
    return shifts


def _slopes(ink: Floats, trust: Floats, rows: int, columns: int) -> tuple[Floats, Floats]:
    """The ridges' slope between each two neighbouring nodes, and the evidence for it."""
    half = cv2.resize(ink, None, fx=0.5, fy=1)
    ridges = cv2.GaussianBlur(half, (0, 0), P["smear"] * TEXT_PX / 2, sigmaY=TEXT_PX / 5)
    across, down = cv2.Sobel(ridges, -1, 1, 0) / 2, cv2.Sobel(ridges, -1, 0, 1)
    trusted = down * cv2.resize(trust, half.shape[::-1])
    inset = round(half.shape[1] / columns / 2)
    moment, energy = (
        cv2.resize(term[:, inset:-inset], (columns - 1, rows), interpolation=cv2.INTER_AREA)
        for term in (across * trusted, down * trusted)
    )
    return -moment / (energy + 1e-4), energy / (energy + 0.2)
