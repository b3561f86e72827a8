"""What the runner's thread and the pages share: one prompt, and one order for each phone."""

import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from legibly.capture.plan import Shot
from legibly.capture.rig import Obstacle, Photo, Retake, ShotError, Stop
from legibly.dataset import Row
from legibly.errors import LegiblyError

POLL_S = 1.0
"""A page's request for news is answered after this long at most, and so doubles as a pulse."""

_GONE_S = 4.0
_ORDER_S = 60.0  # a 13 MP photo on a poor network
_PHOTOS_SHOWN = 8


class Conflict(LegiblyError):
    """A page acted on something that is no longer so."""


class Station:
    """The operator, as the runner sees it. Everything here is guarded by `changed`.

    With `handheld`, phones show the prompts too. On an arm they do not: an answer starts a move,
    and whoever taps the phone stands within reach.
    """

    def __init__(self, folder: Path, phones: Sequence[str], handheld: bool) -> None:
        self.folder, self.handheld = folder, handheld
        self.phones = {name: Phone(name, self) for name in phones}
        self.changed = threading.Condition()
        self.questions = 0
        self._ending: str | None = None
        self._version = secrets.randbits(40)  # so that a page left open notices a new run
        self._progress: Row = {"done": 0, "total": 0, "shot": None}
        self._prompt: Row | None = None
        self._answer = ""
        self._requests: deque[Stop | Retake] = deque()
        self._photos: dict[int, str] = {}

    def ask(self, text: str, choices: Sequence[str] = ("Done",)) -> str:
        with self.changed:
            self.questions += 1
            self._prompt = {"id": self.announce(), "text": text, "choices": list(choices)}
            self.wait_until(lambda: self._prompt is None or bool(self._requests))
            self._prompt = None
            self.announce()
            if self._requests:
                raise self._requests.popleft()
            return self._answer

    def begin(self, shot: Shot, done: int, total: int) -> None:
        with self.changed:
            self._progress = {"done": done, "total": total, "shot": shot.row()}
            self.announce()
            if self._requests:
                raise self._requests.popleft()

    def show(self, file_name: str) -> None:
        with self.changed:
            others = [item for item in self._photos.items() if item[1] != file_name]
            self._photos = dict([(self.announce(), file_name), *others][:_PHOTOS_SHOWN])
            self._progress = self._progress | {"done": self._progress["done"] + 1}

    def finish(self, ending: str) -> None:
        """Tell the pages, and give them a moment to hear it before the server goes."""
        with self.changed:
            self._ending, self._prompt = ending, None
            self.announce()
        time.sleep(POLL_S / 3)

    def announce(self) -> int:
        """Wake whoever waits. Gives a number that was never given before."""
        self._version += 1
        self.changed.notify_all()
        return self._version

    def wait_until(self, condition: Callable[[], bool]) -> None:
        # In short waits, because a phone goes silent unannounced and Ctrl-C must get through.
        while not self.changed.wait_for(condition, POLL_S / 4):
            pass

    def news(self, seen: int, phone: "Phone | None" = None) -> Row:
        """The state that a page shows, as soon as it differs from version `seen`."""
        with self.changed:
            self.changed.wait_for(lambda: self._version != seen, POLL_S)
            news = {"version": self._version, "ending": self._ending, **self._progress}
            news["prompt"] = self._prompt if self.handheld or not phone else None
            if phone:
                return news | {"name": phone.name, "order": phone.order}
            return news | {
                "has_arm": not self.handheld,
                "phones": {name: each.is_there() for name, each in self.phones.items()},
                "photos": [{"id": key, "file_name": name} for key, name in self._photos.items()],
            }

    def answer(self, prompt: int, choice: str) -> None:
        """A second tap must not answer the next prompt, so each answer names its own."""
        with self.changed:
            if not self._prompt or self._prompt["id"] != prompt:
                raise Conflict("that prompt has been answered already")
            if choice not in self._prompt["choices"]:
                raise Conflict("that is not one of the choices")
            self._prompt, self._answer = None, choice
            self.announce()

    def request(self, wish: Stop | Retake) -> None:
        """The runner hears of it at its next prompt or shot."""
        with self.changed:
            self._requests.insert(0 if isinstance(wish, Stop) else len(self._requests), wish)
            self.announce()

    def photo_name(self, key: int) -> str:
        if (name := self._photos.get(key)) is None:
            raise Conflict("that photo is no longer shown. Use --retake for older ones")
        return name


class Phone:
    """A browser as a camera. The page that opened the link last is the one that counts."""

    def __init__(self, name: str, station: Station) -> None:
        self.name, self._station = name, station
        self.order: Row | None = None
        self._reply: tuple[Row, bytes] | None = None
        self._pages: list[str] = []
        self._focused_page = ""
        self._heard = float("-inf")

    def is_there(self) -> bool:
        return time.monotonic() - self._heard < _GONE_S

    def check(self) -> None:
        with self._station.changed:
            if not self.is_there():
                raise Obstacle(
                    f"{self.name} is not connected. Open its link and keep the page in front."
                )
            self._focused_page = self._pages[-1]

    def focus(self, shot: Shot) -> Row:
        metres = shot.focus.cm / 100 if shot.focus else shot.pose.distance_mm / 1000
        return self._obey({"action": "focus", "distance_m": metres, "automatic": not shot.focus})[0]

    def fire(self, shot: Shot) -> Photo:
        report, data = self._obey({"action": "fire"})
        return Photo(data, report, report.get("shutter_s", 0.0))

    def _obey(self, order: dict[str, Any]) -> tuple[Row, bytes]:
        def is_lost() -> bool:  # a page that was reloaded has lost its focus too
            return not self.is_there() or self._pages[-1] != self._focused_page

        deadline = time.monotonic() + _ORDER_S
        with self._station.changed:
            self.order, self._reply = order | {"id": self._station.announce()}, None
            self._station.wait_until(
                lambda: self._reply is not None or is_lost() or time.monotonic() > deadline
            )
            reply, self.order = self._reply, None
        if reply is None:
            raise ShotError(f"{self.name} stopped answering.")
        if error := reply[0].get("error"):
            raise ShotError(f"{self.name} failed: {error}")
        return reply

    def hear(self, page: str) -> None:
        with self._station.changed:
            if page not in self._pages:
                self._pages.append(page)
                self.order = None  # it was meant for the page before
                self._station.announce()
            if page != self._pages[-1]:
                raise Conflict("This link was opened somewhere else. Reload to take it back.")
            self._heard = time.monotonic()

    def reply(self, order: int, report: Row, data: bytes) -> None:
        """A late photo must not pass for the next one, so each reply names its order."""
        with self._station.changed:
            if not self.order or self.order["id"] != order:
                raise Conflict("that order has lapsed")
            self._reply, self._heard = (report, data), time.monotonic()
            self._station.announce()
