"""From three actions to a verified ledger to a caught edit. Run it in an empty folder."""

import json
import shutil
import sys
from pathlib import Path

from agentboundary import ActionBlocked, Boundary, compute_receipt_hash, verify

POLICIES = [
    {
        "name": "refunds",
        "version": "1",
        "rule": "allow",
        "capabilities": ["stripe.refund"],
        "limit": {"field": "amount_cents", "max": 10_000},
        "approvers": [{"id": "user:finance-lead"}],
    },
    {"name": "schema-changes", "version": "1", "rule": "deny", "capabilities": ["db.drop"]},
]

if Path("evidence").exists() or Path("edited").exists():
    sys.exit("This example makes the folders evidence and edited; run it where there are none.")


def ask_finance(request):
    """Stands in for a person. Without a callback, the action waits for `agentboundary approvals`."""
    return request.approve("user:finance-lead", note="The parcel was lost")


with Boundary("evidence", POLICIES, actor="agent:support", approver=ask_finance) as boundary:

    @boundary.action("stripe.refund", system="api.stripe.com")
    def refund(charge: str, amount_cents: int) -> None:
        print(f"refunded {amount_cents} cents of {charge}")

    @boundary.action("db.drop", system="orders-db")
    def drop_table(table: str) -> None:
        print(f"dropped {table}")

    refund("ch_1", 4_200)  # allowed
    refund("ch_2", 95_000)  # over the limit, so it needs approval
    try:
        drop_table("orders")
    except ActionBlocked as blocked:
        print(blocked)

# An auditor needs only the folder and this public key.
report = verify("evidence", keys=[boundary.verifier_key])
print(f"evidence: {report.verdict}, {report.receipts} receipts, Level {report.level}")

# Someone blames the last action on another agent, and repairs the hash to match.
log = Path(shutil.copytree("evidence", "edited")) / "receipts.jsonl"
receipts = [json.loads(line) for line in log.read_bytes().splitlines()]
receipts[-1]["actor"]["id"] = "agent:billing"
receipts[-1]["receipt_hash"] = compute_receipt_hash(receipts[-1])
log.write_text("".join(json.dumps(receipt) + "\n" for receipt in receipts))

report = verify("edited", keys=[boundary.verifier_key])
print(f"edited: {report.verdict}, {report.findings[0].code}")
