import re
import socket
import threading
import time

import numpy as np
import pytest

PROTOCOL = """
version = 1
[phones.Pixel]
simulated = { width_px = 240, height_px = 320 }
[lights.day]
prompt = "daylight"
[motions.swipe]
speed_mm_s = 100
length_mm = 100
[[series]]
name = "main"
lights = ["day"]
poses = [[0, 0, 35], [10, 0, 35]]
motions = ["swipe"]
focus.Pixel.near = { cm = 20, level = 1 }
"""

ARM = """
version = 1
host = "127.0.0.1"
port = {port}
page_mm = [500, 0, 0]
workspace_min_mm = [300, -200, 250]
workspace_max_mm = [700, 200, 450]
speed_mm_s = 80
settle_s = 0
timeout_s = 5
"""


class MockFanuc:
    """The MAPPDK driver on loopback. Like the real one, it reads a move by fixed columns."""

    def __init__(self):
        self.place = [500.0, 0.0, 400.0, 180.0, 0.0, 0.0]
        self.moves, self.connections = [], 0
        self.can_reach = lambda target: True
        self.hang_at_move = self.stall_at_move = None
        self.slow_speed_mm_s = 100  # only moves at this speed take their real time
        self.is_moving = False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._serve, daemon=True).start()

    def close(self):
        self._listener.close()

    def _serve(self):
        while True:
            try:
                connection, _ = self._listener.accept()
                self.connections += 1
                with connection, connection.makefile() as lines:
                    connection.sendall(b"0:success")
                    for line in lines:
                        if line != "exit\n" and (reply := self._reply(line)):
                            connection.sendall(reply.encode())
            except OSError:
                return

    def _reply(self, line):
        if line == "curpos\n":
            values = zip("xyzwpr", self.place, strict=True)
            return "0:" + ",".join(f"{axis}={value:9.3f}" for axis, value in values)
        if not re.fullmatch(r"movep:\d{4}:\d{4}:000:1:6(:[+-]\d{6}\.\d{6}){6}\n", line):
            return "1:wrong-command"
        speed, target = int(line[6:10]), [float(line[24 + 15 * i :][:14]) for i in range(6)]
        self.moves.append((target, speed))
        if len(self.moves) == self.hang_at_move:
            return None
        if len(self.moves) == self.stall_at_move:
            return "0:success"
        if not self.can_reach(target):
            return "1:position-is-not-reachable"
        if speed == self.slow_speed_mm_s:
            self.is_moving = True
            time.sleep(np.linalg.norm(np.subtract(target, self.place)[:3]) / speed)
            self.is_moving = False
        self.place = target
        return "0:success"


@pytest.fixture
def fanuc():
    mock = MockFanuc()
    yield mock
    mock.close()


@pytest.fixture
def arm_file(tmp_path, fanuc):
    path = tmp_path / "arm.toml"
    path.write_text(ARM.format(port=fanuc.port))
    return path


@pytest.fixture
def protocol_file(tmp_path):
    """One phone, one light, and two poses with a sharp, a defocused and a moving shot each."""
    path = tmp_path / "protocol.toml"
    path.write_text(PROTOCOL)
    return path
