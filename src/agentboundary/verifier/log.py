"""Verifies logs and ledgers: check each chunk, merge the summaries, check the checkpoints, give a verdict."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from agentboundary._io.pieces import PIECE_BYTES
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import Cursor
from agentboundary.policy.approvals import Roster
from agentboundary.text import counted
from agentboundary.tlog.merkle import HASH_BYTES
from agentboundary.verifier.chunks import CheckSettings, Chunk, ChunkSummary, LedgerPiece, Origin, Part
from agentboundary.verifier.conclusion import Locator, conclude
from agentboundary.verifier.dates import TimeCheck
from agentboundary.verifier.decisions import DecisionCheck
from agentboundary.verifier.executor import Executor, LocalExecutor
from agentboundary.verifier.findings import WORKSPACE_INCOMPLETE, Finding, Tally
from agentboundary.verifier.inputs import Evidence, Input, file_input, member_input
from agentboundary.verifier.ledgers import LedgerChecks, WantedExtent
from agentboundary.verifier.observer import Circumstances, Observer
from agentboundary.verifier.private import chosen_openings
from agentboundary.verifier.result import Report
from agentboundary.verifier.trust import Trust
from agentboundary.verifier.workspace import check_workspace

Progress = Callable[[int, int | None], None]
"""Takes the bytes done and, if it is known, their total."""

_INPUT_BYTES_PER_PARTITION = 16 * 2**20
_ASSUMED_BYTES_OF_A_STREAM = 2 * 2**30


class VerifyOptions(NamedTuple):
    level: int | None = None
    arguments: Sequence[str] = ()
    now: int = 0
    """The present instant, against which receipts' times are held."""
    not_evidence: Sequence[str] = ()
    """Paths given for other purposes, which are passed over if a folder of evidence holds them too."""
    min_completeness: float | None = None
    workspace: Path | None = None
    jobs: int | None = None
    scheduler: str | None = None
    observer: Observer | None = None
    whole: bool | None = None
    asks_of_each_receipt: bool = False
    """Whether an option asks something that no earlier audit need have asked, such as a level."""
    prepare: Callable[[Evidence], None] | None = None


def verify_evidence(
    paths: list[str], trust: Trust, options: VerifyOptions, progress: Progress | None
) -> Report:
    """Runs every check that the evidence at these paths allows."""
    with ExitStack() as resources:
        evidence = Evidence(resources, paths, options.not_evidence)
        if options.prepare:
            options.prepare(evidence)
        plan = _Plan(evidence, trust, options)
        executor, observer = _executor(resources, options.jobs, options.scheduler), options.observer
        settings = CheckSettings(
            plan.origins,
            plan.partitions(executor),
            plan.has_arguments,
            options.min_completeness,
            observer.digest if observer else None,
            bool(options.workspace),
            keeps_arguments=any(origin.decisions.reads_arguments for origin in plan.origins),
            findings_per_code=max(trust.findings_per_code, observer.findings_per_code if observer else 0),
            approvers=Roster("the trust file", trust.approvers.items()),
            accepted_ids=frozenset(each.receipt_id.lower() for each in trust.accepted if each.receipt_id),
        )
        total = plan.run(executor, settings, progress)
        ledgers, findings, not_checked = plan.ledgers.finish(total.tally)

    findings += [*evidence.unread, *chosen_openings(total.tally)]
    if total.bare_records:
        not_checked.append(
            f"{counted(total.bare_records, 'record')} of a ledger about itself (give the whole ledger)"
        )
    unsigned = [source.name for source in evidence.sources if isinstance(source, Input)]
    if trust.demands_checkpoint:
        message = "There is no checkpoint here, so no key vouches for these receipts."
        findings += [Finding("CHECKPOINT_MISSING", "fail", message, name) for name in unsigned]
    if trust.draft:
        message = (
            "This is a draft, copied from evidence. Confirm what it says, and then remove `draft: true`."
        )
        findings.append(Finding("TRUST_UNCONFIRMED", "info", message, trust.draft))
    if options.workspace:
        findings += check_workspace(options.workspace, total.file_changes)
        if any(ledger.is_partial for ledger in ledgers):
            message = (
                "Some of a ledger's receipts are not here, so the files that they changed were not compared."
            )
            findings.append(Finding(WORKSPACE_INCOMPLETE, "info", message, str(options.workspace)))
    report = conclude(
        total,
        plan.locator,
        ledgers,
        findings,
        not_checked,
        has_unsigned=bool(unsigned),
        wanted_level=options.level,
        acceptances=trust.accepted,
        shows_growth=bool(evidence.sources)
        and not options.asks_of_each_receipt
        and all(map(_is_consistency_proof, evidence.sources)),
    )
    if observer:
        observer.finish(plan.circumstances())
    return report


