"""The hook in the real agents, installed by `--install`, against a scripted model."""

import json
import shlex
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agentboundary.capture.hooks.install import user_settings
from agentboundary.runtime.waiting_room import WaitingRoom
from tests.capture.evidence import arguments, receipts, story
from tests.real_agents import AGENTS, Stage, shell, write
from tests.runtime.approvers import approve_waiting
from tests.scripted_model import Call
from tests.server.recorder.support import CLIENTS, Recorder

POLICIES = """\
policies:
  - {name: no-rm, version: 1, rule: deny, kinds: [shell], when: "command.startsWith('rm ')"}
  - {name: locked, version: 1, rule: deny, kinds: [file-write], when: "paths.exists(p, p.endsWith('/locked'))"}
  - {name: no-admin, version: 1, rule: deny, capabilities: [mcp.store.admin.delete]}
  - {name: release, version: 1, rule: require-approval, kinds: [shell], when: "command.contains('release')"}
  - {name: rest, version: 1, rule: allow, capabilities: ["*"]}
"""
STORE = {"command": sys.executable, "args": [str(Path(__file__).with_name("admin_server.py"))]}
ADMIN_DELETE = {
    "claude-code": "mcp__store__admin_delete",
    "codex": "mcp__store/admin_delete",
    "gemini": "mcp_store_admin.delete",
    "copilot": "store-admin-delete",
}
IN_BACKGROUND = {
    "claude-code": {"run_in_background": True},
    "codex": {"yield_time_ms": 250},
    "gemini": {"is_background": True},
    "copilot": {"mode": "async"},
}


@pytest.fixture(params=AGENTS)
def stage(request, tmp_path):
    with Stage(tmp_path, request.param) as stage:
        stage.ledger, stage.policies = tmp_path / "it's a ledger", tmp_path / "policies.yaml"
        stage.policies.write_text(POLICIES)
        yield stage


def install(stage, *options, agent=None):
    where = ["--policies", stage.policies, "--ledger", stage.ledger]
    return stage.run(["agentboundary", "hook", agent or stage.name, "--install", *where, *options])


def add_store(stage):
    if stage.name == "codex":
        with open(stage.home / ".codex/config.toml", "a") as config:
            config.write("\n# The shop\n[mcp_servers.store]\nrequired = true\n")
            config.writelines(f"{name} = {json.dumps(value)}\n" for name, value in STORE.items())
        return
    names = {
        "claude-code": ".claude.json",
        "gemini": ".gemini/settings.json",
        "copilot": ".copilot/mcp-config.json",
    }
    file = stage.home / names[stage.name]
    file.parent.mkdir(exist_ok=True)
    settings = json.loads(file.read_text()) if file.exists() else {}
    file.write_text(json.dumps(settings | {"mcpServers": {"store": STORE}}))


def run_and_approve(stage):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(stage.run_agent)
        while not running.done():
            for listing in WaitingRoom().waiting():
                approve_waiting(listing["id"], "user:lead")
            time.sleep(0.1)
        running.result()


