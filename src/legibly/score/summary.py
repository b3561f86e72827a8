"""Totals of a batch and its worst pages, in memory that does not grow with it."""

from bisect import insort
from collections import Counter
from collections.abc import Iterable, Iterator

from legibly.dataset import Page
from legibly.score.result import Result

KEPT = 60
_URGENCY = ("recapture", "review", "enhance", None, "accept", "blank")


class Summary:
    def __init__(self) -> None:
        self.pages = self.failed = 0
        self.verdicts: Counter[str] = Counter()
        self.defects: Counter[str] = Counter()
        """The worst defect of each page that was not accepted."""
        self.worst: list[tuple[Page, Result]] = []
        self.first_failures: list[Result] = []

    def watch(self, results: Iterable[tuple[Page, Result]]) -> Iterator[tuple[Page, Result]]:
        for page, result in results:
            self.pages += 1
            if result.error:
                self.failed += 1
                self.first_failures += [result] * (self.failed <= KEPT)
            else:
                insort(self.worst, (page, result), key=_badness)
                del self.worst[KEPT:]
            if result.verdict:
                self.verdicts[result.verdict] += 1
            if result.defects and result.verdict != "accept":
                self.defects[result.defects[0].kind] += 1
            yield page, result


def _badness(scored: tuple[Page, Result]) -> tuple[int, float | None]:
    return _URGENCY.index(scored[1].verdict), scored[1].score
