"""Starting sandboxes and commands, scratch folders, and many sandboxes at once."""

import gc
import io
import json
import os
import re
import statistics
import subprocess
import tarfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from agentboundary import Sandbox
from agentboundary.sandbox.runtimes.cgroups import usable_parents
from benchmarks.harness import OUR_COMMAND, Figure, node_environment, wall_seconds

TITLE = "Sandbox: commands and start-up"
METHOD = """
Medians, with a receipt for every command and the default limits on. The peer for start-up is
@anthropic-ai/sandbox-runtime 0.0.84 with the same 15 patterns as `denyRead`; it writes no receipts. Scratch
and native runs alternate. Memory is the growth in resident memory of the calling process and the filesystem's
process, plus that of the kernel's own allocations, once every sandbox has run commands and is idle.
"""

PEER = "@anthropic-ai/sandbox-runtime@0.0.84"
HIDDEN = [
    *("**/.env*", "**/secrets/**", "**/*.key", "**/*.pem", "**/credentials*", "**/*.p12", "**/*.pfx"),
    *(
        "**/id_rsa*",
        "**/.npmrc",
        "**/.netrc",
        "**/.aws/**",
        "**/*.tfstate",
        "**/*.jks",
        "**/.ssh/**",
        "**/*.kdbx",
    ),
]
BARE_BWRAP = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "true"]


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    small = _tree(scratch / "small", 100)
    yield from _commands(small, scratch)
    yield _many(small, max(2, int(250 * scale)))
    yield _scratch_folder(small, scratch, int(30_000 * scale))

    files = int(300_000 * scale)
    large = _tree(scratch / "large", files)
    os.sync()
    for folder, count in ((small, 100), (large, files)):
        ours = wall_seconds([OUR_COMMAND, "sandbox", "run", "--", "true"], 9, cwd=folder, input=b"")
        work = f"`sandbox run -- true`, whole process, {count:,} files"
        yield Figure(work, _ms(ours), "", _ms(ours))
    yield _beside_the_peer(large, scratch, files)


def _commands(project: Path, scratch: Path) -> Iterator[Figure]:
    with Sandbox.from_local(project) as sandbox, open(scratch / "synced", "wb", buffering=0) as file:
        ours = _median(lambda: sandbox.run("true", raise_on_error=True), 200)
        bare = _median(lambda: subprocess.run(BARE_BWRAP, check=True), 50)
        work = 'A further `run("true")`'
        yield Figure(work, _ms(ours), f"bwrap alone: {_ms(bare)}", f"{ours / bare:.1f}x")

        session = sandbox.session()
        ours = _median(lambda: session.run("true", raise_on_error=True), 500)
        syncs = 2 * _median(lambda: (file.write(bytes(2000)), os.fdatasync(file.fileno())), 100)
        baseline, rest = f"two syncs: {_ms(syncs)}", ours - syncs
        result = f"{_ms(rest)} beyond them"
        yield Figure("A command in an open shell", _ms(ours), baseline, result)


def _many(project: Path, count: int) -> Figure:
    def start(number: int) -> Sandbox:
        sandbox = Sandbox.from_local(project, "development")
        sandbox.run(f"cat */*.py > all; echo {number} > mine", raise_on_error=True)
        return sandbox

    me = psutil.Process()
    before, memory = _held(me), _memory(me)
    with ThreadPoolExecutor(32) as pool:
        sandboxes = list(pool.map(start, range(count)))
        outputs = list(pool.map(lambda sandbox: sandbox.run("cat mine .env").stdout, sandboxes))
        errors = sum(output != f"{number}\n" for number, output in enumerate(outputs))
        each = (_memory(me) - memory) / count / 1e6
        list(pool.map(Sandbox.destroy, sandboxes))
    left = sum(max(0, now - then) for now, then in zip(_held(me), before, strict=True))
    return Figure(
        f"{count} live sandboxes on one codebase",
        f"{each:.2f} MB each",
        "AgentFense publishes about 5 MB",
        f"{errors} errors, {left} left behind",
    )


