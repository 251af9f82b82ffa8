"""Stored samples, which every later release must open. Never regenerate them.

The ledger was left by a killed process, with one action running and one detached. Its key is for
this test alone.
"""

import shutil
from pathlib import Path

import pytest

from agentboundary import Boundary, verify
from agentboundary.ledger.errors import LedgerAltered
from tests.ledger.support import POLICIES, endings, receipts_in, refund, replace_in

SAMPLES = Path(__file__).with_name("format-1")
KEY = (SAMPLES / "verifier-key").read_text()
FORMAT_1_KEY = SAMPLES / "test-signing-key"


@pytest.mark.parametrize(("name", "count"), [("ledger", 3), ("export.zip", 3), ("receipt.tlog-proof", 1)])
def test_it_verifies(name, count):
    report = verify(SAMPLES / name, keys=[KEY])
    assert (report.verdict, report.receipts, report.level) == ("verified", count, 4)


def test_it_is_recovered_and_extended(tmp_path):
    ledger = shutil.copytree(SAMPLES / "ledger", tmp_path / "ledger")
    with Boundary(ledger, POLICIES, key_file=FORMAT_1_KEY) as boundary:
        boundary.resume("call-2").finish("failure", error_code="declined")
        refund(boundary)
    assert endings(ledger)[3:] == [("failure", "interrupted"), ("failure", "declined"), ("success", None)]
    report = verify(ledger, keys=[KEY], since=SAMPLES / "earlier-checkpoint")
    assert (report.verdict, report.receipts, report.level) == ("verified", 6, 4)


@pytest.fixture
def upgraded(tmp_path):
    ledger = shutil.copytree(SAMPLES / "ledger", tmp_path / "ledger")
    with Boundary(ledger, POLICIES[::-1], key_file=FORMAT_1_KEY) as boundary:
        refund(boundary)
        boundary.resume("call-2").finish()
    return ledger


def test_what_was_handed_out_earlier_is_a_copy_of_the_upgraded_ledger(upgraded):
    earlier = [SAMPLES / name for name in ("ledger", "export.zip", "receipt.tlog-proof")]
    report = verify([*earlier, upgraded], keys=[KEY])
    assert (report.verdict, report.receipts, report.level, len(report.ledgers)) == ("verified", 6, 4, 1)
    assert [
        (one["is_ordered"], one["receipts"]) for one in report.to_json()["ledgers"][0]["policy_sets"]
    ] == [
        (False, 5),
        (True, 1),
    ]
    assert verify(upgraded, keys=[KEY], since=earlier).ledgers[0].since == [3]


def test_each_receipt_of_an_upgraded_ledger_has_a_proof(upgraded, tmp_path, cli):
    (proofs := tmp_path / "proofs").mkdir()
    for number, receipt in enumerate(receipts_in(upgraded)):
        cli("prove", upgraded, receipt["receipt_id"], "--arguments", "-o", proofs / f"{number}.tlog-proof")
    assert verify(proofs / "0.tlog-proof", keys=[KEY]).ledgers[0].extent == "1 of 6 receipts"
    report = verify(proofs, keys=[KEY])
    assert (report.verdict, report.receipts, report.level) == ("verified", 6, 4)


def test_the_policies_from_before_an_upgrade_stay_signed(upgraded):
    replace_in(upgraded / "policies/000002-drops-1.json", "db.drop", "db.*")
    assert "POLICY_STORE_MISMATCH" in verify(upgraded, keys=[KEY]).counts


@pytest.mark.parametrize("lost", [["checkpoint"], ["checkpoint", "ledger.json"]])
def test_without_its_checkpoint_it_is_incomplete(tmp_path, lost):
    ledger = shutil.copytree(SAMPLES / "ledger", tmp_path / "ledger", ignore=shutil.ignore_patterns(*lost))
    assert verify(ledger).counts == {"CHECKPOINT_MISSING": 1}


def test_an_altered_one_is_not_upgraded(tmp_path):
    ledger = shutil.copytree(SAMPLES / "ledger", tmp_path / "ledger")
    replace_in(ledger / "policies/000002-drops-1.json", "db.drop", "db.*")
    with pytest.raises(LedgerAltered):
        Boundary(ledger, POLICIES, key_file=FORMAT_1_KEY)
    assert (ledger / "ledger.json").read_bytes() == (SAMPLES / "ledger/ledger.json").read_bytes()
