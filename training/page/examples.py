"""The page network's examples: what it is shown, and the maps that it should give."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from legibly.degrade.covers import shape_mask
from legibly.image import Pixels, encode
from legibly.networks.crops import Pyramid
from legibly.networks.page import CAUSES, CELL_PX, CONTENTS, TEXT_BANDS, reduced
from training.chance import Array, Rng, log_uniform, pick
from training.corpus import Corpus
from training.page import captures, faults, hard
from training.page.framing import OVERSAMPLING, frame
from training.page.scene import Scene

MAPS = ("sheet", "seam", "text", "log_height", "cos", "sin", "light_on_dark", "missing", "cause")
_CAPTURES_A_CHUNK, _SCENES_A_CAPTURE = 100, 6
_CELL = round(CELL_PX * OVERSAMPLING)
_HARD_PHOTOS = {"whole": 42, "far": 8, "no_margin": 15, "foot": 27, "cut": 8}
_HARD_SCANS = {"exact": 72, "whole": 8, "no_margin": 12, "tight": 4, "cut": 4}
_A_LETTER = 0.6  # of a dense band's height, squared
_FACING_PAGE = 0.45  # A sheet of which less shows, beside a whole one, is not the subject.


@dataclass(frozen=True)
class Example:
    file: bytes
    shape: tuple[int, int]
    packed_maps: bytes
    content: int
    direction: Array
    """The cosine and sine of twice the page's angle; zeros without text."""
    sheet_known: bool
    words_missing: int
    words_touched: int
    """Grazed by a fault, and so neither whole nor missing."""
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
    has_own_corners: bool = True


_RECIPES = {
    "clutter": _Recipe({"far": 1}, is_cluttered=True),
    "several": _Recipe({"whole": 4, "far": 1}, has_own_corners=False),
    "letter": _Recipe(fault_chance=0.8),
    "prose": _Recipe(fault_chance=0.8, fault_shares=faults.IN_PROSE),
}


def examples(corpus: Corpus, part: str, chunk: int) -> list[Example]:
    return _of_captures(corpus, part, chunk, captures.capture, _example)


def crowded_examples(corpus: Corpus, part: str, chunk: int) -> list[Example]:
    """Full, sharp pages with several subtle faults each, which are too rare in `examples`."""
    return _of_captures(corpus, part, chunk, captures.full_page, _crowded_example)


def hard_examples(corpus: Corpus, part: str, chunk: int) -> list[Example]:
    """Sound pages that look spoilt, and plain faults where there is little text to show them."""
    return _of_captures(corpus, part, chunk, hard.capture, _hard_example)


def prose_examples(corpus: Corpus, part: str, chunk: int) -> list[Example]:
    """Running text, under faults of about its paper's tone."""
    return _of_captures(corpus, part, chunk, hard.prose, _hard_example)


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


