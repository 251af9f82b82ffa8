"""What `agentboundary approvals` lists and answers: submitted actions, and those whose process waits.

The first are in their ledgers. The others are in a private folder outside every ledger, where
requests and answers carry an HMAC derived from the user's signing key, so write access to the folder is
not enough to approve an action. Against someone who has that key, only approvers' own signatures help.
"""

import hmac
import os
import re
import sys
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from msgspec.structs import asdict

from agentboundary._io.encryption import decrypt, encrypt
from agentboundary._io.files import PRIVATE, make_folder, write_at
from agentboundary._io.locks import LockedFolder, is_locked, lock, unlock
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.ledger.errors import LedgerError
from agentboundary.ledger.keys import load_or_create_key
from agentboundary.locations import state_directory
from agentboundary.receipt.approvals import Vote
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.times import format_time, instant
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.known_ledgers import KnownLedger, known_ledgers
from agentboundary.runtime.model import Answer, ApprovalGranted, ApprovalRefused
from agentboundary.runtime.submissions import Submissions
from agentboundary.runtime.tally import NotWaiting, Waiting, still_needed
from agentboundary.text import printable
from agentboundary.tlog.signing import SigningKey, keys_held

_Members = dict[str, Any]

_PURPOSE = "approvals 1"
_FORMAT = 1
_REQUEST, _ANSWER = ".request", ".answer"
_ID = re.compile(r"[0-9a-fA-F-]{36}")
_ENCRYPTED = b"encrypted\n"
_WITHDRAWN = ApprovalRefused(error_code="request-withdrawn")
_POLL_SECONDS = 0.05
_YEAR = 365 * 86400


class TerminalApprover(NamedTuple):
    """Lists each request for `agentboundary approvals`, and polls for the answer."""

    ledger: Path
    timeout: float
    cancelled: Event | None = None

    def ask(self, request: ApprovalRequest) -> Answer:
        with closing(WaitingRoom().poll(request, self.ledger, self.timeout)) as answers:
            for answer in answers:
                if answer is None and (self.cancelled or Event()).wait(_POLL_SECONDS):
                    return ApprovalRefused(error_code="cancelled")
        return answer

    async def ask_async(self, request: ApprovalRequest) -> Answer:
        import asyncio  # slow to import, and the hook never needs it

        with closing(WaitingRoom().poll(request, self.ledger, self.timeout)) as answers:
            for answer in answers:
                if answer is None:
                    await asyncio.sleep(_POLL_SECONDS)
        return answer


