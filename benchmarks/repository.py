"""How long a sandbox takes to start on a large git repository."""

import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.filesystem import GIT
from benchmarks.harness import OUR_COMMAND, Figure, wall_seconds

TITLE = "Starting on a repository"
METHOD = """
The whole process of `sandbox run --preset development -- git log -1`, on a generated repository of 8,000 files in which
one commit in a hundred changes a hidden file. The baseline runs `true` in an empty folder.
"""

_OBJECTS_FOR_A_COMMIT = 10  # five files, four trees and the commit


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    repository, empty = scratch / "repository", scratch / "empty"
    empty.mkdir()
    _generate(repository, max(round(500_000 * scale) // _OBJECTS_FOR_A_COMMIT, 200))
    counted = subprocess.check_output(["git", "count-objects", "-v"], cwd=repository, text=True)
    objects = int(dict(line.split(": ") for line in counted.splitlines())["in-pack"])
    run = [OUR_COMMAND, "sandbox", "run", "--preset=development", "--"]
    baseline = wall_seconds([*run, "true"], 5, cwd=empty)

    def figure(work: str, repeats: int) -> Figure:
        seconds = wall_seconds([*run, "git", "log", "-1"], repeats, cwd=repository)
        return Figure(work, f"{seconds:.2f} s", f"{baseline:.2f} s", f"{seconds / baseline:.1f}x")

    yield figure(f"The first start, {objects:,} objects", 1)
    yield figure("A later start", 5)
    (repository / "package0/module0/file0.py").write_text("changed\n")
    subprocess.run([*GIT, "commit", "-qam", "Change"], cwd=repository, check=True)
    yield figure("A start after a commit on the host", 1)


def _generate(folder: Path, commits: int) -> None:
    seeded = random.Random(commits)
    subprocess.run(["git", "init", "-qb", "main", folder], check=True)
    with subprocess.Popen(
        ["git", "fast-import", "--quiet"], cwd=folder, stdin=subprocess.PIPE, text=True
    ) as git:
        assert git.stdin
        for number in range(commits):
            first = seeded.randrange(800) * 10
            numbers = (
                [*range(first, first + 4), first // 200 * 200 + (first + 10) % 200] if number else range(8000)
            )
            paths = [f"package{n // 200}/module{n // 10 % 20}/file{n}.py" for n in numbers]
            git.stdin.write(
                f"commit refs/heads/main\ncommitter b <b@example.com> {10**9 + number} +0000\ndata 0\n"
            )
            for path in paths + [".env"] * (number % 100 == 0):
                git.stdin.write(f"M 644 inline {path}\ndata 200\n{seeded.randbytes(100).hex()}\n")
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=folder, check=True)
