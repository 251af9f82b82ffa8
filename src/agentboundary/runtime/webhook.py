"""Tells a chat or a pager that an action waits, with a message signed as Standard Webhooks describes."""

import atexit
import hmac
import os
import sys
import threading
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from agentboundary._io.documents import read_document
from agentboundary._io.posting import ServiceError, is_http_url, post
from agentboundary._io.text import decode_text
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.times import format_time
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.tally import Waiting
from agentboundary.text import counted, printable

SECRET_VARIABLE = "AGENTBOUNDARY_WEBHOOK_SECRET"
RETRY_SECONDS = 1, 5, 30, 120
MAX_QUEUED = 1000

_SHORTEST_SECRET = 24
_FLUSH_SECONDS = 5
_LISTING_SECONDS = 0.2  # by when a blocking wait can be answered
_CENTURY = 100 * 365 * 86400
# Chats differ in their markup and its escapes, and none reads these full-width forms as any.
_INERT = {ord(mark): ord(mark) + 0xFEE0 for mark in "<>&@#*_~`|[]()\\/!"}


@dataclass(eq=False)
class _Message:
    waiting: Waiting
    due: float
    delivered: Callable[[], None] | None = None
    failures: int = 0


class Webhook:
    """Sends messages from a thread of its own, so that no action waits for one or depends on it."""

    def __init__(self, url: str, secret: str | os.PathLike[str] | None = None) -> None:
        """`secret` is its text or the path of its file. By default it comes from the environment."""
        # The URL is never shown, since a chat's holds a credential.
        if not is_http_url(url) or "@" in urlsplit(url).netloc:
            raise InputError("the webhook is not an http or https URL without a user name or password")
        self._url, self._secret = url, _read_secret(secret)
        self._forget()

    def announce(self, waiting: Waiting, delivered: Callable[[], None] | None = None) -> None:
        """Queues the message. `delivered` is called once the receiver has taken it."""
        self._add(_Message(waiting, time.monotonic(), delivered))

    @contextmanager
    def announcing(self, request: ApprovalRequest, timeout: float) -> Iterator[None]:
        """Announces a wait that lasts as long as the block, and stops trying when that ends."""
        expires_at = format_time(request.clock() + timedelta(seconds=min(timeout, _CENTURY)))
        self._add(message := _Message(Waiting(request, expires_at), time.monotonic() + _LISTING_SECONDS))
        try:
            yield
        finally:
            self._remove(message)

    def flush(self) -> None:
        """Waits a few seconds at most for the messages that have not been tried yet."""
        if self._process == os.getpid():
            with self._changed:
                self._changed.wait_for(lambda: all(one.failures for one in self._queue), _FLUSH_SECONDS)

    def close(self) -> None:
        self.flush()
        for message in list(self._queue):
            self._remove(message)

    def _forget(self) -> None:
        self._process, self._changed = os.getpid(), threading.Condition()
        self._queue: list[_Message] = []
        self._is_sending = False

    def _add(self, message: _Message) -> None:
        if self._process != os.getpid():  # the parent sends what it queued
            self._forget()
        with self._changed:
            if len(self._queue) >= MAX_QUEUED:
                _notice(message, f"{MAX_QUEUED:,} messages are queued already")
                return
            self._queue.append(message)
            self._changed.notify_all()
            if not self._is_sending:
                with suppress(RuntimeError):  # no thread can be had; the next message tries again
                    threading.Thread(target=self._send_all, daemon=True).start()
                    self._is_sending = True
                    atexit.register(self.flush)

    def _remove(self, message: _Message) -> None:
        if self._process == os.getpid():
            with self._changed, suppress(ValueError):
                self._queue.remove(message)
                self._changed.notify_all()

    def _next(self) -> _Message | None:
        with self._changed:
            while self._queue:
                message = min(self._queue, key=lambda one: one.due)
                if (left := message.due - time.monotonic()) <= 0:
                    return message
                self._changed.wait(left)
            self._is_sending = False
            atexit.unregister(self.flush)
            return None

    def _send_all(self) -> None:
        while message := self._next():
            try:
                self._send(message.waiting)
            except ServiceError as error:
                self._retry(message, error)
                continue
            if message.delivered:
                with suppress(AgentBoundaryError):  # it is then sent once more, under the same id
                    message.delivered()
            self._remove(message)

    def _retry(self, message: _Message, error: ServiceError) -> None:
        if not message.failures:
            _notice(message, f"{error}; it will be tried again")
        if message.failures == len(RETRY_SECONDS):
            self._remove(message)
            return
        with self._changed:
            message.due = time.monotonic() + RETRY_SECONDS[message.failures]
            message.failures += 1
            self._changed.notify_all()

    def _send(self, waiting: Waiting) -> None:
        body, timestamp = canonical_json(_payload(waiting)), str(int(time.time()))
        message_id = f"msg_{sha256(body).hexdigest()[:32]}"
        signature = hmac.digest(self._secret, f"{message_id}.{timestamp}.".encode() + body, "sha256")
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": timestamp,
            "webhook-signature": f"v1,{b64encode(signature).decode()}",
        }
        if not 200 <= (answer := post(self._url, body, headers)).status < 300:
            raise ServiceError(str(answer))


def _payload(waiting: Waiting) -> dict[str, Any]:
    """Holds no argument, resource or key, since nothing can erase what a chat has been sent."""
    request = waiting.request
    actor, target = request.action.actor["id"], request.action.target
    who, what, where = (
        printable(text, 100).translate(_INERT) for text in (actor, request.capability, target["system"])
    )
    needs = counted(request.policy.approval.required, "approval")
    until = f"{waiting.expires_at[:10]} {waiting.expires_at[11:16]} UTC"
    return {
        "type": "approval.requested",
        "timestamp": request.requested_at,
        "text": f"{who} asks to run {what} on {where}. It needs {needs} by {until}. Its id is {request.id}",
        "mrkdwn": False,
        "unfurl_links": False,
        "data": {
            "id": request.id,
            "origin": request.origin,
            "capability": request.capability,
            "actor": actor,
            "system": target["system"],
            "environment": target["environment"],
            "policy": {"name": request.policy.name, "version": request.policy.version},
            "approvers": list(request.policy.approval.roster),
            "approvals_required": request.policy.approval.required,
            "expires_at": waiting.expires_at,
        },
    }


def _read_secret(given: str | os.PathLike[str] | None) -> bytes:
    if isinstance(given, os.PathLike):
        source, text = str(given), decode_text(read_document(Path(given)))
    else:
        source = "webhook_secret" if given else SECRET_VARIABLE
        text = given or os.environ.get(SECRET_VARIABLE, "")
    digits = text.strip().removeprefix("whsec_")
    padded = digits + "=" * (-len(digits) % 4)
    with suppress(ValueError):
        secret = b64decode(padded, validate=True)
        if len(secret) >= _SHORTEST_SECRET:
            return secret
    raise InputError(
        f"{source}: a webhook needs a secret of at least {_SHORTEST_SECRET} bytes, in base64. "
        "Make one with `echo whsec_$(openssl rand -base64 32)`"
    )


def _notice(message: _Message, cause: str) -> None:
    with suppress(OSError, ValueError):  # standard error may be closed
        text = f"agentboundary: the webhook was not told of {message.waiting.id}: {cause}"
        print(printable(text), file=sys.stderr, flush=True)
