"""One photo from start to finish, and what a phone does between its sensor and its JPEG."""

from functools import lru_cache
from itertools import product
from statistics import NormalDist

import cv2
import numpy as np

from legibly.arguments import checked
from legibly.capture.simulator.covers import covered
from legibly.capture.simulator.geometry import STEP_PX, look, resize, smooth
from legibly.capture.simulator.lighting import Radiance, illuminate
from legibly.capture.simulator.optics import Exposure
from legibly.capture.simulator.scene import Camera, Field, Scene
from legibly.degrade.light import look_up, to_linear
from legibly.image import Pixels, to_grey

_TILE_RAYS = 112  # a side: small enough to stay in the cache from the lens to the last filter
_RIM_RAYS = 2  # for those filters to read
_FINE_PX_PER_MM = 7  # above this, a quarter of the resolution still holds the colour of text
_READ_NOISE = 0.03  # the signal, as a share of white paper, whose shot noise equals read noise
_LINEAR = np.rint(255 * to_linear(np.arange(256, dtype=np.uint8))).astype(np.uint8)
_NORMAL = np.array([NormalDist().inv_cdf((i + 0.5) / 256) for i in range(256)], np.float32)


@checked
def photograph(
    page: Pixels,
    page_size_mm: tuple[float, float],
    scene: Scene,
    camera: Camera,
    rng: np.random.Generator,
) -> bytes:
    """The JPEG that `camera` takes of `page`, printed `page_size_mm` wide and high.

    Light is linear until the tone curve. Like the phones that it models, it keeps brightness at
    full resolution and colour at a half or a quarter, which halves the work.
    """
    page = _printed(page, scene.paper.ink_spread_mm * page.shape[1] / page_size_mm[0])
    view = look(page_size_mm, scene, camera)
    radiance = illuminate(view, page_size_mm, scene, camera)
    in_grey = Radiance(_grey(radiance.paper), _grey(radiance.veil), _grey(radiance.desk))
    brightness = Exposure(to_grey(page), view, in_grey, scene, camera, binning=1)
    binning = 4 if camera.focal_length_px / scene.pose.distance_mm > _FINE_PX_PER_MM else 2
    colour = Exposure(page, view, radiance, scene, camera, binning)

    noise = camera.noise * (500 / scene.light.lux) ** 0.5
    rows, columns = view.covered.shape
    picture = np.empty((camera.height_px, camera.width_px, 3), np.uint8)
    for top, left in product(range(0, rows, _TILE_RAYS), range(0, columns, _TILE_RAYS)):
        bottom, right = min(top + _TILE_RAYS, rows), min(left + _TILE_RAYS, columns)
        tile = top - _RIM_RAYS, bottom + _RIM_RAYS, left - _RIM_RAYS, right + _RIM_RAYS
        developed = _develop(brightness.of(tile), colour.of(tile), camera, noise, rng)
        target = picture[top * STEP_PX : bottom * STEP_PX, left * STEP_PX : right * STEP_PX]
        rim_px = _RIM_RAYS * STEP_PX
        target[:] = developed[rim_px : rim_px + len(target), rim_px : rim_px + target.shape[1]]
    if scene.covers:
        picture = covered(picture[..., ::-1].copy(), page_size_mm, scene, camera)[..., ::-1]
    # Already in OpenCV's order of colours, which saves `encode`'s copy of the whole picture.
    options = cv2.IMWRITE_JPEG_QUALITY, camera.jpeg_quality
    return cv2.imencode(".jpg", picture, options)[1].tobytes()


def _printed(page: Pixels, spread_px: float) -> Pixels:
    """The page in linear light. Eight bits are enough, since even black ink reflects a little."""
    linear = cv2.LUT(page, _LINEAR)
    bolder = cv2.erode(linear, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    share = min(spread_px, 1)
    return np.asarray(cv2.addWeighted(bolder, share, linear, 1 - share, 0))


def _grey(colour: Field) -> Field:
    return cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)


def _white_noise(shape: tuple[int, ...], rng: np.random.Generator) -> Field:
    """Gaussian noise from a table: four times as fast as drawing it, and 8 bits hide the steps."""
    draws = rng.bit_generator.random_raw(-(-int(np.prod(shape)) // 8)).view(np.uint8)
    return cv2.LUT(draws[: np.prod(shape)].reshape(shape), _NORMAL)


@lru_cache(maxsize=1)
def _tone_curve(contrast: float) -> Field:
    """sRGB's curve (to within 4 levels), then an S-curve."""
    level = np.sqrt(np.linspace(0, 1, 65536, dtype=np.float32) + 0.0005)
    level = (1.227 - 0.2 * level) * level - 0.0272
    steepened = level * contrast * (765 - 510 * level)
    return np.asarray(level * (255 - 255 * contrast + steepened))


def _tone(linear: Field, contrast: float) -> Field:
    """Levels from 0 to 255."""
    steps = cv2.addWeighted(linear, 65535, linear, 0, 0, dtype=cv2.CV_16U)
    return look_up(_tone_curve(contrast), steps)


def _develop(
    brightness: Field, colour: Field, camera: Camera, noise: float, rng: np.random.Generator
) -> Pixels:
    # Shot noise grows with the root of the signal. Demosaicing spreads it over neighbours.
    grain = smooth(_white_noise(brightness.shape, rng), 0.6)
    grain *= np.sqrt(brightness + (_READ_NOISE * camera.exposure + 1e-5))
    luma = _tone(cv2.scaleAdd(grain, 2 * noise * camera.exposure**0.5, brightness), camera.contrast)
    noise_levels = 140 * noise * camera.exposure**0.5
    if camera.denoising and noise:
        # Coring: detail no stronger than the noise is taken for noise, faint strokes included.
        detail = luma - smooth(luma, 1.3)
        knee = (2.5 * noise_levels) ** 2
        luma = cv2.scaleAdd(detail / (detail * detail + knee), -camera.denoising * knee, luma)
    if camera.sharpening:
        soft = smooth(luma, camera.sharpening_px)
        luma = cv2.addWeighted(luma, 1 + camera.sharpening, soft, -camera.sharpening, 0)

    # The colour pass gives the hue, and what saturated colours add to or take from the grey.
    toned = cv2.cvtColor(_tone(colour, camera.contrast), cv2.COLOR_RGB2YCrCb)
    lift, red, blue = cv2.split(toned)
    lift -= _tone(_grey(colour), camera.contrast)
    size = luma.shape[1], luma.shape[0]
    planes = [cv2.add(luma, resize(lift, size), dtype=cv2.CV_8U)]
    for chroma in (red, blue):
        blotches = _white_noise((len(luma) // 8 + 1, luma.shape[1] // 8 + 1), rng)
        blotches = resize(
            blotches * (noise_levels * (0.5 - 0.3 * camera.denoising)), chroma.shape[::-1]
        )
        levels = cv2.addWeighted(chroma, 1, blotches, 1, 127.5, dtype=cv2.CV_8U)
        planes.append(resize(levels, size))
    return np.asarray(cv2.cvtColor(cv2.merge(planes), cv2.COLOR_YCrCb2BGR))
