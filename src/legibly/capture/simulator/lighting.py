"""How bright blank paper and the desk are along each ray: shading, shadows, glare, exposure."""

from dataclasses import dataclass

import cv2
import numpy as np

from legibly.capture.simulator.geometry import STEP_PX, View, resize, sample, smooth
from legibly.capture.simulator.scene import Camera, Colour, Desk, Field, Light, Scene
from legibly.degrade.masks import clouds

_MAP = 512  # samples a side of the desk's texture and of the shadow
_DESK_MM = 300  # the texture mirrors beyond this
_SHADOW_PAGES = 2.5  # the side of the shadow's map, in page lengths


@dataclass(frozen=True)
class Radiance:
    """Linear RGB at the sensor, where 1 is white. The page shows `paper * its pixels + veil`."""

    paper: Field
    veil: Field
    desk: Field


def illuminate(
    view: View, page_size_mm: tuple[float, float], scene: Scene, camera: Camera
) -> Radiance:
    light, paper = scene.light, scene.paper
    rng = np.random.default_rng([scene.seed, 1])
    x, y, height = view.on_sheet_mm
    slope_x, slope_y = (view.sheet.at(slope, *view.page) for slope in view.sheet.slopes())
    upright = 1 / np.sqrt(1 + slope_x**2 + slope_y**2)
    normal = -slope_x * upright, -slope_y * upright, upright
    to_lamp, strength = _toward(light.position_mm, x, y, height)
    facing = np.maximum(_dot(normal, to_lamp), 0)
    on_paper = strength * facing
    to_lamp_from_desk, strength = _toward(light.position_mm, *view.on_desk_mm, np.zeros_like(x))
    on_desk = strength * to_lamp_from_desk[2]
    if light.shadow != "none":
        unshaded, side_mm = (
            1 - _shadow(light, page_size_mm, rng),
            _SHADOW_PAGES * float(max(page_size_mm)),
        )
        on_paper *= _lay(unshaded, side_mm, x, y)
        on_desk *= _lay(unshaded, side_mm, *view.on_desk_mm)

    # Shallow cockles and the paper's own cloudiness keep even a flat sheet from being uniform.
    mottle = 1 + 0.006 * view.sheet.at(_clouds(rng, (6, 24, 256), 0.1), *view.page)
    falloff = _vignette(x.shape, camera.vignetting)
    white = _mix(light, on_paper, upright**2, mottle * falloff)
    grain = 1 + scene.desk.contrast * _lay(_texture(scene.desk, rng), _DESK_MM, *view.on_desk_mm)
    edge = _edge_shadow(view, light, camera.focal_length_px / scene.pose.distance_mm / STEP_PX)
    desk = _mix(light, on_desk, 1, np.maximum(grain, 0.1) * falloff * edge, scene.desk.colour)

    metered = white[::8, ::8][view.covered[::8, ::8]]
    gain = camera.exposure / float(np.percentile(metered.max(axis=1), 85) if metered.size else 1)
    flare = camera.flare * camera.exposure * float(view.covered.mean())
    veil = white * (gain * paper.ink_reflectance) + flare
    if paper.gloss:
        eye_x, eye_y, eye_z = scene.pose.position_mm.tolist()
        to_eye, _ = _toward((eye_x, eye_y, -eye_z), x, y, height)
        halfway = tuple(a + b for a, b in zip(to_eye, to_lamp, strict=True))
        mirrored = _dot(normal, halfway) / np.sqrt(_dot(halfway, halfway))
        exponent = np.maximum(150 * (mirrored - 1), -20)
        glare = np.exp(exponent) * on_paper.clip(max=1)
        veil += cv2.merge([glare * (paper.gloss * camera.exposure * c) for c in light.colour])
    return Radiance(white * (gain * (1 - paper.ink_reflectance)), veil, desk * gain + flare)


def _dot(a: tuple[Field, ...], b: tuple[Field, ...]) -> Field:
    return np.asarray(a[0] * b[0] + a[1] * b[1] + a[2] * b[2])


def _toward(
    point_mm: tuple[float, float, float], x: Field, y: Field, height: Field
) -> tuple[tuple[Field, ...], Field]:
    """Unit vectors to a lamp, and its inverse-square strength, scaled to light the middle by 1."""
    offset = float(point_mm[0]) - x, float(point_mm[1]) - y, float(point_mm[2]) - height
    nearness = 1 / np.sqrt(_dot(offset, offset))
    scale = float(np.linalg.norm(point_mm) ** 3 / point_mm[2])
    return tuple(part * nearness for part in offset), nearness**2 * scale


