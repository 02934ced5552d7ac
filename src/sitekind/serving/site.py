"""What the two local sites share: their guards, their files and their server."""

import gc
import ipaddress
import re
import socket
import sys
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sitekind import __version__
from sitekind.errors import InputError, OutputError

STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 32 << 20

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
]


class Guard:
    """Refuses huge bodies, and requests that another site's page makes through a browser."""

    def __init__(self, app: ASGIApp, is_local: bool) -> None:
        self._app, self._is_local = app, is_local

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers, size = Headers(scope=scope), 0
        too_large = HTTPException(
            413, f"The body is over {MAX_BODY_BYTES >> 20} MB. Send less at once."
        )

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MAX_BODY_BYTES:
                raise too_large
            return message

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        host, origin = headers.get("host", ""), headers.get("origin")
        # A page can reach a loopback address under its own name, by changing that name's DNS.
        if self._is_local and not is_loopback(re.sub(r":\d*$", "", host)):
            refusal = HTTPException(403, "This server answers only as localhost. See --host.")
        elif origin and origin.partition("://")[2] != host:
            refusal = HTTPException(403, "A page of another site may not use this server.")
        elif int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            refusal = too_large
        else:
            await self._app(scope, counted, marked)
            return
        await JSONResponse({"detail": refusal.detail}, refusal.status_code)(scope, receive, marked)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def new_site(page: str, host: str, **about: Any) -> FastAPI:
    """An app that shows one of the static pages, and answers a user's mistake with its message."""
    app = FastAPI(version=__version__, docs_url=None, redoc_url=None, **about)
    app.add_middleware(Guard, is_local=is_loopback(host))
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/", include_in_schema=False)
    def front_page() -> Response:
        return FileResponse(STATIC / page)

    @app.exception_handler(InputError)
    @app.exception_handler(OutputError)
    def refuse(request: Request, error: Exception) -> Response:
        return JSONResponse({"detail": str(error)}, 422 if isinstance(error, InputError) else 500)

    @app.exception_handler(RequestValidationError)
    def refuse_shape(request: Request, error: RequestValidationError) -> Response:
        """FastAPI's own answer would repeat the whole body."""
        first = error.errors()[0]
        detail = f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
        return JSONResponse({"detail": detail}, 413 if first["type"] == "too_long" else 422)

    return app


def run(app: FastAPI, host: str, port: int) -> None:
    """Serve until stopped. Port 0 takes a free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listening = socket.create_server((host, port), family=family, backlog=2_048)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. See --port.") from error
    shown = f"[{host}]" if ":" in host else host
    print(f"Open http://{shown}:{listening.getsockname()[1]}/", file=sys.stderr, flush=True)
    gc.freeze()  # or collecting would walk all that was loaded, and stall requests
    with listening:
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listening])
