"""Finds what retired and stolen keys signed, and keys that handed over twice (KEY-6 to KEY-9)."""

from collections.abc import Iterator, Sequence

from agentboundary.ledger.records import UPGRADE
from agentboundary.receipt.times import instant
from agentboundary.tlog.key_changes import KeyChange, ancestors, successors
from agentboundary.tlog.notes import VerifierKey
from agentboundary.verifier.authenticity import CheckpointCheck
from agentboundary.verifier.keys import KeyRecords, label
from agentboundary.verifier.trust import Trust


class KeyChecks:
    """What needs all the evidence, since one ledger can show a change, or date it, for the others."""

    def __init__(self, checks: Sequence[KeyRecords], trust: Trust, named: Sequence[VerifierKey]) -> None:
        """`named` are the keys that the user gave. Every source must have been scanned."""
        self._checks, self._trust = checks, trust
        self._direct = {key.public for key in named}
        anchored = {
            change
            for check in checks
            for record, changes in (check.recorded if check.periods else ())
            for change in changes
            if record.leaf_index < self._safe_size(check.source, change.old)
        }
        self._counting = [
            change
            for change in trust.key_changes
            if change.old.public not in trust.stolen
            or change in anchored
            or change.new.public in self._direct
        ]
        self._sources = successors(named, self._counting)
        self._from: dict[bytes, list[KeyChange]] = {}
        for change in self._counting:
            self._from.setdefault(change.old.public, []).append(change)

    def finish(self) -> None:
        for check in self._checks:
            source = check.source
            if source.key and (named := self._sources.get(source.key.public)):
                source.key_owner = self._trust.owners.get(named.public)
            if source.key and check.periods and not source.has_failed:
                findings = [*self._stolen(check, source.key)]
                for code, message in findings or [*self._conflicts(check), *self._retired(check)]:
                    source.add(code, message)

    def _safe_size(self, source: CheckpointCheck, key: VerifierKey) -> int:
        """How many of the source's leaves were anchored before that key was stolen."""
        since = self._trust.stolen.get(key.public)
        return source.anchor_times.size_before(instant(since)) if since else 0

    def _stolen(self, check: KeyRecords, signer: VerifierKey) -> Iterator[tuple[str, str]]:
        source, stolen, excerpt = check.source, self._trust.stolen, check.source.ledger.excerpt
        if source.authenticity == "pinned" and signer.public not in self._sources:
            key = next(key for key in ancestors(signer, self._trust.key_changes) if key.public in stolen)
            message = (
                f"Key {label(signer)} signed this, and is trusted only through a change from {label(key)}, which "
                f"was stolen at {stolen[key.public]}. That change was not anchored before then, so the thief "
                "may have made it. If the owner confirms the new key, add it to the trust file."
            )
            yield "KEY_STOLEN", f"{message} {check.extent(max(period.end for period in check.periods))}"
            return
        for key, _, end, record in check.periods:
            since = stolen.get(key.public)
            if not since or (record and instant(record.receipt["issued_at"]) < instant(since)):
                continue
            safe = self._safe_size(source, key)
            if excerpt and not excerpt.growth:
                if not safe <= excerpt.receipt.leaf_index < end:
                    continue
                which = f"The receipt at index {excerpt.receipt.leaf_index} was"
            elif safe >= end - (record is not None and source.record_kinds.get(end - 1) == UPGRADE):
                continue
            elif count := source.actions_within(end) - source.actions_within(safe):
                last = source.actions_within(end)
                which = (
                    f"Receipts {last - count + 1:,} to {last:,} were"
                    if count > 1
                    else f"Receipt {last:,} was"
                )
            else:
                which = f"The ledger's own records from index {safe} were"
            message = f"Key {label(key)} was stolen at {since}. {which} not anchored before then"
            yield "KEY_STOLEN", f"{message}, and may be the thief's. {check.extent(end)}"

    def _conflicts(self, check: KeyRecords) -> Iterator[tuple[str, str]]:
        for key in dict.fromkeys(period.key for period in check.periods):
            heirs = {change.new.public: change.new for change in self._from.get(key.public, ())}
            if key.public in self._sources and len(heirs) > 1 and not heirs.keys() <= self._direct:
                message = (
                    f"Key {label(key)} handed over to both {' and '.join(map(label, list(heirs.values())[:2]))}. "
                    "It was stolen, or two copies of it were rotated. Ask its owner which keys are theirs."
                )
                yield "KEY_CHANGE_CONFLICT", message

    def _retired(self, check: KeyRecords) -> Iterator[tuple[str, str]]:
        signers: dict[tuple[int, int], VerifierKey] = {}
        for key, start, end, _ in () if check.lacks_records else check.periods:
            signers.setdefault((start, end), key)  # the ledger only passed through the others
        for (start, end), key in signers.items():
            for change in self._from.get(key.public, ()):
                late = (name for index, name in check.dated_after.get(change, ()) if start <= index < end)
                if receipt_id := next(late, None):
                    message = (
                        f"Key {label(key)} was retired at {change.time}, and went on to sign receipts dated "
                        f"later, first {receipt_id}. Somebody has kept or stolen it. {check.extent(end)}"
                    )
                    yield "KEY_RETIRED", message
                    break
