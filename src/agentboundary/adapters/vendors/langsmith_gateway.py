"""LangSmith's LLM Gateway, which judges model requests. One trace is one request."""

from typing import Any

import msgspec

from agentboundary.adapters.joins import Recent, SoleValues
from agentboundary.adapters.model import Action, Decision, Status
from agentboundary.adapters.vendors.langsmith_runs import Run, moment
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
        self._objectors: Recent[str, set[str]] = Recent()
        self._passed: Recent[str, set[str]] = Recent()
        self._models: SoleValues[str] = SoleValues()

    def read_request(self, run: Run) -> Action:
        facts = _facts(run)
        outcome, user = text_of(facts.get("gateway.request.outcome")), text_of(facts.get("gateway.user_id"))
        status, decision = _OUTCOMES.get(outcome, ("unknown", None))
        body = None if facts.get("ls_metadata_only") else json_text(run.inputs)
        return Action(
            text_of(facts.get("gateway.request.id")) or run.id or "",
            REQUEST,
            status if outcome or run.is_over else "running",
            moment(run.end_time),
            body if body and body.strip(b"{} \r\n\t") else None,
            decision,
            error_code=text_of(facts.get("gateway.request.error_reason")) or outcome,
            actor=user or text_of(facts.get("gateway.api_key_id")),
            actor_type="human" if user else "system",
            model=text_of(facts.get("gateway.request.served_model")),
            inferred=("policy.decision",),
        )

    def read_child(self, run: Run) -> None:
        facts, name = _facts(run), run.name or ""
        self._models.offer(run.trace, text_of(facts.get("ls_model_name")))
        objectors = _names(facts.get("gateway.policy.violated_names"))
        if name.startswith(POLICY_PREFIX) and "redact" not in str(facts.get("gateway.policy.action")):
            objectors.add(name.removeprefix(POLICY_PREFIX))
        passed = _names(facts.get("gateway.policy.passed_names"))
        for table, names in ((self._objectors, objectors), (self._passed, passed)):
            if names:
                table[run.trace] = names | (table.get(run.trace) or set())

    def settle(self, action: Action, trace: str) -> None:
        if action.decision:
            names = (self._objectors if action.decision == "deny" else self._passed).get(trace)
            action.policy = ", ".join(sorted(names or ()))
        action.model = action.model or self._models.get(trace)


def _facts(run: Run) -> dict[str, Any]:
    """The documentation does not say how keys are nested in an export, so every spelling is read."""
    facts: dict[str, Any] = {}
    rest = list(_read_object(json_text(run.metadata_text()) or b"{}").items())
    for name, value in rest:
        if isinstance(value, dict):
            rest.extend((f"{name}.{inner}", member) for inner, member in value.items())
        else:
            facts[name.removeprefix("langsmith.metadata.")] = value
    return facts


def _names(value: Any) -> set[str]:
    """A list, its JSON text, or names joined by commas."""
    if isinstance(value, str):
        value = [name.strip(' "') for name in value.strip("[]").split(",")]
    return {name for name in value if text_of(name)} if isinstance(value, list) else set()
