"""Follows ledgers across key changes, and finds which key each leaf was written under (docs/spec/keys.md)."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import date, timedelta
from sys import maxsize
from typing import NamedTuple

from agentboundary.errors import InputError
from agentboundary.ledger.layout import MANIFEST
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.records import KEY_CHANGE, UPGRADE, Record, record_path, recorded_changes
from agentboundary.receipt.times import SECOND, instant
from agentboundary.text import counted, printable
from agentboundary.tlog.key_changes import KeyChange, ancestors, parse_history, successors
from agentboundary.tlog.notes import VerifierKey, base64
from agentboundary.verifier.archives import segments_with_lost_records
from agentboundary.verifier.authenticity import CheckpointCheck
from agentboundary.verifier.chunks import Origin
from agentboundary.verifier.dates import ReceiptTimes
from agentboundary.verifier.extension import LedgerCheck
from agentboundary.verifier.findings import Tally
from agentboundary.verifier.result import Section
from agentboundary.verifier.trust import Trust

_GRACE = 5 * 60 * SECOND  # for clocks that differ, and for a new key to reach every replica


def follow_key_changes(trust: Trust, ledgers: Iterable[LedgerReader]) -> Trust:
    """Adds the evidence's key changes, and the keys that they lead to. `KeyChecks` holds those to any theft."""
    changes = dict.fromkeys(trust.key_changes)
    for ledger in ledgers:
        changes |= dict.fromkeys(ledger.key_changes)
    reached = successors(trust.keys, changes)
    later = (change.new for change in changes if change.old.public in reached)
    return trust._replace(keys=list(dict.fromkeys([*trust.keys, *later])), key_changes=list(changes))


class _Period(NamedTuple):
    """The leaves that were written while a key could sign the ledger, and the record that ended that."""

    key: VerifierKey
    start: int
    end: int
    ended_by: Record | None


