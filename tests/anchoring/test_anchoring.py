"""Getting anchors: the `anchor` command, and writers that do so on a schedule."""

import json
import math
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from base64 import b64decode
from pathlib import Path

import pytest
from rfc3161_client import decode_timestamp_response

from agentboundary import Boundary, verify
from agentboundary._io.posting import ServiceError
from agentboundary.anchoring import client, schedule
from agentboundary.anchoring.services import AnchorService
from agentboundary.errors import InputError
from agentboundary.ledger.keys import load_or_create_key
from agentboundary.tlog.cosignatures import Cosigner
from agentboundary.tlog.notes import Note, VerifierKey
from agentboundary.tlog.signing import SigningKey
from agentboundary.tlog.timestamps import request_timestamp
from tests.anchoring.support import Authority, anchor, anchors_in, answering, running_witness
from tests.ledger.support import POLICIES, fill, refund
from tests.server.support import Server, codebase_with, started


def fixed(ledger, **trust):
    return verify(ledger, jobs=1, **trust).to_json()["ledgers"][0]["anchors"]["receipts"]


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def closed_port():
    """The URL of a port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def test_the_command_anchors_without_the_private_key(ledger, witness, authority, cli, monkeypatch, tmp_path):
    key = str(load_or_create_key().verifier)
    for expected in (3, 303):
        with monkeypatch.context() as other_user:
            other_user.setenv("XDG_CONFIG_HOME", str(tmp_path / "nobody"))
            done = cli(
                "anchor", ledger, "--witness", f"{witness.url}/#{witness.key}", "--timestamp", authority.url
            )
        assert (done.returncode, done.stderr) == (0, "")
        assert fixed(ledger, keys=key, witnesses=witness.key) == expected
        assert fixed(ledger, keys=key, time_authorities=authority.root) == expected
        fill(ledger, 300 if expected == 3 else 0)
    assert not (tmp_path / "nobody").exists()
    assert {content_type for _, content_type, _ in authority.requests} == {"application/timestamp-query"}


@pytest.mark.parametrize("sends_root", [False, True])
def test_openssl_agrees_about_a_stamp_even_with_unsorted_certificates(ledger, tmp_path, sends_root):
    with (authority := Authority(tmp_path / "authority", sends_root=sends_root)).running() as server:
        anchor(ledger, server)
    (kept,) = anchors_in(ledger)
    (tmp_path / "note").write_text(kept["checkpoint"])
    (tmp_path / "token").write_bytes(token := b64decode(kept["timestamp"]))
    command = ["openssl", "ts", "-verify", "-data", "note", "-in", "token", "-CAfile", authority.root]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert fixed(ledger, time_authorities=authority.root) == 3
    if sends_root:
        with pytest.raises(ValueError, match="InvalidSetOrdering"):
            decode_timestamp_response(token)


def test_it_catches_up_with_a_witness_whose_size_it_forgot(ledger, witness):
    anchor(ledger, witness)
    shutil.rmtree(ledger / "anchors")
    fill(ledger, 2)
    anchor(ledger, witness)
    assert fixed(ledger, witnesses=witness.key) == 5


def test_a_fork_is_refused_and_the_witness_is_told(ledger, witness, tmp_path):
    shutil.copytree(ledger, fork := tmp_path / "fork")
    fill(ledger, 1)
    anchor(ledger, witness)
    for _ in range(2):  # at the same size, then at a greater one
        fill(fork, 1)
        with pytest.raises(client.HistoryRefused, match="another history"):
            anchor(fork, witness)
    assert len(witness.notices) == 2


def test_a_ledger_of_format_1_is_followed_through_its_upgrade(tmp_path):
    sample = Path(__file__).parents[1] / "ledger/format-1"
    shutil.copytree(sample / "ledger", ledger := tmp_path / "ledger")
    key = json.loads((ledger / "ledger.json").read_text())["key"]
    shutil.copy(next(sample.glob("*key")), key_file := tmp_path / "key")
    key_file.chmod(0o600)
    with running_witness(tmp_path / "witness", key) as witness:
        anchor(ledger, witness)
        Boundary(ledger, key_file=key_file).close()
        anchor(ledger, witness)
    assert [len(kept["checkpoint"].split("\n")) for kept in anchors_in(ledger)] == [7, 6]
    report = verify(ledger, keys=key, witnesses=witness.key, witnessed=witness.data, anchored_within=math.inf)
    assert report.verdict == "verified", report.findings


def test_a_failing_service_leaves_a_gap_and_stops_no_other(ledger, witness, closed_port, cli):
    done = cli("anchor", ledger, "--timestamp", f"{closed_port}/tsa?token=secret", "--witness", witness.url)
    assert (done.returncode, "Connection refused" in done.stderr) == (3, True)
    shown = cli("verify", ledger, "--witness", witness.key).stdout
    assert "all 3 receipts" in shown and f"{closed_port}/tsa: it could not be reached" in shown
    assert "secret" not in done.stderr + shown + str(anchors_in(ledger))


def test_it_prints_what_a_witness_needs(ledger, tmp_path, cli):
    done = cli("anchor", ledger, "--registration")
    members = dict(line.strip().split(": ") for line in done.stdout.splitlines()[1:3])
    note, key = Note.parse((ledger / "checkpoint").read_bytes()), VerifierKey.parse(members["key"])
    assert members["origin"] == key.name == note.text.split()[0] and note.is_signed_by(key)
    with running_witness(tmp_path / "other", SigningKey(bytes(32)).verifier) as stranger:
        refused = cli("anchor", ledger, "--witness", stranger.url)
    assert (refused.returncode, done.stdout in refused.stderr) == (3, True)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
@pytest.mark.parametrize("kind", ["witness", "timestamp"])
def test_no_redirect_is_followed(ledger, status, kind):
    with (
        answering(lambda _: (200, {}, b"")) as other,
        answering(lambda _: (status, {"Location": other.url}, b"")) as server,
        pytest.raises(ServiceError, match="redirect"),
    ):
        client.anchor(ledger, AnchorService.parse(kind, server.url))
    assert (len(server.requests), other.requests) == (1, [])


STRANGER = Cosigner("w", bytes(32))
SIZE = {"Content-Type": "text/x.tlog.size"}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, {}, b""), "no signature lines"),
        ((200, {}, b"<html>"), "not a cosignature"),
        ((200, {}, "\n— w AAAAAAAA\n— w AAAAAAAA\n".encode()), "not a cosignature"),
        ((200, {}, "— other AAAAAAAA\n".encode()), "w did not sign it"),
        ((200, {}, STRANGER.cosign(Note("other\n", []), 1).encode() + b"\n"), "is wrong"),
        ((200, {}, bytes(70_000)), "is over"),
        ((409, SIZE, b"99\n"), "rolled back"),
        ((409, SIZE, b"4\n"), "another history"),
        ((409, {}, b"2\n"), "another history"),
        ((429, {}, b"slow \x1b[2J down"), r"429: slow \\x1b"),
    ],
)
def test_a_wrong_answer_from_a_witness_is_not_kept(ledger, answer, cause):
    with answering(lambda _: answer) as server, pytest.raises(ServiceError, match=cause):
        client.anchor(ledger, AnchorService.parse("witness", f"{server.url}#{STRANGER.key}"))
    assert not (ledger / "anchors").exists()


def test_a_wrong_answer_from_an_authority_is_not_kept(ledger, authority):
    note = (ledger / "checkpoint").read_bytes()
    for body, cause in [
        (b"<html>", "not an RFC 3161 time stamp"),
        (authority.reply(b"no request"), "the authority refused"),
        (authority.reply(request_timestamp(b"other").as_bytes()), "not of this checkpoint"),
        (authority.reply(request_timestamp(note).as_bytes()), "nonce"),
    ]:
        with (
            answering(lambda _, body=body: (200, {}, body)) as server,
            pytest.raises(ServiceError, match=cause),
        ):
            anchor(ledger, server)
    assert not (ledger / "anchors").exists()


@pytest.mark.parametrize(
    "url", ["", "example.com", "file:///x", "http://", "http://h:x", "http://u:p@h", "http://h/a b"]
)
def test_a_bad_url_is_refused_before_anything_is_made(tmp_path, url):
    with pytest.raises(InputError, match="URL"):
        Boundary(tmp_path / "ledger", witnesses=[url])
    assert not (tmp_path / "ledger").exists()


def test_nothing_is_loaded_or_contacted_unless_it_is_named(tmp_path, ledger, cli):
    program = (
        "import sys; sys.addaudithook(lambda event, _: event.startswith('socket.') and sys.exit(event))\n"
        "from agentboundary import Boundary, verify; Boundary(sys.argv[1]).close(); verify(sys.argv[1])\n"
        "assert not {'urllib.request', 'rfc3161_client'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, ledger], check=True)
    assert cli("anchor", ledger).returncode == 2
    with pytest.raises(InputError, match="needs a witness"):
        Boundary(ledger, anchor_every=5)


def test_a_boundary_anchors_as_it_grows_and_when_it_closes(ledger, witness, authority):
    with Boundary(ledger, POLICIES, witnesses=witness.url, anchor_every=0.01) as boundary:
        refund(boundary)
        eventually(lambda: fixed(ledger, witnesses=witness.key) == 4)
    sizes = [kept["checkpoint"].split()[1] for kept in anchors_in(ledger)]
    assert len(sizes) == len(set(sizes))
    with Boundary(ledger, POLICIES, timestamps=[authority.url], anchor_every=86400) as boundary:
        eventually(lambda: fixed(ledger, time_authorities=authority.root) == 4)
        refund(boundary)
    eventually(lambda: fixed(ledger, time_authorities=authority.root) == 5)


def test_a_service_that_hangs_holds_up_no_action_and_no_other_service(ledger, witness, monkeypatch):
    monkeypatch.setattr(schedule, "CLOSING_SECONDS", 0.05)
    monkeypatch.setattr(client, "MOST_SECONDS", 0.05)
    released = threading.Event()
    with answering(lambda _: released.wait() and (500, {}, b"")) as stuck:
        try:
            with Boundary(
                ledger, POLICIES, witnesses=[stuck.url, witness.url], anchor_every=0.01
            ) as boundary:
                eventually(lambda: stuck.requests)
                refund(boundary)
                eventually(lambda: fixed(ledger, witnesses=witness.key) == 4)
            (result,) = client.anchor_with_all(ledger, [AnchorService.parse("witness", stuck.url)]).values()
            assert "did not answer" in str(result)
        finally:
            released.set()


def test_an_outage_is_noted_once_and_then_made_good(ledger, authority, caplog):
    is_up = threading.Event()
    with (
        answering(
            lambda query: (200, {}, authority.reply(query)) if is_up.is_set() else (503, {}, b"")
        ) as server,
        Boundary(ledger, POLICIES, timestamps=server.url, anchor_every=0.01),
    ):
        eventually(lambda: len(server.requests) > 3)
        is_up.set()
        eventually(lambda: fixed(ledger, time_authorities=authority.root) == 3)
    assert [kept.get("failure") for kept in anchors_in(ledger)] == ["it answered 503", None]
    assert caplog.text.count("was not anchored") == 1


def test_the_command_can_watch_a_folder_of_ledgers(tmp_path, witness):
    (folder := tmp_path / "ledgers").mkdir()
    command = [
        sys.executable,
        "-m",
        "agentboundary",
        "anchor",
        folder,
        "--witness",
        witness.url,
        "--every",
        "0.02",
    ]
    with subprocess.Popen(command) as process:
        try:
            for name in "ab":
                fill(folder / name, 2)
                eventually(lambda name=name: fixed(folder / name, witnesses=witness.key) == 2)
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0


def test_the_mcp_proxy_anchors_its_calls(tmp_path, witness, cli):
    server = (
        "import json; print(json.dumps({'jsonrpc': '2.0', 'id': json.loads(input())['id'], 'result': {}}))"
    )
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "look", "arguments": {}}}
    options = ["--observe", "--ledger", tmp_path / "mcp", "--witness", witness.url]
    done = cli("mcp", *options, "--", sys.executable, "-c", server, input=json.dumps(call) + "\n")
    assert (done.returncode, fixed(tmp_path / "mcp", witnesses=witness.key)) == (0, 1)


def test_a_sandbox_run_anchors_its_receipts(tmp_path, witness, cli):
    (project := tmp_path / "project").mkdir()
    options = ["--dir", project, "--ledger", tmp_path / "run", "--witness", witness.url]
    assert cli("sandbox", "run", *options, "--", "true").returncode == 0
    report = verify(tmp_path / "run", witnesses=witness.key)
    assert (report.verdict, report.receipts > 0) == ("verified", True)


def test_the_server_anchors_its_sandboxes_ledgers(authority):
    with Server("--timestamp", authority.url, "--anchor-every", "0.05") as server, server.client() as caller:
        caller.exec(sandbox := started(caller, codebase_with(caller, {})), "true")
        trust = {"keys": server.key, "time_authorities": authority.root}
        eventually(lambda: (report := verify(server.data / "ledgers" / sandbox, **trust)) and report.receipts)
