"""Each page before and after `enhance`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from legibly import batch
from legibly.dataset import Page
from legibly.enhance import Step
from legibly.image import read_image
from legibly.report.html import render, thumbnail_uri

_MOST_PAGES = 100
_PICTURE_PX = 900

Row = Mapping[str, Any]


def before_and_after(pages: Sequence[Page], rows: Sequence[Row], jobs: int | None = None) -> str:
    """`rows` are what `enhance_pages` gave for `pages`."""
    done = [(page, row) for page, row in zip(pages, rows, strict=True) if not row["error"]]
    cards = [
        {"name": page.stem, "steps": row["steps"].split(), "pictures": pictures}
        for (page, row), pictures in batch.run(_pictures, done[:_MOST_PAGES], jobs=jobs)
        if not isinstance(pictures, batch.Failure)
    ]
    taken = Counter(step for _, row in done for step in row["steps"].split())
    return render(
        "enhance.html",
        cards=cards,
        pages=len(done),
        taken={step: taken[step] for step in Step if taken[step]},
        failed=[row for row in rows if row["error"]],
    )


def _pictures(task: tuple[Page, Row]) -> list[dict[str, Any]]:
    page, row = task
    return [
        {"label": label, "uri": thumbnail_uri(pixels, _PICTURE_PX), "shape": pixels.shape}
        for label, pixels in (("Before", page.read()), ("After", read_image(row["output"])))
    ]
