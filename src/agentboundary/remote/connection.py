"""A gRPC channel to a server. Failed calls raise the sandbox's own errors."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import grpc

from agentboundary._io.addresses import TOKEN, TOKEN_VARIABLE, is_loopback
from agentboundary.remote.failures import USER_AGENT, error_from
from agentboundary.remote.methods import METHODS
from agentboundary.sandbox.errors import ConnectionError, InvalidConfigurationError
from agentboundary.sandbox.settings import StrPath
from agentboundary.text import printable

_OPTIONS = {
    "grpc.primary_user_agent": USER_AGENT,
    "grpc.max_receive_message_length": -1,
    "grpc.max_metadata_size": 8 * 2**20,
    "grpc.max_reconnect_backoff_ms": 1000,
    # Otherwise a new client inherits the wait of an old one whose server was down.
    "grpc.use_local_subchannel_pool": 1,
}


class Connection:
    def __init__(self, endpoint: str, secure: bool, token: str | None, ca_file: StrPath | None) -> None:
        self.endpoint = endpoint
        self._closed = False
        is_local = endpoint.startswith("unix:") or is_loopback(endpoint.rpartition(":")[0])
        if not (secure or ca_file or is_local):
            raise InvalidConfigurationError(
                f"{printable(endpoint)} is not HOST:PORT on this machine or unix://PATH, so it needs "
                "secure=True: without TLS the token and the code would travel in the clear"
            )
        token = (token or os.environ.get(TOKEN_VARIABLE, "")).strip()
        if token and not TOKEN.fullmatch(token):
            raise InvalidConfigurationError("A token holds only ASCII characters, and no spaces")
        self._metadata = (("authorization", f"Bearer {token}"),) if token else None
        options = [*_OPTIONS.items(), ("grpc.enable_http_proxy", int(not is_local))]
        if secure or ca_file:
            credentials = grpc.ssl_channel_credentials(Path(ca_file).read_bytes() if ca_file else None)
            self._channel = grpc.secure_channel(endpoint, credentials, options)
        else:
            self._channel = grpc.insecure_channel(endpoint, options)
        self._stubs = {
            name: getattr(self._channel, method.shape)(
                method.path, method.request.SerializeToString, method.reply.FromString
            )
            for name, method in METHODS.items()
        }

    def close(self) -> None:
        self._closed = True
        self._channel.close()

    def call(self, method: str, /, **fields: Any) -> Any:
        with self.translating_errors():
            return self._stubs[method](request_message(method, **fields), metadata=self._metadata)

    def begin(self, method: str, message: Any) -> Any:
        """Starts a call that can be cancelled, as a future or a stream. Use it under `translating_errors`."""
        stub = self._stubs[method]
        return (stub if METHODS[method].gives_stream else stub.future)(message, metadata=self._metadata)

    def stream(self, method: str, /, **fields: Any) -> Iterator[Any]:
        with self.translating_errors():
            yield from self.begin(method, request_message(method, **fields))

    def download(self, method: str, /, **fields: Any) -> bytes:
        return b"".join(chunk.data for chunk in self.stream(method, **fields))

    def upload(self, method: str, messages: Iterable[Any]) -> Any:
        failures: list[Exception] = []

        def watched() -> Iterator[Any]:
            # gRPC would log this error with a traceback, and report one that names no cause.
            try:
                yield from messages
            except Exception as error:
                failures.append(error)

        try:
            with self.translating_errors():
                return self._stubs[method](watched(), metadata=self._metadata)
        finally:
            if failures:
                raise failures[0]

    def pages(self, method: str, field: str, /, **fields: Any) -> Iterator[Any]:
        token = ""
        while True:
            page = self.call(method, page_size=1000, page_token=token, **fields)
            yield from getattr(page, field)
            if not (token := page.next_page_token):
                return

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        if self._closed:
            raise ConnectionError(self.endpoint, "this client was closed")
        try:
            yield
        except grpc.RpcError as failure:
            raise error_from(failure, self.endpoint) from None


def request_message(method: str, /, **fields: Any) -> Any:
    try:
        return METHODS[method].request(**fields)
    except (TypeError, ValueError) as error:
        raise InvalidConfigurationError(f"A value cannot be sent with {method}: {error}") from None
