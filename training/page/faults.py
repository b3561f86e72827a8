"""Laying the product's faults on a scene, on its words or beside them."""

from dataclasses import replace

import cv2
import numpy as np

from legibly import degrade
from legibly.degrade import covers, damage
from legibly.degrade.covers import Damage, oval, rectangle, shape_mask, softened, turned
from legibly.image import Pixels
from training.chance import Array, Rng, log_uniform, pick, smooth_field
from training.corpus import Corpus
from training.page import streaks, things
from training.page.scene import Scene

CAUSE = {
    "finger": "covered", "hand": "covered", "note": "covered", "bar": "covered", "thing": "covered",
    "blackout": "covered", "overprint": "covered", "torn": "torn", "folded": "torn",
    "streaks": "streak", "glare": "glare", "smear": "focus_blur", "blurred_part": "focus_blur",
    "slip": "covered", "other_print": "covered", "dropout": "streak", "veil": "glare",
    "blurred_lines": "focus_blur", "light_streaks": "streak", "pale_corner": "torn",
    "label": "covered", "stamp": "covered", "dark_band": "streak", "dark_streaks": "streak",
    "washed_out": "glare", "redacted": "covered", "shaken_part": "focus_blur",
}  # fmt: skip
_ON_TEXT = {
    "finger": 12, "hand": 4, "note": 10, "bar": 8, "thing": 10, "blackout": 2, "overprint": 7,
    "torn": 6, "folded": 6, "streaks": 10, "glare": 12, "smear": 8, "blurred_part": 3,
    "veil": 3, "blurred_lines": 3, "label": 4, "stamp": 3, "dark_band": 4, "dropout": 3,
}  # fmt: skip
_BESIDE_TEXT = {
    "finger": 22, "hand": 4, "note": 12, "bar": 9, "thing": 14, "torn": 8, "folded": 8,
    "streaks": 9, "glare": 11, "smear": 3, "label": 4, "stamp": 4,
}  # fmt: skip
IN_PATCHES = {
    "note": 7, "slip": 7, "label": 7, "finger": 8, "hand": 3, "thing": 8, "bar": 7, "glare": 13,
    "veil": 2, "smear": 8, "blurred_lines": 4, "overprint": 5, "other_print": 4, "stamp": 5,
    "dropout": 8, "dark_band": 5, "streaks": 5, "light_streaks": 4, "folded": 4, "torn": 2,
    "pale_corner": 3,
}  # fmt: skip
PLAIN = {
    "glare": 20, "folded": 16, "torn": 6, "smear": 11, "blurred_part": 8, "finger": 10, "bar": 8,
    "note": 7, "blackout": 4, "streaks": 9, "dropout": 4, "blurred_lines": 5, "overprint": 4,
    "label": 4, "dark_band": 4,
}  # fmt: skip
IN_PROSE = {
    "light_streaks": 24, "pale_corner": 18, "dropout": 10, "glare": 9, "veil": 3, "bar": 9,
    "slip": 8, "note": 4, "blurred_lines": 7, "overprint": 5, "blackout": 3,
}  # fmt: skip
"""Those that only the even pattern of running text gives away."""
LIKE_LAYOUT = {
    "dark_streaks": 28, "washed_out": 26, "redacted": 14, "shaken_part": 8, "blurred_lines": 10,
    "glare": 8, "streaks": 6,
}  # fmt: skip
"""Those that could pass for rules, a short page, or pictures."""
ALSO_BESIDE = (*_BESIDE_TEXT, "slip", "other_print", "pale_corner")
_NEED_SHARP_TEXT = (
    "overprint", "other_print", "streaks", "light_streaks", "dropout",
    "smear", "blurred_part", "blurred_lines",
)  # fmt: skip
_SMALLEST_SHARP_PX = 3.6  # Under this x-height, the network sees print as grey bars anyway.
SPOTS = {
    "glare": 36, "smear": 14, "finger": 12, "note": 10, "label": 6, "thing": 8, "bar": 10,
    "stamp": 4,
}  # fmt: skip
"""Those that can take just a word or two."""
CORNERS = ("torn", "folded", "pale_corner")


def choose(scene: Scene, on_text: bool, rng: Rng) -> str:
    kind = pick(rng, _ON_TEXT if on_text else _BESIDE_TEXT)
    if (kind in CORNERS and len(scene.sheets or [0]) > 1) or (
        kind == "streaks" and scene.photo and rng.random() < 0.5
    ):
        return choose(scene, on_text, rng)
    return kind


def suits(kind: str, scene: Scene, blur_x_heights: float) -> bool:
    if scene.content == "blank":  # Nobody could tell that a covered page is blank.
        return kind in ("finger", "streaks")
    if kind in _NEED_SHARP_TEXT:
        return blur_x_heights < 0.15 and scene.x_height_px > _SMALLEST_SHARP_PX
    return blur_x_heights < 0.5  # Beyond that, no word shows beside a cover.


