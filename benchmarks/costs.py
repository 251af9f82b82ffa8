"""Processor time and peak memory of whole processes, and how both grow with the input."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import OUR_COMMAND, Figure

SMALL = 10
_NOISE_SECONDS = 0.001

# Linux starts a child's peak memory at its parent's, so a small process stands between.
_LAUNCHER = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
"""


class Cost(NamedTuple):
    seconds: float
    memory: int = 0
    """In bytes, of the largest process. A call in this process has none."""

    def __str__(self) -> str:
        return duration(self.seconds) + (f", {self.memory / 1e6:.0f} MB" if self.memory else "")


def command_cost(*words: object, statuses: Sequence[int] = (0,), **options) -> Cost:
    """The cost of one of our commands, with the programs that it waits for."""
    command = [sys.executable, "-I", "-S", "-c", _LAUNCHER, OUR_COMMAND, *map(str, words)]
    done = subprocess.run(command, capture_output=True, check=True, **{"input": b""} | options)
    status, seconds, memory = done.stdout.split()
    if int(status) not in statuses:
        raise RuntimeError(f"{words} exited with {int(status)}: {done.stderr[-800:]}")
    return Cost(float(seconds), int(memory))


def call_cost(call: Callable[[], object], repeats: int = 1) -> Cost:
    start = time.process_time()
    for _ in range(repeats):
        call()
    return Cost((time.process_time() - start) / repeats)


def growth(
    costs_at: Callable[[Path, int], Iterable[tuple[str, Cost]]], scratch: Path, size: float, unit: str
) -> Iterator[Figure]:
    """Measures at 10 items, at a tenth of the size and at the size. The name of the work has {} for the size."""
    large = max(20 * SMALL, int(size))
    least, tenth, whole = (
        dict(costs_at(scratch / f"{costs_at.__name__}-{count}", count))
        for count in (SMALL, large // 10, large)
    )
    for work, cost in whole.items():
        each = f"{duration((cost.seconds - least[work].seconds) / (large - SMALL))} {unit}"
        result = each if cost.seconds > 1.5 * least[work].seconds + _NOISE_SECONDS else "flat"
        baseline = f"{tenth[work]} at a tenth; {least[work]} at {SMALL}"
        yield Figure(work.format(f"{large:,}"), str(cost), baseline, result)


def duration(seconds: float) -> str:
    unit, factor = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * factor:.{1 if seconds * factor < 10 else 0}f} {unit}"
