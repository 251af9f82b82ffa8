"""The official Python and TypeScript SDKs talk to each other through each form of the proxy."""

import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from benchmarks.harness import node_environment
from tests.capture.evidence import story, waiting, write_policies
from tests.capture.listening import PROXY, listening
from tests.runtime.approvers import approve_waiting

PACKAGES = [f"@modelcontextprotocol/{name}" for name in ("client@2.6.0", "server@2.6.0", "node@2.1.3")]
REVISIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """The command for each language and role."""
    folder = shutil.copytree(Path(__file__).with_name("sdk_peers"), tmp_path_factory.mktemp("sdk") / "peers")
    (folder / "node_modules").symlink_to(node_environment(*PACKAGES, "zod@4.7.2") / "node_modules")
    languages = [("python", sys.executable, "py"), ("typescript", "node", "mjs")]
    return {
        (language, role): [runner, folder / f"{role}.{suffix}"]
        for language, runner, suffix in languages
        for role in ("client", "server")
    }


@pytest.fixture(scope="module")
def urls(programs):
    with ExitStack() as stack:
        servers = {}
        for language in ("python", "typescript"):
            server = subprocess.Popen(programs[language, "server"], stdout=subprocess.PIPE)
            servers[language] = stack.enter_context(server)
            stack.callback(server.kill)
        yield {name: f"http://127.0.0.1:{int(one.stdout.readline())}/mcp" for name, one in servers.items()}


@pytest.mark.parametrize(
    ("client", "front", "server", "mode"),
    [
        ("python", "url", "typescript", "legacy"),
        ("python", "listen", "typescript", "auto"),
        ("python", "listen", "python", "legacy"),
        ("typescript", "url", "python", "auto"),
        ("typescript", "url", "python", "legacy"),
        ("typescript", "listen", "python", "auto"),
        ("typescript", "listen", "typescript", "legacy"),
        ("typescript", "command", "typescript", "auto"),
    ],
)
def test_a_whole_session(tmp_path, programs, urls, client, front, server, mode):
    policies = write_policies(
        tmp_path,
        ("deny", "mcp.shop.clear"),
        ("require-approval", "mcp.shop.pay"),
        ("allow", "mcp-resource.shop.read", {"when": "arguments.uri == 'shop://public'"}),
        ("allow", "mcp-prompt.shop.*"),
        ("allow", "mcp.shop.*"),
    )
    options = ["--name", "shop", "--policies", policies, "--ledger", tmp_path / "ledger"]
    options += ["--", *programs[server, "server"], "stdio"] if front == "command" else ["--url", urls[server]]
    with ExitStack() as stack:
        target = [stack.enter_context(listening(*options))] if front == "listen" else [*PROXY, *options]
        command = [*programs[client, "client"], mode, tmp_path.name, *target]
        session = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8"))
        stack.callback(session.kill)
        revision, stock, denial, progress = (session.stdout.readline().strip() for _ in range(4))
        assert (revision, stock) == (REVISIONS[mode], "stock in Zürich")
        assert "policy p0 version 1 says deny" in denial
        [request] = waiting()
        assert progress.endswith(f"agentboundary approvals approve {request}")
        approve_waiting(request, "user:lead")
        rest = [line.strip() for line in session.stdout if line.strip() != progress]
        assert (rest, session.wait()) == (["paid", "polled", "open", "1403", "hello", "cancelled"], 0)
    told = story(tmp_path / "ledger")
    assert [*told[:-2], *sorted(told[-2:])] == [
        ("stock", "allow", "success", None),
        ("clear", "deny", "blocked", "policy-denied"),
        ("pay", "require-approval", "success", None),
        ("poll", "allow", "success", None),
        ("resources/read", "allow", "success", None),
        ("resources/read", "deny", "blocked", "policy-denied"),
        ("greet", "allow", "success", None),
        ("slow", "allow", "failure", "outcome-unknown"),
        ("was_cancelled", "allow", "success", None),
    ]
