"""Asking about a host that is not on the list."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agentboundary.sandbox import InvalidConfigurationError
from agentboundary.sandbox.network.hosts import Authority, may_be_asked
from agentboundary.sandbox.network.questions import RememberedHosts
from tests.sandbox.network.support import connections
from tests.sandbox.support import eventually, receipts

COMMAND = [sys.executable, "-m", "agentboundary"]


def test_a_yes_is_recorded_and_remembered_for_that_project(open_sandbox, provider, resolver, tmp_path):
    port, asked = provider().port, []

    def approver(request):
        asked.append((request.arguments["host"], list(resolver)))
        return request.refuse() if "other" in request.arguments["host"] else request.approve("ada")

    fetch = f"curl -s -Z --parallel-immediate http://files.test:{port}/[1-3]"
    sandbox = open_sandbox(ask_hosts=approver)
    assert "not on the allow-list" in sandbox.run("curl -s http://other.test/ http://other.test/").stdout
    assert sandbox.run(fetch).stdout == "hello\n" * 3
    assert asked[:2] == [("other.test", []), ("files.test", [])]  # nothing is looked up before a yes
    assert connections(sandbox, "net.allow") == [
        ("other.test:80", "require-approval", "blocked"),
        (f"files.test:{port}", "require-approval", "success"),
        (f"127.0.0.1:{port}", "require-approval", "success"),
    ]
    assert receipts(sandbox.ledger, "net.allow")[1][0]["approval"]["approver"]["id"] == "ada"
    assert [decision for _, decision, _ in connections(sandbox)] == ["deny"] * 2 + ["allow"] * 3

    assert open_sandbox(ask_hosts=approver).run(f"{fetch} --noproxy '*'").stdout == "hello\n" * 3
    assert len(asked) == 3
    assert "hello" not in open_sandbox(allow_hosts=["a.test"]).run(fetch).stdout
    (tmp_path / "another").mkdir()
    another = open_sandbox(path=tmp_path / "another", ask_hosts=lambda request: request.refuse())
    assert "hello" not in another.run(fetch).stdout


def test_a_person_answers_in_another_terminal(project, provider):
    url = f"http://127.0.0.1:{provider().port}/"
    run = [*COMMAND, "sandbox", "run", "--ask-hosts", "--", "curl", "-s", "--noproxy", "", url]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(run, cwd=project, text=True, **streams) as waiting:
        try:
            assert "agentboundary approvals" in next(line for line in waiting.stderr if "waits for" in line)
            listing = [*COMMAND, "approvals", "list", "--json"]
            eventually(lambda: "net.allow" in subprocess.check_output(listing, text=True))
            [request] = json.loads(subprocess.check_output(listing))
            subprocess.run([*COMMAND, "approvals", "approve", request["id"]], check=True, input=b"")
            assert waiting.communicate(timeout=60)[0] == "hello\n"
        finally:
            waiting.terminate()


def test_stopping_ends_an_open_question_with_a_receipt(open_sandbox):
    asked, done = threading.Event(), threading.Event()
    sandbox = open_sandbox(ask_hosts=lambda _request: asked.set() or done.wait() and None)  # noqa: RUF021
    with ThreadPoolExecutor() as pool:
        pool.submit(sandbox.run, "curl -s http://other.test/")
        assert asked.wait(60)
        assert connections(sandbox, "net.allow") == [("other.test:80", "require-approval", "blocked")]
    done.set()


def test_a_callback_that_fails_allows_nothing(open_sandbox):
    sandbox = open_sandbox(ask_hosts=lambda _request: 1 / 0)
    assert "not on the allow-list" in sandbox.run("curl -s http://other.test/").stdout
    assert connections(sandbox) == [("other.test:80", "deny", "blocked")]


def test_a_command_cannot_change_what_is_remembered(open_sandbox, project, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(project / "config"))
    remembered = RememberedHosts(project)
    remembered.add(Authority("a.test", 443))
    sandbox = open_sandbox("full-access", ask_hosts=True)
    assert not sandbox.run(f"mkdir -p {remembered.file.parent}; echo b.test >>{remembered.file}").success
    sandbox.run("mv config old; mkdir -p config/agentboundary")
    sandbox.commit()
    assert remembered.read() == ["a.test:443"]


def test_the_stored_form_opens_also_after_an_edit(tmp_path):
    remembered, hosts = RememberedHosts(tmp_path), ["files.test:443", "127.0.0.1:5432", "[::1]:80"]
    remembered.file.parent.mkdir(parents=True)
    stored = (Path(__file__).parent / "format-2/approved-hosts.txt").read_bytes()
    for content in (stored, b"\xef\xbb\xbf# mine\r\n\r\n" + stored.replace(b"\n", b"\r\n").strip()):
        remembered.file.write_bytes(content)
        remembered.add(Authority("a.test", 22))
        assert remembered.read() == [*hosts, "a.test:22"]
    remembered.file.write_text("a.test\nb c\n")
    with pytest.raises(InvalidConfigurationError, match="line 2"):
        remembered.read()


def test_nobody_is_asked_about_a_clouds_own_addresses():
    for address in ("169.254.0.1", "::ffff:169.254.0.1", "fe80::1", "0.0.0.0", "fd00:ec2::1"):
        assert not may_be_asked(Authority(address, 80))
    assert all(may_be_asked(Authority(host, 80)) for host in ("a.test", "10.0.0.1", "::1"))
