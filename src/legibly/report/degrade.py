"""The contact sheet of a degraded dataset: a row a distortion, a column a level."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from legibly.degrade.paper import ink_of
from legibly.image import read_image, shrink
from legibly.report.html import render, thumbnail_uri

CONTACT_SHEET = "contact-sheet.html"
_MOST_IMAGES = 120  # Pages are added until the sheet holds this many.
_DETAIL_X_HEIGHTS = 14, 18  # Down and across.
_NOT_PARAMETERS = {
    *("file_name", "document", "reference", "transcription", "source", "category", "language"),
    *("distortion", "level", "strength", "defect", "x_height_px"),
}

Row = Mapping[str, Any]
Window = tuple[slice, slice]


def contact_sheet(rows: Sequence[Row], root: Path, jobs: int | None = None) -> str:
    """Each image as a whole and in detail. The detail is the same spot at every level."""
    pages = [list(group) for _, group in groupby(rows, lambda row: row["reference"])]
    shown = [
        page for page in pages[: max(1, _MOST_IMAGES // len(pages[0]))] if not page[0]["level"]
    ]
    tasks = [
        (row, window) for page in shown for window in [_busiest(root, page[0])] for row in page
    ]
    # Threads start at once, and decoding releases the GIL.
    with ThreadPoolExecutor(jobs or min(4, os.cpu_count() or 1)) as pool:
        cells = {cell["file_name"]: cell for cell in pool.map(partial(_cell, root), tasks)}
    sections = [
        {
            "name": clean["reference"].removesuffix("_clean.png"),
            "strips": {
                name: [cells[row["file_name"]] for row in (clean, *strip)]
                for name, strip in groupby(degraded, lambda row: row["distortion"])
            },
        }
        for clean, *degraded in shown
    ]
    return render("degrade.html", sections=sections, pages=len(pages), images=len(rows))


def _busiest(root: Path, clean: Row) -> Window:
    """The window with the most edges of ink."""
    grey, x_height_px = read_image(root / clean["file_name"], grey=True), clean["x_height_px"]
    edges = cv2.Canny(shrink(ink_of(grey, x_height_px), 1000), 40, 80)
    scale = max(grey.shape) / max(edges.shape)
    size = [round(count * x_height_px) for count in _DETAIL_X_HEIGHTS]
    reach = [max(1, round(side / scale)) for side in size[::-1]]
    density = cv2.boxFilter(edges, cv2.CV_32F, reach, borderType=cv2.BORDER_CONSTANT)
    centre = np.unravel_index(density.argmax(), density.shape)
    top, left = (
        max(0, round(at * scale - side / 2)) for at, side in zip(centre, size, strict=True)
    )
    return slice(top, top + size[0]), slice(left, left + size[1])


def _cell(root: Path, task: tuple[Row, Window]) -> dict[str, Any]:
    row, window = task
    pixels = read_image(root / row["file_name"])
    # Skipping pixels first makes the small picture ten times cheaper, and hardly changes it.
    step = max(1, max(pixels.shape) // 800)
    return {
        "file_name": row["file_name"],
        "level": row["level"],
        "parameters": {name: value for name, value in row.items() if name not in _NOT_PARAMETERS},
        "whole": thumbnail_uri(pixels[::step, ::step], 160),
        "detail": thumbnail_uri(pixels[window], 400),
    }
