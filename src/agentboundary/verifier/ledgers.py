"""Checks across ledgers: copies of one ledger, how much of each is there, and the checkpoints that the user kept."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from agentboundary.errors import InputError
from agentboundary.ledger.layout import POLICIES
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.segments import chain_of_segments
from agentboundary.text import counted, printable
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.merkle import MerkleTree
from agentboundary.verifier.anchors import AnchorChecks
from agentboundary.verifier.archives import ArchiveRecords
from agentboundary.verifier.authenticity import CheckpointCheck
from agentboundary.verifier.chunks import LedgerPiece, Origin
from agentboundary.verifier.erasure_records import ErasureRecords
from agentboundary.verifier.expected import check_expected
from agentboundary.verifier.extension import LedgerCheck
from agentboundary.verifier.findings import Finding, Tally
from agentboundary.verifier.key_misuse import KeyChecks
from agentboundary.verifier.keys import KeyRecords, follow_key_changes
from agentboundary.verifier.late_outcomes import LateOutcomeRecords, check_late_receipts
from agentboundary.verifier.parts import Coverage, Loan, SharedRoots, runs_of
from agentboundary.verifier.policy_records import PolicyRecords
from agentboundary.verifier.private import Erasures
from agentboundary.verifier.records import check_records
from agentboundary.verifier.result import CoveredLedger, weakest
from agentboundary.verifier.set_periods import policy_set_sections
from agentboundary.verifier.trust import Trust

_FURTHER_CHECKS: list[type[LedgerCheck]] = [ErasureRecords, ArchiveRecords, LateOutcomeRecords]
"""What each source gets after the checks of its checkpoint and its policies, in order."""


class WantedExtent(NamedTuple):
    """How much of each ledger the user asked for."""

    named_proofs: Collection[str] = ()
    """Those that the user asked for as proofs, so that nothing more is expected."""
    whole: bool | None = None
    """True if archived receipts must be there too, and False if any part will do."""
    has_empty_path: bool = False
    """Whether a folder was given that holds no evidence, which may be an archive that lost its segments."""
    expected: Collection[str] = ()
    """The origins that the user's trust file lists."""
    asks_of_each_receipt: bool = False
    """Whether this run asks for a level, policies, a workspace or a score."""
    judges_each_receipt: bool = False
    """Whether the user has standing demands on each receipt, which an earlier audit has also made."""


