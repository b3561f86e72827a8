"""The socket protocol of a Fanuc controller that runs the MAPPDK driver of fanucpy 0.1.14.

Written from that driver's documented behaviour and tested against a mock, never a real arm.
"""

import re
import socket
from collections.abc import Sequence
from contextlib import suppress

from legibly.capture.rig import Obstacle, RigError

_POSITION = re.compile(",".join(rf"\s*{axis}=\s*([-+]?\d*\.?\d+)\s*" for axis in "xyzwpr"))
_PAUSE_S = 0.05  # replies have no terminator: one has ended when the line goes quiet
_ADVICE = (
    "Nothing was sent again, and the arm may still be moving. Check it from the pendant "
    "(ABORT ALL clears a hung move), then run the same command to go on."
)


class Controller:
    """One connection. After a lost or unclear reply it closes for good: it never reconnects."""

    def __init__(self, host: str, port: int, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        try:
            self._socket = socket.create_connection((host, port), min(timeout_s, 10))
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise RigError(
                f"cannot reach the arm at {host}, port {port}: {cause}. Is MAPPDK running?"
            ) from None
        if (greeting := self._exchange(None)) != "0:success":
            raise self._lost(f"{host} does not greet as the MAPPDK driver does: {greeting[:40]!r}")

    def position(self) -> list[float]:
        """X, Y, Z in millimetres and W, P, R in degrees."""
        reply = self._exchange("curpos")
        if not reply.startswith("0:") or not (found := _POSITION.fullmatch(reply[2:])):
            raise self._lost(f"the arm gave no position, but {reply[:80]!r}")
        return [float(value) for value in found.groups()]

    def move(self, target: Sequence[float], speed_mm_s: float, acceleration_percent: int) -> None:
        """Go in a straight line, and return on arrival."""
        reply = self._exchange(move_command(target, speed_mm_s, acceleration_percent))
        if reply == "1:position-is-not-reachable":
            x, y, z = target[:3]
            raise Obstacle(f"The arm cannot reach X {x:.0f}, Y {y:.0f}, Z {z:.0f} mm.")
        if not reply.startswith("0:"):
            raise self._lost(f"the arm answered a move with {reply[:80]!r}")

    def close(self) -> None:
        with suppress(OSError):
            self._socket.sendall(b"exit\n")
        self._socket.close()

    def _exchange(self, command: str | None) -> str:
        try:
            self._socket.settimeout(self._timeout_s)
            if command:
                self._socket.sendall(f"{command}\n".encode("ascii"))
            if not (reply := self._socket.recv(1024)):
                raise ConnectionResetError(0, "it closed the connection")
            self._socket.settimeout(_PAUSE_S)
            with suppress(TimeoutError):
                while (
                    len(reply) < 1024 and not _is_whole(reply) and (rest := self._socket.recv(1024))
                ):
                    reply += rest
        except TimeoutError:
            raise self._lost(f"the arm did not answer within {self._timeout_s:g} s") from None
        except OSError as error:
            raise self._lost(f"the arm was lost: {error.strerror}") from None
        return reply.decode("ascii", "replace").strip()

    def _lost(self, cause: str) -> RigError:
        self._socket.close()
        return RigError(f"{cause}. {_ADVICE}")


def _is_whole(reply: bytes) -> bool:
    return reply == b"0:success" or bool(re.search(rb"r=\s*[-+]?\d*\.\d{3}", reply))


def move_command(target: Sequence[float], speed_mm_s: float, acceleration_percent: int) -> str:
    """A linear move that stops exactly. The driver reads by column, so every width is fixed."""
    values = ":".join(f"{round(value, 6) + 0.0:+014.6f}" for value in target)
    return f"movep:{int(speed_mm_s):04}:{acceleration_percent:04}:000:1:6:{values}"
