"""A child that is forked inside a sandbox's blocks leaves them without touching its parent's work."""

import subprocess
import sys

import pytest

from tests.ledger.support import assert_verified, endings

PROGRAM = """
import os, sys
from agentboundary import Sandbox

with Sandbox.from_local(sys.argv[1], "development", ledger=sys.argv[2]) as sandbox, sandbox.session() as session:
    session.exec("kept=yes; echo work > new.txt")
    with sandbox.exec_stream("until [ -e /tmp/go ]; do sleep 0.02; done") as stream:
        if not (child := os.fork()):
            sys.exit(int(sys.argv[3]))
        os.waitpid(child, 0)
        session.exec("touch /tmp/go")
        list(stream)
    print(stream.exit_code, session.exec("echo $kept").stdout.strip(), *[c.path for c in sandbox.commit()])
"""


@pytest.mark.parametrize("status", ["0", "1"])
def test_the_parent_keeps_its_command_session_changes_and_receipts(project, tmp_path, status):
    command = [sys.executable, "-c", PROGRAM, project, tmp_path / "evidence", status]
    assert subprocess.check_output(command, text=True, timeout=120).split() == ["0", "yes", "new.txt"]
    assert endings(tmp_path / "evidence") == [("success", None)] * 5
    assert_verified(tmp_path / "evidence")


EXPLICIT = """
import os, sys
from agentboundary import Sandbox

def in_child(code):
    if not (child := os.fork()):
        exec(code)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0

with Sandbox.from_local(sys.argv[1], "development", ledger=sys.argv[2]) as sandbox:
    session = sandbox.session()
    session.exec("kept=yes; echo work > new.txt")
    in_child("session.close(); sandbox.start(); sandbox.stop(); sandbox.destroy()")
    print(session.exec("echo $kept").stdout)
    sandbox.stop()
    in_child("sandbox.destroy()")
    in_child("sandbox.start().run('touch own.txt'); sandbox.destroy(); assert sandbox.status == 'stopped'")
    print(*[change.path for change in sandbox.commit()])
"""


def test_a_child_ends_only_what_it_started_and_drops_no_changes(project, tmp_path):
    command = [sys.executable, "-c", EXPLICIT, project, tmp_path / "evidence"]
    assert subprocess.check_output(command, text=True, timeout=120).split() == ["yes", "new.txt", "own.txt"]
    assert endings(tmp_path / "evidence") == [("success", None)] * 5
    assert_verified(tmp_path / "evidence")
