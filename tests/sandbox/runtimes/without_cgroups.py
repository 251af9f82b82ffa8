"""Tests for a user who has no control group. test_ordinary_user.py runs them."""

import resource
import subprocess

from tests.sandbox.filesystem.mounted import write
from tests.sandbox.runtimes.test_limits import FORK


def test_what_is_not_limited_is_said_once(sandbox):
    sandbox.run("true")
    (notice,) = sandbox.notices
    assert notice.startswith("The sandbox has no limit on memory, since")
    sandbox.notices.clear()
    assert sandbox.stop().start().notices == []


def test_the_default_limit_on_processes_cannot_be_raised(sandbox):
    program = (
        "import resource as r; print(r.getrlimit(r.RLIMIT_NPROC), open('/proc/self/oom_score_adj').read())"
    )
    most = min(4096, resource.getrlimit(resource.RLIMIT_NPROC)[0] % 2**64)
    for shell in (sandbox, sandbox.session()):
        assert shell.run(f'python3 -c "{program}"').stdout.strip() == f"({most}, {most}) 1000"


def test_the_limit_counts_only_the_commands_own_processes(open_sandbox, monkeypatch):
    monkeypatch.setattr("agentboundary.sandbox.runtimes.cgroups.default_limits", lambda: {"pids_limit": 20})
    others = [subprocess.Popen(["cat"], stdin=subprocess.PIPE) for _ in range(25)]
    try:
        assert 10 < int(open_sandbox().run(["python3", "-c", FORK]).stdout) < 20
    finally:
        for other in others:
            other.communicate()


def test_programs_that_reserve_much_address_space_run(open_sandbox, project):
    write(
        project, {"reserve.py": "import mmap; mmap.mmap(-1, 1 << 38, mmap.MAP_PRIVATE | 0x4000)"}
    )  # NORESERVE
    assert open_sandbox().run("python3 reserve.py && node -p 1").stdout == "1\n"
