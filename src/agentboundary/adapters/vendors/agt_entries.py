"""The audit entry of Microsoft's Agent Governance Toolkit, whichever form it was written in."""

from datetime import datetime
from typing import Any

import msgspec

from agentboundary.adapters.model import Rejected
from agentboundary.adapters.vendors.values import ABSENT, from_epoch, text_of

_CLOUD_EVENT_PREFIX = "ai.agentmesh."
LIFTED = (
    "action",
    "resource",
    "outcome",
    "policy_decision",
    "matched_rule",
    "policy_version",
    "arguments_hash",
    "approver_did",
    "issued_at",
    "completed_at",
)
"""The entry's fields that a CloudEvent keeps in `data`, where the entry's own data may overwrite them."""

_EVENT_TYPES = {
    "tool.invoked": "tool_invocation",
    "tool.blocked": "tool_blocked",
    "policy.evaluation": "policy_evaluation",
    "policy.violation": "policy_violation",
    "trust.handshake": "trust_handshake",
    "trust.score.updated": "trust_score_updated",
    "agent.registered": "agent_registered",
    "agent.verified": "agent_verified",
    "audit.integrity.verified": "audit_integrity",
}


class AuditEntry(msgspec.Struct, gc=False):
    entry_id: str | None = None
    timestamp: str | float | None = None
    event_type: str | None = None
    agent_did: str | None = None
    action: str | None = None
    resource: str | None = None
    target_did: str | None = None
    data: dict[str, Any] = {}
    outcome: str | None = None
    policy_decision: str | None = None
    matched_rule: str | None = None
    policy_version: str | None = None
    approver_did: str | None = None
    completed_at: str | None = None
    trace_id: str | None = None
    session_id: str | None = None
    environment: str | None = None
    previous_hash: str = ""
    entry_hash: str | None = None
    content_hash: str | None = None
    signature: str | None = None
    # The envelope of AuditLog.export()
    entries: list[msgspec.Raw] | None = None
    entry_count: int | None = None
    merkle_root: str | None = None
    exported_at: str | None = None
    # A CloudEvent
    id: Any = None
    type: Any = None
    source: Any = None
    time: Any = None
    traceid: str | None = None
    agentmeshentryhash: str | None = None
    agentmeshprevioushash: str = ""
    # The unchained entries of agent_os, and a DecisionBOM
    agent_id: str | None = None
    decision: str | None = None
    tool_name: str | None = None
    tool: Any = None
    parameters: msgspec.Raw = ABSENT
    allowed: bool | None = None
    approval_status: str | None = None
    decision_id: str | None = None

    @property
    def is_cloud_event(self) -> bool:
        return isinstance(self.type, str) and self.type.startswith(_CLOUD_EVENT_PREFIX)


def unwrap_cloud_event(event: AuditEntry) -> AuditEntry:
    """Returns the audit entry in a CloudEvent. Its `data` still holds the `LIFTED` fields."""
    data, kind = event.data, event.type.removeprefix(_CLOUD_EVENT_PREFIX)
    action = data.get("action")
    # Two of AGT's own writers overwrite `action`, and keep the real one elsewhere.
    if kind == "mcp_tool_call":
        action = data.get("tool", action)
    elif isinstance(action, dict):
        action = action.get("type")
    return AuditEntry(
        text_of(event.id),
        text_of(event.time),
        _EVENT_TYPES.get(kind, kind),
        _string(event.source),
        _string(action),
        _string(data.get("resource")),
        data=data,
        outcome=_string(data.get("outcome")),
        policy_decision=text_of(data.get("policy_decision")),
        matched_rule=text_of(data.get("matched_rule")),
        policy_version=text_of(data.get("policy_version")),
        approver_did=text_of(data.get("approver_did")),
        completed_at=text_of(data.get("completed_at")),
        trace_id=event.traceid,
        previous_hash=event.agentmeshprevioushash,
        entry_hash=event.agentmeshentryhash,
        type=event.type,
    )


def parse_time(value: str | float | None) -> datetime:
    if value is None:
        raise Rejected("it has no timestamp")
    if not isinstance(value, str):
        return from_epoch(value * 1e6)
    # CloudEvents get a Z after whatever Python wrote, even after an offset.
    return datetime.fromisoformat(value[:-1] if value[-7:-6] in "+-" and value.endswith("Z") else value)


def _string(value: object) -> str | None:
    return value if isinstance(value, str) else None
