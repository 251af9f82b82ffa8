"""Step 2 of verifying a log: the checks across receipts, on the rows of one partition."""

import marshal
from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

from agentboundary.receipt.parsing import parse_arguments
from agentboundary.verifier import rules
from agentboundary.verifier.chunks import Rows, Settings, collector_paused
from agentboundary.verifier.findings import CHAIN_FORK, Tally

_key = itemgetter(0)


@collector_paused()
def merge_partition(settings: Settings, shards: Iterable[bytes]) -> Tally:
    """`shards` holds this partition's shard from every chunk, in the order of the chunks."""
    rows = Rows([], [], [], [])
    for shard in shards:
        for table, more in zip(rows, marshal.loads(shard), strict=True):
            table += more
    tally = Tally()
    receipts, replays = _by_key(rows.receipts)
    for row in replays:
        first = receipts[row[0]]
        rules.report_replayed_id(tally, row[2], row[0][:60], first[2], is_copy=row[1] == first[1])
    _check_links(tally, rows.links, receipts, replays)
    _check_approvals(tally, rows.approvals)
    if settings.has_arguments:
        _check_arguments(tally, settings, rows)
    return tally


def _by_key(table: list[Any]) -> tuple[dict[str, Any], list[Any]]:
    """The first row with each key, and the rows that came later."""
    backward = table[::-1]
    firsts = dict(zip(map(_key, backward), backward, strict=True))
    return firsts, [] if len(firsts) == len(table) else [row for row in table if firsts[row[0]] is not row]


def _check_links(tally: Tally, links: list[Any], receipts: dict[str, Any], replays: list[Any]) -> None:
    successors: dict[tuple[str, str], set[str]] = defaultdict(set)
    for receipt_id, receipt_hash, _, successor, *_ in replays:
        successors[receipt_id, receipt_hash].update([successor] if successor else [])
    for prior_id, prior_hash, place, receipt_id, successor in links:
        prior = receipts.get(prior_id)
        if prior and (prior[1] == prior_hash or (prior_id, prior_hash) in successors):
            successors[prior_id, prior_hash].add(successor)
        else:
            rules.report_broken_link(tally, place, receipt_id, prior_id, bool(prior), prior and prior[2])
    for (prior_id, prior_hash), following in successors.items():
        _, first_hash, place, successor, *_ = receipts[prior_id]
        if successor and first_hash == prior_hash:
            following.add(successor)
        if len(following) > 1:
            message = (
                f"The chain forks here: {len(following)} receipts follow this one. Parallel emitters may do "
                "that, but the loss of a whole branch would not show."
            )
            tally.add(CHAIN_FORK, place, message, prior_id)


def _check_approvals(tally: Tally, approvals: list[Any]) -> None:
    firsts, reuses = _by_key(approvals)
    for key, place, receipt_id in reuses:
        message = "Another action already ran on this very approval, which covers only one."
        tally.add("LEVEL_4_APPROVAL_REPLAY", place, message, receipt_id, firsts[key][1])


def _check_arguments(tally: Tally, settings: Settings, rows: Rows) -> None:
    records, repeats = _by_key(rows.arguments)
    # Where records for one id disagree, a reader could be shown either, so each must match.
    rivals = {row[0]: row for row in repeats if row[1] != records[row[0]][1]}
    for row in rows.receipts:
        if len(row) == 4:
            continue  # not a valid receipt
        receipt_id, _, place, _, arguments_hash, open_claim = row
        record = records.get(receipt_id)
        if rivals and record and record[1] == arguments_hash:
            record = rivals.get(receipt_id, record)
        if record is None:
            tally.unchecked[rules.NO_ARGUMENTS] += 1
        elif record[1] != arguments_hash:
            rules.report_other_arguments(tally, place, receipt_id, record[2])
        elif open_claim:
            policies = settings.origins[open_claim[0]].policies
            assert policies is not None
            rules.check_claim(tally, place, receipt_id, policies, open_claim[1], parse_arguments(record[3]))
            continue
        if open_claim:
            tally.unchecked[rules.NO_ARGUMENTS_FOR_POLICY] += 1
