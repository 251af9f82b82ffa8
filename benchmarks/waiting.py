import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from agentboundary import ActionBlocked, ApprovalPending, Boundary
from benchmarks.costs import Cost, call_cost, command_cost, growth
from benchmarks.harness import Figure
from benchmarks.long_ledger import write_long_ledger

TITLE = "Approvals that last"
METHOD = """
The mean time of an allowed action, taken in turns on a ledger in which many submitted actions wait and on one in
which none does. The other rows are processor time, with the peak memory of whole commands, beside the same work on
a tenth of the input and on 10 items.
"""

_POLICIES = [
    {"name": "lookups", "version": "1", "rule": "allow", "capabilities": ["pay.lookup"]},
    {"name": "refunds", "version": "1", "rule": "require-approval", "capabilities": ["pay.refund"]},
]


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    count, rounds = max(1, int(5000 * scale)), max(1, int(5000 * scale))
    with Boundary(scratch / "busy", _POLICIES) as busy, Boundary(scratch / "idle", _POLICIES) as idle:
        for number in range(count):
            _submit(busy, number)
        turns = [(_seconds(_look_up, busy), _seconds(_look_up, idle)) for _ in range(rounds)]
    ours, baseline = (sum(times) / rounds for times in zip(*turns, strict=True))
    work, ratio = f"An allowed action while {count:,} wait", ours / baseline
    times = f"{ours * 1e6:,.0f} µs", f"{baseline * 1e6:,.0f} µs"
    yield Figure(work, *times, f"{ratio:.2f} times")
    yield from growth(_many_waiting, scratch, 10_000 * scale, "an action")
    yield from growth(_long_history, scratch, 1_000_000 * scale, "a receipt")


def _many_waiting(folder: Path, count: int) -> Iterator[tuple[str, Cost]]:
    with Boundary(folder, _POLICIES) as boundary:
        ids = [_submit(boundary, number) for number in range(count)]
        answer = boundary.submitted("0").request.approve("user:ana")
        for work, call in {
            "Opening a boundary": lambda: Boundary(folder, _POLICIES).close(),
            "`waiting`": boundary.waiting,
            "`submit` of one more": lambda: _submit(boundary, count),
            "`answer`": lambda: boundary.answer("0", answer),
            "`submit` of an approved action, which runs": lambda: _submit(boundary, 0),
            "`withdraw`": lambda: boundary.withdraw("1"),
        }.items():
            yield work + ", while {} wait", call_cost(call)
    for name, *words in (["list"], ["list", "--json"], ["approve", ids[2]], ["deny", ids[3]]):
        work = f"`approvals {name}{' --json' * ('--json' in words)}`, while {{}} wait"
        yield work, command_cost("approvals", name, *words, "--ledger", folder)


def _long_history(folder: Path, count: int) -> Iterator[tuple[str, Cost]]:
    with Boundary(folder, _POLICIES) as boundary:
        _submit(boundary, 0)
        boundary.withdraw("0")
    write_long_ledger(folder, None, count)
    with Boundary(folder, _POLICIES) as boundary:
        yield "A process's first `submit`, after {} receipts", call_cost(lambda: _submit(boundary, 1))
        yield "`submit` of a key that ended {} receipts ago", call_cost(lambda: _submit(boundary, 0))
    shutil.rmtree(folder)


def _submit(boundary: Boundary, number: int) -> str | None:
    """Returns the receipt's id if the action waits."""
    action = boundary.describe("pay.refund", {"cents": number}, system="pay.example")
    try:
        with suppress(ActionBlocked), boundary.submit(action, str(number)):
            pass
    except ApprovalPending as pending:
        return pending.receipt_id
    return None


def _look_up(boundary: Boundary) -> None:
    boundary.call("pay.lookup", dict, {"charge": "ch_1"}, system="pay.example")


def _seconds(work: Callable[[Boundary], None], boundary: Boundary) -> float:
    start = time.perf_counter()
    work(boundary)
    return time.perf_counter() - start
