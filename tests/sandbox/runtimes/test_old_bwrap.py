"""Confinement under a bwrap that, like 0.6, refuses the options of later versions."""

import os
from errno import ENOSYS, EPERM

import pytest

from agentboundary.sandbox import ResourceLimits, unavailable_reason
from agentboundary.sandbox.runtimes import probe

OLD_BWRAP = """#!/bin/sh
[ "$1" = --help ] && exit
if {{ printf '%s\\0' "$@"; [ "$1" != --args ] || cat /proc/self/fd/$2; }} |
    grep -zqxE -e '--(disable-userns|assert-userns-disabled|size|argv0|.*overlay.*|.*bind-fd)'
then echo 'bwrap: Unknown option' >&2; exit 1; fi
exec {bwrap} "$@"
"""
CLONE = {"x86_64": 56, "aarch64": 220, "riscv64": 220}
CALLS = """
import ctypes, sys, threading
libc = ctypes.CDLL(None, use_errno=True)
print(libc.unshare(0x10020000), ctypes.get_errno())
print(libc.syscall(int(sys.argv[1]), 0x10000011, 0, 0, 0, 0), ctypes.get_errno())
print(libc.syscall(435, 0, 0), ctypes.get_errno())
threading.Thread(target=print, args=["thread"]).start()
"""


@pytest.fixture(autouse=True)
def old_bwrap(tmp_path, monkeypatch, sandboxes_work):
    old, find = tmp_path / "bwrap", probe.program
    old.write_text(OLD_BWRAP.format(bwrap=find("bwrap")))
    old.chmod(0o755)
    monkeypatch.setattr(probe, "program", lambda name: str(old) if name == "bwrap" else find(name))


def test_it_runs_as_the_user_without_capabilities(sandbox):
    assert unavailable_reason() is None
    result = sandbox.run("cat a.txt .env; id -u; grep CapBnd /proc/self/status")
    assert result.stdout == f"a\n{os.geteuid()}\nCapBnd:\t{'0' * 16}\n"


def test_no_call_makes_a_user_namespace(sandbox):
    result = sandbox.run(["python3", "-c", CALLS, str(CLONE[os.uname().machine])])
    assert result.stdout.splitlines() == [f"-1 {EPERM}", f"-1 {EPERM}", f"-1 {ENOSYS}", "thread"]


def test_shared_memory_is_limited_and_ends_with_the_command(open_sandbox):
    sandbox = open_sandbox(resources=ResourceLimits(scratch_bytes=1 << 20))
    assert "No space left" in sandbox.run("head -c 2M /dev/zero > /dev/shm/x").stderr
    assert sandbox.run("ls -A /dev/shm").output == ""
