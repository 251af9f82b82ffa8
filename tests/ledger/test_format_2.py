"""Stored samples, which every later release must open. Never regenerate them.

Release 0.1.0 wrote the ledger's first two receipts. It was then upgraded, anchored twice, given a new key and a
second policy set, archived in part and erased in part, and one detached action is still open. The time authority's
certificates expired minutes later. Its keys, and the witness's, are for this test alone.
"""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from agentboundary import Boundary, verify
from tests.anchoring.support import anchor, running_witness
from tests.ledger.support import receipts_in

SAMPLES = Path(__file__).with_name("format-2")
KEY = (SAMPLES / "verifier-key").read_text()
WITNESS = (SAMPLES / "witness/witness-key.pub").read_text()
ANCHORS = {"witnesses": WITNESS, "time_authorities": SAMPLES / "time-authority.pem", "anchored_within": 900}
LATER = datetime(2028, 1, 1, tzinfo=UTC)


def codes(report):
    """Leaves out the notes that depend on this machine's clock."""
    return {code: count for code, count in report.counts.items() if not code.startswith("TIME_")}


@pytest.mark.parametrize("names", [["ledger", "archive"], ["export.zip"]])
def test_all_of_it_verifies_under_the_trust_file(names):
    paths = [SAMPLES / name for name in names]
    report = verify(paths, trust=SAMPLES / "trust.yaml", since=SAMPLES / "format-1-checkpoint")
    assert (report.verdict, report.receipts, codes(report)) == ("verified", 7, {"ARGUMENTS_ERASED": 2})
    assert report.approvals.pinned == 1
    (ledger,) = report.to_json()["ledgers"]
    assert [one["receipts"] for one in ledger["policy_sets"]] == [2, 1, 4]
    assert [one["fields"] for one in ledger["erasures"]] == [("email",), ()]
    assert (len(ledger["key_changes"]), len(ledger["open_actions"]), ledger["since"]) == (1, 1, [2, 3])
    assert [ledger["anchors"][kind]["receipts"] for kind in ("witnessed", "stamped")] == [7, 7]


@pytest.mark.parametrize(
    ("name", "count"), [("ledger", 4), ("archive", 3), ("period.zip", 2), ("receipt.tlog-proof", 1)]
)
def test_each_part_verifies(name, count):
    anchors = {} if name == "archive" else ANCHORS  # segments hold none
    report = verify(SAMPLES / name, keys=[KEY], whole=False, **anchors)
    assert (report.verdict, report.receipts) == ("verified", count)


def test_the_consistency_proof_verifies():
    report = verify(SAMPLES / "growth.tlog-proof", keys=[KEY], since=SAMPLES / "earlier-checkpoint")
    assert (report.verdict, report.ledgers[0].since) == ("verified", [3])


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SAMPLES, tmp_path / "copy")


def extend(copy, **options):
    key_file, policies = copy / "test-signing-key", copy / "policies-second.json"
    with Boundary(copy / "ledger", policies, key_file=key_file, **options) as boundary:
        resumed = boundary.resume("call-1")
        assert dict(resumed.action.arguments) == {"email": "joe@example.com", "password": "not a real one"}
        resumed.finish()
        boundary.call(
            "crm.lookup", dict, {"email": "eve@example.com"}, system="crm.example", private=["email"]
        )


def test_it_is_extended_and_its_witness_goes_on(copy):
    extend(copy, clock=lambda: LATER)
    with running_witness(copy / "witness", KEY.strip(), clock=LATER.timestamp) as witness:
        anchor(copy / "ledger", witness)
    paths = [copy / "ledger", copy / "archive"]
    report = verify(
        paths, keys=[KEY], since=SAMPLES / "ledger", witnessed=copy / "witness", witnesses=WITNESS
    )
    assert (report.verdict, report.receipts, codes(report)) == ("verified", 9, {"ARGUMENTS_ERASED": 2})


def test_it_takes_another_rotation_erasure_and_archive(copy, cli):
    ledger, archive, key = copy / "ledger", copy / "archive", ("--key-file", copy / "test-signing-key")
    assert cli("key", "rotate", *key).returncode == 0
    extend(copy)
    last = receipts_in(ledger)[-1]["receipt_id"]
    assert cli("archive", ledger, "--before", "9999-01-01", "--to", archive, *key).returncode == 0
    assert cli("erase", ledger, last, "--field", "email", "--archive", archive, *key).returncode == 0
    report = verify([ledger, archive], keys=[KEY], since=SAMPLES / "ledger")
    assert (report.verdict, report.receipts, codes(report)) == ("verified", 9, {"ARGUMENTS_ERASED": 3})
