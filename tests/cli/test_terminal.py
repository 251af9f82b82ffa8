"""What a person meets in a terminal: help, next steps, progress, and completion in real shells."""

import json
import os
import pkgutil
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import pexpect
import pytest
from click.testing import CliRunner

from agentboundary import ActionBlocked, Boundary
from agentboundary.cli import commands, main
from agentboundary.locations import state_directory
from agentboundary.runtime.waiting_room import WaitingRoom
from tests.ledger.support import fill
from tests.receipt.samples import json_lines, make_chain

BIN = Path(sys.executable).parent


def every_command(command=main, words=()):
    yield words, command
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from every_command(command.get_command(None, name), (*words, name))


def test_help_lists_every_command_on_one_whole_line():
    modules = {one.name.rstrip("_") for one in pkgutil.iter_modules(commands.__path__) if one.name[0] != "_"}
    assert modules == set(main.list_commands(None))
    for words, command in every_command():
        shown = CliRunner().invoke(main, [*words, "-h"], terminal_width=78)
        assert shown.exit_code == 0, words
        for name in command.list_commands(None) if isinstance(command, click.Group) else ():
            (line,) = (line for line in shown.output.splitlines() if line.startswith(f"  {name}  "))
            assert line.endswith(".") and not line.endswith("..."), line


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("verfy", "Did you mean 'verify'?"),
        ("commit", "Did you mean 'sandbox commit'?"),
        ("help", "Did you mean '--help'?"),
        ("verify", "Name a ledger's folder"),
        ("run -- ls", "agentboundary sandbox run -- COMMAND"),
        ("export ledgers out.zip", "such as ledgers/one"),
        ("archive ledgers/one/policies --before 1d --to cold", "the folder that holds ledger.json"),
        ("prove ledgers/one 123", "agentboundary log --json"),
        ("policy starter -o taken", "Choose another name"),
        ("hook codex --install", "agentboundary policy starter"),
        ("sandbox commit sb_1", "agentboundary sandbox list"),
    ],
)
def test_a_mistake_gets_its_next_step(typed, advice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(tmp_path / "ledgers/one", 1)
    (tmp_path / "ledgers/one/policies").mkdir(exist_ok=True)
    (tmp_path / "taken").touch()
    refused = CliRunner().invoke(main, typed.split())
    assert (refused.exit_code, advice in refused.stderr) == (2, True), refused.output


def test_long_work_shows_progress_on_a_terminal_and_never_in_a_pipe(tmp_path):
    """Both commands wait for their input until the later one has drawn its line."""
    command = [str(BIN / "agentboundary"), "verify", "-", "--json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": os.environ | {"TERM": "xterm"}}
    ours, theirs = os.openpty()
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, **pipes) as piped,
        subprocess.Popen(command, stderr=theirs, **pipes) as shown,
        open(ours, "rb", buffering=0) as terminal,
    ):
        os.close(theirs)
        drawn = b""
        while drawn.count(b"Verifying") < 3:
            drawn += terminal.read(4096)
        (output, _), (same, errors) = (one.communicate(json_lines(make_chain(3))) for one in (shown, piped))
    assert (json.loads(output)["receipts"], output, errors) == (3, same, b"")


SHELLS = {
    "bash": ("--norc --noprofile", 'eval "$(_AGENTBOUNDARY_COMPLETE=bash_source agentboundary)"'),
    "zsh": (
        "--no-rcs",
        'autoload -U compinit && compinit -uD; eval "$(_AGENTBOUNDARY_COMPLETE=zsh_source agentboundary)"',
    ),
    "fish": ("--no-config", "_AGENTBOUNDARY_COMPLETE=fish_source agentboundary | source"),
}


@pytest.fixture
def waiting_id(tmp_path):
    policy = {"name": "ask", "version": "1", "capabilities": ["*"], "rule": "require-approval"}
    (policies := tmp_path / "policies.json").write_text(json.dumps({"policies": [policy]}))
    with Boundary(tmp_path / "asks", policies=policies) as boundary, ThreadPoolExecutor() as threads:
        call = threads.submit(boundary.action("pay.out", system="bank")(lambda: None))
        while not (waiting := WaitingRoom().waiting()):
            assert not call.done(), call.exception()
        yield waiting[0]["id"]
        CliRunner().invoke(main, ["approvals", "deny", waiting[0]["id"]])
        assert isinstance(call.exception(), ActionBlocked)


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key_completes_commands_options_paths_and_ids(shell, waiting_id, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "my-project").mkdir()
    (tmp_path / "evidence.zip").touch()
    (state_directory() / "sandboxes/sb_0123456789abcdef").mkdir(parents=True)
    expected = {
        "veri": "verify",
        "verify --works": "verify --workspace",
        "verify evid": "verify evidence.zip",
        "sandbox run --dir my-": "sandbox run --dir my-project",
        "sandbox comm\t": "sandbox commit sb_0123456789abcdef",
        "approvals approve ": f"approvals approve {waiting_id}",
    }
    flags, setup = SHELLS[shell]
    # A function takes the command's place, to write each completed line down.
    note_down = 'agentboundary() { echo "$@" >>lines; }'
    if shell == "fish":
        note_down = "function agentboundary; echo $argv >>lines; end"
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "TERM": "dumb", "HOME": str(tmp_path)}
    with pexpect.spawn(shell, flags.split(), cwd=tmp_path, env=environment, dimensions=(24, 200)) as person:
        person.delaybeforesend = None
        person.sendline(f"{setup}; {note_down}; printf 'set%s\\n' up")
        person.expect("setup")
        for typed in expected:
            person.sendline(f"agentboundary {typed}\t")
        person.sendline("exit")
        person.expect(pexpect.EOF, timeout=60)
    lines = [line.rstrip("/") for line in (tmp_path / "lines").read_text().splitlines()]
    assert lines == list(expected.values())
