"""A receipt says `success` only for a change that landed."""

import errno
import itertools
import os
import subprocess
import sys

import pytest

from agentboundary import verify
from agentboundary._io.locks import LockedFolder
from agentboundary.ledger.errors import LedgerError
from agentboundary.sandbox import Sandbox, SandboxError
from tests.sandbox.support import receipts

# Dies, with no clean-up, just before its nth rename.
DYING_COMMIT = """
import os, sys
from agentboundary import Sandbox

def die_at(event, _, left=[int(sys.argv[2])]):
    left[0] -= event == "os.rename"
    if not left[0]:
        os._exit(9)

sandbox = Sandbox.connect(sys.argv[1])
sys.addaudithook(die_at)
sandbox.commit()
"""


def endings(ledger):
    return [
        (receipt["target"]["resource_id"], receipt["execution"].get("error_code", "success"))
        for receipt, _ in receipts(ledger, "fs.write")
    ]


def fail_to_rename(monkeypatch, name, error):
    def rename(old, new, real=os.rename, **where):
        if new == name:
            raise error
        real(old, new, **where)

    monkeypatch.setattr(os, "rename", rename)


def test_a_change_that_cannot_land_is_a_failure(sandbox, project, monkeypatch):
    sandbox.run("echo 2 > a.txt; echo 2 > b.txt")
    with monkeypatch.context() as patch, pytest.raises(SandboxError, match=r"stay pending: a\.txt"):
        fail_to_rename(patch, "a.txt", OSError(errno.EPERM, "Operation not permitted"))
        sandbox.commit()
    assert endings(sandbox.ledger) == [("a.txt", "not-applied"), ("b.txt", "success")]
    assert verify(sandbox.ledger, workspace=project).verdict == "verified"
    sandbox.commit()
    assert endings(sandbox.ledger)[2:] == [("a.txt", "success")]


def test_ctrl_c_leaves_each_change_interrupted(sandbox, monkeypatch):
    sandbox.run("echo 2 > a.txt; echo 2 > b.txt")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        fail_to_rename(patch, "b.txt", KeyboardInterrupt())
        sandbox.commit()
    assert endings(sandbox.ledger) == [("a.txt", "interrupted"), ("b.txt", "interrupted")]


def test_nothing_lands_if_the_ledger_has_no_room(sandbox, project, monkeypatch):
    sandbox.run("echo 2 > a.txt")
    with monkeypatch.context() as patch, pytest.raises(LedgerError, match="No space left"):
        patch.setattr(LockedFolder, "free_bytes", lambda _: 0)
        sandbox.commit()
    assert ((project / "a.txt").read_text(), endings(sandbox.ledger)) == ("a\n", [])


def test_a_commit_of_several_batches_has_one_receipt_a_change(sandbox):
    sandbox.run("mkdir many; cd many; seq 2500 | xargs touch")
    sandbox.commit()
    assert sorted(endings(sandbox.ledger)) == sorted((f"many/{n}", "success") for n in range(1, 2501))


def test_a_crash_at_any_point_gives_no_false_receipt_and_no_false_alarm(project):
    outcomes = set()
    for call in itertools.count(1):
        with Sandbox.from_local(project, "development", keep=True) as sandbox:
            sandbox.run(f"echo old {call} | tee a.txt > b.txt")
            sandbox.commit()
            sandbox.run("echo new | tee a.txt > b.txt")
        code = subprocess.run([sys.executable, "-c", DYING_COMMIT, sandbox.id, str(call)]).returncode
        with Sandbox.connect(sandbox.id) as resumed:
            landed = not resumed.diff()
        recorded = {ending for _, ending in endings(sandbox.ledger)[2:]}
        assert recorded in ([{"success"}, {"interrupted"}] if landed else [set(), {"interrupted"}])
        assert verify(sandbox.ledger, workspace=project).verdict == "verified"
        (project / "a.txt").write_text("neither")
        assert verify(sandbox.ledger, workspace=project).verdict == "failed"
        outcomes.add((landed, *recorded))
        if code != 9:
            break
    assert code == 0 and {(False, "interrupted"), (True, "interrupted"), (True, "success")} <= outcomes
