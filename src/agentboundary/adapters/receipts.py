"""Drafts a receipt from an adapter's action, and records the provenance of each value."""

from datetime import UTC, datetime, timedelta
from typing import Any

from agentboundary.adapters.mending import NOT_FINITE
from agentboundary.adapters.model import Action, Approval, Time
from agentboundary.adapters.vendors.values import from_epoch
from agentboundary.errors import InputError
from agentboundary.ledger.batches import MAX_ARGUMENTS_BYTES
from agentboundary.ledger.entries import Entry
from agentboundary.receipt.builder import draft_receipt
from agentboundary.receipt.capabilities import mcp_capability, tool_capability
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.receipt.ids import derived_receipt_id
from agentboundary.receipt.parsing import canonical_text
from agentboundary.receipt.provenance import INFERRED, OBSERVED, SYNTHESIZED
from agentboundary.receipt.sealing import Privacy, seal
from agentboundary.receipt.secrets import masked
from agentboundary.receipt.times import format_time

_UNKNOWN = "unknown"
_NO_ARGUMENTS_HASH = "0" * 64

_NO_TIME = datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MAX_TEXT = 2000
_ENVIRONMENTS = {
    **dict.fromkeys(("prod", "production", "prd", "live"), "prod"),
    **dict.fromkeys(("staging", "stage", "stg", "preprod", "preview", "uat", "qa"), "staging"),
    **dict.fromkeys(("dev", "development", "local", "test", "testing"), "dev"),
}
_WHY_BLOCKED = {
    "deny": "policy-denied",
    "require-approval": "approval-refused",
    "escalate": "approval-refused",
}

_Provenance = dict[str, str]
_Moment = tuple[datetime, int]
"""A time, and the nanoseconds past its microsecond."""


def receipt_id(adapter: str, key: str) -> str:
    return derived_receipt_id("import", adapter, key)


def entry_for(action: Action, adapter: str, environment: str | None) -> Entry:
    """Drafts the ledger entry for a finished action. `environment` applies if the log names none."""
    origins = {
        "receipt_id": INFERRED,
        "actor.type": INFERRED,
        "actor.id": OBSERVED if action.actor else SYNTHESIZED,
        "agent.framework": OBSERVED if action.framework else INFERRED,
        "agent.framework_version": OBSERVED if action.framework_version else SYNTHESIZED,
        "agent.model": OBSERVED if action.model else SYNTHESIZED,
        "tool.name": OBSERVED if action.tool else SYNTHESIZED,
        "tool.capability": INFERRED if action.tool else SYNTHESIZED,
        "policy.name": OBSERVED if action.policy else SYNTHESIZED,
        "policy.version": OBSERVED if action.policy_version else SYNTHESIZED,
        "execution.result_ref": INFERRED,
    }
    tool, server = _text(action.tool), action.mcp_server
    capability = mcp_capability(_text(server), tool) if server else tool_capability(adapter, tool)
    arguments = _arguments(action.arguments, origins)
    completed, origins["execution.completed_at"] = _time(action.time)
    approval = None
    if action.approval:
        approval, completed = _approval(action, action.approval, adapter, completed, origins)
    origins["issued_at"] = SYNTHESIZED if origins["execution.completed_at"] == SYNTHESIZED else INFERRED
    ended = _formatted(completed)
    decision = _decision(action, origins)
    draft = draft_receipt(
        receipt_id=receipt_id(adapter, action.key),
        issued_at=ended,
        actor={"type": action.actor_type, "id": _text(action.actor)},
        agent={
            "framework": _text(action.framework or adapter),
            "framework_version": _text(action.framework_version),
            "model": _text(action.model),
        },
        tool={"name": tool, "capability": capability},
        target=_target(action, environment, origins),
        arguments_hash=sha256_hex(arguments) if arguments else _NO_ARGUMENTS_HASH,
        policy={"name": _text(action.policy), "version": _text(action.policy_version), "decision": decision},
        execution=_execution(action, ended, _text(f"imported:{adapter}:{action.key}"), origins),
        approval=approval,
        provenance=origins,
    )
    for path in action.inferred:
        if origins.get(path) == OBSERVED:
            origins[path] = INFERRED
    return Entry(draft, arguments)


def with_seals(entry: Entry, privacy: Privacy) -> Entry:
    """The entry with the recorded form of its arguments, and its draft with the hash of that."""
    draft = entry.draft
    if not entry.arguments or not (sealed := seal(draft["receipt_id"], entry.arguments, privacy)):
        return entry
    assert sealed.recorded
    if len(sealed.recorded) + len(sealed.openings or b"") > MAX_ARGUMENTS_BYTES:
        draft["arguments_hash"], draft["provenance"]["arguments_hash"] = _NO_ARGUMENTS_HASH, SYNTHESIZED
        return Entry(draft)
    draft["arguments_hash"] = sha256_hex(sealed.recorded)
    return Entry(draft, sealed.recorded, sealed.openings)


