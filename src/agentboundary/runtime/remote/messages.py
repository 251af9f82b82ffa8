"""What a client and a recorder say to each other, as JSON over HTTP.

A client makes up a name for each call. The receipt's id follows from that name and the client's token, so a
repeated request is recognized after any restart, and no client can refer to another's action.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Raw, Struct

from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.runtime.approval_request import ApprovalRequest

START, END, RENEW = "/v1/actions/start", "/v1/actions/end", "/v1/actions/renew"
JUDGE, FIND, WITHDRAW = "/v1/actions/judge", "/v1/actions/find", "/v1/actions/withdraw"
WAITING, APPROVALS, HOOKS, ABOUT = "/v1/actions/waiting", "/v1/approvals", "/v1/hooks", "/v1/recorder"

MAX_KEY_LENGTH = 750

Name = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]
Key = Annotated[str, Meta(min_length=1, max_length=MAX_KEY_LENGTH)]
_Text = Annotated[str, Meta(max_length=10_000)]
_Members = dict[str, _Text]
_Doubts = dict[str, Literal["inferred", "synthesized"]]


class _Request(Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True):
    pass


class Proposal(_Request, frozen=True):
    """What a client asks to do. `doubts` marks the members that it did not observe."""

    actor: _Members
    agent: _Members
    tool: _Members
    target: _Members
    arguments: Raw
    doubts: _Doubts = {}
    result_ref: _Text | None = None
    private: tuple[_Text, ...] = ()
    not_secret: tuple[_Text, ...] = ()
    secret: tuple[tuple[str | int, ...], ...] = ()
    """The places of values whose type says that they are secrets."""


class ReportedOutcome(_Request, frozen=True):
    status: Literal["success", "failure", "blocked"]
    result_ref: _Text | None = None
    error_code: _Text | None = None
    doubts: _Doubts = {}


class StartRequest(_Request, frozen=True):
    """Asks for a decision. With a `key` the action is submitted, and with an `outcome` it is only recorded."""

    name: Name
    action: Proposal
    key: Key | None = None
    timeout: Annotated[float, Meta(ge=0)] | None = None
    """How long it may wait for approval, in seconds."""
    outcome: ReportedOutcome | None = None
    once: bool = False
    """Whether the action uses up its key even if it needs no approval."""


class EndRequest(_Request, frozen=True):
    """Reports an outcome. Without an `id`, it withdraws a call that never heard that it may run."""

    name: Name
    outcome: ReportedOutcome
    id: str | None = None
    key: Key | None = None


class KeyRequest(_Request, frozen=True):
    """Names one of the caller's submitted actions."""

    key: Key


class RenewRequest(_Request, frozen=True):
    """Says that these calls are still under way."""

    names: list[Name]


class AnswerRequest(_Request, frozen=True):
    """An answer as docs/schemas/votes.json has it, and the `fingerprint` of the request that the approver saw."""

    shown: str
    answer: dict[str, Any]


class RulingReply(Struct, frozen=True):
    name: str
    version: str
    decision: str
    reason: str


class AdmittedReply(Struct, tag="admitted", frozen=True):
    id: str
    arguments_hash: str
    ruling: RulingReply
    lease_seconds: float
    approval: dict[str, Any] | None
    approval_seconds: float | None
    """For how long the approval stays fresh."""


class PendingReply(Struct, tag="pending", frozen=True):
    waiting: Raw
    lease_seconds: float


class BlockedReply(Struct, tag="blocked", frozen=True):
    reason: str
    receipt: dict[str, Any]
    is_replay: bool = False


class ResumedReply(Struct, tag="resumed", frozen=True):
    """Another call has used the key's approval, or this call has ended."""

    id: str
    receipt: dict[str, Any] | None


StartReply = AdmittedReply | PendingReply | BlockedReply | ResumedReply


class EndReply(Struct, frozen=True):
    receipt: dict[str, Any] | None
    """None if a withdrawn call had never arrived."""


def fingerprint(request: ApprovalRequest) -> str:
    return sha256_hex(canonical_json(request.to_json(), 1))
