"""The private folder, outside every ledger, in which actions wait for `agentboundary approvals`.

Requests and answers carry an HMAC derived from the user's signing key, so write access to the folder is
not enough to approve an action. Against someone who has that key, only approvers' own signatures help.
"""

import hmac
import os
import sys
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from datetime import timedelta
from itertools import combinations
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from msgspec.structs import asdict

from agentboundary._io.encryption import decrypt, encrypt
from agentboundary._io.files import PRIVATE, make_folder, write_at
from agentboundary._io.locks import LockedFolder, is_locked, lock, unlock
from agentboundary.errors import InputError
from agentboundary.ledger.errors import LedgerError
from agentboundary.ledger.keys import load_or_create_key
from agentboundary.locations import state_directory
from agentboundary.policy.approvals import signature_objections
from agentboundary.receipt.approvals import REFUSE, Vote
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.times import format_time
from agentboundary.runtime.approval_checks import TOO_FEW, obstacles
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.model import Answer, ApprovalGranted, ApprovalRefused
from agentboundary.text import printable
from agentboundary.tlog.signing import keys_held

if sys.platform != "win32":
    import pwd

_Members = dict[str, Any]

_PURPOSE = "approvals 1"
_FORMAT = 1
_REQUEST, _ANSWER = ".request", ".answer"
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

    def __init__(self) -> None:
        self._path = state_directory() / "approvals"
        self._key = load_or_create_key()
        self._secrets: dict[str, bytes] = {}
        make_folder(self._path, 0o700)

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

    def waiting(self) -> list[_Members]:
        """Returns the unsettled requests of running processes, oldest first, with who has approved so far."""
        with LockedFolder(self._path):
            ids = [name.removesuffix(_REQUEST) for name in os.listdir(self._path) if name.endswith(_REQUEST)]
            listings = filter(None, map(self._listing, ids))
            return sorted(listings, key=lambda listing: listing["id"])

    def listing(self, request_id: str) -> _Members:
        """Returns one of those requests."""
        with LockedFolder(self._path):
            return self._require_listing(request_id)

    def answer(self, request: ApprovalRequest, answer: ApprovalGranted | ApprovalRefused) -> int:
        """Adds an answer, and returns how many more approvals are needed. One that cannot count is an error."""
        with LockedFolder(self._path) as folder:
            current = ApprovalRequest.from_json(self._require_listing(request.id))
            if canonical_json(current.to_json(), 1) != canonical_json(request.to_json(), 1):
                raise InputError(f"request {request.id} changed after it was shown, and was not answered")
            votes = request.votes_in(answer)
            if not request.origin and any("signature" in vote for vote in votes):
                raise InputError(f"{request.id} waits in an earlier release, which takes no signed answer")
            if isinstance(answer, ApprovalGranted):
                votes = _with_approvals(request, self._votes_on(request), votes)
                members = asdict(request.granted_by(votes))
            elif objection := next(signature_objections(request.checked(votes)), None):
                raise InputError(objection.reason)
            else:
                members = {"refused": answer.reason, "vote": votes[0]}
            folder.replace(name := request.id + _ANSWER, self._signed(name, members))
        return _still_needed(request.policy.approval.required, votes)

    def _votes_on(self, request: ApprovalRequest) -> list[Vote]:
        if (members := self._read_signed(request.id + _ANSWER)) is None:
            return []
        if "refused" in members:
            return request.votes_in(ApprovalRefused(members["refused"], vote=members.get("vote")))
        return request.votes_in(ApprovalGranted(**members))

    def _answer_to(self, request: ApprovalRequest) -> Answer:
        votes = self._votes_on(request)
        return None if _still_needed(request.policy.approval.required, votes) else request.answer_by(votes)

    def _require_listing(self, request_id: str) -> _Members:
        if request_id + _REQUEST in os.listdir(self._path) and (listing := self._listing(request_id)):
            return listing
        raise InputError(
            f"no action with id {printable(request_id, 60)} is waiting: it was answered or has "
            "ended. `agentboundary approvals list` shows those that are"
        )

    def _listing(self, request_id: str) -> _Members | None:
        file = self._path / (request_id + _REQUEST)
        if not is_locked(file):
            file.unlink(missing_ok=True)
            (self._path / (request_id + _ANSWER)).unlink(missing_ok=True)
            return None
        listing = {"origin": ""} | (self._read_signed(file.name) or {})  # release 0.1.0 lists none
        try:
            request = ApprovalRequest.from_json(listing)
        except InputError:
            return None  # it was edited, and must not be shown
        votes = self._votes_on(request)
        if request.id != request_id or not _still_needed(request.policy.approval.required, votes):
            return None
        roster = request.policy.approval.roster
        so_far = [
            {"id": one.approver, "time": one.vote["time"], "signed": roster.has_signer_of(one)}
            for one in request.checked(votes)
        ]
        return listing | request.to_json() | {"approved_by": so_far}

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


def _still_needed(required: int, votes: list[Vote]) -> int:
    return 0 if any(vote["answer"] == REFUSE for vote in votes) else max(0, required - len(votes))


def _with_approvals(request: ApprovalRequest, earlier: list[Vote], added: list[Vote]) -> list[Vote]:
    """Returns the votes so far. Raises InputError if the action could not run on the added ones."""
    now = format_time(request.clock())

    def problems(votes: list[Vote]) -> list[str]:
        found = obstacles(request, request.granted_by(votes), now)
        return [reason for error_code, reason in found if error_code != TOO_FEW]

    if reasons := problems(added):
        raise InputError(reasons[0])
    # An approval that expired while it waited for the others is asked for again.
    votes = [vote for vote in earlier if not problems([vote])] + added
    for first, second in combinations(request.checked(votes), 2):
        if first.is_by_same_person_as(second):
            raise InputError(
                f"{printable(first.approver, 80)} has already approved. "
                "The next approval must be by another person, with another key"
            )
    return votes


def login_name() -> str:
    """Returns the login name from the account database, since anyone can set $USER."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"uid-{os.getuid()}"
