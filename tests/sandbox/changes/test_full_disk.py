"""A commit that does not fit changes nothing, at whichever step the disk fills."""

import subprocess
import sys
from pathlib import Path

import pytest

from agentboundary import Sandbox
from tests.sandbox.filesystem.mounted import on_host, snapshot, write

EDITS = """
head -c 20000 /dev/zero >> src/data; mv src/data src/data2; echo 2 >> a.txt; mv old src/new
mv file t; mkdir file; mv t file/inside; mv folder/x t; rmdir folder; mv t folder; ln src/data2 src/same
"""
ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("limit", ["nr_blocks", "nr_inodes"])
@pytest.mark.parametrize("disk", ["project", "project/src", "state", "."])
def test_a_commit_lands_whole_or_not_at_all(daemon, tmp_path, monkeypatch, disk, limit):
    world = tmp_path / "world"
    write(world / "project", dict.fromkeys(["a.txt", "src/data", "old/x", "file", "folder/x"], "text\n"))
    monkeypatch.setenv("XDG_STATE_HOME", str(world / "state"))
    on_host(tmp_path, "cp -a world/project expected")
    on_host(tmp_path / "expected", EDITS)
    with Sandbox.from_local(world / "project", "development", keep=True) as sandbox:
        sandbox.run(["sh", "-ec", EDITS], raise_on_error=True)
    on_host(world, "rm -r state/agentboundary/sandboxes/*/reserve")  # as if it had been used up
    program = [
        sys.executable,
        "-m",
        "tests.sandbox.changes.small_disk",
        sandbox.id,
        world,
        world / disk,
        limit,
    ]
    done = subprocess.run(
        ["unshare", "--map-root-user", "--mount", *program], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    refusals, _, landed = done.stdout.strip().partition(" ")
    assert int(refusals) > 1 and landed == str(sorted(snapshot(tmp_path / "expected").items()))
