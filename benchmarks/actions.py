import asyncio
import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from agentboundary import Boundary
from benchmarks.harness import Figure
from benchmarks.logs import POLICIES

TITLE = "Actions through `Boundary`"
METHOD = """
An action is a decorated function that does nothing. Each figure is the median of rounds of 640 actions, so
upkeep of the journal counts. The baseline, timed in turns with them, is two appends of a receipt with
`fdatasync` after each; an action has three syncs and a signature. Concurrent actions are compared with the
same actions one after another. The event loop's time is its thread's CPU time for one action at a time,
asyncio's own included, and its baseline is the whole duration of a synchronous action.
"""

_CALLERS, _ROUND = 64, 640


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    with (
        Boundary(scratch / "actions", POLICIES) as boundary,
        open(scratch / "plain", "ab", 0) as plain,
        ThreadPoolExecutor(_CALLERS) as pool,
    ):

        @boundary.action("stripe.refund", system="api.stripe.com")
        def refund(charge: str, amount_cents: int) -> None: ...

        @boundary.action("stripe.refund", system="api.stripe.com")
        async def refund_async(charge: str, amount_cents: int) -> None: ...

        refund("ch_0", 0)
        line = (boundary.path / "receipts.jsonl").read_bytes().splitlines(keepends=True)[-1]

        def appends() -> None:
            for _ in range(2 * _ROUND):
                plain.write(line)
                os.fdatasync(plain.fileno())

        def actions(count: int = _ROUND) -> None:
            for number in range(count):
                refund(f"ch_{number}", number)

        async def task(count: int) -> None:
            for number in range(count):
                await refund_async(f"ch_{number}", number)

        async def tasks() -> None:
            await asyncio.gather(*(task(_ROUND // _CALLERS) for _ in range(_CALLERS)))

        rounds = [
            (
                _microseconds_each(appends),
                _microseconds_each(actions),
                _microseconds_each(lambda: asyncio.run(tasks())),
                _microseconds_each(lambda: list(pool.map(actions, [_ROUND // _CALLERS] * _CALLERS))),
                _microseconds_each(lambda: asyncio.run(task(_ROUND)), time.thread_time),
            )
            for _ in range(max(3, int(15 * scale)))
        ]
    bare, alone, in_tasks, in_threads, on_loop = map(statistics.median, zip(*rounds, strict=True))
    measured = f"{alone:.0f} µs", f"{bare:.0f} µs", f"two syncs {alone - bare:+.0f} µs"
    yield Figure("One durable action", *measured)
    for callers, each in {"tasks": in_tasks, "threads": in_threads}.items():
        measured = f"{1e6 / each:,.0f} a second", f"{1e6 / alone:,.0f} a second", f"{alone / each:.1f}x"
        yield Figure(f"{_CALLERS} {callers} in one process", *measured)
    measured = f"{on_loop:.0f} µs", f"{alone:.0f} µs", f"{on_loop / alone:.2f}x the time"
    yield Figure("Event loop held by one async action", *measured)


def _microseconds_each(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    work()
    return (clock() - start) / _ROUND * 1e6
