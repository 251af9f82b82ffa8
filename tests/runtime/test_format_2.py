"""Actions that were left waiting in a ledger of format 2. The sample is never regenerated."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

from agentboundary import Boundary, verify
from agentboundary.locations import state_directory
from agentboundary.runtime.known_ledgers import known_ledgers

from .approvers import ANA, BEN, refunds
from .submitting import blocked, with_secrets

SAMPLE = Path(__file__).parent / "format-2"


def test_stored_votes_deadlines_secrets_and_used_keys_still_hold(tmp_path):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    ledger, key = tmp_path / "ledger", tmp_path / "test-signing-key"
    policies, next_day = refunds({}, approvals_required=2), datetime(2027, 1, 5, tzinfo=UTC)
    with Boundary(ledger, policies, key_file=key, clock=lambda: next_day) as boundary:
        half, unanswered = boundary.waiting()
        assert (half.key, half.votes[0]["approver"], half.needed) == ("half-approved", {"id": ANA}, 1)
        assert (unanswered.key, unanswered.expires_at) == ("unanswered", "2027-01-07T12:00:00Z")
        assert blocked(boundary, "refused").reason == "approval was refused: refunded last week"
        boundary.answer(half.key, half.request.approve(BEN))
        with boundary.submit(with_secrets(boundary), half.key) as attempt:
            assert attempt.id == half.id
    assert verify(ledger, keys=[boundary.verifier_key]).verdict == "verified"

    [note] = (SAMPLE / "waiting-in").iterdir()
    (folder := state_directory() / "waiting-in").mkdir(parents=True)
    (folder / note.name).write_text(note.read_text().replace("/tmp/service", str(tmp_path)))
    assert known_ledgers() == [(ledger, key)]
