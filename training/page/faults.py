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
from training.page import published
from training.page.scene import Scene

CAUSE = {
    "finger": "covered", "hand": "covered", "note": "covered", "bar": "covered", "thing": "covered",
    "blackout": "covered", "overprint": "covered", "torn": "torn", "folded": "torn",
    "streaks": "streak", "glare": "glare", "smear": "focus_blur", "blurred_part": "focus_blur",
    "slip": "covered", "other_print": "covered", "dropout": "streak", "veil": "glare",
    "blurred_lines": "focus_blur", "light_streaks": "streak", "pale_corner": "torn",
    "label": "covered", "stamp": "covered", "dark_band": "streak",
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
    "note": 7, "slip": 7, "label": 7, "finger": 8, "hand": 3, "thing": 8, "bar": 7, "glare": 9,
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
ALSO_BESIDE = (*_BESIDE_TEXT, "slip", "other_print", "pale_corner")
_NEED_SHARP_TEXT = (
    "overprint", "other_print", "streaks", "light_streaks", "dropout",
    "smear", "blurred_part", "blurred_lines",
)  # fmt: skip
_SMALLEST_SHARP_PX = 3.6  # Under this x-height, the network sees print as grey bars anyway.
_LETTERS = [*"ABCDEFGHKLMNPRSTUVWXYZabcdeghkmnoprstuvwy0123456789     "]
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
    pixels, height, side = (
        scene.pixels,
        scene.x_height_px,
        (1 + is_patch) * np.sqrt(scene.size.prod()),
    )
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
            return _bars(scene, x, y, size * (1 + on_text), 1 + on_text * rng.poisson(0.5), rng)
        case "label":
            return _label(scene, x, y, size, rng)
        case "stamp":
            ink = _lettering(scene, x, y, size * np.array([1.3, 0.8]), rng.normal(0, 6), rng)
            return _printed_over(scene, ink)
        case "dark_band":
            return _dark_band(scene, x, y, rng)
        case "thing":
            return _thing(corpus, scene, x, y, size, rng)
        case "blackout":  # A scan that stopped, or a file that was cut short.
            mask = _half(scene, x, y, rng)
            tone = np.full_like(pixels, rng.choice([0, 0, 30, 128]))
            return Damage(covers.blend(pixels, tone, mask), mask)
        case "slip":
            return _slip(scene, x, y, size, rng)
        case "other_print":
            return _other_print(scene, x, y, size, on_text, rng)
        case "dropout":
            return _dropout(scene, x, y, rng)
        case "overprint":
            return damage.overprint(pixels, x, y, max(size, 5 * height), rng, height)
        case "light_streaks":
            return _light_streaks(scene, rng)
        case "streaks" if on_text:
            angle = rng.choice([90, 90, 90, 0])
            return damage.streaks(pixels, int(log_uniform(rng, 1, 14)), rng, height, angle)
        case "streaks":
            return _harmless_streak(scene, x, y, rng)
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


def _thing(corpus: Corpus, scene: Scene, x: float, y: float, size: float, rng: Rng) -> Damage:
    """A pen, a coin, a phone or a blot: any shape, plain or textured."""
    sides = size * rng.choice([1, 1.3]) * np.exp(rng.uniform(0, 1.3) ** 2 * np.array([1, -1]) / 1.3)
    shapes = {
        "oval": oval(*sides),
        "box": rectangle(*sides),
        "blot": oval(*sides)[::3] * rng.uniform(0.7, 1.2, (14, 1)),
    }
    angle = rng.choice([0, 90, rng.uniform(0, 180), rng.uniform(0, 180)])
    outline = turned(shapes[pick(rng, {"oval": 5, "box": 3, "blot": 2})], angle, x, y)
    if rng.random() < 0.3:  # From the edge inward.
        edge = np.where(np.arange(2) == rng.integers(2), rng.integers(2) * scene.size, (x, y))
        length, (run, rise) = np.hypot(*edge - (x, y)) + size / 4, edge - (x, y)
        outline = turned(
            oval(2 * length, size * rng.uniform(0.4, 1.3)), np.degrees(np.arctan2(rise, run)), *edge
        )
    surface = np.full_like(scene.pixels, rng.uniform(0, 250) * covers.paper_level(scene.pixels))
    if rng.random() < 0.3:
        texture = published.photo(corpus, rng, tuple(scene.size.tolist()))
        surface = cv2.addWeighted(surface, 0.6, texture, 0.4, 0)
    mask = softened(shape_mask(surface.shape, outline), rng.choice([0, 0, 1, 4]))
    return covers.lay(scene.pixels, surface, mask, rng.choice([0, 0, 2, 6]), rng)


def _borrowed_ink(scene: Scene, x: float, y: float, angle_deg: float, rng: Rng) -> Pixels:
    """The print of another part of the page, turned, resized and moved to (x, y)."""
    source = rng.choice(scene.centres)
    move = cv2.getRotationMatrix2D(source.tolist(), -angle_deg, log_uniform(rng, 0.8, 1.6))
    move[:, 2] += (x, y) - source
    ink = degrade.paper.ink_of(scene.pixels, scene.x_height_px)
    return cv2.warpAffine(ink, move, scene.size.tolist())


def _slip(scene: Scene, x: float, y: float, size: float, rng: Rng) -> Damage:
    """Paper like the page's own, blank or printed. In a scan its edge may not show at all."""
    sides, turn = size * np.exp(rng.uniform(-0.2, 0.6) * np.array([1, -1])), rng.normal(0, 9)
    outline = turned(rectangle(*sides), scene.angle_deg + turn, x, y)
    mask = shape_mask(scene.pixels.shape, outline)
    paper = softened(degrade.paper.bare_paper(scene.pixels, scene.x_height_px), size / 4)
    surface = cv2.convertScaleAbs(paper, alpha=rng.choice([1, 1.03, rng.uniform(0.8, 1.1)]))
    if rng.random() < 0.55:
        inner = turned(rectangle(*sides * rng.uniform(0.5, 0.85, 2)), scene.angle_deg + turn, x, y)
        ink = cv2.min(_borrowed_ink(scene, x, y, turn, rng), shape_mask(mask.shape, inner))
        surface = covers.shaded(surface, ink, rng.uniform(0.6, 1))
    return covers.lay(scene.pixels, surface, mask, rng.choice([0.01, 0.7, 1.5, 3]), rng)


def _other_print(scene: Scene, x: float, y: float, size: float, on_text: bool, rng: Rng) -> Damage:
    """A few lines of other words, as from a stamp or a misfed printer."""
    turn = rng.choice([0, rng.normal(0, 2), rng.normal(0, 12)])
    sides = size * (1 + on_text), scene.x_height_px * log_uniform(rng, 2.5, 12)
    band = shape_mask(scene.pixels.shape, turned(rectangle(*sides), scene.angle_deg + turn, x, y))
    return _printed_over(scene, cv2.min(_borrowed_ink(scene, x, y, turn, rng), band))


def _printed_over(scene: Scene, ink: Pixels) -> Damage:
    """Words are lost only where the second print falls on them."""
    near = cv2.dilate(ink, np.ones((3, 7), np.uint8))
    struck = cv2.compare(near, max(50, 0.4 * float(ink.max())), cv2.CMP_GT)
    return Damage(covers.shaded(scene.pixels, ink, 1), struck)


def _lettering(
    scene: Scene, x: float, y: float, sides: Array, angle_deg: float, rng: Rng
) -> Pixels:
    """Ink that fills `sides` with a few lines, in another type than the page's or by hand."""
    width, height = np.maximum(sides, 12).astype(int)
    ink, pitch = np.zeros((2 * height, 2 * width), np.uint8), 2 * height / rng.integers(1, 7)
    weight = max(1, round(pitch * rng.uniform(0.03, 0.13)))
    font, is_by_hand = int(rng.integers(8)), rng.random() < 0.3
    for foot in np.arange(0.8 * pitch, 2 * height, pitch).astype(int).tolist():
        if is_by_hand:
            across = np.arange(0, 2 * width * rng.uniform(0.5, 1), pitch / 7)
            path = np.column_stack([across, foot - pitch * rng.uniform(0, 0.45, len(across))])
            cv2.polylines(ink, [path.astype(np.int32)], False, 255, weight, cv2.LINE_AA)
        else:
            words = "".join(rng.choice(_LETTERS, max(2, int(4 * width / pitch))))
            cv2.putText(ink, words, (0, foot), font, pitch / 36, 255, weight, cv2.LINE_AA)
    ink = cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA)
    move = cv2.getRotationMatrix2D((width / 2, height / 2), -scene.angle_deg - angle_deg, 1)
    move[:, 2] += x - width / 2, y - height / 2
    return cv2.warpAffine(ink, move, scene.size.tolist())


