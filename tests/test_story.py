"""An audit from end to end, with real parts and one trust file: an honest team, and then a dishonest operator."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from agentboundary import Boundary
from agentboundary.ledger.keys import load_or_create_key
from tests.anchoring.support import Authority, anchors_in, write_anchors
from tests.ledger.support import is_action, leaves_in, receipts_in, rewrite, sign_again
from tests.runtime.approvers import ANA, public_key, refunds, signed_by
from tests.tlog.test_go_sumdb import build_program

EU, US, COLD = Path("evidence/eu"), Path("evidence/us"), Path("evidence/cold")
LOOKUPS = {"name": "lookups", "version": "1", "rule": "allow", "capabilities": ["crm.lookup"]}
CUSTOMER = "maria@example.com"


def policies(approvers_key):
    return [*refunds({ANA: [approvers_key]}), LOOKUPS]


def look_up(ledger, email="sam@example.com", **options):
    with Boundary(ledger, policies(public_key(ANA)), **options) as boundary:
        boundary.call("crm.lookup", dict, {"email": email}, system="crm.example", private=["email"])


def refund(ledger, signer=ANA):
    """Runs a refund that is approved in Ana's name, under a policy that lists the signer's key as hers."""
    entries = policies(public_key(signer))
    entries[0]["version"] = "1" if signer == ANA else "2"
    with Boundary(ledger, entries, approver=lambda request: signed_by(request, ANA, signer)) as boundary:
        boundary.call("pay.refund", dict, {"cents": 95000}, system="pay.example")


def origin_of(ledger):
    return (ledger / "checkpoint").read_text().split("\n")[0]


@contextmanager
def witness_process(log_key):
    command = ["witness", "--data", "witness", "--log", log_key, "--http", "0"]
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "agentboundary", *command], **options) as process:
        try:
            yield next(line.split()[-1] for line in process.stderr if line.startswith("Listening on"))
        finally:
            process.terminate()


@contextmanager
def put_back(folder):
    shutil.copytree(folder, "saved")
    yield
    shutil.rmtree(folder, ignore_errors=True)
    shutil.move("saved", folder)


class Audit:
    def __init__(self, cli, witness_url, authority_url):
        self._cli, self._witness, self._authority = cli, witness_url, authority_url

    def run(self, *arguments, status=0):
        done = self._cli(*arguments)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def anchor(self, *ledgers, status=0):
        for ledger in ledgers:
            self.run(
                "anchor", ledger, "--witness", self._witness, "--timestamp", self._authority, status=status
            )

    def verify(self, *paths, status):
        """Returns the report, having checked its exit status."""
        return json.loads(self.run("verify", *paths, "--trust", "trust.yaml", "--json", status=status))

    def codes(self, status):
        return set(self.verify("evidence", status=status)["counts"]) - {"ARGUMENTS_ERASED"}


def test_an_honest_team_passes_and_a_dishonest_operator_is_caught(tmp_path, monkeypatch, cli):
    go = build_program(tmp_path)
    monkeypatch.chdir(tmp_path)
    first_key = cli("key", "create", "--name", "example.com/payments").stdout.strip()
    with witness_process(first_key) as witness, Authority(tmp_path / "authority").running() as authority:
        audit = Audit(cli, witness, authority.url)
        start_two_replicas(audit, first_key)
        rotate_erase_and_archive(audit)
        check_with_go(audit, go)
        for misdeed in (rewrite_history, fork_history, drop_a_replica):
            with put_back(US):
                misdeed(audit)
        assert audit.codes(status=0) == set()
        backdate(audit)  # the witness cosigns these two, so they cannot be undone
        forge_an_approval(audit)


def start_two_replicas(audit, first_key):
    for ledger in (EU, US):
        look_up(ledger, CUSTOMER if ledger == EU else "kim@example.com")
        refund(ledger)
    audit.anchor(EU, US)
    Path("approved.json").write_text(json.dumps({"policies": policies(public_key(ANA))}))
    trust = {
        "keys": [{"key": first_key, "owner": "Payments"}],
        "ledgers": [{"origin": origin_of(ledger), "owner": "Payments"} for ledger in (EU, US)],
        "witnesses": [
            {"key": Path("witness/witness-key.pub").read_text().strip(), "list": "witness/ledgers"}
        ],
        "time_authorities": [{"certificate": "authority/root.pem"}],
        "approvers": [{"id": ANA, "keys": [public_key(ANA)]}],
        "policies": ["approved.json"],
    }
    Path("trust.yaml").write_text(yaml.safe_dump(trust))
    report = audit.verify("evidence", status=0)
    assert (report["verdict"], report["receipts"], report["level"], report["counts"]) == (
        "verified",
        4,
        4,
        {},
    )


def rotate_erase_and_archive(audit):
    first, before = receipts_in(EU)[0]["receipt_id"], datetime.now(UTC).isoformat()
    audit.run("key", "rotate")
    for ledger in (EU, US):
        look_up(ledger)
    audit.run("archive", EU, "--before", before, "--to", COLD)
    audit.run("erase", EU, first, "--field", "email", "--archive", COLD, "--reason", "Request 17")
    assert audit.codes(status=3) == {"NOT_ANCHORED"}
    audit.anchor(EU, US)

    report = audit.verify("evidence", status=0)
    assert (report["verdict"], report["receipts"], report["counts"]) == (
        "verified",
        6,
        {"ARGUMENTS_ERASED": 1},
    )
    assert report["approvals"] == {"signed": 2, "pinned": 2, "claimed": 0}
    assert [(len(one["key_changes"]), one["anchors"]["unanchored"]) for one in report["ledgers"]] == [
        (1, 0)
    ] * 2
    assert "ARCHIVE_MISSING" in audit.verify(EU, US, status=3)["counts"]
    audit.run("export", EU, "eu.zip", "--arguments", "--archive", COLD)
    audit.run("export", US, "us.zip", "--arguments")
    assert audit.verify("eu.zip", "us.zip", status=0)["counts"] == report["counts"]


def check_with_go(audit, program):
    """Go's sumdb packages take a key only under the name that signs, which is the origin."""
    key, receipt = str(load_or_create_key().verifier._replace(name=origin_of(US))), receipts_in(US)[-1]
    audit.run("prove", US, receipt["receipt_id"], "-o", "one.tlog-proof")
    shutil.copy(US / "checkpoint", "since-rotation.checkpoint")
    look_up(US)
    audit.anchor(US)
    audit.run("prove", US, "--since", "since-rotation.checkpoint", "-o", "growth.tlog-proof")
    for check, *arguments in (
        ("note", US / "checkpoint"),
        ("inclusion", "one.tlog-proof", receipt["receipt_hash"]),
        ("consistency", "growth.tlog-proof", "since-rotation.checkpoint"),
    ):
        subprocess.run([program, check, key, *arguments], check=True)


