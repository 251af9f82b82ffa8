"""What the tests of approvals that last have in common."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

from agentboundary import ActionBlocked, ApprovalPending, verify
from agentboundary.ledger.opening import read_receipts


@dataclass
class MovedClock:
    days: float

    def __call__(self):
        return datetime.now(UTC) + timedelta(self.days)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def with_secrets(boundary):
    arguments = {"email": "hush@example.com", "password": "hunter2-hunter2"}
    return boundary.describe("pay.refund", arguments, system="pay.example", private=["email"])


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