def _label(scene: Scene, x: float, y: float, size: float, rng: Rng) -> Damage:
    """A sticker or a card with words of its own."""
    sides, turn = size * np.exp(rng.uniform(-0.1, 0.4) * np.array([1, -1])), rng.normal(0, 10)
    mask = shape_mask(scene.pixels.shape, turned(rectangle(*sides), scene.angle_deg + turn, x, y))
    tone = covers.paper_level(scene.pixels) * rng.uniform(170, 280)
    ink = _lettering(scene, x, y, sides * rng.uniform(0.55, 0.9, 2), turn, rng)
    surface = covers.shaded(np.full_like(mask, min(255, tone)), ink, rng.uniform(0.5, 1))
    return covers.lay(scene.pixels, surface, mask, rng.uniform(0.5, 4), rng)


def _bars(scene: Scene, x: float, y: float, length: float, count: int, rng: Rng) -> Damage:
    """On lines near each other, as in a redaction."""
    pixels, hidden, height = scene.pixels, np.zeros_like(scene.pixels), scene.x_height_px
    angle_deg = scene.angle_deg * rng.integers(2)
    for _ in range(count):
        pixels, mask = covers.bar(pixels, x, y, length, rng, height, angle_deg)
        hidden |= mask
        x, y = rng.normal((x, y + 4 * height), (length / 4, height))
        length *= log_uniform(rng, 0.5, 2)
    return Damage(pixels, hidden)


