"""Sends requests to a recorder, over a Unix socket or TLS, and repeats them until it answers."""

import http.client
import os
import socket
import ssl
import time
from collections import deque
from contextlib import suppress
from typing import Any, TypeVar, cast

import msgspec

from agentboundary._io.addresses import TOKEN, TOKEN_VARIABLE, parse_recorder_url
from agentboundary.errors import InputError
from agentboundary.receipt.parsing import DECODE_ERRORS
from agentboundary.runtime.model import RecorderUnavailable
from agentboundary.text import printable

T = TypeVar("T")

CA_VARIABLE = "AGENTBOUNDARY_CA_FILE"
DEFAULT_TIMEOUT = 10

_LONGEST_PAUSE = 0.25
_MOST_IDLE = 32  # many processes share a recorder's connections
_encode = msgspec.json.Encoder().encode


class RecorderConnection:
    """Safe to share between threads, and to use in a forked child. Each request must be one that can be repeated."""

    def __init__(
        self,
        url: str,
        token: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        if not 0 < timeout <= 86400:
            raise InputError(f"recorder_timeout is a number of seconds, up to a day, and cannot be {timeout}")
        self.url, self.timeout = printable(url, 200), timeout
        self._path, self._host, self._port, self._prefix, is_tls = parse_recorder_url(url)
        self._tls = _tls_context(ca_file or os.environ.get(CA_VARIABLE)) if is_tls else None
        token = (token or os.environ.get(TOKEN_VARIABLE, "")).strip()
        if token and not TOKEN.fullmatch(token):
            raise InputError("a token holds only ASCII characters, and no spaces")
        self._headers = {"authorization": f"Bearer {token}"} if token else {}
        self._idle: deque[http.client.HTTPConnection] = deque()
        self._process = os.getpid()

    def ask(self, path: str, request: Any, reply: type[T] | Any, deadline: float | None = None) -> T:
        """Posts the request, or gets the path if that is None. Raises RecorderUnavailable, or InputError."""
        try:
            body = None if request is None else _encode(request)
        except (TypeError, ValueError) as error:
            raise InputError(f"this cannot be sent to a recorder: {error}") from None
        deadline, pause = deadline or time.monotonic() + self.timeout, 0.0
        may_have_arrived = False
        while True:
            seconds = max(deadline - time.monotonic(), min(self.timeout, 1))
            try:
                connection = self._connection(seconds)
                may_have_arrived = True
                status, data = self._exchange(connection, path, body)
                if status == 200:
                    return cast(T, msgspec.json.decode(data, type=reply))
                cause = _message_in(status, data)
                if status < 500 and status != 429:
                    raise InputError(f"the recorder at {self.url} refused: {cause}")
            except ssl.SSLCertVerificationError as error:
                cause, deadline = f"its certificate is not trusted: {error.verify_message}", 0
            except (OSError, http.client.HTTPException, *DECODE_ERRORS) as error:
                cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
                self.close()  # the other connections lead to the same place
            if time.monotonic() + pause >= deadline:
                message = f"the recorder at {self.url} is unavailable: {printable(cause, 500)}"
                raise RecorderUnavailable(message, may_have_arrived)
            time.sleep(pause)
            pause = min(2 * pause + 0.01, _LONGEST_PAUSE)

    def close(self) -> None:
        """Closes the idle connections. A later request makes a new one."""
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _connection(self, seconds: float) -> http.client.HTTPConnection:
        if self._process != os.getpid():  # parent and child would read each other's replies
            self.close()
            self._process = os.getpid()
        with suppress(IndexError):
            connection = self._idle.pop()
            connection.sock.settimeout(seconds)
            return connection
        if self._tls:
            connection = http.client.HTTPSConnection(
                self._host, self._port, timeout=seconds, context=self._tls
            )
        else:
            connection = http.client.HTTPConnection(self._host, self._port, timeout=seconds)
        try:
            if self._path:
                connection.sock = socket.socket(socket.AF_UNIX)
                connection.sock.settimeout(seconds)
                connection.sock.connect(self._path)
            else:
                connection.connect()
        except BaseException:
            connection.close()
            raise
        return connection

    def _exchange(
        self, connection: http.client.HTTPConnection, path: str, body: bytes | None
    ) -> tuple[int, bytes]:
        try:
            connection.request("GET" if body is None else "POST", self._prefix + path, body, self._headers)
            response = connection.getresponse()
            data = response.read()
        except BaseException:
            connection.close()
            raise
        if connection.sock and len(self._idle) < _MOST_IDLE:
            self._idle.append(connection)
        else:
            connection.close()
        return response.status, data


def _tls_context(ca_file: str | os.PathLike[str] | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file or None)
    except OSError as error:
        cause = "it holds no certificate in PEM" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(f"{ca_file}: {cause}") from None


def _message_in(status: int, data: bytes) -> str:
    try:
        return printable(msgspec.json.decode(data)["message"], 2000)
    except (*DECODE_ERRORS, TypeError, KeyError, AttributeError):
        return f"it answered with HTTP status {status}"