def validate(paths: Iterable[str]) -> tuple[int, list[Finding], dict[str, int]]:
    """Level 1 alone: the number of receipts, the findings and their counts."""
    with ExitStack() as resources:
        plan = _Plan(Evidence(resources, paths, ()), Trust(), VerifyOptions())
        plan.leave_out_arguments()
        total = plan.run(
            LocalExecutor(resources, None), CheckSettings(plan.origins, 1, schema_only=True), None
        )
    report = conclude(total, plan.locator, [], [], (), has_unsigned=True, wanted_level=None)
    return report.receipts, report.findings, report.counts


def _is_consistency_proof(source: Input | LedgerReader) -> bool:
    return isinstance(source, LedgerReader) and bool(source.excerpt and source.excerpt.growth)


def _executor(resources: ExitStack, jobs: int | None, scheduler: str | None) -> Executor:
    if scheduler is None:
        return LocalExecutor(resources, jobs)
    from agentboundary.verifier.cluster import ClusterExecutor  # needs an extra

    return ClusterExecutor(resources, scheduler)


@dataclass
class _Lent:
    """Receipts of one source that are read under the origin of another."""

    origin: int
    index: int
    """That of the next one."""
    lender: LedgerReader | None
    """Set if they are all that it has, so that it need not be read again."""


