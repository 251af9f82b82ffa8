"""Commands that start in a process which was confined ahead of time."""

import os
import random
import resource
import string
import subprocess
import sys
import threading

import psutil
import pytest

from agentboundary.sandbox import CommandTimeoutError, SandboxError
from agentboundary.sandbox.runtimes import standby
from tests.sandbox.filesystem.mounted import GIT_ENVIRONMENT, write
from tests.sandbox.support import SECRET, eventually, is_running, receipts, unique_sleep

ON_STANDBY = "grep -q '__sandbox_[w]ords' /proc/1/cmdline"


def waiting(owner=None):
    """The first processes of the commands on standby."""
    found = []
    for child in psutil.Process(owner).children(recursive=True):
        try:
            if child.name() == "sh" and "".join(child.cmdline()[2:3]).startswith(standby.AWAIT_COMMAND):
                found.append(child)
        except psutil.Error:
            pass
    return found


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(standby, "_SET_UP_SECONDS", 20)


def warmed(sandbox):
    assert [sandbox.run(ON_STANDBY).success for _ in range(3)] == [False, False, True]
    eventually(waiting)
    return sandbox


def test_it_cannot_be_told_from_another_start(sandbox):
    look = (
        "env; pwd; umask; ulimit -a; echo /proc/[0-9]*; ls /proc/self/fd; cat; cut -d' ' -f5,6 /proc/self/mountinfo; "
        "grep -E '^(Cap|Seccomp|NoNew|SigIgn|SigBlk)' /proc/self/status; echo e >&2; exit 3"
    )
    results = [sandbox.exec(look, "in\n", {"A": "b"}, "src") for _ in range(4)]
    assert len({(result.stdout, result.stderr, result.exit_code) for result in results}) == 1
    assert sandbox.run(ON_STANDBY, env={"A": "b"}).success
    assert len(receipts(sandbox.ledger, "sandbox.exec")) == 5


def test_any_words_arrive_as_they_are(sandbox):
    warmed(sandbox)
    seeded = random.Random(1)
    for alphabet in ["'\"\\\n\t $1`*;#-", string.printable[:-3], "é\x01\x7f\udc81'\n"] * 10:
        words = ["".join(seeded.choices(alphabet, k=seeded.choice((0, 1, 9, 600)))) for _ in range(4)]
        assert sandbox.run(["printf", r"%s\0", *words]).stdout_bytes == os.fsencode("\0".join([*words, ""]))


def test_it_is_used_in_a_repository_with_mounts_and_scratch_folders(open_sandbox, project, tmp_path):
    script = "git init -q; git add a.txt; git commit -qm first"
    subprocess.run(script, shell=True, cwd=project, env=GIT_ENVIRONMENT, check=True)
    write(tmp_path, {"data/file": "1"})
    sandbox = warmed(open_sandbox(mounts=[tmp_path / "data"], scratch=["build"]))
    write(project, {"a.txt": "new\n"})
    assert sandbox.run(f"{ON_STANDBY} && cat a.txt && git log --format=%s").stdout == "new\nfirst\n"


def test_nothing_passes_from_one_command_to_the_next(sandbox):
    sleep = unique_sleep()
    assert warmed(sandbox).run(f"{ON_STANDBY} && touch /dev/shm/x && ipcmk -Q && (setsid {sleep} &)").success
    assert not is_running(sleep)
    assert sandbox.run(f"{ON_STANDBY} && ls /dev/shm && wc -l < /proc/sysvipc/msg").stdout == "1\n"
    with pytest.raises(CommandTimeoutError):
        sandbox.run(sleep, timeout=0.3)
    assert not is_running(sleep)


def test_variables_are_never_stale(sandbox):
    for _ in range(3):
        sandbox.run("true", env={"TOKEN": SECRET})
    assert SECRET not in sandbox.run("env; cat /proc/1/environ").stdout


def test_inherited_limits_are_never_stale(sandbox):
    warmed(sandbox)
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (777, before[1]))
    try:
        assert sandbox.run("ulimit -n").stdout == "777\n"
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
    sandbox.run("true")
    eventually(waiting)
    mask = os.umask(0o027)
    try:
        assert sandbox.run("umask").stdout == "0027\n"
    finally:
        os.umask(mask)


def test_mounts_are_never_stale(open_sandbox, tmp_path):
    write(tmp_path, {"data": "old", "next": "new"})
    sandbox = warmed(open_sandbox(mounts=[tmp_path / "data"]))
    (tmp_path / "next").replace(tmp_path / "data")
    assert sandbox.run(f"cat {tmp_path}/data").stdout == "new"
    eventually(waiting)
    (tmp_path / "data").unlink()
    with pytest.raises(SandboxError, match="was not run"):
        sandbox.run("true")


def test_one_that_was_killed_is_replaced(sandbox):
    warmed(sandbox)
    for process in waiting():
        process.kill()
        eventually(lambda process=process: not process.is_running())
    assert sandbox.run("echo ran").stdout == "ran\n"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_does_not_hold_its_input_open(sandbox):
    warmed(sandbox)
    reader, writer = os.pipe()
    if not (child := os.fork()):
        os.read(reader, 1)
        os._exit(0)
    try:
        assert sandbox.exec("cat", "in", timeout=20).stdout == "in"
    finally:
        os.write(writer, b".")
        os.waitpid(child, 0)
        os.close(reader)
        os.close(writer)


def test_it_ends_when_idle_and_with_the_sandbox(sandbox, monkeypatch):
    warmed(sandbox).stop()
    assert waiting() == []
    monkeypatch.setattr(standby, "_IDLE_SECONDS", 0.05)
    sandbox.start()
    assert all(sandbox.run("true").success for _ in range(3))
    eventually(lambda: "sandbox-standby" not in {thread.name for thread in threading.enumerate()})
    assert waiting() == []


def test_it_dies_with_the_caller(project):
    script = (
        f"from agentboundary import Sandbox; s = Sandbox.from_local({str(project)!r}); "
        "s.run('true'); s.run('true'); print(flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as caller:
        caller.stdout.readline()
        eventually(lambda: waiting(caller.pid))
        [process] = waiting(caller.pid)
        caller.kill()
    eventually(lambda: not process.is_running())


def test_a_dependency_folder_that_comes_and_goes_is_never_stale(open_sandbox, project):
    write(project, {".gitignore": "node_modules\n"})
    sandbox = warmed(open_sandbox())
    for number in range(3):
        assert sandbox.run(f"mkdir node_modules; echo {number} > node_modules/x").output == ""
        assert [sandbox.run("cat node_modules/*").output for _ in range(3)] == [f"{number}\n"] * 3
        assert sandbox.run("rm -r node_modules").output == ""
        assert not any(sandbox.run("test -e node_modules").success for _ in range(3))
