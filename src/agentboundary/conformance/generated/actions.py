"""An honest action with its policies, which a case may then alter."""

import json
import uuid
from typing import Any

from agentboundary.conformance.generated.choices import Choices, Document
from agentboundary.conformance.generated.policies import RULES, Ruler, any_ruling, entry_for
from agentboundary.conformance.generated.values import DAY, INSTANT, NAME, TEXT, below, spelt
from agentboundary.receipt.hashes import compute_arguments_hash

SYSTEMS = ("payments", "mail", "db", "files", "deploy", "tickets", "dns", "chat", "billing")
"""Each action of a log has its own, so that no policy covers the action of another."""


class HonestAction:
    """Meets every requirement of Level 4. A stated `decision` or `ran` is kept, and the rest is drawn."""

    def __init__(
        self,
        choose: Choices,
        position: int = 0,
        decision: str | None = None,
        ran: bool | None = None,
        ruler: Ruler = any_ruling,
    ) -> None:
        self._choose, draw = choose, choose.draw
        self.decision = decision = decision or choose.one_of(RULES)
        capability = f"{SYSTEMS[position]}.{choose.one_of(['send', 'refund', 'rows.delete', 'a.b.c'])}"
        self.policy, self.arguments, passed_over = ruler(choose, capability, decision)
        self.policies = [*passed_over, self.policy]
        if choose.maybe("POL-1"):
            self.policies.append(entry_for(choose, capability, choose.one_of(RULES), "later"))
        self.parties = _parties(choose, capability)
        self.receipt_id = str(uuid.UUID(int=draw(below(2**32)) << 96 | 0xABC0 + position, version=4))
        self.completed = self.issued = draw(INSTANT)
        self.status = choose.one_of(["success", "failure"]) if self._runs(ran) else "blocked"
        self.details = choose.some_of(error_code=TEXT, result_ref=TEXT)
        self.approval: Document | None = None
        self.approved = 0
        if self.status != "blocked" and (decision != "allow" or choose.maybe()):
            self._approve(position)
        if not self.approval and choose.maybe("ERR-3"):
            self.issued += choose.one_of([1, DAY, choose.between(0, DAY)])
        self.edits: list[Document] = []
        self.openings: Document = {}

    def _runs(self, wanted: bool | None) -> bool:
        if wanted is not None:
            return wanted
        if self.decision == "require-approval":
            return not self._choose.maybe("ERR-1")
        if self.decision == "escalate":
            return self._choose.maybe("ERR-2")
        return self.decision == "allow" and not self._choose.maybe()

    def _approve(self, position: int) -> None:
        choose = self._choose
        approver = {"id": choose.draw(NAME), **choose.some_of(display_name=TEXT, role=TEXT)}
        self.approval = {"approver": approver}
        if position or choose.maybe():  # the position keeps it apart from the others in a log (ERR-6)
            self.approval["context"] = f"{position} {choose.draw(TEXT)}"
        seconds = choose.one_of([60, 1, 3600, choose.between(1, 10**6)])
        self.approved = self.completed - choose.one_of([seconds * 1000, 1, choose.between(1, seconds * 1000)])
        if choose.maybe():
            self.policy["approval_max_age_seconds"] = seconds
        if choose.maybe():
            self.policy["approvers"] = [{"id": f"{approver['id']} too"}, {"id": approver["id"]}]

    def bind_approval(self, **others: str) -> None:
        """Makes the approval say what was approved (ERR-15): this action, but for `others`."""
        assert self.approval
        own = {"receipt_id": self.receipt_id, "arguments_hash": compute_arguments_hash(self.arguments)}
        self.approval["context"] = json.dumps(own | others)

    def move_to(self, date: int) -> None:
        """Moves all its times alike, so that its date, as anchors and key changes take it, is that instant."""
        shift = date - (self.completed if self.approval else self.issued)
        self.issued += shift
        self.completed += shift
        self.approved += shift

    def set(self, path: str, value: Any, rehash: bool = True) -> None:
        self.edits.append(edit(path, value, rehash))

    def document(self) -> Document:
        """The scenario's `action`. It states the decision itself, so the runner's own policy code has no say."""
        draw = self._choose.draw
        policy = {"name": self.policy["name"], "version": self.policy["version"], "decision": self.decision}
        members = {
            "receipt_id": self.receipt_id,
            "issued_at": draw(spelt(self.issued)),
            "policy": policy,
            "execution": {"status": self.status, "completed_at": draw(spelt(self.completed)), **self.details},
        }
        if self.approval:
            members["approval"] = self.approval | {"approved_at": draw(spelt(self.approved))}
        stated = [edit(path, value, True) for path, value in members.items()]
        openings = {"openings": self.openings} if self.openings else {}
        return {**self.parties, "arguments": self.arguments, **openings, "inject": stated + self.edits}


def edit(path: str, value: Any, rehash: bool) -> Document:
    return {"op": "mutate_field", "path": path, "value": value, "recompute_hash": rehash}


def _parties(choose: Choices, capability: str) -> Document:
    draw, parties = choose.draw, dict[str, Document]()
    if choose.maybe():
        kind = choose.one_of(["agent", "human", "system"])
        parties["actor"] = {"type": kind, "id": draw(NAME), **choose.some_of(display_name=TEXT)}
    if choose.maybe():
        names = {name: draw(NAME) for name in ("framework", "framework_version", "model")}
        parties["agent"] = names | choose.some_of(model_version=TEXT)
    if choose.maybe():
        place = {"system": draw(NAME), "environment": choose.one_of(["prod", "staging", "dev"])}
        parties["target"] = place | choose.some_of(resource_id=TEXT)
    return parties | {"tool": {"name": draw(NAME), "capability": capability, **choose.some_of(version=TEXT)}}
