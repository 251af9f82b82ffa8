"""Receipts and JSON values for tests."""

import json
import uuid

from hypothesis import strategies as st

from agentboundary import compute_arguments_hash, compute_receipt_hash

ARGUMENTS = {"charge": "ch_1", "amount_cents": 4200}
NOW = "2026-06-15T14:23:08Z"
POLICY = {
    "name": "refunds",
    "version": "1",
    "rule": "allow",
    "capabilities": ["stripe.*"],
    "limit": {"field": "amount_cents", "max": 10_000},
    "approvers": [{"id": "user:finance-lead"}],
    "approval_max_age_seconds": 60,
}
APPROVAL = {"approver": {"id": "user:finance-lead"}, "approved_at": "2026-06-15T14:22:30Z"}
OMIT = object()

json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**53) + 1, 2**53 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(
            st.text(max_size=3) | st.text('a"\ue000\uffff\U00010000😀', max_size=2), inner, max_size=4
        )
    ),
    max_leaves=12,
)


def edited(receipt, changes):
    """A copy with dotted paths set or omitted, and the hash left as it was."""
    receipt = json.loads(json.dumps(receipt))
    for path, value in changes.items():
        *parents, name = path.split(".")
        holder = receipt
        for parent in parents:
            holder = holder[parent]
        if value is OMIT:
            del holder[name]
        else:
            holder[name] = json.loads(json.dumps(value))
    return receipt


def rehashed(receipt, changes):
    receipt = edited(receipt, changes)
    return receipt | {"receipt_hash": compute_receipt_hash(receipt)}


def make_receipt(changes=None, number=0, prior=None):
    receipt = {
        "version": "agentboundary/v0.2-alpha",
        "receipt_id": str(uuid.uuid5(uuid.NAMESPACE_OID, str(number))),
        "issued_at": NOW,
        "actor": {"type": "agent", "id": "agent:support"},
        "agent": {"framework": "test", "framework_version": "1", "model": "scripted"},
        "tool": {"name": "refund", "capability": "stripe.refund"},
        "target": {"system": "payments", "environment": "prod"},
        "arguments_hash": compute_arguments_hash(ARGUMENTS),
        "policy": {"name": "refunds", "version": "1", "decision": "allow"},
        "execution": {"status": "success", "completed_at": NOW},
    }
    if prior:
        receipt["prior_receipt"] = {name: prior[name] for name in ("receipt_id", "receipt_hash")}
    return rehashed(receipt, changes or {})


def make_full_receipt():
    """One with every optional member."""
    optional = ["actor.display_name", "agent.model_version", "tool.version", "target.resource_id"]
    optional += ["approval.approver.display_name", "approval.approver.role", "approval.context"]
    optional += ["execution.error_code", "execution.result_ref"]
    changes = {"approval": APPROVAL, "provenance": {"receipt_id": "observed"}, "completeness_score": 0.033}
    return make_receipt(changes | dict.fromkeys(optional, "é"), number=1, prior=make_receipt())


def make_chain(count, changes=None):
    """`changes` maps a position to the changes that its emitter made."""
    chain = []
    for number in range(count):
        chain.append(make_receipt((changes or {}).get(number), number, chain[-1] if chain else None))
    return chain


def paths_in(value, prefix=""):
    for name, member in value.items():
        yield prefix + name
        if isinstance(member, dict) and name != "provenance":
            yield from paths_in(member, f"{prefix}{name}.")


def json_lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values).encode()


def arguments_lines(receipts, arguments=ARGUMENTS):
    return json_lines({"receipt_id": receipt["receipt_id"], "arguments": arguments} for receipt in receipts)
