"""What the user is told of an agent's run when it ends."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from agentboundary.receipt.builder import Receipt
from agentboundary.runtime.endings import BLOCKED, UNKNOWN
from agentboundary.text import counted


@dataclass
class AgentSummary:
    name: str
    calls: str = "none"
    blocked: list[str] = field(default_factory=list)
    transcripts: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """They are shown even where the rest is not."""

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
