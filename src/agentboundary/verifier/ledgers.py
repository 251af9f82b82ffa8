"""Checks across ledgers: copies of one ledger, how much of each is there, and the checkpoints that the user kept."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from agentboundary.errors import InputError
from agentboundary.ledger.layout import POLICIES
from agentboundary.ledger.reader import LedgerReader
from agentboundary.text import counted, printable
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.merkle import MerkleTree
from agentboundary.verifier.anchors import AnchorChecks
from agentboundary.verifier.authenticity import CheckpointCheck
from agentboundary.verifier.chunks import LedgerPiece, Origin
from agentboundary.verifier.expected import check_expected
from agentboundary.verifier.extension import LedgerCheck
from agentboundary.verifier.findings import Finding, Tally
from agentboundary.verifier.key_misuse import KeyChecks
from agentboundary.verifier.keys import KeyRecords, follow_key_changes
from agentboundary.verifier.policy_records import PolicyRecords
from agentboundary.verifier.records import check_records
from agentboundary.verifier.result import CoveredLedger, weakest
from agentboundary.verifier.set_periods import policy_set_sections
from agentboundary.verifier.trust import Trust

_FURTHER_CHECKS: list[type[LedgerCheck]] = []
"""What each source gets after the checks of its checkpoint and its policies, in order."""


class LedgerChecks:
    """Groups the folders, archives and proofs in the evidence by the ledger that they come from."""

    def __init__(self, readers: Sequence[LedgerReader], trust: Trust, named_proofs: Collection[str]) -> None:
        """`named_proofs` are those that the user asked for as proofs, so that nothing more is expected."""
        self._named_keys = trust.keys
        self._trust = trust = follow_key_changes(trust, readers)
        self.checks = {reader: CheckpointCheck(reader, trust) for reader in readers}
        self._policies = {reader: PolicyRecords(check, trust) for reader, check in self.checks.items()}
        self._keys = {reader: KeyRecords(check, trust) for reader, check in self.checks.items()}
        self._further = {
            reader: [
                self._policies[reader],
                self._keys[reader],
                *(kind(check, trust) for kind in _FURTHER_CHECKS),
            ]
            for reader, check in self.checks.items()
        }
        self._anchors = AnchorChecks(self.checks.values(), trust)
        by_origin: dict[object, list[CheckpointCheck]] = {}
        for reader, check in self.checks.items():
            by_origin.setdefault(reader.checkpoint.origin if reader.checkpoint else reader, []).append(check)
        earlier: dict[object, list[Checkpoint]] = {}
        for kept in trust.earlier:
            earlier.setdefault(kept.origin, []).append(kept)
        self._ledgers = [
            _Ledger(checks, earlier.get(origin, []), named_proofs) for origin, checks in by_origin.items()
        ]
        self._unmatched = [kept for kept in trust.earlier if kept.origin not in by_origin]
        self.copies = {check.ledger for ledger in self._ledgers for check in ledger.copies}
        """The sources that only repeat receipts of another."""

    def origin_of(self, reader: LedgerReader, number: int, expects_arguments: bool) -> Origin:
        """What the receipts of one source are checked under, given its number among the origins."""
        decisions, sets = self._policies[reader].judges(number)
        return Origin(
            decisions,
            is_ledger=True,
            is_excerpt=bool(reader.excerpt),
            is_copy=reader in self.copies,
            expects_arguments=expects_arguments,
            sets=sets,
            wants_times=self._anchors.wants_times(reader)
            or any(check.wants_times for check in self._further[reader]),
        )

    def take(self, reader: LedgerReader, piece: LedgerPiece, tally: Tally) -> None:
        first_index = self.checks[reader].take(piece)
        if piece.times:
            self._anchors.take_times(reader, first_index, piece.times)
        for check in self._further[reader]:
            if piece.times and check.wants_times:
                check.take_times(first_index, piece.times, tally)

    def after_scan(self, reader: LedgerReader, origin: Origin, tally: Tally) -> Origin:
        """Checks a source whose pieces have all been taken. Returns its origin for step 2."""
        self.checks[reader].finish()
        self._anchors.after_scan(reader)
        check_records(self.checks[reader], {kind for check in self._further[reader] for kind in check.kinds})
        for check in self._further[reader]:
            origin = check.after_scan(origin, tally)
        return origin

    def finish(self, tally: Tally) -> tuple[list[CoveredLedger], list[Finding], list[str]]:
        """Returns the ledgers, the findings and what was not checked, once every receipt has been checked."""
        for checks in self._further.values():
            for check in checks:
                check.finish(tally)
        self._anchors.finish(tally, self.copies)
        for ledger in self._ledgers:
            sets = (one for check in ledger.checks for one in self._policies[check.ledger].listed_sets(tally))
            ledger.shown.sections[:0] = policy_set_sections(sets)
        KeyChecks(list(self._keys.values()), self._trust, self._named_keys).finish()
        covered = [ledger.finish() for ledger in self._ledgers]
        findings = [finding for check in self.checks.values() for finding in check.findings]
        if all(reader.checkpoint for reader in self.checks):  # otherwise the ledger may be the damaged one
            for kept in self._unmatched:
                message = (
                    f"The earlier checkpoint is of {printable(kept.origin, 120)}, and that ledger is not here: "
                    "it was replaced or left out."
                )
                findings.append(Finding("LEDGER_REPLACED", "fail", message))
        findings += check_expected(self.checks.values(), self._trust)
        not_checked = dict.fromkeys(what for check in self.checks.values() for what in check.not_checked)
        return covered, [*findings, *self._anchors.findings, *self._differing_policies()], list(not_checked)

    def _differing_policies(self) -> Iterator[Finding]:
        firsts: dict[tuple[str, str], tuple[object, LedgerReader]] = {}
        for reader in self.checks:
            for entry in reader.policies if reader not in self.copies else ():
                name, version = str(entry.get("name")), str(entry.get("version"))
                text, other = firsts.setdefault((name, version), (entry, reader))
                if text != entry:
                    message = (
                        f"Policy {printable(name, 80)} version {printable(version, 40)} has other text here "
                        f"than in {printable(other.name)}. Each ledger was judged by its own."
                    )
                    yield Finding("POLICY_TEXT_DIFFERS", "info", message, reader.name_of(POLICIES))


class _Ledger:
    """All that the evidence holds of one ledger. The longest whole copy is the one that is checked in full."""

    def __init__(
        self, checks: list[CheckpointCheck], earlier: Sequence[Checkpoint], named_proofs: Collection[str]
    ) -> None:
        self._checks, self._named_proofs = checks, named_proofs
        self._stated = {check: stated for check in checks if (stated := check.ledger.checkpoint)}
        self._origin = next((stated.origin for stated in self._stated.values()), None)
        self._earlier = earlier
        wholes = [check for check in checks if not check.ledger.excerpt]
        self._main = max(wholes, key=lambda c: (self._extent(c), c.ledger.has_arguments), default=None)
        self._main_size = self._extent(self._main)[0] if self._main else 0
        self._indexes = {c: c.ledger.excerpt.receipt.leaf_index for c in checks if c.ledger.excerpt}
        self._further: dict[int, CheckpointCheck] = {}
        """By index, a proof of each receipt that the main copy lacks."""
        for check, index in self._indexes.items():
            if index >= self._main_size:
                self._further.setdefault(index, check)
        self.copies = set(checks) - {self._main, *self._further.values()}
        if self._main:
            sizes = [known.size for known in (*self._stated.values(), *self._earlier)]
            self._main.keep([size for size in sizes if size <= self._main_size], self._indexes.values())
        elif self._earlier:
            raise InputError(
                f"{checks[0].ledger.name} proves one receipt, and --since needs the whole ledger"
            )

    @property
    def checks(self) -> list[CheckpointCheck]:
        return self._checks

    @property
    def shown(self) -> CheckpointCheck:
        """The source that the report names first, and whose sections it shows."""
        return self._main or self._checks[0]

    def finish(self) -> CoveredLedger:
        sound = {check: stated for check, stated in self._stated.items() if not check.has_failed}
        held = [kept.size for kept in self._earlier if self._main and self._holds(self._main, kept)]
        self._check_agreement(sound)
        self._check_extension(sound)
        size = max((self._stated[check].size for check in sound or self._stated), default=None)
        records = {index for check in sound or self._checks for index in check.record_kinds}

        def actions_within(leaves: int) -> int:
            return leaves - sum(index < leaves for index in records)

        further = len(self._further.keys() - records)
        if size and sound and (there := actions_within(self._main_size) + further) < actions_within(size):
            self._report_partial(there, actions_within(size))
        ledger = self.shown.ledger
        latest = [c for c in self._checks if not c.ledger.excerpt and self._extent(c)[0] == self._main_size]
        busiest = max(latest or self._checks, key=lambda check: len(check.ledger.open_actions or ()))
        self._note_open_actions(busiest)
        signer = next((check for check in (busiest, *self._checks) if check.key), None)
        return CoveredLedger(
            paths=[ledger.name, *(check.ledger.name for check in self._checks if check.ledger is not ledger)],
            origin=self._origin,
            size=size and actions_within(size),
            receipts=(self._main.actions_within(self._main.count) if self._main else 0) + further,
            key=str(signer.key) if signer else None,
            key_owner=signer.key_owner if signer else None,
            authenticity=weakest(check.authenticity for check in self._checks),
            since=sorted(set(map(actions_within, held))),
            open_actions=busiest.ledger.open_actions or [],
            sections=self.shown.sections,
        )

    def _extent(self, check: CheckpointCheck) -> tuple[int, int]:
        stated = self._stated.get(check)
        return (stated.size, stated.policy_count) if stated else (0, 0)

    def _holds(self, main: CheckpointCheck, kept: Checkpoint) -> bool:
        if (size := min(main.count, self._main_size)) < kept.size:
            before = main.counted_leaves(kept.size)
            main.add(
                "LEDGER_ROLLED_BACK", f"The ledger had {before} at the earlier checkpoint, and has {size:,}."
            )
        elif changed := main.departure_from(kept):
            main.add("LEDGER_REWRITTEN", f"{changed} changed since the earlier checkpoint.")
        else:
            return True
        return False

    def _check_agreement(self, sound: Mapping[CheckpointCheck, Checkpoint]) -> None:
        """Fails each source that is sound in itself and contradicts another that is."""
        main = self._main if self._main in sound else None
        by_size = {self._main_size: main} if main else {}
        for check, stated in sound.items():
            index = self._indexes.get(check)
            other = by_size.setdefault(stated.size, check)
            agrees = self._stated[other].root == stated.root
            if agrees and main and check is not main and self._extent(check) <= self._extent(main):
                other, agrees = main, not main.departure_from(stated)
            if (
                agrees
                and index is not None
                and (holder := self._further.get(index, main)) in sound
                and holder
            ):
                other, agrees = holder, holder.leaves[index if holder is main else 0] == check.leaves[0]
            if not agrees:
                message = (
                    f"This and {printable(other.ledger.name)} are two different histories of one ledger."
                )
                check.add("LEDGER_FORKED", message)

    def _check_extension(self, sound: Mapping[CheckpointCheck, Checkpoint]) -> None:
        """Where proofs continue the main copy without a gap, checks that later checkpoints sign that history."""
        if not self._further or any(check.has_failed for check in self._checks):
            return
        tree = MerkleTree(self._main.tree.peaks if self._main else ())
        roots, size = {}, self._main_size
        leaves = {
            record.leaf_index: record.leaf
            for check in sound
            for record in check.ledger.records
            if record.leaf_index in check.record_kinds
        } | {index: proof.leaves.get(0, b"") for index, proof in self._further.items()}
        while leaf := leaves.get(size):
            roots[size := size + 1] = tree.add([leaf]).root
        for check, stated in sound.items():
            if roots.get(stated.size, stated.root) != stated.root:
                message = (
                    "Its checkpoint signs another history than the ledger's other copies and proofs show."
                )
                check.add("LEDGER_FORKED", message)

    def _report_partial(self, there: int, size: int) -> None:
        """Reports that only part of the ledger is there, unless single proofs are what the user asked for."""
        longer = (c for c, stated in self._stated.items() if stated.size > self._main_size)
        if unasked := next((check for check in longer if check.ledger.name not in self._named_proofs), None):
            message = (
                f"The evidence has {there:,} of this ledger's "
                f"{counted(size, 'receipt')}, and shows nothing about the rest. Ask for an export or, to check "
                "single proofs, name each on the command line with the ending .tlog-proof."
            )
            unasked.add("LEDGER_PARTIAL", message, severity="info")

    def _note_open_actions(self, check: CheckpointCheck) -> None:
        actions = check.ledger.open_actions
        if actions is None:
            check.not_checked.append("whether any action is still open (the journal could not be read)")
            return
        orphaned = sum(action.is_orphaned for action in actions)
        for count, state in (
            (orphaned, "whose process died, with no receipt until the ledger's next writer"),
            (len(actions) - orphaned, "still running or waiting, with no receipt yet"),
        ):
            if count:
                check.not_checked.append(f"{counted(count, 'action')} {state} ({check.ledger.name})")
