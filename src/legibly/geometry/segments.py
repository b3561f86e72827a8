"""Pieces of text lines, as parallel arrays."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from legibly.image import Pixels
from legibly.networks.crops import Floats as Floats
from legibly.networks.crops import Places

Plane = NDArray[Any]
"""An image, mask or contour on its way through OpenCV, whose type hints forget the dtype."""


@dataclass(frozen=True)
class Segments:
    """Straight pieces of text lines, from a word to about 14 text heights long.

    Positions are in pixels, x to the right and y down, so a positive angle is clockwise.
    """

    centre: Floats
    """N x 2, as (x, y)."""
    length: Floats
    height: Floats
    """Of the line's dense band: about the x-height of lower case, the full height of capitals."""
    angle_deg: Floats
    """Near the page's own angle. It does not tell which end of the line is read first."""
    contrast: Floats
    """How much darker than its paper the ink is on the reduced copy, 0 to 1."""
    line: NDArray[np.integer]
    """Pieces cut from one unbroken line share this number, and follow each other in order."""

    @classmethod
    def none(cls) -> Self:
        nothing = np.zeros(0)
        return cls(np.zeros((0, 2)), nothing, nothing, nothing, nothing, np.zeros(0, int))

    @classmethod
    def joined(cls, first: Self, second: Self) -> Self:
        second = replace(second, line=second.line + first.line.max(initial=-1) + 1)
        parts = zip(vars(first).values(), vars(second).values(), strict=True)
        return cls(*map(np.concatenate, parts))

    def __len__(self) -> int:
        return len(self.length)

    def __getitem__(self, chosen: NDArray[np.bool_ | np.integer] | slice) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[chosen] for f in fields(self)})

    @property
    def direction(self) -> Floats:
        """Unit vectors along the lines, N x 2."""
        angle = np.radians(self.angle_deg)
        return np.stack([np.cos(angle), np.sin(angle)], axis=1)

    @property
    def weight(self) -> Floats:
        """How much evidence of text each piece is: its letters, counting faint ones less."""
        return np.asarray((self.length / self.height - 1).clip(0.1) * np.sqrt(self.contrast))

    def best(self, count: int) -> Self:
        """At most `count` pieces, spread over the weightiest three times as many."""
        order = np.argsort(-self.weight)[: 3 * count]
        return self[order[:: max(1, -(-len(order) // count))]]

    def corners(self, margin: float = 0.0) -> Floats:
        """Each piece's box, N x 4 x 2, grown on every side by `margin` of its height."""
        along = self.direction * (self.length / 2 + margin * self.height)[:, None]
        downward, heights = self.direction[:, ::-1] * [-1, 1], self.height[:, None]
        reach = (0.5 + margin) * heights
        across = downward * reach
        offsets = np.stack([-along - across, along - across, along + across, across - along], 1)
        return np.asarray(self.centre[:, None] + offsets)

    def places(self) -> Places:
        return Places(self.centre, self.height, self.angle_deg, np.zeros(len(self), bool))

    def scaled(self, factor: float) -> Self:
        return replace(
            self,
            centre=(self.centre + 0.5) * factor - 0.5,
            length=self.length * factor,
            height=self.height * factor,
        )


def weighted_quantile(values: Floats, weights: Floats, share: float) -> float:
    """As NumPy's "inverted_cdf", without its overhead on short arrays."""
    order = np.argsort(values)
    reached = weights[order].cumsum()
    return float(values[order[np.searchsorted(reached, share * reached[-1])]])


def weighted_median(values: Floats, weights: Floats) -> float:
    return weighted_quantile(values, weights, 0.5)


def boxes_mask(boxes: Floats, shape: tuple[int, ...]) -> Pixels:
    """255 within any of `boxes` (N x 4 x 2, as from `Segments.corners`), else 0."""
    mask = np.zeros(shape, np.uint8)
    for box in np.rint(boxes).astype(np.int32):
        cv2.fillConvexPoly(mask, box, 255)
    return mask
