"""What a recorder adds to an action, and how many it takes from several processes."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from agentboundary import Boundary
from benchmarks.harness import Figure
from tests.server.recorder.support import CLIENTS, Recorder

TITLE = "Recorder"
METHOD = (
    "A real recorder on a Unix socket, with tokens. Added time is the median of a decorated function through the "
    "recorder less the median on a local ledger on the same disk, taken in turns. Under load, two processes "
    "of 32 async tasks each share the machine with the recorder."
)

_LOAD = """
import asyncio, sys, time
from agentboundary import Boundary

@Boundary(recorder=sys.argv[1], token=sys.argv[2]).action("pay.refund", system="bank")
async def refund(charge, amount): ...

async def work():
    for _ in range(int(sys.argv[3])):
        await refund("ch_1", 5)

async def main():
    start = time.time()
    await asyncio.gather(*(work() for _ in range(32)))
    print(start, time.time())

asyncio.run(main())
"""


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    with Recorder() as recorder:
        with recorder.boundary() as remote, Boundary(recorder.folder / "local", recorder.policies) as local:
            there, here = _medians([remote, local], max(200, int(3000 * scale)))
        added = (there - here) * 1000
        measured, baseline = f"{there * 1000:.2f} ms", f"{here * 1000:.2f} ms on a local ledger"
        work = "An action through a recorder's socket"
        yield Figure(work, measured, baseline, f"+{added:.2f} ms")
        rate = _rate(recorder, max(10, int(150 * scale)))
        recorder.verified()
        yield Figure("64 concurrent actions through a recorder", f"{rate:,.0f} a second", "", "")


def _medians(boundaries: list[Boundary], repeats: int) -> list[float]:
    def refund(charge: str, amount: int) -> None: ...

    times = {one.action("pay.refund", system="bank")(refund): [] for one in boundaries}
    for _ in range(repeats // 10):
        for guarded, taken in times.items():
            for _ in range(10):
                start = time.perf_counter()
                guarded("ch_1", 5)
                taken.append(time.perf_counter() - start)
    return list(map(statistics.median, times.values()))


def _rate(recorder: Recorder, each: int) -> float:
    command = [sys.executable, "-c", _LOAD, recorder.url, CLIENTS["service:shop"], str(each)]
    workers = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    moments = [float(word) for worker in workers for word in worker.communicate()[0].split()]
    assert len(moments) == 4
    return 64 * each / (max(moments) - min(moments))
