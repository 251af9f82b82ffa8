"""The recorder over HTTP: who may call what, how much and how often."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import msgspec
from starlette import routing
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from agentboundary._io.serving import MAX_CALLS
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.locations import config_directory, state_directory
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.remote import messages
from agentboundary.runtime.tally import NotWaiting
from agentboundary.server.callers import Authenticator, Forbidden, Unauthenticated
from agentboundary.server.config import Limits
from agentboundary.server.recorder import approvals
from agentboundary.server.recorder.actions import ActionService, TooMany
from agentboundary.server.recorder.hooks import HookService
from agentboundary.server.recorder.keys import as_shown
from agentboundary.server.recorder.metrics import CONTENT_TYPE, Metrics
from agentboundary.server.recorder.upkeep import Upkeep
from agentboundary.server.ui.approvals import ApprovalDesk
from agentboundary.server.ui.site import Call, make_site
from agentboundary.text import printable

_HEADERS = [(b"content-type", b"application/json"), (b"cache-control", b"no-store")]
_encode = msgspec.json.Encoder().encode

log = logging.getLogger("agentboundary")


class TooLarge(AgentBoundaryError):
    """A request is past the limit on size."""


_STATUSES: dict[type[Exception], int] = {
    Unauthenticated: 401,
    Forbidden: 403,
    NotWaiting: 404,
    TooLarge: 413,
    TooMany: 429,
    InputError: 400,
    AgentBoundaryError: 503,
}


@dataclass
class RecorderService:
    """What the routes work on."""

    boundary: Boundary
    actions: ActionService
    hooks: HookService
    upkeep: Upkeep
    metrics: Metrics
    limits: Limits
    approvers: Authenticator

    def describe(self, error: Exception) -> str:
        """Says what went wrong to a client or an approver, without the recorder's own paths."""
        ledger, message = self.boundary.path, str(error)
        names = {ledger: "<ledger>", ledger.resolve(): "<ledger>"}
        names |= {state_directory(): "<state>", config_directory(): "<config>"}
        for folder in sorted(names, key=lambda one: -len(str(one))):
            message = message.replace(str(folder), names[folder])
        return printable(message, 2000)


class _Route(NamedTuple):
    name: str
    verb: str
    path: str
    handle: Callable[..., object]
    """Takes the caller, the path's parameters and the request, if it has one."""
    request: Any = None
    is_for_approvers: bool = False
    is_limited: bool = True
    """False for what ends or prolongs an action, which must never be refused."""


def make_app(service: RecorderService, clients: Authenticator) -> ASGIApp:
    threads, rate = ThreadPoolExecutor(MAX_CALLS, thread_name_prefix="recorder"), _Rate(service.limits)

    async def health(_request: Request) -> Response:
        failing = service.upkeep.failing
        status = {"status": "NOT_SERVING" if "ledger" in failing else "SERVING", "failing": failing}
        return JSONResponse(status, 503 if "ledger" in failing else 200)

    async def metrics(_request: Request) -> Response:
        return Response(service.metrics.text(service.upkeep.gauges()), media_type=CONTENT_TYPE)

    routes = [
        routing.Route(one.path, _Endpoint(service, clients, threads, rate, one), methods=[one.verb])
        for one in _routes(service)
    ]
    hook = _Route("hook", "POST", messages.HOOKS + "/{agent}", service.hooks.answer)
    routes.append(
        routing.Route(hook.path, _HookEndpoint(service, clients, threads, rate, hook), methods=["POST"])
    )
    routes += [routing.Route("/healthz", health), routing.Route("/metrics", metrics)]
    return routing.Router([*routes, *_page_for_approvers(service, rate)], redirect_slashes=False)


def _page_for_approvers(service: RecorderService, rate: "_Rate") -> list[routing.BaseRoute]:
    def approver_of(headers: Headers) -> str:
        rate.spend(approver := service.approvers.owner_over_http(headers), time.monotonic())
        return approver

    desk = ApprovalDesk(partial(approvals.OwnRoom, service.boundary), {"via": approvals.VIA}, as_shown)
    session = Call("session", lambda approver: {"approver": approver, "views": ["approvals"]})
    return [
        *(routing.Route(path, RedirectResponse("approvals/")) for path in ("/", "/approvals")),
        routing.Mount(
            "/approvals",
            make_site([session, *desk.calls()], approver_of, is_local=False, describe=service.describe),
        ),
    ]


