import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import OUR_COMMAND, Figure, wall_seconds
from benchmarks.report import _append
from tests.server.ui.support import running_ui

TITLE = "Evidence in `agentboundary ui`"
METHOD = """
The ledger of the report's benchmark. Starting includes copying, verifying and indexing it. A filter is the three
requests that draw the counts, the chart and the table. The figure is the slowest of four filters, a text search
included, each the median of three.
"""
FILTERS = [{}, {"outcome": "success"}, {"actor": "agent:support/3"}, {"text": "ord_777"}]


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    count, ledger = max(1000, int(1_000_000 * scale)), scratch / "ledger"
    _append(ledger, range(count))
    plain, began = wall_seconds([OUR_COMMAND, "verify", ledger]), time.perf_counter()
    with running_ui(ledger, without=()) as ui:
        started = time.perf_counter() - began
        snapshot = ui.post("evidence").json()["snapshot"]

        def seconds_for(chosen: dict[str, str]) -> float:
            began = time.perf_counter()
            for name in ("counts", "chart", "rows"):
                ui.post(
                    f"evidence/{name}", {"snapshot": snapshot, "filter": chosen, "limit": 25}
                ).raise_for_status()
            return time.perf_counter() - began

        slowest = max(statistics.median(seconds_for(chosen) for _ in range(3)) for chosen in FILTERS)
    yield Figure(f"Starting on {count:,} receipts", f"{started:.1f} s", f"{plain:.1f} s for `verify`", "")
    yield Figure("Filtering them", f"{slowest:.2f} s", "", "")