def _dark_band(scene: Scene, x: float, y: float, rng: Rng) -> Damage:
    """From edge to edge, as from a dirty drum or a failing sensor."""
    width, angle = scene.x_height_px * log_uniform(rng, 1, 7), rng.choice([0, 90, 90])
    band = turned(rectangle(3 * scene.size.max(), width), angle, x, y + rng.normal(0, width / 3))
    mask = softened(shape_mask(scene.pixels.shape, band), rng.choice([0, 1, 2]))
    grain = rng.uniform(0, 14) * smooth_field(rng, mask.shape, log_uniform(rng, 5, 300))
    tone = cv2.convertScaleAbs(grain + rng.uniform(10, 80))
    return Damage(covers.blend(scene.pixels, tone, mask), mask)


def _dropout(scene: Scene, x: float, y: float, rng: Rng) -> Damage:
    """A band in which the printer or the scanner left bare paper."""
    angle = rng.choice([90, 90, 90, 0]) + rng.normal(0, 0.4) + scene.angle_deg * rng.integers(2)
    width = scene.x_height_px * log_uniform(rng, 0.7, 8 if angle > 45 else 2.5)
    band = turned(rectangle(3 * scene.size.max(), width), angle, x, y + rng.normal(0, width / 2))
    mask = softened(shape_mask(scene.pixels.shape, band), rng.choice([0, 0, 1.2]))
    paper = degrade.paper.bare_paper(scene.pixels, scene.x_height_px)
    paper = cv2.convertScaleAbs(paper, alpha=rng.choice([1, 1.02, 1.15]))
    return Damage(covers.blend(scene.pixels, paper, mask), mask)


def _light_streaks(scene: Scene, rng: Rng) -> Damage:
    """Columns of bare paper, as from a dirty scanner or a printer's blocked nozzles."""
    mask, width = np.zeros_like(scene.pixels), scene.x_height_px * log_uniform(rng, 0.4, 1.8)
    for x in rng.uniform(*np.quantile(scene.centres[:, 0], [0, 1]), int(log_uniform(rng, 2, 14))):
        mask[:, int(x) : int(x + max(2, width * rng.uniform(0.7, 1.2)))] = 255
    paper = degrade.paper.bare_paper(scene.pixels, scene.x_height_px)
    return Damage(covers.blend(scene.pixels, paper, mask), mask)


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


def _harmless_streak(scene: Scene, x: float, y: float, rng: Rng) -> Damage:
    """A faint hairline anywhere, or a dark band in a margin."""
    line, columns = np.zeros_like(scene.pixels), scene.words[:, :2, 0].ravel()
    hairline = rng.random() < 0.5 or not len(columns)
    if not hairline:
        x = rng.choice([rng.uniform(0, 0.9) * columns.min(), columns.max() + rng.uniform(8, 60)])
    line[:, max(0, int(x)) : max(0, int(x + (1 if hairline else rng.uniform(1, 7))))] = 255
    depth = rng.uniform(0.1, 0.35) if hairline else rng.uniform(0.5, 1)
    return Damage(covers.shaded(scene.pixels, line, depth), line * (not hairline))


def blurred(scene: Scene, x_heights: float, rng: Rng) -> Scene:
    """All over, which is for the reader to judge."""
    sigma_px = x_heights * scene.x_height_px
    if rng.random() < 0.35:
        pixels = degrade.motion_blur(scene.pixels, min(3.5 * sigma_px, 60), rng.uniform(0, 180))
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
