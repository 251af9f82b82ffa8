import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median

from agentboundary import ApprovalPending, Boundary
from benchmarks.harness import Figure

TITLE = "Approvals that last"
METHOD = """
The mean time of an allowed action, taken in turns on a ledger in which many submitted actions wait and on one in
which none does, and the median time to open each. Opening reads every waiting action once.
"""

_POLICIES = [
    {"name": "lookups", "version": "1", "rule": "allow", "capabilities": ["pay.lookup"]},
    {"name": "refunds", "version": "1", "rule": "require-approval", "capabilities": ["pay.refund"]},
]


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    count, rounds = max(1, int(5000 * scale)), max(1, int(10_000 * scale))
    with Boundary(scratch / "busy", _POLICIES) as busy, Boundary(scratch / "idle", _POLICIES) as idle:
        for number in range(count):
            with suppress(ApprovalPending):
                busy.submit(busy.describe("pay.refund", {"cents": number}, system="pay.example"), str(number))
        turns = [(_seconds(_look_up, busy), _seconds(_look_up, idle)) for _ in range(rounds)]
    ours, baseline = (sum(times) / rounds for times in zip(*turns, strict=True))
    work, ratio = f"An allowed action while {count:,} wait", ours / baseline
    times = f"{ours * 1e6:,.0f} µs", f"{baseline * 1e6:,.0f} µs"
    yield Figure(work, *times, f"{ratio:.2f} times")
    ours, baseline = (median(_seconds(_open, one) for _ in range(5)) for one in (busy, idle))
    each, times = (ours - baseline) / count * 1e6, (f"{ours * 1e3:.1f} ms", f"{baseline * 1e3:.1f} ms")
    yield Figure(f"Opening a ledger in which {count:,} wait", *times, f"{each:.0f} µs each")


def _look_up(boundary: Boundary) -> None:
    boundary.call("pay.lookup", dict, {"charge": "ch_1"}, system="pay.example")


def _open(boundary: Boundary) -> None:
    Boundary(boundary.path, _POLICIES).close()


def _seconds(work: Callable[[Boundary], None], boundary: Boundary) -> float:
    start = time.perf_counter()
    work(boundary)
    return time.perf_counter() - start
