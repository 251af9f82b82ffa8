"""What a check found, and a tally that stays small however much is found."""

from collections import Counter
from typing import Any, Literal, NamedTuple

FINDINGS_PER_CODE = 20

Severity = Literal["fail", "info"]

Place = int
"""A record's position before its file and line are known: the piece's number, then the line within it."""
LINE_BITS = 40

TORN_LAST_LINE, CHAIN_FORK = "TORN_LAST_LINE", "CHAIN_FORK"
POLICIES_NOT_APPLIED, DECISION_BY_EARLIER_RULES = "POLICIES_NOT_APPLIED", "DECISION_BY_EARLIER_RULES"
ARGUMENTS_MISSING, OPENING_MISSING = "ARGUMENTS_MISSING", "OPENING_MISSING"
ARGUMENTS_ERASED, ERASURE_UNFINISHED = "ARGUMENTS_ERASED", "ERASURE_UNFINISHED"
DECISION_NOT_CHECKED = "DECISION_NOT_CHECKED"
WORKSPACE_INCOMPLETE = "WORKSPACE_INCOMPLETE"
NOT_ARGUMENTS = "Not a record of arguments"
_INFORMATION = {
    TORN_LAST_LINE,
    CHAIN_FORK,
    POLICIES_NOT_APPLIED,
    DECISION_BY_EARLIER_RULES,
    ARGUMENTS_MISSING,
    OPENING_MISSING,
    ARGUMENTS_ERASED,
    ERASURE_UNFINISHED,
    DECISION_NOT_CHECKED,
    "ANCHOR_OVERDUE",
    "RECEIPT_LATE",
    "IMPORT_LATE",
    "INTERRUPTED_LATE",
    "TIME_IN_FUTURE",
    "TIME_OUT_OF_ORDER",
}

GAPS = {
    "NO_RECEIPTS": "there are no receipts",
    TORN_LAST_LINE: "a file's last line is torn",
    "FILE_NOT_READ": "a file that may hold receipts was not read",
    "CHECKPOINT_MISSING": "a ledger's checkpoint is missing",
    "UNSIGNED_RECEIPTS": "receipts follow the checkpoint, unsigned",
    "UNSIGNED_POLICY": "a stored policy is not signed",
    "RECORD_MISSING": "the content of one of a ledger's own records is missing",
    "RECORD_UNKNOWN": "a ledger has a record of an unknown kind",
    "NOT_ANCHORED": "some of the history lacks the anchors that you ask for",
    "ANCHOR_OVERDUE": "some receipts waited too long for an anchor",
    "RECEIPT_LATE": "some receipts were added well after their dates",
    "HISTORY_NOT_SHOWN": "the evidence cannot be compared with another of its checkpoints",
    "TRUST_UNCONFIRMED": "the trust file is still a draft",
    "ARCHIVE_MISSING": "archived receipts that are needed are not here",
    "LEDGER_PARTIAL": "only some of a ledger's receipts are here",
    ARGUMENTS_MISSING: "the arguments of some receipts are missing",
    OPENING_MISSING: "the openings of some sealed values are missing",
    WORKSPACE_INCOMPLETE: "the workspace could not be compared in full",
}
"""The findings that make a verdict `incomplete`, each with what it says is missing."""


class Finding(NamedTuple):
    code: str
    severity: Severity
    message: str
    file: str | None = None
    line: int | None = None
    receipt_id: str | None = None
    accepted: str | None = None
    """The reason for which the user accepted it. Its severity is then `info`."""
    receipt_hash: str | None = None
    """That of its receipt, if an acceptance names the receipt's id."""
    see_also: tuple[str, int] | None = None
    """The file and line of a second record that it concerns."""

    @property
    def level(self) -> int:
        return level_of(self.code)

    def to_json(self) -> dict[str, Any]:
        return {
            name: getattr(self, name)
            for name in ("code", "severity", "file", "line", "receipt_id", "message")
        } | ({"accepted": self.accepted} if self.accepted else {})


