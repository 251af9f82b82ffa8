"""Puts records among the actions of a scenario's ledger, which makes it one of format 2."""

from typing import Any

from agentboundary.conformance.partial_evidence import archive_content
from agentboundary.conformance.scenario_keys import key_change_note
from agentboundary.conformance.scenarios import Scenario
from agentboundary.errors import InputError
from agentboundary.ledger import layout
from agentboundary.ledger.policy_files import policy_file, policy_hash
from agentboundary.ledger.records import POLICY_SET, UPGRADE, Record, draft_record, record_path
from agentboundary.receipt.builder import Receipt, seal_receipt
from agentboundary.receipt.ids import derived_receipt_id
from agentboundary.receipt.parsing import parse_json


def with_records(
    scenario: Scenario, origin: str, log: bytes, wanted: list[dict[str, Any]]
) -> dict[str, bytes]:
    """The receipts, records and policies of a ledger that has the actions in that log, by relative path."""
    actions: list[Receipt] = [parse_json(line) for line in log.splitlines()]
    if any(max([one.get("after", 0), *one.get("open", [])]) > len(actions) for one in wanted):
        raise InputError(f"records: there are only {len(actions)} actions")
    files: dict[str, bytes] = {}
    stored: dict[str, str] = {}

    def store(name: str) -> str:
        if name not in stored:
            if not (policy := next((policy for policy in scenario.policies if policy.name == name), None)):
                raise InputError(f"records: there is no policy {name}")
            path, data = policy_file(len(stored) + 1, policy.entry)
            files[f"{layout.POLICIES}/{path}"], stored[name] = data, policy_hash(data)
        return stored[name]

    def content_of(one: dict[str, Any], kind: str) -> dict[str, Any]:
        if "content" in one:
            return dict(one["content"])
        if "lines" in one:
            return archive_content(origin, leaves[: one["lines"]])
        if "changes" in one:
            return {"changes": [key_change_note(change, scenario.clock) for change in one["changes"]]}
        names = one.get("policies", [policy.name for policy in scenario.policies])
        still_open = [actions[number - 1]["receipt_id"] for number in one.get("open", [])]
        return {"policies": list(map(store, names))} | ({"open": still_open} if kind == UPGRADE else {})

    leaves: list[Receipt] = []
    lines: list[bytes] = []

    def append(draft: Receipt) -> None:
        lines.append(seal_receipt(draft, leaves[-1] if leaves else None) + b"\n")
        leaves.append(draft)

    for count in range(len(actions) + 1):
        for one in (one for one in wanted if one.get("after", 0) == count):
            index, kind = len(leaves), one.get("kind", POLICY_SET)
            content, receipt_id = content_of(one, kind), derived_receipt_id(origin, str(index))
            time = scenario.time_after(one.get("seconds", 0))
            append(draft_record(kind, content, origin, one.get("index", index), receipt_id, time))
            files[record_path(index)] = Record(index, leaves[-1], content).encode()
        if count < len(actions):
            append(actions[count])
    return files | {layout.RECEIPTS: b"".join(lines)}
