"""The counts and problems of one import."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import msgspec

_MAX_PROBLEMS_PER_KIND = 100

_Kind = Literal["rejected", "not-understood", "broken-chain", "unconfirmed", "outdated-receipt"]


class Place(msgspec.Struct, frozen=True, gc=False):
    file: str
    line: int
    """0 stands for the whole file or folder."""
    item: int
    """Its number within the page or array that starts on that line, or 0."""

    def __str__(self) -> str:
        line = f":{self.line}" if self.line else ""
        return self.file + line + (f" (record {self.item})" if self.item else "")


class RecordProblem(NamedTuple):
    kind: _Kind
    place: Place
    reason: str


@dataclass
class Summary:
    """What an import did. Each of its `records` is counted in exactly one of five ways."""

    adapter: str
    records: int = 0
    imported: int = 0
    """Records of calls that have a receipt, from this import or an earlier one."""
    pending: int = 0
    not_understood: int = 0
    """Records that look like tool calls, in a shape that the adapter does not know."""
    rejected: int = 0
    new_receipts: int = 0
    known_calls: int = 0
    pending_calls: int = 0
    problems: list[RecordProblem] = field(default_factory=list)
    """The first of each kind; `problem_counts` counts all."""
    problem_counts: Counter[_Kind] = field(default_factory=Counter)
    notices: Counter[str] = field(default_factory=Counter)

    @property
    def not_an_action(self) -> int:
        return self.records - self.imported - self.pending - self.not_understood - self.rejected

    @property
    def exit_status(self) -> int:
        if self.problem_counts["broken-chain"]:
            return 1
        return 3 if self.problems or not self.records else 0

    def reject(self, place: Place, reason: str, records: int = 1) -> None:
        self.rejected += records
        self.report("rejected", place, reason)

    def cannot_understand(self, place: Place, reason: str, records: int = 1) -> None:
        self.not_understood += records
        self.report("not-understood", place, reason)

    def report(self, kind: _Kind, place: Place, reason: str) -> None:
        self.problem_counts[kind] += 1
        if self.problem_counts[kind] <= _MAX_PROBLEMS_PER_KIND:
            self.problems.append(RecordProblem(kind, place, reason))

    def to_json(self) -> dict[str, Any]:
        return {
            "adapter": self.adapter,
            "calls": {"new": self.new_receipts, "known": self.known_calls, "pending": self.pending_calls},
            "records": {
                "total": self.records,
                "imported": self.imported,
                "pending": self.pending,
                "not_an_action": self.not_an_action,
                "not_understood": self.not_understood,
                "rejected": self.rejected,
            },
            "problems": [
                {
                    "kind": kind,
                    "file": place.file,
                    "line": place.line,
                    "record": place.item or None,
                    "reason": reason,
                }
                for kind, place, reason in self.problems
            ],
            "problem_counts": dict(self.problem_counts),
            "notices": dict(self.notices),
        }