def level_of(code: str) -> int:
    """The level that a failure with this code rules out."""
    if code.startswith("LEVEL_"):
        return int(code[6])
    return 1 if code in ("INVALID_JSON", "SCHEMA_INVALID") else 4


class RawFinding(NamedTuple):
    """A finding whose places are not yet files and lines. `other` is a second record that it concerns."""

    place: Place
    message: str
    receipt_id: str | None
    other: Place | None


class SetUse(NamedTuple):
    """How many receipts a policy set decided, and the place and time of the first and the last."""

    receipts: int
    first: tuple[Place, str]
    last: tuple[Place, str]


class Tally:
    """Full counts, and the earliest few findings of each code. Tallies merge in any order."""

    def __init__(self, per_code: int = FINDINGS_PER_CODE) -> None:
        self.per_code = per_code
        self.counts: Counter[str] = Counter()
        self.sightings: dict[str, list[RawFinding]] = {}
        self.lowest_failed_level = 5
        self.unchecked: Counter[tuple[int, str]] = Counter()
        """Receipts on which a check could not run, by its level and description."""
        self.answers: Counter[tuple[str, str]] = Counter()
        """Receipts that were approved or refused, by that answer and by what stands behind it."""
        self.set_uses: dict[tuple[int, int], SetUse] = {}
        """By the ledger's number among the origins, and the index of the set's record."""
        self.hashes: dict[str, dict[Place, str]] = {}
        """By id and place, the hashes of the receipts that acceptances name."""
        self.openings: Counter[tuple[int, bool]] = Counter()
        """Receipts with sealed values, by their origin's number and whether the openings are there or withheld."""

    def wants_message(self, code: str) -> bool:
        """For callers that go in order of place: whether one more finding would still be shown."""
        return self.counts[code] < self.per_code

    def add(
        self,
        code: str,
        place: Place,
        message: str,
        receipt_id: str | None = None,
        other: Place | None = None,
        level: int | None = None,
    ) -> None:
        self.counts[code] += 1
        if severity_of(code) == "fail":
            self.lowest_failed_level = min(self.lowest_failed_level, level or level_of(code))
        self._keep(code, [RawFinding(place, message, receipt_id, other)])

    def merge(self, other: "Tally") -> None:
        self.counts += other.counts
        self.unchecked += other.unchecked
        self.answers += other.answers
        self.openings += other.openings
        self.lowest_failed_level = min(self.lowest_failed_level, other.lowest_failed_level)
        self.hashes |= other.hashes  # all the receipts with one id are in one partition
        for code, sightings in other.sightings.items():
            self._keep(code, sightings)
        for key, use in other.set_uses.items():
            self.count_use(key, use)

    def count_use(self, key: tuple[int, int], use: SetUse) -> None:
        if known := self.set_uses.get(key):
            use = SetUse(
                known.receipts + use.receipts, min(known.first, use.first), max(known.last, use.last)
            )
        self.set_uses[key] = use

    def hash_of(self, receipt_id: str | None, place: Place | None = None) -> str | None:
        """The hash of the receipt with that id: the one at that place, or else the only one."""
        found = self.hashes.get((receipt_id or "").lower(), {})
        if place is not None and place in found:
            return found[place]
        return next(iter(found.values())) if len(set(found.values())) == 1 else None

    def earliest(self, code: str) -> list[RawFinding]:
        return sorted(self.sightings[code], key=lambda sighting: sighting[:2])[: self.per_code]

    def _keep(self, code: str, sightings: list[RawFinding]) -> None:
        kept = self.sightings.setdefault(code, [])
        kept += sightings
        if len(kept) > 4 * self.per_code:
            self.sightings[code] = self.earliest(code)


def severity_of(code: str) -> Severity:
    return "info" if code in _INFORMATION else "fail"
