"""The same work in our sandbox, in sandlock's copy-on-write mode, and in neither."""

import json
import os
import shutil
import statistics
import subprocess
import tarfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from agentboundary import Sandbox
from benchmarks.filesystem import GIT, generate_sources
from benchmarks.harness import Figure, python_environment

TITLE = "The sandbox beside sandlock"
METHOD = """
The peer is sandlock 0.9.0 in its copy-on-write mode, through its Python API and otherwise with its defaults: it
hides no files, sets no limits and writes no receipts. It drops each command's changes, where by default it would
apply them. Ours uses the `development` preset. Each has its own copy of one generated repository, and medians are
given. `true` goes through `/bin/sh` in both, and the whole call is timed, in alternating rounds. The other
commands alternate singly after one warming run, and are timed by their own shell, so neither side's start or
listing of changes counts. Their output must agree.
"""

PEER = "sandlock==0.9.0"
PAUSE_SECONDS = 0.05

Run = Callable[[list[str]], tuple[float, str, str]]  # gives the seconds, stdout and stderr


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    files, read, unpacked = (max(round(count * scale), 10) for count in (7700, 1790, 3000))
    native, mine, theirs = _repositories(scratch, files, read, unpacked)
    loop = [python_environment(PEER) / "python", "-I", Path(__file__).with_name("sandlock_loop.py"), theirs]
    with (
        subprocess.Popen(loop, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as driver,
        Sandbox.from_local(mine, "development") as sandbox,
    ):
        runs = partial(_in_ours, sandbox), partial(_in_peer, driver), partial(_outside, native)
        for manner, pause in (
            ("back to back", 0),
            (f"after {PAUSE_SECONDS * 1000:.0f} ms idle", PAUSE_SECONDS),
        ):
            ours, peer = _short_commands(runs[:2], pause)
            yield _figure(f'A further `run("true")`, {manner}', ours, peer, None)

        unpack = "d=$(mktemp -dp .)/{}; mkdir $d; tar xf archive.tar --no-same-owner -C $d"
        unpack_in_place = "d=$(mktemp -dp node_modules); tar xf archive.tar --no-same-owner -C $d"
        count = "find $d -type f | wc -l"
        rows = [
            (f"`git status`, {files:,} files", "git status --short", ":", 9),
            (f"Read {read:,} files", "xargs cat < list | wc -c", ":", 9),
            (f"Unpack {unpacked:,} files among sources", unpack.format("sources"), count, 5),
            ("The same in `node_modules`", unpack.format("node_modules"), count, 5),
            ("The same in a `node_modules` with content", unpack_in_place, count, 5),
        ]
        for work, command, check, repeats in rows:
            yield _figure(work, *_timed_by_shell(runs, command, check, repeats))


def _figure(work: str, ours: float, peer: float, outside: float | None) -> Figure:
    baseline = f"sandlock: {peer * 1000:,.1f} ms" + (f"; native: {outside * 1000:,.1f} ms" if outside else "")
    result = f"{peer / ours:.1f}x its speed" + (f"; {ours / outside:.1f}x native time" if outside else "")
    return Figure(work, f"{ours * 1000:,.1f} ms", baseline, result)


def _short_commands(runs: tuple[Run, ...], pause: float) -> list[float]:
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(4):
        for run, taken in zip(runs, times, strict=True):
            for _ in range(30):
                time.sleep(pause)
                taken.append(run(["/bin/sh", "-c", "true"])[0])
            time.sleep(PAUSE_SECONDS)  # what one side does in the background must not slow the other
    return list(map(statistics.median, times))


def _timed_by_shell(runs: tuple[Run, ...], command: str, check: str, repeats: int) -> list[float]:
    script = ["bash", "-c", f"set -eo pipefail; TIMEFORMAT=%3R; time {{ {command}; }}; {check}"]
    rounds = [[run(script) for run in runs] for _ in range(repeats + 1)]
    if len(outputs := {stdout for results in rounds for _, stdout, _ in results}) > 1:
        raise RuntimeError(f"The outputs of {command} differ: {outputs}")
    return [
        max(statistics.median(float(stderr.split()[-1]) for _, _, stderr in results), 0.001)
        for results in zip(*rounds[1:], strict=True)
    ]


def _in_ours(sandbox: Sandbox, command: list[str]) -> tuple[float, str, str]:
    start = time.perf_counter()
    result = sandbox.run(command, raise_on_error=True)
    return time.perf_counter() - start, result.stdout, result.stderr


def _in_peer(driver: subprocess.Popen, command: list[str]) -> tuple[float, str, str]:
    print(json.dumps(command), file=driver.stdin, flush=True)
    if not (answer := driver.stdout.readline()):
        raise RuntimeError(f"{PEER} could not run {command}")
    return tuple(json.loads(answer))


def _outside(folder: Path, command: list[str]) -> tuple[float, str, str]:
    start, environment = time.perf_counter(), {"PATH": os.defpath, "LANG": "C.UTF-8"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, done.stdout, done.stderr


def _repositories(scratch: Path, files: int, read: int, unpacked: int) -> list[Path]:
    first = scratch / "native"
    paths = generate_sources(first, files)
    (first / "list").write_text("\n".join(paths[:read]))
    (first / ".gitignore").write_text("node_modules\n")
    generate_sources(first / "node_modules", read)
    with tarfile.open(first / "archive.tar", "w") as archive:
        for path in generate_sources(scratch / "archive", unpacked):
            archive.add(scratch / "archive" / path, path)  # under the peer, tar cannot set a folder's mode
    for name in ("list", ".gitignore", "archive.tar"):
        os.utime(first / name, (1e9, 1e9))  # git rereads every file that is as new as its index
    folders = [first, *(shutil.copytree(first, scratch / name) for name in ("ours", "peer"))]
    for folder in folders:
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"], ["gc", "-q"]):
            subprocess.run([*GIT, *arguments], cwd=folder, check=True)
    os.sync()
    return folders
