"""Gives bubblewrap 0.6 and 0.7 the confinement that later versions have options for.

In place of --disable-userns, the system-call filter refuses new user namespaces. In place of --size, each
command gets its /dev/shm from a mount namespace that is made just before bwrap starts.
"""

from collections.abc import Sequence
from pathlib import Path

from agentboundary.sandbox.runtimes import probe

_MOUNT_SHM = '"$1" -n -t tmpfs -o "nosuid,nodev,mode=755,size=$2" tmpfs "$3" && shift 3 && exec "$@"'


def with_sized_shm(root: Sequence[str], folder: Path) -> tuple[list[str], list[str]]:
    """Returns the command to put before bwrap, and the `root` arguments without --size."""
    at = root.index("--size")
    _, size, _, target = root[at : at + 4]
    folder.mkdir(exist_ok=True)
    unshare, mount = (probe.program(name) or name for name in ("unshare", "mount"))
    command = [unshare, "--map-root-user", "--mount", "--propagation=unchanged"]
    command += ["/bin/sh", "-c", _MOUNT_SHM, "sh", mount, size, str(folder)]
    return command, [*root[:at], "--bind", str(folder), target, *root[at + 4 :]]
