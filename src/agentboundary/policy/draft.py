"""Writes a starting policy from what receipts show."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import Any

from agentboundary.policy.actions import ALLOW, DENY, REQUIRE_APPROVAL
from agentboundary.receipt.provenance import SYNTHESIZED
from agentboundary.text import counted, printable

_HEADER = """\
# Drafted from {receipts}. It says what was done, not what should be: read it before you enforce it.
# The first entry that matches decides, and a capability that is not listed is denied.
# A ledger keeps each version's text, so change `version` whenever you edit an entry that was used.
"""
_GROUPS = {
    DENY: ("denied", "Every call was stopped."),
    REQUIRE_APPROVAL: ("reviewed", "Some calls were stopped, or needed approval."),
    ALLOW: ("allowed", "Every call ran with no approval."),
}
_NO_VERDICT = ("cancelled", "interrupted", "superseded", "outcome-unknown")


def draft_policies(receipts: Iterable[Mapping[str, Any]]) -> str | None:
    """Drafts a YAML policy file that grants no capability more freely than it was used. None if none was."""
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for receipt in receipts:
        capability = receipt["tool"]["capability"]
        # A star would turn one agent's odd tool name into a grant of everything.
        if "*" not in capability and not capability.startswith("agentboundary."):
            seen[capability][_outcome(receipt)] += 1
    if not seen:
        return None
    text = _HEADER.format(receipts=counted(sum(outcomes.total() for outcomes in seen.values()), "receipt"))
    text += "policies:\n"
    for rule, (name, description) in _GROUPS.items():
        if capabilities := sorted(
            capability for capability, outcomes in seen.items() if _rule(outcomes) == rule
        ):
            # A later draft with other capabilities gets another version, so one ledger takes both.
            version = sha256(json.dumps(capabilities).encode()).hexdigest()[:8]
            text += f'  - name: {name}\n    version: "draft-{version}"\n    description: {description}\n'
            text += f"    rule: {rule}\n    capabilities:\n"
            for capability in capabilities:
                tally = ", ".join(
                    f"{count:,} {outcome}" for outcome, count in sorted(seen[capability].items())
                )
                text += f"      - {_quoted(capability)}  # {tally}\n"
    return text


def _outcome(receipt: Mapping[str, Any]) -> str:
    execution = receipt["execution"]
    if execution["status"] == "blocked":
        return "abandoned" if execution.get("error_code") in _NO_VERDICT else "stopped"
    is_undecided = receipt.get("provenance", {}).get("policy.decision") == SYNTHESIZED
    if is_undecided and execution.get("error_code") == "outcome-unknown":
        return "abandoned"
    if receipt["policy"]["decision"] == DENY:
        return "ran against policy"
    return "approved" if "approval" in receipt else "ran"


def _rule(outcomes: Counter[str]) -> str:
    verdicts = outcomes.keys() - {"abandoned"}
    if verdicts == {"ran"}:
        return ALLOW
    return DENY if verdicts and verdicts <= {"stopped", "ran against policy"} else REQUIRE_APPROVAL


def _quoted(text: str) -> str:
    """Quotes text for YAML, which has the same escapes for invisible characters as Python."""
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'
