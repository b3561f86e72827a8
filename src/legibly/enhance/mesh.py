"""Where each pixel of a result lies in its source, in a form that fits a table's cell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from legibly.geometry.segments import Floats

_TOLERANCE_PX = 1.0
_MOST_NODES = 1200  # As JSON, these are within the 32,767 characters of a spreadsheet's cell.
_PROBES = 32  # along each side, and so between the nodes


@dataclass(frozen=True, eq=False)
class Mesh:
    """Nodes spread evenly from the result's first pixel to its last, with straight lines between.

    >>> Mesh(11, 11, [[[0, 0], [20, 0]], [[0, 20], [20, 20]]]).to_source([5, 1]).tolist()
    [10.0, 2.0]
    """

    width: int
    height: int
    nodes: ArrayLike
    """Rows x columns x 2: each node's (x, y) in the source."""

    @classmethod
    def fitted(cls, to_source: Callable[[Floats], Floats], size: Sequence[int]) -> Mesh:
        """The coarsest mesh that is within a pixel of `to_source`, or the finest allowed."""

        def spread(columns: int, rows: int) -> Floats:
            across, down = np.linspace(0, size[0] - 1, columns), np.linspace(0, size[1] - 1, rows)
            return np.dstack(np.meshgrid(across, down))

        def mesh(shape: tuple[int, int]) -> Mesh:
            return cls(size[0], size[1], to_source(spread(*shape)).round(1) + 0.0)

        def errors(shape: tuple[int, int]) -> Floats:
            misses = mesh(shape).to_source(probes) - truth
            return np.asarray(np.abs(misses))

        probes = spread(_PROBES, _PROBES)
        truth, shape = to_source(probes), (2, 2)
        worst = errors(shape).max()
        while worst > _TOLERANCE_PX and 2 * shape[0] * shape[1] < _MOST_NODES:
            columns, rows = shape
            finer = {
                each: errors(each) for each in [(2 * columns - 1, rows), (columns, 2 * rows - 1)]
            }
            shape = min(finer, key=lambda each: np.square(finer[each]).sum())
            worst = finer[shape].max()
        return mesh(shape)

    def to_source(self, points: ArrayLike) -> Floats:
        """Map points of any shape (..., 2), given as (x, y), from the result to the source."""
        nodes = np.asarray(self.nodes, float)
        cells = np.array(nodes.shape[1::-1]) - 1
        place = np.asarray(points) * cells / np.maximum([self.width - 1, self.height - 1], 1)
        cell = np.floor(place).clip(0, cells - 1).astype(int)
        column, row = cell[..., 0], cell[..., 1]
        right, down = np.split(place - cell, 2, axis=-1)
        upper = nodes[row, column] * (1 - right) + nodes[row, column + 1] * right
        lower = nodes[row + 1, column] * (1 - right) + nodes[row + 1, column + 1] * right
        return np.asarray(upper * (1 - down) + lower * down)
