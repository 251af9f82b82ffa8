"""Turns everything that was found into a level and a verdict."""

from collections import Counter
from collections.abc import Sequence

from agentboundary.receipt.approvals import APPROVE, REFUSE
from agentboundary.text import counted, printable
from agentboundary.verifier.acceptance import Acceptance, accept
from agentboundary.verifier.chunks import ChunkSummary
from agentboundary.verifier.decisions import NOT_APPLIED
from agentboundary.verifier.findings import (
    GAPS,
    LINE_BITS,
    Finding,
    Place,
    severity_of,
)
from agentboundary.verifier.result import AnswerCounts, CoveredLedger, Report, Verdict, weakest


class Locator:
    """Turns places into files and lines, once every piece's lines have been counted."""

    def __init__(self) -> None:
        self._pieces: list[tuple[str, bool]] = []
        self._lines_before: list[int] = []

    def add_piece(self, file: str, is_first: bool) -> int:
        self._pieces.append((file, is_first))
        return len(self._pieces) - 1

    def count_lines(self, line_counts: dict[int, int]) -> None:
        for number, (_, is_first) in enumerate(self._pieces):
            self._lines_before.append(0 if is_first else self._lines_before[-1] + line_counts[number - 1])

    def locate(self, place: Place) -> tuple[str, int]:
        number, line = divmod(place, 1 << LINE_BITS)
        return self._pieces[number][0], self._lines_before[number] + line


def conclude(
    total: ChunkSummary,
    locator: Locator,
    ledgers: list[CoveredLedger],
    others: list[Finding],
    others_not_checked: Sequence[str],
    has_unsigned: bool,
    wanted_level: int | None,
    acceptances: Sequence[Acceptance] = (),
    shows_growth: bool = False,
) -> Report:
    """Makes the report. `others` are the findings that are about no single record.

    `shows_growth` is for evidence that consists of consistency proofs, in which no receipt is expected.
    """
    tally = total.tally
    findings, counts = _located_findings(total, locator), Counter(tally.counts)
    if not total.receipts and not shows_growth:
        others.append(Finding("NO_RECEIPTS", "info", "The input holds no receipts, so it shows nothing."))
    for finding in others:
        counts[finding.code] += 1
        if counts[finding.code] <= tally.per_code:
            findings.append(finding._replace(receipt_hash=tally.hash_of(finding.receipt_id)))
    cut_short = {code for code, count in counts.items() if count > tally.per_code}
    findings, unused = accept(findings, acceptances, cut_short)
    findings += unused
    counts.update(finding.code for finding in unused)
    open_counts = counts - Counter(finding.code for finding in findings if finding.accepted)
    findings.sort(key=lambda finding: finding.severity != "fail")

    unchecked = sorted(+tally.unchecked)
    failed_levels = [finding.level for finding in others if finding.severity == "fail"]
    level = min([tally.lowest_failed_level, *failed_levels, *(needed for needed, _ in unchecked)]) - 1
    level = level if total.receipts else 0
    not_checked = [f"{key[1]} ({counted(tally.unchecked[key], 'receipt')})" for key in unchecked]
    not_checked += others_not_checked
    authenticity = "none" if has_unsigned else weakest(ledger.authenticity for ledger in ledgers)

    incomplete_because = [gap for code, gap in GAPS.items() if open_counts[code]]
    incomplete_because += [what for what in not_checked if what.startswith(NOT_APPLIED)]
    if (total.receipts or shows_growth) and level < (wanted_level or 0):
        incomplete_because.append(
            f"Level {wanted_level} was asked for and this input can show only Level {level}"
        )
    verdict: Verdict
    if any(finding.severity == "fail" for finding in findings):
        verdict = "failed"
    elif incomplete_because:
        verdict = "incomplete"
    else:
        verdict = "verified" if authenticity == "pinned" else "consistent"
    return Report(
        verdict,
        total.receipts,
        level,
        authenticity,
        not_checked,
        findings,
        dict(sorted(counts.items())),
        ledgers,
        incomplete_because,
        total.unlinked,
        frozenset(needed for needed, _ in unchecked),
        approvals=AnswerCounts.of(APPROVE, tally.answers),
        refusals=AnswerCounts.of(REFUSE, tally.answers),
    )


def _located_findings(total: ChunkSummary, locator: Locator) -> list[Finding]:
    locator.count_lines(total.line_counts)
    sightings = [
        (sighting, code) for code in total.tally.sightings for sighting in total.tally.earliest(code)
    ]
    findings = []
    for (place, message, receipt_id, other), code in sorted(
        sightings, key=lambda pair: (pair[0].place, pair[1])
    ):
        file, line = locator.locate(place)
        if see_also := None if other is None else locator.locate(other):
            other_file, other_line = see_also
            message += (
                f" See line {other_line}{'' if other_file == file else ' of ' + printable(other_file)}."
            )
        stated = total.tally.hash_of(receipt_id, place)
        findings.append(
            Finding(
                code,
                severity_of(code),
                message,
                file,
                line,
                receipt_id,
                receipt_hash=stated,
                see_also=see_also,
            )
        )
    return findings
