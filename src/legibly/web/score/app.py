"""The routes of the scoring service."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import ClientDisconnect

from legibly import __version__, batch
from legibly.dataset import Page, Row
from legibly.dataset.table import json_text
from legibly.enhance.folder import enhance_pages
from legibly.errors import Halt, InputError, LimitError, UsageError
from legibly.files import OutputFolder
from legibly.image.pixels import PAST_THE_LIMIT
from legibly.score.assess import assess_pages, method_for_pages
from legibly.score.live import PREVIEW_CROPS, guide
from legibly.score.methods import Method
from legibly.score.network import model_version
from legibly.score.predictor import Predictor
from legibly.score.result import Result
from legibly.web.app import create_app, html_page, reply_with
from legibly.web.score.desk import Desk
from legibly.web.score.enhanced import Packing, enhanced_reply
from legibly.web.score.metrics import Metrics
from legibly.web.score.uploads import Upload
from legibly.web.tokens import check_token

_STATIC = Path(__file__).with_name("static")
_BYTES = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"files": {"type": "array", "items": _BYTES}}}
_TAKES_PAGES: dict[str, Any] = {
    "openapi_extra": {
        "requestBody": {
            "required": True,
            "content": {
                "application/octet-stream": {"schema": _BYTES},
                "multipart/form-data": {"schema": _FORM},
            },
        }
    },
    "responses": {
        413: {"description": "Too many bytes, pages or pixels. The reply names the limit."},
        422: {"description": "No page could be read, or a parameter is wrong."},
        503: {"description": "Busy. Try again after the seconds in Retry-After."},
    },
}

# Not users' functions, which would let a client run code, nor OCR, whose cache keeps the text.
SafeMethod = Literal["legibly", "laplacian", "tenengrad", "crete", "dom"]


@dataclass(frozen=True)
class FrameReply:
    ready: bool
    hint: str
    cause: str | None
    result: Result


def scoring_app(
    pool: batch.Processes,
    predictor: Predictor,
    token: str | None = None,
    capacity: int | None = None,
) -> FastAPI:
    """`predictor` holds the defaults. Past `capacity` requests in progress, the reply is 503."""
    app = create_app("legibly", "Scores and enhances images of documents.", _STATIC)
    reply_with(app, ClientDisconnect, 499)
    for disk_full in (OSError, Halt):
        reply_with(app, disk_full, 507)
    desk = Desk(pool, capacity)
    metrics = Metrics(lambda: desk.in_progress, desk.capacity)
    app.add_middleware(metrics.around)
    # This also starts the workers, so that the first request does not wait for them.
    model = pool.submit(model_version).result()
    private = APIRouter(dependencies=[Depends(_guard(token))] if token else [])
    Uploaded = Annotated[Upload, Depends(desk.admit)]

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Needs no token, and answers even when the service is busy."""
        return {"status": "ok", "version": __version__, "model": model}

    @private.get("/metrics", response_class=Response)
    def prometheus() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @private.get("/", include_in_schema=False)
    def page() -> Response:
        return html_page("score")

    async def scored(request: Request, upload: Upload, method: Method) -> list[Result]:
        outcomes = await desk.work(request, upload, partial(assess_pages, method=method, jobs=pool))
        results = [
            replace(each, file=upload.names[page.path], error=upload.reworded(page, each.error))
            for page, each in outcomes
        ]
        _require_a_page([result.error for result in results])
        return results

    @private.post("/score", response_model=list[Result], **_TAKES_PAGES)
    async def score(
        request: Request,
        upload: Uploaded,
        engine: Literal["tesseract", "rapidocr"] | None = None,
        min_accuracy: Annotated[float | None, Query(ge=0, le=1)] = None,
        method: SafeMethod = "legibly",
    ) -> Response:
        """One result a page, as `legibly score --format json` gives.

        Send one file as the body, or several as a form. If only some pages can be read, the others
        have an `error`.
        """
        if engine and predictor.calibration:
            raise UsageError("this service has a calibration, which takes the place of an engine")
        asked = {"engine": engine, "min_accuracy": min_accuracy}
        tuned = replace(predictor, **{k: v for k, v in asked.items() if v is not None})  # type: ignore[arg-type]
        chosen = Method(method, tuned) if method == "legibly" else method_for_pages(method)
        results = await scored(request, upload, chosen)
        for result in results:
            metrics.pages.labels(result.verdict or ("error" if result.error else "none")).inc()
        return await run_in_threadpool(_json, results) if len(results) > 9 else _json(results)

    @private.post("/frame", response_model=FrameReply, **_TAKES_PAGES)
    async def frame(
        request: Request,
        upload: Uploaded,
        still_scale: Annotated[
            float, Query(ge=1, le=32, description="The still's width over this frame's.")
        ] = 1,
    ) -> FrameReply:
        """A camera's preview frame: its result, one hint, and whether to take the photo now."""
        if len(upload.names) > 1:
            raise UsageError("send one frame at a time")
        result, *_ = await scored(
            request, upload, Method("legibly", replace(predictor, crops=PREVIEW_CROPS))
        )
        return FrameReply(**vars(guide(result, still_scale, predictor.min_accuracy)), result=result)

    @private.post("/enhance", response_class=Response, **_TAKES_PAGES)
    async def enhance(
        request: Request, upload: Uploaded, colour: bool = False, format: Packing | None = None
    ) -> Response:
        """Each page made readable: by default a PNG for one page, and a ZIP for several.

        `format=json` gives the rows of `legibly enhance --format json`, each with its image as a
        data URI in `output`.
        """
        rows = await desk.work(request, upload, partial(_enhance, upload, colour, pool))
        _require_a_page([row["error"] for row in rows])
        return await run_in_threadpool(enhanced_reply, rows, format, upload.folder)

    app.include_router(private)
    return app


def _guard(expected: str) -> Any:
    bearer = HTTPBearer(auto_error=False)

    async def check(
        header: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)],
        token: Annotated[str | None, Query(include_in_schema=False)] = None,
    ) -> None:
        if not (given := header.credentials if header else token):
            raise HTTPException(
                401, "send the token as `Authorization: Bearer ...`", {"WWW-Authenticate": "Bearer"}
            )
        check_token(given.replace(" ", "+"), expected)  # A pasted link turns one into the other.

    return check


def _enhance(
    upload: Upload, colour: bool, pool: batch.Pool, pages: Iterable[Page]
) -> Iterator[Row]:
    stems: list[str] = []

    def numbered(page: Page) -> Page:
        """No name from a client becomes a path here."""
        stems.append(page.stem)
        return replace(page, stem=str(len(stems) - 1))

    folder = OutputFolder(upload.folder / "enhanced")
    for page, row in enhance_pages(map(numbered, pages), folder, colour, pool):
        yield row | {
            "file_name": upload.names[page.path],
            "name": f"{stems[int(page.stem)]}.png",
            "error": upload.reworded(page, row["error"]),
        }


def _require_a_page(errors: list[str | None]) -> None:
    if all(errors):
        causes = "; ".join(map(str, list(dict.fromkeys(errors))[:3]))
        too_large = all(str(error).endswith(PAST_THE_LIMIT) for error in errors)
        raise (LimitError if too_large else InputError)(causes)


def _json(results: list[Result]) -> Response:
    return Response(
        json_text([result.to_dict() for result in results]), media_type="application/json"
    )
