"""Limits on memory, processes and CPU, through control groups of either version."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.types import ResourceLimits

CONTROLLER_OF = {"memory_bytes": "memory", "pids_limit": "pids", "cpu_quota": "cpu", "cpu_shares": "cpu"}
HOW_TO_DELEGATE = (
    "Run as root, or in a group of your own: systemd-run --user --scope -p Delegate=yes agentboundary ..."
)
_PERIOD = 100_000


class Parent(NamedTuple):
    """A group in which this process may make groups."""

    folder: Path
    version: int
    left: Path | None = None  # this process's own group, when new groups lie beside it


class ControlGroups:
    """One sandbox's groups. Limits that were not asked for get defaults where the host allows."""

    def __init__(self, name: str, limits: ResourceLimits, parents: dict[str, Parent] | None = None) -> None:
        self._name = f"{_owner_prefix()}{os.getpid()}-{name}"
        self._requested = {k: v for k, v in limits.to_dict().items() if k in CONTROLLER_OF}
        self._parents = usable_parents() if parents is None else parents
        self._made: dict[Path, int] = {}

    def create(self) -> None:
        for limit, value in (default_limits() | self._requested).items():
            try:
                self._set(limit, value)
            except OSError as error:
                if limit in self._requested:
                    raise InvalidConfigurationError(
                        f"The limit {limit}={value} cannot be enforced here: {error}"
                    ) from error

    def entrances(self) -> list[str]:
        """The files to which a single-threaded process writes 0 to join."""
        # Joining as a thread, which only version 1 allows, skips a machine-wide lock.
        return [str(group / ("tasks" if v == 1 else "cgroup.procs")) for group, v in self._made.items()]

    def remove(self) -> None:
        while self._made:
            with suppress(OSError):  # what is still busy is swept by a later process
                self._made.popitem()[0].rmdir()

    def _set(self, limit: str, value: int) -> None:
        controller = CONTROLLER_OF[limit]
        if (parent := self._parents.get(controller)) is None:
            raise OSError(
                f"this user has no control group with the {controller} controller. {HOW_TO_DELEGATE}"
            )
        group = parent.folder / self._name
        if group not in self._made:
            _sweep(parent.folder)
            group.mkdir()
            self._made[group] = parent.version
        if parent.left and limit in ("memory_bytes", "pids_limit"):
            # A group beside ours is outside our own limit, so it must not be given more.
            with suppress(OSError, ValueError):
                value = min(value, int((parent.left / f"{controller}.max").read_text()))
        for file, text in _settings(limit, value, parent.version):
            if "sw" not in file or (group / file).exists():  # swap accounting is optional
                (group / file).write_text(str(text))


def default_limits() -> dict[str, int]:
    return {"memory_bytes": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2, "pids_limit": 4096}


def _settings(limit: str, value: int, version: int) -> list[tuple[str, object]]:
    match limit, version:
        case "memory_bytes", 1:
            return [("memory.limit_in_bytes", value), ("memory.memsw.limit_in_bytes", value)]
        case "memory_bytes", _:
            return [("memory.max", value), ("memory.swap.max", 0)]
        case "cpu_quota", 1:
            return [("cpu.cfs_period_us", _PERIOD), ("cpu.cfs_quota_us", value)]
        case "cpu_quota", _:
            return [("cpu.max", f"{value} {_PERIOD}")]
        case "cpu_shares", 1:
            return [("cpu.shares", value)]
        case "cpu_shares", _:
            return [("cpu.weight", min(max(value * 100 // 1024, 1), 10_000))]  # the defaults are 1024 and 100
    return [("pids.max", value)]


def usable_parents(proc: Path = Path("/proc/self")) -> dict[str, Parent]:
    """For each controller, where this process may make a group that has it."""
    parents = {}
    for version, controllers, top, own in _own_groups(proc):
        # In version 2 a group that holds processes cannot pass controllers down, so ours is a sibling.
        for folder in [own] if version == 1 or own == top else [own, own.parent]:
            with suppress(OSError):
                if version == 2:
                    controllers = (folder / "cgroup.subtree_control").read_text().split()
                if os.access(folder / "cgroup.procs", os.W_OK) and os.access(folder, os.W_OK):
                    for controller in set(controllers) & set(CONTROLLER_OF.values()):
                        parents[controller] = Parent(folder, version, None if folder == own else own)
    return parents


def _own_groups(proc: Path) -> Iterator[tuple[int, list[str], Path, Path]]:
    try:
        memberships = [line.split(":", 2) for line in (proc / "cgroup").read_text().splitlines()]
    except OSError:
        return
    mounts = os.fsdecode((proc / "mountinfo").read_bytes())
    for root, top, kind, options in re.findall(
        r"(?m)^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S+ (\S+)$", mounts
    ):
        version = 2 if kind == "cgroup2" else 1
        for _, names, path in memberships:
            controllers = names.split(",")
            mounted_here = not names if version == 2 else controllers[0] in options.split(",")
            if mounted_here and Path(path).is_relative_to(root):
                yield version, controllers, Path(top), top / Path(path).relative_to(root)


def _owner_prefix() -> str:
    return f"agentboundary-{os.stat('/proc/self/ns/pid').st_ino}-"


@cache
def _sweep(folder: Path) -> None:
    """Removes the empty groups of processes that were killed."""
    for group in folder.glob(f"{_owner_prefix()}*"):
        if not os.path.exists(f"/proc/{group.name.split('-')[2]}"):
            with suppress(OSError):
                group.rmdir()