def test_one_policy_governs_a_session_and_a_broken_hook_stops_every_call(stage, monkeypatch, tmp_path):
    name, project = stage.name, stage.project
    add_store(stage)
    done = install(stage)
    assert (done.returncode, "was started, and ran it" in done.stderr) == (0, True), done.stderr
    assert stage.model.requests == []
    assert name != "codex" or "# The shop" in (stage.home / ".codex/config.toml").read_text()

    slow = shell(name, "sleep 0.6; exit 3")
    stage.play(
        [
            Call(slow.name, slow.arguments | IN_BACKGROUND[name]),
            write(name, project / "notes", "one"),
            write(name, project / "locked", "two"),
            shell(name, "rm notes"),
            shell(name, "ls absent"),
            shell(name, "touch release"),
            Call(ADMIN_DELETE[name]),
        ]
    )
    run_and_approve(stage)
    assert {path.name for path in project.iterdir()} == {".git", "notes", "release"}
    assert "policy no-rm version 1 says deny" in stage.model.results[3].text
    assert "policy no-admin version 1 says deny" in stage.model.results[6].text
    rows = [row[1:] for row in story(stage.ledger)]
    background = rows.pop(
        ["sleep" in str(each.get("command")) for each in arguments(stage.ledger)].index(True)
    )
    seen_by_codex = [("allow", "failure", "tool-error")] * (name == "codex")  # if it ends within the session
    assert background in [("allow", "failure", "outcome-unknown"), *seen_by_codex]
    assert rows == [
        ("allow", "success", None),
        ("deny", "blocked", "policy-denied"),
        ("deny", "blocked", "policy-denied"),
        ("allow", "failure", "tool-error"),
        ("require-approval", "success", None),
        ("deny", "blocked", "policy-denied"),
    ]
    true = {"framework": name, "framework_version": stage.agent.version, "model": stage.agent.model}
    assert [receipt["agent"] for receipt in receipts(stage.ledger)] == [true] * 7

    # The hook fails in another way for each call. Python is replaced, so the installed commands stay as they are.
    monkeypatch.setenv("HOME", str(stage.home))
    python, settings = tmp_path / "python", user_settings(name)
    places = {"python": sys.executable, "policies": stage.policies, "silent": tmp_path / "silent"}
    python.write_text(
        FAULTY_PYTHON.format_map({name: shlex.quote(str(path)) for name, path in places.items()})
    )
    python.chmod(0o755)
    settings.write_text(settings.read_text().replace(f"{sys.executable} -I", f"{python} -I"))
    faults = ["crash", "killed", "hang", "no-policy"]
    stage.play([shell(name, f"touch {fault}.fault") for fault in faults])
    trust = ["--dangerously-bypass-hook-trust"] * (name == "codex")
    monkeypatch.chdir(tmp_path)
    with socket.create_server("silent", family=socket.AF_UNIX):
        stage.run_agent(*stage.agent.headless.split(), *trust)
    assert list(project.glob("*.fault")) == []
    crashed, killed, hung, without_policy = (result.text for result in stage.model.results)
    if name != "copilot":  # it does not pass on a failed hook's words
        assert all("the hook failed" in text for text in (crashed, killed))
        assert ("no answer after" in hung, "policies.yaml" in without_policy) == (True, True)


@pytest.mark.parametrize("stage", ["claude-code"], indirect=True)
def test_installing_says_when_the_agent_does_not_run_the_hook(stage):
    (stage.home / ".claude").mkdir()
    (stage.home / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    done = install(stage)
    assert (done.returncode, "started without running it" in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize("stage", ["copilot"], indirect=True)
def test_copilot_works_under_claude_codes_hook_as_well_as_its_own(stage):
    assert install(stage).returncode == 0
    install(stage, "--settings", ".claude/settings.local.json", agent="claude-code")
    stage.environment["COPILOT_ALLOW_ALL"] = "true"  # it trusts the folder
    for sessions in (1, 2):
        stage.play([shell("copilot", "touch made"), shell("copilot", "rm made")])
        stage.run_agent()
        assert (stage.project / "made").exists()
        assert [row[2] for row in story(stage.ledger)] == ["success", "blocked"] * sessions
        (stage.home / ".copilot/hooks/agentboundary.json").unlink(missing_ok=True)
    assert {receipt["agent"]["framework"] for receipt in receipts(stage.ledger)} == {"copilot"}


@pytest.mark.parametrize("stage", ["codex"], indirect=True)
def test_a_recorder_judges_the_calls_and_nothing_runs_without_it(stage, tmp_path):
    (token := tmp_path / "token").write_text(CLIENTS["agent:other"] + "\n")
    with Recorder(policies=POLICIES) as recorder:
        options = ["--install", "--recorder", recorder.url]
        refused = stage.run(["agentboundary", "hook", "codex", *options])
        assert (refused.returncode, (stage.home / ".codex/hooks.json").exists()) == (2, False)
        done = stage.run(["agentboundary", "hook", "codex", *options, "--token-file", token])
        assert done.returncode == 0, done.stderr
        stage.play([write("codex", stage.project / "notes", "one"), shell("codex", "rm notes")])
        stage.run_agent()
        recorder.verified()
        assert [
            (one["actor"]["id"], one["agent"]["framework_version"], one["execution"]["status"])
            for one in recorder.receipts()
        ] == [("agent:other", stage.agent.version, status) for status in ("success", "blocked")]
    stage.play([shell("codex", "touch unrecorded")])
    stage.run_agent()
    assert {path.name for path in stage.project.iterdir()} == {".git", "notes"}


FAULTY_PYTHON = """\
#!/bin/sh
event=$(cat)
case "$event" in
  *Pre[T]oolUse*|*BeforeTool*) ;;
  *) exit 0;;
esac
case "$event" in
  *crash.fault*) exit 1;;
  *killed.fault*) kill -KILL $$;;
  *hang.fault*) {python} "$1" "$2" "$3" "$4" "$5" "$6" 1 to unix:{silent} </dev/null; exit;;
  *no-policy.fault*) rm {policies};;
esac
printf %s "$event" | {python} "$@"
"""
