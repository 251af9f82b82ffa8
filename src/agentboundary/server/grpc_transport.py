"""The service over gRPC."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import grpc

from agentboundary._io.serving import MAX_CALLS
from agentboundary.remote.failures import DETAILS_KEY, USER_AGENT
from agentboundary.remote.methods import MAX_REQUEST_BYTES, METHODS, Method
from agentboundary.server.callers import Authenticator, Caller, Unauthenticated
from agentboundary.server.service import Service

_HEALTH = "/grpc.health.v1.Health/Check"
_SERVING, _NOT_SERVING = b"\x08\x01", b"\x08\x02"  # HealthCheckResponse, whose one field is the status
_MAX_MESSAGE_BYTES = 1000  # stock clients drop a reply whose metadata is over 8 KiB
_OPTIONS = {
    "grpc.so_reuseport": 0,
    "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
    "grpc.keepalive_time_ms": 120_000,
}


def make_server(service: Service, auth: Authenticator) -> grpc.Server:
    threads = ThreadPoolExecutor(MAX_CALLS, thread_name_prefix="grpc")
    router, options = _Router(service, auth), list(_OPTIONS.items())
    return grpc.server(threads, [router], options=options, maximum_concurrent_rpcs=MAX_CALLS)


class _Router(grpc.GenericRpcHandler):
    def __init__(self, service: Service, auth: Authenticator) -> None:
        self._service, self._auth = service, auth
        self._methods = {method.path: method for method in METHODS.values()}

    def service(self, handler_call_details: Any) -> Any:
        if handler_call_details.method == _HEALTH:
            return grpc.stream_unary_rpc_method_handler(self._health)
        if (method := self._methods.get(handler_call_details.method)) is None:
            return None
        try:
            owner = self._auth.owner(dict(handler_call_details.invocation_metadata).get("authorization", ""))
        except Unauthenticated as refusal:
            # Refused as a stream, so that an unauthenticated request is never read.
            return grpc.stream_unary_rpc_method_handler(partial(self._refuse, refusal))
        behaviour = partial(self._stream if method.gives_stream else self._reply, method, owner)
        make = getattr(grpc, f"{method.shape}_rpc_method_handler")
        return make(behaviour, method.request.FromString, method.reply.SerializeToString)

    def _health(self, _requests: object, _context: object) -> bytes:
        return _NOT_SERVING if self._service.is_draining else _SERVING

    def _refuse(self, refusal: Unauthenticated, _requests: object, context: grpc.ServicerContext) -> None:
        with self._reported(context):
            raise refusal

    def _reply(self, method: Method, owner: str, request: Any, context: grpc.ServicerContext) -> Any:
        with self._reported(context):
            return self._service.handlers[method.name](_caller(owner, context), request)

    def _stream(
        self, method: Method, owner: str, request: Any, context: grpc.ServicerContext
    ) -> Iterator[Any]:
        with self._reported(context):
            yield from self._service.handlers[method.name](_caller(owner, context), request)

    @contextmanager
    def _reported(self, context: grpc.ServicerContext) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError:
            context.abort(grpc.StatusCode.CANCELLED, "The client hung up")
        except Exception as error:
            code, message, details = self._service.error_reply(error)
            if str(dict(context.invocation_metadata()).get("user-agent")).startswith(USER_AGENT):
                context.set_trailing_metadata(((DETAILS_KEY, json.dumps(details).encode()),))
            context.abort(code, message.encode()[:_MAX_MESSAGE_BYTES].decode(errors="ignore"))


def _caller(owner: str, context: grpc.ServicerContext) -> Caller:
    def on_hangup(callback: Callable[[], None]) -> None:
        if not context.add_callback(callback):
            callback()

    return Caller(owner, on_hangup)
