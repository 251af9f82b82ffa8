"""What the daemon leaves behind, and how it shares its time. Each case has a process and a daemon of its own."""

import contextlib
import os
import select
import subprocess
import sys
import threading
from pathlib import Path

import psutil

from agentboundary._io import libc
from agentboundary.sandbox.changes.commit import CommitRecorder
from tests.sandbox.filesystem.mounted import snapshot

ROOT = Path(__file__).parents[3]


def python(script, *arguments, **options):
    prelude = "import sys\nfrom tests.sandbox.filesystem.mounted import *\n"
    return subprocess.Popen(
        [sys.executable, "-c", prelude + script, *arguments], cwd=ROOT, text=True, **options
    )


def test_closing_leaves_no_process_mount_or_descriptor(daemon, source):
    script = """
import psutil
me, mounts = psutil.Process(), open("/proc/self/mounts").read().count("/sys/fs/fuse ")
descriptors = me.num_fds()
with Mounted(new_pending(sys.argv[1])) as first:
    served = psutil.Process(first.daemon_pid)
    first.run("ls")
    idle = served.num_fds()
    many = [Mounted(new_pending(sys.argv[1])) for _ in range(20)]
    for workspace in many:
        workspace.run("echo >> a.txt; cat b.txt; ls -R")
        workspace.close()
    assert served.num_fds() == idle
assert (me.children(), me.num_fds()) == ([], descriptors)
assert open("/proc/self/mounts").read().count("/sys/fs/fuse ") == mounts
"""
    assert python(script, source).wait() == 0


def test_the_daemon_ends_when_its_caller_is_killed(daemon, source):
    script = "w = Mounted(new_pending(sys.argv[1])); print(w.daemon_pid, flush=True); input()"
    with python(script, source, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as caller:
        ended = libc.pidfd_open(psutil.Process(int(caller.stdout.readline())).pid)
        caller.kill()
    assert select.select([ended], [], [], 30)[0]
    os.close(ended)


def test_a_waiting_sandbox_does_not_hold_up_another(mount):
    waiting, other = mount(), mount()
    waiting.run("echo 1 > a.txt")
    writer = threading.Thread(target=Path(waiting.host_path, "late").write_text, args=["late"])

    @contextlib.contextmanager
    def while_committing(changes):
        writer.start()
        writer.join(0.2)
        assert writer.is_alive()
        assert other.run("echo 2 > b.txt; cat b.txt") == "2\n"
        yield {}

    recorder = CommitRecorder()
    recorder.record_changes = while_committing
    waiting.commit(recorder=recorder)
    writer.join()
    assert [change.path for change in waiting.diff()] == ["late"]


def test_a_rename_cannot_make_a_path_too_long_to_land(mount, source):
    workspace, deep = mount(), "/".join(["d" * 200] * 15)
    workspace.run(f"mkdir -p x/{deep} y/{deep}")
    assert "File name too long" in workspace.refused(f"mv y x/{deep}/y")
    assert "File name too long" in workspace.refused(f"cd x/{deep}; mkdir -p {deep}")
    workspace.discard(["x"])
    expected = snapshot(workspace.host_path)
    workspace.commit()
    assert snapshot(source) == expected


def test_a_filesystem_that_hangs_does_not_hold_up_a_timeout(daemon, source):
    """The daemon stops during one command and is still stopped before the next. No denial is lost."""
    script = """
import psutil
from agentboundary.sandbox import Sandbox
from agentboundary.sandbox.types import CommandTimeoutError
with Sandbox.from_local(sys.argv[1], "read-only") as sandbox:
    [daemon] = [child for child in psutil.Process().children() if "daemon.main" in " ".join(child.cmdline())]
    stream = sandbox.exec_stream("touch a.txt 2>&-; echo ready; exec sleep 600", timeout=3)
    next(stream)
    daemon.suspend()
    try:
        with pytest.raises(CommandTimeoutError):
            list(stream)
        with pytest.raises(CommandTimeoutError):
            sandbox.run("true", timeout=1)
    finally:
        daemon.resume()
    assert sandbox.run("cat a.txt").stdout == "a\\n"
    assert [denial.capability for denial in sandbox.denials] == ["fs.write"]
"""
    assert python(script, source).wait(120) == 0
