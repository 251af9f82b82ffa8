"""Verifies logs and ledgers: check each chunk, merge the summaries, check the seals, give a verdict."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentboundary._io.pieces import PIECE_BYTES
from agentboundary.errors import InputError
from agentboundary.ledger.snapshot import Snapshot
from agentboundary.policy.actions import PolicySet, PolicySource, load_policies, make_policy
from agentboundary.verifier.activity import Activity
from agentboundary.verifier.chunks import Chunk, Origin, Part, Settings, Summary
from agentboundary.verifier.conclusion import Locator, conclude
from agentboundary.verifier.engine import Engine, LocalEngine
from agentboundary.verifier.findings import Finding
from agentboundary.verifier.inputs import Evidence, Input, file_input, member_input
from agentboundary.verifier.result import Report
from agentboundary.verifier.single import check_options
from agentboundary.verifier.workspace import check_workspace

if TYPE_CHECKING:
    from agentboundary.verifier.authenticity import SealCheck

StrPath = str | os.PathLike[str]
Progress = Callable[[int, int | None], None]
"""Takes the bytes done and, if it is known, their total."""

_INPUT_BYTES_PER_PARTITION = 16 * 2**20
_ASSUMED_BYTES_OF_A_STREAM = 2 * 2**30


def verify(
    paths: StrPath | Iterable[StrPath],
    *,
    level: int | None = None,
    policies: PolicySource | None = None,
    arguments: StrPath | None = None,
    keys: str | Sequence[str] = (),
    since: StrPath | None = None,
    min_completeness: float | None = None,
    workspace: StrPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    activity: bool = False,
) -> Report:
    """Runs every check that the input allows. Raises `InputError` only if it cannot be read.

    `paths` are logs, folders, ledgers, exported archives or proofs; "-" is standard input.
    `keys` are the verifier keys to trust; without any, this user's own key is trusted.
    """
    check_options(level, min_completeness)
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}")
    names = [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(p) for p in paths]
    keys = [keys] if isinstance(keys, str) else list(keys)
    if keys:
        from agentboundary.ledger.notes import VerifierKey

        keys = [str(VerifierKey.parse(key)) for key in keys]  # a miscopied key must not fail the evidence
    if "" in (*names, policies, arguments, since):  # an unset variable, which would mean the current folder
        raise InputError("a path is empty")
    if [*names, arguments].count("-") > 1:
        raise InputError("standard input can be read only once")
    store = None if policies is None else load_policies(policies)

    with ExitStack() as resources:
        others = [os.fspath(p) for p in (policies, arguments) if isinstance(p, str | os.PathLike)]
        evidence = Evidence(resources, names, [other for other in others if other not in names])
        plan = _Plan(evidence, store, arguments, keys, since)
        engine = _engine(resources, jobs, scheduler)
        settings = Settings(
            plan.origins,
            plan.partitions(engine),
            plan.has_arguments,
            min_completeness,
            activity,
            bool(workspace),
        )
        total = plan.run(engine, settings, progress)
        seals = [check.finish() for check in plan.seal_checks.values()]

    findings = [
        Finding("FILE_SKIPPED", "info", "Not read: its name does not mark it as a log.", file)
        for file in evidence.skipped
    ]
    unsigned = [source.name for source in evidence.sources if isinstance(source, Input)]
    if keys or since is not None:
        message = "There is no checkpoint here, so no key vouches for these receipts."
        findings += [Finding("CHECKPOINT_MISSING", "fail", message, name) for name in unsigned]
    if workspace:
        findings += check_workspace(Path(workspace), total.file_changes)
    return conclude(total, plan.locator, seals, findings, has_unsigned=bool(unsigned), wanted_level=level)


def validate(paths: Iterable[str]) -> tuple[int, list[Finding], dict[str, int]]:
    """Level 1 alone: the number of receipts, the findings and their counts."""
    with ExitStack() as resources:
        plan = _Plan(Evidence(resources, paths, ()), None, None, (), None)
        plan.leave_out_arguments()
        total = plan.run(LocalEngine(resources, None), Settings(plan.origins, 1, schema_only=True), None)
    report = conclude(total, plan.locator, (), [], has_unsigned=True, wanted_level=None)
    return report.receipts, report.findings, report.counts


def _engine(resources: ExitStack, jobs: int | None, scheduler: str | None) -> Engine:
    if scheduler is None:
        return LocalEngine(resources, jobs)
    from agentboundary.verifier.cluster import ClusterEngine

    return ClusterEngine(resources, scheduler)


class _Plan:
    def __init__(
        self,
        evidence: Evidence,
        store: PolicySet | None,
        arguments: StrPath | None,
        keys: Sequence[str],
        since: StrPath | None,
    ) -> None:
        self.origins = [Origin(store)]
        self.seal_checks: dict[int, SealCheck] = {}
        self.locator = Locator()
        self._inputs: list[tuple[Input, int | None]] = []
        self._weights: list[int] = []
        for source in evidence.sources:
            if isinstance(source, Input):
                self._inputs.append((source, 0))
            else:
                self._add_ledger(source, store, keys, since)
        self._inputs += [(item, None) for item in evidence.arguments]
        if arguments is not None:
            self._inputs.append((file_input(os.fspath(arguments)), None))
        self.has_arguments = any(origin is None for _, origin in self._inputs)

    def _add_ledger(
        self, snapshot: Snapshot, store: PolicySet | None, keys: Sequence[str], since: StrPath | None
    ) -> None:
        from agentboundary.verifier.authenticity import SealCheck

        number = len(self.origins)
        # The auditor's policies replace the ledger's own: the question is then whether those were followed.
        policies = _stored_policies(snapshot.policies) if store is None else store
        self.origins.append(Origin(policies, store is None, is_sealed=True, is_excerpt=snapshot.is_excerpt))
        self.seal_checks[number] = SealCheck(snapshot, keys, None if since is None else Path(since))
        self._inputs.append((member_input(snapshot.receipts), number))
        if snapshot.arguments:
            self._inputs.append((member_input(snapshot.arguments), None))

    def leave_out_arguments(self) -> None:
        self._inputs = [(item, origin) for item, origin in self._inputs if origin is not None]

    def partitions(self, engine: Engine) -> int:
        size = sum(
            _ASSUMED_BYTES_OF_A_STREAM
            if item.size is None
            else item.size * (8 if item.name.endswith(".gz") else 1)
            for item, _ in self._inputs
        )
        return min(1 + size // _INPUT_BYTES_PER_PARTITION, engine.most_partitions)

    def run(self, engine: Engine, settings: Settings, progress: Progress | None) -> Summary:
        total = Summary(activity=Activity() if settings.wants_activity else None)
        sizes = [item.size for item, _ in self._inputs]
        total_bytes = None if None in sizes else sum(filter(None, sizes))
        done = 0
        for number, summary in enumerate(engine.check(settings, self._chunks(engine.reads_whole_files))):
            total.tally.merge(summary.tally)
            total.receipts += summary.receipts
            total.unlinked += summary.unlinked
            total.line_counts |= summary.line_counts
            total.file_changes += summary.file_changes
            if total.activity and summary.activity:
                total.activity.merge(summary.activity)
            for origin, hashes in summary.leaves:
                self.seal_checks[origin].feed(hashes)
            if progress:
                progress(done := done + self._weights[number], total_bytes)
        for tally in engine.merge(settings):
            total.tally.merge(tally)
        return total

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


def _stored_policies(entries: Iterable[dict[str, Any]]) -> PolicySet:
    policies = PolicySet()
    for entry in entries:
        # A damaged one is a finding of the seal check, and of each receipt that names it.
        with suppress(InputError):
            policies.add(make_policy(entry))
    return policies
