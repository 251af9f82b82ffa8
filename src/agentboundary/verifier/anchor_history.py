"""Checks one ledger against its anchors and a witness's list, and says how much of it others have fixed."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from agentboundary.errors import InputError
from agentboundary.ledger.anchors import Anchor, ParsedAnchor, anchor_lines
from agentboundary.ledger.layout import CHECKPOINT
from agentboundary.ledger.reader import LedgerReader
from agentboundary.text import counted, printable
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.merkle import ConsistencyProof
from agentboundary.verifier.anchor_dates import DateCheck
from agentboundary.verifier.anchor_report import AnchorSummary
from agentboundary.verifier.anchor_signatures import Vouchers, vouchers_of
from agentboundary.verifier.anchor_times import AnchorTimes, Sighting
from agentboundary.verifier.authenticity import CheckpointCheck
from agentboundary.verifier.findings import Finding, Severity, Tally
from agentboundary.verifier.trust import Trust


class _Claim(NamedTuple):
    """An anchor whose signatures are right, and which has yet to be held against the receipts."""

    checkpoint: Checkpoint
    vouchers: Vouchers
    consistency: list[bytes] | None
    file: str
    line: int | None
    is_listed: bool


class LedgerAnchors:
    """Receipts stream past before any root is known, so their dates are judged as if every anchor held."""

    def __init__(self, sources: list[CheckpointCheck], listed: Iterable[ParsedAnchor], trust: Trust) -> None:
        self._stated = {source: stated for source in sources if (stated := source.ledger.checkpoint)}
        self._latest = max(sources, key=lambda source: self._stated[source].size)
        self._trust = trust
        self._quorum = trust.quorum or len({key.public for key in trust.witnesses}) or 1
        self._summary = AnchorSummary(self._quorum)
        self._reported: set[str] = set()
        self._keys = list(dict.fromkeys(key for source in sources for key in source.ledger_keys))
        self._claims: list[_Claim] = []
        seen: set[int] = set()
        for is_listed, anchors in ((False, self._own_anchors()), (True, listed)):
            for parsed in anchors:
                if (identity := hash((is_listed, parsed.anchor.encode()))) not in seen:
                    seen.add(identity)
                    self._take(parsed, is_listed)
        for source in sources:
            source.keep({claim.checkpoint.size for claim in self._claims if not source.ledger.excerpt}, [])
        self._times = self._times_from(self._claims)
        self.dates = DateCheck(self._times, trust) if self._times.absent.steps else None

    def finish(self, tally: Tally, copies: Collection[LedgerReader]) -> None:
        held = [claim for claim in self._claims if self._holds(claim)]
        if len(held) < len(self._claims):
            self._times = self._times_from(held)
        elif self.dates:
            tally.merge(self.dates.tally)
            self._summary.longest_wait = self.dates.longest_wait
        for claim in held:
            self._summary.count(claim.checkpoint.size, claim.vouchers)
        section = self._summary.section(self._times, self._end, self._receipts_within)
        for source in self._stated:
            source.anchor_times = self._times
            source.sections.append(section)
        if self._latest.has_failed or all(source.ledger in copies for source in self._stated):
            return
        if self._trust.witnesses:
            witnesses = counted(self._quorum, "witness", "witnesses")
            self._demand(self._times.witnessed.size, f"the cosignature of {witnesses} that you trust")
        if self._trust.time_authorities:
            self._demand(self._times.stamped.size, "a time stamp of an authority that you trust")

    @cached_property
    def _spans(self) -> list[range]:
        """The signed leaves that are at hand, in order and without overlap."""
        if excerpt := self._latest.ledger.excerpt:
            index, size = excerpt.receipt.leaf_index, self._stated[self._latest].size
            return [range(size, size) if excerpt.growth else range(index, index + 1)]
        spans = [range(0)]
        for span in sorted((source.span for source in self._stated), key=lambda span: span.start):
            if span.stop > spans[-1].stop:
                spans.append(range(max(span.start, spans[-1].stop), span.stop))
        return spans

    @property
    def _end(self) -> int:
        return self._spans[-1].stop

    def _receipts_within(self, size: int) -> int:
        """How many of the receipts at hand are among the first so many leaves."""
        actions = self._latest.actions_within
        return sum(actions(min(size, span.stop)) - actions(min(size, span.start)) for span in self._spans)

    def _demand(self, anchored_size: int, anchor: str) -> None:
        if anchored_size < self._end:
            count = self._receipts_within(self._end) - self._receipts_within(anchored_size)
            which = f"The last {count:,} receipts lack" if count > 1 else "The last receipt lacks"
            message = f"{which if count else 'The end of the ledger lacks'} {anchor}. Ask for a newly anchored copy."
            self._latest.add("NOT_ANCHORED", message, severity="info")

    def _own_anchors(self) -> Iterator[ParsedAnchor]:
        for source in self._stated:
            ledger = source.ledger
            if ledger.is_cosigned:
                yield ParsedAnchor.of(
                    Anchor((ledger.signed_note or b"").decode()), ledger.name_of(CHECKPOINT)
                )
            if file := ledger.anchors_file:
                for number, data in anchor_lines(file):
                    line = None if ledger.excerpt else number
                    try:
                        yield ParsedAnchor.parse(data, file.name, line)
                    except InputError as error:
                        self._report(
                            "ANCHOR_INVALID", f"This anchor cannot be read: {error}.", file.name, line
                        )

    def _take(self, parsed: ParsedAnchor, is_listed: bool) -> None:
        anchor, _, checkpoint, file, line = parsed
        try:
            if checkpoint.origin != self._stated[self._latest].origin:
                raise InputError(f"it is of another ledger, {printable(checkpoint.origin, 120)}")
            vouchers = vouchers_of(parsed, self._trust, self._keys)
        except InputError as error:
            self._report("ANCHOR_INVALID", f"This anchor cannot be used: {error}.", file, line)
            return
        if anchor.failure is not None:
            self._summary.failures.append(anchor)
        if is_listed or any(vouchers):
            self._claims.append(_Claim(checkpoint, vouchers, anchor.consistency, file, line, is_listed))

    def _holds(self, claim: _Claim) -> bool:
        size, root, newest = claim.checkpoint.size, claim.checkpoint.root, self._stated[self._latest]
        whose = "The witness saw" if claim.is_listed else "This anchor shows"
        answers = [known == root for source in self._stated if (known := source.root_at(size))]
        answers += [stated.root == root for stated in self._stated.values() if stated.size == size]
        if not answers and claim.consistency is not None:
            proof = ConsistencyProof(size, claim.consistency)
            answers = [any(proof.holds(root, stated.size, stated.root) for stated in self._stated.values())]
        severity: Severity = "fail"
        if size > newest.size and not (claim.is_listed and self._latest.ledger.excerpt):
            code = "LEDGER_ROLLED_BACK"
            message = f"{whose} this ledger at size {size:,}, and here it has size {newest.size:,}."
        elif answers and all(answers):
            return True
        elif answers:
            code = "LEDGER_REWRITTEN"
            message = f"{whose} another history of this ledger: it differs within its first {size:,} entries."
        else:
            code, severity = "HISTORY_NOT_SHOWN", "info"
            message = f"{whose} this ledger at size {size:,}, and the evidence lacks the hashes to compare with that."
        if code not in self._reported:  # every later anchor would say the same
            self._report(code, message, claim.file, claim.line, severity)
        return False

    def _times_from(self, claims: Sequence[_Claim]) -> AnchorTimes:
        cosigned: dict[object, list[Sighting]] = {}
        for checkpoint, vouchers, *_ in claims:
            for key, time in vouchers.witnesses.items():
                cosigned.setdefault(key.public, []).append(Sighting(checkpoint.size, time))
        stamps = [
            Sighting(claim.checkpoint.size, stamp.time) for claim in claims if (stamp := claim.vouchers.stamp)
        ]
        return AnchorTimes.of(cosigned, self._quorum, stamps)

    def _report(
        self, code: str, message: str, file: str, line: int | None, severity: Severity = "fail"
    ) -> None:
        self._reported.add(code)
        self._latest.findings.append(Finding(code, severity, message, file, line))
