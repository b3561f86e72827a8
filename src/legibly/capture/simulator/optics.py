"""The image on the sensor: the page and the desk through a lens that blurs and moves."""

import cv2
import numpy as np
from scipy import fft

from legibly.capture.simulator.geometry import STEP_PX, View, resize, sample, smooth
from legibly.capture.simulator.lighting import Radiance
from legibly.capture.simulator.scene import Camera, Field, Scene
from legibly.degrade.kernels import point_spread
from legibly.image import Pixels

Tile = tuple[int, int, int, int]
"""Top, bottom, left and right, in rays. It may reach past the picture."""


class Exposure:
    """Linear light, in the channels of `radiance`, with one value to `binning` pixels each way.

    `page` is in linear light too.
    """

    def __init__(
        self,
        page: Pixels,
        view: View,
        radiance: Radiance,
        scene: Scene,
        camera: Camera,
        binning: int,
    ) -> None:
        self._view, self._radiance, self._camera = view, radiance, camera
        self._binning, self._zoom = binning, STEP_PX // binning
        self._motion_mm = np.array(scene.motion_mm or [(0, 0)], float)
        self._focus_mm = camera.focus_mm or self._depth_mm(np.s_[::4, ::4])
        self._reflectance = _reflectance(page, view, self._zoom)

    def of(self, tile: Tile) -> Field:
        """Each tile has the blur of its own depth, so a slanted page goes soft at one end."""
        top, bottom, left, right = tile
        camera, zoom, (rows, columns) = self._camera, self._zoom, self._view.covered.shape
        depth_mm = self._depth_mm(np.s_[max(top, 0) : bottom : 4, max(left, 0) : right : 4])
        off_axis = np.hypot(top + bottom - rows, left + right - columns) / np.hypot(rows, columns)
        kernel = point_spread(
            camera.defocus_px(depth_mm, self._focus_mm) / self._binning,
            self._motion_mm * (camera.focal_length_px / depth_mm / self._binning),
            camera.softness_px * (1 + 0.5 * off_axis**2) / self._binning,
        )
        down, across = (side // 2 // zoom + 1 for side in kernel.shape)
        sharp = self._sharp((top - down, bottom + down, left - across, right + across))
        blurred = _blur(sharp, kernel)[down * zoom :, across * zoom :]
        return blurred[: (bottom - top) * zoom, : (right - left) * zoom]

    def _depth_mm(self, part: tuple[slice, slice]) -> float:
        """The depth of the page in a part of the picture, or else of the desk."""
        depths, covered = self._view.depth_mm[part], self._view.covered[part]
        return float(depths[covered].mean() if covered.any() else depths.mean())

    def _sharp(self, tile: Tile) -> Field:
        height, width = self._reflectance.shape[:2]
        x, y = _cut(self._view.page[0], tile) * width, _cut(self._view.page[1], tile) * height
        size = x.shape[1] * self._zoom, x.shape[0] * self._zoom
        inside = np.minimum(np.minimum(x, width - x), np.minimum(y, height - y))
        if inside.max() < -1:
            return resize(_cut(self._radiance.desk, tile), size)
        printed = sample(self._reflectance, resize(x - 0.5, size), resize(y - 0.5, size))
        sheet = resize(_cut(self._radiance.paper, tile), size)
        sheet *= printed if printed.ndim == sheet.ndim else cv2.merge([printed] * 3)
        sheet += resize(_cut(self._radiance.veil, tile), size)
        if inside.min() > 1:
            return sheet
        desk = resize(_cut(self._radiance.desk, tile), size)
        cover = np.clip(resize(inside, size) + 0.5, 0, 1)
        return cv2.blendLinear(sheet, desk, cover, 1 - cover)


def _cut(field: Field, tile: Tile) -> Field:
    """Past the picture's edge, the last ray repeats."""
    top, bottom, left, right = tile
    within = field[max(top, 0) : bottom, max(left, 0) : right]
    missing = -top, bottom - field.shape[0], -left, right - field.shape[1]
    above, below, before, after = (max(count, 0) for count in missing)
    return cv2.copyMakeBorder(within, above, below, before, after, cv2.BORDER_REPLICATE)


def _reflectance(page: Pixels, view: View, zoom: int) -> Field:
    """The page from 0 to 1, no finer than the picture can show without aliasing."""
    u, v = (share[::8] * size for share, size in zip(view.page, page.shape[1::-1], strict=True))
    steps = np.hypot(np.diff(u), np.diff(v))[view.covered[::8, 1:]]
    reduction = float(np.median(steps)) / zoom if steps.size else 1.0
    field: Field = page
    while reduction > 1.6 and min(field.shape[:2]) > 1:
        rows, columns = field.shape[0] // 2, field.shape[1] // 2
        field = resize(field[: 2 * rows, : 2 * columns], (columns, rows), cv2.INTER_AREA)
        reduction /= 2
    field = field * np.float32(1 / 255)
    return smooth(field, 0.35 * reduction) if reduction > 1.25 else field


def _blur(tile: Field, kernel: Field) -> Field:
    """The rim, as wide as the kernel reaches, is not valid."""
    if kernel.size < 130:  # above this OpenCV turns to its own FFT, which is slower than SciPy's
        return cv2.filter2D(tile, -1, kernel)
    size = [fft.next_fast_len(side, real=True) for side in tile.shape[:2]]
    response = fft.rfft2(kernel[::-1, ::-1], size)
    planes = [fft.irfft2(fft.rfft2(plane, size) * response, size) for plane in cv2.split(tile)]
    return cv2.merge(planes)[kernel.shape[0] // 2 :, kernel.shape[1] // 2 :]
