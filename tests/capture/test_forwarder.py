"""The installed command: the forwarder, and the resident helper behind it."""

import json
import os
import signal
import socket
import subprocess
import sys
from functools import partial

import psutil
import pytest

from agentboundary.capture.hooks.settings import FORWARDER
from agentboundary.locations import state_directory
from tests.capture.evidence import receipts, story, waiting, write_policies
from tests.server.recorder.support import CLIENTS, Recorder
from tests.server.support import wait_until


def helpers(ledger):
    found = psutil.process_iter(["cmdline", "status"])
    return [
        one for one in found if str(ledger) in (one.info["cmdline"] or ()) and one.info["status"] != "zombie"
    ]


def start_hook(printed, name, call="t", tool="Bash"):
    command = json.loads(printed)["hooks"][name][0]["hooks"][0]["command"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    hook = subprocess.Popen(["sh", "-c", command], text=True, start_new_session=True, **pipes)
    event = {"hook_event_name": name, "session_id": "s", "tool_name": tool, "tool_input": {}}
    with hook.stdin:
        json.dump(event | {"tool_use_id": call}, hook.stdin)
    hook.stdin = None
    return hook


def test_the_helper_follows_the_policies_survives_a_kill_and_ends_with_the_session(cli, tmp_path):
    ledger, policies = tmp_path / "ledger", write_policies(tmp_path, ("allow", "*"))
    printed = cli("hook", "codex", "--print-settings", "--policies", policies, "--ledger", ledger).stdout

    start = partial(start_hook, printed)

    assert start("PreToolUse", "first").communicate() == ("", "")
    [helper] = helpers(ledger)
    [address] = (state_directory() / "hooks").iterdir()
    assert [place.stat().st_mode & 0o777 for place in (address.parent, address)] == [0o700, 0o600]
    assert cli("key", "rotate").returncode == 0
    write_policies(tmp_path, ("deny", "*", {"version": "2"}))
    assert "version 2 says deny" in start("PreToolUse").communicate()[0]
    assert "agentboundary.ledger.key" in (ledger / "receipts.jsonl").read_text()

    write_policies(tmp_path, ("require-approval", "*", {"version": "3"}))
    with start("PreToolUse") as abandoned:
        waiting()
        os.killpg(abandoned.pid, signal.SIGKILL)
    wait_until(lambda: len(receipts(ledger)) == 2)

    helper.kill()
    wait_until(lambda: not helpers(ledger))
    assert start("Stop").communicate() == ("", "")
    assert helpers(ledger)
    assert start("SessionEnd").communicate() == ("", "")
    wait_until(lambda: not helpers(ledger))
    assert [row[3] for row in story(ledger)] == ["policy-denied", "cancelled", "outcome-unknown"]
    assert list((state_directory() / "hooks").iterdir()) == []


def test_a_helper_keeps_tls_ready_for_a_recorder(cli, tmp_path, monkeypatch):
    cert, key, trusted = tmp_path / "cert.pem", tmp_path / "key.pem", tmp_path / "trusted.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    for place in (trusted, cert):
        subprocess.run(
            [*make.split(), "subjectAltName=IP:127.0.0.1", "-out", place, "-keyout", key], check=True
        )
    stranger = trusted.read_bytes()
    trusted.write_bytes(cert.read_bytes())
    monkeypatch.setenv("AGENTBOUNDARY_CA_FILE", str(trusted))
    monkeypatch.setenv("AGENTBOUNDARY_TOKEN", CLIENTS["agent:other"])
    policies = write_policies(tmp_path, ("allow", "codex.bash"), ("require-approval", "*")).read_text()
    with Recorder(policies=policies, http=0, tls_cert=str(cert), tls_key=str(key)) as recorder:
        url = recorder.log.split("Recorder on ")[2].split()[0]
        start = partial(start_hook, cli("hook", "codex", "--print-settings", "--recorder", url).stdout)
        assert start("PreToolUse").communicate() == ("", "")
        assert helpers(url)
        with start("PreToolUse", "held", "other") as abandoned:
            wait_until(recorder.approvals().waiting)
            os.killpg(abandoned.pid, signal.SIGKILL)
        wait_until(recorder.receipts)

        trusted.write_bytes(stranger)
        assert "CERTIFICATE_VERIFY_FAILED" in start("PreToolUse", "later").communicate()[1]
        trusted.write_bytes(cert.read_bytes())
        assert start("SessionEnd").communicate() == ("", "")
        wait_until(lambda: not helpers(url))
        assert [one["execution"]["error_code"] for one in recorder.receipts()] == [
            "cancelled",
            "outcome-unknown",
        ]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", 0),
        (b"", 2),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 90\r\n\r\n", 2),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\n<html>", 2),
        (b"HTTP/1.1 401 No\r\nContent-Length: 2\r\n\r\n{}", 2),
        (b"HTTP/1.1 503 No\r\nContent-Length: 0\r\n\r\n", 2),
    ],
)
def test_anything_but_a_whole_answer_blocks_with_words(reply, status):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/base/"
        command = [sys.executable, "-I", "-S", FORWARDER, "gemini", "60", "to", url]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as hook:
            with server.accept()[0] as connection:
                assert connection.recv(9999).startswith(b"POST /base/v1/hooks/gemini ")
                connection.sendall(reply)
            assert hook.stderr.read().startswith(b"agentboundary hook: ") == bool(status)
    assert hook.returncode == status
