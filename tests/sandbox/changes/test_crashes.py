import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from agentboundary.errors import InputError
from agentboundary.sandbox.changes.pending import Pending, PendingInUseError
from agentboundary.sandbox.errors import SandboxError, SandboxNotFoundError
from tests.sandbox.filesystem.mounted import kinds, new_pending, snapshot, write

EDITS = (
    "echo 2 >> a.txt; rm b.txt; mkdir b.txt; echo > b.txt/x; rm -r src/sub; echo > src/sub; rm src/main.py"
)
FROZEN = Path(__file__).parent / "format-1"

# Dies, with no clean-up, just before its nth call that changes a file.
DYING_COMMIT = """
import os, sys
from agentboundary.sandbox.changes.commit import CommitRecorder
from agentboundary.sandbox.changes.pending import Pending

def die_at(event, _, left=[int(sys.argv[2])]):
    if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod"):
        left[0] -= 1
        if not left[0]:
            os._exit(9)

class Printer(CommitRecorder):
    def record_changes(self, changes):
        print("recorded", flush=True)
        return super().record_changes(changes)

pending = Pending.open(sys.argv[1], sys.argv[3])
sys.addaudithook(die_at)
pending.commit(recorder=Printer())
"""


def commit_and_die(pending, call):
    arguments = [pending.id, str(call), pending.directory.parent]
    return subprocess.run([sys.executable, "-c", DYING_COMMIT, *arguments], capture_output=True, text=True)


def test_a_commit_that_dies_at_any_point_is_finished_or_rolled_back(mount, source, tmp_path):
    original = shutil.copytree(source, tmp_path / "original")
    before, outcomes = snapshot(source), set()
    for call in itertools.count(1):
        with mount() as workspace:
            workspace.run(EDITS)
            after, changes = snapshot(workspace.host_path), kinds(workspace.diff())
        done = commit_and_die(workspace.pending, call)
        assert snapshot(source).keys() <= before.keys() | after.keys()
        assert done.stdout or snapshot(source) == before
        interrupted = snapshot(source)
        workspace.pending.diff()
        assert snapshot(source) == interrupted
        workspace.pending.recover()
        left = kinds(workspace.pending.diff())
        assert (snapshot(source), left) in [(before, changes), (after, {})]
        outcomes.add(bool(left))
        assert snapshot(mount(pending=workspace.pending).host_path) == after
        if done.returncode != 9:
            break
        shutil.rmtree(source)
        shutil.copytree(original, source)
    assert (done.returncode, outcomes) == (0, {True, False})


def test_finishing_a_commit_spares_what_the_host_wrote_since(mount, source):
    with mount() as workspace:
        workspace.run("echo mine > a.txt; echo mine > b.txt")
    for call in itertools.count(1):
        commit_and_die(workspace.pending, call)
        if list(workspace.pending.directory.glob("*/journal*")):
            break
        workspace.pending.recover()
    write(source, {"b.txt": "host"})
    assert kinds(workspace.pending.recover()) == {"a.txt": "modified"}
    assert [(change.path, bool(change.conflict)) for change in workspace.pending.diff()] == [("b.txt", True)]
    assert [(source / name).read_text() for name in ("a.txt", "b.txt")] == ["mine\n", "host"]


def test_changes_survive_the_daemon_being_killed(mount):
    workspace = mount()
    workspace.run(EDITS)
    expected = snapshot(workspace.host_path)
    os.kill(workspace.daemon_pid, signal.SIGKILL)
    with pytest.raises(SandboxError, match="pending changes are kept"):
        workspace.refresh()
        workspace.refresh()
    workspace.close()
    with open(workspace.pending.directory / "marks.jsonl", "a") as marks:
        marks.write('["a line that was cut sh')
    reopened = mount(pending=Pending.open(workspace.pending.id))
    assert snapshot(reopened.host_path) == expected
    reopened.run("rm a.txt")
    assert kinds(reopened.diff())["a.txt"] == "deleted"


def test_a_mounted_sandbox_can_be_read_but_not_changed_from_elsewhere(mount):
    workspace = mount()
    workspace.run("echo > new")
    pending = Pending.open(workspace.pending.id[:9])
    assert pending.in_use and kinds(pending.diff()) == {"new": "added"}
    with pytest.raises(PendingInUseError):
        pending.commit()
    workspace.close()
    assert not pending.in_use


def test_finding_and_removing(source):
    one, other = new_pending(source, id="sb_1"), new_pending(source, id="sb_2", metadata={"label": 1})
    assert [(pending.id, pending.metadata) for pending in Pending.all()] == [
        ("sb_1", {}),
        ("sb_2", {"label": 1}),
    ]
    with pytest.raises(InputError, match="give more"):
        Pending.open("sb_")
    subprocess.run(
        "mkdir -p tmp/$(printf 'd/%.0s' $(seq 1500)); chmod 0 tmp/d",
        shell=True,
        cwd=one.directory,
        check=True,
    )
    (one.directory / "link").symlink_to(source)
    one.remove()
    assert os.listdir(other.directory.parent) == ["sb_2"] and (source / "a.txt").exists()
    for unknown in ("sb_1", "..", "*", ""):
        with pytest.raises(SandboxNotFoundError):
            Pending.open(unknown)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("pending.json", "{", "pending.json cannot be read"),
        ("pending.json", '{"format": 3}', "needs a newer"),
        ("marks.jsonl", '["../x", [1, 1, 1, 1, null], true]\n', "marks.jsonl:1: this line is damaged"),
    ],
)
def test_damaged_state_is_named(source, name, text, message):
    pending = new_pending(source)
    (pending.directory / name).write_text(text)
    with pytest.raises(SandboxError, match=message):
        Pending.open(pending.id).commit()


def test_the_frozen_sample_of_format_1(source, tmp_path):
    folder = shutil.copytree(FROZEN, tmp_path / "home/sb_frozen", copy_function=shutil.copyfile)
    settings = json.loads((folder / "pending.json").read_text())
    (folder / "pending.json").write_text(json.dumps({**settings, "source": str(source)}))
    for path in (*source.rglob("*"), *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    pending = Pending.open("sb_frozen", tmp_path / "home")
    assert (len(pending.rules), pending.guard_git, pending.scratch) == (5, True, ["node_modules"])
    assert kinds(pending.commit()) == {"a.txt": "modified", "b.txt": "deleted", "src/new.txt": "added"}
    assert (source / "a.txt").read_text() == "a\nmore\n"


def test_a_landed_file_that_the_host_edits_after_a_crash_is_no_way_to_the_host(mount, source):
    for call in itertools.count(1):
        with mount() as workspace:
            workspace.run("echo landed > new")
        assert commit_and_die(workspace.pending, call).returncode == 9
        if (source / "new").exists():
            break
    with (source / "new").open("a") as file:
        file.write("host\n")
    workspace.pending.recover()
    mount(pending=workspace.pending).run("echo sandbox >> new")
    assert (source / "new").read_text() == "landed\nhost\n"
