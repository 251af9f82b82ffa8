"""A witness follows a ledger from one key to the next, and never back."""

import os
import shutil
from datetime import UTC, datetime

from agentboundary import verify
from agentboundary.ledger.keys import default_key_file, load_or_create_key
from agentboundary.tlog.key_changes import key_change_text
from agentboundary.tlog.signing import SigningKey
from tests.anchoring.support import Authority, anchor, running_witness
from tests.ledger.support import fill
from tests.witness.test_protocol import KEY, ORIGIN, SEED, ask, request

SECOND, THIRD = bytes([2]) * 32, bytes([3]) * 32


def hand_over(url, old_seed, new_seed):
    old, new = (SigningKey(seed, KEY.verifier.name) for seed in (old_seed, new_seed))
    text = key_change_text(old.verifier, new.verifier, datetime.now(UTC))
    return ask(url, old.sign_note(text) + new.sign_note(text).partition(b"\n\n")[2], "/add-key-change")[0]


def test_a_ledger_stays_anchored_across_rotations(tmp_path, cli):
    first = fill(ledger := tmp_path / "ledger", 2)
    authority = Authority(tmp_path / "authority")
    with running_witness(tmp_path / "witness", first) as witness, authority.running() as stamps:
        anchor(ledger, witness, stamps)
        for _ in range(2):
            assert cli("key", "rotate").returncode == 0
        fill(ledger, 1)
        fill(newer := tmp_path / "newer", 1)
        anchor(newer, witness, stamps)
        anchor(ledger, witness, stamps)
    trust = {"witnesses": witness.key, "witnessed": witness.data, "time_authorities": authority.root}
    report = verify([ledger, newer], keys=first, **trust)
    assert (report.verdict, report.findings) == ("verified", [])
    assert [each["anchors"]["untrusted"] for each in report.to_json()["ledgers"]] == [{}, {}]
    with running_witness(tmp_path / "later", load_or_create_key().verifier) as later:
        anchor(ledger, later)


def test_a_thief_cannot_hand_the_key_over_again(tmp_path, cli, monkeypatch):
    first = fill(ledger := tmp_path / "ledger", 1)
    shutil.copytree(ledger, stolen := tmp_path / "stolen")
    shutil.copytree(default_key_file().parent, tmp_path / "thief/agentboundary")
    with running_witness(tmp_path / "witness", first) as witness:
        for folder, home, status in [
            (ledger, os.environ["XDG_CONFIG_HOME"], 0),
            (stolen, tmp_path / "thief", 1),
        ]:
            monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
            assert cli("key", "rotate").returncode == 0
            fill(folder, 1)
            assert cli("anchor", folder, "--witness", witness.url).returncode == status
    assert "already handed over" in witness.notices[0]


def test_the_rules_for_a_change(tmp_path):
    with running_witness(tmp_path, KEY.verifier) as witness:
        url = witness.url
        assert ask(url, request(0, 1))[0] == 200
        assert ask(url, request(1, 2, seed=SECOND))[0] == 403
        assert ask(url, b"nonsense\xff", "/add-key-change")[0] == 400
        assert hand_over(url, SECOND, THIRD) == 403
        assert [hand_over(url, SEED, seed) for seed in (SECOND, SECOND, THIRD)] == [200, 200, 422]
        assert hand_over(url, SECOND, SEED) == 422
        assert ask(url, request(1, 2))[0] == 200  # this ledger has not moved yet
    with running_witness(tmp_path, KEY.verifier) as restarted:
        url = restarted.url
        assert ask(url, request(2, 3, seed=SECOND))[0] == 200
        assert ask(url, request(3, 4))[0] == 403
        assert ask(url, request(3, 4, seed=THIRD))[0] == 403
        assert ask(url, request(0, 1, origin=ORIGIN + "2", seed=SECOND))[0] == 200
        assert ask(url, request(0, 1, origin="example.org/log", seed=SECOND))[0] == 404
