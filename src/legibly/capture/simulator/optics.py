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
        self._zoom = STEP_PX // binning
        self._motion_mm = np.array(scene.motion_mm or [(0, 0)], float)
        self._focus_mm = camera.focus_mm or self._depth_mm(np.s_[::4, ::4])
        self._reflectance = _reflectance(page, view, self._zoom)
        self._kernels: dict[tuple[float, ...], Field] = {}

    def of(self, tile: Tile) -> Field:
        top, bottom, left, right = tile
        zoom, kernel = self._zoom, self._kernel(tile, self._zoom)
        down, across = (side // 2 // zoom + 2 for side in kernel.shape)
        wider = top - down, bottom + down, left - across, right + across
        if self._view.covered[_within(wider)].any():
            image = _blur(self._sharp(wider), kernel)
        else:  # the bare desk has no detail finer than the rays, so it is blurred that small
            desk = _blur(_cut(self._radiance.desk, wider), self._kernel(tile, 1))
            image = resize(desk, (desk.shape[1] * zoom, desk.shape[0] * zoom))
        image = image[down * zoom :, across * zoom :]
        return image[: (bottom - top) * zoom, : (right - left) * zoom]

    def _kernel(self, tile: Tile, zoom: int) -> Field:
        """Each tile has the blur of its own depth, so a slanted page goes soft at one end."""
        top, bottom, left, right = tile
        camera, (rows, columns) = self._camera, self._view.covered.shape
        depth_mm = self._depth_mm(_within(tile, step=4))
        off_axis = np.hypot(top + bottom - rows, left + right - columns) / np.hypot(rows, columns)
        scale = zoom / STEP_PX
        # Rounded below what shows, so that tiles share kernels.
        disc_px = round(4 * scale * camera.defocus_px(depth_mm, self._focus_mm)) / 4
        softness_px = scale * camera.softness_px * round(1 + 0.5 * off_axis**2, 1)
        px_per_mm = scale * np.exp(round(30 * np.log(camera.focal_length_px / depth_mm)) / 30)
        key = disc_px, softness_px, px_per_mm * self._motion_mm.any()
        if key not in self._kernels:
            self._kernels[key] = point_spread(disc_px, self._motion_mm * px_per_mm, softness_px)
        return self._kernels[key]

    def _depth_mm(self, part: tuple[slice, slice]) -> float:
        """The depth of the page in a part of the picture, or else of the desk."""
        depths, covered = self._view.depth_mm[part], self._view.covered[part]
        return float(depths[covered].mean() if covered.any() else depths.mean())

    def _sharp(self, tile: Tile) -> Field:
        height, width = self._reflectance.shape[:2]
        x, y = _cut(self._view.page[0], tile) * width, _cut(self._view.page[1], tile) * height
        size = x.shape[1] * self._zoom, x.shape[0] * self._zoom
        from_side, from_end = np.minimum(x, width - x), np.minimum(y, height - y)
        inside = np.minimum(from_side, from_end)
        # OpenCV samples three times as fast when it stays inside the page.
        x, y = np.clip(x - 0.5, 0, width - 1.01), np.clip(y - 0.5, 0, height - 1.01)
        printed = sample(self._reflectance, resize(x, size), resize(y, size))
        sheet = resize(_cut(self._radiance.paper, tile), size)
        sheet *= printed if printed.ndim == sheet.ndim else cv2.merge([printed] * 3)
        sheet += resize(_cut(self._radiance.veil, tile), size)
        if inside.min() > 1:
            return sheet
        desk = resize(_cut(self._radiance.desk, tile), size)
        cover = np.clip(resize(inside, size) + 0.5, 0, 1)
        return cv2.blendLinear(sheet, desk, cover, 1 - cover)


def _within(tile: Tile, step: int = 1) -> tuple[slice, slice]:
    top, bottom, left, right = tile
    return slice(max(top, 0), bottom, step), slice(max(left, 0), right, step)


def _cut(field: Field, tile: Tile) -> Field:
    """Past the picture's edge, the last ray repeats."""
    top, bottom, left, right = tile
    within = field[_within(tile)]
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
    """As `cv2.filter2D`. A rim as wide as the kernel reaches is not valid, or is missing."""
    if kernel.size < 130:  # above this OpenCV turns to its own FFT, which is slower than SciPy's
        return cv2.filter2D(tile, -1, kernel)
    rows, columns = size = [fft.next_fast_len(side, real=True) for side in tile.shape[:2]]
    response = fft.fft(fft.rfft(kernel[::-1, ::-1], columns), rows, axis=0)
    planes = [fft.irfft2(fft.rfft2(plane, size) * response, size) for plane in cv2.split(tile)]
    return cv2.merge(planes)[kernel.shape[0] // 2 :, kernel.shape[1] // 2 :]
