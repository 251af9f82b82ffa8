"""Serves the page, its files and its JSON calls, behind the checks that a server for browsers needs.

A call carries its token in a header. There is no cookie, since browsers send those to every port of a host.
"""

import json
import logging
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from starlette import routing
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agentboundary._io.addresses import is_loopback
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.server.callers import Forbidden, Unauthenticated

_OWN, _SHARED = Path(__file__).with_name("web"), Path(__file__).parents[2] / "report" / "web"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_MAX_REQUEST_BYTES = 4 * 2**20
_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; worker-src 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = [
    (b"content-security-policy", _CONTENT_POLICY.encode()),
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]

log = logging.getLogger("agentboundary")


class Outdated(InputError):
    """What a person was shown is no longer so."""


_STATUSES = {Unauthenticated: 401, Forbidden: 403, Outdated: 409, AgentBoundaryError: 400, OSError: 400}


class Call(NamedTuple):
    """`POST api/NAME`. `handle` takes the caller, and the request if the call has a type for one."""

    name: str
    handle: Callable[..., object]
    request: Any = None


def make_site(
    calls: Iterable[Call],
    caller_of: Callable[[Headers], str],
    *,
    is_local: bool,
    describe: Callable[[Exception], str] = str,
) -> ASGIApp:
    """`caller_of` raises for a call that it does not admit. A local site answers only to loopback's names."""
    files = {f"/shared/{path.name}": path for path in _SHARED.iterdir()}
    files |= {f"/{path.name}": path for path in _OWN.iterdir()} | {"/": _OWN / "index.html"}
    routes = [routing.Route(address, _file(path)) for address, path in files.items() if path.suffix in _TYPES]
    routes += [
        routing.Route(f"/api/{c.name}", _endpoint(c, caller_of, describe), methods=["POST"]) for c in calls
    ]
    router = routing.Router(routes, redirect_slashes=False)

    async def site(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        objection = _objection(Headers(scope=scope), is_local)
        app = _json({"message": objection}, 403) if objection else router
        await app(scope, receive, with_headers)

    return site


def _objection(headers: Headers, is_local: bool) -> str | None:
    host, origin = headers.get("host", ""), headers.get("origin")
    if is_local and not is_loopback(re.sub(r":\d+\Z", "", host)):
        return "This server answers only as localhost"
    # A proxy in front of a recorder may rewrite Host. No page can set Sec-Fetch-Site.
    is_proxied = not is_local and headers.get("sec-fetch-site") == "same-origin"
    if origin is not None and origin not in (f"http://{host}", f"https://{host}") and not is_proxied:
        return "This server answers only its own page"
    return None


def _file(path: Path) -> Callable[[Request], Response]:
    return lambda _request: Response(path.read_bytes(), media_type=_TYPES[path.suffix])


def _endpoint(
    call: Call, caller_of: Callable[[Headers], str], describe: Callable[[Exception], str]
) -> Callable[[Request], Any]:
    def answer(caller: str, body: bytes) -> Response:
        try:
            # The standard parser keeps the lone surrogates that stand for a file name's other bytes.
            given = [msgspec.convert(json.loads(body), call.request)] if call.request else []
        except (ValueError, msgspec.ValidationError, RecursionError) as error:
            raise InputError(f"the request is malformed: {error}") from None
        return _json(call.handle(caller, *given))

    async def endpoint(request: Request) -> Response:
        try:
            caller = caller_of(request.headers)
            return await run_in_threadpool(answer, caller, await _body(request))
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:
            status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
            if status == 500:
                log.error("A request failed", exc_info=error)
            return _json(
                {"message": "The server failed; its log says why" if status == 500 else describe(error)},
                status,
            )

    return endpoint


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > _MAX_REQUEST_BYTES:
            raise InputError(f"a request has at most {_MAX_REQUEST_BYTES:,} bytes")
    return bytes(body)


def _json(value: object, status: int = 200) -> Response:
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")
