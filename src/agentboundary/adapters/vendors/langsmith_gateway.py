"""LangSmith's LLM Gateway, which judges model requests. One trace is one request."""

from typing import Any

import msgspec

from agentboundary.adapters.joins import JoinTable, SoleValues
from agentboundary.adapters.model import Action, Decision, Status
from agentboundary.adapters.vendors.langsmith_runs import Run, parse_run_time, shown
from agentboundary.adapters.vendors.values import json_text, text_of

REQUEST = "gateway.request"
POLICY_PREFIX = "policy: "

_OUTCOMES: dict[str | None, tuple[Status, Decision | None]] = {
    "success": ("success", "allow"),
    "upstream_error": ("failure", "allow"),
    "fallback_exhausted": ("failure", None),
    "blocked": ("blocked", "deny"),
    "rejected": ("blocked", None),
}

_read_object = msgspec.json.Decoder(dict[str, Any]).decode


class Gateway:
    def __init__(self) -> None:
        self._violated: JoinTable[set[str]] = JoinTable(set[str], set.union)
        self._passed: JoinTable[set[str]] = JoinTable(set[str], set.union)
        self._models = SoleValues()

    def read_request(self, run: Run) -> Action:
        metadata = _flat_metadata(run)
        outcome, user = (
            text_of(metadata.get("gateway.request.outcome")),
            text_of(metadata.get("gateway.user_id")),
        )
        status, decision = _OUTCOMES.get(outcome, ("unknown", None))
        body = None if metadata.get("ls_metadata_only") else shown(run.inputs)
        return Action(
            text_of(metadata.get("gateway.request.id")) or run.id or "",
            REQUEST,
            status if outcome or run.is_over else "running",
            parse_run_time(run.end_time),
            body,
            decision,
            error_code=text_of(metadata.get("gateway.request.error_reason")) or outcome,
            actor=user or text_of(metadata.get("gateway.api_key_id")),
            actor_type="human" if user else "system",
            model=text_of(metadata.get("gateway.request.served_model")),
            inferred=("policy.decision",),
        )

    def read_child(self, run: Run) -> None:
        metadata, name = _flat_metadata(run), run.name or ""
        self._models.offer(run.trace, text_of(metadata.get("ls_model_name")))
        violated = _names(metadata.get("gateway.policy.violated_names"))
        if name.startswith(POLICY_PREFIX) and "redact" not in str(metadata.get("gateway.policy.action")):
            violated.add(name.removeprefix(POLICY_PREFIX))
        passed = _names(metadata.get("gateway.policy.passed_names"))
        for table, names in ((self._violated, violated), (self._passed, passed)):
            if names:
                table.add(run.trace, names)

    def settle(self, action: Action, trace: str) -> None:
        if action.decision:
            names = (self._violated if action.decision == "deny" else self._passed).get(trace)
            action.policy = ", ".join(sorted(names or ()))
        action.model = action.model or self._models.get(trace)


def _flat_metadata(run: Run) -> dict[str, Any]:
    """Flattens the metadata to dotted keys, since exports may nest them in any way."""
    metadata: dict[str, Any] = {}
    rest = list(_read_object(json_text(run.metadata_text()) or b"{}").items())
    for name, value in rest:
        if isinstance(value, dict):
            rest.extend((f"{name}.{inner}", member) for inner, member in value.items())
        else:
            metadata[name.removeprefix("langsmith.metadata.")] = value
    return metadata


def _names(value: Any) -> set[str]:
    """Reads names from a list, from its JSON text, or from text with commas."""
    if isinstance(value, str):
        value = [name.strip(' "') for name in value.strip("[]").split(",")]
    return {name for name in value if text_of(name)} if isinstance(value, list) else set()
