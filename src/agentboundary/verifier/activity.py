"""What the receipts say happened, in bounded space, for a report."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from agentboundary.receipt.approvals import APPROVE
from agentboundary.receipt.times import SECOND, instant
from agentboundary.verifier.approvals import SeenVote
from agentboundary.verifier.findings import Place

SAMPLE_SIZE = 1000
_MOST_SPANS = 4096
_MOST_NAMES = 2000
OTHERS = "(others)"


class Activity:
    """Counts over all valid receipts, and the last of the routine ones and of the others."""

    def __init__(self) -> None:
        self.actions: Counter[tuple[str, str, str]] = Counter()
        """By capability, decision and status."""
        self.approvers: Counter[str] = Counter()
        self.timeline: Counter[tuple[int, str]] = Counter()
        """By status, and span of `span_seconds` since 1970."""
        self.span_seconds = 1
        self.routine: list[tuple[Place, dict[str, Any]]] = []
        self.notable: list[tuple[Place, dict[str, Any]]] = []

    def add(self, receipt: dict[str, Any], place: Place, votes: Sequence[SeenVote]) -> None:
        status, decision = receipt["execution"]["status"], receipt["policy"]["decision"]
        self.actions[receipt["tool"]["capability"], decision, status] += 1
        self.timeline[instant(receipt["issued_at"]) // SECOND, status] += 1
        for vote in votes:
            if vote.answer == APPROVE:
                self.approvers[str(vote)] += 1
        sample = self.routine if status == "success" and decision == "allow" else self.notable
        sample.append((place, receipt | {"votes": votes} if votes else receipt))

    def shrink(self) -> None:
        """Turns the sampled receipts into short rows, for the trip back from a worker."""
        for sample in (self.routine, self.notable):
            sample[:] = [(place, _row(receipt)) for place, receipt in sample[-SAMPLE_SIZE:]]

    def merge(self, later: "Activity") -> None:
        for (capability, decision, status), count in later.actions.items():
            is_kept = len(self.actions) < _MOST_NAMES or (capability, decision, status) in self.actions
            self.actions[capability if is_kept else OTHERS, decision, status] += count
        for approver, count in later.approvers.items():
            is_kept = len(self.approvers) < _MOST_NAMES or approver in self.approvers
            self.approvers[approver if is_kept else OTHERS] += count
        self.timeline.update(later.timeline_by(self.span_seconds))
        for coarser in (60, 3600, 86400):
            if len(self.timeline) > _MOST_SPANS and coarser > self.span_seconds:
                self.timeline, self.span_seconds = self.timeline_by(coarser), coarser
        self.routine = (self.routine + later.routine)[-SAMPLE_SIZE:]
        self.notable = (self.notable + later.notable)[-SAMPLE_SIZE:]

    def timeline_by(self, seconds: int) -> Counter[tuple[int, str]]:
        """For a multiple of `span_seconds`."""
        result: Counter[tuple[int, str]] = Counter()
        for (span, status), count in self.timeline.items():
            result[span * self.span_seconds // seconds, status] += count
        return result


def _row(receipt: dict[str, Any]) -> dict[str, Any]:
    target, policy, execution = receipt["target"], receipt["policy"], receipt["execution"]
    row = {
        "time": receipt["issued_at"],
        "actor": receipt["actor"]["id"],
        "capability": receipt["tool"]["capability"],
        "target": f"{target['system']} {target.get('resource_id', '')}",
        "policy": f"{policy['name']} v{policy['version']}",
        "decision": policy["decision"],
        "status": execution["status"],
        "error": execution.get("error_code", ""),
        "id": receipt["receipt_id"],
    }
    answers = [_short(str(vote)) for vote in receipt.get("votes", ())]
    return {name: _short(text) for name, text in row.items()} | {"answers": answers}


def _short(text: str) -> str:
    return text if len(text) <= 120 else text[:119] + "…"
