"""The witness over HTTP, on the standard library, so that an auditor needs only the base install."""

import io
import re
import socket
import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from agentboundary._io.addresses import Address
from agentboundary.errors import InputError
from agentboundary.tlog.witness_protocol import ADD_CHECKPOINT, ADD_KEY_CHANGE, SIZE_TYPE
from agentboundary.witness.service import Witness, WitnessRefusal

MAX_REQUEST_BYTES = 64 * 1024
MAX_CONNECTIONS = 128
REQUEST_SECONDS = 10

_TEXT = "text/plain; charset=utf-8"
_Answer = tuple[bytes, str]


class WitnessServer(ThreadingTCPServer):
    """Listens from the moment that it is made. `notify` gets what the person who runs it should know."""

    daemon_threads = allow_reuse_address = True
    request_queue_size = MAX_CONNECTIONS

    def __init__(self, witness: Witness, address: Address, notify: Callable[[str], None]) -> None:
        self.witness, self.notify = witness, notify
        self._places = threading.Semaphore(MAX_CONNECTIONS)
        self.address_family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        try:
            super().__init__(address, _Handler)
        except OSError as error:
            raise InputError(f"cannot listen on {address}: {error.strerror}") from error
        self.url = f"http://{Address(address.host, self.socket.getsockname()[1])}"

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._places.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            super().finish_request(request, client_address)
        except OSError:
            pass  # the client left
        finally:
            self._places.release()


class _TimedReader(io.RawIOBase):
    """Reads a socket up to a deadline, which a client cannot put off by sending a byte now and then."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self.deadline = 0.0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._connection.settimeout(left)
        return self._connection.recv_into(buffer)


class _Handler(BaseHTTPRequestHandler):
    server: WitnessServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self) -> None:
        super().setup()
        self.rfile.close()
        self._reader = _TimedReader(self.connection)
        self.rfile = io.BufferedReader(self._reader)

    def handle_one_request(self) -> None:
        self._reader.deadline = time.monotonic() + REQUEST_SECONDS
        super().handle_one_request()

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not re.fullmatch("[0-9]{1,18}", length) or "Transfer-Encoding" in self.headers:
            self._refuse_unread(HTTPStatus.LENGTH_REQUIRED, "The request needs a Content-Length")
        elif int(length) > MAX_REQUEST_BYTES:
            too_large = HTTPStatus.REQUEST_ENTITY_TOO_LARGE
            self._refuse_unread(too_large, f"A request may take {MAX_REQUEST_BYTES:,} bytes")
        else:
            body = self.rfile.read(int(length))
            self._answer(lambda: self._post(body))

    def do_GET(self) -> None:
        self._answer(self._get)

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps no log of requests."""

    def _post(self, body: bytes) -> _Answer:
        if self.path == ADD_KEY_CHANGE:
            self.server.witness.add_key_change(body)
            return b"", _TEXT
        if self.path != ADD_CHECKPOINT:
            raise WitnessRefusal(HTTPStatus.NOT_FOUND, f"Checkpoints go to {ADD_CHECKPOINT}")
        return f"{self.server.witness.add_checkpoint(body)}\n".encode(), _TEXT

    def _get(self) -> _Answer:
        folder = self.server.witness.folder
        if self.path == "/ledgers":
            return folder.listing(), "application/jsonl"
        if self.path in (ADD_CHECKPOINT, ADD_KEY_CHANGE):
            raise WitnessRefusal(HTTPStatus.METHOD_NOT_ALLOWED, "Use POST")
        match = re.fullmatch("/([0-9a-f]{64})/checkpoint", self.path)
        if match and (latest := folder.latest(folder.file_of(match[1]))):
            return latest.anchor.cosigned_note, _TEXT
        raise WitnessRefusal(
            HTTPStatus.NOT_FOUND, "There is nothing here. GET /ledgers lists the known ledgers"
        )

    def _answer(self, work: Callable[[], _Answer]) -> None:
        try:
            status, (body, content_type) = HTTPStatus.OK, work()
        except WitnessRefusal as refusal:
            status, body = refusal.status, f"{refusal}\n".encode()
            content_type = SIZE_TYPE if status == HTTPStatus.CONFLICT else _TEXT
            if status == HTTPStatus.UNPROCESSABLE_ENTITY:
                self.server.notify(f"refused: {refusal}")
        except (OSError, InputError) as error:
            self.server.notify(f"cannot use the data folder: {error}")
            status, body, content_type = (
                HTTPStatus.INTERNAL_SERVER_ERROR,
                b"The witness's storage failed\n",
                _TEXT,
            )
        self._send(status, body, content_type)

    def _refuse_unread(self, status: HTTPStatus, text: str) -> None:
        self.close_connection = True
        self._send(status, f"{text}\n".encode(), _TEXT)

    def _send(self, status: HTTPStatus, body: bytes, content_type: str) -> None:
        self.connection.settimeout(6 * REQUEST_SECONDS)
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Content-Type-Options", "nosniff")
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)
