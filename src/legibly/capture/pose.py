"""Where a camera stands, for the simulator and the real rig alike.

Desk coordinates are millimetres from the middle of the page: x to its right, y to its foot and
z down into the desk. The camera's own axes are the picture's right, down and forward.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray


class Settings:
    """Keeps plain Python numbers: one NumPy double would turn whole pictures into doubles."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, _plain(value))


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | list | tuple):
        return tuple(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value


@dataclass(frozen=True)
class Pose(Settings):
    """A camera `distance_mm` away from the point `aim_mm` of the desk, looking at it."""

    distance_mm: float = 350.0
    yaw_deg: float = 0.0
    """About the page's y axis (the paper's longitudinal angle); positive stands on the left."""
    pitch_deg: float = 0.0
    """About the page's x axis (the paper's lateral angle); positive stands toward the foot."""
    roll_deg: float = 0.0
    """About the line of sight; positive turns the page anticlockwise in the picture."""
    aim_mm: tuple[float, float] = (0.0, 0.0)

    @property
    def rotation(self) -> NDArray[np.float64]:
        """The camera's axes as columns, in desk coordinates."""
        turns = np.diag(np.radians([self.pitch_deg, self.yaw_deg, self.roll_deg]))
        pitch, yaw, roll = (np.asarray(cv2.Rodrigues(turn)[0], np.float64) for turn in turns)
        return yaw @ pitch @ roll

    @property
    def position_mm(self) -> NDArray[np.float64]:
        return np.asarray([*self.aim_mm, 0.0] - self.distance_mm * self.rotation[:, 2])
