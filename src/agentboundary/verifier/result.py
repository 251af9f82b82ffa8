"""The outcome of verifying, and what it means in words."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

import msgspec

from agentboundary.ledger.reader import OpenAction
from agentboundary.text import counted
from agentboundary.verifier.findings import Finding

Verdict = Literal["verified", "consistent", "incomplete", "failed"]
Authenticity = Literal["none", "unpinned", "pinned"]

LEVEL_NAMES = ("none reached", "Logged", "Policy-bound", "Portable proof", "Tamper-evident")
_EXIT_STATUS = {"verified": 0, "consistent": 0, "failed": 1, "incomplete": 3}


def weakest(values: Iterable[Authenticity]) -> Authenticity:
    return min(values, key=get_args(Authenticity).index, default="none")


class Section(NamedTuple):
    """What one check has to tell of a ledger, besides findings."""

    name: str
    """The member of the ledger's JSON object that holds `data`."""
    title: str
    lines: list[str]
    data: Any


@dataclass(frozen=True)
class CoveredLedger:
    """One ledger that the evidence holds, whole or in part."""

    paths: list[str]
    """The folders, archives and proofs that come from it."""
    origin: str | None
    size: int | None
    """The number of receipts that its latest checkpoint signs, without the ledger's own records."""
    receipts: int
    """The number that were read."""
    key: str | None
    """The verifier key whose signature is right, trusted or not."""
    authenticity: Authenticity
    since: list[int]
    """The sizes of the earlier checkpoints that still hold."""
    open_actions: list[OpenAction]
    archived: int = 0
    """The number that went to an archive, by the ledger's own record, and were not read."""
    sections: list[Section] = field(default_factory=list)
    key_owner: str | None = None
    """Whose the key is, by the trust file, or "you" for this user's own."""
    signature: Authenticity = "none"
    """Whose its checkpoints' signatures are, even if the receipts do not fit them."""

    def to_json(self) -> dict[str, Any]:
        members: dict[str, Any] = msgspec.to_builtins(self)
        return {name: value for name, value in members.items() if name != "sections"} | {
            name: data for name, _, _, data in members["sections"]
        }

    @property
    def is_partial(self) -> bool:
        return self.receipts < (self.size or 0)

    @property
    def extent(self) -> str:
        """'4 receipts', or '1 of 4 receipts'."""
        return (
            f"{self.receipts:,} of {counted(self.size or 0, 'receipt')}"
            if self.is_partial
            else counted(self.receipts, "receipt")
        )

    @property
    def history(self) -> str:
        """Says what the earlier checkpoints showed, if any held."""
        return (
            f"unchanged since the earlier checkpoint of {counted(self.since[-1], 'receipt')}"
            if self.since
            else ""
        )


class AnswerCounts(NamedTuple):
    """How many actions were approved, or refused, by what stands behind the weakest of their votes."""

    signed: int = 0
    pinned: int = 0
    """Those of the signed whose keys the user gave."""
    claimed: int = 0

    @classmethod
    def of(cls, answer: str, counts: Counter[tuple[str, str]]) -> "AnswerCounts":
        pinned = counts[answer, "pinned"]
        return cls(counts[answer, "signed"] + pinned, pinned, counts[answer, "claimed"])

    def __str__(self) -> str:
        parts = {
            "signed with keys that you trust": self.pinned,
            "signed with keys that only the ledger's own policies name": self.signed - self.pinned,
            "claimed, on the recorder's word alone": self.claimed,
        }
        return "; ".join(f"{count:,} {words}" for words, count in parts.items() if count)


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    receipts: int
    level: int
    """The highest level whose checks all ran and passed; 0 if there is none."""
    authenticity: Authenticity
    not_checked: list[str]
    findings: list[Finding]
    """The first few of each code."""
    counts: dict[str, int]
    """The full number of findings for each code."""
    ledgers: list[CoveredLedger] = field(default_factory=list)
    incomplete_because: list[str] = field(default_factory=list)
    unlinked: int = 0
    """Receipts that name no prior receipt."""
    unchecked_levels: frozenset[int] = frozenset()
    """The levels that have a check which could not run on some receipt."""
    approvals: AnswerCounts = field(default_factory=AnswerCounts)
    refusals: AnswerCounts = field(default_factory=AnswerCounts)

    def __bool__(self) -> bool:
        """True for exit status 0, so that `if verify(...)` cannot pass failed or incomplete evidence."""
        return self.exit_status == 0

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUS[self.verdict]

    @property
    def is_one_ledger(self) -> bool:
        return [ledger.receipts for ledger in self.ledgers] == [self.receipts]

    @property
    def archived(self) -> int:
        """How many receipts went to an archive, and were not read."""
        return sum(ledger.archived for ledger in self.ledgers)

    @property
    def accepted(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.accepted]

    @property
    def answers_in_words(self) -> list[str]:
        kinds = {"Approvals": self.approvals, "Refusals": self.refusals}
        return [f"{kind}: {counts}." for kind, counts in kinds.items() if any(counts)]

    @property
    def meaning(self) -> str:
        if not self.accepted:
            return self._meaning()
        findings = counted(len(self.accepted), "finding")
        return f"You accepted {findings}. {self._meaning().replace('No check', 'No other check', 1)}"

    def _meaning(self) -> str:
        match self.verdict:
            case "verified" if self.archived:
                return f"No check failed, and a trusted key signed these.{self._about_the_archive()}"
            case "verified" if partial := [ledger.extent for ledger in self.ledgers if ledger.is_partial]:
                extent = partial[0] + " in their ledger" if self.is_one_ledger else "part of their ledgers"
                return f"No check failed, and a trusted key signed these: {extent}. Nothing is shown about the rest."
            case "verified":
                return "No check failed, and a trusted key signed exactly these receipts."
            case "failed":
                failing = {finding.code for finding in self.findings if finding.severity == "fail"}
                accepted = sum(finding.code in failing for finding in self.accepted)
                failures = counted(sum(self.counts[code] for code in failing) - accepted, "check")
                return f"{failures} failed. Do not rely on this evidence until each finding is explained."
            case "incomplete":
                return f"No check failed, but {', and '.join(self.incomplete_because)}."
        kinds = {ledger.authenticity for ledger in self.ledgers}
        if "pinned" in kinds:
            gap = "a key that you trust signed only some of these receipts"
        elif "unpinned" not in kinds:
            gap = "nothing is signed"
        elif self.authenticity == "none":
            gap = "only some of these receipts are signed, and not by a key that you trust"
        else:
            gap = "the key that signed is not one you trust"
        return f"No check failed, but {gap}, so a rewrite or a cut tail cannot be ruled out.{self._about_the_archive()}"

    def _about_the_archive(self) -> str:
        absent = f"{counted(self.archived, 'receipt')} went to an archive that is not here"
        return f" Nothing is shown about the rest, of which {absent}." if self.archived else ""

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "meaning": self.meaning,
            "receipts": self.receipts,
            "archived": self.archived,
            "level": self.level,
            "authenticity": self.authenticity,
            "ledgers": [ledger.to_json() for ledger in self.ledgers],
            "approvals": self.approvals._asdict(),
            "refusals": self.refusals._asdict(),
            "not_checked": self.not_checked,
            "findings": [finding.to_json() for finding in self.findings],
            "counts": self.counts,
        }