def replace_last_action(ledger):
    """Signs a flawless ledger in which the last action was somebody else's."""
    leaves, manifest = leaves_in(ledger), (ledger / "ledger.json").read_bytes()
    assert is_action(leaves[-1])
    leaves[-1]["actor"]["id"] = "agent:another"
    rewrite(ledger, leaves)
    sign_again(ledger, load_or_create_key())
    (ledger / "ledger.json").write_bytes(manifest)


def rewrite_history(audit):
    replace_last_action(US)
    assert "LEDGER_REWRITTEN" in audit.codes(status=1)
    shutil.rmtree(US / "anchors")
    assert "verified" in audit.run("verify", US)  # the key's word alone
    assert audit.codes(status=1) == {"LEDGER_REWRITTEN"}


def fork_history(audit):
    """The fork goes on growing. The authority stamps anything, and the witness refuses it."""
    shutil.copytree(US, "other-history", ignore=shutil.ignore_patterns("anchors"))
    replace_last_action(US)
    for name in ("anchors", "tiles"):
        shutil.rmtree(US / name, ignore_errors=True)
    (US / "journal").unlink()
    look_up(US)
    audit.anchor(US, status=1)
    assert audit.codes(status=1) == {"LEDGER_REWRITTEN"}
    assert "LEDGER_FORKED" in audit.run("verify", US, "other-history", status=1)


def drop_a_replica(audit):
    shutil.rmtree(US)
    assert audit.codes(status=1) == {"LEDGER_MISSING", "WITNESSED_LEDGER_MISSING"}


def backdate(audit):
    look_up(US, clock=lambda: datetime.now(UTC) - timedelta(hours=9))
    audit.anchor(US)
    assert audit.codes(status=3) == {"RECEIPT_LATE", "ANCHOR_OVERDUE"}
    write_anchors(US, anchors_in(US)[-2:])
    assert audit.codes(status=3) == {"RECEIPT_LATE", "ANCHOR_OVERDUE"}


def forge_an_approval(audit):
    refund(EU, signer="operator")
    audit.anchor(EU)
    findings = audit.verify("evidence", status=1)["findings"]
    failures = {(one["code"], one["receipt_id"]) for one in findings if one["severity"] == "fail"}
    forged = receipts_in(EU)[-1]["receipt_id"]
    assert failures == {("LEVEL_4_POLICY_DOWNGRADE", forged), ("APPROVAL_UNSIGNED", forged)}
