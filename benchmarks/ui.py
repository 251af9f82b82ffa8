import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import OUR_COMMAND, Figure, wall_seconds
from benchmarks.report import _append
from tests.server.ui.support import running_ui

TITLE = "Evidence in `agentboundary ui`"
METHOD = """
The ledger of the report's benchmark. The verdict needs the ledger copied and verified, and the first table needs it
indexed too. A filter is the three requests that draw the counts, the chart and the table. The figure is the slowest of
four filters, a text search included, each the median of three.
"""
FILTERS = [{}, {"outcome": "success"}, {"actor": "agent:support/3"}, {"text": "ord_777"}]


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    count, ledger = max(1000, int(1_000_000 * scale)), scratch / "ledger"
    _append(ledger, range(count))
    plain, began = wall_seconds([OUR_COMMAND, "verify", ledger]), time.perf_counter()
    with running_ui(ledger, without=()) as ui:
        snapshot = ui.post("evidence").json()["snapshot"]
        to_verdict = time.perf_counter() - began

        def seconds_for(chosen: dict[str, str]) -> float:
            began = time.perf_counter()
            for name in ("counts", "chart", "rows"):
                ui.post(
                    f"evidence/{name}", {"snapshot": snapshot, "filter": chosen, "limit": 25}
                ).raise_for_status()
            return time.perf_counter() - began

        to_table = to_verdict + seconds_for({})
        slowest = max(statistics.median(seconds_for(chosen) for _ in range(3)) for chosen in FILTERS)
    for what, seconds in (("verdict", to_verdict), ("first table", to_table)):
        work, ratio = f"From the start to the {what}, {count:,} receipts", seconds / plain
        yield Figure(work, f"{seconds:.1f} s", f"{plain:.1f} s for `verify`", f"{ratio:.1f}x the time")
    yield Figure("Filtering them", f"{slowest:.2f} s", "", "")
