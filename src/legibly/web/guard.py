"""What holds for every request: the size limit, security headers, and limits on waiting."""

import asyncio
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 100 * 2**20

_UNREAD_REPLY_S = 30
_DRAIN_S = 5
_SECURITY_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "referrer-policy": "no-referrer",  # links carry tokens
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class _NotReading(Exception):
    """The client has stopped taking its reply."""


def too_large() -> JSONResponse:
    return JSONResponse({"detail": f"the upload is larger than {MAX_UPLOAD_BYTES >> 20} MB"}, 413)


def guarded(app: ASGIApp) -> ASGIApp:
    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        asked = Headers(scope=scope)
        # Closing on a body that is still coming resets the connection, and loses the reply.
        must_drain = asked.get("connection", "").lower() == "close" and "expect" not in asked

        async def watched_receive() -> Message:
            nonlocal must_drain
            message = await receive()
            must_drain &= message.get("more_body", False)
            return message

        async def guarded_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _SECURITY_HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_DRAIN_S):
                        while must_drain and message["status"] >= 400:
                            await watched_receive()
            try:
                async with asyncio.timeout(_UNREAD_REPLY_S):
                    await send(message)
            except TimeoutError:
                raise _NotReading from None

        fits = int(asked.get("content-length", 0)) <= MAX_UPLOAD_BYTES
        with suppress(_NotReading):
            await (app if fits else too_large())(scope, watched_receive, guarded_send)

    return handle
