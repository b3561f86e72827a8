"""Moving points and pixels. Whole coordinates are the centres of pixels."""

from collections.abc import Sequence

import cv2
import numpy as np

from legibly.geometry.segments import Floats
from legibly.image import Pixels
from legibly.image.reduce import reduce

_TILE_PX, _NODE_PX = 512, 8


def project(homography: Floats, points: Floats) -> Floats:
    """Map points of any shape (..., 2)."""
    if not points.size:
        return points
    flat = np.asarray(points, float).reshape(-1, 1, 2)
    return np.asarray(cv2.perspectiveTransform(flat, homography)).reshape(points.shape)


def scaling(factor: float) -> Floats:
    """The homography of resizing an image by `factor`."""
    shift = (factor - 1) / 2
    return np.array([[factor, 0, shift], [0, factor, shift], [0, 0, 1]])


def grid_nodes(size: Sequence[int], spacing: float) -> Floats:
    """Rows x columns x 2 positions, `spacing` apart, reaching just past an image of `size`."""
    axes = ((np.arange(int(side / spacing) + 3) - 0.5) * spacing - 0.5 for side in size)
    return np.dstack(np.meshgrid(*axes))


def resample(
    pixels: Pixels, grid: Floats, size: Sequence[int], spacing: float, *, cubic: bool = False
) -> Pixels:
    """An image of `size` (width, height) whose `grid_nodes` show `pixels` at the places `grid`.

    It works in tiles, so that no map is ever as large as the page and no side too long for OpenCV.
    """
    stride = np.median(np.linalg.norm(np.diff(grid[::16], axis=1), axis=2)) / spacing
    if stride > 1.6:
        # Exact halvings are several times quicker than any other scale.
        scale = 1.2 / stride if cubic else 0.5 ** round(np.log2(stride))
        pixels, grid = reduce(pixels, scale), project(scaling(scale), grid)
    grid = _respaced(grid.astype(np.float32), size, spacing)
    result = np.empty((size[1], size[0], *pixels.shape[2:]), np.uint8)
    last, reach = np.array(pixels.shape[1::-1]) - 1, _TILE_PX // _NODE_PX + 2
    for top in range(0, size[1], _TILE_PX):
        for left in range(0, size[0], _TILE_PX):
            tile = result[top : top + _TILE_PX, left : left + _TILE_PX]
            part = grid[top // _NODE_PX :, left // _NODE_PX :][:reach, :reach]
            bounds = np.array(cv2.boundingRect(part.reshape(-1, 2)))
            start = (bounds[:2] - 2).clip(0, last)
            stop = (bounds[:2] + bounds[2:] + 2).clip(0, last) + 1
            places = cv2.resize(part - start.astype(np.float32), None, fx=_NODE_PX, fy=_NODE_PX)
            tile[:] = cv2.remap(
                pixels[start[1] : stop[1], start[0] : stop[0]],
                places[_NODE_PX:, _NODE_PX:][: len(tile), : tile.shape[1]],
                None,
                cv2.INTER_CUBIC if cubic else cv2.INTER_LINEAR,
                borderMode=cv2.BORDER_REPLICATE,
            )
    return result


def _respaced(grid: Floats, size: Sequence[int], spacing: float) -> Floats:
    """With nodes `_NODE_PX` apart, which a plain enlarging turns into a map."""
    step = _NODE_PX / spacing
    return np.asarray(
        cv2.warpAffine(
            grid,
            np.column_stack([step * np.eye(2), np.full(2, (1 - step) / 2)]),
            [side // _NODE_PX + 3 for side in size],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
    )
