"""A request that waits for approval, and what the person and the client are told meanwhile."""

import sys
from concurrent.futures import Future
from typing import NamedTuple

from agentboundary.capture.mcp import messages
from agentboundary.capture.mcp.messages import Message, member
from agentboundary.capture.tracker import notice

REMINDER_SECONDS = 5.0


class Release(NamedTuple):
    """How a wait ended: with bytes for the server, a refusal for the client, or neither if it was cancelled."""

    for_server: bytes = b""
    for_client: bytes = b""


class HeldRequest:
    def __init__(self, message: Message) -> None:
        self.message = message
        self.notice = ""
        """What waits, and how to answer."""
        self.release: Future[Release] = Future()
        self._reminders = 0

    def reminder(self) -> bytes:
        """Returns the next progress notification, or nothing if the client did not ask for progress."""
        token = member(self.message, "params", "_meta", "progressToken")
        if type(token) not in (str, int):
            return b""
        # Progress has to rise, and the server's own comes after ours.
        params = {"progressToken": token, "progress": self._reminders / 1e9, "message": self.notice}
        self._reminders += 1
        notification = {"jsonrpc": "2.0", "method": "notifications/progress", "params": params}
        return messages.encode(notification) + b"\n"


def tell_of(held: HeldRequest) -> None:
    """Tells the person at the client's terminal, since most clients hide a server's standard error."""
    notice(held.notice)
    if sys.platform != "win32":
        from agentboundary.capture.hooks.forwarder import tell_person  # imports only on POSIX

        tell_person(held.notice)
