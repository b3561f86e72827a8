"""A worker's part: all that a policy needs to know of one page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from legibly.dataset import Page
from legibly.errors import InputError
from legibly.image import PageParts, Pixels
from legibly.image.scan import Scan, is_bilevel, read_scan
from legibly.intake.documents import Position
from legibly.intake.duplicates import Signature, signature_of
from legibly.intake.policy import Policy
from legibly.score.methods import Method
from legibly.score.predictor import Predictor
from legibly.score.region import Region, as_region, outline_of
from legibly.score.result import Box, Result
from legibly.score.resume import Stamped


@dataclass(frozen=True)
class Inspection:
    result: Result
    regions: Mapping[str, tuple[Result, Box]] = field(default_factory=dict)
    scan: Scan | None = None
    signature: Signature | None = None
    stamp: str = ""
    """That of the file, by which a later run knows whether `result` still holds."""

    # The rest is filled in from the batch.
    position: Position | None = None
    original: Position | None = None
    """The earlier page that this one repeats."""
    skipped: Sequence[range] = ()
    """The numbers that are missing before this page's file."""


@dataclass(frozen=True)
class Task:
    page: Page
    number: int
    """In its document."""
    is_last: bool
    earlier: Stamped | None = None


@dataclass(frozen=True)
class Inspector:
    predictor: Predictor
    policy: Policy
    signing: bool
    stamping: bool

    def __call__(self, task: Task) -> Inspection:
        try:
            return self._inspect(task)
        except InputError as error:
            return Inspection(Result(error=str(error)))

    def _inspect(self, task: Task) -> Inspection:
        page, parts = task.page, task.page.read_parts()

        @cache
        def drawn(grey: bool = True) -> Pixels:
            is_whole = [each.grey.shape[::-1] for each in parts.parts] == [parts.size]
            return (
                parts.parts[0].grey if is_whole and parts.kind == "pixels" else page.read(grey=grey)
            )

        # A page of nothing but real text is judged again sooner than its record is written.
        mark = page.stamp() if self.stamping and parts.parts else ""
        if task.earlier and task.earlier[0] == mark:
            result = task.earlier[1]
        else:
            result = Method("legibly", self.predictor).of_parts(parts, drawn)
        is_image = result.content not in ("digital", "blank")
        rules = self.policy.scans
        needs_scan = is_image and (rules.min_dpi or rules.min_bit_depth)
        return Inspection(
            result,
            self._regions(task, result, parts, drawn),
            _scan_of(page, parts) if needs_scan else None,
            signature_of(drawn(grey=True))
            if self.signing and is_image and result.content
            else None,
            mark,
        )

    def _regions(
        self, task: Task, whole: Result, parts: PageParts, drawn: Callable[..., Pixels]
    ) -> dict[str, tuple[Result, Box]]:
        regions = {}
        for name, rule in self.policy.regions.items():
            if rule.names(task.number, task.is_last) or (
                "all" in rule.pages and whole.content != "blank"
            ):
                predictor = replace(self.predictor, region=(region := as_region(rule.box)))
                if rule.min_accuracy is not None:
                    predictor = replace(predictor, min_accuracy=rule.min_accuracy)
                result = Method("legibly", predictor).of_parts(parts, drawn)
                regions[name] = result, _box_of(region, whole, drawn(grey=True))
        return regions


def _scan_of(page: Page, parts: PageParts) -> Scan | None:
    scan = read_scan(page.held.content if page.held else page.path, page.number)
    return replace(scan, bit_depth=1) if scan and is_bilevel(parts.parts[0].grey) else scan


def _box_of(region: Region, page: Result, grey: Pixels) -> Box:
    """Where a region of the upright sheet lies in the page's pixels."""
    angle_deg = (page.skew_deg or 0) - page.rotation_deg if page.rotation_deg else 0
    outline = outline_of(region, page.corners, np.array(grey.shape[::-1]), angle_deg)
    left, top, right, bottom = map(round, (*outline.min(axis=0), *outline.max(axis=0)))
    return left, top, right, bottom
