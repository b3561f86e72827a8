"""The names of what `enhance` can do."""

from enum import StrEnum


class Step(StrEnum):
    """In the order in which they are reported."""

    TURN = "turn"
    CROP = "crop"
    DESKEW = "deskew"
    PERSPECTIVE = "perspective"
    STRAIGHTEN = "straighten"
    RESCALE = "rescale"
    INVERT = "invert"
    LIGHTING = "lighting"
    CONTRAST = "contrast"
    SHARPEN = "sharpen"
