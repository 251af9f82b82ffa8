"""Listing, comparing and committing a sandbox's changes, at a usual size and at ten times that."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.costs import Cost, command_cost
from benchmarks.harness import Figure

TITLE = "Sandbox: review and commit"
METHOD = """
Processor time and peak memory of a whole `sandbox` command, with the programs that it starts. The baseline is the
same work at a tenth of the size. A commit writes a receipt for every change.
"""


class Case(NamedTuple):
    """`before` runs on the host and `edit` in the sandbox, both with the size in `$N`."""

    work: str
    size: int
    before: str
    edit: str
    command: str


LINES = "seq -f 'line %.0f' $N > f"
FILES = (
    "mkdir old; cd old; seq 0 100 $((N - 1)) | while read n; do "
    "mkdir $n; seq $n $((n + 99)) | split -l 1 - $n/; done"
)
CASES = [
    Case("Diff of {:,} lines, every second one changed", 200_000, LINES, "sed -i '0~2s/$/x/' f", "diff"),
    Case("Diff of {:,} lines, shuffled", 200_000, LINES, "shuf -o f f", "diff"),
    Case(
        "Diff of one line of {:,} bytes",
        7_000_000,
        "head -c $N /dev/zero | tr '\\0' a > f",
        "echo b >> f",
        "diff",
    ),
    Case("Diff of {:,} small changed files", 5_000, FILES, "sed -i s/$/x/ old/*/*", "diff"),
    Case("Diff of a sparse binary file of {:,} MB", 2_000, "", "truncate -s ${N}M f", "diff"),
    Case(
        "`diff --json` of {:,} hard links to 20 MB",
        200,
        "",
        "truncate -s 20M f; for n in $(seq $N); do ln f $n; done",
        "diff --json",
    ),
    Case("Commit of a sparse file of {:,} MB", 2_000, "", "truncate -s ${N}M f; echo end >> f", "commit"),
    Case("Commit of a renamed folder of {:,} files", 50_000, FILES, "mv old new", "commit"),
    Case("Commit of {:,} new files", 5_000, "", FILES, "commit"),
    Case(
        "Commit of {:,} new files in a git commit",
        5_000,
        "git init -q",
        f"{FILES}; git add .; git commit -qm x",
        "commit",
    ),
]


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    for number, case in enumerate(CASES):
        size = max(10, int(case.size * scale))
        (small, _), (large, more) = (_cost(case, n, scratch / f"{number}-{n}") for n in (size // 10, size))
        measured = f"{large}, {more / 1e6:.1f} MB more on disk" if more > 0 else str(large)
        yield Figure(
            case.work.format(size), measured, f"a tenth: {small}", f"{large.seconds / small.seconds:.1f}x"
        )


def _cost(case: Case, size: int, project: Path) -> tuple[Cost, int]:
    """The command's cost, and the bytes by which the project grew on disk."""
    project.mkdir()
    subprocess.run(["sh", "-ec", f"N={size}; {case.before}"], cwd=project, check=True)
    sandbox = partial(command_cost, "sandbox", cwd=project)
    sandbox("run", "--quiet", "--keep", "--preset=development", "sh", "-ec", f"N={size}; {case.edit}")
    used = _disk_use(project)
    cost = sandbox(*case.command.split())
    sandbox("discard")
    return cost, _disk_use(project) - used


def _disk_use(folder: Path) -> int:
    return 1024 * int(subprocess.check_output(["du", "-sk", folder]).split()[0])
