"""Checks a ledger against its anchors and a witness's list, and says how much of it others have fixed."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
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
from agentboundary.verifier.anchor_signatures import Vouchers, check_anchor_trust, vouchers_of
from agentboundary.verifier.anchor_times import AnchorTimes, Sighting
from agentboundary.verifier.authenticity import CheckpointCheck
from agentboundary.verifier.dates import ReceiptTimes
from agentboundary.verifier.findings import FINDINGS_PER_CODE, Finding, Severity, Tally
from agentboundary.verifier.trust import Trust


class _Claim(NamedTuple):
    """An anchor whose signatures are right, and which has yet to be held against the receipts."""

    checkpoint: Checkpoint
    vouchers: Vouchers
    consistency: list[bytes] | None
    file: str
    line: int | None
    is_listed: bool


class AnchorChecks:
    """Gives each source the check of its ledger. Copies and parts pool their anchors, and a proof stands alone."""

    def __init__(self, sources: Collection[CheckpointCheck], trust: Trust) -> None:
        check_anchor_trust(trust)
        listed: dict[str, list[ParsedAnchor]] = {}
        for anchor in trust.witnessed:
            listed.setdefault(anchor.checkpoint.origin, []).append(anchor)
        groups: dict[tuple[str, LedgerReader | None], list[CheckpointCheck]] = {}
        for source in sources:
            if stated := source.ledger.checkpoint:
                groups.setdefault(
                    (stated.origin, source.ledger if source.ledger.excerpt else None), []
                ).append(source)
        self._of: dict[LedgerReader, LedgerAnchors] = {}
        self._checks = []
        for (origin, proof), group in groups.items():
            witnessed = () if proof and (origin, None) in groups else listed.get(origin, ())
            if witnessed or trust.witnesses or trust.time_authorities or any(map(_has_anchors, group)):
                self._checks.append(check := LedgerAnchors(group, witnessed, trust))
                self._of |= {source.ledger: check for source in group}
        origins = {origin for origin, _ in groups}
        self.findings = [_missing(anchors[-1]) for origin, anchors in listed.items() if origin not in origins]

    def wants_times(self, reader: LedgerReader) -> bool:
        return reader in self._of and self._of[reader].dates is not None

    def take_times(self, reader: LedgerReader, first_index: int, times: ReceiptTimes) -> None:
        if reader in self._of and (dates := self._of[reader].dates):
            dates.take(first_index, times)

    def after_scan(self, reader: LedgerReader) -> None:
        """Sets the `anchor_times` of all the sources of that one's ledger, once every hash has been fed."""
        if check := self._of.get(reader):
            check.hold_against_receipts()

    def finish(self, tally: Tally, copies: Collection[LedgerReader]) -> None:
        for check in self._checks:
            check.finish(tally, copies)


class LedgerAnchors:
    """Receipts stream past before any root is known, so their dates are judged as if every anchor held."""

    def __init__(self, sources: list[CheckpointCheck], listed: Iterable[ParsedAnchor], trust: Trust) -> None:
        self._stated = {source: stated for source in sources if (stated := source.ledger.checkpoint)}
        self._latest = max(sources, key=lambda source: self._stated[source].size)
        self._trust = trust
        self._quorum = trust.quorum or len({key.public for key in trust.witnesses}) or 1
        self._summary = AnchorSummary(self._quorum)
        self._reported = Counter[str]()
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
        self.dates = (
            DateCheck(self._times, trust.anchored_within, trust.findings_per_code)
            if self._times.absent.steps
            else None
        )

    def hold_against_receipts(self) -> None:
        claims, self._claims = self._claims, []  # each source asks, and the first gets it done
        held = [claim for claim in claims if self._holds(claim)]
        if len(held) < len(claims):
            self._times, self.dates = self._times_from(held), None
        for claim in held:
            self._summary.count(claim.checkpoint.size, claim.vouchers)
        for source in self._stated:
            source.anchor_times = self._times

    def finish(self, tally: Tally, copies: Collection[LedgerReader]) -> None:
        latest, excerpt = self._latest, self._latest.ledger.excerpt
        if self.dates:
            tally.merge(self.dates.tally)
            self._summary.longest_wait = self.dates.longest_wait
        end = max(min(source.count, stated.size) for source, stated in self._stated.items())
        end = excerpt.receipt.leaf_index + 1 if excerpt else end

        def within(size: int) -> int:
            """How many of the receipts at hand are among the first so many leaves."""
            return int(size >= end) if excerpt else latest.actions_within(min(size, end))

        for source in self._stated:
            source.sections.append(self._summary.section(self._times, end, within))
        if latest.has_failed or all(source.ledger in copies for source in self._stated):
            return
        witnesses = f"{counted(self._quorum, 'witness', 'witnesses')} that you trust"
        for is_demanded, size, what in (
            (self._trust.witnesses, self._times.witnessed.size, f"the cosignature of {witnesses}"),
            (
                self._trust.time_authorities,
                self._times.stamped.size,
                "a time stamp of an authority that you trust",
            ),
        ):
            if is_demanded and size < end:
                count = within(end) - within(size)
                which = (
                    f"last {counted(count, 'receipt')}" if count else "ledger's latest record about itself"
                )
                which = "receipt" if excerpt else which
                message = (
                    f"The {which} {'lack' if count > 1 else 'lacks'} {what}. Ask for a newly anchored copy."
                )
                latest.add("NOT_ANCHORED", message, severity="info")

    def _own_anchors(self) -> Iterator[ParsedAnchor]:
        for source in self._stated:
            ledger = source.ledger
            if _is_cosigned(ledger):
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
        if not self._reported[code]:  # every later anchor would say the same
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
        self._reported[code] += 1
        shown = message if self._reported[code] <= FINDINGS_PER_CODE else ""
        self._latest.findings.append(Finding(code, severity, shown, file, line))


def _has_anchors(source: CheckpointCheck) -> bool:
    return bool(source.ledger.anchors_file) or _is_cosigned(source.ledger)


def _is_cosigned(ledger: LedgerReader) -> bool:
    return (ledger.signed_note or b"").rpartition(b"\n\n")[2].count(b"\n") > 1


def _missing(listed: ParsedAnchor) -> Finding:
    message = (
        f"The witness saw the ledger {printable(listed.checkpoint.origin, 120)} at size "
        f"{listed.checkpoint.size:,}, and that ledger is not here."
    )
    return Finding("WITNESSED_LEDGER_MISSING", "fail", message, listed.file, listed.line)
