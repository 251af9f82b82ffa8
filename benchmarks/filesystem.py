"""Ordinary work inside the sandbox, as a ratio to the same work outside."""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from agentboundary import Sandbox
from benchmarks.harness import Figure, install_caches, python_environment

TITLE = "The sandbox's filesystem"
METHOD = (
    "A generated git repository of 8,000 source files in 800 folders, under the `development` preset. Each "
    "command is timed by its own shell, alternately outside and inside an open sandbox, and the median is given. "
    "Warm means that the command has run once before. The pytest run is the test suite of toolz 1.0.0, "
    "with the package inside the workspace. The installs are offline, from caches in the temporary folder: "
    "Express with Mocha and ESLint, and Flask with pytest into a new virtual environment."
)

SUITE = "toolz==1.0.0"
NPM_PACKAGES = ("express@4.21.2", "mocha@10.8.2", "eslint@8.57.1")
REQUIREMENTS = ("flask==3.1.0", "pytest==8.3.4")
GIT = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    files, read, unpacked = (max(round(count * scale), 10) for count in (8000, 1800, 3000))
    outside = scratch / "outside"
    paths = generate_sources(outside, files)
    (outside / "list").write_text("\n".join(paths[:read]))
    generate_sources(scratch / "archive", unpacked)
    with tarfile.open(outside / "archive.tar", "w") as archive:
        archive.add(scratch / "archive", ".")
    _add_test_suite(outside)
    caches = install_caches(NPM_PACKAGES, REQUIREMENTS)
    for name in ("package.json", "package-lock.json"):
        shutil.copy(caches / name, outside)
    shutil.make_archive(str(outside / "caches"), "tar", caches / "caches")
    (outside / ".gitignore").write_text("node_modules\n.venv\ncaches.tar\n")
    (outside / "old/node_modules/package").mkdir(parents=True)
    (scratch / "tmp").mkdir()
    inside = shutil.copytree(outside, scratch / "inside")
    for folder in (outside, inside):
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"], ["gc", "-q"]):
            subprocess.run([*GIT, *arguments], cwd=folder, check=True)
    os.sync()
    unpack = "mkdir -p {0}; tar xf archive.tar -C $(mktemp -dp {0})"
    offline = f"--quiet --no-index --find-links $TMPDIR/wheels {' '.join(REQUIREMENTS)}"
    rows = [
        (f"`git status`, warm, {files:,} files", "git status --short", 15),
        (f"Read {read:,} files, warm", "xargs cat < list", 15),
        (f"Unpack {unpacked:,} small files among sources", unpack.format("."), 5),
        ("The same in a new `node_modules`", unpack.format("new/node_modules"), 5),
        ("The same in a `node_modules` that the host has filled", unpack.format("old/node_modules"), 5),
        ("`npm ci`", "npm ci --offline --silent --no-audit --cache $TMPDIR/npm", 3),
        ("`pip install`", f"python -m venv --clear .venv; .venv/bin/pip install {offline}", 3),
        ("A real pytest run", "cd suite; python -m pytest -q", 5),
    ]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    with (
        mock.patch.dict(
            os.environ,
            PATH=path,
            XDG_STATE_HOME=str(scratch / "state"),
            XDG_CONFIG_HOME=str(scratch / "config"),
        ),
        Sandbox.from_local(inside, preset="development", env={"TMPDIR": "/tmp"}) as sandbox,
    ):
        shutil.unpack_archive(outside / "caches.tar", scratch / "tmp")
        sandbox.run("tar xf caches.tar --no-same-owner -C /tmp", raise_on_error=True)
        for work, command, repeats in rows:
            script = ["bash", "-c", f"set -e; TIMEFORMAT=%3R; time {{ {command}; }} > /dev/null"]
            pairs = [(_native(script, outside), _confined(script, sandbox)) for _ in range(repeats + 1)]
            native, confined = map(statistics.median, zip(*pairs[1:], strict=True))
            ratio = confined / max(native, 0.001)
            yield Figure(
                work, f"{confined * 1000:,.0f} ms", f"{native * 1000:,.0f} ms outside", f"{ratio:.2f}x"
            )


def _native(script: list[str], folder: Path) -> float:
    environment = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "TMPDIR": str(folder.parent / "tmp")}
    done = subprocess.run(script, cwd=folder, env=environment, capture_output=True, check=True)
    return float(done.stderr.split()[-1])


def _confined(script: list[str], sandbox: Sandbox) -> float:
    return float(sandbox.run(script, timeout=300, raise_on_error=True).stderr.split()[-1])


def generate_sources(folder: Path, count: int) -> list[str]:
    seeded = random.Random(count)
    paths = [f"package{n // 200}/module{n // 10 % 20}/file{n}.py" for n in range(count)]
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(f"VALUE = '{seeded.randbytes(int(seeded.lognormvariate(7, 1))).hex()}'\n")
        # Git rereads every file that is as new as its index.
        os.utime(folder / path, (1e9, 1e9))
    return paths


def _add_test_suite(folder: Path) -> None:
    """toolz ships its tests in its wheel."""
    [package] = python_environment(SUITE).parent.glob("lib/*/site-packages/toolz")
    shutil.copytree(package, folder / "suite/toolz", ignore=shutil.ignore_patterns("__pycache__"))
