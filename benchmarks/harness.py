"""What the benchmarks share: figures, timing of whole processes, and environments for peers."""

import fcntl
import hashlib
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

UPSTREAM = "agentboundary==0.2.0a1"
"""The peer: jamjet-labs/agentboundary as published, which owns this name on the public index."""

OUR_COMMAND = str(Path(sys.executable).parent / "agentboundary")

_PEERS = Path(sys.prefix) / "peers"


class Figure(NamedTuple):
    work: str
    measured: str
    baseline: str
    result: str


def wall_seconds(
    command: Sequence[object], repeats: int = 1, statuses: Sequence[int] = (0,), **options
) -> float:
    """The median time of a whole process, which must end with one of `statuses`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(list(map(str, command)), capture_output=True, **options)
        times.append(time.perf_counter() - start)
        if done.returncode not in statuses:
            raise RuntimeError(
                f"{command} exited with {done.returncode}: {done.stdout[-800:]} {done.stderr[-800:]}"
            )
    return statistics.median(times)


def peak_megabytes(command: Sequence[object]) -> float:
    """The highest sum of resident memory over a process and its descendants, sampled every 20 ms."""
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"{command} exited with {process.returncode}")
    return peak / 1e6


def python_environment(*requirements: str) -> Path:
    """The bin folder of a cached environment that holds just these."""

    def build(folder: Path) -> None:
        uv = [sys.executable, "-m", "uv", "--quiet", "--no-config"]
        subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
        install = ["pip", "install", "--compile-bytecode", "--python", folder, *requirements]
        subprocess.run([*uv, *install], check=True, cwd=folder)

    return _cached("python", requirements, build) / "bin"


def node_environment(*packages: str) -> Path:
    """A cached folder whose node_modules holds these."""

    def build(folder: Path) -> None:
        folder.mkdir()
        subprocess.run(
            ["npm", "install", "--silent", "--no-audit", "--prefix", folder, *packages], check=True
        )

    return _cached("node", packages, build)


def conda_environment(*packages: str) -> Path:
    """The bin folder of a cached conda-forge environment. Raises FileNotFoundError without micromamba."""

    def build(folder: Path) -> None:
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", folder]
        subprocess.run([*create, "--channel", "conda-forge", "--override-channels", *packages], check=True)

    return _cached("conda", packages, build) / "bin"


def install_caches(npm_packages: Sequence[str], requirements: Sequence[str]) -> Path:
    """A cached folder from which both install offline: package.json, its lock file, caches/npm and caches/wheels."""

    def build(folder: Path) -> None:
        folder.mkdir()
        (folder / "package.json").write_text("{}")
        npm = ["npm", "install", "--silent", "--no-audit", "--cache", "caches/npm"]
        npm.append(
            "--omit-lockfile-registry-resolved=false"
        )  # or an install asks a registry for each address
        subprocess.run([*npm, *npm_packages], check=True, cwd=folder)
        shutil.rmtree(folder / "node_modules")
        pip = [python_environment("pip") / "python", "-m", "pip", "--quiet"]
        subprocess.run([*pip, "download", "--dest", "caches/wheels", *requirements], check=True, cwd=folder)

    return _cached("caches", [*npm_packages, *requirements], build)


def _cached(kind: str, names: Sequence[str], build: Callable[[Path], None]) -> Path:
    folder = _PEERS / f"{kind}-{hashlib.sha256(' '.join(names).encode()).hexdigest()[:12]}"
    if (folder / "ready").exists():  # a user who cannot write here may still use it
        return folder
    os.makedirs(_PEERS, exist_ok=True)
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "ready").exists():
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            (folder / "ready").touch()
    return folder