class _Plan:
    """The inputs to read, in order, and what each is checked against."""

    def __init__(self, evidence: Evidence, trust: Trust, options: VerifyOptions) -> None:
        readers = [source for source in evidence.sources if isinstance(source, LedgerReader)]
        expected = {origin for origin, _, _ in trust.expected}
        request = WantedExtent(
            evidence.named_proofs,
            options.whole,
            evidence.has_empty_path,
            expected,
            options.asks_of_each_receipt,
            trust.judges_each_receipt,
        )
        self.ledgers = LedgerChecks(readers, trust, request)
        expects_arguments = bool(evidence.arguments or options.arguments)
        self.origins = [Origin(DecisionCheck(approved=trust.policies), expects_arguments=expects_arguments)]
        self._readers = dict(enumerate(readers, 1))
        self._now, self._observer = options.now, options.observer
        self.locator = Locator()
        self._inputs: list[tuple[Input, int | None]] = []
        self._weights: list[int] = []
        for number, reader in self._readers.items():
            holders = [reader, *(loan.lender.ledger for loan in self.ledgers.loans_to(reader))]
            expects_arguments = bool(options.arguments) or any(one.promises_arguments for one in holders)
            self.origins.append(self.ledgers.origin_of(reader, number, expects_arguments))
        self._lent: dict[int, _Lent] = {}
        loans = (loan for reader in readers for loan in self.ledgers.loans_to(reader))
        self._wholly_lent = {loan.lender.ledger for loan in loans if loan.is_whole}
        numbers = {reader: number for number, reader in self._readers.items()}
        for source in evidence.sources:
            if isinstance(source, Input):
                self._inputs.append((source, 0))
            else:
                self._add_ledger(source, numbers[source])
        self._inputs += [(item, None) for item in evidence.arguments]
        self._inputs += [(file_input(path), None) for path in options.arguments]
        self.has_arguments = any(origin is None for _, origin in self._inputs)

    def _add_ledger(self, ledger: LedgerReader, number: int) -> None:
        for loan in self.ledgers.loans_to(ledger):
            lender, start = loan.lender.ledger, loan.lender.span.start
            file = (
                lender.receipt_file
                if loan.is_whole
                else lender.receipt_file.slice(Cursor(), loan.end - start)
            )
            self._lent[len(self.origins)] = _Lent(number, start, lender if loan.is_whole else None)
            self._inputs.append((member_input(file), len(self.origins)))
            self.origins.append(self.origins[number])
        if ledger not in self._wholly_lent:
            self._inputs.append((member_input(ledger.receipt_file), number))
        if ledger.arguments_file:
            self._inputs.append((member_input(ledger.arguments_file), None))

    def leave_out_arguments(self) -> None:
        self._inputs = [(item, origin) for item, origin in self._inputs if origin is not None]

    def partitions(self, executor: Executor) -> int:
        size = sum(
            _ASSUMED_BYTES_OF_A_STREAM
            if item.size is None
            else item.size * (8 if item.name.endswith(".gz") else 1)
            for item, _ in self._inputs
        )
        return min(1 + size // _INPUT_BYTES_PER_PARTITION, executor.most_partitions)

    def run(self, executor: Executor, settings: CheckSettings, progress: Progress | None) -> ChunkSummary:
        total = ChunkSummary(Tally(settings.findings_per_code))
        sizes = [item.size for item, _ in self._inputs]
        total_bytes = None if None in sizes else sum(filter(None, sizes))
        done, times = 0, TimeCheck(total.tally, self._now)
        for number, summary in enumerate(executor.check(settings, self._chunks(executor.reads_whole_files))):
            total.tally.merge(summary.tally)
            total.receipts += summary.receipts
            total.bare_records += summary.bare_records
            total.unlinked += summary.unlinked
            total.line_counts |= summary.line_counts
            total.file_changes += summary.file_changes
            if self._observer:
                self._observer.take(summary.digested)
            for piece in summary.ledger_pieces:
                self._take(piece, total.tally)
            for change in summary.date_changes:
                times.add(change)
            if progress:
                progress(done := done + self._weights[number], total_bytes)
        for number, reader in () if settings.schema_only else self._readers.items():
            settings.origins[number] = self.ledgers.after_scan(reader, settings.origins[number], total.tally)
        for number, lent in self._lent.items():
            settings.origins[number] = settings.origins[lent.origin]
        for tally in executor.merge(settings):
            total.tally.merge(tally)
        return total

    def circumstances(self) -> Circumstances:
        checkpoints = {
            reader.receipt_file.name: reader.checkpoint
            for reader, check in self.ledgers.checks.items()
            if reader.checkpoint and check.signature == "pinned"
        }
        erasures = dict.fromkeys(origin.erasures for origin in self.origins if origin.erasures)
        return Circumstances(self.locator.locate, checkpoints, list(erasures))

    def _take(self, piece: LedgerPiece, tally: Tally) -> None:
        if not (lent := self._lent.get(piece.origin)):
            self.ledgers.take(self._readers[piece.origin], piece, tally)
            return
        self.ledgers.take(self._readers[lent.origin], piece, tally, lent.index)
        lent.index += len(piece.hashes) // HASH_BYTES
        if lent.lender:
            self.ledgers.take(lent.lender, piece._replace(runs=[], times=None), tally)

    def _chunks(self, keep_whole: bool) -> Iterator[Chunk]:
        """Pieces in order, with those of small files put together."""
        chunk: Chunk = []
        size = weight = 0
        for item, origin in self._inputs:
            for index, (piece, piece_weight) in enumerate(item.pieces(keep_whole)):
                chunk.append(Part(self.locator.add_piece(item.name, is_first=index == 0), piece, origin))
                size, weight = size + piece.size + 1024, weight + piece_weight
                if size >= PIECE_BYTES:
                    self._weights.append(weight)
                    yield chunk
                    chunk, size, weight = [], 0, 0
        self._weights.append(weight)
        yield chunk