def _routes(service: RecorderService) -> list[_Route]:
    boundary, actions = service.boundary, service.actions

    def about(_owner: str) -> object:
        return {"origin": boundary.ledger.origin, "verifier_key": boundary.verifier_key}

    def listed(approver: str) -> object:
        return {"approver": approver, "waiting": approvals.waiting_for(boundary, approver)}

    def shown(approver: str, request_id: str) -> object:
        return {"approver": approver, "waiting": [approvals.find_for(boundary, approver, request_id)]}

    def answer(approver: str, request_id: str, given: messages.AnswerRequest) -> object:
        return {"needed": approvals.answer_as(boundary, approver, request_id, given)}

    one_approval = messages.APPROVALS + "/{id}"
    return [
        _Route("start", "POST", messages.START, actions.start, messages.StartRequest),
        _Route("end", "POST", messages.END, actions.end, messages.EndRequest, is_limited=False),
        _Route("renew", "POST", messages.RENEW, actions.renew, messages.RenewRequest, is_limited=False),
        _Route("judge", "POST", messages.JUDGE, actions.judge, messages.Proposal),
        _Route("waiting", "GET", messages.WAITING, partial(approvals.submitted_by, boundary)),
        _Route(
            "find", "POST", messages.FIND, partial(approvals.submitted_under, boundary), messages.KeyRequest
        ),
        _Route("withdraw", "POST", messages.WITHDRAW, actions.withdraw, messages.KeyRequest),
        _Route("about", "GET", messages.ABOUT, about),
        _Route("approvals", "GET", messages.APPROVALS, listed, is_for_approvers=True),
        _Route("approval", "GET", one_approval, shown, is_for_approvers=True),
        _Route("answer", "POST", one_approval, answer, messages.AnswerRequest, is_for_approvers=True),
    ]


class _Rate:
    """A token bucket for each caller, which holds one second's requests."""

    def __init__(self, limits: Limits) -> None:
        self._most = limits.requests_per_second
        self._buckets: dict[str, tuple[float, float]] = {}

    def spend(self, caller: str, now: float) -> None:
        left, then = self._buckets.get(caller, (self._most, now))
        if (left := min(self._most, left + (now - then) * self._most)) < 1:
            raise TooMany(f"this token is past the limit of {self._most:,} requests a second")
        self._buckets[caller] = left - 1, now


class _Endpoint:
    def __init__(
        self,
        service: RecorderService,
        clients: Authenticator,
        threads: ThreadPoolExecutor,
        rate: _Rate,
        route: _Route,
    ) -> None:
        self._service, self._threads, self._rate, self._route = service, threads, rate, route
        self._auth = service.approvers if route.is_for_approvers else clients
        self._decoder = route.request and msgspec.json.Decoder(route.request)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, route, metrics = time.monotonic(), self._route, self._service.metrics
        try:
            caller = self._caller(scope)
            if route.is_limited:
                self._rate.spend(caller, began)
            status, body = await self._reply(caller, scope["path_params"], await self._body(receive), receive)
        except Exception as error:
            status, body = self._refusal(error)
        headers = [*_HEADERS, (b"content-length", b"%d" % len(body))]
        if status == 401:
            headers.append((b"www-authenticate", b"Bearer"))
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})
        metrics.count("requests", route=route.name, code=str(status))
        metrics.count("request_seconds", time.monotonic() - began, route=route.name)

    def _caller(self, scope: Scope) -> str:
        try:
            return self._auth.owner_over_http(Headers(scope=scope))
        except Unauthenticated:
            if self._route.is_for_approvers:
                raise Unauthenticated("this takes a token from the recorder's --approver-tokens") from None
            raise

    async def _body(self, receive: Receive) -> bytes:
        pieces, size, most = [], 0, self._service.limits.request_size
        while (message := await receive())["type"] == "http.request":
            pieces.append(message.get("body", b""))
            if (size := size + len(pieces[-1])) > most:
                raise TooLarge(f"a request has at most {most:,} bytes")
            if not message.get("more_body"):
                return b"".join(pieces)
        raise InputError("the request was cut short")

    async def _reply(
        self, caller: str, path: dict[str, str], body: bytes, receive: Receive
    ) -> tuple[int, bytes]:
        in_thread = asyncio.get_running_loop().run_in_executor
        return 200, await in_thread(self._threads, self._answer, caller, path.values(), body)

    def _answer(self, caller: str, parameters: Any, body: bytes) -> bytes:
        try:
            request = [self._decoder.decode(body)] if self._decoder else []
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"the request is malformed: {error}") from None
        return _encode(self._route.handle(caller, *parameters, *request))

    def _refusal(self, error: Exception) -> tuple[int, bytes]:
        """Describes an error for the client, without the recorder's paths or tracebacks."""
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
        if status == 500:
            log.error("A request failed", exc_info=error)
        message = "it failed; its log says why" if status == 500 else self._service.describe(error)
        return status, _encode({"message": message})


class _HookEndpoint(_Endpoint):
    """The body is the agent's own event. The reply is what the hook prints, with status 200 if it exits with 0."""

    async def _reply(
        self, caller: str, path: dict[str, str], body: bytes, receive: Receive
    ) -> tuple[int, bytes]:
        cancelled, in_thread = threading.Event(), asyncio.get_running_loop().run_in_executor
        hangup = asyncio.ensure_future(receive())
        hangup.add_done_callback(lambda _: cancelled.set())
        try:
            answer = await in_thread(
                self._threads, self._service.hooks.answer, caller, path["agent"], body, cancelled
            )
        finally:
            hangup.cancel()
        return 422 if answer.status else 200, answer.text.encode(errors="replace")

    def _refusal(self, error: Exception) -> tuple[int, bytes]:
        status, body = super()._refusal(error)
        return status, msgspec.json.decode(body)["message"].encode()
