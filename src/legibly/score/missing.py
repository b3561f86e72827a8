"""Where words are hidden or cut off, from the page network's map."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from legibly.networks.page import CAUSES, PageMaps
from legibly.networks.runtime import threshold
from legibly.score.result import Box

Mask = NDArray[np.bool_]

_EXTENT = 0.4  # A patch reaches as far as its cells have this share of the alarm's threshold.


@dataclass(frozen=True)
class Missing:
    cells: Mask
    chance: float
    """That any word is missing."""
    share: float
    """Of the text; 0 without an alarm."""
    boxes: dict[str, list[Box]]
    """By cause, the surest first."""

    @property
    def is_sure(self) -> bool:
        return self.chance >= threshold("surely_missing")


def find_missing(maps: PageMaps, region: Mask | None = None) -> Missing:
    """On the whole page, or as far as it touches the cells of `region`.

    A cut counts anywhere: the region is then placed on a part of the sheet, and misses its field.
    """
    alarm = threshold("missing")
    if (chance := float(maps.missing.max())) < alarm:
        return Missing(np.zeros(maps.missing.shape, bool), chance, 0, {})
    _, patches = cv2.connectedComponents((maps.missing > _EXTENT * alarm).view(np.uint8))
    raised = (patches == each for each in np.unique(patches[maps.missing >= alarm]))
    boxes: dict[str, list[Box]] = {}
    cells = np.zeros(patches.shape, bool)
    for patch in sorted(raised, key=lambda at: -maps.missing[at].max()):
        cause = CAUSES[(maps.causes[:, patch] @ maps.missing[patch]).argmax()]
        if not (region is None or cause == "cut_off" or patch[region].any()):
            continue
        cells |= patch
        left, top, width, height = cv2.boundingRect(patch.view(np.uint8))
        edges = np.array([(left, top), (left + width, top + height)]) * maps.cell
        boxes.setdefault(cause, []).append(tuple(edges.round().astype(int).ravel().tolist()))
    share = maps.missing_share if region is None else float(np.mean((maps.missing * cells)[region]))
    return Missing(cells, float(maps.missing.max(initial=0, where=cells)), share, boxes)
