"""Asks git which paths a repository has ever held, unreachable commits included."""

import contextlib
import hashlib
import io
import json
import os
import re
import stat
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agentboundary._io.folder import MISSING, Folder, join

_TIME_LIMIT_SECONDS = 120
_WORTH_CACHING_SECONDS = 0.3
_BLOBS_AT_ONCE = 1000
_SUBMODULE = b"160000"
# The repository's own settings must not make git run or fetch anything.
_GIT = ("git", "--no-replace-objects", "-c", "core.fsmonitor=false")
_DIFF_TREE = "diff-tree --stdin -r -c --root --raw --no-abbrev --no-renames --no-commit-id -z"
_CHANGED_FILE = re.compile(rb":+((?:[0-7]{6} )+)((?:[0-9a-f]{40,64} )+)[A-Z]+\0([^\0]*)\0")
_INDEXED_FILE = re.compile(rb"([0-7]{6}) ([0-9a-f]+) \d\t([^\0]*)\0")


class Contents(NamedTuple):
    history: set[str]
    staged: set[str]
    strays: dict[str, int]  # blobs that no commit or index names, with their sizes


def inspect(folder: Folder, cache: str, *, history: bool) -> Contents:
    for pointer in ("commondir", "objects/info/alternates"):
        if (found := folder.state(pointer, digest=False)) and found.size:
            raise OSError(f"its {pointer} file leads to another repository")
    if link := next(_links_git_would_follow(folder), None):
        raise OSError(f"its {link} is a link, which could lead out of the workspace")
    committed, strays = _read_objects(folder, cache) if history else (set(), {})
    index = set()
    for file in ("index", *(f"worktrees/{name}/index" for name in _names(folder, "worktrees"))):
        for mode, blob, path in _INDEXED_FILE.findall(_git(folder, "ls-files", "-sz", index=file)):
            if mode != _SUBMODULE:
                index.add(os.fsdecode(path))
                strays.pop(blob.decode(), None)
    if any({"", ".", ".."} & set(path.split("/")) for path in committed | index):
        raise OSError("it holds a path that git itself would not write")
    return Contents(committed, index, strays)


def read_blobs(folder: Folder, names: list[str]) -> Iterator[bytes]:
    for start in range(0, len(names), _BLOBS_AT_ONCE):
        wanted = "".join(f"{name}\n" for name in names[start : start + _BLOBS_AT_ONCE])
        output = io.BytesIO(_git(folder, "cat-file", "--batch", given=wanted.encode()))
        while header := output.readline().split():
            if header[1] == b"blob":  # otherwise it was pruned since
                yield output.read(int(header[2]) + 1)[:-1]


def _read_objects(folder: Folder, cache: str) -> tuple[set[str], dict[str, int]]:
    """Returns the paths in all commits, and the stray blobs. What the packs hold is cached."""
    started = time.monotonic()
    packs = sorted(name for name in _names(folder, "objects/pack") if name.endswith(".pack"))
    place = os.readlink(f"/proc/self/fd/{folder.fd}")
    cached = Path(cache, hashlib.sha256(os.fsencode(place)).hexdigest()[:32])
    known = _recall(cached, packs)
    if known:
        history, strays = known
        objects = _git(folder, "cat-file", "--batch-check", given=_loose_objects(folder))
    else:
        history, strays = set(), {}
        objects = _git(folder, "cat-file", "--batch-check", "--batch-all-objects", "--unordered")
    strays |= {name.decode(): int(size) for name, size in re.findall(rb"(\w+) blob (\d+)", objects)}
    commits = b"\n".join([*re.findall(rb"(\w+) commit ", objects), b""])
    for modes, blobs, path in _CHANGED_FILE.findall(_git(folder, *_DIFF_TREE.split(), given=commits)):
        if set(modes.split()) - {_SUBMODULE, b"000000"}:
            history.add(os.fsdecode(path))
        for blob in blobs.decode().split():
            strays.pop(blob, None)
    if not known and packs and time.monotonic() - started > _WORTH_CACHING_SECONDS:
        _remember(cached, {"packs": packs, "history": list(history), "nameless": strays})
    return history, strays


def _git(folder: Folder, *arguments: str, given: bytes = b"", index: str = "index") -> bytes:
    place = f"/proc/self/fd/{folder.fd}"
    environment = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_DIR": place,
        "GIT_WORK_TREE": "/",
        "GIT_INDEX_FILE": f"{place}/{index}",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ALLOW_PROTOCOL": "",
        "GIT_NO_LAZY_FETCH": "1",
    }
    try:
        done = subprocess.run(
            [*_GIT, *arguments],
            input=given,
            capture_output=True,
            env=environment,
            pass_fds=[folder.fd],
            timeout=_TIME_LIMIT_SECONDS,
        )
    except FileNotFoundError:
        raise OSError("git is not on the PATH") from None
    except subprocess.TimeoutExpired:
        raise OSError(f"git took more than {_TIME_LIMIT_SECONDS} s") from None
    if done.returncode:
        raise OSError(done.stderr.decode(errors="replace").strip())
    return done.stdout


def _links_git_would_follow(folder: Folder) -> Iterator[str]:
    worktrees = (f"worktrees/{name}" for name in _names(folder, "worktrees"))
    for parent in ("", "objects", "objects/info", "objects/pack", "worktrees", *worktrees):
        for path in (join(parent, name) for name in _names(folder, parent)):
            found = path not in ("hooks", "info", "lfs") and folder.state(path, digest=False)
            if found and stat.S_ISLNK(found.mode):
                yield path


def _names(folder: Folder, path: str) -> list[str]:
    try:
        return folder.names(path)
    except MISSING:
        return []


def _loose_objects(folder: Folder) -> bytes:
    starts = [name for name in _names(folder, "objects") if len(name) == 2]
    names = (start + rest for start in starts for rest in _names(folder, f"objects/{start}"))
    return "".join(f"{name}\n" for name in names if re.fullmatch("[0-9a-f]{40,64}", name)).encode()


def _recall(file: Path, packs: list[str]) -> tuple[set[str], dict[str, int]] | None:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(file.read_bytes())
        if stored["packs"] == packs:
            return set(stored["history"]), dict(stored["nameless"])
    return None


def _remember(file: Path, answer: dict[str, object]) -> None:
    with contextlib.suppress(OSError):
        file.parent.mkdir(0o700, exist_ok=True)
        with Folder.at(file.parent) as folder:
            folder.replace(file.name, json.dumps(answer).encode())
