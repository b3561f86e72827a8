"""The one application factory: error replies, pages, static files and docs."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader
from starlette.types import ASGIApp

from legibly import __version__
from legibly.errors import LegiblyError, LimitError, UsageError, explain
from legibly.web.guard import MAX_UPLOAD_BYTES, guarded, too_large

mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise.

_STYLE_SHEET = Path(__file__).parents[1] / "report" / "templates" / "style.css"
_TEMPLATES = Environment(loader=PackageLoader("legibly.web"), autoescape=True)


def create_app(title: str, description: str, static: Path | None = None) -> FastAPI:
    """An application that serves the files in `static`, and the shared ones, under /static/.

    Every error is `{"detail": "one sentence"}`. /docs describes the API from /openapi.json.
    Pages may not use inline scripts or styles: the content security policy refuses them.
    """
    app = _App(
        title=title,
        description=description,
        version=__version__,
        max_body_size=MAX_UPLOAD_BYTES,
        docs_url=None,  # FastAPI's own docs pages load their code from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    reply_with(app, LegiblyError, 422)
    reply_with(app, UsageError, 400)
    reply_with(app, LimitError, 413)
    app.add_exception_handler(413, lambda _request, _error: too_large())

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
        return JSONResponse({"detail": "; ".join(faults)}, 422)

    @app.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        return html_page("docs", api=app.openapi())

    @app.get("/static/style.css", include_in_schema=False)
    def style_sheet() -> FileResponse:
        return FileResponse(_STYLE_SHEET)

    if static:
        app.mount("/static", StaticFiles(directory=static, packages=[("legibly.web", "static")]))
    return app


def html_page(name: str, **values: object) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(f"{name}.html").render(**values))


def reply_with(app: FastAPI, kind: type[Exception], status: int) -> None:
    """Turn errors of this kind into a reply with their message and this HTTP status."""

    async def reply(_: Request, error: Exception) -> JSONResponse:
        return JSONResponse({"detail": explain(error)}, status)

    app.add_exception_handler(kind, reply)


class _App(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        """Around the whole stack, so that the replies of its outer layers are guarded too."""
        return guarded(super().build_middleware_stack())