def _mix(
    light: Light, direct: Field, sky: Field | float, albedo: Field, colour: Colour = (1, 1, 1)
) -> Field:
    shares = np.stack([light.colour, light.ambient_colour], axis=1) * np.array(colour)[:, None]
    direct, ambient = direct * albedo, sky * albedo
    weights = (shares * [1 - light.ambient, light.ambient]).tolist()
    return np.asarray(cv2.merge([lamp * direct + room * ambient for lamp, room in weights]))


def _vignette(shape: tuple[int, ...], loss: float) -> Field:
    down, right = (np.arange(size, dtype=np.float32) - (size - 1) / 2 for size in shape)
    return np.asarray(
        1 - 4 * loss / (shape[0] ** 2 + shape[1] ** 2) * (right**2 + down[:, None] ** 2)
    )


def _lay(texture: Field, side_mm: float, x_mm: Field, y_mm: Field) -> Field:
    """A square map, laid on the desk under the middle of the page."""
    x, y = ((at * (_MAP / side_mm) + _MAP / 2) for at in (x_mm, y_mm))
    return sample(texture, x, y, cv2.BORDER_REFLECT)


def _edge_shadow(view: View, light: Light, rays_per_mm: float) -> Field:
    """The sheet darkens the desk beside it, the more where it lifts on the lamp's far side."""
    lamp_x, lamp_y, lamp_height = light.position_mm
    x, y = view.on_desk_mm
    lift = view.sheet.at(view.sheet.relief_mm, *view.sheet.page_position(x, y)) + 0.7
    u, v = view.sheet.page_position(
        x + lift * (lamp_x / lamp_height), y + lift * (lamp_y / lamp_height)
    )
    hidden = ((np.abs(u - 0.5) < 0.5) & (np.abs(v - 0.5) < 0.5)).astype(np.float32)
    return 1 - (0.9 - 0.6 * light.ambient) * smooth(hidden, min(0.7 * rays_per_mm, 4))


def _shadow(light: Light, page_size_mm: tuple[float, float], rng: np.random.Generator) -> Field:
    """1 where the lamp is hidden."""
    side_mm = _SHADOW_PAGES * float(max(page_size_mm))
    at = np.linspace(-side_mm / 2, side_mm / 2, _MAP, dtype=np.float32)
    turn = rng.uniform(0, 2 * np.pi)
    cos, sin = float(np.cos(turn)), float(np.sin(turn))
    along, across = cos * at + sin * at[:, None], cos * at[:, None] - sin * at
    if light.shadow == "grid":
        pitch_mm, bar = rng.uniform(22, 40), 1 - np.sqrt(1 - light.shadow_cover)
        to_bar = np.minimum(*(np.abs(axis % pitch_mm - pitch_mm / 2) for axis in (along, across)))
        inside_mm = float(bar * pitch_mm / 2) - to_bar
    else:
        # A straight edge with a corner, as of a box or a phone, or rounded, as of an arm.
        corner_mm = rng.uniform(0.1, 0.6) * max(page_size_mm)
        inside_mm = np.minimum(along, corner_mm - across) + rng.uniform(0, 9) * _clouds(rng, (9,))
        on_page = np.ix_(np.abs(at) < page_size_mm[1] / 2, np.abs(at) < page_size_mm[0] / 2)
        inside_mm -= np.quantile(inside_mm[on_page], 1 - light.shadow_cover)
    return np.asarray(0.5 + 0.5 * np.tanh(inside_mm * (2 / max(light.penumbra_mm, 0.5))))


def _clouds(
    rng: np.random.Generator, cells: tuple[int, ...], slope: float = 0.0, stretch: int = 1
) -> Field:
    """Smooth noise of about unit deviation, at each of these numbers of cells a side."""
    weights = np.array(cells, float) ** -slope
    shape = _MAP, _MAP // stretch
    layers = zip(cells, (weights / np.linalg.norm(weights)).tolist(), strict=True)
    mixed = np.sum([weight * clouds(shape, rng, count) for count, weight in layers], axis=0)
    return resize(mixed, (_MAP, _MAP), cv2.INTER_CUBIC)


def _texture(desk: Desk, rng: np.random.Generator) -> Field:
    if desk.texture == "wood":
        plank = np.arange(_MAP) // rng.integers(90, 260)
        grain = _clouds(rng, (12, 50, 160, 400), 0.15, stretch=16)
        grain += rng.standard_normal(plank[-1] + 1, np.float32)[plank, None]
        grain[np.flatnonzero(np.diff(plank))] -= 5
        return np.ascontiguousarray(grain.T) if rng.random() < 0.5 else grain
    if desk.texture == "cloth":
        threads = np.sin(np.arange(_MAP, dtype=np.float32) * rng.uniform(0.9, 2))
        return np.asarray(0.7 * (threads + threads[:, None] + _clouds(rng, (8, 400))))
    return _clouds(rng, (4, 12, 40, 130, 400), 0.15 if desk.texture == "stone" else 0.4)
