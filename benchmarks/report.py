import random
import statistics
from collections.abc import Iterator
from pathlib import Path

from agentboundary.ledger.writer import Ledger
from benchmarks.harness import OUR_COMMAND, Figure, peak_megabytes, wall_seconds
from benchmarks.ledger import _entries
from benchmarks.logs import POLICIES
from tests.browser import launched

TITLE = "The audit report"
METHOD = """
A signed ledger with provenance and arguments, and its page with `--html-arguments`, in headless Chromium. Opening
runs from the start of navigation until the verdict, the chart and the table are drawn, and is the median of three.
Filtering runs from the change of the address until the next frame after the result is drawn. It is the slowest of
six filters, text searches included, each the median of three, from three seconds after opening. Memory is that of
all the command's processes, on two and on four times what a page holds.
"""
FILTERS = [
    "capability=stripe.refund",
    "outcome=success",
    "actor=agent:support/3",
    "from=2026-06-01&to=2026-06-01",
    "text=e",
    "text=ord_777+refund",
]
_DRAWN = """async (address) => {
  const start = address === null ? 0 : performance.now();
  if (address !== null) {
    location.hash = address;
    await new Promise((done) => addEventListener("hashchange", done, {once: true}));
  }
  while (!document.querySelector("#receipts[aria-busy=false]")) await new Promise((done) => setTimeout(done));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    count, ledger, page = max(1000, int(100_000 * scale)), scratch / "ledger", scratch / "report.html"
    command = [OUR_COMMAND, "verify", ledger, "--html", page, "--html-arguments"]
    _append(ledger, range(count))
    plain, seconds = wall_seconds(command[:3]), wall_seconds(command)
    size = f"{page.stat().st_size / 1e6:.0f} MB"
    yield Figure(
        f"Making the page of {count:,} receipts", f"{seconds:.1f} s", f"{plain:.1f} s without it", size
    )

    openings, filters = _time_in_browser(page)
    opening, slowest = (
        statistics.median(openings) / 1000,
        max(map(statistics.median, zip(*filters, strict=True))),
    )
    yield Figure("Opening it", f"{opening:.2f} s", "", "")
    yield Figure("Filtering it", f"{slowest:.0f} ms", "", "")

    if scale < 1:  # memory levels off only once the page is full
        return
    _append(ledger, range(count, 2 * count))
    smaller = peak_megabytes(command)
    _append(ledger, range(2 * count, 4 * count))
    larger = peak_megabytes(command)
    baseline, ratio = f"{smaller:.0f} MB for {2 * count:,}", larger / smaller
    work = f"Memory to make the page of {4 * count:,}"
    yield Figure(work, f"{larger:.0f} MB", baseline, f"{ratio:.2f} times")


def _append(path: Path, numbers: range) -> None:
    chance = random.Random(numbers.start)
    with Ledger(path) as ledger:
        ledger.add_policies(POLICIES)
        for start in range(0, len(numbers), 5000):
            ledger.append(_entries(chance, numbers[start : start + 5000]))


def _time_in_browser(path: Path) -> tuple[list[float], list[list[float]]]:
    """The milliseconds to open the page, and to apply each filter, in each of three runs."""
    openings, filters = [], []
    with launched() as browser:
        for _ in range(3):
            with browser.new_context() as context:
                (page := context.new_page()).goto(path.as_uri())
                openings.append(page.evaluate(_DRAWN, None))
                page.wait_for_timeout(3000)
                filters.append([page.evaluate(_DRAWN, address) for address in FILTERS])
    return openings, filters
