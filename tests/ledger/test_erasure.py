"""Erasing arguments: what goes, what stays checkable, and what a stop or another writer leaves."""

import json
import os
import shutil
import threading
from itertools import count
from pathlib import Path

import pytest

from agentboundary import ActionBlocked, AgentBoundaryError, Boundary, verify
from agentboundary._io.storage import Storage
from agentboundary.ledger import erasure
from agentboundary.ledger.erasure_choice import ErasureRequest
from agentboundary.ledger.opening import read_receipts
from agentboundary.ledger.writer import Ledger
from agentboundary.policy.selection import Selection
from agentboundary.runtime.waiting_room import withdraw_requests
from tests.capture.evidence import waiting
from tests.ledger.customers import POLICIES, act, describe, edit_lines, holding, lines_of, outcome
from tests.ledger.support import at_write_step, die, endings, exit_code, fork, receipts_in
from tests.ledger.test_archiving import no_space
from tests.ledger.test_format_1 import FORMAT_1_KEY, KEY, SAMPLES

ANN = "arguments.customer.email == 'ann@example.test'"
ERASED = {"ARGUMENTS_ERASED"}
UNCHECKED = ERASED | {"DECISION_NOT_CHECKED"}


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "ledger"


def erase(path, *ids, where=None, fields=(), cold=None):
    request = ErasureRequest(frozenset(ids), where and Selection(where), fields, "request 17", "user:dpo")
    with Ledger(path) as writer:
        return erasure.erase_arguments(writer, request, cold and Storage(str(cold)), withdraw_requests)


def archive(cli, ledger, cold):
    assert cli("archive", ledger, "--before", "2999-01-01", "--to", cold, "--segment-size", 2).returncode == 0


def test_erased_arguments_are_gone_and_the_ledger_and_its_exports_stay_verified(ledger, tmp_path, cli):
    with Boundary(ledger, POLICIES) as boundary:  # still open, so its journal holds the arguments too
        ids = [
            boundary.begin(describe(boundary, "shop.refund", name)).finish()["receipt_id"]
            for name in ("ann", "bob")
        ]
        (ledger / "set-aside").mkdir()
        (ledger / "set-aside" / "1.torn").write_bytes(
            (ledger / "arguments.jsonl").read_bytes().split(b"}}")[0] + b"ann@"
        )
        assert sorted(holding("ann@", ledger)) == ["1.torn", "arguments.jsonl", "journal"]
        done = cli("erase", ledger, ids[0].upper(), "--reason", "request 17")
        assert (done.returncode, done.stdout) == (0, "Erased the arguments of 1 action.\n")
        boundary.begin(describe(boundary, "shop.refund", "cy")).finish()
    assert holding("ann", ledger / "arguments.jsonl") == holding("ann@", ledger) == []
    assert [arguments is None for _, arguments in read_receipts(ledger, with_arguments=True)] == [
        True,
        False,
        False,
    ]
    cli("export", ledger, tmp_path / "out.zip", "--arguments")
    for path in (ledger, tmp_path / "out.zip"):
        report = verify(path)
        assert (report.verdict, report.receipts) == ("verified", 3)
        assert {(f.code, f.receipt_id) for f in report.findings} == {(code, ids[0]) for code in UNCHECKED}
        assert "arguments hash: the arguments were erased (1 receipt)" in report.not_checked
        assert report.to_json()["ledgers"][0]["erasures"][0]["reason"] == "request 17"
    assert "request 17" in cli("verify", ledger).stdout
    assert "1 other had a record already" in cli("erase", ledger, ids[0]).stdout
    assert len(verify(ledger).to_json()["ledgers"][0]["erasures"]) == 1


def test_where_sees_true_values_and_receipts_and_is_not_recorded(ledger, cli):
    ids = (
        act(ledger, "ann", "bob")
        + act(ledger, "ann", capability="mail.send")
        + act(ledger, "x", customer=None)
    )
    assert cli("erase", ledger, "--where", ANN, "--dry-run").stdout.split() == sorted([ids[0], ids[2]])
    assert outcome(ledger) == ("verified", 4, set())
    assert erase(ledger, where=f"{ANN} && receipt.policy.name == 'mail'").actions == 1
    assert "Passed over 1 action" in cli("erase", ledger, "--where", ANN).stderr
    assert holding("ann@", ledger) == []
    assert [line["receipt_id"] for line in lines_of(ledger)] == [ids[1], ids[3]]