def spoil(
    corpus: Corpus,
    scene: Scene,
    kind: str,
    on_text: bool,
    desk: Pixels | None,
    rng: Rng,
    largest: float,
    is_patch: bool = False,
) -> Damage:
    """It may still miss the text, or hit it: the labels come from what it hides.

    Its size is at most `largest` of the page's, of which a patch shows about half each way.
    """
    pixels, height = scene.pixels, scene.x_height_px
    side = (1 + is_patch) * np.sqrt(scene.size.prod())
    size = side * log_uniform(rng, 0.06, largest)
    if kind in ("finger", "hand"):
        size = side * (log_uniform(rng, 0.05, 0.2) if kind == "finger" else rng.uniform(0.05, 0.12))
    if kind in CORNERS:
        outline, x, y = _near_a_corner(scene, on_text, rng)
        if kind == "pale_corner":
            return _pale_corner(scene, x, y, outline, rng)
        if desk is None and scene.photo and scene.sheets:
            desk = _desk_around(scene, rng)
        model = damage.torn_corner if kind == "torn" else damage.folded_corner
        return model(pixels, x, y, rng, outline, desk)
    if on_text:
        x, y = rng.choice(scene.centres) + rng.normal(0, 0.25, 2) * size * (
            kind != "bar"
        ) * rng.integers(2)
    else:
        (x, y), size = _clear_place(scene, size, kind in ("finger", "hand"), is_patch, rng)
    match kind:
        case "finger" | "hand":
            return covers.finger(
                pixels, x, y, size, rng, 1 if kind == "finger" else rng.integers(2, 5)
            )
        case "note":
            return covers.note(pixels, x, y, size, rng)
        case "bar":
            count = 1 + on_text * rng.poisson(0.5)
            return things.bars(scene, x, y, size * (1 + on_text), count, rng)
        case "label":
            return things.label(scene, x, y, size, rng)
        case "stamp":
            return things.stamp(scene, x, y, size, rng)
        case "dark_band":
            return streaks.dark_band(scene, x, y, rng)
        case "thing":
            return things.thing(corpus, scene, x, y, size, rng)
        case "blackout":  # A scan that stopped, or a file that was cut short.
            mask = _half(scene, x, y, rng)
            tone = np.full_like(pixels, rng.choice([0, 0, 30, 128]))
            return Damage(covers.blend(pixels, tone, mask), mask)
        case "slip":
            return things.slip(scene, x, y, size, rng)
        case "other_print":
            return things.other_print(scene, x, y, size, on_text, rng)
        case "dropout":
            return streaks.dropout(scene, x, y, rng)
        case "overprint":
            return damage.overprint(pixels, x, y, max(size, 5 * height), rng, height)
        case "light_streaks":
            return streaks.light_streaks(scene, rng)
        case "dark_streaks":
            return streaks.dark_streaks(scene, rng)
        case "washed_out":
            return _washed_out(scene, x, y, rng)
        case "redacted":
            return things.redacted_paragraphs(scene, rng)
        case "shaken_part":
            mask, angle = _half(scene, x, y, rng), rng.choice([0, 0, rng.uniform(0, 180)])
            shaken = degrade.motion_blur(pixels, height * rng.uniform(1.6, 4), angle)
            return Damage(covers.blend(pixels, shaken, mask), mask)
        case "streaks" if on_text:
            angle = rng.choice([90, 90, 90, 0])
            return damage.streaks(pixels, int(log_uniform(rng, 1, 14)), rng, height, angle)
        case "streaks":
            return streaks.harmless_streak(scene, x, y, rng)
        case "glare" | "veil":
            # On paper that is pure white already, it would look like any gap in the text.
            if covers.paper_level(pixels) > 0.94 and rng.random() < 0.9:
                pixels = cv2.convertScaleAbs(pixels, alpha=rng.uniform(0.7, 0.96))
            if kind == "veil":
                return _veil(replace(scene, pixels=pixels), x, y, size, rng)
            return damage.glare_spot(pixels, x, y, size, rng)
        case "blurred_lines":
            sides = side * log_uniform(rng, 0.3, 4), height * log_uniform(rng, 2.6, 12)
            band = turned(rectangle(*sides), scene.angle_deg, *rng.choice(scene.centres))
            return damage.blur_within(pixels, shape_mask(pixels.shape, band), rng, height)
        case "smear":
            return damage.smear(pixels, x, y, size * 1.2, rng, height)
    box = turned(rectangle(3 * size, size / 2), 0, x, y)
    mask = _half(scene, x, y, rng) if rng.random() < 0.6 else shape_mask(pixels.shape, box)
    return damage.blur_within(pixels, softened(mask, log_uniform(rng, 0.3, 30)), rng, height)


def _half(scene: Scene, x: float, y: float, rng: Rng) -> Pixels:
    reach, angle = 2 * scene.size.max(), rng.choice([90, 90, 90, 0, 180, 270])
    return shape_mask(
        scene.pixels.shape, turned(rectangle(reach, reach) + np.array([reach / 2, 0]), angle, x, y)
    )


