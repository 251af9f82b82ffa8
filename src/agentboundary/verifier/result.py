"""The outcome of verifying, and what it means in words."""

from dataclasses import dataclass, field
from typing import Any, Literal

from agentboundary.text import counted
from agentboundary.verifier.activity import Activity
from agentboundary.verifier.findings import Finding

Verdict = Literal["verified", "consistent", "incomplete", "failed"]

LEVEL_NAMES = ("none reached", "Logged", "Policy-bound", "Portable proof", "Tamper-evident")
_EXIT_STATUS = {"verified": 0, "consistent": 0, "failed": 1, "incomplete": 3}


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    receipts: int
    level: int
    """The highest level whose checks all ran and passed; 0 if there is none."""
    authenticity: str
    not_checked: list[str]
    findings: list[Finding]
    """The first few of each code."""
    counts: dict[str, int]
    """The full number of findings for each code."""
    incomplete_because: list[str] = field(default_factory=list)
    unlinked: int = 0
    """Receipts that name no prior receipt."""
    activity: Activity | None = field(default=None, compare=False, repr=False)

    def __bool__(self) -> bool:
        """So that `if verify(...)` cannot pass failed or incomplete evidence."""
        return self.exit_status == 0

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUS[self.verdict]

    @property
    def meaning(self) -> str:
        match self.verdict:
            case "verified":
                return "No check failed, and a trusted key signed exactly these receipts."
            case "failed":
                failing = {finding.code for finding in self.findings if finding.severity == "fail"}
                failures = counted(sum(self.counts[code] for code in failing), "check")
                return f"{failures} failed. Do not rely on this evidence until each finding is explained."
            case "incomplete":
                return f"No check failed, but {', and '.join(self.incomplete_because)}."
        gap = (
            "nothing is signed" if self.authenticity == "none" else "the key that signed is not one you trust"
        )
        return f"No check failed, but {gap}, so a rewrite or a cut tail cannot be ruled out."

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "meaning": self.meaning,
            "receipts": self.receipts,
            "level": self.level,
            "authenticity": self.authenticity,
            "not_checked": self.not_checked,
            "findings": [finding.to_json() for finding in self.findings],
            "counts": self.counts,
        }
