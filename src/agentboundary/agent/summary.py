"""What the user is told of an agent's run when it ends."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from agentboundary.receipt.builder import Receipt
from agentboundary.runtime.endings import BLOCKED, UNKNOWN
from agentboundary.text import counted, printable


@dataclass
class AgentSummary:
    name: str
    calls: str = "none"
    blocked: list[str] = field(default_factory=list)
    transcripts: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """They are shown even where the rest is not."""

    _has_breach: bool = False

    def note_breach(self, report: str) -> None:
        """Warns of the first report that a call ran against the policies. Any command can send more."""
        if not self._has_breach:
            self._has_breach = True
            self.warnings.append(
                f"THE POLICIES WERE NOT KEPT, by a report from inside the sandbox: {printable(report, 300)}. Either "
                "the call was changed after it was judged, or a command made the report up. The sandbox still "
                "confined it. The ledger has the report, and so fails verification. Review this run with care."
            )

    def count(self, calls: Iterable[Receipt]) -> None:
        kinds, blocked = Counter[str](), Counter[str]()
        for receipt in calls:
            status, code = receipt["execution"]["status"], receipt["execution"].get("error_code")
            kinds["tool call"] += 1
            if status == BLOCKED and code != UNKNOWN.error_code:
                kinds["blocked"] += 1
                blocked[f"{receipt['tool']['name'][:60]}: {code}, policy {receipt['policy']['name']}"] += 1
            else:
                kinds["approved"] += "approval" in receipt
                kinds["with an unknown outcome"] += code == UNKNOWN.error_code
        total = counted(kinds.pop("tool call", 0), "tool call")
        self.calls = ", ".join(
            [total, *(f"{count:,} {kind}" for kind, count in sorted(kinds.items()) if count)]
        )
        self.blocked = [text + f" ({times:,} times)" * (times > 1) for text, times in blocked.items()]
