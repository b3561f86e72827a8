"""A Fanuc arm as the positioner: its settings, its limits, and the moves that a plan needs."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy.spatial.transform import Rotation

from legibly.capture.fanuc import Controller
from legibly.capture.plan import Shot
from legibly.capture.protocol import Positive, Section, Speed
from legibly.capture.rig import Obstacle, Photo, RigError, ShotError
from legibly.dataset import Row
from legibly.errors import UsageError

_Millimetres = Annotated[float, Field(ge=-10_000, le=10_000)]
_Point = tuple[_Millimetres, _Millimetres, _Millimetres]

_FIRE_AT = 0.3  # of a sweep: up to speed, with the rest left for the shutter's lag
_ARRIVED_MM, _ARRIVED_DEG = 1.0, 0.5


class Mount(Section):
    """Where a phone's lens sits in the tool frame, whose +Z is the line of sight."""

    offset_mm: _Point = (0, 0, 0)
    turn_deg: float = 0
    """From the tool's +X to the picture's right, about +Z."""


class ArmSettings(Section):
    """Positions are in the driver's user frame, with Z up."""

    version: Literal[1]
    host: str = Field(min_length=1)
    port: int = Field(18735, ge=1, le=65535)
    page_mm: _Point
    """The middle of the page."""
    page_turn_deg: float = 0
    """From +X to the page's right, about +Z."""
    workspace_min_mm: _Point
    workspace_max_mm: _Point
    max_speed_mm_s: Speed = 100
    speed_mm_s: Speed = 50
    acceleration_percent: int = Field(20, ge=1, le=100)
    max_turn_deg: float = Field(30, gt=0, le=80)
    """How far the tool may be turned from looking straight down at the page."""
    settle_s: float = Field(1.0, ge=0, le=60)
    timeout_s: Positive = Field(60, le=3600)
    mounts: dict[str, Mount] = Field(default_factory=dict)


@dataclass(frozen=True)
class Move:
    target: tuple[float, ...]
    """X, Y, Z, W, P, R."""
    speed_mm_s: float


def moves_of(shot: Shot, settings: ArmSettings) -> list[Move]:
    """To the pose, and for a motion shot on to the start and the end of its sweep."""
    moves = [Move(_target(shot, settings), settings.speed_mm_s)]
    if motion := shot.motion:
        for side, speed in ((-0.5, settings.speed_mm_s), (0.5, motion.speed_mm_s)):
            moves.append(Move(_target(shot, settings, side * motion.length_mm), speed))
    return moves


def _desk(settings: ArmSettings) -> Rotation:
    return Rotation.from_euler("xyz", [180, 0, settings.page_turn_deg], degrees=True)


def _target(shot: Shot, settings: ArmSettings, along_mm: float = 0) -> tuple[float, ...]:
    mount = settings.mounts.get(shot.phone, Mount())
    camera = _desk(settings) * Rotation.from_matrix(shot.pose.rotation)
    tool = camera * Rotation.from_euler("z", -mount.turn_deg, degrees=True)
    heading = np.radians(shot.motion.direction_deg if shot.motion else 0)
    lens = np.add(settings.page_mm, _desk(settings).apply(shot.pose.position_mm))
    lens += camera.apply(along_mm * np.array([np.cos(heading), np.sin(heading), 0]))
    position = lens - tool.apply(np.array(mount.offset_mm))
    return *position.tolist(), *tool.as_euler("xyz", degrees=True).tolist()


def _turn_deg(place: Sequence[float], start: Rotation) -> float:
    turned = Rotation.from_euler("xyz", place[3:], degrees=True) * start.inv()
    return float(np.degrees(turned.magnitude()))


def _breaches(place: Sequence[float], settings: ArmSettings) -> Iterator[str]:
    limits = zip("XYZ", place, settings.workspace_min_mm, settings.workspace_max_mm, strict=False)
    for axis, value, low, high in limits:
        if not low <= value <= high:
            yield f"{axis} {value:.1f} mm is outside the workspace ({low:g} to {high:g})"
    turn_deg = min(
        _turn_deg(place, _desk(settings) * Rotation.from_euler("z", -mount.turn_deg, degrees=True))
        for mount in settings.mounts.values() or [Mount()]
    )
    if turn_deg > settings.max_turn_deg:
        yield f"a turn of {turn_deg:.0f} degrees is over max_turn_deg ({settings.max_turn_deg:g})"


