"""The reader: a tiny line recogniser that says what each crop shows, and how well."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from legibly.networks.crops import Floats, Places, Pyramid, cut
from legibly.networks.runtime import run

MARKS = ("print", "handwriting", "none")
SIDES = ("upright", "upside_down", "mirrored")
SCRIPTS = ("Latin", "Cyrillic", "Greek", "Han", "Hangul", "Arabic", "Hebrew", "Devanagari", "Thai")
FAULTS = (
    *("focus_blur", "motion_blur", "small_text", "noise"),
    *("compression", "bleed_through", "faint", "glare"),
)


@dataclass(frozen=True)
class Reading:
    """One row a crop. Chances have a column for each of their names."""

    crops: Floats
    places: Places
    """Corrected by what the reader saw."""
    marks: Floats
    sides: Floats
    scripts: Floats
    faults: Floats
    """Strengths on the scale of `legibly.degrade`."""
    legible: Floats
    """The share of the words that the best reader can make out."""
    ease: Floats
    """The share that Tesseract, the least able reader, would make out once it had found them."""
    summary: Floats
    """What the heads are given."""
    features: Floats
    """The inner layer that all of this comes from."""

    @property
    def is_text(self) -> Floats:
        return np.asarray(1 - self.mark("none"))

    def mark(self, name: str) -> Floats:
        return self.marks[:, MARKS.index(name)]

    def fault(self, kind: str) -> Floats:
        return self.faults[:, FAULTS.index(kind)]

    def side(self, name: str) -> Floats:
        return self.sides[:, SIDES.index(name)]

    def __getitem__(self, chosen: Floats | slice) -> Self:
        return replace(self, **{name: values[chosen] for name, values in vars(self).items()})

    def followed_by(self, other: Self) -> Self:
        arrays = {
            name: np.concatenate([values, vars(other)[name]])
            for name, values in vars(self).items()
            if name != "places"
        }
        return replace(self, places=self.places.followed_by(other.places), **arrays)


def read(page: Pyramid, places: Places) -> Reading:
    """Read the line nearest each of `places`, of which there is at least one."""
    crops, places = cut(page, places)
    out = run("reader", crops=crops, heights=places.height)
    height, angle = places.height * out.pop("size"), places.angle_deg + out.pop("turn_deg")
    return Reading(crops, replace(places, height=height, angle_deg=angle), **out)
