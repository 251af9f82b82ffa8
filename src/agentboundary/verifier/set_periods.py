"""Lists a ledger's policy sets for a report, each with the period in which it decided actions."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from agentboundary.ledger.records import POLICY_SET, Record
from agentboundary.policy.actions import Policy
from agentboundary.receipt.times import instant
from agentboundary.text import counted, printable
from agentboundary.verifier.findings import SetUse
from agentboundary.verifier.result import Section

_MOST_NAMED = 8


class ListedSet(NamedTuple):
    """A set as one source shows it."""

    record: Record
    policies: list[tuple[str, Policy | None]]
    """Each hash, with its policy if the file is there."""
    use: SetUse | None


def policy_set_sections(sets: Iterable[ListedSet]) -> list[Section]:
    """The section for one ledger, if it has any set. Its sources may show one set several times."""
    by_index: dict[int, list[ListedSet]] = {}
    for one in sets:
        by_index.setdefault(one.record.leaf_index, []).append(one)
    described = [_describe(by_index[index]) for index in sorted(by_index)]
    return (
        [Section("policy_sets", "Policy sets", list(map(_in_words, described)), described)]
        if described
        else []
    )


def _describe(views: list[ListedSet]) -> dict[str, Any]:
    record, policies, _ = max(views, key=lambda view: sum(policy is not None for _, policy in view.policies))
    uses = [view.use for view in views if view.use]
    times = [time for use in uses for _, time in (use.first, use.last)]
    return {
        "index": record.leaf_index,
        "is_ordered": record.kind == POLICY_SET,
        "policies": [
            {"name": policy and policy.name, "version": policy and policy.version, "sha256": digest}
            for digest, policy in policies
        ],
        "recorded_at": record.receipt["issued_at"],
        "receipts": sum(use.receipts for use in uses),
        "first": min(times, key=instant, default=None),
        "last": max(times, key=instant, default=None),
    }


def _in_words(one: dict[str, Any]) -> str:
    shown = [policy for policy in one["policies"] if policy["name"]][:_MOST_NAMED]
    names = [f"{printable(policy['name'], 80)} v{printable(policy['version'], 40)}" for policy in shown]
    if rest := len(one["policies"]) - len(shown):
        names.append(f"{rest:,} more")
    what = ", ".join(names) or "no policies"
    if not one["is_ordered"]:
        what = f"before format 2, in no known order: {what}"
    if not one["receipts"]:
        return f"{what}: recorded at {one['recorded_at']}, no receipts"
    period = one["first"] if one["first"] == one["last"] else f"{one['first']} to {one['last']}"
    return f"{what}: {counted(one['receipts'], 'receipt')}, {period}"
