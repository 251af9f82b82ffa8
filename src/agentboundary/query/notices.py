"""What must be said beside an answer for it to be understood."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.segments import archived_notice
from agentboundary.query.answers import Answer
from agentboundary.query.questions import REASONS, Question
from agentboundary.query.rows import Row
from agentboundary.query.sources import origin_of
from agentboundary.text import counted

if TYPE_CHECKING:
    from agentboundary.verifier.result import Report

_MOST_LATE_OUTCOMES = 10


def verification_notice(report: "Report | None") -> str:
    if report is None:
        return "Not verified: this is what the files say, and nothing has checked them. Add --verify."
    if report.verdict == "verified":
        return f"Verified: {counted(report.receipts, 'receipt')}. {report.meaning}"
    return f"Not verified ({report.verdict}): {report.meaning} `agentboundary verify` says more."


def gaps(ledgers: Sequence[LedgerReader], unread: Sequence[str], question: Question) -> Iterator[str]:
    """A sentence on each part of the evidence that no answer covers."""
    for ledger in ledgers:
        held = [
            (one.range.start, ledger.range.start if one.range.end is None else one.range.end)
            for one in ledgers
            if one.range.start < ledger.range.start
            and not one.excerpt
            and origin_of(one) == origin_of(ledger)
        ]
        if ledger.range.end is None and (
            notice := archived_notice(ledger, question.since, question.until, held)
        ):
            yield f"{notice} To list them too, say where they are with --archive."
    for name in unread:
        yield f"Not read, though it may hold receipts: {name}"


def unreadable_lines(problems: Sequence[tuple[str, int, str]], count: int) -> Iterator[str]:
    for file, line, cause in problems[:1]:
        yield f"{file}:{line}: {cause}. Left out: {counted(count, 'such line')}."


def late_outcomes(rows: Sequence[Row]) -> Iterator[str]:
    """A sentence on the last few of these rows' late outcomes, which a whole receipt does not show."""
    for row in rows[-_MOST_LATE_OUTCOMES:]:
        yield f"After its receipt said interrupted, {row.receipt_id} ended as {row.late_outcome:.400}."
    if earlier := rows[:-_MOST_LATE_OUTCOMES]:
        yield f"There are late outcomes for {len(earlier):,} more, which --format csv shows."


def answer_notices(answer: Answer, question: Question, absent: Counter[str]) -> Iterator[str]:
    """`absent` counts the receipts that were shown without the arguments that were asked for, by reason."""
    if undecided := answer.undecided:
        fate = (
            "Only those are taken"
            if question.undecided
            else "They may meet it, and are left out; --undecided lists them"
        )
        yield f"--where could not be evaluated on {by_reason(undecided)}. {fate}."
    if absent:
        yield f"No arguments are shown for {by_reason(absent)}."
    if question.sample:
        seed = question.sample[1]
        yield (
            f"A sample of {answer.total:,} from {counted(answer.population, 'receipt')}, with the seed {seed}: those "
            f'for which the SHA-256 of "{seed}:" followed by the receipt id in lower case is lowest.'
        )


def by_reason(counts: dict[str, int]) -> str:
    parts = ", ".join(f"{counts[reason]:,} {words}" for reason, words in REASONS.items() if reason in counts)
    return f"{counted(sum(counts.values()), 'receipt')}: {parts}"