def _held(me: psutil.Process) -> tuple[int, int, int, int]:
    """Processes, descriptors, mounts and control groups."""
    groups = [g for p in usable_parents().values() for g in p.folder.glob(f"agentboundary-*-{me.pid}-*")]
    mounts = Path("/proc/self/mountinfo").read_text().count(" - fuse")
    return len(me.children(recursive=True)), me.num_fds(), mounts, len(groups)


def _memory(me: psutil.Process) -> int:
    gc.collect()
    kernel = re.findall(r"(?:SUnreclaim|Percpu|KernelStack):\s+(\d+)", Path("/proc/meminfo").read_text())
    return sum(p.memory_info().rss for p in (me, *me.children(recursive=True))) + 1024 * sum(map(int, kernel))


def _scratch_folder(project: Path, scratch: Path, files: int) -> Figure:
    archive = scratch / "packages.tar"
    with tarfile.open(archive, "w") as tar:
        for number in range(files):
            member = tarfile.TarInfo(f"packages/{number // 30}/{number}.js")
            member.size = 500
            tar.addfile(member, io.BytesIO(b"x" * member.size))
    native = scratch / "native"
    (native / "node_modules").mkdir(parents=True)
    script = (
        f"set -e; tar xf {archive} --no-same-owner -C node_modules; "
        "find node_modules -type f -exec cat {} + > /dev/null; rm -r node_modules/packages"
    )
    with Sandbox.from_local(project, scratch=["node_modules"], mounts=[archive]) as sandbox:
        pairs = [
            (
                _median(lambda: sandbox.run(script, timeout=600, raise_on_error=True), 1),
                _median(lambda: subprocess.run(["sh", "-c", script], cwd=native, check=True), 1),
            )
            for _ in range(5)
        ]
    ours, outside = (statistics.median(times) for times in zip(*pairs, strict=True))
    work, ratio = f"Unpack, read and delete {files:,} files in a scratch folder", ours / outside
    return Figure(work, f"{ours:.2f} s", f"native: {outside:.2f} s", f"{ratio:.2f}x")


def _beside_the_peer(project: Path, scratch: Path, files: int) -> Figure:
    rules = {"denyRead": HIDDEN, "allowWrite": ["."], "denyWrite": []}
    settings = scratch / "peer.json"
    settings.write_text(
        json.dumps({"network": {"allowedDomains": [], "deniedDomains": []}, "filesystem": rules})
    )
    peer = [node_environment(PEER) / "node_modules/.bin/srt", "--settings", settings]
    ours = [
        OUR_COMMAND,
        "sandbox",
        "run",
        "--preset=development",
        *(f"--hide={pattern}" for pattern in HIDDEN),
    ]
    for command in (ours, peer):
        shown = subprocess.run(
            [*command, "cat", "0/0.py", ".env"], cwd=project, input=b"", capture_output=True
        )
        if shown.stdout != b"0\n":
            raise RuntimeError(f"{command[0]} did not show and hide the right files: {shown}")
    mine, theirs = (wall_seconds([*command, "true"], 3, cwd=project, input=b"") for command in (ours, peer))
    work, ratio = f"Whole-process start, 15 hide rules, {files:,} files", theirs / mine
    return Figure(work, _ms(mine), f"sandbox-runtime: {_ms(theirs)}", f"{ratio:.1f}x faster")


def _tree(root: Path, files: int) -> Path:
    for number in range(files):
        folder = f"{root}/{number // 3000}" + (f"/{number // 30}" if number >= 100 else "")
        if number % 30 == 0 or number == 100:
            os.makedirs(folder, exist_ok=True)
        with open(f"{folder}/{number}.py", "w") as file:
            file.write("" if number >= 100 else f"{number}\n")
    (root / ".env").write_text("hidden")
    return root


def _median(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds * 1000:,.0f} ms"
