import mmap
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from agentboundary.sandbox import Sandbox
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
    "through a new hard link": "ln a.txt ../new; echo z > ../new; rm ../new",
    "source replaced": "cd ..; mv project old; cp -a old project; echo z > project/a.txt; rm -r project/src",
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


@pytest.mark.parametrize("stopped", [False, True])
@pytest.mark.parametrize("edit", EDITS)
def test_unchanged_copies_mask_no_edit(mount, source, edit, stopped):
    on_host(source, "ln -s a.txt link; ln b.txt ../twin; head -c 2000000 /dev/zero >> src/sub/deep.py")
    workspace = mount()
    workspace.run("touch a.txt b.txt src/main.py src/sub/deep.py; : > src/brief; rm src/brief")
    if stopped:
        workspace.close()
    on_host(source, EDITS[edit])
    if stopped:
        workspace = mount(pending=workspace.pending)
    workspace.refresh()
    assert snapshot(workspace.host_path) == snapshot(source)
    assert workspace.diff() == []


@pytest.mark.parametrize("linked_first", [False, True])
def test_a_listing_shows_an_edit_through_a_hard_link(mount, source, linked_first):
    on_host(source, "ln a.txt ../twin" * linked_first)
    workspace = mount()
    assert workspace.run("stat -c %s a.txt") == "2\n"
    on_host(source, "[ -e ../twin ] || ln a.txt ../twin; echo more >> ../twin")
    assert workspace.run("stat -c %s a.txt") == "7\n"


@pytest.mark.parametrize("edit", ["echo host >> a.txt", ": > a.txt"])
@pytest.mark.parametrize("held_open", [False, True])
def test_an_append_goes_after_the_hosts_edit(mount, source, edit, held_open):
    workspace = mount()
    workspace.run("cat a.txt")
    with open(f"{workspace.host_path}/{'a.txt' if held_open else 'b.txt'}", "ab", 0) as held:
        on_host(source, edit)
        workspace.refresh()
        if held_open:
            held.write(b"mine\n")
    seen = workspace.run("cat a.txt" if held_open else "echo mine >> a.txt; cat a.txt")
    assert seen == (source / "a.txt").read_text() + "mine\n"


def test_a_first_read_is_whole_although_the_edit_went_unreported(mount, source):
    file = Path(mount().host_path, "a.txt")
    assert file.stat().st_size == 2
    on_host(source, "ln a.txt ../twin; echo more >> ../twin")
    assert file.read_text() == "a\nmore\n"


@pytest.mark.parametrize("read_first", [False, True])
def test_writes_to_a_memory_map_that_stays_open(mount, source, read_first):
    workspace = mount()
    workspace.run("cat a.txt" * read_first)
    with open(source / "a.txt", "r+b") as file:
        mapped = mmap.mmap(file.fileno(), 0)
    with mapped:
        for letter in "xyz":
            mapped[0] = ord(letter)
            assert workspace.run("cat a.txt") == f"{letter}\n"
        with open(f"{workspace.host_path}/a.txt", "rb", 0) as held:
            for letter in b"uvw":
                mapped[0] = letter
                workspace.refresh()
                assert os.pread(held.fileno(), 1, 0)[0] == letter


@pytest.mark.parametrize("watches", [0, 2, 8])
def test_edits_are_seen_when_watches_run_out(daemon, source, watches):
    """A user namespace has a limit of its own, so the machine's stays as it is."""
    script = f"""
from tests.sandbox.filesystem.test_host_edits import *
from tests.sandbox.filesystem.mounted import *
Path("/proc/sys/user/max_inotify_watches").write_text("{watches}")
source = Path({str(source)!r})
on_host(source, "ln b.txt ../twin")
with Mounted(new_pending(source)) as workspace:
    for edit in ("same size and time", "through a new hard link", "through a hard link elsewhere", "folder replaced"):
        snapshot(workspace.host_path)
        on_host(source, EDITS[edit])
        workspace.refresh()
        assert snapshot(workspace.host_path) == snapshot(source), edit
"""
    command = ["unshare", "--map-root-user", "--mount", sys.executable, "-c", script]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[3])


def test_a_session_follows_its_folder_when_the_host_makes_it_again(daemon, source):
    with Sandbox.from_local(source, "development") as sandbox, sandbox.session() as session:
        assert session.exec("cd src; cat main.py").stdout == "main\n"
        on_host(source, "rm -r src")
        sandbox.run("true")
        write(source, {"src/main.py": "again\n"})
        assert session.exec("cat main.py").stdout == "again\n"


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
