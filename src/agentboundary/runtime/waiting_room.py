"""Where actions wait for `agentboundary approvals`: a private folder, outside every ledger.

Requests and answers carry a keyed hash made with the user's signing key, so being able to write the
folder is not enough to approve an action, or to show an approver other arguments than the real ones.
"""

import hmac
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from agentboundary._io.files import PRIVATE, make_folder, write_at
from agentboundary._io.locks import LockedFolder, is_locked, lock, unlock
from agentboundary.errors import InputError
from agentboundary.ledger.errors import LedgerError
from agentboundary.ledger.keys import load_or_create_key
from agentboundary.locations import state_directory
from agentboundary.policy.actions import make_policy
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.times import format_time
from agentboundary.runtime.model import Action, Answer, Approval, ApprovalRequest, Refusal
from agentboundary.text import printable

_FORMAT = 1
_REQUEST, _ANSWER = ".request", ".answer"
_POLL_SECONDS = 0.05
_YEAR = 365 * 86400


class Ticket:
    """One waiting action's view of the room."""

    def __init__(self, room: "WaitingRoom", request_id: str, timeout: float) -> None:
        self.answer: Answer = None
        self._room, self._id, self._deadline = room, request_id, time.monotonic() + timeout

    def pauses(self) -> Iterator[float]:
        """How long to sleep next, until there is an answer or the time is up."""
        while self._room.answer_to(self._id) is None and (left := self._deadline - time.monotonic()) > 0:
            yield min(left, _POLL_SECONDS)


class WaitingRoom:
    def __init__(self) -> None:
        self._path = state_directory() / "approvals"
        self._secret = load_or_create_key().secret_for("approvals 1")
        make_folder(self._path, 0o700)

    @contextmanager
    def wait(self, request: ApprovalRequest, ledger: str, timeout: float) -> Iterator[Ticket]:
        """Lists the request while the block runs. Afterwards the ticket has the answer."""
        name, action = request.id + _REQUEST, request.action
        listing = {
            "id": request.id,
            "ledger": ledger,
            "capability": request.capability,
            "arguments": action.arguments,
            "arguments_hash": request.arguments_hash,
            "actor": action.actor,
            "agent": action.agent,
            "tool": action.tool,
            "target": action.target,
            "policy": request.policy.entry,
            "decision": request.decision,
            "requested_at": request.requested_at,
            "expires_at": format_time(request.clock() + timedelta(seconds=min(timeout, 100 * _YEAR))),
        }
        ticket = Ticket(self, request.id, timeout)
        with LockedFolder(self._path) as folder:
            descriptor = folder.create(name, PRIVATE)
            lock(descriptor)  # shows that somebody is still waiting
            try:
                write_at(descriptor, self._seal(name, listing), 0)
            except OSError as error:
                unlock(descriptor)
                raise LedgerError(f"{self._path}: cannot list the action: {error.strerror}") from error
        try:
            yield ticket
        finally:
            # The last look is under the lock, so an answer that was accepted is never missed.
            with suppress(OSError), LockedFolder(self._path) as folder:
                ticket.answer = self.answer_to(request.id)
                folder.remove(name)
                folder.remove(request.id + _ANSWER)
            unlock(descriptor)

    def waiting(self) -> list[dict[str, Any]]:
        """The unanswered requests of living processes, oldest first."""
        with LockedFolder(self._path):
            ids = [name.removesuffix(_REQUEST) for name in os.listdir(self._path) if name.endswith(_REQUEST)]
            listings = filter(None, map(self._listing, ids))
            return sorted(listings, key=lambda listing: listing["id"])

    def approve(self, request_id: str, approver: str, note: str | None = None) -> dict[str, Any]:
        with self._answering(request_id, approver) as (folder, listing, request):
            approval = request.approve(approver, note, os_user=login_name())
            folder.replace(request_id + _ANSWER, self._seal(request_id + _ANSWER, asdict(approval)), PRIVATE)
        return listing

    def deny(self, request_id: str, reason: str = "") -> dict[str, Any]:
        with self._answering(request_id, None) as (folder, listing, _):
            folder.replace(
                request_id + _ANSWER, self._seal(request_id + _ANSWER, {"refused": reason}), PRIVATE
            )
        return listing

    def answer_to(self, request_id: str) -> Answer:
        if (members := self._unseal(request_id + _ANSWER)) is None:
            return None
        return Refusal(members["refused"]) if "refused" in members else Approval(**members)

    @contextmanager
    def _answering(
        self, request_id: str, approver: str | None
    ) -> Iterator[tuple[LockedFolder, dict[str, Any], ApprovalRequest]]:
        with LockedFolder(self._path) as folder:
            listing = self._listing(request_id) if request_id + _REQUEST in os.listdir(self._path) else None
            if listing is None:
                raise InputError(
                    f"no action with id {printable(request_id, 60)} is waiting: it was answered or has "
                    "ended. `agentboundary approvals list` shows those that are"
                )
            policy = make_policy(listing["policy"])
            if approver is not None and policy.approvers and approver not in policy.approvers:
                raise InputError(
                    f"policy {policy.name} does not list {approver} as an approver, only "
                    f"{', '.join(sorted(policy.approvers))}. Say who you are with --as"
                )
            action = Action(*(listing[name] for name in ("actor", "agent", "tool", "target", "arguments")))
            details = listing["arguments_hash"], policy, listing["decision"], listing["requested_at"]
            yield folder, listing, ApprovalRequest(request_id, action, *details)

    def _listing(self, request_id: str) -> dict[str, Any] | None:
        request = self._path / (request_id + _REQUEST)
        if not is_locked(request):
            request.unlink(missing_ok=True)
            (self._path / (request_id + _ANSWER)).unlink(missing_ok=True)
            return None
        return None if self.answer_to(request_id) else self._unseal(request.name)

    def _tag(self, name: str, body: bytes) -> bytes:
        return hmac.new(self._secret, name.encode() + b"\n" + body, "sha256").hexdigest().encode()

    def _seal(self, name: str, members: dict[str, Any]) -> bytes:
        body = canonical_json({"format": _FORMAT, **members})
        return self._tag(name, body) + b"\n" + body

    def _unseal(self, name: str) -> dict[str, Any] | None:
        try:
            tag, _, body = (self._path / name).read_bytes().partition(b"\n")
        except FileNotFoundError:
            return None
        if not hmac.compare_digest(tag, self._tag(name, body)):
            return None
        members: dict[str, Any] = parse_arguments(body)
        return members if members.pop("format") == _FORMAT else None


def login_name() -> str:
    """From the account database, since anyone can set $USER."""
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"uid-{os.getuid()}"
