import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.sandbox.filesystem.mounted import on_host, snapshot, write

EDITS = {
    "same size and time": 't=$(stat -c %y a.txt); echo z > a.txt; touch -d "$t" a.txt',
    "longer": "echo more >> src/sub/deep.py",
    "atomic save": "echo saved > tmp; mv tmp a.txt",
    "new name that was looked for": "echo new > missing",
    "deleted": "rm a.txt; rm -r src/sub",
    "mode": "chmod 700 a.txt src",
    "folder replaced": "mv src old; mkdir -p src/sub; echo other > src/sub/deep.py",
    "folder made again": "rm -r src; mkdir src; echo again > src/main.py",
    "file becomes folder": "rm a.txt; mkdir a.txt; echo in > a.txt/x; rm -r src; echo file > src",
    "link retargeted": "ln -sfn b.txt link",
    "through a hard link elsewhere": "echo twin >> ../twin",
}


@pytest.mark.parametrize("edit", EDITS)
def test_the_next_command_sees_an_edit(mount, source, edit):
    on_host(source, "ln -s a.txt link; ln b.txt ../twin")
    workspace = mount()
    workspace.run("test ! -e missing")
    for script in ("", EDITS[edit], "echo 2 >> b.txt"):
        on_host(source, script)
        workspace.refresh()
        assert snapshot(workspace.host_path) == snapshot(source)


def test_edits_are_seen_on_a_filesystem_that_inotify_cannot_watch(mount, source):
    """The source here is itself a FUSE mount, served by another daemon."""
    outer = mount()
    script = f"""
from tests.sandbox.filesystem.mounted import *
with Mounted(new_pending({outer.path!r})) as inner:
    for edit in ("", "echo z > a.txt; echo new > src/sub/new", "rm -r src; mkdir src; echo 2 > src/x", "rm a.txt"):
        on_host({outer.path!r}, edit)
        inner.refresh()
        assert snapshot(inner.host_path) == snapshot({outer.path!r}), edit
"""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[3]), *sys.path])}
    subprocess.run([*outer.enter, sys.executable, "-c", script], check=True, env=environment)


def test_a_file_that_was_only_touched_does_not_mask_an_edit(mount, source):
    workspace = mount()
    workspace.run("touch a.txt; echo mine > b.txt")
    write(source, {"a.txt": "host\n", "b.txt": "host\n"})
    assert workspace.run("cat a.txt b.txt") == "host\nmine\n"


def test_one_sandbox_sees_what_another_commits(mount):
    one, other = mount(), mount()
    other.run("cat a.txt > /dev/null; test ! -e new")
    one.run("echo 1 > a.txt; echo 2 > new")
    one.commit()
    assert other.run("cat a.txt new") == "1\n2\n"


def test_more_edits_than_inotify_can_queue(mount, source):
    workspace = mount()
    snapshot(workspace.host_path)
    os.kill(workspace.daemon_pid, signal.SIGSTOP)
    try:
        for _ in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) // 2 + 1):
            os.utime(source / "a.txt")
            os.utime(source / "b.txt")
        write(source, {"src/sub/deep.py": "DEEP\n", "src/new": ""})
    finally:
        os.kill(workspace.daemon_pid, signal.SIGCONT)
    workspace.refresh()
    assert snapshot(workspace.host_path) == snapshot(source)
