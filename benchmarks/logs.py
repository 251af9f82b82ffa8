"""Makes logs and ledgers of varied receipts for the benchmarks."""

import random
import uuid
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from hashlib import sha512

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from agentboundary import compute_arguments_hash
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.approvals import APPROVE, approval_of, make_vote, statement_of
from agentboundary.receipt.builder import draft_receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.provenance import present_leaves
from agentboundary.receipt.times import format_time
from agentboundary.tlog.approver_keys import NAMESPACE

POLICIES = [
    {"name": "merges", "version": "2", "rule": "allow", "capabilities": ["github.*"]},
    {
        "name": "refunds",
        "version": "7",
        "rule": "allow",
        "capabilities": ["stripe.refund"],
        "limit": {"field": "amount_cents", "max": 45_000},
    },
    {
        "name": "deploys",
        "version": "1",
        "rule": "require-approval",
        "capabilities": ["k8s.deploy"],
        "approvers": [{"id": "user:release-manager"}],
        "approval_max_age_seconds": 600,
    },
    {"name": "schema-changes", "version": "3", "rule": "deny", "capabilities": ["db.drop"]},
]
_DEPLOY = ("k8s.deploy", 2)
_OTHERS = (
    [("github.merge", 0)] * 8 + [("github.comment", 0)] * 4 + [("stripe.refund", 1)] * 6 + [("db.drop", 3)]
)
_MIX = [*_OTHERS, _DEPLOY]
_BATCH = 10_000
_APPROVER = Ed25519PrivateKey.from_private_bytes(bytes(32))
_NOTES = ["Rückerstattung für Bestellung", "注文の返金", "возврат платежа", "ready to ship 🚀"]


def conditional_policies() -> list[dict]:
    """They decide as `POLICIES` do. All but the last have a condition, and the approver has a key."""
    merges, refunds, deploys, schema_changes = POLICIES
    key = _APPROVER.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
    return [
        merges | {"when": "arguments.order.startsWith('ord_') && size(arguments.note) < 200"},
        refunds | {"when": "arguments.amount_cents >= 0"},
        deploys
        | {"when": "has(arguments.order)", "approvers": [{"id": "user:release-manager", "keys": [key]}]},
        schema_changes,
    ]


def append_actions(ledger: Ledger, numbers: range, signed: bool = False) -> None:
    """Appends rich receipts with their arguments. If `signed`, every tenth is a deploy with a signed approval."""
    chance = random.Random(numbers.start)
    for start in range(0, len(numbers), _BATCH):
        entries = []
        for number in numbers[start : start + _BATCH]:
            mix = _MIX if not signed else _OTHERS if number % 10 else [_DEPLOY]
            draft, arguments = draft_action(chance, number, rich=True, mix=mix)
            if signed and "approval" in draft:
                _sign_approval(draft, ledger.origin)
            entries.append(Entry(draft, canonical_json(arguments)))
        ledger.append(entries)


def _sign_approval(receipt: dict, origin: str) -> None:
    """Signs as `ssh-keygen -Y sign` does, without a process for each receipt."""

    def strings(*parts: bytes) -> bytes:
        return b"".join(len(part).to_bytes(4) + part for part in parts)

    claimed = receipt["approval"]
    vote = make_vote(APPROVE, claimed["approver"], claimed["approved_at"], {"os_user": "manager"})
    header = strings(NAMESPACE.encode(), b"", b"sha512")
    value = _APPROVER.sign(b"SSHSIG" + header + strings(sha512(statement_of(vote, receipt, origin)).digest()))
    key = strings(b"ssh-ed25519", _APPROVER.public_key().public_bytes_raw())
    signature = b"SSHSIG" + (1).to_bytes(4) + strings(key) + header + strings(strings(b"ssh-ed25519", value))
    vote["signature"] = b64encode(signature).decode()
    receipt["approval"] = approval_of([vote], receipt["receipt_id"], receipt["arguments_hash"], origin)


def draft_action(chance: random.Random, number: int, rich: bool, mix: list = _MIX) -> tuple[dict, dict]:
    """A draft and its arguments. A rich one has provenance and non-ASCII text."""
    capability, policy_number = chance.choice(mix)
    policy = POLICIES[policy_number]
    arguments = {
        "order": f"ord_{number}",
        "amount_cents": chance.randrange(50_000),
        "note": chance.choice(_NOTES),
    }
    decision = "escalate" if "limit" in policy and arguments["amount_cents"] > 45_000 else policy["rule"]
    issued = datetime(2026, 6, 1, tzinfo=UTC) + timedelta(seconds=number * 1.37)
    approval = None
    if decision == "require-approval":
        approved_at = format_time(issued - timedelta(seconds=40))
        approval = {"approver": {"id": "user:release-manager"}, "approved_at": approved_at}
    receipt = draft_receipt(
        receipt_id=str(uuid.UUID(int=chance.getrandbits(128), version=4)),
        issued_at=format_time(issued),
        actor={"type": "agent", "id": f"agent:support/{number // 500}"},
        agent={"framework": "langgraph", "framework_version": "1.2.0", "model": "example-model-4"},
        tool={"name": capability.partition(".")[0], "capability": capability},
        target={"system": "api.example.com", "environment": "prod", "resource_id": f"order/{number}"},
        arguments_hash=compute_arguments_hash(arguments),
        policy={"name": policy["name"], "version": policy["version"], "decision": decision},
        execution={
            "status": "blocked" if decision in ("deny", "escalate") else "success",
            "completed_at": format_time(issued - timedelta(milliseconds=3)),
        },
        approval=approval,
    )
    if rich:
        receipt["actor"]["display_name"] = "Assistent für Rückfragen 客服"
        leaves = present_leaves(receipt)
        receipt["provenance"] = {
            path: "inferred" if path.startswith("agent.") else "observed" for path in leaves
        }
    return receipt, arguments