def test_one_sealed_field_is_erased_and_the_rest_stays_checkable(ledger, tmp_path, cli):
    ids = act(ledger, "ann", "bob") + act(ledger, "ann", capability="mail.send")
    assert cli("erase", ledger, "--where", ANN, "--field", "customer.phone").returncode == 0
    assert holding("tel-ann", ledger) == [] != holding("ann@", ledger)
    assert outcome(ledger, policies=POLICIES) == ("verified", 4, ERASED)
    erase(ledger, ids[0], ids[2], fields=("customer.email",))
    assert holding("ann@", ledger) == []
    assert outcome(ledger) == ("verified", 3, UNCHECKED)
    assert outcome(ledger, policies=POLICIES)[0] == "incomplete"
    cli("prove", ledger, ids[0], "--openings", "-o", tmp_path / "one.tlog-proof")
    assert outcome(tmp_path / "one.tlog-proof") == ("verified", 4, ERASED)


def test_a_record_excuses_only_what_it_names(ledger):
    ids = act(ledger, "ann", "bob")
    erase(ledger, ids[0], fields=("customer.phone",))
    edit_lines(ledger, lambda lines: lines[0].pop("openings"))
    assert outcome(ledger)[::2] == ("incomplete", ERASED | {"OPENING_MISSING"})
    for _ in ids:
        edit_lines(ledger, lambda lines: lines.pop(0))
        assert outcome(ledger)[::2] == ("incomplete", {"ARGUMENTS_MISSING"})


def test_an_edited_removed_or_malformed_record_excuses_nothing(ledger):
    ids = act(ledger, "ann", "bob", "cy")
    erase(ledger, ids[0])
    record = max((ledger / "records").iterdir(), key=lambda file: int(file.stem))
    edit_lines(ledger, lambda lines: lines.pop(0))
    record.write_text(record.read_text().replace(f'"{ids[0]}"', f'"{ids[0]}","{ids[1]}"', 1))
    assert outcome(ledger)[::2] == ("failed", {"RECORD_INVALID", "ARGUMENTS_MISSING"})
    record.unlink()
    assert outcome(ledger)[::2] == ("incomplete", {"RECORD_MISSING", "ARGUMENTS_MISSING"})
    with Ledger(ledger) as writer:
        writer.append_record("erasure", {"receipts": ["all"], "fields": [], "reason": "x", "by": "x"})
    assert "RECORD_INVALID" in outcome(ledger)[2]


@pytest.mark.parametrize("others", [[], ["bob"]])
@pytest.mark.parametrize("fields", [(), ("customer.email",)])
def test_erasing_cannot_make_a_failed_check_of_policies_pass(ledger, tmp_path, cli, fields, others):
    staff = {"email": "ann@staff.test"}
    [receipt_id] = act(ledger, "ann", capability="mail.send", policies=POLICIES[1:], customer=staff)
    act(ledger, *others)
    (approved := tmp_path / "approved.json").write_text(json.dumps({"policies": POLICIES}))
    assert cli("verify", ledger, "--policies", approved).returncode == 1
    erase(ledger, receipt_id, fields=fields)
    cli("export", ledger, tmp_path / "out.zip", "--openings")
    assert [
        cli("verify", path, "--policies", approved).returncode for path in (ledger, tmp_path / "out.zip")
    ] == [3, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "either receipt ids or --where"),
        (["no-such-id"], "no action has the id no-such-id"),
        (["--where", "arguments.("], "not valid CEL"),
        (["--where", "arguments.amount"], "true or false"),
        (["--where", "true", "--field", "amount"], "amount of action"),
        (["--where", "true", "--field", "customer"], "was not sealed on its own"),
        (["--where", "true", "--reason", " "], "needs a reason"),
    ],
)
def test_a_request_that_cannot_be_met_changes_nothing(ledger, cli, options, message):
    act(ledger, "ann")
    before = [(ledger / name).read_bytes() for name in ("receipts.jsonl", "arguments.jsonl")]
    done = cli("erase", ledger, *options)
    assert done.returncode == 2 and message in done.stderr
    assert [(ledger / name).read_bytes() for name in ("receipts.jsonl", "arguments.jsonl")] == before


@pytest.mark.parametrize("fields", [(), ("customer.email",)])
def test_actions_that_run_wait_or_are_detached_do_not_bring_the_arguments_back(ledger, fields):
    with Boundary(ledger, POLICIES) as boundary:
        running = boundary.begin(describe(boundary, "shop.refund", "ann"))
        boundary.detach(boundary.judge(describe(boundary, "shop.refund", "ann")), "job")

        def wait():
            with pytest.raises(ActionBlocked):
                boundary.begin(describe(boundary, "k8s.deploy", "ann"))

        (thread := threading.Thread(target=wait)).start()
        waiting(1)
        assert erase(ledger, where=ANN, fields=fields).actions == 3
        assert os.listdir(Path(os.environ["XDG_STATE_HOME"], "agentboundary", "approvals")) == []
        thread.join()
        running.finish()
        with pytest.raises(ActionBlocked, match="erased"), boundary.resume("job"):
            pytest.fail("it ran without its arguments")
        assert holding("ann@", ledger) == []
    assert endings(ledger) == [
        ("blocked", "request-withdrawn"),
        ("success", None),
        ("blocked", "arguments-erased"),
    ]
    assert outcome(ledger)[::2] == ("verified", ERASED if fields else UNCHECKED)


