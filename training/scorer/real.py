"""The real pages that training may use: six of the ten invoices, as they are and varied."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from legibly import degrade
from legibly.dataset import Dataset, Row, open_dataset
from legibly.enhance import enhance
from legibly.files import read_text
from legibly.geometry import find_layout
from legibly.image import encode, read_image, to_grey
from training.scorer.specimen import Rng, Specimen, pick

HELD_OUT = ("10388", "11883", "12675", "13564")


@cache
def _invoices(data: Path) -> tuple[Dataset, list[Row]]:
    dataset = open_dataset(data / "invoices")
    return dataset, [row for row in dataset.table.rows if row["document"] not in HELD_OUT]


def make(data: Path, index: int, rng: Rng) -> Specimen:
    """Each photo once as it is; then cropped, levelled, enhanced or degraded at random."""
    dataset, rows = _invoices(data)
    row = rows[index % len(rows)]
    file = dataset.path(row["file_name"]).read_bytes()
    page = Specimen(read_image(file), "print", f"invoice {row['document']}", photo=True, file=file)
    page.words = read_text(dataset.transcription(row)).split()
    if index < len(rows):
        return page
    change = pick(rng, {"cropped": 55, "enhanced": 33, "original": 12})
    if change == "cropped":
        _crop_to_text(page, rng)
    else:
        flat = read_image(dataset.path(row["reference"]))
        page.pixels = flat if change == "original" else enhance(file).pixels
    page.resize(min(1, 1800 / max(page.pixels.shape) * rng.uniform(0.6, 1.3)))
    if rng.random() < 0.25:
        fault = pick(rng, {"focus_blur": 2, "motion_blur": 2, "noise": 1, "faint": 1})
        page.pixels = degrade.degrade(page.pixels, fault, rng.uniform(0.1, 0.7), rng).pixels
    page.file = encode(page.pixels, "jpeg", int(rng.integers(70, 95)))
    return page


def _crop_to_text(page: Specimen, rng: Rng) -> None:
    """As a more careful photographer would have framed it."""
    layout = find_layout(to_grey(page.pixels))
    size = page.pixels.shape[1::-1]
    turn = cv2.getRotationMatrix2D(
        (size[0] / 2, size[1] / 2), layout.skew_deg + rng.normal(0, 1), 1
    )
    page.pixels = cv2.warpAffine(page.pixels, turn, size, borderMode=cv2.BORDER_REPLICATE)
    if len(layout.segments):
        corners = layout.segments.corners().reshape(-1, 2) @ turn[:, :2].T + turn[:, 2]
        margins = (0.04 + rng.exponential(0.04, (2, 2))) * size
        left, top = (corners.min(axis=0) - margins[0]).clip(0).astype(int)
        right, bottom = (corners.max(axis=0) + margins[1]).astype(int)
        page.pixels = np.ascontiguousarray(page.pixels[top:bottom, left:right])
