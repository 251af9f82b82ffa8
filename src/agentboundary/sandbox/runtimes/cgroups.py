"""Limits memory, processes and CPU with cgroups v1 or v2."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.types import ResourceLimits

_CONTROLLERS = {"memory_bytes": "memory", "pids_limit": "pids", "cpu_quota": "cpu", "cpu_shares": "cpu"}
HOW_TO_DELEGATE = (
    "Run as root, or in a group of your own: systemd-run --user --scope -p Delegate=yes agentboundary ..."
)
CPU_PERIOD = 100_000


class ParentGroup(NamedTuple):
    """A group in which this process may make groups."""

    folder: Path
    version: int
    sibling: Path | None = None  # this process's own group, when new groups lie beside it


class ControlGroups:
    """One sandbox's cgroups."""

    def __init__(
        self, name: str, limits: ResourceLimits, parents: dict[str, ParentGroup] | None = None
    ) -> None:
        self._name = f"{_owner_prefix()}{os.getpid()}-{name}"
        self._limits = limits
        self._parents = usable_parents() if parents is None else parents
        self._made: dict[Path, int] = {}

    def create(self) -> dict[str, int]:
        """Returns the default limits that it could not set."""
        return apply_limits(self._limits, self._set)

    def join_files(self) -> list[str]:
        """Lists the files to which a process writes 0 to join the groups."""
        # Joining as a thread, which only version 1 allows, skips a machine-wide lock.
        return [str(group / ("tasks" if v == 1 else "cgroup.procs")) for group, v in self._made.items()]

    def remove(self) -> None:
        while self._made:
            with suppress(OSError):  # what is still busy is swept by a later process
                self._made.popitem()[0].rmdir()

    def _set(self, limit: str, value: int) -> None:
        controller = _CONTROLLERS[limit]
        if (parent := self._parents.get(controller)) is None:
            raise OSError(
                f"this user has no control group with the {controller} controller. {HOW_TO_DELEGATE}"
            )
        group = parent.folder / self._name
        if group not in self._made:
            _sweep(parent.folder)
            group.mkdir()
            self._made[group] = parent.version
        if parent.sibling and limit in ("memory_bytes", "pids_limit"):
            # A sibling escapes our own limit, so it must not be given more.
            with suppress(OSError, ValueError):
                value = min(value, int((parent.sibling / f"{controller}.max").read_text()))
        for file, text in _settings(limit, value, parent.version).items():
            if "sw" not in file or (group / file).exists():  # swap accounting is optional
                (group / file).write_text(str(text))


def apply_limits(limits: ResourceLimits, enforce: Callable[[str, int], None]) -> dict[str, int]:
    """Enforces each limit. Where `enforce` raises OSError, only a default may be dropped. Returns those."""
    dropped = {}
    requested = {limit: value for limit, value in limits.to_dict().items() if limit in _CONTROLLERS}
    for limit, value in (default_limits() | requested).items():
        try:
            enforce(limit, value)
        except OSError as error:
            if limit in requested:
                message = f"The limit {limit}={value} cannot be enforced here: {error}"
                raise InvalidConfigurationError(message) from error
            dropped[limit] = value
    return dropped


def describe_unlimited(dropped: Iterable[str], cause: str, fix: str) -> str | None:
    names = " and ".join({"memory_bytes": "memory", "pids_limit": "processes"}[limit] for limit in dropped)
    return f"The sandbox has no limit on {names}, since {cause}. {fix}" if names else None


def default_limits() -> dict[str, int]:
    return {"memory_bytes": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2, "pids_limit": 4096}


def _settings(limit: str, value: int, version: int) -> dict[str, object]:
    """Maps the files that set the limit to their content."""
    files: dict[tuple[str, int], dict[str, object]] = {
        ("memory_bytes", 1): {"memory.limit_in_bytes": value, "memory.memsw.limit_in_bytes": value},
        ("memory_bytes", 2): {"memory.max": value, "memory.swap.max": 0},
        ("cpu_quota", 1): {"cpu.cfs_period_us": CPU_PERIOD, "cpu.cfs_quota_us": value},
        ("cpu_quota", 2): {"cpu.max": f"{value} {CPU_PERIOD}"},
        ("cpu_shares", 1): {"cpu.shares": value},
        ("cpu_shares", 2): {"cpu.weight": min(max(value * 100 // 1024, 1), 10_000)},  # defaults: 1024 and 100
    }
    return files.get((limit, version), {"pids.max": value})


def usable_parents(proc: Path = Path("/proc/self")) -> dict[str, ParentGroup]:
    """Finds, for each controller, where this process may make a group."""
    parents = {}
    for version, controllers, top, own in _own_groups(proc):
        # In version 2 a group that holds processes cannot pass controllers down, so ours is a sibling.
        for folder in [own] if version == 1 or own == top else [own, own.parent]:
            with suppress(OSError):
                if version == 2:
                    controllers = (folder / "cgroup.subtree_control").read_text().split()
                if os.access(folder / "cgroup.procs", os.W_OK) and os.access(folder, os.W_OK):
                    for controller in set(controllers) & set(_CONTROLLERS.values()):
                        parents[controller] = ParentGroup(folder, version, None if folder == own else own)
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