class LedgerChecks:
    """Groups the folders, archives and proofs in the evidence by the ledger that they come from."""

    def __init__(self, readers: Sequence[LedgerReader], trust: Trust, request: WantedExtent) -> None:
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
        self._erasures: dict[object, Erasures] = {}
        self._anchors = AnchorChecks(self.checks.values(), trust)
        by_origin: dict[object, list[CheckpointCheck]] = {}
        for reader, check in self.checks.items():
            by_origin.setdefault(reader.checkpoint.origin if reader.checkpoint else reader, []).append(check)
        earlier: dict[object, list[Checkpoint]] = {}
        for kept in trust.earlier:
            earlier.setdefault(kept.origin, []).append(kept)
        self._ledgers = [
            _Ledger(checks, earlier.get(origin, []), request) for origin, checks in by_origin.items()
        ]
        self._runs = {run.lead.ledger: run for ledger in self._ledgers for run in ledger.runs}
        self._has_archive = request.has_empty_path or any(run.loans for run in self._runs.values())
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
            erasures=self._erasures.setdefault(
                reader.checkpoint.origin if reader.checkpoint else reader, Erasures()
            ),
            wants_times=self._anchors.wants_times(reader)
            or any(check.wants_times for check in self._further[reader]),
            absent_priors=self._runs[reader].absent_priors if reader in self._runs else frozenset(),
        )

    def loans_to(self, reader: LedgerReader) -> list[Loan]:
        """The receipts of other sources that are checked before this one's own, and in the same way."""
        return self._runs[reader].loans if reader in self._runs else []

    def take(
        self, reader: LedgerReader, piece: LedgerPiece, tally: Tally, lent_index: int | None = None
    ) -> None:
        first_index = self.checks[reader].take(piece, lent_index)
        if piece.times:
            self._anchors.take_times(reader, first_index, piece.times)
        for check in self._further[reader]:
            if piece.times and check.wants_times:
                check.take_times(first_index, piece.times, tally)

    def after_scan(self, reader: LedgerReader, origin: Origin, tally: Tally) -> Origin:
        """Checks a source whose pieces have all been taken. Returns its origin for step 2."""
        self.checks[reader].finish()
        check_records(self.checks[reader], {kind for check in self._further[reader] for kind in check.kinds})
        for check in self._further[reader]:
            origin = check.after_scan(origin, tally)
        return origin

    def finish(self, tally: Tally) -> tuple[list[CoveredLedger], list[Finding], list[str]]:
        """Returns the ledgers, the findings and what was not checked, once every receipt has been checked."""
        for checks in self._further.values():
            for check in checks:
                check.finish(tally)
        # Consistency proofs repeat no receipt, so where they stand alone they must meet the demand for anchors.
        repeated = (one for one in self._ledgers if len(one.copies) < len(one.checks))
        self._anchors.finish(tally, {check.ledger for one in repeated for check in one.copies})
        for ledger in self._ledgers:
            check_late_receipts(ledger.checks)
            sets = (one for check in ledger.checks for one in self._policies[check.ledger].listed_sets(tally))
            ledger.shown.sections[:0] = policy_set_sections(sets)
        KeyChecks(list(self._keys.values()), self._trust, self._named_keys).finish()
        covered = [ledger.finish(self._has_archive) for ledger in self._ledgers]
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
    """All that the evidence holds of one ledger. The copy that reaches furthest is the main one."""

    def __init__(
        self, checks: list[CheckpointCheck], earlier: Sequence[Checkpoint], request: WantedExtent
    ) -> None:
        self._checks, self._request = checks, request
        self._stated = {check: stated for check in checks if (stated := check.ledger.checkpoint)}
        self._origin = next((stated.origin for stated in self._stated.values()), None)
        self._earlier = earlier
        wholes = [check for check in checks if not check.ledger.excerpt]
        self.runs = runs_of(wholes)
        self._main = self.runs[0].lead if self.runs else None
        self._main_size = self._main.span.stop if self._main else 0
        self._spans = [span for run in self.runs for span in run.spans]
        proofs = {check: check.ledger.excerpt for check in checks if check.ledger.excerpt}
        self._growths = {check: proof.growth for check, proof in proofs.items() if proof.growth}
        self._indexes = {
            check: proof.receipt.leaf_index for check, proof in proofs.items() if not proof.growth
        }
        self._further: dict[int, CheckpointCheck] = {}
        """By index, a proof of each receipt that the other sources lack."""
        for check, index in self._indexes.items():
            if not any(index in span for span in self._spans):
                self._further.setdefault(index, check)
        self.copies = set(checks) - {*(run.lead for run in self.runs), *self._further.values()}
        sizes = {known.size for known in (*self._stated.values(), *earlier)} | {
            one.span.stop for one in wholes
        }
        for check in wholes if len(wholes) > 1 or earlier or proofs else ():
            wanted = [size for size in sizes if size <= self._extent(check)[0]]
            check.keep(wanted, self._indexes.values() if check is self._main else [])
        if earlier and not wholes and not self._growths:
            raise InputError(
                f"{checks[0].ledger.name} proves one receipt, and --since needs the whole ledger "
                "or a consistency proof"
            )

    @property
    def checks(self) -> list[CheckpointCheck]:
        return self._checks

    @property
    def shown(self) -> CheckpointCheck:
        """The source that the report names first, and whose sections it shows."""
        return self._main or self._checks[0]

    def finish(self, has_archive: bool) -> CoveredLedger:
        sound = {check: stated for check, stated in self._stated.items() if not check.has_failed}
        shared = self._shared_roots(sound)
        held = [kept.size for kept in self._earlier if self._holds(kept, shared)]
        self._check_agreement(sound, shared)
        self._check_extension(sound)
        size = max((self._stated[check].size for check in sound or self._stated), default=None)
        records = {index for check in sound or self._checks for index in check.record_kinds}
        further = [range(index, index + 1) for index in self._further]
        segments = chain_of_segments(self._main.records if self._main else ())
        coverage = Coverage([*self._spans, *further], size or 0, records, segments)
        if sound:
            self._report_gaps(coverage, has_archive)
        read = [
            span
            for run in self.runs
            for span in (*run.spans[:-1], range(run.lead.span.start, run.lead.lines_end))
        ]
        records |= {index for run in self.runs for index in run.lead.record_kinds}
        sections = list(self.shown.sections)
        if sound and self.runs and coverage.there < coverage.total:
            sections.insert(0, coverage.section(run.lead for run in self.runs))
        ledger = self.shown.ledger
        latest = [c for c in self._checks if not c.ledger.excerpt and c.span.stop == self._main_size]
        busiest = max(latest or self._checks, key=lambda check: len(check.ledger.open_actions or ()))
        self._note_open_actions(busiest)
        signer = next((check for check in (busiest, *self._checks) if check.key), None)
        return CoveredLedger(
            paths=[ledger.name, *(check.ledger.name for check in self._checks if check.ledger is not ledger)],
            origin=self._origin,
            size=size and coverage.total,
            receipts=sum(len(span) - sum(index in span for index in records) for span in (*read, *further)),
            key=str(signer.key) if signer else None,
            key_owner=signer.key_owner if signer else None,
            authenticity=weakest(check.authenticity for check in self._checks),
            since=sorted({coverage.actions_in(range(size)) for size in held}),
            open_actions=busiest.ledger.open_actions or [],
            archived=coverage.archived_count,
            sections=sections,
            signature=weakest(check.signature for check in self._checks),
        )

    def _extent(self, check: CheckpointCheck) -> tuple[int, int]:
        stated = self._stated.get(check)
        return (stated.size, stated.policy_count) if stated else (0, 0)

    def _shared_roots(self, sound: Mapping[CheckpointCheck, Checkpoint]) -> SharedRoots:
        """Ties the sources together, and reports those that cannot be."""
        for check, growth in self._growths.items():
            stated, start = self._stated.get(check), f"{growth.old_size:,}"
            if not (kept := [one for one in self._earlier if one.size == growth.old_size]):
                message = f"This proof starts from the checkpoint of size {start}: give that with --since."
                check.add("HISTORY_NOT_SHOWN", message, severity="info")
            elif stated and all(growth.holds(one.root, stated.size, stated.root) for one in kept):
                check.roots[growth.old_size] = kept[0].root
            else:
                check.add(
                    "PROOF_INVALID", "The proof does not lead from the earlier checkpoint to the signed root."
                )
        order = sorted(
            sound, key=lambda c: (c is self._main, not c.ledger.excerpt, c.span.stop), reverse=True
        )
        shared = SharedRoots(order)
        for check in shared.untied:
            message = (
                f"Nothing here ties this to {printable(order[0].ledger.name)}, with receipts missing between."
            )
            check.add("HISTORY_NOT_SHOWN", message, severity="info")
        return shared

    def _holds(self, kept: Checkpoint, shared: SharedRoots) -> bool:
        main = self._main or next(iter(self._growths))
        others = (self._extent(c)[0] for c in self._checks if c is not self._main and c not in self._indexes)
        size = max([min(main.count, self._extent(main)[0]), *others])
        root, _ = shared.roots.get(kept.size, (main.root_at(kept.size), main))
        if size < kept.size:
            before = main.counted_leaves(kept.size)
            main.add(
                "LEDGER_ROLLED_BACK", f"The ledger had {before} at the earlier checkpoint, and has {size:,}."
            )
        elif root is None:
            message = (
                f"This does not show that the earlier checkpoint, of size {kept.size:,}, still holds. "
                "Ask for the receipts before it, or for `prove --since` at this same checkpoint."
            )
            main.add("HISTORY_NOT_SHOWN", message, severity="info")
        elif main is not self._main and root == kept.root:
            if kept.policy_count:
                main.not_checked.append(
                    "the policies under the earlier checkpoint (a consistency proof has none)"
                )
            return True
        elif changed := main.departure_from(kept, root):
            main.add("LEDGER_REWRITTEN", f"{changed} changed since the earlier checkpoint.")
        else:
            return True
        return False

    def _check_agreement(self, sound: Mapping[CheckpointCheck, Checkpoint], shared: SharedRoots) -> None:
        """Fails each source that is sound in itself and contradicts another that is."""
        main = self._main if self._main in sound else None
        by_size = {self._extent(main)[0]: main} if main else {}
        for check, stated in sound.items():
            index = self._indexes.get(check)
            other = by_size.setdefault(stated.size, check)
            agrees = self._stated[other].root == stated.root
            if agrees and check in shared.forked:
                other, agrees = shared.forked[check], False
            is_within_main = main and stated.size in main.roots and self._extent(check) <= self._extent(main)
            if agrees and main and check is not main and is_within_main:
                other, agrees = main, not main.departure_from(stated)
            if (
                agrees
                and index is not None
                and (holder := self._further.get(index, main)) in sound
                and holder
            ):
                other, agrees = (
                    holder,
                    holder.leaves.get(index if holder is main else 0, check.leaves[0]) == check.leaves[0],
                )
            if not agrees:
                message = (
                    f"This and {printable(other.ledger.name)} are two different histories of one ledger."
                )
                check.add("LEDGER_FORKED", message)

    def _check_extension(self, sound: Mapping[CheckpointCheck, Checkpoint]) -> None:
        """Where proofs continue the main copy without a gap, checks that later checkpoints sign that history."""
        if not self._further or any(check.has_failed for check in self._checks):
            return
        if self._main and self._main.ledger.range.after:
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

    def _report_gaps(self, coverage: Coverage, has_archive: bool) -> None:
        """Reports the receipts that are not there, unless the user asked for no more than is."""
        request = self._request
        if self._main and coverage.archived:
            coverage.report_archived(self._main, self._why_archive_is_needed(coverage, has_archive))
        if coverage.there + coverage.archived_count == coverage.total or request.whole is False:
            return
        longer = (
            c
            for c, stated in self._stated.items()
            if stated.size > self._main_size or (not c.ledger.excerpt and c.ledger.range.end is not None)
        )
        asked = () if request.whole else request.named_proofs
        if unasked := next((c for c in longer if not c.ledger.excerpt or c.ledger.name not in asked), None):
            advice = (
                "Ask for an export or, to check single proofs, name each on the command line "
                "with the ending .tlog-proof."
                if unasked.ledger.excerpt
                else "Ask for the rest or, to check this part alone, add --part."
            )
            message = (
                f"The evidence has {coverage.there:,} of this ledger's "
                f"{counted(coverage.total, 'receipt')}, and shows nothing about the rest. {advice}"
            )
            unasked.add("LEDGER_PARTIAL", message, severity="info")

    def _why_archive_is_needed(self, coverage: Coverage, has_archive: bool) -> str | None:
        """The key's holder chooses what to archive, so that is no excuse for lacking what the user asked for."""
        if self._request.whole is not None:
            return "The whole ledger was asked for" if self._request.whole else None
        if has_archive:
            return "They are missing from the archive that was given"
        is_unseen = max((kept.size for kept in self._earlier), default=0) < coverage.archived[-1].stop
        if is_unseen and (self._earlier or self._origin in self._request.expected):
            return "You expect this ledger, and no earlier checkpoint of yours covers them"
        if self._request.asks_of_each_receipt or (is_unseen and self._request.judges_each_receipt):
            return "They were not read, so what you ask of every receipt is not shown"
        return None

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
