import os
import random
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from agentboundary.ledger.entries import Entry
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.canonical import canonical_json
from benchmarks.harness import OUR_COMMAND, Figure, wall_seconds
from benchmarks.logs import POLICIES, draft_action

TITLE = "Asking questions of a ledger"
METHOD = """
Each figure is a whole `agentboundary log` process on a signed ledger with arguments. The first question starts with an
empty cache, and its baseline is `verify` on the same ledger. Each later figure is the median of three runs.
"""

REFUNDS = "capability == 'stripe.refund' && arguments.amount_cents > 49990"
LATER = {
    "large refunds, with their arguments": ("--where", REFUNDS, "--arguments"),
    "one order, by its arguments": ("--where", "arguments.order == 'ord_77'", "--json"),
    "counts by capability and outcome": ("--count-by", "capability", "--count-by", "outcome"),
    "counts by an argument": ("--capability", "stripe.*", "--count-by", "arguments.note"),
    "one actor's denials": ("--actor", "agent:support/7", "--decision", "deny"),
    "a sample of 25 approvals": ("--decision", "require-approval", "--sample", 25, "--seed", "audit"),
    "a sample of 25 from all": ("--sample", 25, "--seed", "audit"),
    "a search for text": ("--search", "ord_7777"),
}
WITHOUT_INDEX = {
    "all receipts as CSV": ("--format", "csv"),
    "the denials": ("--decision", "deny", "--no-cache"),
}


def write_ledger(path: Path, numbers: range) -> None:
    chance = random.Random(numbers.start)
    entries = (
        Entry(draft, canonical_json(arguments))
        for draft, arguments in (draft_action(chance, n, False) for n in numbers)
    )
    with Ledger(path) as ledger:
        ledger.add_policies(POLICIES)
        while batch := list(islice(entries, 2000)):
            ledger.append(batch)


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    count, ledger = int(1_000_000 * scale), scratch / "ledger"
    write_ledger(ledger, range(count))
    time.sleep(0.1)  # the cache does not rely on a file that has only just changed
    environment = os.environ | {"XDG_CACHE_HOME": str(scratch / "cache")}

    def ask(*options: object, repeats: int = 1) -> float:
        return wall_seconds([OUR_COMMAND, "log", ledger, *options], repeats, env=environment)

    verifying, first = wall_seconds([OUR_COMMAND, "verify", ledger]), ask("--where", REFUNDS)
    work, ratio = f"The first question on {count:,} receipts", first / verifying
    yield Figure(work, f"{first:.1f} s", f"{verifying:.1f} s", f"{ratio:.2f}x the time")
    for work, options in LATER.items():
        seconds = ask(*options, repeats=3)
        yield Figure(f"Later: {work}", f"{seconds:.2f} s", "", "")
    for work, options in WITHOUT_INDEX.items():
        seconds = wall_seconds([OUR_COMMAND, "log", ledger, *options, "-o", scratch / "out"], env=environment)
        yield Figure(
            f"Without an index: {work}",
            f"{seconds:.1f} s",
            f"{verifying:.1f} s",
            f"{seconds / verifying:.2f}x the time",
        )
    write_ledger(ledger, range(count, count + 10))
    seconds = ask("--where", REFUNDS)
    yield Figure("Later: large refunds, after the ledger has grown", f"{seconds:.2f} s", "", "")
