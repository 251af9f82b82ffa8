"""What the daemon leaves behind, and how it shares its time. Each case has a process and a daemon of its own."""

import contextlib
import os
import select
import subprocess
import sys
import threading
from pathlib import Path

import psutil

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
        ended = os.pidfd_open(psutil.Process(int(caller.stdout.readline())).pid)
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

    waiting.commit(record=while_committing)
    writer.join()
    assert [change.path for change in waiting.diff()] == ["late"]
