"""The immutable values that pass through an action's lifecycle."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any, NoReturn, Self

from msgspec import Struct
from msgspec.structs import replace

from agentboundary.errors import AgentBoundaryError
from agentboundary.ledger.errors import LedgerError
from agentboundary.receipt.approvals import Vote, read_answers
from agentboundary.receipt.sealing import ONLY_SECRETS, Privacy
from agentboundary.receipt.times import instant

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    return datetime.now(UTC)


class ReadOnlyDict(dict[str, str]):
    """A dict that refuses changes. Unlike a mapping proxy, it copies quickly and converts to JSON."""

    def _refuse(self, *arguments: object, **options: object) -> NoReturn:
        raise TypeError("an action cannot be changed once it has been judged")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, str]]]:
        return type(self), (dict(self),)


class ProposedAction(Struct, frozen=True):
    """What an agent asks to do. The first four members have the form that they take in a receipt."""

    actor: Mapping[str, str]
    agent: Mapping[str, str]
    tool: Mapping[str, str]
    target: Mapping[str, str]
    arguments: Any
    provenance: Mapping[str, str] | None = None
    result_ref: str | None = None  # used when the outcome has none, as in a denial
    is_validated: bool = False  # the members are known to fit the receipt schema
    privacy: Privacy = ONLY_SECRETS

    def with_provenance(self, sources: Mapping[str, str]) -> Self:
        return replace(self, provenance=ReadOnlyDict({**(self.provenance or {}), **sources}))


class ApprovalGranted(Struct, frozen=True):
    """The yes of one or more approvers. Each of the last three members, if set, limits what it can be used for."""

    approver: Mapping[str, str]
    approved_at: str
    context: str | None = None
    action_id: str | None = None
    capability: str | None = None
    arguments_hash: str | None = None

    @property
    def times(self) -> list[str]:
        """When each approver said yes."""
        return [vote["time"] for vote in read_answers(self.for_receipt()).votes]

    @property
    def latest_time(self) -> str:
        return max(self.times, key=instant)

    def for_receipt(self) -> dict[str, Any]:
        """Returns the `approval` member of a receipt."""
        member = {"approver": dict(self.approver), "approved_at": self.approved_at}
        return member if self.context is None else member | {"context": self.context}


class ApprovalRefused(Struct, frozen=True):
    """An approver's no, or the reason why a yes was not accepted."""

    reason: str = ""
    error_code: str = "approval-refused"
    vote: Vote | None = None  # who refused, when and why, for the receipt


Answer = ApprovalGranted | ApprovalRefused | None  # None: nobody answered in time
Reply = Answer | Sequence[Answer]  # what a callback returns: one answer, or one for each approver


class ActionBlocked(AgentBoundaryError):
    """The action did not run. `receipt` is the record of that, and `reason` says why.

    `is_replay` says that the action under a submitted key had ended before this call, which got no receipt.
    """

    def __init__(self, reason: str, receipt: dict[str, Any], is_replay: bool = False) -> None:
        super().__init__(reason, receipt)
        self.reason, self.receipt, self.is_replay = reason, receipt, is_replay

    def __str__(self) -> str:
        return f"{self.receipt['tool']['capability']} was blocked: {self.reason}"


class RecorderUnavailable(LedgerError):
    """The recorder did not answer in time. Raised before an action, it means that the action did not run."""

    def __init__(self, message: str, may_have_arrived: bool = True) -> None:
        super().__init__(message)
        self.may_have_arrived = may_have_arrived


class AlreadyResumed(AgentBoundaryError):
    """An earlier call used this key, so the action is not run again.

    `receipt` says how that went. It is None while the action is under way, and after the receipt is archived.
    """

    def __init__(self, receipt_id: str, receipt: dict[str, Any] | None) -> None:
        super().__init__(receipt_id, receipt)
        self.receipt_id = receipt_id
        self.receipt = receipt

    def __str__(self) -> str:
        how = f", and ended in {self.receipt['execution']['status']}" if self.receipt else ""
        return f"action {self.receipt_id} was already taken up by an earlier call{how}; it is not run again"


def scope_prefix(scope: str) -> str:
    """Returns how the keys start under which one source of hook events, such as a sandbox, leaves calls open."""
    return f"hook-{sha256(scope.encode()).hexdigest()[:32]}/" if scope else ""
