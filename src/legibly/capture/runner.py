"""The one runner: move, focus, fire, check and store each shot, whatever the rig."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import cv2

from legibly import batch
from legibly.capture.album import Album
from legibly.capture.plan import Shot
from legibly.capture.rig import Obstacle, Operator, Retake, Rig, ShotError, Stop
from legibly.dataset import Row
from legibly.errors import InputError
from legibly.image import encode, image_format, read_image

ATTEMPTS = 3
AGAIN, SKIP, SKIP_ALL = "Try again", "Skip", "Skip all like it"

_SMALLEST_PX = 64
_FLATTEST_LEVELS = 2.0  # the spread of grey, after averaging noise away, of a covered lens
_FOCUS_FAULTS = {
    "unavailable": "does not let a web page set its focus",
    "clamped": "cannot focus at the distance that the protocol asks for",
}


@dataclass(frozen=True)
class Outcome:
    shot: Shot
    error: str | None = None


def run(
    plan: Sequence[Shot], pending: Sequence[Shot], rig: Rig, album: Album, jobs: int | None = None
) -> Iterator[Outcome]:
    """Take the `pending` shots of `plan` into `album`, whose table is written however this ends."""
    try:
        if rig.operator:
            yield from _Session(rig, rig.operator, album).run(plan, pending)
            return
        for shot, taken in batch.run(partial(take, rig), pending, jobs=jobs):
            if isinstance(taken, batch.Failure):
                yield Outcome(shot, taken.message)
            else:
                album.add(shot, *taken)
                yield Outcome(shot)
    finally:
        album.write_table()


def take(rig: Rig, shot: Shot) -> tuple[bytes, Row]:
    """One shot as a JPEG, with what the rig read back. Passing faults are tried again."""
    for attempt in range(1, ATTEMPTS):
        try:
            return _attempt(rig, shot, attempt)
        except Obstacle:
            raise
        except ShotError:
            continue
    return _attempt(rig, shot, ATTEMPTS)


def _attempt(rig: Rig, shot: Shot, attempt: int) -> tuple[bytes, Row]:
    camera = rig.cameras[shot.phone]
    camera.check()
    read_back = rig.positioner.move(shot) | camera.focus(shot)
    fire = partial(camera.fire, shot)
    photo = rig.positioner.sweep(shot, fire) if shot.motion else fire()
    jpeg, facts = _checked(photo.data)
    if read_back.get("focus_control") in _FOCUS_FAULTS:
        facts |= {"distortion": None, "level": None}  # the blur is not the one that was planned
    return jpeg, read_back | photo.read_back | facts | {"attempts": attempt}


def _checked(data: bytes) -> tuple[bytes, Row]:
    """Refuse what is not a whole picture of something. A camera's own JPEG is kept as it is."""
    format = str(image_format(data)).lower()
    try:
        pixels = read_image(data, grey=format == "jpeg")
    except InputError as error:
        raise ShotError(f"The photo did not arrive whole ({error}).") from None
    height, width = pixels.shape[:2]
    if min(height, width) < _SMALLEST_PX:
        raise ShotError(f"The photo is only {width} by {height} pixels.")
    coarse = cv2.resize(pixels[::4, ::4], (16, 16), interpolation=cv2.INTER_AREA)
    if coarse.std(axis=(0, 1)).max() < _FLATTEST_LEVELS:
        raise ShotError("The photo shows nothing. Is the lens covered, or the room dark?")
    jpeg = data if format == "jpeg" else encode(pixels, "jpeg", 98)
    return jpeg, {"width_px": width, "height_px": height, "received_format": format}


class _Session:
    """A run with an operator, who changes paper and light and decides about failed shots."""

    def __init__(self, rig: Rig, operator: Operator, album: Album) -> None:
        self._rig, self._operator, self._album = rig, operator, album
        self._on_desk: Shot | None = None
        self._skipped_errors: set[str] = set()
        self._told: set[str] = set()

    def run(self, plan: Sequence[Shot], pending: Sequence[Shot]) -> Iterator[Outcome]:
        by_name, queue = {shot.file_name: shot for shot in plan}, deque(pending)
        while True:
            try:
                if not queue:
                    self._operator.ask("That was the last shot. Retake any, or finish.", ["Finish"])
                    return
                shot = queue[0]
                self._operator.begin(shot, len(plan) - len(queue), len(plan))
                self._set_up(shot)
                error, notice = self._take(shot)
                queue.popleft()
                yield Outcome(shot, error)
                if notice and notice not in self._told:
                    self._told.add(notice)
                    self._operator.ask(notice, ["Go on"])
            except Retake as retake:
                if by_name[retake.file_name] not in queue:
                    queue.appendleft(by_name[retake.file_name])
                self._on_desk = None  # the operator may be halfway through a change
            except Stop:
                return

    def _set_up(self, shot: Shot) -> None:
        before, steps = self._on_desk, []
        if before is None or before.document != shot.document:
            kind = f" ({label})" if (label := shot.source or shot.category) else ""
            steps.append(f"Lay document {shot.document}{kind} on the desk.")
        if before is None or before.light != shot.light:
            steps.append(f"Set light {shot.light}: {shot.lighting.prompt}.")
        if steps:
            self._operator.ask(" ".join(steps))
        self._on_desk = shot

    def _take(self, shot: Shot) -> tuple[str | None, str | None]:
        """Why the shot was skipped, if it was, and what the operator should know about it."""
        while True:
            try:
                jpeg, read_back = take(self._rig, shot)
                break
            except ShotError as error:
                if str(error) in self._skipped_errors:
                    return str(error), None
                choice = self._operator.ask(str(error), [AGAIN, SKIP, SKIP_ALL])
                if choice == SKIP_ALL:
                    self._skipped_errors.add(str(error))
                if choice != AGAIN:
                    return str(error), None
        self._album.add(shot, jpeg, read_back)
        self._operator.show(shot.file_name)
        fault = _FOCUS_FAULTS.get(read_back.get("focus_control", ""))
        return None, fault and (
            f"{shot.phone} {fault}. Its shots are kept, with that noted under focus_control, "
            "and those that it affects get no distortion or level."
        )
