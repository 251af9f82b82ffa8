import random
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from agentboundary.ledger.entries import Entry
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.canonical import canonical_json
from benchmarks.harness import OUR_COMMAND, Figure, wall_seconds
from benchmarks.logs import POLICIES, draft_action
from benchmarks.long_ledger import BYTES_EACH, write_long_ledger

TITLE = "Writing a ledger"
METHOD = """
Bulk append times `Ledger.append`, which uses two cores, on drafts with provenance, arguments and non-ASCII text.
Every receipt is on disk and signed when it returns. Opening is `Ledger(path)`, one append and `close`.
A proof is the whole `prove` process, timed in turns with the same command on a ledger of 10, which is its
start-up: the median of 15, each for another receipt, with the files in the page cache as far as they fit.
"""

_BATCH = 20_000


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    key_file, count = scratch / "key", int(500_000 * scale)
    chance, seconds = random.Random(0), 0.0
    with Ledger(scratch / "large", key_file=key_file) as large:
        large.add_policies(POLICIES)
        for start in range(0, count, _BATCH):
            batch = _entries(chance, range(start, min(count, start + _BATCH)))
            seconds += _seconds(large.append, batch)
    rate = count / seconds
    yield Figure(f"Bulk append, {count:,} receipts", f"{rate:,.0f} a second", "", "")

    def open_and_append(path: Path, entries: list[Entry]) -> None:
        with Ledger(path, key_file=key_file) as ledger:
            ledger.append(entries)

    times = []
    for number in range(40):
        with Ledger(scratch / f"small-{number}", key_file=key_file) as small:
            small.add_policies(POLICIES)
            small.append(_entries(chance, range(10)))
        one = range(count + number, count + number + 1)
        times.append(
            [_seconds(open_and_append, ledger.path, _entries(chance, one)) for ledger in (large, small)]
        )
    at_large, at_ten = map(statistics.median, zip(*times, strict=True))
    yield Figure(
        f"Open a ledger of {count:,} and append one",
        f"{at_large * 1e3:.2f} ms",
        f"{at_ten * 1e3:.2f} ms at 10",
        f"{at_large / at_ten:.2f}x the time",
    )
    shutil.rmtree(large.path)
    yield from proofs(scratch, key_file, int(5_000_000 * scale))


def proofs(scratch: Path, key_file: Path, count: int) -> Iterator[Figure]:
    if shutil.disk_usage(scratch).free < 1.2 * count * BYTES_EACH:
        raise RuntimeError(f"{scratch} needs {count * BYTES_EACH / 1e9:.0f} GB for a ledger of {count:,}")
    ids, kept = {}, {}
    for size in (count, 10):
        path = scratch / f"proved-{size}"
        ids[path] = write_long_ledger(path, key_file, size // 3)
        kept[path] = shutil.copy(path / "checkpoint", scratch / f"kept-{size}")
        ids[path] += write_long_ledger(path, key_file, size - size // 3)
    chance = random.Random(0)
    for work, options in {
        "`prove` one receipt": lambda path: [chance.choice(ids[path])],
        "`prove --arguments`": lambda path: [chance.choice(ids[path]), "--arguments"],
        "`prove --since`, a consistency proof": lambda path: ["--since", kept[path]],
    }.items():
        turns = [
            [wall_seconds([OUR_COMMAND, "prove", path, *options(path)]) for path in ids] for _ in range(15)
        ]
        long, short = (statistics.median(times) * 1e3 for times in zip(*turns, strict=True))
        result = f"start-up {long - short:+.0f} ms"
        measured = f"{long:.0f} ms", f"{short:.0f} ms at 10"
        yield Figure(f"{work}, of {count:,}", *measured, result)
    for path in ids:
        shutil.rmtree(path)


def _entries(chance: random.Random, numbers: range) -> list[Entry]:
    drafts = (draft_action(chance, number, rich=True) for number in numbers)
    return [Entry(draft, canonical_json(arguments)) for draft, arguments in drafts]


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start
