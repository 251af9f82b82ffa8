"""A ledger that release 0.1.0 wrote, by its own reading of conditions and limits. It is never regenerated."""

import json
import shutil
from pathlib import Path

import pytest

from agentboundary import Boundary, InputError, verify
from agentboundary.policy.actions import Policy
from agentboundary.receipt import ids

LEDGER = Path(__file__).with_name("format-1") / "ledger"
KEYS = Path(__file__).parents[1] / "ledger/format-1"
KEY = (KEYS / "verifier-key").read_text()
STORED = {
    entry["name"]: entry for entry in map(json.loads, map(Path.read_bytes, sorted(LEDGER.glob("policies/*"))))
}
LOADABLE = [entry for name, entry in STORED.items() if name not in ("optional", "misspelt")]
EARLIER, MISMATCH = "DECISION_BY_EARLIER_RULES", "LEVEL_4_POLICY_DECISION_MISMATCH"


@pytest.fixture
def ledger(tmp_path):
    return shutil.copytree(LEDGER, tmp_path / "ledger")


def opened(ledger):
    return Boundary(ledger, LOADABLE, key_file=KEYS / "test-signing-key")


def allow_anyway(ledger, monkeypatch, name, arguments, id_version=None):
    """Appends the receipt of a writer that allows whatever a policy covers."""
    with monkeypatch.context() as patch:
        patch.setattr(
            Policy, "judge", lambda self, capability, _: ("allow" if self.covers(capability) else None, "")
        )
        if id_version:
            patch.setattr(ids, "_uuid", lambda digits, _, make=ids._uuid: make(digits, id_version))
        with opened(ledger) as boundary:
            boundary.call(f"case.{name}", dict, arguments, system="example.test")


def test_it_is_verified_and_says_which_decisions_are_not_confirmed():
    report = verify(LEDGER, keys=[KEY])
    assert (report.verdict, report.receipts, report.level) == ("verified", 11, 3)
    assert [(f.code, f.severity, f.line) for f in report.findings] == [
        (EARLIER, "info", n) for n in range(1, 9)
    ]
    assert "It records allow, and today policy size version 1 does not match" in report.findings[0].message
    assert "no variable 'argumnets'" in report.findings[5].message
    assert "policy decision: release 0.1.0 decided by earlier rules (8 receipts)" in report.not_checked


def test_so_are_its_archives_and_proofs(cli, ledger, tmp_path):
    first = json.loads((ledger / "receipts.jsonl").read_bytes().splitlines()[0])["receipt_id"]
    cli("export", ledger, tmp_path / "export.zip", "--with-arguments", check=True)
    (tmp_path / "one.tlog-proof").write_text(
        cli("prove", ledger, first, "--with-arguments", check=True).stdout
    )
    reports = [verify(tmp_path / name, keys=[KEY]) for name in ("export.zip", "one.tlog-proof")]
    assert [(r.verdict, r.counts[EARLIER]) for r in reports] == [("verified", 8), ("verified", 1)]


def test_it_takes_appends_under_its_unchanged_policies(ledger):
    with opened(ledger) as boundary:
        boundary.resume("open-call").finish()  # its policy no longer loads
        boundary.call("case.loop", dict, {"items": ["x", 9]}, system="example.test")
    report = verify(ledger, keys=[KEY], since=LEDGER / "checkpoint")
    assert (report.verdict, report.receipts, report.counts) == ("verified", 13, {EARLIER: 9})


@pytest.mark.parametrize("name", ["optional", "misspelt"])
def test_a_condition_that_is_not_cel_cannot_be_used_again(ledger, name):
    with pytest.raises(InputError, match=f"policy {name} version 1: `when` is not valid CEL"):
        Boundary(ledger, [STORED[name]], key_file=KEYS / "test-signing-key")


@pytest.mark.parametrize(
    ("name", "arguments"), [("size", {"text": "日本語"}), ("flat", {"request.amount": 5})]
)
def test_the_same_decision_fails_when_it_is_written_today(ledger, monkeypatch, name, arguments):
    allow_anyway(ledger, monkeypatch, name, arguments)
    assert verify(ledger, keys=[KEY]).counts == {EARLIER: 8, MISMATCH: 1}


@pytest.mark.parametrize(
    ("name", "arguments", "counts"),
    [
        ("size", {"text": "日本語"}, {EARLIER: 9}),
        ("plain", {"amount": 90_000}, {EARLIER: 8, MISMATCH: 1}),
        ("plain", {}, {EARLIER: 8, MISMATCH: 1}),
        ("flat", {"request.amount": 90_000}, {EARLIER: 8, MISMATCH: 1}),
        ("flat", {"request.amount": 1, "request": {"amount": 90_000}}, {EARLIER: 8, MISMATCH: 1}),
    ],
)
def test_an_old_receipt_is_excused_only_where_the_rules_changed(ledger, monkeypatch, name, arguments, counts):
    allow_anyway(ledger, monkeypatch, name, arguments, id_version="7")
    assert verify(ledger, keys=[KEY]).counts == counts


def test_the_same_receipts_fail_in_another_implementations_ledger_or_in_none(ledger):
    checkpoint = ledger / "checkpoint"
    checkpoint.write_bytes(checkpoint.read_bytes().replace(b"agentboundary/", b"example.test/", 1))
    assert verify(ledger).counts[MISMATCH] == 8
    checkpoint.unlink()
    assert verify(ledger).counts[MISMATCH] == 8


def test_approved_policies_could_not_be_applied_to_those_decisions():
    mended = [STORED[name] | {"when": "size(arguments) < 0"} for name in ("optional", "misspelt")]
    report = verify(LEDGER, keys=[KEY], policies=LOADABLE + mended)
    assert (report.verdict, report.counts) == (
        "incomplete",
        {EARLIER: 9},
    )  # the last one passed over a policy
