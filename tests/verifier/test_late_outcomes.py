"""Records of outcomes that reached a recorder late (FMT-14)."""

import pytest

from agentboundary import Boundary, verify

POLICIES = [{"name": "all", "version": "1", "rule": "allow", "capabilities": ["*"]}]


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ([{}], "verified"),
        ([{"status": "failure", "error_code": "declined", "result_ref": "re_1"}], "verified"),
        ([{}, {"status": "failure"}], "failed"),
        ([{"status": "done"}], "failed"),
        ([{"receipt_hash": "1"}], "failed"),
        ([{"decision": "allow"}], "failed"),
    ],
)
def test_an_action_has_one_late_outcome_of_one_form(tmp_path, changes, verdict):
    with Boundary(tmp_path / "ledger", POLICIES) as boundary:
        attempt = boundary.begin(boundary.describe("pay.refund", {}, system="bank"))
        receipt = attempt.finish("failure", error_code="interrupted")
        late = {name: receipt[name] for name in ("receipt_id", "receipt_hash")} | {"status": "success"}
        for change in changes:
            boundary.ledger.append_record("outcome", late | change)
    report = verify(tmp_path / "ledger")
    assert (report.verdict, report.receipts) == (verdict, 1)
    assert [finding.code for finding in report.findings] == ["RECORD_INVALID"] * (verdict == "failed")