class WaitingRoom:
    """Lists, answers and waits for this user's approval requests."""

    def __init__(self, only: KnownLedger | None = None) -> None:
        """With `only`, it leaves out the actions of all other ledgers."""
        self._only = only
        self.unreached: list[str] = []
        """A sentence on each ledger that could not be opened."""
        self._path = state_directory() / "approvals"
        self._secrets: dict[str, bytes] = {}
        make_folder(self._path, 0o700)

    @cached_property
    def _key(self) -> SigningKey:
        return load_or_create_key()

    def poll(self, request: ApprovalRequest, ledger: Path, timeout: float) -> Generator[Answer, None, None]:
        """Lists the request, yields None for as long as it is pending, and then yields the answer."""
        name = request.id + _REQUEST
        listing = request.to_json() | {
            "ledger": str(ledger),
            "expires_at": format_time(request.clock() + timedelta(seconds=min(timeout, 100 * _YEAR))),
        }
        answer, deadline, process = None, time.monotonic() + timeout, os.getpid()
        notice = f"{request.capability} waits for approval ({request.id}); see `agentboundary approvals list`"
        print(printable(notice), file=sys.stderr, flush=True)
        with LockedFolder(self._path) as folder:
            descriptor = folder.create(name, PRIVATE)
            lock(descriptor)  # shows that somebody is still waiting
            try:
                write_at(descriptor, self._signed(name, listing), 0)
            except OSError as error:
                unlock(descriptor)
                raise LedgerError(f"{self._path}: cannot list the action: {error.strerror}") from error
        try:
            while (answer := self._answer_to(request)) is None and time.monotonic() < deadline:
                if not os.fstat(descriptor).st_nlink:
                    break
                yield None
        finally:
            if process == os.getpid():  # a forked child leaves the request to its parent
                # The last poll holds the lock, so an answer that was accepted is never missed.
                with suppress(OSError), LockedFolder(self._path) as folder:
                    answer = self._answer_to(request) if os.fstat(descriptor).st_nlink else _WITHDRAWN
                    folder.remove(name)
                    folder.remove(request.id + _ANSWER)
                unlock(descriptor)
        yield answer

    def waiting(self, approver: str | None = None) -> list[_Members]:
        """Returns the unsettled requests, oldest first. With `approver`, only those that they may answer."""
        with LockedFolder(self._path):
            ids = [name.removesuffix(_REQUEST) for name in os.listdir(self._path) if name.endswith(_REQUEST)]
            found = [one for one in map(self._listed, ids) if one]
        found += [one for submissions in self._ledgers() for one in submissions.waiting()]
        found.sort(key=lambda one: instant(one.request.requested_at))
        return [one.to_json() for one in found if approver is None or one.may_be_answered_by(approver)]

    def listing(self, request_id: str, approver: str | None = None) -> _Members:
        """Returns one request that can still be answered. For `approver`, somebody else's is not waiting."""
        with LockedFolder(self._path):
            found = self._listed(request_id)
        for submissions in () if found else self._ledgers():
            found = found or submissions.find(request_id)
        if not found or (approver is not None and not found.admits(approver)):
            raise self._not_waiting(request_id)
        return found.to_json()

    def answer(self, request: ApprovalRequest, answer: ApprovalGranted | ApprovalRefused) -> int:
        """Adds an answer, and returns how many more approvals are needed. One that cannot count is an error."""
        with LockedFolder(self._path) as folder:
            if waiting := self._listed(request.id):
                votes = waiting.votes_with(request, answer)
                if isinstance(answer, ApprovalGranted):
                    members = asdict(request.granted_by(votes))
                else:
                    members = {"refused": answer.reason, "vote": votes[0]}
                folder.replace(name := request.id + _ANSWER, self._signed(name, members))
                return still_needed(request, votes)
        with closing(self._ledgers()) as ledgers:
            for submissions in ledgers:
                if submissions.find(request.id):
                    return submissions.answer(request, answer)
        raise self._not_waiting(request.id)

    def _ledgers(self) -> Generator[Submissions, None, None]:
        self.unreached = []
        for known in [self._only] if self._only else known_ledgers():
            with ExitStack() as stack:
                try:
                    submissions = stack.enter_context(Submissions.opened(known))
                except AgentBoundaryError as error:
                    if self._only:
                        raise
                    self.unreached.append(str(error))
                else:
                    yield submissions

    def _not_waiting(self, request_id: str) -> NotWaiting:
        return NotWaiting(". Not reached: ".join([str(NotWaiting.with_id(request_id)), *self.unreached]))

    def _votes_on(self, request: ApprovalRequest) -> list[Vote]:
        if (members := self._read_signed(request.id + _ANSWER)) is None:
            return []
        if "refused" in members:
            return request.votes_in(ApprovalRefused(members["refused"], vote=members.get("vote")))
        return request.votes_in(ApprovalGranted(**members))

    def _answer_to(self, request: ApprovalRequest) -> Answer:
        votes = self._votes_on(request)
        return None if still_needed(request, votes) else request.answer_by(votes)

    def _listed(self, request_id: str) -> Waiting | None:
        """The unsettled request of a running process."""
        file = self._path / (request_id + _REQUEST)
        if not _ID.fullmatch(request_id):
            return None
        if not is_locked(file):
            file.unlink(missing_ok=True)
            (self._path / (request_id + _ANSWER)).unlink(missing_ok=True)
            return None
        listing = {"origin": ""} | (self._read_signed(file.name) or {})  # release 0.1.0 lists none
        try:
            request = ApprovalRequest.from_json(listing)
        except InputError:
            return None  # it was edited, and must not be shown
        waiting = Waiting(request, listing["expires_at"], self._votes_on(request), ledger=listing["ledger"])
        is_wanted = not self._only or Path(waiting.ledger).resolve() == self._only.folder.resolve()
        return waiting if is_wanted and request.id == request_id and waiting.needed else None

    def _secret_for(self, name: str) -> bytes:
        request_id = name.rpartition(".")[0]
        if request_id not in self._secrets:
            self._secrets[request_id] = self._secret_of(request_id + _REQUEST)
        return self._secrets[request_id]

    def _secret_of(self, request: str) -> bytes:
        """The secret under which a request was listed. One that was waiting at a key change keeps its own."""
        with suppress(FileNotFoundError):
            tag, _, body = (self._path / request).read_bytes().partition(b"\n")
            for key in reversed(keys_held(self._key)) if tag else ():
                secret = self._key.secret_for(_PURPOSE, key)
                if hmac.compare_digest(tag, _tag(secret, request, body)):
                    return secret
        return self._key.secret_for(_PURPOSE)

    def _signed(self, name: str, members: _Members) -> bytes:
        body = canonical_json({"format": _FORMAT, **members})
        if "sealed" in members:  # the file stays behind if the waiting process is killed
            body = _ENCRYPTED + encrypt(self._secret_for(name), body)
        return _tag(self._secret_for(name), name, body) + b"\n" + body

    def _read_signed(self, name: str) -> _Members | None:
        try:
            tag, _, body = (self._path / name).read_bytes().partition(b"\n")
        except FileNotFoundError:
            return None
        if not hmac.compare_digest(tag, _tag(self._secret_for(name), name, body)):
            return None
        if body.startswith(_ENCRYPTED):
            body = decrypt(self._secret_for(name), body.removeprefix(_ENCRYPTED))
        members: _Members = parse_arguments(body)
        return members if members.pop("format") == _FORMAT else None


def withdraw_requests(is_erased: Callable[[str], bool]) -> None:
    """Removes this user's requests whose arguments were erased. An action that still waits is then blocked."""
    if (path := state_directory() / "approvals").is_dir():
        with LockedFolder(path) as folder:
            for name in os.listdir(folder.fd):
                if is_erased(name.partition(".")[0]):
                    folder.remove(name)
            os.fsync(folder.fd)


def _tag(secret: bytes, name: str, body: bytes) -> bytes:
    return hmac.new(secret, name.encode() + b"\n" + body, "sha256").hexdigest().encode()
