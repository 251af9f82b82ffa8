"""Receipts say what became of each change in a commit, however the commit ends."""

import errno
import itertools
import os
import subprocess
import sys
import tempfile

import pytest

from agentboundary import Boundary, verify
from agentboundary._io.locks import LockedFolder
from agentboundary.ledger.errors import LedgerError
from agentboundary.sandbox import CommitConflictError, Sandbox, SandboxError
from tests.sandbox.filesystem.mounted import kinds, snapshot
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


def interrupt(sandbox, monkeypatch, name):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        fail_to_rename(patch, name, KeyboardInterrupt())
        sandbox.commit()


def findings(ledger, project):
    report = verify(ledger, workspace=project)
    return report.verdict, [(finding.code, finding.message.split()[0]) for finding in report.findings]


def test_nothing_is_replaced_or_deleted_once_an_addition_fails(sandbox, project, monkeypatch):
    before = snapshot(project)
    sandbox.run("cat a.txt src/main.py > both; echo 2 > a.txt; rm src/main.py")
    with monkeypatch.context() as patch, pytest.raises(SandboxError, match="Nothing was committed"):
        fail_to_rename(patch, "both", OSError(errno.EIO, "Input/output error"))
        sandbox.commit()
    assert snapshot(project) == before and len(sandbox.commit()) == 3


def test_after_ctrl_c_the_fate_is_unknown_until_the_retry_says_it(sandbox, project, monkeypatch):
    sandbox.run("echo 2 > b.txt; echo 2 > c.txt")
    interrupt(sandbox, monkeypatch, "c.txt")
    assert endings(sandbox.ledger) == [("b.txt", "interrupted"), ("c.txt", "interrupted")]
    unknown = [("WORKSPACE_INCOMPLETE", "b.txt"), ("WORKSPACE_INCOMPLETE", "c.txt")]
    assert findings(sandbox.ledger, project) == ("incomplete", unknown)
    (project / "b.txt").write_text("neither")
    assert findings(sandbox.ledger, project)[0] == "failed"
    (project / "b.txt").write_text("2\n")
    assert kinds(sandbox.diff()) == {"c.txt": "added"}
    assert kinds(sandbox.commit("b.txt")) == {"b.txt": "added", "c.txt": "added"}
    assert endings(sandbox.ledger)[2:] == [("b.txt", "success"), ("c.txt", "success")]
    assert findings(sandbox.ledger, project) == ("verified", [])


@pytest.mark.parametrize("then", [lambda s: s.discard(), lambda s: s.stop().start(), lambda s: s.destroy()])
def test_whatever_finishes_a_commit_records_it_and_says_so(sandbox, project, monkeypatch, then):
    sandbox.run("echo 2 > b.txt; echo 2 > c.txt")
    interrupt(sandbox, monkeypatch, "c.txt")
    then(sandbox)
    assert "An interrupted commit was finished, and landed 2 changes: b.txt, c.txt." in sandbox.notices
    assert findings(sandbox.ledger, project) == ("verified", [])


def test_a_file_that_the_host_wrote_meanwhile_is_settled_as_not_applied(sandbox, project, monkeypatch):
    sandbox.run("echo 2 > b.txt; echo 2 > c.txt")
    interrupt(sandbox, monkeypatch, "c.txt")
    (project / "c.txt").write_text("host")
    with pytest.raises(CommitConflictError, match=r"landed 1 change: b\.txt\. After that: Nothing.*c\.txt"):
        sandbox.commit()
    assert endings(sandbox.ledger)[2:] == [("b.txt", "success"), ("c.txt", "not-applied")]
    assert findings(sandbox.ledger, project) == ("verified", [])


def test_a_later_commit_is_not_contradicted_by_finishing_an_earlier_one(open_sandbox, project, monkeypatch):
    first = open_sandbox()
    first.run("echo 1 > b.txt; echo 1 > c.txt")
    interrupt(first, monkeypatch, "c.txt")
    second = open_sandbox(ledger=first.ledger)
    second.run("echo 2 > b.txt")
    second.commit()
    first.commit()
    assert endings(first.ledger)[3:] == [("b.txt", "overwritten"), ("c.txt", "success")]
    assert findings(first.ledger, project) == ("verified", [])


def test_a_file_that_replaced_a_folder_is_compared(sandbox, project):
    sandbox.run("rm -r src; echo file > src")
    sandbox.commit()
    assert findings(sandbox.ledger, project) == ("verified", [])
    (project / "src").write_text("other")
    assert findings(sandbox.ledger, project) == ("failed", [("WORKSPACE_MISMATCH", "src")])


def test_a_receipt_without_a_hash_is_named(tmp_path):
    policies = [{"name": "all", "version": "1", "rule": "allow", "capabilities": ["fs.write"]}]
    with Boundary(tmp_path / "ledger", policies) as boundary:
        boundary.call("fs.write", lambda: None, {}, system="disk", resource_id="a.txt")
    assert findings(tmp_path / "ledger", tmp_path) == ("incomplete", [("WORKSPACE_INCOMPLETE", "a.txt")])


def test_nothing_lands_if_the_ledger_has_no_room(sandbox, project, monkeypatch):
    sandbox.run("echo 2 > a.txt")
    with monkeypatch.context() as patch, pytest.raises(LedgerError, match="No space left"):
        patch.setattr(LockedFolder, "free_bytes", lambda _: 0)
        sandbox.commit()
    assert ((project / "a.txt").read_text(), endings(sandbox.ledger)) == ("a\n", [])


def test_a_commit_of_several_batches_has_one_success_a_change(sandbox, monkeypatch):
    sandbox.run("mkdir many; cd many; seq 2500 | xargs touch")
    interrupt(sandbox, monkeypatch, "2400")
    assert len(sandbox.commit()) == 2500
    succeeded = [path for path, ending in endings(sandbox.ledger) if ending == "success"]
    assert sorted(succeeded) == sorted(f"many/{n}" for n in range(1, 2501))


@pytest.mark.parametrize("other_disk", [False, True])
def test_a_crash_at_any_point_gives_no_false_receipt_and_no_false_alarm(project, monkeypatch, other_disk):
    verdicts = set()
    with tempfile.TemporaryDirectory(dir="/dev/shm" if other_disk else project.parent) as state:
        monkeypatch.setenv("XDG_STATE_HOME", state)
        for call in itertools.count(1):
            with Sandbox.from_local(project, "development", keep=True) as sandbox:
                sandbox.run(f"echo old {call} | tee a.txt > b.txt")
                sandbox.commit()
                names = set(snapshot(project))
                sandbox.run("echo new | tee a.txt > b.txt")
            code = subprocess.run([sys.executable, "-c", DYING_COMMIT, sandbox.id, str(call)]).returncode
            with Sandbox.connect(sandbox.id) as resumed:
                verdicts.add(verify(sandbox.ledger, workspace=project).verdict)
                left = kinds(resumed.diff())
                assert left.keys() <= kinds(resumed.commit()).keys()
                assert not resumed.diff() and set(snapshot(project)) == names
            settled = [ending for ending in endings(sandbox.ledger)[2:] if ending[1] != "interrupted"]
            assert settled == [("a.txt", "success"), ("b.txt", "success")]
            assert verify(sandbox.ledger, workspace=project).verdict == "verified"
            (project / "a.txt").write_text("neither")
            assert verify(sandbox.ledger, workspace=project).verdict == "failed"
            if code != 9:
                break
    assert (code, verdicts) == (0, {"verified", "incomplete"})
