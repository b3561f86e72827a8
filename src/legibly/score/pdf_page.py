"""One result for a page of several parts: real text needs no OCR, and each image is judged."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from legibly.image import PageParts, Part, Pixels
from legibly.image.parts import PageKind
from legibly.score.predictor import Predictor
from legibly.score.result import Box, Corners, Defect, Result
from legibly.score.verdict import REASONS

_WORST_FIRST = ("recapture", "review", "enhance", "accept", "blank")
_DIGITAL = Result(
    score=1.0,
    interval=(1.0, 1.0),
    score_enhanced=1.0,
    interval_enhanced=(1.0, 1.0),
    lost=0.0,
    content="digital",
    verdict="accept",
)
_PLACED_IMAGE = "An image placed on this page is turned, or too poor to read: ask for a better one."
_MOST_CELLS = 64


def judge_page(page: PageParts, drawn: Callable[[], Pixels], predictor: Predictor) -> Result:
    """Lines and regions lie across a page's parts, so for them the page is `drawn` whole."""
    is_one_scan = page.kind == "pixels" and [each.grey.shape[::-1] for each in page.parts] == [
        page.size
    ]
    if is_one_scan or not (predictor.lines or predictor.region):
        return judge_parts(page, predictor)
    whole = predictor(drawn())
    if predictor.region and page.kind == "pixels":
        return whole
    by_parts = judge_parts(page, replace(predictor, lines=False, region=None))
    if not predictor.region:
        return replace(by_parts, lines=whole.lines)
    if by_parts.content != "digital":
        return whole
    return _typed_region(whole) if by_parts.verdict == "accept" else _as_digital(whole)


def judge_parts(page: PageParts, predict: Callable[[Pixels], Result]) -> Result:
    """The worst part decides. Places are given in the page's pixels."""
    results = [_on_page(predict(part.grey), part, page.size) for part in page.parts]
    documents = sorted((each for each in results if _is_document(each, page.kind)), key=_badness)
    failed = [each for each in documents if each.verdict != "accept"]
    is_digital = page.kind == "digital" or (page.kind == "captioned" and not documents)
    if is_digital and not failed:
        return _DIGITAL
    worst = (documents or results)[0]
    if failed:
        worst = replace(worst, defects=_merged_defects(failed))
    return _as_digital(worst) if is_digital else worst


def _as_digital(result: Result) -> Result:
    """There is no sheet to photograph again, and `enhance` leaves such a page as it is."""
    if result.verdict in ("recapture", "enhance"):
        result = replace(result, verdict="review", reason=_PLACED_IMAGE, reason_code="placed_image")
    return replace(result, content="digital")


def _typed_region(drawn: Result) -> Result:
    """A field of a digital page with no poor image. Typed text needs no turning or enlarging."""
    if drawn.verdict in ("accept", "enhance"):
        return replace(_DIGITAL, lines=drawn.lines)
    if drawn.reason_code == "text_missing":
        code = "text_may_be_missing"
        drawn = replace(drawn, verdict="review", reason=REASONS[code], reason_code=code)
    return _as_digital(drawn)


def _is_document(result: Result, kind: PageKind) -> bool:
    """An image may be too far gone for its text to be found, and has `recapture` or `no_text`.

    Beside typed text, `no_text` is more likely a panel or a gradient.
    """
    if kind == "pixels" and result.reason_code == "no_text":
        return True
    return result.content in ("print", "handwriting") or result.verdict == "recapture"


def _badness(result: Result) -> tuple[int, bool, float]:
    """Legible handwriting is no fault of the image, so it must not hide one."""
    is_legible = result.reason_code == "handwriting"
    return _WORST_FIRST.index(result.verdict or "review"), is_legible, result.score or 0


def _merged_defects(results: Sequence[Result]) -> tuple[Defect, ...]:
    """One defect a kind, with the boxes of every part that has it."""
    merged: dict[str, Defect] = {}
    for defect in (defect for result in results for defect in result.defects):
        if first := merged.get(defect.kind):
            severity = max(first.severity, defect.severity)
            defect = replace(first, severity=severity, boxes=first.boxes + defect.boxes)
        merged[defect.kind] = defect
    return tuple(sorted(merged.values(), key=lambda defect: -defect.severity))


def _on_page(result: Result, part: Part, size: tuple[int, int]) -> Result:
    """From the part's own pixels to the page's."""
    height, width = part.grey.shape
    if part.box == (0, 0, *size) and (width, height) == size:
        return result
    left, top, right, bottom = part.box
    across, down = (right - left) / width, (bottom - top) / height

    def box(own: Box) -> Box:
        x0, x1 = (round(left + x * across) for x in own[::2])
        y0, y1 = (round(top + y * down) for y in own[1::2])
        return x0, y0, x1, y1

    def outline(own: Corners) -> Corners:
        return tuple((round(left + x * across, 1), round(top + y * down, 1)) for x, y in own)

    return replace(
        result,
        defects=tuple(
            replace(each, boxes=tuple(map(box, each.boxes)) or (part.box,))
            for each in result.defects
        ),
        corners=result.corners and outline(result.corners),
        sheets=tuple(map(outline, result.sheets)),
        readability=result.readability and _cells_on_page(result.readability, part.box, size),
    )


def _cells_on_page(
    cells: Sequence[Sequence[float | None]], box: Box, size: tuple[int, int]
) -> tuple[tuple[float | None, ...], ...]:
    """Equal cells over the whole page, each with the value of the part's cell at its centre."""

    def indices(count: int, start: int, stop: int, length: int) -> list[int | None]:
        total = min(max(count, _MOST_CELLS), round(count * length / max(1, stop - start)))
        centres = ((index + 0.5) * length / total for index in range(total))
        return [
            int((at - start) / (stop - start) * count) if start <= at < stop else None
            for at in centres
        ]

    rows = indices(len(cells), box[1], box[3], size[1])
    columns = indices(len(cells[0]), box[0], box[2], size[0])
    return tuple(
        tuple(None if row is None or column is None else cells[row][column] for column in columns)
        for row in rows
    )
