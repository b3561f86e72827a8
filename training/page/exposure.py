"""What a camera does to the whole of a scene, without hiding any word."""

from dataclasses import replace

import cv2
import numpy as np

from legibly import degrade
from legibly.degrade import covers
from legibly.degrade.covers import softened
from training.chance import Rng, log_uniform
from training.page.scene import Scene


def blurred(scene: Scene, x_heights: float, rng: Rng) -> Scene:
    """All over, which is for the reader to judge."""
    sigma_px = x_heights * scene.x_height_px
    if rng.random() < 0.45:
        angle_deg = rng.choice([0, 90, *rng.uniform(0, 180, 3)])
        pixels = degrade.motion_blur(scene.pixels, min(3.5 * sigma_px, 60), angle_deg)
        return replace(scene, pixels=pixels)
    return replace(scene, pixels=softened(scene.pixels, sigma_px))


def exposed(scene: Scene, rng: Rng) -> Scene:
    """Light, grain and compression, none of which hides a word."""
    pixels = scene.pixels
    if scene.content == "dark":
        return scene
    if rng.random() < (0.2 if scene.photo else 0.06):
        small = np.add(pixels.shape, 3) // 4
        shade = degrade.masks.shadow_mask(
            small, rng, rng.uniform(0.1, 0.6), log_uniform(rng, 0.006, 0.2)
        )
        shade = cv2.resize(cv2.convertScaleAbs(shade, alpha=255), scene.size.tolist())
        pixels = covers.shaded(pixels, shade, rng.uniform(0.1, 0.7))
    if rng.random() < 0.55:
        white = rng.choice([rng.uniform(190, 290), rng.uniform(60, 200)], p=[0.9, 0.1])
        black = min(rng.exponential(15), white / 3)
        curve = black + (white - black) * (np.arange(256) / 255) ** log_uniform(rng, 0.75, 1.5)
        pixels = cv2.LUT(pixels, curve.clip(0, 255).astype(np.uint8))
    if rng.random() < 0.3:
        pixels = degrade.noise(pixels, log_uniform(rng, 1, 14), rng, rng.choice([1.5, 2.5]))
    if rng.random() < 0.15:
        pixels = degrade.jpeg(pixels, int(rng.integers(25, 85)))
    return replace(scene, pixels=pixels)


def faded(scene: Scene, rng: Rng) -> Scene:
    """Print so faint that it could be taken for show-through."""
    paper, contrast = 255 * covers.paper_level(scene.pixels), log_uniform(rng, 0.1, 0.45)
    curve = rng.uniform(190, 255) + contrast * (np.arange(256) - paper)
    return replace(scene, pixels=cv2.LUT(scene.pixels, curve.clip(0, 255).astype(np.uint8)))


def grainy(scene: Scene, rng: Rng) -> Scene:
    """Noise so strong that blurred print could be taken for the grain of bare paper."""
    sigma, grain_px = log_uniform(rng, 6, 36), rng.choice([1, 1.5, 2.5])
    return replace(scene, pixels=degrade.noise(scene.pixels, sigma, rng, grain_px))
