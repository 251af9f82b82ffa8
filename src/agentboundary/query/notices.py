"""What must be said beside an answer for it to be understood."""

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter

from agentboundary.ledger.late_outcomes import parse_late_outcome
from agentboundary.ledger.records import LATE_OUTCOME
from agentboundary.ledger.segments import archived_notice
from agentboundary.query.answers import Answer
from agentboundary.query.index import EvidenceIndex
from agentboundary.query.questions import REASONS, Question
from agentboundary.query.sources import origin_of
from agentboundary.receipt.times import instant
from agentboundary.text import counted

_MOST_LATE_OUTCOMES = 10


def verification_notice(index: EvidenceIndex) -> str:
    if (report := index.report) is None:
        return "Not verified: this is what the files say, and nothing has checked them. Add --verify."
    if report.verdict == "verified":
        return f"Verified: {counted(report.receipts, 'receipt')}. {report.meaning}"
    return f"Not verified ({report.verdict}): {report.meaning} `agentboundary verify` says more."


def gaps(index: EvidenceIndex, question: Question) -> Iterator[str]:
    """A sentence on each part of the evidence that no answer covers."""
    for ledger in index.ledgers:
        held = [
            (one.range.start, ledger.range.start if one.range.end is None else one.range.end)
            for one in index.ledgers
            if one.range.start < ledger.range.start
            and not one.excerpt
            and origin_of(one) == origin_of(ledger)
        ]
        if ledger.range.end is None and (
            notice := archived_notice(ledger, question.since, question.until, held)
        ):
            yield f"{notice} To list them too, say where they are with --archive."
    for name in index.unread:
        yield f"Not read, though it may hold receipts: {name}"


def late_outcomes(index: EvidenceIndex, question: Question) -> Iterator[str]:
    """A sentence on each of the latest outcomes that arrived after their receipts, which no row shows."""
    records = {
        one.leaf: one for ledger in index.ledgers for one in ledger.records if one.kind == LATE_OUTCOME
    }
    timed = ((instant(one.receipt["issued_at"]), one) for one in records.values())
    recent = sorted((pair for pair in timed if pair[0] >= (question.since or 0)), key=itemgetter(0))
    for _, record in recent[-_MOST_LATE_OUTCOMES:]:
        found = index.find(record.receipt["receipt_id"])  # a record's file counts only with its line
        if (outcome := parse_late_outcome(record)) and found and found.receipt == record.receipt:
            yield f"After its receipt said interrupted, {outcome.in_words():.400}."
    if len(recent) > _MOST_LATE_OUTCOMES:
        yield "There are earlier late outcomes, which `agentboundary verify --json` lists."


def answer_notices(answer: Answer, question: Question, absent: Counter[str]) -> Iterator[str]:
    """`absent` counts the receipts that were shown without the arguments that were asked for, by reason."""
    if undecided := answer.undecided:
        fate = (
            "Only those are taken"
            if question.undecided
            else "They may meet it, and are left out; --undecided lists them"
        )
        yield f"--where could not be evaluated on {_by_reason(undecided)}. {fate}."
    if absent:
        yield f"No arguments are shown for {_by_reason(absent)}."
    if question.sample:
        seed = question.sample[1]
        yield (
            f"A sample of {answer.total:,} from {counted(answer.population, 'receipt')}, with the seed {seed}: those "
            f'for which the SHA-256 of "{seed}:" followed by the receipt id in lower case is lowest.'
        )


def _by_reason(counts: dict[str, int]) -> str:
    parts = ", ".join(f"{counts[reason]:,} {words}" for reason, words in REASONS.items() if reason in counts)
    return f"{counted(sum(counts.values()), 'receipt')}: {parts}"
