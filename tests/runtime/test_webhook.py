"""The webhook, checked with the Standard Webhooks project's own library."""

import json
import re
import subprocess
import sys
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from agentboundary import Boundary, InputError
from agentboundary.runtime import webhook

from .approvers import ANA, approve_waiting, refund, refunds
from .submitting import MovedClock, action, endings, pending, wait_for

SECRET = "whsec_" + b64encode(bytes(range(32))).decode()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
        self.server.may_answer.wait()
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def chat(monkeypatch):
    monkeypatch.setenv("AGENTBOUNDARY_WEBHOOK_SECRET", SECRET)
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.posts, server.statuses, server.may_answer = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/hooks/credential"
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.may_answer.set()
        server.shutdown()


def messages(chat):
    return [Webhook(SECRET).verify(*post) for post in chat.posts]


def message_ids(chat):
    return {headers["Webhook-Id"] for _, headers in chat.posts}


def test_one_signed_message_with_plain_text_and_nothing_private(tmp_path, chat):
    actor = "<!channel> @here *hi* [a](https://b.example)\n`c` &amp; \u202e"
    with Boundary(tmp_path, refunds({ANA: []}), webhook=chat.url) as boundary:
        arguments = {"email": "hush@example.com", "password": "hush-hunter2", "note": "hush"}
        proposed = boundary.describe(
            "pay.refund", arguments, system="pay.example", actor=actor, resource_id="hush", private=["email"]
        )
        waiting = pending(boundary, "hush", proposed)
        pending(boundary, "hush", proposed)
    [message], [(body, headers)] = messages(chat), chat.posts
    assert (message["type"], message["data"]["id"]) == ("approval.requested", waiting.receipt_id)
    assert (message["data"]["actor"], message["data"]["approvers"]) == (actor, [ANA])
    assert b"hush" not in body
    assert f"pay.refund on pay.example. It needs 1 approval by {waiting.expires_at[:10]}" in message["text"]
    assert message["text"].isprintable() and not re.search(r"[<>@*\[\]`&/\\]", message["text"])
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(body.replace(b"pay.refund", b"pay.others"), headers)


def test_it_is_tried_again_under_one_id_and_its_url_is_never_shown(tmp_path, chat, monkeypatch, capsys):
    monkeypatch.setattr(webhook, "RETRY_SECONDS", (0, 0, 0))
    chat.statuses += [500, 302]
    with Boundary(tmp_path, refunds({}), webhook=chat.url) as boundary:
        pending(boundary)
        wait_for(lambda: len(chat.posts) == 3)
    assert (len(messages(chat)), len(message_ids(chat))) == (3, 1)
    notices = capsys.readouterr().err
    assert "it answered 500" in notices and "credential" not in notices


def test_a_receiver_that_hangs_holds_up_no_action_and_a_blocking_wait_is_announced(tmp_path, chat):
    chat.may_answer.clear()
    with Boundary(tmp_path, refunds({}), webhook=chat.url) as boundary, ThreadPoolExecutor() as pool:
        call = pool.submit(refund, boundary)
        wait_for(lambda: chat.posts)
        approve_waiting(messages(chat)[0]["data"]["id"], ANA)
        assert call.result() == {"cents": 95000}
        boundary.answer("call-1", pending(boundary).request.approve(ANA))
        with boundary.submit(action(boundary), "call-1"):
            assert len(chat.posts) == 1
        chat.may_answer.set()
    assert endings(tmp_path) == [("success", None)] * 2


PROGRAM = """
import json, sys
from agentboundary import ApprovalPending, Boundary
boundary = Boundary(sys.argv[1], json.loads(sys.argv[2]), webhook=sys.argv[3])
try:
    boundary.submit(boundary.describe("pay.refund", {}, system="pay.example"), sys.argv[4])
except ApprovalPending:
    sys.stdin.read()
"""


def test_a_message_outlives_its_process_and_is_not_repeated_once_taken(tmp_path, chat):
    command = [sys.executable, "-c", PROGRAM, tmp_path, json.dumps(refunds({})), chat.url]
    subprocess.run([*command, "ends without closing"], input="", check=True)
    assert len(chat.posts) == 1
    chat.may_answer.clear()
    with subprocess.Popen([*command, "is killed"], stdin=subprocess.PIPE) as process:
        wait_for(lambda: len(chat.posts) == 2)
        process.kill()
    chat.may_answer.set()
    for days in (0, 1, 2.5):
        Boundary(tmp_path, webhook=chat.url, clock=MovedClock(days)).close()
    assert (len(messages(chat)), len(message_ids(chat))) == (3, 2)


def test_the_installed_hook_announces_its_wait(tmp_path, chat, cli, monkeypatch):
    monkeypatch.delenv("AGENTBOUNDARY_WEBHOOK_SECRET")
    (secret := tmp_path / "secret").write_text(SECRET)
    (policies := tmp_path / "policies.json").write_text(
        json.dumps({"policies": refunds({ANA: []}, capabilities=["*"])})
    )
    options = "--policies", policies, "--webhook", chat.url, "--webhook-secret-file", secret
    settings = json.loads(cli("hook", "claude-code", *options, "--print-settings").stdout)
    command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": "s",
        "tool_use_id": "toolu_1",
        "cwd": str(tmp_path),
    }
    event |= {"tool_name": "Bash", "tool_input": {"command": "make"}}
    with ThreadPoolExecutor() as pool:
        call = pool.submit(subprocess.run, command, shell=True, input=json.dumps(event), text=True)
        wait_for(lambda: chat.posts or call.done())
        approve_waiting(messages(chat)[0]["data"]["id"], ANA)
        assert call.result().returncode == 0


def test_a_bad_url_or_secret_is_refused_at_the_start(tmp_path, chat, monkeypatch):
    for url in ("", "chat/credential", "file:///credential", "http://me:credential@127.0.0.1/"):
        with pytest.raises(InputError, match="the webhook is not") as raised:
            Boundary(tmp_path / "ledger", webhook=url)
        assert "credential" not in str(raised.value)
    monkeypatch.delenv("AGENTBOUNDARY_WEBHOOK_SECRET")
    for secret in (None, "whsec_c2hvcnQ=", "é" * 64, "correct horse battery staple, and some more words!"):
        with pytest.raises(InputError, match="a webhook needs a secret"):
            Boundary(tmp_path / "ledger", webhook=chat.url, webhook_secret=secret)
    (saved := tmp_path / "secret").write_text(f"\ufeff{SECRET}\r\n")
    with Boundary(tmp_path / "ledger", refunds({}), webhook=chat.url, webhook_secret=saved) as boundary:
        pending(boundary)
    assert len(messages(chat)) == 1
