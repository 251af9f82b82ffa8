"""The hook in Claude Code's own screen, with a person at a terminal."""

import json
import os
import pty
import re
import select
import subprocess
import time
from contextlib import contextmanager

from tests.capture.evidence import receipts, story, waiting, write_policies
from tests.real_agents import Stage, shell
from tests.runtime.approvers import approve_waiting

ENTER, ESCAPE = b"\r", b"\x1b"


class Terminal:
    def __init__(self, descriptor):
        self._descriptor, self._unread = descriptor, b""

    def expect(self, words):
        """Reads until the words have been shown. Spaces are ignored, since the screen moves its cursor for them."""
        deadline = time.monotonic() + 60
        while words.replace(" ", "").encode() not in re.sub(
            rb"\x1b\[[\d;?<>]*[A-Za-z]|\s", b"", self._unread
        ):
            assert time.monotonic() < deadline, self._unread[-3000:]
            self._read(0.1)
        self._unread = b""

    def press(self, keys, until):
        """A prompt ignores keys for a moment after it appears, so they are repeated."""
        for _ in range(60):
            os.write(self._descriptor, keys)
            pause = time.monotonic() + 1
            while time.monotonic() < pause:
                self._read(0.05)
                if until():
                    return
        raise AssertionError(self._unread[-3000:])

    def has_shown(self, word):
        return word.encode() in self._unread

    def _read(self, seconds):
        if select.select([self._descriptor], [], [], seconds)[0]:
            self._unread += os.read(self._descriptor, 65536)


@contextmanager
def interactive(stage):
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [stage.environment["ANTHROPIC_API_KEY"]]},
        "projects": {str(stage.project): {"hasTrustDialogAccepted": True}},
    }
    (stage.home / ".claude.json").write_text(json.dumps(state))
    ours, theirs = pty.openpty()
    command = stage.inside(["setsid", "--ctty", "--wait", "claude", "--permission-mode", "default", "go"])
    options = {"cwd": stage.project, "env": stage.environment | {"TERM": "xterm-256color"}}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, **options) as claude:
        try:
            yield Terminal(ours), claude
        finally:
            claude.kill()
            os.close(ours)
            os.close(theirs)


def test_a_person_is_told_of_a_wait_and_their_yes_and_no_are_recorded_as_such(tmp_path):
    lead = {"when": "arguments.command.contains('release')", "approvers": [{"id": "user:lead"}]}
    policies = write_policies(tmp_path, ("require-approval", "*", lead), ("require-approval", "*"))
    script = [shell("claude-code", command) for command in ("echo release", "touch yes", "touch no")]
    with Stage(tmp_path, "claude-code", script) as stage:
        options = ["--install", "--policies", policies, "--ledger", ledger := tmp_path / "ledger"]
        assert stage.run(["agentboundary", "hook", "claude-code", *options]).returncode == 0
        with interactive(stage) as (terminal, claude):
            [request] = waiting()
            terminal.expect(f"agentboundary approvals approve {request}")
            approve_waiting(request, "user:lead")
            terminal.expect("Do you want to proceed")
            terminal.press(ENTER, until=(stage.project / "yes").exists)
            terminal.expect("Do you want to proceed")
            terminal.press(ESCAPE, until=lambda: terminal.has_shown("Interrupted"))
            terminal.press(b"/exit" + ENTER, until=lambda: claude.poll() is not None)
    assert not (stage.project / "no").exists()
    assert story(ledger) == [
        ("Bash", "require-approval", "success", None),
        ("Bash", "require-approval", "success", None),
        ("Bash", "require-approval", "blocked", "approval-refused"),
    ]
    approvers = [receipt.get("approval", {}).get("approver") for receipt in receipts(ledger)]
    assert approvers == [{"id": "user:lead"}, {"id": "unknown"}, None]