def _veil(scene: Scene, x: float, y: float, size: float, rng: Rng) -> Damage:
    """A window's or a lamp's reflection, in which the print fades away over a wide area."""
    patch = shape_mask(
        scene.pixels.shape, turned(oval(3 * size, 2 * size), rng.uniform(0, 180), x, y)
    )
    shape = _half(scene, x, y, rng) if rng.random() < 0.4 else patch
    veil = softened(shape, scene.size.min() * log_uniform(rng, 0.01, 0.08))
    veil = cv2.convertScaleAbs(veil, alpha=rng.uniform(0.97, 1.3))
    white = np.full_like(veil, max(rng.integers(240, 256), scene.pixels.max()))
    return Damage(covers.blend(scene.pixels, white, veil), cv2.compare(veil, 240, cv2.CMP_GT))


def _washed_out(scene: Scene, x: float, y: float, rng: Rng) -> Damage:
    """As `_veil`, but also on white paper, and a ghost of the print is left."""
    veil = softened(_half(scene, x, y, rng), scene.size.min() * log_uniform(rng, 0.01, 0.08))
    veil = cv2.convertScaleAbs(veil, alpha=rng.uniform(0.94, 0.985))
    white = np.full_like(veil, max(rng.integers(248, 256), scene.pixels.max()))
    return Damage(covers.blend(scene.pixels, white, veil), cv2.compare(veil, 235, cv2.CMP_GT))


def _clear_place(
    scene: Scene, size: float, at_edge: bool, is_patch: bool, rng: Rng
) -> tuple[Array, float]:
    """A point of the sheet away from the words, often only just, and a size that fits there."""
    step = 6
    free = (scene.word_numbers(1.6)[::step, ::step] == 0).view(np.uint8)
    room = cv2.distanceTransform(free, cv2.DIST_L2, 3).clip(max=1e3) * step
    odds = np.exp(-(((room / size - 0.8) / 0.35) ** 2)) * (room > 0.2 * size) + 1e-9
    if scene.sheets and rng.random() < 0.85:
        odds *= shape_mask(free.shape, *(each / step for each in scene.sheets)) + 1e-3
    y, x = np.indices(free.shape) * step
    inward = np.min([x, y, scene.size[0] - x, scene.size[1] - y], axis=0) / scene.size.min()
    if is_patch:
        odds *= inward.clip(0.01, 0.25) ** 3
    elif at_edge:
        odds *= np.exp(-inward / 0.06)
    at = min(np.searchsorted(odds.cumsum(), rng.uniform(0, odds.sum())), odds.size - 1)
    fitting = size if at_edge else np.clip(room.flat[at] * 1.2, 12, size)
    return np.array(divmod(at, free.shape[1]))[::-1] * step, float(fitting)


def _near_a_corner(scene: Scene, on_text: bool, rng: Rng) -> tuple[Array, float, float]:
    known = scene.sheets and not scene.edgeless
    outline = scene.sheets[0] if known else damage.frame_of(scene.pixels)
    outward = rng.choice([-1, 1], 2)
    corner = outline[np.argmax(outline @ outward)].clip(0, scene.size)
    gaps = np.sort(((corner - scene.centres) @ outward).clip(0) / 2)
    nearest = gaps[0] if len(gaps) else 0.2 * scene.size.min()
    if on_text:
        depth = gaps[int(len(gaps) * log_uniform(rng, 0.01, 0.25))] + scene.x_height_px
    else:
        depth = nearest * rng.uniform(0.25, 0.8)
    return outline, *(corner - outward * depth)


def _desk_around(scene: Scene, rng: Rng) -> Pixels:
    outside = scene.pixels[::4, ::4][shape_mask(scene.pixels.shape, *scene.sheets)[::4, ::4] == 0]
    tone = np.median(outside) if len(outside) else rng.uniform(10, 150)
    return cv2.convertScaleAbs(smooth_field(rng, scene.pixels.shape, 150), alpha=3, beta=tone)


def _pale_corner(scene: Scene, x: float, y: float, outline: Array, rng: Rng) -> Damage:
    """A corner folded under, or torn off, before a lid or a sheet nearly as light as the paper."""
    paper = degrade.paper.bare_paper(scene.pixels, scene.x_height_px)
    behind = cv2.convertScaleAbs(softened(paper, 20), alpha=rng.uniform(0.8, 1.02))
    model = damage.torn_corner if rng.random() < 0.75 else damage.folded_corner
    spoilt = model(scene.pixels, x, y, rng, outline, behind)
    rim = cv2.morphologyEx(
        spoilt.hidden, cv2.MORPH_GRADIENT, np.ones((rng.integers(2, 4),) * 2, np.uint8)
    )
    return Damage(covers.shaded(spoilt.pixels, rim, rng.uniform(0, 0.5)), spoilt.hidden)
