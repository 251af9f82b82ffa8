"""Tests that fill the state disk. test_ordinary_user.py runs them, with a small tmpfs at SMALL_DISK."""

import contextlib
import itertools
import os
import shutil
from pathlib import Path

import pytest

from agentboundary import Sandbox
from agentboundary.sandbox import SandboxError
from tests.sandbox.docker_runtime.conftest import running_engine  # noqa: F401
from tests.sandbox.docker_runtime.engine import IMAGE, obstacle
from tests.sandbox.filesystem.mounted import write
from tests.sandbox.support import SECRET, receipts

FILLERS = {
    "tmp": "cat /dev/zero > /tmp/big",
    "scratch": "cat /dev/zero > build/big",
    "inodes": "mkdir ~/big; i=0; while true > ~/big/$i; do i=$((i + 1)); done",
    "changes": "cat /dev/zero > big",
    "many changes": "mkdir big; i=0; while echo 1 > big/$i; do i=$((i + 1)); done; cat /dev/zero > big/0",
}
CLEAN_UP = "rm -rf /tmp/big build/big ~/big big"


@pytest.fixture
def disk(monkeypatch, private_user_folders):
    folder = Path(os.environ["SMALL_DISK"])
    assert shutil.disk_usage(folder).total < 64 << 20
    monkeypatch.setenv("XDG_STATE_HOME", str(folder / "state"))
    yield folder
    for child in folder.iterdir():
        shutil.rmtree(child)


@pytest.fixture(params=["bwrap"] if obstacle() else ["bwrap", "docker"])
def options(request, monkeypatch):
    if request.param == "bwrap":
        return {}
    monkeypatch.setenv("DOCKER_HOST", request.getfixturevalue("running_engine").host)
    return {"runtime": "docker", "image": IMAGE}


def another_program_fills(disk):
    (disk / "other").mkdir(exist_ok=True)
    with contextlib.suppress(OSError), open(disk / "other/big", "ab", 0) as file:
        for _ in itertools.count():
            file.write(bytes(4096))


def denied(ledger):
    return {arguments["path"] for _, arguments in receipts(ledger, "fs.read")}


@pytest.mark.parametrize("filler", FILLERS)
def test_denials_are_recorded_and_the_work_is_committed(disk, open_sandbox, project, options, filler):
    sandbox = open_sandbox(scratch=["build"], **options)
    result = sandbox.run(f"echo work > new; cat .env; {FILLERS[filler]}; cat secrets/db.txt")
    assert "No space left" in result.stderr
    assert ".env" in denied(sandbox.ledger)
    assert result.exit_code == 137 or "secrets" in denied(sandbox.ledger)
    another_program_fills(disk)
    changes = sandbox.commit()
    assert (project / "new").read_text() == "work\n"
    assert len(receipts(sandbox.ledger, "fs.write")) == len(changes)


@pytest.mark.parametrize("filler", FILLERS)
def test_the_sandbox_can_be_resumed_and_cleared_up(disk, open_sandbox, options, filler):
    first = open_sandbox(scratch=["build"], keep=True, **options)
    first.run(f"echo work > new; echo kept > /tmp/small; echo 1 > unwanted; {FILLERS[filler]}")
    first.stop()
    another_program_fills(disk)
    sandbox = Sandbox.connect(first.id)
    assert [change.path for change in sandbox.discard(["unwanted"])] == ["unwanted"]
    another_program_fills(disk)
    assert sandbox.start().run(f"{CLEAN_UP}; cat new /tmp/small").output == "work\nkept\n"
    assert [change.path for change in sandbox.diff()] == ["new"]
    another_program_fills(disk)
    sandbox.destroy()


@pytest.mark.parametrize("filler", ["tmp", "changes", "many changes"])
def test_the_project_may_be_on_the_same_disk(disk, open_sandbox, filler):
    write(disk / "project", {"old": "old\n"})
    sandbox = open_sandbox(path=disk / "project")
    sandbox.run(f"echo work > old; {FILLERS[filler]}")
    another_program_fills(disk)
    changes = sandbox.stop().commit()
    assert (disk / "project/old").read_text() == "work\n"
    assert (len(receipts(sandbox.ledger, "fs.write")), sandbox.diff()) == (len(changes), [])


def test_a_command_that_goes_on_filling_is_stopped_for_a_denials_sake(disk, open_sandbox, options):
    sandbox = open_sandbox(**options)
    script = "cat /dev/zero > /tmp/big; cat .env; while :; do cat /dev/zero >> /tmp/big; done 2> /dev/null"
    assert sandbox.run(script).exit_code == 137
    assert denied(sandbox.ledger) == {".env"}
    assert "is full, so the sandbox's commands were stopped" in sandbox.notices[-1]


def test_many_denials_and_a_refused_connection(disk, open_sandbox, project):
    write(project, {f"keys/{number}.key": SECRET for number in range(150)})
    sandbox = open_sandbox(allow_hosts=["allowed.invalid"])
    connect = "python3 -c \"import urllib.request as u; u.urlopen('http://other.invalid/')\""
    sandbox.run(f"cat /dev/zero > /tmp/big; cat $(seq -f keys/%g.key 0 149); {connect}")
    assert len(denied(sandbox.ledger)) == 150
    assert len(receipts(sandbox.ledger, "net.connect")) == 1


def test_no_command_runs_once_the_reserve_is_spent(disk, open_sandbox, project):
    sandbox, ran = open_sandbox(), 0
    sandbox.run("echo work > new")
    with pytest.raises(SandboxError, match="no room for its receipts"):
        for ran in range(200):  # noqa: B007
            another_program_fills(disk)
            sandbox.run("cat .env")
    assert len(receipts(sandbox.ledger, "fs.read")) == ran > 10
    another_program_fills(disk)
    assert [change.path for change in sandbox.commit()] == ["new"]
    shutil.rmtree(disk / "other")
    assert sandbox.run("true").success
