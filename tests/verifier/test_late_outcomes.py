"""Records of outcomes that reached a recorder late (FMT-14)."""

import csv
import shutil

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
        ([{"receipt_hash": "1" * 64}], "failed"),
        ([{"receipt_id": "0192f3c4-7b1e-8a52-9c3d-5e6f7a8b9c0d"}], "failed"),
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


def late_success(boundary, receipt):
    names = {name: receipt[name] for name in ("receipt_id", "receipt_hash")}
    boundary.ledger.append_record("outcome", names | {"status": "success"})


def ended(boundary, status="failure", error_code="interrupted"):
    return boundary.begin(boundary.describe("pay.refund", {}, system="bank")).finish(
        status, error_code=error_code
    )


@pytest.mark.parametrize("ending", [("blocked", "interrupted"), ("failure", "declined"), ("success", None)])
def test_only_an_action_whose_end_was_not_seen_has_one(tmp_path, ending):
    with Boundary(tmp_path, POLICIES) as boundary:
        late_success(boundary, ended(boundary, *ending))
    report = verify(tmp_path)
    assert (report.verdict, [finding.code for finding in report.findings]) == ("failed", ["RECORD_INVALID"])


@pytest.mark.parametrize(("error_code", "verdict"), [("interrupted", "verified"), ("declined", "failed")])
def test_the_receipt_can_be_in_the_archive(tmp_path, cli, error_code, verdict):
    ledger, cold = tmp_path / "ledger", tmp_path / "cold"
    with Boundary(ledger, POLICIES) as boundary:
        receipt = ended(boundary, error_code=error_code)
    assert cli("archive", ledger, "--before", "0s", "--to", cold).returncode == 0
    with Boundary(ledger, POLICIES) as boundary:
        late_success(boundary, receipt)
        ended(boundary)
    whole, part = verify([ledger, cold]), verify(ledger)
    assert (whole.verdict, whole.not_checked) == (verdict, [])
    assert part.verdict != "failed"
    assert "the receipts of 1 late outcome (not in this part)" in part.not_checked


def test_log_tells_of_one_but_not_of_a_record_that_was_never_appended(tmp_path, cli):
    ledger, other = tmp_path / "ledger", tmp_path / "other"
    with Boundary(ledger, POLICIES) as boundary:
        receipt = ended(boundary)
    shutil.copytree(ledger, other)
    with Boundary(ledger, POLICIES) as boundary:
        late_success(boundary, receipt)
    shutil.copytree(ledger / "records", other / "records", dirs_exist_ok=True)
    for folder, outcome in ((ledger, "success"), (other, "unknown")):
        [row] = csv.DictReader(cli("log", folder, "--format", "csv").stdout.splitlines())
        assert (row["outcome"], bool(row["late_outcome"])) == (outcome, folder == ledger)
