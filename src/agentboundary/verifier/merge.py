"""Step 2 of verifying a log: the checks across receipts, on the rows of one partition."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeVar

from agentboundary.ledger.entries import Fields
from agentboundary.receipt.parsing import decode_leniently, parse_arguments
from agentboundary.verifier import rules
from agentboundary.verifier.chunks import CheckSettings, collector_paused
from agentboundary.verifier.findings import ARGUMENTS_MISSING, CHAIN_FORK, Tally
from agentboundary.verifier.private import erased_arguments, opened_arguments, report_unfinished
from agentboundary.verifier.recorded_sets import NO_ARGUMENTS
from agentboundary.verifier.rows import ApprovalRow, ArgumentsRow, LinkRow, ReceiptRow, Rows

_Row = TypeVar("_Row", ReceiptRow, ApprovalRow, ArgumentsRow)


@collector_paused()
def merge_partition(settings: CheckSettings, shards: Iterable[bytes]) -> Tally:
    """Checks one partition, given its shard from every chunk in the order of the chunks."""
    rows, tally = Rows.from_shards(shards), Tally(settings.findings_per_code)
    receipts, replays = _by_key(rows.receipts)
    for row in replays:
        first = receipts[row.key]
        is_copy = row.receipt_hash == first.receipt_hash
        rules.report_replayed_id(tally, row.place, row.key[:60], first.place, is_copy=is_copy)
    for row in (*(receipts[key] for key in settings.accepted_ids if key in receipts), *replays):
        if row.key in settings.accepted_ids:
            tally.hashes.setdefault(row.key, {})[row.place] = row.receipt_hash
    _check_links(tally, rows.links, receipts, replays)
    _check_approvals(tally, rows.approvals)
    if settings.has_arguments:
        _check_arguments(tally, settings, rows)
    return tally


def _by_key(table: list[_Row]) -> tuple[dict[str, _Row], list[_Row]]:
    """The first row with each key, and the rows that came later."""
    firsts = {row.key: row for row in reversed(table)}
    return firsts, [] if len(firsts) == len(table) else [row for row in table if firsts[row.key] is not row]


def _check_links(
    tally: Tally, links: list[LinkRow], receipts: dict[str, ReceiptRow], replays: list[ReceiptRow]
) -> None:
    successors: dict[tuple[str, str], set[str]] = defaultdict(set)
    for row in replays:
        successors[row.key, row.receipt_hash].update([row.successor] if row.successor else [])
    for link in links:
        prior = receipts.get(link.key)
        if prior and (prior.receipt_hash == link.prior_hash or (link.key, link.prior_hash) in successors):
            successors[link.key, link.prior_hash].add(link.successor)
        else:
            place = prior.place if prior else None
            rules.report_broken_link(tally, link.place, link.receipt_id, link.key, bool(prior), place)
    for (prior_id, prior_hash), following in successors.items():
        first = receipts[prior_id]
        if first.successor and first.receipt_hash == prior_hash:
            following.add(first.successor)
        if len(following) > 1:
            message = (
                f"The chain forks here: {len(following)} receipts follow this one. Parallel emitters may do "
                "that, but the loss of a whole branch would not show."
            )
            tally.add(CHAIN_FORK, first.place, message, prior_id)


def _check_approvals(tally: Tally, approvals: list[ApprovalRow]) -> None:
    firsts, reuses = _by_key(approvals)
    for row in reuses:
        message = "Another action already ran on this very approval, which covers only one."
        tally.add("LEVEL_4_APPROVAL_REPLAY", row.place, message, row.receipt_id, firsts[row.key].place)


def _check_arguments(tally: Tally, settings: CheckSettings, rows: Rows) -> None:
    records, repeats = _by_key(rows.arguments)
    # Where records for one id disagree, a reader could be shown either, so each must match.
    rivals = {row.key: row for row in repeats if row.arguments_hash != records[row.key].arguments_hash}
    copies: dict[str, list[ArgumentsRow]] = {}
    for repeat in repeats:
        if repeat.openings:
            copies.setdefault(repeat.key, []).append(repeat)
    has_erasures = any(origin.erasures for origin in settings.origins)
    for row in rows.receipts:
        if row.arguments_hash is None:
            continue
        record = records.get(row.key)
        if rivals and record and record.arguments_hash == row.arguments_hash:
            record = rivals.get(row.key, record)
        is_sound = record is not None and record.arguments_hash == row.arguments_hash
        is_simple = record and is_sound and not (record.openings or has_erasures or row.key in copies)
        if is_simple and not row.claim:
            continue
        origin = settings.origins[row.origin]
        decisions, claim = origin.decisions, row.claim
        erased = origin.erasures.fields_of(row.key) if has_erasures and origin.erasures else None
        arguments = NO_ARGUMENTS
        if record and is_simple:
            arguments = _value_of(record)
        elif record and is_sound:
            arguments = _true_arguments(tally, row, [record, *copies.get(row.key, ())], erased)
        elif record is None and erased == ():
            arguments = erased_arguments(tally, row.place, row.key)
        if row.deferred and origin.sets:
            origin.sets.judge_one(tally, row, arguments)
            claim = None
        if record is None and arguments is NO_ARGUMENTS:
            tally.unchecked[rules.NO_ARGUMENTS] += 1
            if row.needs_arguments:
                message = "Its arguments are missing, though those of other receipts were supplied."
                tally.add(ARGUMENTS_MISSING, row.place, message, row.key)
            if claim:
                decisions.report_no_arguments(tally, row.place, row.key)
        elif record and not is_sound:
            rules.report_other_arguments(tally, row.place, row.key, record.place)
            decisions.count_no_arguments(tally, claim is not None)
        elif claim:
            decisions.confirm(tally, row.place, row.key, claim, arguments)
    for origin in settings.origins:
        if origin.sets:
            origin.sets.count_agreed(tally)


def _true_arguments(tally: Tally, row: ReceiptRow, records: list[ArgumentsRow], erased: Fields | None) -> Any:
    """Opens what is sealed. Arguments with nothing sealed are parsed only if a decision needs them."""
    if erased == ():
        report_unfinished(tally, records[0].place, row.key)
    if sealed := [record for record in records if record.openings]:
        lines = [(record.place, record.openings or b"") for record in sealed]
        return opened_arguments(tally, row.key, _value_of(sealed[0]), lines, erased, row.origin)
    return _value_of(records[0]) if row.claim else None


def _value_of(record: ArgumentsRow) -> Any:
    assert record.canonical is not None
    return decode_leniently(record.canonical) if record.is_plain else parse_arguments(record.canonical)
