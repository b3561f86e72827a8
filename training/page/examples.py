"""The page network's examples: whole pictures, and patches around a fault."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from legibly.degrade.covers import Damage
from legibly.image import Pixels, encode
from legibly.networks.crops import Pyramid
from legibly.networks.page import CAUSES, CELL_PX, CONTENTS, reduced
from training.chance import Array, Rng, log_uniform, pick
from training.corpus import Corpus
from training.page import captures, desks, faults, hard
from training.page.exposure import blurred, exposed, faded, grainy
from training.page.framing import OVERSAMPLING, frame
from training.page.labels import MAPS, Losses, maps
from training.page.scene import Scene

_CAPTURES_A_CHUNK, _SCENES_A_CAPTURE = 100, 6
_FRAMES_A_CAPTURE, _PATCHES_A_FRAME = 3, 10
_PATCH_PX = round(224 * OVERSAMPLING)
_HARD_PHOTOS = {"whole": 42, "far": 8, "no_margin": 15, "foot": 27, "cut": 8}
_HARD_SCANS = {"exact": 72, "whole": 8, "no_margin": 12, "tight": 4, "cut": 4}
_FACING_PAGE = 0.45  # A sheet of which less shows, beside a whole one, is not the subject.


@dataclass(frozen=True)
class Example:
    file: bytes
    shape: tuple[int, int]
    packed_maps: bytes
    content: int
    direction: Array
    """The cosine and sine of twice the page's angle; zeros without text."""
    words_missing: int
    is_whole: bool
    """No fault hides a word, grazes one or might be hiding one."""
    missing_share: float
    note: str
    """Its faults, for reading the errors by kind."""

    def pixels(self) -> Pixels:
        return cv2.imdecode(np.frombuffer(self.file, np.uint8), cv2.IMREAD_GRAYSCALE)

    def maps(self) -> np.ndarray:
        """`MAPS` x rows x columns."""
        values = np.frombuffer(zlib.decompress(self.packed_maps), np.float16)
        return values.reshape(len(MAPS), self.shape[0] // CELL_PX, -1)


@dataclass(frozen=True)
class _Recipe:
    """How one kind of hard page is framed and spoilt."""

    frames: dict[str, int] | None = None
    is_cluttered: bool = False
    fault_chance: float = 0.35
    fault_shares: dict[str, int] = field(default_factory=lambda: faults.PLAIN)
    lone_chance: float = 0.6
    """That a fault is aimed at words with few others near them."""
    has_own_corners: bool = True
    blur_chance: float = 0.04
    blur_x_heights: tuple[float, float] = (0.15, 1.5)
    finish: Callable[[Scene, Rng], Scene] = lambda scene, _: scene
    """Done last, to the page with its faults."""


_RECIPES = {
    "clutter": _Recipe({"far": 3, "whole": 1}, fault_chance=0.15, is_cluttered=True),
    "several": _Recipe({"whole": 4, "far": 1}, fault_chance=0.15, has_own_corners=False),
    "letter": _Recipe(fault_chance=0.8),
    "foot": _Recipe({"foot": 55, "whole": 35, "far": 10}, fault_shares=faults.SPOTS),
    "total": _Recipe(fault_chance=0.9, fault_shares=faults.SPOTS, lone_chance=1),
    "prose": _Recipe(fault_chance=0.8, fault_shares=faults.IN_PROSE, blur_chance=0.12),
    "faint": _Recipe(fault_chance=0.1, finish=faded),
    "grainy": _Recipe(fault_chance=0.2, blur_chance=0.8, blur_x_heights=(0.3, 3), finish=grainy),
    "flush": _Recipe({"flush": 1}, fault_chance=0.08),
    "like_layout": _Recipe(fault_chance=0.9, fault_shares=faults.LIKE_LAYOUT, lone_chance=0),
}


def examples(corpus: Corpus, part: str, chunk: int) -> list[Example]:
    return _of_captures(corpus, part, chunk, captures.capture, _example)


def hard_examples(corpus: Corpus, part: str, chunk: int) -> list[Example]:
    """Sound pages that look spoilt, and plain faults where there is little text to show them."""
    return _of_captures(corpus, part, chunk, hard.capture, _hard_example)


def desk_examples(corpus: Corpus, part: str, chunk: int) -> list[Example]:
    """Sheets on white or cluttered desks, and side by side."""
    return _of_captures(corpus, part, chunk, hard.on_a_desk, _hard_example)


def prose_examples(corpus: Corpus, part: str, chunk: int) -> list[Example]:
    """Running text, under faults of about its paper's tone."""
    return _of_captures(corpus, part, chunk, hard.prose, _hard_example)


def letter_examples(corpus: Corpus, part: str, chunk: int) -> list[Example]:
    """A last line that is covered, or lies just beyond the frame."""
    return _of_captures(corpus, part, chunk, hard.letter, _hard_example)


def extreme_examples(corpus: Corpus, part: str, chunk: int) -> list[Example]:
    """Faint or grainy pages, crops with no margin, and faults that look like a page's layout."""
    return _of_captures(corpus, part, chunk, hard.extreme, _hard_example)


def patches(corpus: Corpus, part: str, chunk: int) -> list[Example]:
    """A fault fills little of a page, so patches teach faults at a fifth of the cost."""
    made = []
    for index in corpus.indices(chunk, _CAPTURES_A_CHUNK):
        rng = corpus.rng(part, index)
        taken = hard.with_much_print(corpus, rng)
        for _ in range(_FRAMES_A_CAPTURE):
            page, _ = frame(taken, rng, _HARD_PHOTOS if taken.photo else _HARD_SCANS)
            if rng.random() < 0.18:  # A close-up, whose large letters few whole pictures show.
                page = page.resized(log_uniform(rng, 1.3, 2.2))
            if page.size.min() >= _PATCH_PX:
                made += [_patch(corpus, page, rng) for _ in range(_PATCHES_A_FRAME)]
    return made


def _of_captures[Capture](
    corpus: Corpus,
    part: str,
    chunk: int,
    capture: Callable[[Corpus, Rng], Capture],
    example: Callable[[Corpus, Capture, Rng], Example],
) -> list[Example]:
    made = []
    for index in corpus.indices(chunk, _CAPTURES_A_CHUNK):
        rng = corpus.rng(part, index)
        taken = capture(corpus, rng)
        made += [example(corpus, taken, rng) for _ in range(_SCENES_A_CAPTURE)]
    return made


def _example(corpus: Corpus, capture: Scene, rng: Rng) -> Example:
    scene, far = frame(capture, rng)
    desk = None
    if scene.photo and scene.sheets and rng.random() < (0.85 if far else 0.3):
        scene, desk = captures.on_another_desk(corpus, scene, rng)
    scene = _without_facing_pages(scene)
    blur = log_uniform(rng, 0.08, 2) if rng.random() < 0.13 else 0
    # Some covers are lit and blurred with the page, and some are laid on the finished picture.
    finished = rng.random() < 0.4
    if finished:
        scene = exposed(blurred(scene, blur, rng) if blur else scene, rng)
    losses = Losses(scene)
    losses.cut()
    shown = scene.within_the_frame()
    count = rng.choice(4, p=[0.3, 0.57, 0.1, 0.03]) if scene.sheets != [] else 0
    for number in range(count if not losses.lost.any() or rng.random() < 0.3 else 0):
        on_text = len(shown.words) > 5 and rng.random() < (0.3 if number else 0.56)
        kind = faults.choose(scene, on_text, rng)
        if faults.suits(kind, scene, blur):
            largest = 1 if on_text and rng.random() < 0.2 else 0.42
            spoilt = replace(shown, pixels=scene.pixels)
            damage = faults.spoil(corpus, spoilt, kind, on_text, desk, rng, largest)
            scene = _suffer(scene, losses, damage, kind)
    if not finished:
        scene = exposed(blurred(scene, blur, rng) if blur else scene, rng)
    return _labelled(scene, losses)


def _patch(corpus: Corpus, page: Scene, rng: Rng) -> Example:
    kind, on_text = pick(rng, faults.IN_PATCHES), rng.random() < 0.65
    # A harmless twin needs room, which the outermost words have beside them.
    outermost = page.centres[np.argmax(page.centres @ rng.normal(size=2))]
    is_amid = on_text and rng.random() < 0.5
    centre = rng.normal(rng.choice(page.centres) if is_amid else outermost, _PATCH_PX / 5)
    start = (centre - _PATCH_PX / 2).clip(0, page.size - _PATCH_PX).round()
    scene = page.cropped(start, start + _PATCH_PX)
    losses = Losses(scene)
    losses.leave_out_rim()  # A patch's own edges cut through words.
    within = (np.abs(scene.centres - _PATCH_PX / 2) < 0.36 * _PATCH_PX).all(axis=1)
    if (
        within.sum() > on_text
        and faults.suits(kind, scene, 0)
        and (on_text or kind in faults.ALSO_BESIDE)
    ):
        aim = scene.keeping(within) if on_text else scene
        aim = hard.lone_words(aim) if on_text and not is_amid and kind in faults.SPOTS else aim
        damage = faults.spoil(corpus, aim, kind, on_text, None, rng, largest=0.3, is_patch=True)
        scene = _suffer(scene, losses, damage, kind)
    scene = exposed(scene, rng) if rng.random() < 0.5 else scene
    return _labelled(replace(scene, sheets=None), losses)


def _hard_example(corpus: Corpus, taken: tuple[Scene, str], rng: Rng) -> Example:
    capture, page_kind = taken
    recipe = _RECIPES.get(page_kind, _Recipe())
    scene, _ = frame(
        capture, rng, recipe.frames or (_HARD_PHOTOS if capture.photo else _HARD_SCANS)
    )
    losses = Losses(scene)
    if recipe.is_cluttered:
        scene = _suffer(scene, losses, desks.cluttered(corpus, scene, rng), "thing")
    if is_blurred := rng.random() < recipe.blur_chance:
        scene = blurred(scene, log_uniform(rng, *recipe.blur_x_heights), rng)
    scene = exposed(scene, rng) if rng.random() < 0.5 else scene
    losses.cut()
    shown = scene.within_the_frame()
    is_sound = len(shown.words) > 10 and not (losses.lost.any() or is_blurred)
    if is_sound and rng.random() < recipe.fault_chance:
        kind, on_text = pick(rng, recipe.fault_shares), rng.random() < 0.72
        kind = "finger" if kind in faults.CORNERS and not recipe.has_own_corners else kind
        is_aimed = on_text and kind not in (*faults.CORNERS, "light_streaks", "dropout")
        if is_aimed and rng.random() < recipe.lone_chance:
            shown = hard.lone_words(shown)
        if on_text or kind in faults.ALSO_BESIDE:
            damage = faults.spoil(corpus, shown, kind, on_text, None, rng, largest=0.3)
            scene = _suffer(scene, losses, damage, kind)
    return _labelled(recipe.finish(scene, rng), losses)


def _suffer(scene: Scene, losses: Losses, damage: Damage, kind: str) -> Scene:
    losses.hide(damage.hidden, faults.CAUSE[kind])
    losses.kinds.append(kind)
    return replace(scene, pixels=damage.pixels)


def _labelled(scene: Scene, losses: Losses) -> Example:
    seen = reduced(Pyramid(scene.pixels), tuple((scene.size / OVERSAMPLING).astype(int).tolist()))
    doubled = np.radians(2 * scene.angle_deg)
    cut = ["cut"] * bool((losses.cause == CAUSES.index("cut_off")).any())
    return Example(
        encode(seen, "jpeg", 96),
        seen.shape,
        zlib.compress(maps(scene, losses).astype(np.float16).tobytes(), 1),
        CONTENTS.index(scene.content),
        np.array([np.cos(doubled), np.sin(doubled)]) * bool(len(scene.words)),
        int(losses.lost.sum()),
        not (losses.lost.any() or losses.unsure.any()),
        min(1, losses.share),
        " ".join(cut + losses.kinds),
    )


def _without_facing_pages(scene: Scene) -> Scene:
    if len(scene.sheets or []) < 2:
        return scene
    shares = [((each >= 0) & (each <= scene.size)).all(axis=1).mean() for each in scene.sheets]
    minor = int(np.argmin(shares))
    if shares[minor] > _FACING_PAGE or max(shares) < 0.7:
        return scene
    outline = scene.sheets[minor].astype(np.float32)
    others = [cv2.pointPolygonTest(outline, centre.tolist(), False) < 0 for centre in scene.centres]
    return replace(scene.keeping(np.array(others, bool)), sheets=[scene.sheets[1 - minor]])
