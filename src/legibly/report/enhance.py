"""Each page before and after `enhance`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from legibly import batch
from legibly.dataset import Page, Row
from legibly.enhance import Step
from legibly.image import read_image
from legibly.report.html import render, thumbnail_uri

_MOST_PAGES = 100
_PICTURE_PX = 900


class BeforeAndAfter:
    """Keeps what the report needs of the pages that pass, in memory that does not grow."""

    def __init__(self) -> None:
        self._shown: list[tuple[Page, Row]] = []
        self._failed: list[Row] = []
        self._taken: Counter[str] = Counter()
        self._done = self._failures = 0

    def watch(self, results: Iterable[tuple[Page, Row]]) -> Iterator[tuple[Page, Row]]:
        for page, row in results:
            if row["error"]:
                self._failures += 1
                self._failed += [row] * (self._failures <= _MOST_PAGES)
            else:
                self._done += 1
                self._taken.update(row["steps"].split())
                self._shown += [(page, row)] * (self._done <= _MOST_PAGES)
            yield page, row

    def html(self, jobs: batch.Jobs = None) -> str:
        cards = [
            {"name": page.stem, "steps": row["steps"].split(), "pictures": pictures}
            for (page, row), pictures in batch.run(_pictures, self._shown, jobs=jobs)
            if not isinstance(pictures, batch.Failure)
        ]
        taken = {step: self._taken[step] for step in Step if self._taken[step]}
        return render(
            "enhance.html",
            cards=cards,
            pages=self._done,
            taken=taken,
            failed=self._failed,
            failures=self._failures,
        )


def _pictures(task: tuple[Page, Row]) -> list[dict[str, Any]]:
    page, row = task
    return [
        {"label": label, "uri": thumbnail_uri(pixels, _PICTURE_PX), "shape": pixels.shape}
        for label, pixels in (("Before", page.read()), ("After", read_image(row["output"])))
    ]
