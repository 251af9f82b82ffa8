"""Puts the folders, exports and segments of one ledger in order, and says which of its receipts they leave out."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from agentboundary.ledger.segments import Segment, describe
from agentboundary.text import counted, printable
from agentboundary.verifier.authenticity import CheckpointCheck
from agentboundary.verifier.result import Section

_MOST_NAMED = 3


class Loan(NamedTuple):
    """Receipts from the start of one source, which are checked as part of another that lacks them."""

    lender: CheckpointCheck
    end: int

    @property
    def is_whole(self) -> bool:
        """Whether these are all its lines. A source that reaches its checkpoint may have unsigned ones too."""
        return self.end == self.lender.span.stop and bool(self.lender.ledger.range.after)


class SourceRun(NamedTuple):
    """Sources whose receipts are checked as one sequence, under the records and anchors of the last."""

    lead: CheckpointCheck
    loans: list[Loan]

    @property
    def spans(self) -> list[range]:
        return [*(range(loan.lender.span.start, loan.end) for loan in self.loans), self.lead.span]

    @property
    def absent_priors(self) -> frozenset[str]:
        """The hashes of the receipts that stand just before one that is here, and are not here themselves."""
        ends = {loan.end for loan in self.loans}
        sources = (
            one for one in (*(loan.lender for loan in self.loans), self.lead) if one.span.start not in ends
        )
        return frozenset(prior.hex() for one in sources if (prior := one.ledger.range.hash_before))


def runs_of(sources: Iterable[CheckpointCheck]) -> list[SourceRun]:
    """As few runs as hold all the receipts, the latest first. A source that is in none only repeats others."""
    left, runs = list(sources), []
    while left:
        lead = max(left, key=_rank)
        loans: list[Loan] = []
        start = lead.span.start
        while left := [one for one in left if one.span.start < start]:
            if lead.ledger.range.archived:  # its own list of leaves bridges a missing segment
                start = min(start, max(one.span.stop for one in left))
            if not (reaching := [one for one in left if one.span.stop >= start > one.span.start]):
                break
            lender = min(reaching, key=lambda one: (one.span.start, one.span.stop))
            loans.append(Loan(lender, start))
            start = lender.span.start
        runs.append(SourceRun(lead, loans[::-1]))
        left = [one for one in left if one is not lead]
    return runs


def _rank(source: CheckpointCheck) -> tuple[object, ...]:
    ledger, stated = source.ledger, source.ledger.checkpoint
    signed = (stated.size, stated.policy_count) if stated else (0, 0)
    has_every_leaf = not ledger.range.before
    return source.span.stop, signed, has_every_leaf, -source.span.start, ledger.has_arguments


class SharedRoots:
    """The roots, by size, that sources are shown to share with the first of them."""

    def __init__(self, sources: Sequence[CheckpointCheck]) -> None:
        self.roots = {size: (root, first) for first in sources[:1] for size, root in first.roots.items()}
        self.untied: list[CheckpointCheck] = []
        """The sources whose receipts are not shown to belong to that history."""
        self.forked: dict[CheckpointCheck, CheckpointCheck] = {}
        """Each source that contradicts one, with that one."""
        for source in sources[1:]:
            common = source.roots.keys() & self.roots.keys()
            if differing := [size for size in common if self.roots[size][0] != source.roots[size]]:
                self.forked[source] = self.roots[min(differing)][1]
                continue
            top = max(common, default=0)
            self.roots |= {size: (root, source) for size, root in source.roots.items() if size < top}
            if not source.ledger.excerpt and top < source.span.stop:
                self.untied.append(source)


class Coverage:
    """Which of a ledger's actions the evidence holds, which were archived, and which are simply not there."""

    def __init__(
        self, spans: Iterable[range], size: int, records: Collection[int], segments: Sequence[Segment]
    ) -> None:
        self._records, self._size, self._segments = sorted(records), size, segments
        self._gaps: list[range] = []
        position = 0
        for span in (*sorted(spans, key=lambda span: span.start), range(size, size)):
            if self.actions_in(gap := range(position, min(span.start, size))):
                self._gaps.append(gap)
            position = max(position, span.stop)
        archived_end = segments[-1].end if segments else 0
        self.archived = [
            range(gap.start, min(gap.stop, archived_end)) for gap in self._gaps if gap.start < archived_end
        ]
        self.archived_count = sum(map(self.actions_in, self.archived))
        self.total = self.actions_in(range(size))
        self.there = self.total - sum(map(self.actions_in, self._gaps))

    def actions_in(self, span: range) -> int:
        return len(span) and len(span) - bisect_left(self._records, span.stop) + bisect_left(
            self._records, span.start
        )

    def report_archived(self, source: CheckpointCheck, why_needed: str | None) -> None:
        absent = [
            s for s in self._segments if any(g.start < s.end and s.start < g.stop for g in self.archived)
        ]
        names = ", ".join(segment.file for segment in absent[:_MOST_NAMED])
        more = f" and {len(absent) - _MOST_NAMED:,} more" if len(absent) > _MOST_NAMED else ""
        message = (
            f"By the ledger's own record, {describe(absent)} went to the archive, in {names}{more}. "
            f"{why_needed or 'They are not checked'}: give the archive as a further path."
        )
        source.add(
            "ARCHIVE_MISSING" if why_needed else "RECEIPTS_ARCHIVED", message, source.ledger.name, "info"
        )

    def section(self, sources: Iterable[CheckpointCheck]) -> Section:
        """The runs of receipts that are there, numbered from 1 as actions."""
        bounds = [0, *(bound for gap in self._gaps for bound in (gap.start, gap.stop)), self._size]
        spans = [span for span in map(range, bounds[::2], bounds[1::2]) if self.actions_in(span)]
        numbered = [
            (self.actions_in(range(span.start)) + 1, self.actions_in(range(span.stop))) for span in spans
        ]
        lines = [
            f"receipts {first:,} to {last:,} of {self.total:,}, with none missing between"
            for first, last in numbered
        ]
        if groups := [group for source in sources for group in source.groups.values()]:
            first = min(groups, key=lambda group: group.samples[0][0]).first_time
            last = max(groups, key=lambda group: group.last_place).last_time
            lines.append(printable(f"the first is dated {first}, and the last {last}", 200))
        if self.archived_count:
            lines.append(f"{counted(self.archived_count, 'receipt')} archived, and not checked")
        data = [
            {"first": first, "last": last, "start_index": span.start, "end_index": span.stop}
            for (first, last), span in zip(numbered, spans, strict=True)
        ]
        return Section("ranges", "Range covered", lines, data)