class _Losses:
    """Which words are gone, and where each cause has taken them."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.numbers = scene, scene.word_numbers()
        self.lost, self.touched = np.zeros((2, len(scene.words)), bool)
        self.hidden = np.zeros(scene.pixels.shape, bool)
        self.cause = np.full(np.array(scene.pixels.shape) // _CELL, -1)
        self.share = 0.0

    def cut(self) -> None:
        scene, heights = self.scene, self.scene.heights
        ends = scene.words[:, :2]
        beyond = np.maximum(-ends, ends - scene.size).max(axis=2)
        sideways = np.abs(ends[:, 1] - ends[:, 0]).argmax(axis=1)
        across = np.take_along_axis(scene.centres, 1 - sideways[:, None], 1)[:, 0]
        depth = np.minimum(across, scene.size[1 - sideways] - across)
        # A letter of a word's length, or half of its height.
        lost = (beyond.max(axis=1) > 0.6 * heights) | (depth < 0)
        self.lost |= lost
        self.touched |= (beyond.max(axis=1) > 0.2 * heights) | (depth < 0.4 * heights)
        self.share += float(np.mean(beyond > 0)) if len(ends) else 0
        worst = ends[lost, beyond[lost].argmax(axis=1)].clip(0, scene.size - 1)
        self._mark(worst[:, ::-1].astype(int).T // _CELL, "cut_off")

    def hide(self, mask: Pixels, cause: str) -> None:
        under = (mask > 127) & (self.numbers > 0)
        areas = np.bincount(self.numbers[under], minlength=len(self.lost) + 1)[1:]
        letter = (0.2 if cause == "streak" else _A_LETTER) * self.scene.heights**2
        lost = areas > letter
        self.lost |= lost
        self.touched |= areas > 0.15 * letter
        self.share += np.count_nonzero(under & ~self.hidden) / max(
            1, np.count_nonzero(self.numbers)
        )
        self.hidden |= mask > 127
        y, x = np.nonzero(under)
        taken = lost[self.numbers[y, x] - 1]
        self._mark(np.array([y[taken], x[taken]]) // _CELL, cause)

    def _mark(self, cells: np.ndarray, cause: str) -> None:
        marked = np.zeros(self.cause.shape, np.uint8)
        marked[*cells] = 1
        self.cause[cv2.dilate(marked, np.ones((3, 3), np.uint8)) > 0] = CAUSES.index(cause)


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
        scene = faults.exposed(faults.blurred(scene, blur, rng) if blur else scene, rng)
    losses, kinds = _Losses(scene), []
    losses.cut()
    shown = scene.keeping(((scene.centres > 0) & (scene.centres < scene.size)).all(axis=1))
    count = rng.choice(4, p=[0.3, 0.57, 0.1, 0.03]) if scene.sheets != [] else 0
    for number in range(count if not losses.lost.any() or rng.random() < 0.3 else 0):
        on_text = len(shown.words) > 5 and rng.random() < (0.3 if number else 0.56)
        kind = faults.choose(scene, on_text, rng)
        if faults.suits(kind, scene, blur):
            largest = 1 if on_text and rng.random() < 0.2 else 0.42
            spoilt = replace(shown, pixels=scene.pixels)
            damage = faults.spoil(corpus, spoilt, kind, on_text, desk, rng, largest)
            scene = replace(scene, pixels=damage.pixels)
            losses.hide(damage.hidden, faults.CAUSE[kind])
            kinds.append(kind)
    if not finished:
        scene = faults.exposed(faults.blurred(scene, blur, rng) if blur else scene, rng)
    return _labelled(scene, losses, kinds)


def _crowded_example(corpus: Corpus, capture: Scene, rng: Rng) -> Example:
    scene = _without_facing_pages(frame(capture, rng)[0])
    scene = faults.exposed(scene, rng) if rng.random() < 0.4 else scene
    losses, kinds = _Losses(scene), []
    losses.cut()
    within = ((scene.centres > 0) & (scene.centres < scene.size)).all(axis=1)
    count, share_on_text = rng.choice([0, 1, 3, 4, 5], p=[0.1, 0.15, 0.3, 0.25, 0.2]), 0.8
    if rng.random() < 0.17:
        count, share_on_text = min(count, 2), 0
    for _ in range(count):
        shown = scene.keeping(within & ~losses.lost)
        if len(shown.words) > 20:
            kind, on_text = pick(rng, faults.SUBTLE), rng.random() < share_on_text
            if on_text or kind in faults.ALSO_BESIDE:
                damage = faults.spoil(corpus, shown, kind, on_text, None, rng, largest=0.24)
                scene = replace(scene, pixels=damage.pixels)
                losses.hide(damage.hidden, faults.CAUSE[kind])
                kinds.append(kind)
    return _labelled(scene, losses, kinds)


def _hard_example(corpus: Corpus, taken: tuple[Scene, str], rng: Rng) -> Example:
    capture, page_kind = taken
    recipe = _RECIPES.get(page_kind, _Recipe())
    scene, _ = frame(
        capture, rng, recipe.frames or (_HARD_PHOTOS if capture.photo else _HARD_SCANS)
    )
    if recipe.is_cluttered:
        scene = hard.on_a_cluttered_desk(corpus, scene, rng)
    scene = faults.exposed(scene, rng) if rng.random() < 0.5 else scene
    losses, kinds = _Losses(scene), []
    losses.cut()
    shown = scene.keeping(((scene.centres > 0) & (scene.centres < scene.size)).all(axis=1))
    if len(shown.words) > 10 and not losses.lost.any() and rng.random() < recipe.fault_chance:
        kind, on_text = pick(rng, recipe.fault_shares), rng.random() < 0.72
        kind = "finger" if kind in faults.CORNERS and not recipe.has_own_corners else kind
        is_aimed = on_text and kind not in (*faults.CORNERS, "light_streaks", "dropout")
        if is_aimed and rng.random() < 0.6:
            shown = hard.lone_words(shown)
        if on_text or kind in faults.ALSO_BESIDE:
            damage = faults.spoil(corpus, shown, kind, on_text, None, rng, largest=0.3)
            scene = replace(scene, pixels=damage.pixels)
            losses.hide(damage.hidden, faults.CAUSE[kind])
            kinds.append(kind)
    return _labelled(scene, losses, kinds)


def _labelled(scene: Scene, losses: _Losses, kinds: list[str]) -> Example:
    seen = reduced(Pyramid(scene.pixels), tuple((scene.size / OVERSAMPLING).astype(int).tolist()))
    doubled = np.radians(2 * scene.angle_deg)
    cut = ["cut"] * bool((losses.cause == CAUSES.index("cut_off")).any())
    return Example(
        encode(seen, "jpeg", 96),
        seen.shape,
        zlib.compress(_maps(scene, losses).astype(np.float16).tobytes(), 1),
        CONTENTS.index(scene.content),
        np.array([np.cos(doubled), np.sin(doubled)]) * bool(len(scene.words)),
        scene.sheets is not None,
        int(losses.lost.sum()),
        int((losses.touched & ~losses.lost).sum()),
        min(1, losses.share),
        " ".join(cut + kinds),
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


def _cells(plane: np.ndarray) -> Array:
    """The mean of each cell."""
    scale = 1 / _CELL
    return cv2.resize(plane, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).astype(
        np.float32
    )


def _maps(scene: Scene, losses: _Losses) -> Array:
    shape, nothing = scene.pixels.shape, np.zeros(losses.cause.shape, np.float32)
    sheets = [shape_mask(shape, outline) for outline in scene.sheets or []]
    sheet = (
        nothing + 1
        if scene.edgeless
        else _cells(np.max(sheets, axis=0)) / 255
        if sheets
        else nothing
    )
    seam = nothing
    if len(sheets) == 2:
        lower, upper = cv2.subtract(*sheets), sheets[1]
        near = [cv2.dilate(each, np.ones((_CELL + 7,) * 2, np.uint8)) for each in (lower, upper)]
        seam = _cells(cv2.min(*near)) / 255

    numbers = scene.word_numbers(TEXT_BANDS)
    numbers[losses.hidden] = 0
    text = _cells((numbers > 0) * np.uint8(255)) / 255
    # The traits of any word that reaches into the cell, or into its neighbour.
    word = numbers.reshape(len(text), _CELL, -1, _CELL).max(axis=1).max(axis=2)
    word = np.where(word > 0, word, cv2.dilate(word, np.ones((3, 3), np.uint8)))
    run, rise = (scene.words[:, 1] - scene.words[:, 0]).T
    doubled = 2 * np.arctan2(rise, run)
    traits = (
        np.log(scene.heights.clip(min=1) / OVERSAMPLING),
        np.cos(doubled),
        np.sin(doubled),
        scene.light_on_dark,
    )
    traits = np.pad(np.array(traits, np.float32), [(0, 0), (1, 0)])[:, word]
    return np.stack([sheet, seam, text, *traits, losses.cause >= 0, losses.cause])
