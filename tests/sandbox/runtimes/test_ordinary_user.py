"""Under root, runs the tests of isolation again as a user without privileges."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.real_agents import AGENTS

ROOT = Path(__file__).parents[3]
USER = 54321

# In a mount namespace of its own, so that nothing changes for the machine. There /dev/fuse has a normal
# host's mode, and a folder that only root may enter is replaced by one that holds just what Python needs.
ARRANGE = """
stage=$1 mode=$2; shift 2
mount -t tmpfs -o mode=755 stage "$stage"
mknod -m "$mode" "$stage/fuse" c 10 229
mount --bind "$stage/fuse" /dev/fuse
number=0
for folder in $NEEDED; do
    number=$((number + 1)); mkdir "$stage/$number"; mount --bind "$folder" "$stage/$number"
done
exec 3<"$stage"
for folder in $CLOSED; do mount -t tmpfs -o mode=755 cover "$folder"; done
number=0
for folder in $NEEDED; do
    number=$((number + 1)); mkdir -p "$folder"; mount --no-canonicalize --bind "/proc/self/fd/3/$number" "$folder"
done
exec 3<&-
mkdir -p "$HOME"; mount -t tmpfs -o "mode=700,uid=$USER_ID" home "$HOME"
mkdir "$SMALL_DISK"; mount -t tmpfs -o "size=48M,nr_inodes=5000,uid=$USER_ID" small "$SMALL_DISK"
cd "$PROJECT"
exec setpriv --reuid "$USER_ID" --regid "$USER_ID" --clear-groups "$@"
"""


@pytest.fixture
def as_user(tmp_path, sandboxes_work):
    if os.geteuid():
        pytest.skip("these tests already run as an ordinary user")
    needed = sorted({str(Path(folder).resolve()) for folder in (ROOT, sys.base_prefix, sys.prefix)})
    home = tmp_path / "home"
    closed = {
        str(next((p for p in reversed(Path(folder).parents) if not p.stat().st_mode & 0o001), ""))
        for folder in (*needed, home)
    }
    environment = {
        "PATH": f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin",
        "NEEDED": " ".join(needed),
        "CLOSED": " ".join(closed),
        "PROJECT": str(ROOT),
        "HOME": str(home),
        "SMALL_DISK": str(home / "small"),
        "CI": "true",
    }

    def as_user(*command, fuse_mode="666", user=USER):
        arrange = ["unshare", "--mount", "sh", "-ec", ARRANGE, "sh", tmp_path, fuse_mode]
        command = [sys.executable, "-m", *(word.replace("~", str(home)) for word in command)]
        return subprocess.run(
            [*arrange, *command], env=environment | {"USER_ID": str(user)}, capture_output=True, text=True
        )

    return as_user


def assert_pass(as_user, *names):
    tests = [f"tests/sandbox/{name}.py" for name in names]
    done = as_user("pytest", "-q", "-p", "no:cacheprovider", "--basetemp=~/tests", *tests)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


def test_isolation_holds(as_user):
    assert_pass(
        as_user,
        "runtimes/test_isolation",
        "runtimes/test_mounts",
        "runtimes/test_place",
        "runtimes/test_old_bwrap",
        "runtimes/test_scratch_limit",
        "runtimes/test_standby",
        "commands/test_terminal",
        "git/test_layouts",
        "git/test_following",
        "git/test_hostile",
        "git/test_landing",
    )


def test_subfolders_worktrees_and_submodules_land(as_user):
    assert_pass(as_user, "git/test_subfolder", "git/test_made_inside")


def test_an_agent_that_wants_settings_from_root_is_recorded(as_user):
    for name in ("gemini", "claude-code"):
        AGENTS[name].folder()  # that user cannot install it
    tests = ("tests/agent", "-k", "gemini or change_no_hook or at_a_terminal")
    done = as_user("pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "--basetemp=~/tests", *tests)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


def test_a_limit_that_cannot_be_enforced_is_an_error(as_user):
    done = as_user("agentboundary", "sandbox", "run", "--dir=~", "--memory=1G", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (2, "")
    assert "memory_bytes=1073741824 cannot be enforced" in done.stderr


def test_without_cgroups_processes_are_limited_and_memory_is_named_once(as_user):
    done = as_user(
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "--basetemp=~/tests",
        "tests/sandbox/runtimes/without_cgroups.py",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


@pytest.mark.parametrize("user", [0, USER])
def test_a_full_state_disk_loses_nothing(as_user, user):
    tests = "tests/sandbox/runtimes/full_disk.py"
    done = as_user(
        "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "--basetemp=~/tests", tests, user=user
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


@pytest.mark.parametrize("command", [("doctor",), ("sandbox", "run", "--dir=~", "--", "echo", "ran")])
def test_a_closed_fuse_device_is_named(as_user, command):
    done = as_user("agentboundary", *command, fuse_mode="600")
    assert done.returncode == 2
    assert "/dev/fuse" in done.stdout + done.stderr
    assert "ran\n" not in done.stdout


def test_dependency_folders_work(as_user):
    tests = ("tests/sandbox/filesystem/test_bypass.py", "tests/sandbox/changes/test_dependencies.py")
    done = as_user("pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "--basetemp=~/tests", *tests)
    assert done.returncode == 0, done.stdout + done.stderr
