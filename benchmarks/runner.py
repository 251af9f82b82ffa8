"""Whole-process time of the scenario runner."""

from collections.abc import Iterator
from pathlib import Path

from agentboundary.bundled import SCENARIOS
from agentboundary.conformance.scenarios import load_scenarios
from agentboundary.sandbox import unavailable_reason
from benchmarks.harness import OUR_COMMAND, UPSTREAM, Figure, python_environment, wall_seconds

TITLE = "Scenario runner"
METHOD = """
Median wall time of the whole process. Both runners get the 40 scenario files that upstream's package ships.
The bundled suite includes the sandbox scenarios, with real FUSE and bubblewrap.
"""


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    peer = python_environment(UPSTREAM)
    (files,) = peer.parent.glob("lib/*/site-packages/agentboundary/_data/scenarios")
    repeats = max(3, round(11 * scale))
    ours = wall_seconds([OUR_COMMAND, "run", files], repeats)
    # Upstream reads the wall clock, so two of its scenarios fail as time passes.
    theirs = wall_seconds([peer / "agentboundary", "run", files], repeats, statuses=(0, 1))
    ratio = theirs / ours
    work = f"`run` on upstream's {len(load_scenarios([files]))} scenarios"
    yield Figure(work, f"{ours * 1000:.0f} ms", f"{theirs * 1000:.0f} ms", f"{ratio:.1f}x")

    if reason := unavailable_reason():
        raise RuntimeError(f"the whole suite cannot be timed here: {reason}")
    whole = wall_seconds([OUR_COMMAND, "run"], max(1, round(3 * scale)))
    count = len(load_scenarios([SCENARIOS]))
    each = f"{whole / count * 1000:.0f} ms a scenario"
    yield Figure(f"`run`, all {count} bundled scenarios", f"{whole:.1f} s", "none", each)
