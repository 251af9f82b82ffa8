"""`agentboundary agent` with a shell script for an agent, which can misbehave in ways that a real one rarely does."""

import hashlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from agentboundary.locations import unkept_transcripts_note
from agentboundary.runtime.waiting_room import WaitingRoom
from tests.sandbox.support import SECRET, eventually, receipts, require_sandbox

# `event NAME ID` runs the hook that the managed settings name. Its argument is the rest of its work.
AGENT = r"""#!/bin/sh
hook=$(grep -m1 -o '[^"]*forwarder.py[^|]*' /etc/claude-code/managed-settings.json)
event() {
    printf '{"hook_event_name": "%s", "session_id": "s", "tool_name": "Bash", "tool_use_id": "%s",
        "tool_input": {"command": "%s"}, "transcript_path": "%s"}' "$1" "$2" "${3:-ls}" "$TRANSCRIPT" | $hook
}
mkdir -p ~/.claude/projects/p
eval "$1"
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    require_sandbox()
    home = tmp_path / "home"
    install(home / "bin/claude")
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}/bin:/usr/bin:/bin")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://model.invalid")
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return home


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "evidence"


@pytest.fixture
def agent(cli, home, ledger):
    def run(script, *options, name="claude"):
        where = [] if "--resume" in options else ["--ledger", ledger]
        return cli("agent", name, *where, *options, "--", script, stdin=subprocess.DEVNULL)

    return run


def install(program, text=AGENT):
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text(text)
    program.chmod(0o755)


def calls(ledger):
    found = [receipt["execution"] for receipt, _ in receipts(ledger, "claude-code.bash")]
    return {one["result_ref"]: (one["status"], one.get("error_code")) for one in found}


@pytest.mark.parametrize(
    ("link", "target", "needed", "version"),
    [
        (".local/bin/claude", ".local/share/claude/versions/2.1.7", None, "2.1.7"),
        ("bin/claude", "lib/node_modules/@anthropic-ai/claude-code/cli", "lib/node_modules/other/a", "2.0.1"),
        (".nvm/v22/bin/claude", ".nvm/v22/lib/node_modules/@anthropic-ai/claude-code/cli", None, "2.0.1"),
    ],
)
def test_it_runs_as_it_is_usually_installed(agent, home, ledger, monkeypatch, link, target, needed, version):
    (home / "bin/claude").unlink()
    install(home / target)
    if "node_modules" in target:
        package = {"name": "@anthropic-ai/claude-code", "version": version}
        (home / target).with_name("package.json").write_text(json.dumps(package))
    (home / link).parent.mkdir(parents=True, exist_ok=True)
    (home / link).symlink_to(os.path.relpath(home / target, (home / link).parent))
    install(home / (needed or "unused"))
    install(home / ".claude/history.jsonl", SECRET)
    monkeypatch.setenv("PATH", f"{home}/.nvm/v22/bin:{os.environ['PATH']}")
    done = agent(f"event PreToolUse a; ! cat {home}/.claude/history.jsonl && cat {home / (needed or target)}")
    assert (done.returncode, done.stdout) == (0, AGENT), done.stderr
    receipt = receipts(ledger, "claude-code.bash")[0][0]
    assert (receipt["agent"]["framework_version"], receipt["actor"]["id"]) == (version, "agent:claude")


def test_each_project_has_a_home_that_lasts_and_personal_settings_that_never_land(agent, tmp_path):
    first = agent("echo one > ~/notes; mkdir .claude; echo two > .claude/settings.local.json")
    assert "no changes" in first.stderr
    read = "cat ~/notes .claude/settings.local.json; cat $XDG_STATE_HOME/*/agents/*/*/home/notes"
    assert agent(read, "--env", "XDG_STATE_HOME").stdout == "one\ntwo\n"
    (tmp_path / "other").mkdir()
    assert agent(read, "--env", "XDG_STATE_HOME", "--dir", tmp_path / "other").stdout == ""
    assert list(Path().iterdir()) == []


def test_links_in_the_home_lead_nowhere_on_the_host(agent, home, ledger, tmp_path):
    (home / ".gitconfig").write_text("[user]\nname = Tester\n")
    outside = tmp_path / "outside.jsonl"
    outside.write_text(text := json.dumps({"version": SECRET}) + "\n")
    agent(
        f"ln -sf {outside} ~/.gitconfig; ln -sf {tmp_path}/made ~/.claude.json; cd ~/.claude/projects; "
        f"ln -s {outside} p/a.jsonl; ln -s {tmp_path} q; mkfifo p/pipe.jsonl; "
        f"for TRANSCRIPT in {outside} $PWD/p/a.jsonl $PWD/q/outside.jsonl $PWD/p/pipe.jsonl "
        f"~{'/..' * 20}{outside}; do event PreToolUse $((n += 1)); done"
    )
    assert agent("git config user.name").stdout == "Tester\n"
    assert (outside.read_text(), (tmp_path / "made").exists()) == (text, False)
    assert (len(calls(ledger)), receipts(ledger, "agent.transcript")) == (5, [])
    assert SECRET not in str(receipts(ledger))


def test_a_command_can_change_no_hook_and_answer_no_approval(agent, ledger):
    done = agent(
        "for file in /etc/claude-code/managed-settings.json /etc/claude-code/new /etc/agentboundary/forwarder.py "
        "${hook%% *}; do test -w $file && echo $file; done; rm /run/agentboundary/hooks.sock && echo socket; "
        "ls $XDG_STATE_HOME/agentboundary/approvals $XDG_CONFIG_HOME/agentboundary; "
        "curl -s --unix-socket /run/agentboundary/hooks.sock -d '{\"approve\": true}' http://a/v1/approvals >&2; "
        "event PreToolUse a 'git push' >&2",
        *("--approval-timeout", "0.2", "--env", "XDG_STATE_HOME", "--env", "XDG_CONFIG_HOME"),
    )
    assert (done.stdout, '"permissionDecision": "deny"' in done.stderr) == ("", True)
    assert calls(ledger) == {"a": ("blocked", "approval-timeout")}


def test_a_report_that_a_forbidden_call_ran_is_never_kept_from_the_user(agent, cli, ledger):
    done = agent("event PostToolUse a 'git push'; event PostToolUse b 'git push'", "--quiet")
    assert done.stderr.count("THE POLICIES WERE NOT KEPT, by a report from inside the sandbox: Bash ran") == 1
    assert cli("verify", ledger).returncode == 1


def test_variables_that_codex_would_give_its_hooks_do_not_last(agent, home):
    install(home / "bin/codex")
    keyed = ("--env", "OPENAI_API_KEY=made-up-key", "--env", "OPENAI_BASE_URL=https://model.invalid")
    for plant in (
        "echo BASH_ENV=x > ~/.codex/.env",
        "mv ~/.codex ~/moved; ln -s moved ~/.codex; touch ~/.codex/.env",
    ):
        assert agent(plant, *keyed, name="codex").returncode == 0
        assert agent("ls -A ~/.codex/", *keyed, name="codex").stdout == "config.toml\n"


def test_a_denial_names_the_calls_that_were_open(agent, ledger):
    Path(".env").write_text(SECRET)
    agent(
        "cat .env; event PreToolUse a; cat .env; event PreToolUse b; cat .env; "
        "event PostToolUse a; event PostToolUse b; cat .env"
    )
    a, b = (receipt["receipt_id"] for receipt, _ in receipts(ledger, "claude-code.bash"))
    assert [given.get("during") for _, given in receipts(ledger, "fs.read")] == [None, [a], [a, b], None]


def test_hooks_that_never_fire_are_reported_even_without_a_summary(agent, ledger):
    assert "THE HOOKS NEVER FIRED" in agent("echo {} > ~/.claude/projects/p/s.jsonl", "--quiet").stderr
    assert agent("echo a version", "--quiet").stderr == ""
    assert [one["execution"]["error_code"] for one, _ in receipts(ledger, "agent.hooks")] == ["never-fired"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_is_cut_short_leaves_a_receipt_for_each_call(home, ledger, cli, number):
    script = "touch work; echo {} > ~/.claude/projects/p/s.jsonl; "
    script += "event PreToolUse running; event PreToolUse waiting 'git push'"
    command = [sys.executable, "-m", "agentboundary", "agent", "claude", "--ledger", ledger, "--", script]
    with subprocess.Popen(["env", "--default-signal", *command], stdin=subprocess.DEVNULL) as run:
        eventually(WaitingRoom().waiting, 60)
        run.send_signal(number)
    assert cli("sandbox", "commit").returncode == 0
    errors = ("interrupted", "interrupted") if number == signal.SIGKILL else ("outcome-unknown", "cancelled")
    assert calls(ledger) == {"running": ("failure", errors[0]), "waiting": ("blocked", errors[1])}
    assert WaitingRoom().waiting() == []
    [(_, transcript)] = receipts(ledger, "agent.transcript")
    [kept] = Path(os.environ["XDG_STATE_HOME"]).glob("agentboundary/transcripts/*/*")
    assert (kept.read_bytes(), transcript["sha256"]) == (b"{}\n", hashlib.sha256(b"{}\n").hexdigest())


def test_the_note_of_a_killed_run_keeps_its_format(agent, cli, ledger):
    sandbox = re.search(r"sb_\w+", agent("touch work; event PreToolUse a").stderr)[0]
    [folder] = Path(os.environ["XDG_STATE_HOME"]).glob(
        "agentboundary/agents/claude/*/home/.claude/projects/p"
    )
    (folder / "s.jsonl").write_text("{}")
    shutil.copytree(Path(__file__).with_name("format-2"), unkept_transcripts_note(sandbox).parent)
    assert "Kept a transcript" in cli("sandbox", "discard").stderr
    assert [given["path"] for _, given in receipts(ledger, "agent.transcript")] == [
        ".claude/projects/p/s.jsonl"
    ]


def test_personal_settings_stay_out_of_commits_and_a_refusal_prints_the_way_on(agent, cli):
    commit = "git add -A; git -c user.name=A -c user.email=a@example.com commit -qm Work"
    subprocess.run(
        f"git init -q; mkdir .claude; touch .claude/settings.json; {commit}", shell=True, check=True
    )
    agent(f"echo {{}} > .claude/settings.local.json; echo Be brief > CLAUDE.md; {commit}")
    assert cli("sandbox", "commit").returncode == 0
    assert subprocess.check_output(["git", "ls-files"], text=True).split() == [
        ".claude/settings.json",
        "CLAUDE.md",
    ]

    agent(f"echo {{}} > .claude/settings.json; touch work; {commit}")
    for _ in ("the commit", "the file"):
        way_on = cli("sandbox", "commit").stderr.rpartition(": agentboundary ")[2]
        assert cli(*shlex.split(way_on)).returncode == 0
    assert cli("sandbox", "commit").returncode == 0
    assert subprocess.check_output(["git", "status", "--short"], text=True) == "?? work\n"


def test_a_killed_agent_can_be_resumed(agent, ledger):
    done = agent("touch work; event PreToolUse a; echo {} > ~/.claude/projects/p/s.jsonl; kill -KILL $$")
    assert (done.returncode, "1 tool call, 1 with an unknown outcome" in done.stderr) == (137, True)
    again = agent(
        "ls; event PreToolUse b; event PostToolUse b", "--resume", re.search(r"sb_\w+", done.stderr)[0]
    )
    assert (again.stdout, "calls    1 tool call\n" in again.stderr) == ("work\n", True)
    assert calls(ledger) == {"a": ("failure", "outcome-unknown"), "b": ("success", None)}
    assert len(receipts(ledger, "agent.transcript")) == 1


def test_a_resumed_sandbox_is_judged_by_its_own_policies(agent, tmp_path):
    (tmp_path / "none.yaml").write_text(
        'policies: [{name: none, version: 1, rule: deny, capabilities: ["*"]}]'
    )
    sandbox = re.search(r"sb_\w+", agent("touch work", "--policies", "../none.yaml").stderr)[0]
    assert "policy none version 1 says deny" in agent("event PreToolUse a", "--resume", sandbox).stdout


def test_a_user_adds_a_profile(agent, monkeypatch):
    profile = Path(os.environ["XDG_CONFIG_HOME"], "agentboundary/agents/work.yaml")
    profile.parent.mkdir(parents=True)
    profile.write_text("extends: claude\nkeys: [WORK_KEY]\nenv: {TEAM: 7, WHERE: '${base_url}'}\n")
    monkeypatch.setenv("WORK_KEY", SECRET)
    shown = agent("echo $TEAM $WHERE $WORK_KEY", name="work").stdout
    assert shown.startswith("7 https://model.invalid standin")
    profile.write_text("extends: claude\nkeys: [WORK_KEY]\netc: {../passwd: {}}\n")
    done = agent("true", name="work")
    assert (done.returncode, "work.yaml:3" in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cloud", "Choose from claude, codex, gemini"),
        ("codex", "npm install -g @openai/codex"),
        ("claude -- -p go --bare", "--bare cannot be used"),
        ("codex -- exec --sandbox=workspace-write go", "own sandbox cannot start"),
        ("claude --env CLAUDE_CODE_SIMPLE=1", "the profile claude sets that variable"),
        ("claude --env ANTHROPIC_BASE_URL=https://me:hunter2@model.invalid", "a URL without a login"),
        ("claude --env ANTHROPIC_BASE_URL=http://model.invalid", "unencrypted"),
        ("claude --policies absent.yaml", "absent.yaml"),
        ("claude --runtime docker --image any", "--runtime bwrap"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing_behind(cli, home, words, message):
    done = cli("agent", *words.split())
    assert (done.returncode, message in done.stderr, "hunter2" in done.stderr) == (2, True, False), (
        done.stderr
    )
    assert list(Path(os.environ["XDG_STATE_HOME"]).glob("*/*")) == []