@pytest.mark.parametrize("fields", [[], ["--field", "customer.email"]])
def test_archived_segments_are_erased_from_or_named(ledger, tmp_path, cli, fields):
    cold, ids = tmp_path / "cold", act(ledger, "ann", "bob", "cy", "dee")
    archive(cli, ledger, cold)
    act(ledger, "ann")
    first, second = sorted(cold.iterdir())
    untouched = second.read_bytes()
    assert outcome(ledger, cold, policies=POLICIES) == ("verified", 4, set())
    by_id = cli("erase", ledger, ids[0], *fields)
    assert by_id.returncode == 3 and first.name in by_id.stderr and second.name not in by_id.stderr
    elsewhere = cli("erase", ledger, "--where", ANN, "--archive", tmp_path / "other", *fields)
    assert elsewhere.returncode == 3 and first.name in elsewhere.stderr and second.name in elsewhere.stderr
    assert holding("ann@", ledger, cold) == [first.name]
    assert cli("erase", ledger, "--where", ANN, "--archive", cold, *fields).returncode == 0
    assert holding("ann@", ledger, cold) == [] and second.read_bytes() == untouched
    assert outcome(ledger, cold)[::2] == ("verified", ERASED if fields else UNCHECKED)
    assert cli("verify", first, "--part").returncode == 0


def test_a_ledger_of_format_1_is_erased_from(tmp_path, cli):
    ledger = shutil.copytree(SAMPLES / "ledger", tmp_path / "ledger")
    assert cli("erase", ledger, "--where", "true", "--key-file", FORMAT_1_KEY).returncode == 0
    report = verify(ledger, keys=[KEY], since=SAMPLES / "earlier-checkpoint")
    assert (report.verdict, report.counts["ARGUMENTS_ERASED"], lines_of(ledger)) == ("verified", 4, [])


@pytest.mark.parametrize("fault", [die, no_space])
def test_a_stop_at_any_step_leaves_it_verified_and_the_next_run_goes_on(tmp_path, cli, fault):
    start = tmp_path / "start"
    act(start / "ledger", "ann", "bob")
    archive(cli, start / "ledger", start / "cold")
    act(start / "ledger", "cy", "ann", "dee")
    for step in count(1):
        shutil.copytree(start, tmp_path / f"{step}")
        ledger, cold = tmp_path / f"{step}" / "ledger", tmp_path / f"{step}" / "cold"

        def run(step=step, ledger=ledger, cold=cold):
            steps = at_write_step(setattr, step, fault)
            try:
                erase(ledger, where=ANN, cold=cold)
            except (AgentBoundaryError, OSError):
                os._exit(9)
            os._exit(9 if len(steps) >= step else 0)

        status = exit_code(fork(run))
        assert status in (0, 9, -9)
        assert outcome(ledger)[0] != "failed", step
        act(ledger, "eve")
        assert outcome(ledger, *cold.glob("*.zip"))[0] == "verified", step
        assert erase(ledger, where=ANN, cold=cold).unreached == []
        assert holding("ann@", ledger, cold) == [], step
        report = verify([ledger, cold], jobs=1)
        assert (report.verdict, report.counts) == ("verified", dict.fromkeys(UNCHECKED, 2)), step
        if status == 0:
            break
    assert step > 20


def test_other_writers_lose_nothing_meanwhile(ledger, monkeypatch):
    monkeypatch.setattr(erasure, "_IDS_PER_RECORD", 3)
    act(ledger, *["ann"] * 7)
    writers = [fork(lambda: act(ledger, *["bob", "ann"] * 60)) for _ in range(2)]
    for _ in range(8):
        erase(ledger, where=ANN)
    assert list(map(exit_code, writers)) == [0, 0]
    erase(ledger, where=ANN)
    assert holding("ann@", ledger) == []
    assert (len(receipts_in(ledger)), len(lines_of(ledger))) == (247, 120)
    report = verify(ledger, jobs=2)
    assert (report.verdict, report.counts) == ("verified", dict.fromkeys(UNCHECKED, 127))
