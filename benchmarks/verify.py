import json
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import OUR_COMMAND, UPSTREAM, Figure, peak_megabytes, python_environment, wall_seconds
from benchmarks.logs import plain_log, write_log

TITLE = "Verifying a log"
METHOD = """
Ours is the whole `agentboundary verify` process, the median of three runs. The baseline is upstream
(`agentboundary==0.2.0a1`) looping its `check_conformance` at Level 4 over the first 10,000 receipts of
the same file, scaled to the full count, without its start-up. Memory is the peak sum of resident memory
over all our processes.
"""


def upstream_seconds_each(folder: Path) -> float:
    command = [python_environment(UPSTREAM) / "python", "-P", Path(__file__).with_name("upstream_loop.py")]
    return statistics.median(float(subprocess.check_output([*command, folder, "10000"])) for _ in range(3))


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    count = int(1_000_000 * scale)

    def speed(work: str, log: Path, *options: object) -> Figure:
        theirs = upstream_seconds_each(log.parent) * count
        ours = wall_seconds([OUR_COMMAND, "verify", log, *options], repeats=3)
        ratio = theirs / ours
        return Figure(work, f"{ours:.2f} s", f"{theirs:.0f} s", f"{ratio:.0f}x faster")

    def memory(receipts: int, *arguments: object, detail: str = "") -> Figure:
        peak = peak_megabytes([OUR_COMMAND, "verify", *arguments])
        work = f"Peak memory, {receipts:,} receipts{detail}"
        return Figure(work, f"{peak:.0f} MB", "", "")

    log = plain_log(count)
    yield speed(f"{count:,} chained receipts", log)
    yield speed("The same with `--jobs 1`", log, "--jobs", 1)
    yield memory(count, log)
    yield _validate_one(scratch, log)
    yield _signed_approvals(write_log(scratch / "signed", count, signed=True), log)

    log = write_log(scratch / "rich", count, rich=True)
    context = ("--arguments", log.with_name("arguments.jsonl"), "--policies", log.with_name("policies.json"))
    work = f"{count:,} with arguments, policies, provenance, non-ASCII text and unsorted keys"
    yield speed(work, log, *context, "--level", 4)
    yield memory(count, log, *context, detail=" with arguments")

    yield memory(10 * count, plain_log(10 * count))


def _signed_approvals(signed: Path, plain: Path) -> Figure:
    ours, without = (wall_seconds([OUR_COMMAND, "verify", log], repeats=3) for log in (signed, plain))
    work, ratio = "A signed approval on every tenth receipt, against our own plain log", ours / without
    return Figure(work, f"{ours:.2f} s", f"{without:.2f} s", f"{ratio:.1f}x the time")


def _validate_one(scratch: Path, log: Path) -> Figure:
    with open(log) as lines:
        (file := scratch / "one.json").write_text(json.dumps(json.loads(next(lines)), indent=2))
    # Upstream has no `validate` command, so this is the least that its users would write.
    script = "import json, sys, agentboundary as a; sys.exit(len(a.validate_receipt(json.load(open(sys.argv[1])))))"
    theirs = wall_seconds([python_environment(UPSTREAM) / "python", "-P", "-c", script, file], repeats=7)
    ours = wall_seconds([OUR_COMMAND, "validate", file], repeats=7)
    work, ratio = "`validate`, one receipt, whole process", theirs / ours
    return Figure(work, f"{ours * 1e3:.0f} ms", f"{theirs * 1e3:.0f} ms", f"{ratio:.1f}x faster")
