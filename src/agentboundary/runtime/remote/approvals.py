"""Lists and answers what waits at a recorder, with an approver's token. It is used as a `WaitingRoom` is."""

from typing import Any
from urllib.parse import quote

from msgspec import Raw, Struct

from agentboundary.errors import InputError
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.model import ApprovalGranted, ApprovalRefused
from agentboundary.runtime.remote.connection import RecorderConnection
from agentboundary.runtime.remote.messages import APPROVALS, AnswerRequest, fingerprint


class _Listing(Struct):
    approver: str
    waiting: list[Raw]


class RemoteApprovals:
    def __init__(self, connection: RecorderConnection) -> None:
        self._connection = connection
        self.approver = ""
        """Whose the token is, once the recorder has been asked anything."""
        self.unreached: list[str] = []

    def waiting(self, approver: str | None = None) -> list[dict[str, Any]]:
        listed = self._list(APPROVALS)
        if approver not in (None, self.approver):
            raise InputError(f"the token is {self.approver}'s, and shows only what waits for them")
        return listed

    def listing(self, request_id: str) -> dict[str, Any]:
        return self._list(_path_of(request_id))[0]

    def answer(self, request: ApprovalRequest, answer: ApprovalGranted | ApprovalRefused) -> int:
        """Returns how many more approvals are needed."""
        given = AnswerRequest(fingerprint(request), request.answer_to_json(answer))
        reply: dict[str, int] = self._connection.ask(_path_of(request.id), given, dict[str, int])
        return reply["needed"]

    def _list(self, path: str) -> list[dict[str, Any]]:
        listing: _Listing = self._connection.ask(path, None, _Listing)
        self.approver = listing.approver
        return [parse_arguments(bytes(members)) for members in listing.waiting]


def _path_of(request_id: str) -> str:
    return f"{APPROVALS}/{quote(request_id, safe='', errors='replace') or '-'}"
