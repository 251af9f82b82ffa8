import resource

import pytest

from agentboundary.sandbox import (
    CommandTimeoutError,
    InvalidConfigurationError,
    ResourceLimitExceededError,
    ResourceLimits,
)
from agentboundary.sandbox.runtimes.cgroups import ControlGroups, usable_parents
from tests.sandbox.filesystem.mounted import write
from tests.sandbox.runtimes.test_standby import ON_STANDBY

FORK = """
import os, time
children = 0
try:
    while children < 40:
        if not os.fork():
            time.sleep(60)
        children += 1
finally:
    print(children)
"""


def needs(controller):
    return pytest.mark.skipif(
        controller not in usable_parents(), reason=f"no {controller} cgroup for this user"
    )


@needs("memory")
def test_memory(open_sandbox):
    sandbox = open_sandbox(resources=ResourceLimits(memory_bytes=64 * 2**20))
    assert sandbox.run(["python3", "-c", "b'x' * (16 << 20)"]).exit_code == 0
    assert sandbox.run(["python3", "-c", "b'x' * (128 << 20)"]).exit_code == 137
    session = sandbox.session()
    assert session.exec("python3 -c \"b'x' * (128 << 20)\"").exit_code == 137
    assert session.exec("echo alive").stdout == "alive\n"


@needs("pids")
def test_processes(open_sandbox):
    sandbox = open_sandbox(resources={"pids_limit": 20})
    for _ in range(2):
        assert 10 < int(sandbox.run(["python3", "-c", FORK]).stdout) < 20


@needs("cpu")
def test_cpu(open_sandbox):
    sandbox = open_sandbox(resources={"cpu_quota": 10_000, "cpu_shares": 512})
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    sandbox.run("timeout 1.5 sh -c 'while :; do :; done'")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert 0 < after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime < 0.35


@needs("memory")
@needs("pids")
def test_memory_and_processes_are_limited_by_default(sandbox):
    parents = usable_parents()
    (group,) = parents["pids"].folder.glob(f"*{sandbox.id}")
    assert (group / "pids.max").read_text() == "4096\n"
    assert list(parents["memory"].folder.glob(f"*{sandbox.id}"))


def test_the_time_limit_caps_what_a_command_asks_for(open_sandbox):
    with pytest.raises(CommandTimeoutError, match=r"0\.2 s"):
        open_sandbox(resources={"timeout_seconds": 0.2}).run("sleep 60", timeout=100)


def test_a_limit_that_the_kernel_would_misread_is_refused():
    with pytest.raises(InvalidConfigurationError, match="memory_bytes must be below"):
        ResourceLimits(memory_bytes=2**64 + 2**20)


def test_pending_changes(open_sandbox):
    sandbox = open_sandbox(resources={"pending_bytes": 2**20})
    assert "No space left" in sandbox.run("head -c 3M /dev/zero > big").stderr
    with pytest.raises(ResourceLimitExceededError):
        sandbox.write_file("more", b"x" * 2**21)
    assert sandbox.notices


def test_without_cgroups_a_default_is_dropped_but_a_request_is_an_error():
    ControlGroups("x", ResourceLimits(), {}).create()
    with pytest.raises(InvalidConfigurationError, match=r"pids_limit=5 cannot be enforced.*systemd-run"):
        ControlGroups("x", ResourceLimits(pids_limit=5), {}).create()


def test_version_2_on_a_model_of_a_systemd_user_session(tmp_path):
    top = tmp_path / "cgroup"
    write(
        tmp_path,
        {
            "proc/cgroup": "0::/app.slice/shell.scope\n",
            "proc/mountinfo": f"35 24 0:30 / {top} rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n",
            "cgroup/app.slice/cgroup.subtree_control": "cpu memory pids\n",
            "cgroup/app.slice/cgroup.procs": "",
            "cgroup/app.slice/shell.scope/cgroup.subtree_control": "\n",
            "cgroup/app.slice/shell.scope/cgroup.procs": "1\n",
            "cgroup/app.slice/shell.scope/memory.max": "max\n",
            "cgroup/app.slice/shell.scope/pids.max": "100\n",
        },
    )
    limits = ResourceLimits(memory_bytes=2**30, cpu_quota=50_000, cpu_shares=1024)
    groups = ControlGroups("x", limits, usable_parents(tmp_path / "proc"))
    groups.create()
    (group,) = top.glob("app.slice/agentboundary-*-x")
    assert groups.join_files() == [str(group / "cgroup.procs")]
    assert {file.name: file.read_text() for file in group.iterdir()} == {
        "memory.max": str(2**30),
        "pids.max": "100",
        "cpu.max": "50000 100000",
        "cpu.weight": "100",
    }


def test_no_standby_process_takes_from_a_limit_on_processes(open_sandbox):
    sandbox = open_sandbox(resources={"pids_limit": 50})
    assert not any(sandbox.run(ON_STANDBY).success for _ in range(4))
