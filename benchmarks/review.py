"""Listing, comparing and committing a sandbox's changes, at a usual size and at ten times that."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import OUR_COMMAND, Figure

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


class Cost(NamedTuple):
    seconds: float
    memory: int
    disk: int

    def __str__(self) -> str:
        disk = f", {self.disk / 1e6:.1f} MB more on disk" if self.disk > 0 else ""
        return f"{self.seconds:.2f} s, {self.memory / 1e6:.0f} MB{disk}"


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    for number, case in enumerate(CASES):
        size = max(10, int(case.size * scale))
        small, large = (_cost(case, n, scratch / f"{number}-{n}") for n in (size // 10, size))
        growth = large.seconds / small.seconds
        yield Figure(case.work.format(size), str(large), f"a tenth: {small}", f"{growth:.1f}x")


def _cost(case: Case, size: int, project: Path) -> Cost:
    project.mkdir()
    sandbox, options = [OUR_COMMAND, "sandbox"], {"cwd": project, "input": b"", "check": True}
    subprocess.run(["sh", "-ec", f"N={size}; {case.before}"], **options)
    run = ["run", "--quiet", "--keep", "--preset=development", "sh", "-ec", f"N={size}; {case.edit}"]
    subprocess.run([*sandbox, *run], **options)
    used = _disk_use(project)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*sandbox, *case.command.split()], cwd=project, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"sandbox {case.command} exited with {process.returncode}")
    subprocess.run([*sandbox, "discard"], **options, **quiet)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, _disk_use(project) - used)


def _disk_use(folder: Path) -> int:
    return 1024 * int(subprocess.check_output(["du", "-sk", folder]).split()[0])
