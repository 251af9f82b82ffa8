"""Anchors and key changes, in a ledger of which only a part is at hand."""

from datetime import UTC, datetime, timedelta

from agentboundary.ledger.keys import default_key_file, load_key, rotate_key
from tests.anchoring.support import anchor
from tests.ledger.support import fill, receipts_in
from tests.ledger.years import archive, outcome


def test_anchors_and_a_key_change_hold_in_the_rest_and_in_a_period(ledger, witness, tmp_path, cli):
    trust = {"witnesses": witness.key, "keys": str(load_key(default_key_file()).verifier)}
    anchor(ledger, witness)
    kept = tmp_path / "kept"
    kept.write_bytes((ledger / "checkpoint").read_bytes())
    rotate_key(default_key_file())
    for count in (3, 7):
        fill(ledger, count)
        anchor(ledger, witness)
    fill(ledger, 9)
    assert len(archive(ledger, 99_999, tmp_path / "cold", most=10)) == 3
    fill(ledger, 2)
    anchor(ledger, witness)
    assert outcome(ledger, **trust)[0] == "incomplete"  # the archived receipts' dates were not read
    assert outcome(ledger, whole=False, **trust) == ("verified", 2, {"RECEIPTS_ARCHIVED"})
    assert outcome(ledger, tmp_path / "cold", **trust) == ("verified", 24, set())

    cli("export", ledger, tmp_path / "period.zip", "--since", receipts_in(ledger)[0]["issued_at"])
    assert outcome(tmp_path / "period.zip", whole=False, **trust) == ("verified", 2, {"RECEIPTS_ARCHIVED"})
    cli("prove", ledger, "--since", kept, "-o", proof := tmp_path / "growth.tlog-proof")
    assert outcome(proof, since=kept, keys=trust["keys"]) == ("verified", 0, set())


def test_an_archived_receipt_is_still_held_against_its_anchor(ledger, witness, tmp_path):
    fill(ledger, 1, clock=lambda: datetime.now(UTC) + timedelta(hours=1))
    anchor(ledger, witness)
    archive(ledger, 99_999, tmp_path / "cold")
    anchor(ledger, witness)
    assert outcome(ledger, tmp_path / "cold", witnesses=witness.key) == ("failed", 4, {"DATED_AFTER_ANCHOR"})
