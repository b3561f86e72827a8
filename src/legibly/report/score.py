"""The report of `score`: the worst pages first, each under its readability map."""

from legibly import batch
from legibly.dataset import Page, Row
from legibly.report.html import render, thumbnail_uri
from legibly.score.summary import Summary


def score_report(summary: Summary, jobs: batch.Jobs = None) -> str:
    pictures = batch.run(_picture, [page for page, _ in summary.worst], jobs=jobs)
    cards = [
        {
            "page": page,
            "result": result,
            "picture": None if isinstance(picture, batch.Failure) else picture,
        }
        for (page, picture), (_, result) in zip(pictures, summary.worst, strict=True)
    ]
    return render("score.html", summary=summary, cards=cards)


def _picture(page: Page) -> Row:
    pixels = page.read()
    return {"uri": thumbnail_uri(pixels, 640), "width": pixels.shape[1], "height": pixels.shape[0]}
