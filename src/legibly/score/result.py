"""One page's result, with the one JSON form that Python, the command line and HTTP share."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Verdict = Literal["accept", "enhance", "recapture", "review", "blank"]


@dataclass(frozen=True)
class Defect:
    kind: str
    severity: float
    """From 0 to 1."""
    advice: str


@dataclass(frozen=True)
class Result:
    """Methods other than the default fill in `score` alone, on a scale of their own."""

    file: str | None = None
    page: int = 1
    method: str = "legibly"
    score: float | None = None
    """The share of the words that the engine is expected to read right."""
    interval: tuple[float, float] | None = None
    """Holds the true share for nine pages in ten."""
    score_enhanced: float | None = None
    interval_enhanced: tuple[float, float] | None = None
    verdict: Verdict | None = None
    reason: str | None = None
    """Why the verdict is `review`."""
    defects: tuple[Defect, ...] = ()
    """Worst first."""
    text_height_px: float | None = None
    skew_deg: float | None = None
    rotation_deg: int | None = None
    """The clockwise quarter turn that makes the page upright."""
    corners: tuple[tuple[float, float], ...] | None = None
    """The page's outline in pixels, clockwise; None for a scan."""
    readability: tuple[tuple[float | None, ...], ...] | None = None
    """Rows of equal cells over the image: how readable the text in each is; None without text."""
    engine: str | None = None
    model: str | None = None
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return {name: _listed(value) for name, value in asdict(self).items()}


def _listed(value: object) -> object:
    return [_listed(each) for each in value] if isinstance(value, tuple) else value
