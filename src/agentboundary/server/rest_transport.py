"""The service over HTTP and JSON."""

import asyncio
import json
from collections.abc import AsyncIterator, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Any

from grpc import StatusCode
from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from agentboundary._io.serving import MAX_CALLS
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote.methods import MAX_REQUEST_BYTES
from agentboundary.sandbox.errors import ResourceLimitExceededError
from agentboundary.server.callers import Authenticator, Caller
from agentboundary.server.json_form import read_message, write_message
from agentboundary.server.openapi import openapi_document
from agentboundary.server.routes import JSON, LINES, ROUTES, Route
from agentboundary.server.service import ErrorReply, Service

_HTTP_STATUS = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.UNIMPLEMENTED: 405,
    StatusCode.ABORTED: 409,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.CANCELLED: 499,
    StatusCode.UNAVAILABLE: 503,
    StatusCode.DEADLINE_EXCEEDED: 504,
}
_HEADERS = {"x-content-type-options": "nosniff", "cache-control": "no-store"}
_SILENCE_SECONDS = 120


def make_app(service: Service, auth: Authenticator) -> Starlette:
    threads = ThreadPoolExecutor(MAX_CALLS, thread_name_prefix="rest")
    document = openapi_document()

    async def health(_request: Request) -> Response:
        is_up = not service.is_draining
        return JSONResponse({"status": "SERVING" if is_up else "NOT_SERVING"}, 200 if is_up else 503)

    async def openapi(_request: Request) -> Response:
        return JSONResponse(document)

    async def no_route(request: Request, error: Any) -> Response:
        code = StatusCode.NOT_FOUND if error.status_code == 404 else StatusCode.UNIMPLEMENTED
        return _error(ErrorReply(code, f"No such {request.method} route; /openapi.json lists them", {}))

    routes = [routing.Route(r.path, _Endpoint(service, auth, threads, r), methods=[r.verb]) for r in ROUTES]
    routes += [routing.Route("/healthz", health), routing.Route("/openapi.json", openapi)]
    app = Starlette(routes=routes, exception_handlers={HTTPException: no_route})
    app.router.redirect_slashes = False
    return app


class _Endpoint:
    def __init__(
        self, service: Service, auth: Authenticator, threads: ThreadPoolExecutor, route: Route
    ) -> None:
        self._service, self._auth, self._threads, self._route = service, auth, threads, route

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, hangup, route = Request(scope, receive), Future[None](), self._route
        in_thread = partial(asyncio.get_running_loop().run_in_executor, self._threads)
        watcher, pieces, began = None, None, False
        try:
            owner = self._auth.owner_over_http(request.headers)
            caller = Caller(owner, lambda then: hangup.add_done_callback(lambda _: then()))
            if route.method.takes_stream:
                message: Any = _upload(route, request, asyncio.get_running_loop())
            else:
                body, query = await _body(request), request.query_params.multi_items()
                message = read_message(route.method.request, body, query, request.path_params)
                watcher = asyncio.create_task(_watch(receive, hangup))
            pieces = self._answer(caller, message)
            # The status line waits for the first piece, so that an early error gets its own status.
            piece = await in_thread(next, pieces, None)
            if route.gives == JSON:
                return await Response(piece, 200, _HEADERS, JSON)(scope, receive, send)
            headers = [
                (k.encode(), v.encode()) for k, v in (_HEADERS | {"content-type": route.gives}).items()
            ]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            began = True
            while piece is not None and not (watcher and watcher.done()):
                await send({"type": "http.response.body", "body": piece, "more_body": True})
                piece = await in_thread(next, pieces, None)
            await send({"type": "http.response.body"})
        except (ClientDisconnect, TimeoutError):
            await _error(ErrorReply(StatusCode.CANCELLED, "The request was cut short", {}))(
                scope, receive, send
            )
        except Exception as error:
            failure = self._service.error_reply(error)
            if not began:
                await _error(failure)(scope, receive, send)
            elif route.gives == LINES:
                line = json.dumps({"error": _status(failure)}).encode() + b"\n"
                await send({"type": "http.response.body", "body": line})
            # Any other reply stays unfinished, which is how HTTP says that a download broke off.
        finally:
            if not hangup.done():
                hangup.set_result(None)
            if watcher:
                watcher.cancel()
            if pieces and route.gives != JSON:
                self._threads.submit(pieces.close)

    def _answer(self, caller: Caller, message: Any) -> Generator[bytes, None, None]:
        gives, handler = self._route.gives, self._service.handlers[self._route.call]
        if gives == JSON:
            yield write_message(handler(caller, message))
            return
        if gives == LINES:
            message.exact = True
        with closing(handler(caller, message)) as replies:
            yield from map(write_message, replies) if gives == LINES else (reply.data for reply in replies)


async def _watch(receive: Receive, hangup: Future[None]) -> None:
    """Completes `hangup` when the client disconnects, which tells the handler's thread."""
    while (await receive())["type"] != "http.disconnect":
        pass
    hangup.set_result(None)


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > MAX_REQUEST_BYTES:
            raise ResourceLimitExceededError("bytes of a request", MAX_REQUEST_BYTES)
    return bytes(body)


def _upload(route: Route, request: Request, loop: asyncio.AbstractEventLoop) -> Iterator[Any]:
    """Turns the body into the messages that a gRPC client would send. Runs in the handler's thread."""

    async def following(pieces: AsyncIterator[bytes]) -> bytes:
        return await asyncio.wait_for(anext(pieces, b""), _SILENCE_SECONDS)

    head = request.path_params | {"total_size": min(int(request.headers.get("content-length", 0)), 2**62)}
    kind, pieces = route.method.request, request.stream()
    yield kind(metadata=head) if kind is pb.UploadChunk else kind(**head)
    while data := asyncio.run_coroutine_threadsafe(following(pieces), loop).result():
        yield kind(data=data)


def _status(failure: ErrorReply) -> dict[str, Any]:
    details = [failure.details] if failure.details else []
    return {"code": failure.code.value[0], "message": failure.message, "details": details}


def _error(failure: ErrorReply) -> Response:
    challenge = {"www-authenticate": "Bearer"} if failure.code is StatusCode.UNAUTHENTICATED else {}
    body = json.dumps(_status(failure)) + "\n"
    return Response(body, _HTTP_STATUS.get(failure.code, 500), _HEADERS | challenge, JSON)