class KeyRecords(LedgerCheck):
    """Works out which key each of a source's leaves was written under."""

    kinds = (KEY_CHANGE,)

    def __init__(self, source: CheckpointCheck, trust: Trust) -> None:
        super().__init__(source, trust)
        ledger = source.ledger
        self.recorded: list[tuple[Record, list[KeyChange]]] = []
        self.periods: list[_Period] = []
        self.dated_after: dict[KeyChange, list[tuple[int, str]]] = {}
        """For each change, the index and id of the first leaf under each key that is dated well after it."""
        own = {key.public for key in source.ledger_keys}
        self._awaited = {change: 0 for change in trust.key_changes if change.old.public in own}
        """The index from which to look for the next such leaf."""
        # A writer with the new key upgrades a ledger just before it records the change.
        self._upgrade = next((each.leaf_index for each in ledger.records if each.kind == UPGRADE), None)
        self.wants_times = bool(self._awaited)
        key_records = sorted(each.leaf_index for each in ledger.records if each.kind == KEY_CHANGE)
        self._period_ends = [*key_records, maxsize]
        source.keep(key_records, [])
        try:
            parse_history(ledger.manifest.key_changes if ledger.manifest else ())
        except InputError as error:
            self._report_invalid(error, ledger.name_of(MANIFEST))

    def take_times(self, first_index: int, times: ReceiptTimes, tally: Tally) -> None:
        for change, start in self._awaited.items():
            limit = instant(change.time) + _GRACE
            # No time zone makes up for a date that is a day earlier, and text is quick to compare.
            eve = str(max(date.fromisoformat(change.time[:10]), date(1, 1, 2)) - timedelta(1))
            position = max(start - first_index, 0)
            while position < len(times.issued_at):
                time, index = times.issued_at[position], first_index + position
                if time >= eve and instant(time) > limit and index != self._upgrade:
                    self.dated_after.setdefault(change, []).append((index, times.receipt_ids[position]))
                    self._awaited[change] = self._period_ends[bisect_right(self._period_ends, index)]
                    position = self._awaited[change] - first_index
                else:
                    position += 1

    def after_scan(self, origin: Origin, tally: Tally) -> Origin:
        source, checkpoint = self.source, self.source.ledger.checkpoint
        self._read_records()
        if not (source.key and checkpoint) or source.has_failed:
            return origin
        # The user may know the key by the origin's name.
        named = (key for change in source.ledger.key_changes for key in (change.old, change.new))
        signer = next((key for key in named if key.public == source.key.public), source.key)
        start, holder = 0, signer
        for record, changes in self.recorded:
            self.periods += [_Period(change.old, start, record.leaf_index, record) for change in changes]
            start, holder = record.leaf_index, changes[-1].new
        earlier = source.ledger_keys[1:]
        if not self.recorded and (manifest := source.ledger.manifest):  # a writer stopped before its record
            holder = next((key for key in earlier if str(key) == manifest.key), holder)
        self.periods += [
            _Period(key, start, checkpoint.size, None) for key in dict.fromkeys([holder, signer])
        ]
        if source.ledger.excerpt:  # a proof could leave out the records of the first changes
            first = self.periods[0]
            self.periods += [first._replace(key=key) for key in ancestors(first.key, self.trust.key_changes)]
        self._check_signer(signer, follows_records=holder in (signer, *earlier))
        return origin

    def finish(self, tally: Tally) -> None:
        data = [
            {"index": record.leaf_index, "recorded_at": record.receipt["issued_at"]}
            | {"from": str(change.old), "to": str(change.new), "time": change.time}
            for record, changes in self.recorded
            for change in changes
        ]
        lines = [
            f"{label(change.old)} handed over to {label(change.new)} at {change.time}, recorded here after "
            + counted(self.source.actions_within(record.leaf_index), "receipt")
            for record, changes in self.recorded
            for change in changes
        ]
        if data:
            self.source.sections.append(Section("key_changes", "Key changes", lines, data))

    @property
    def lacks_records(self) -> bool:
        """Whether some key record has no content here, or an archived one may have none. That is reported elsewhere."""
        read = {record.leaf_index for record in (*self.source.records, *self.source.unsigned_records)}
        return bool(segments_with_lost_records(self.source)) or any(
            kind == KEY_CHANGE and index not in read for index, kind in self.source.record_kinds.items()
        )

    def extent(self, end: int) -> str:
        """Names the leaves below that index exactly, so that accepting a finding accepts no others."""
        source, checkpoint = self.source, self.source.ledger.checkpoint
        assert checkpoint
        root = source.root_at(end)
        size, root = (end, root) if root else (checkpoint.size, checkpoint.root)
        return f"({printable(checkpoint.origin, 140)} at size {size}, root {base64(root)})"

    def _read_records(self) -> None:
        for record in self.source.records:
            if record.kind != KEY_CHANGE:
                continue
            try:
                changes = recorded_changes(record)
                parse_history(
                    [each.note for _, known in (*self.recorded, (record, changes)) for each in known]
                )
            except InputError as error:
                if not self.lacks_records:
                    self._report_invalid(error, self.source.ledger.name_of(record_path(record.leaf_index)))
            else:
                self.recorded.append((record, changes))

    def _check_signer(self, signer: VerifierKey, follows_records: bool) -> None:
        source = self.source
        for record, changes in self.recorded:
            for change in changes:
                if change.old == signer:
                    message = (
                        f"Key {label(change.old)} signed this checkpoint, after the ledger had recorded at "
                        f"index {record.leaf_index} that it was retired. Somebody has kept or stolen it."
                    )
                    source.add("KEY_RETIRED", message)
                    return
        if not follows_records:
            source.add(
                "KEY_CHANGE_INVALID", "The ledger's key changes do not lead to the key that signed it."
            )

    def _report_invalid(self, error: InputError, file: str) -> None:
        self.source.add("KEY_CHANGE_INVALID", f"The key history here cannot be used: {error}.", file)


def label(key: VerifierKey) -> str:
    """A key's name and id, which is how its text starts."""
    return f"{printable(key.name, 100)}+{key.id.hex()}"