def _prose(value: str | None) -> str:
    """Text that may quote an address or a command, and so a secret."""
    return _text(value and masked(value))


def _text(value: str | None) -> str:
    if not value:
        return _UNKNOWN
    return value if len(value) <= _MAX_TEXT else value[: _MAX_TEXT - 1] + "…"


def _arguments(text: bytes | None, origins: _Provenance) -> bytes | None:
    """Returns the canonical arguments, or None if they are absent, too large or have no such form."""
    origins["arguments_hash"] = SYNTHESIZED
    if not text or NOT_FINITE in text:
        return None
    try:
        canonical = canonical_text(text)
    except InputError:
        return None
    if len(canonical) > MAX_ARGUMENTS_BYTES:
        return None
    # The reader writes this escape in place of half a surrogate pair.
    origins["arguments_hash"] = INFERRED if rb"\ufffd" in text else OBSERVED
    return canonical


def _time(time: Time | None) -> tuple[_Moment, str]:
    moment, nanoseconds = (from_epoch(time // 1000), time % 1000) if isinstance(time, int) else (time, 0)
    if moment is None:
        return (_NO_TIME, 0), SYNTHESIZED
    return ((moment, nanoseconds), OBSERVED) if moment.tzinfo else ((moment.replace(tzinfo=UTC), 0), INFERRED)


def _formatted(moment: _Moment) -> str:
    text, (time, nanoseconds) = format_time(moment[0]), moment
    return f"{text[:19]}.{time.microsecond:06}{nanoseconds:03}Z" if nanoseconds else text


def _decision(action: Action, origins: _Provenance) -> str:
    ran = action.status != "blocked"
    if action.decision is None:
        origins["policy.decision"] = INFERRED if action.approval else SYNTHESIZED
        return "require-approval" if action.approval else "allow" if ran else "deny"
    if action.decision == "require-approval" and ran and not action.approval:
        # The schema rejects this as require-approval. As escalate it is stored, and fails verification.
        origins["policy.decision"] = INFERRED
        return "escalate"
    origins["policy.decision"] = OBSERVED
    return action.decision


def _approval(
    action: Action, given: Approval, adapter: str, completed: _Moment, origins: _Provenance
) -> tuple[dict[str, Any], _Moment]:
    """Returns the approval block and the end time. The approval comes first unless the log says otherwise."""
    approved, origin = _time(given.time)
    if origin == SYNTHESIZED:
        approved = completed[0] - _MICROSECOND, 0
    elif approved >= completed:
        if origins["execution.completed_at"] == SYNTHESIZED or "execution.completed_at" in action.inferred:
            completed, origins["execution.completed_at"] = (approved[0] + _MICROSECOND, approved[1]), INFERRED
        elif approved == completed:  # the source's clock is too coarse to tell them apart
            approved, origin = (approved[0] - _MICROSECOND, 0), INFERRED
    origins["approval.approved_at"] = origin
    origins["approval.approver.id"] = OBSERVED if given.approver else SYNTHESIZED
    origins["approval.context"] = INFERRED
    context = f"{adapter} approval {given.id or action.key}" + (
        f": {masked(given.reason)}" if given.reason else ""
    )
    approver = {"id": _text(given.approver)}
    return {"approver": approver, "approved_at": _formatted(approved), "context": _text(context)}, completed


def _target(action: Action, fallback: str | None, origins: _Provenance) -> dict[str, str]:
    system, named = action.system or action.mcp_server, action.environment
    environment = (named and _ENVIRONMENTS.get(named.lower())) or fallback
    origins["target.system"] = OBSERVED if system else SYNTHESIZED
    origins["target.environment"] = (
        SYNTHESIZED if not environment else OBSERVED if environment == named else INFERRED
    )
    target = {"system": _prose(system), "environment": environment or "prod"}
    if action.resource:
        target["resource_id"], origins["target.resource_id"] = _prose(action.resource), OBSERVED
    return target


def _execution(action: Action, ended: str, source: str, origins: _Provenance) -> dict[str, str]:
    execution = {"status": action.status, "completed_at": ended, "result_ref": source}
    origins["execution.status"] = OBSERVED
    if action.status == "unknown":
        execution["status"], execution["error_code"] = "failure", "outcome-unknown"
        origins["execution.status"] = origins["execution.error_code"] = SYNTHESIZED
    elif action.error_code and action.status != "success":
        execution["error_code"], origins["execution.error_code"] = _prose(action.error_code), OBSERVED
    elif action.status == "blocked" and action.decision in _WHY_BLOCKED:
        execution["error_code"], origins["execution.error_code"] = _WHY_BLOCKED[action.decision], INFERRED
    return execution
