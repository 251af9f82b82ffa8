"""Commits one sandbox again and again, with a little more room on a real small disk each time.

It runs in a mount namespace of its own. All that matters lies in `world`, and `disk` is a folder of that.
"""

import itertools
import os
import subprocess
import sys
from pathlib import Path

from agentboundary import Sandbox, verify
from agentboundary.errors import AgentBoundaryError
from tests.sandbox.filesystem.mounted import on_host, snapshot


def sweep(sandbox_id, world, disk, limit):
    on_host(
        world.parent, f"cp -a {world} saved; mount -t tmpfs -o mode=755,size=4M,nr_inodes=500 small {disk}"
    )
    project, outcomes = world / "project", []
    for room in itertools.count():
        on_host(world, f"mount -o remount,size=4M,nr_inodes=500 {disk}")
        subprocess.run(["find", world, "-mindepth", "1", "-delete"], capture_output=True)  # but the disk
        on_host(world, "cp -a ../saved/. .")
        before, sandbox, used = snapshot(project), Sandbox.connect(sandbox_id), os.statvfs(disk)
        pending = list(map(str, sandbox.diff()))
        blocks, inodes = used.f_blocks - used.f_bfree + room, used.f_files - used.f_ffree + room
        on_host(world, f"mount -o remount,{limit}={blocks if limit == 'nr_blocks' else inodes} {disk}")
        try:
            landed = sandbox.commit()
        except AgentBoundaryError as error:
            assert "No space left" in str(error) and "Nothing was committed" in str(error), (room, error)
            assert (snapshot(project), list(map(str, sandbox.diff()))) == (before, pending), room
            outcomes.append("refused")
            continue
        assert list(map(str, landed)) == pending and not sandbox.diff()
        assert verify(sandbox.ledger, workspace=project).verdict == "verified"
        print(len(outcomes), sorted(snapshot(project).items()))
        return


if __name__ == "__main__":
    sweep(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4])
