"""Approvals that last: an action is submitted, answered and resumed, each by any process."""

import asyncio

import pytest

from agentboundary import ActionBlocked, AlreadyResumed, ApprovalPending, Boundary, verify
from agentboundary.ledger.opening import read_receipts

from .approvers import ANA, BEN, refunds


def action(boundary, cents=95000, **where):
    return boundary.describe("pay.refund", {"cents": cents}, system="pay.example", **where)


def pending(boundary, key="call-1", proposed=None):
    with pytest.raises(ApprovalPending) as raised:
        boundary.submit(proposed or action(boundary), key)
    return raised.value


def blocked(boundary, key="call-1", proposed=None):
    with pytest.raises(ActionBlocked) as raised:
        boundary.submit(proposed or action(boundary), key)
    return raised.value


def endings(ledger):
    assert (report := verify(ledger)).verdict == "verified", report.findings
    return [
        (one["execution"]["status"], one["execution"].get("error_code")) for one, _ in read_receipts(ledger)
    ]


def test_an_action_waits_across_restarts_and_runs_once(tmp_path):
    with Boundary(tmp_path, refunds({})) as boundary:
        first = pending(boundary)
    with Boundary(tmp_path, refunds({})) as boundary:
        again = pending(boundary)
        assert (again.receipt_id, again.key, again.expires_at) == (
            first.receipt_id,
            "call-1",
            first.expires_at,
        )
        assert [one.request.arguments for one in boundary.waiting()] == [{"cents": 95000}]
        assert boundary.answer("call-1", first.request.approve(ANA)) == 0
        assert boundary.waiting() == []
    with Boundary(tmp_path, refunds({})) as boundary:
        with asyncio.run(boundary.asubmit(action(boundary), "call-1")) as attempt:
            assert attempt.id == first.receipt_id
            with pytest.raises(AlreadyResumed) as meanwhile:
                boundary.submit(action(boundary), "call-1")
        with pytest.raises(AlreadyResumed, match="ended in success") as after:
            boundary.submit(action(boundary), "call-1")
    assert meanwhile.value.receipt is None
    assert after.value.receipt["approval"]["approver"] == {"id": ANA}
    assert endings(tmp_path) == [("success", None)]


def test_a_refusal_is_recorded_at_once_and_reaches_every_replay(tmp_path):
    with Boundary(tmp_path, refunds({})) as boundary:
        boundary.answer("call-1", pending(boundary).request.refuse("refunded last week", BEN))
        assert endings(tmp_path) == [("blocked", "approval-refused")]
        assert {blocked(boundary).reason for _ in range(2)} == {"approval was refused: refunded last week"}
    assert len(endings(tmp_path)) == 1