def checked_moves(shots: Sequence[Shot], settings: ArmSettings) -> dict[Move, Shot]:
    """Each distinct move with the first shot that needs it. Refuses the plan at any breach.

    Moves are straight and the workspace is a box, so a path is inside if its ends are.
    """
    phones = {shot.phone for shot in shots}
    if (len(phones) > 1 or settings.mounts) and (unmounted := phones - set(settings.mounts)):
        raise UsageError(
            f"the arm's file needs [mounts.{min(unmounted)}], to say where that phone's lens is"
        )
    passes: dict[object, Shot] = {}
    for shot in shots:
        passes.setdefault((shot.phone, shot.pose, shot.motion), shot)
    moves: dict[Move, Shot] = {}
    for shot in passes.values():
        moves |= {move: shot for move in moves_of(shot, settings) if move not in moves}
    faults = []
    for move, shot in moves.items():
        breaches = list(_breaches(move.target, settings))
        if move.speed_mm_s > settings.max_speed_mm_s:
            limit = settings.max_speed_mm_s
            breaches.append(f"{move.speed_mm_s:g} mm/s is over max_speed_mm_s ({limit:g})")
        if shot.motion and shot.motion.length_mm / shot.motion.speed_mm_s > settings.timeout_s:
            breaches.append(f"the sweep takes longer than timeout_s ({settings.timeout_s:g})")
        faults += [f"{shot.file_name}: {breach}" for breach in breaches]
    if faults:
        count = f"the plan breaks the arm's limits in {len(faults)} places, so nothing was moved:"
        raise UsageError("\n  ".join([count, *faults[:5]]))
    return moves


class Arm:
    """Checks all of `shots` before it connects, and makes no move that was not checked."""

    def __init__(self, settings: ArmSettings, shots: Sequence[Shot]) -> None:
        self._settings = settings
        self._allowed = checked_moves(shots, settings)
        self._controller = Controller(settings.host, settings.port, settings.timeout_s)

    def close(self) -> None:
        self._controller.close()

    def move(self, shot: Shot) -> Row:
        place = self._come_to_rest(moves_of(shot, self._settings)[0])
        names = "x_mm", "y_mm", "z_mm", "w_deg", "p_deg", "r_deg"
        return {"positioner": "fanuc"} | {f"arm_{n}": v for n, v in zip(names, place, strict=True)}

    def sweep(self, shot: Shot, fire: Callable[[], Photo]) -> Photo:
        assert shot.motion
        _, start, end = moves_of(shot, self._settings)
        self._come_to_rest(start)

        def travel() -> float:
            self._send(end)
            return time.monotonic()

        # Leaving the block waits for the move, so a failed photo cannot start a second one.
        with ThreadPoolExecutor(1) as thread:
            began, moving = time.monotonic(), thread.submit(travel)
            wait([moving], _FIRE_AT * shot.motion.length_mm / end.speed_mm_s)
            try:
                fired, photo = time.monotonic(), None if moving.done() else fire()
            finally:
                ended = moving.result()  # the arm's fault outranks the camera's
                self._confirm_arrival(end)
        if photo is None or fired + photo.shutter_s > ended:
            raise ShotError(
                "The arm stopped before the photo was done, so it may not be blurred. "
                "A greater length_mm for this motion leaves more time."
            )
        timing = {"sweep_s": round(ended - began, 3), "fired_at_s": round(fired - began, 3)}
        return replace(photo, read_back=photo.read_back | timing)

    def _come_to_rest(self, move: Move) -> list[float]:
        if _has_arrived(place := self._controller.position(), move):
            return place
        # Somebody may have jogged the arm since its last move.
        if breach := next(_breaches(place, self._settings), None):
            raise Obstacle(f"Jog the arm over the page first. Where it stands, {breach}.")
        self._send(move)
        time.sleep(self._settings.settle_s)
        return self._confirm_arrival(move)

    def _confirm_arrival(self, move: Move) -> list[float]:
        """The driver reports success whenever its motion program returns, wherever the arm is."""
        if not _has_arrived(place := self._controller.position(), move):
            raise RigError(
                f"the arm stopped at {place}, away from its target. "
                "Check its frames and the driver's version."
            )
        return place

    def _send(self, move: Move) -> None:
        if move not in self._allowed:
            raise RigError("this move was not in the plan that was checked")
        self._controller.move(move.target, move.speed_mm_s, self._settings.acceleration_percent)


def _has_arrived(place: Sequence[float], move: Move) -> bool:
    wanted = Rotation.from_euler("xyz", move.target[3:], degrees=True)
    off_mm = math.dist(place[:3], move.target[:3])
    return bool(off_mm <= _ARRIVED_MM) and _turn_deg(place, wanted) <= _ARRIVED_DEG
