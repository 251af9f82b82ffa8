"""Signing at the terminal, with the real `ssh-keygen` and `ssh-agent`."""

import json
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from msgspec.structs import asdict, replace

from agentboundary import ActionBlocked, Boundary, InputError, compute_arguments_hash, verify
from agentboundary.locations import state_directory
from agentboundary.receipt.approvals import VOTES
from agentboundary.runtime.waiting_room import WaitingRoom
from tests.ledger.support import assert_verified, endings
from tests.report.pages import contents_of
from tests.runtime.approvers import (
    AGENT,
    ANA,
    BEN,
    deny_waiting,
    key_file,
    refund,
    refunds,
    signed_by,
    waiting_id,
    waiting_request,
)


@pytest.fixture
def start(tmp_path):
    """Starts a refund that waits for the terminal. Returns the call and its id."""

    def started(actor=AGENT, **more):
        boundary = stack.enter_context(Boundary(tmp_path / "ledger", refunds(**more), actor=actor))
        return stack.enter_context(ThreadPoolExecutor()).submit(refund, boundary), waiting_id()

    with ExitStack() as stack:
        yield started
        for listing in WaitingRoom().waiting():
            deny_waiting(listing["id"])
    assert_verified(tmp_path / "ledger")


@pytest.fixture
def ssh_agent(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        monkeypatch.setenv("SSH_AUTH_SOCK", socket := f"{folder}/agent")
        with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
            agent.stdout.readline()
            yield
            agent.terminate()


def test_two_people_sign_one_with_a_file_and_one_through_the_agent(start, cli, ssh_agent, tmp_path):
    call, request_id = start(approvals_required=2)

    def approve(*options, reply="y\n"):
        return cli("approvals", "approve", request_id, *options, input=reply)

    for options, reply, complaint in [
        (("--as", ANA), "y\n", "Sign with --key"),
        (("--as", ANA, "--key", key_file(BEN)), "y\n", "signed by another, SHA256:"),
        (("--as", ANA, "--key", key_file(ANA)), "n\n", "nothing was signed"),
        (("--as", ANA, "--key", key_file(ANA)), "", "Aborted"),
        (("--as", ANA, "--key", tmp_path / "missing"), "y\n", "could not sign"),
    ]:
        done = approve(*options, reply=reply)
        assert done.returncode and complaint in done.stderr
    assert "0 of 2" in cli("approvals", "list").stdout

    first = approve("--as", ANA, "--key", key_file(ANA), "--note", "parcel lost")
    assert "waits for 1 more approval" in first.stdout
    shown = (
        request_id,
        "pay.refund",
        AGENT,
        "pay.example (prod)",
        "95000",
        "parcel lost",
        "approve, as user:ana",
    )
    assert all(text in first.stderr for text in (*shown, waiting_request(request_id).origin))
    assert f"1 of 2: {ANA} (signed)" in cli("approvals", "list").stdout
    assert "has already approved" in approve("--as", ANA, "--key", key_file(ANA)).stderr
    assert not call.done()

    subprocess.run(["ssh-add", "-q", key_file(BEN)], check=True)
    public_half = shutil.copy(f"{key_file(BEN)}.pub", tmp_path / "ben.pub")
    assert approve("--as", BEN, "--key", public_half, "--yes", reply="").returncode == 0
    assert call.result(60) == {"cents": 95000}
    assert f"signed approval: {ANA}; signed approval: {BEN}" in cli("log", tmp_path / "ledger").stdout


def test_signing_on_another_machine(start, cli, tmp_path):
    call, request_id = start()
    (waiting := tmp_path / "waiting.json").write_text(cli("approvals", "list", "--json").stdout)
    elsewhere = os.environ | {"XDG_CONFIG_HOME": f"{tmp_path}/far", "XDG_STATE_HOME": f"{tmp_path}/far"}
    command = (
        "approvals",
        "approve",
        request_id,
        "--as",
        ANA,
        "--key",
        key_file(ANA),
        "--yes",
        "--from",
        waiting,
    )
    text = cli(*command, env=elsewhere).stdout
    assert not (tmp_path / "far").exists()

    answer = tmp_path / "answer.json"
    for edited, complaint in [
        (text.replace(ANA, BEN), "signature of user:ben is wrong"),
        (text.replace('"approve"', '"refuse"'), "signature of user:ana is wrong"),
        (json.dumps(json.loads(text) | {"ledger": "other"}), "not for the action"),
        (json.dumps(json.loads(text) | {VOTES: [{}]}), "not an answer"),
        ("[]", "this is not what"),
        (text[:-9], "answer.json"),
    ]:
        answer.write_text(edited)
        done = cli("approvals", "submit", answer)
        assert (done.returncode, complaint in done.stderr, call.done()) == (2, True, False), done.stderr
    answer.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert cli("approvals", "submit", answer).returncode == 0
    assert call.result(60)

    waiting.write_text(waiting.read_text().replace("95000", "5"))
    done = cli(*command)
    assert (done.returncode, done.stdout, "shows other arguments" in done.stderr) == (2, "", True)


@pytest.mark.parametrize("is_signed", [True, False])
def test_one_refusal_ends_the_wait_and_is_never_listed_as_an_approval(start, cli, tmp_path, is_signed):
    call, request_id = start(approvals_required=2)
    request = waiting_request(request_id)
    WaitingRoom().answer(request, signed_by(request, ANA))
    signing = ("--key", key_file(BEN), "--yes") if is_signed else ()
    assert (
        cli("approvals", "deny", request_id, "--as", BEN, "--reason", "paid twice", *signing).returncode == 0
    )
    with pytest.raises(ActionBlocked, match="paid twice"):
        call.result(60)

    ledger, words = tmp_path / "ledger", f"{'signed' if is_signed else 'claimed'} refusal: {BEN}"
    assert words in cli("log", ledger).stdout
    row = dict(
        zip(
            *(line.split(",") for line in cli("log", ledger, "--format", "csv").stdout.splitlines()),
            strict=True,
        )
    )
    assert (row["approver"], row["answers"], row["note"]) == ("", words, "paid twice")
    output = cli("verify", ledger, "--html", tmp_path / "report.html").stdout
    [shown] = contents_of(tmp_path / "report.html").rows
    assert "Refusals: 1" in output and "Approvals" not in output
    assert shown["approvers"] == []
    assert shown["answer"] == f"Refused ({'signed' if is_signed else 'not signed'}) by {BEN}"


def test_the_actor_cannot_approve_and_the_action_goes_on_waiting(start):
    call, request_id = start(actor=ANA, self_approval=False)
    request = waiting_request(request_id)
    with pytest.raises(InputError, match="their own action"):
        WaitingRoom().answer(request, signed_by(request, ANA))
    WaitingRoom().answer(request, signed_by(request, BEN))
    assert call.result(60)


def test_an_approval_that_expired_while_it_waited_is_asked_for_again(start):
    call, request_id = start(approvals_required=2, approval_max_age_seconds=600)
    request = waiting_request(request_id)
    earlier = replace(request, clock=lambda: datetime.now(UTC) - timedelta(hours=1))
    assert WaitingRoom().answer(earlier, signed_by(earlier, ANA)) == 1
    assert WaitingRoom().answer(request, signed_by(request, BEN)) == 1
    assert WaitingRoom().answer(request, signed_by(request, ANA)) == 0
    assert call.result(60)


def rewrite(name, members):
    """Writes to the waiting room as an agent can that has a shell and the ledger's key."""
    Path(state_directory(), "approvals", name).write_bytes(WaitingRoom()._signed(name, members))


def test_the_ledgers_key_is_not_enough_to_approve(start, tmp_path):
    call, request_id = start()
    request = waiting_request(request_id)
    rewrite(f"{request_id}.answer", asdict(request.approve(ANA)))
    assert isinstance(call.exception(60), ActionBlocked)
    assert endings(tmp_path / "ledger") == [("blocked", "approval-unsigned")]


def test_the_ledgers_key_is_not_enough_to_get_something_else_signed(start, tmp_path):
    call, request_id = start()
    real, name = WaitingRoom().listing(request_id), f"{request_id}.request"
    request = waiting_request(request_id)
    rewrite(name, real | {"arguments": {"cents": 5}})
    assert WaitingRoom().waiting() == []

    rewrite(name, real | {"arguments": {"cents": 5}, "arguments_hash": compute_arguments_hash({"cents": 5})})
    with pytest.raises(InputError, match="changed after it was shown"):
        WaitingRoom().answer(request, signed_by(request, ANA))
    harmless = waiting_request(request_id)
    WaitingRoom().answer(harmless, signed_by(harmless, ANA))
    assert isinstance(call.exception(60), ActionBlocked)
    assert endings(tmp_path / "ledger") == [("blocked", "approval-bad-signature")]
    assert verify(tmp_path / "ledger").approvals == (0, 0, 0)
