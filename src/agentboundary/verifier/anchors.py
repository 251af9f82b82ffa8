"""Finds the ledgers whose anchors need checking, and those that a witness knows and the evidence lacks."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from agentboundary.errors import InputError
from agentboundary.ledger.anchors import ParsedAnchor
from agentboundary.ledger.reader import LedgerReader
from agentboundary.text import printable
from agentboundary.verifier.authenticity import CheckpointCheck
from agentboundary.verifier.dates import ReceiptTimes
from agentboundary.verifier.findings import Finding, Tally
from agentboundary.verifier.trust import Trust

if TYPE_CHECKING:
    from agentboundary.verifier.anchor_history import LedgerAnchors


class AnchorChecks:
    """Gives each source the check of its ledger. Copies and parts pool their anchors, and a proof stands alone."""

    def __init__(self, sources: Collection[CheckpointCheck], trust: Trust) -> None:
        _check_demands(trust)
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
        self._checks: list[LedgerAnchors] = []
        for (origin, proof), group in groups.items():
            witnessed = () if proof and (origin, None) in groups else listed.get(origin, ())
            if witnessed or trust.witnesses or trust.time_authorities or any(map(_has_anchors, group)):
                from agentboundary.verifier import anchor_history  # a ledger without anchors need not load it

                self._checks.append(check := anchor_history.LedgerAnchors(group, witnessed, trust))
                self._of |= {source.ledger: check for source in group}
        origins = {origin for origin, _ in groups}
        self.findings = [_missing(anchors[-1]) for origin, anchors in listed.items() if origin not in origins]

    def wants_times(self, reader: LedgerReader) -> bool:
        return reader in self._of and self._of[reader].dates is not None

    def take_times(self, reader: LedgerReader, first_index: int, times: ReceiptTimes) -> None:
        if reader in self._of and (dates := self._of[reader].dates):
            dates.take(first_index, times)

    def finish(self, tally: Tally, copies: Collection[LedgerReader]) -> None:
        """Reports, and sets each source's `anchor_times`."""
        for check in self._checks:
            check.finish(tally, copies)


def _check_demands(trust: Trust) -> None:
    """Refuses demands that no evidence could meet, or that would check nothing."""
    count = len({key.public for key in trust.witnesses})
    if trust.quorum is not None and not 1 <= trust.quorum <= count:
        raise InputError(
            f"the quorum is {trust.quorum}, and must be from 1 to the number of witnesses, {count}"
        )
    if trust.anchored_within is not None and not (trust.witnesses or trust.time_authorities):
        raise InputError("a limit on the wait for an anchor needs a trusted witness or time authority")
    if trust.anchored_within is not None and trust.anchored_within < 0:
        raise InputError("the limit on the wait for an anchor cannot be negative")


def _has_anchors(source: CheckpointCheck) -> bool:
    return bool(source.ledger.anchors_file) or source.ledger.is_cosigned


def _missing(listed: ParsedAnchor) -> Finding:
    message = (
        f"The witness saw the ledger {printable(listed.checkpoint.origin, 120)} at size "
        f"{listed.checkpoint.size:,}, and that ledger is not here."
    )
    return Finding("WITNESSED_LEDGER_MISSING", "fail", message, listed.file, listed.line)
