"""Finds hidden content among unreferenced blobs, as `git add` and `git reset` leave behind."""

import contextlib
import hashlib
import os
from collections import Counter, defaultdict

from agentboundary._io.folder import Folder
from agentboundary.sandbox.guards.git_objects import read_blobs
from agentboundary.sandbox.guards.hidden_files import HiddenFiles

_MAX_BYTES = 64 * 1024
_SHORTEST_LINE = 6  # shorter ones are brackets and keywords, which any two files share

_Files = list[tuple[str, os.stat_result]]


def files_among(blobs: dict[str, int], repository: Folder, hidden: HiddenFiles) -> set[str]:
    """Returns the hidden files that one of these blobs is a copy or an earlier version of."""
    if not any(blobs.values()) or not hidden.possible:
        return set()
    files = hidden.files()
    return _copied(blobs, files, hidden.root) or _edited_since(blobs, repository, files, hidden.root)


def _copied(blobs: dict[str, int], files: _Files, source: Folder) -> set[str]:
    found, sizes = set(), set(blobs.values()) - {0}
    algorithm = "sha1" if len(next(iter(blobs))) == 40 else "sha256"
    for path, status in files:
        if status.st_size in sizes:
            digest = hashlib.new(algorithm, b"blob %d\0" % status.st_size)
            with source.reader(path) as file:
                if hashlib.file_digest(file, digest.copy).hexdigest() in blobs:
                    found.add(path)
    return found


def _edited_since(blobs: dict[str, int], repository: Folder, files: _Files, source: Folder) -> set[str]:
    """Returns the files that contain at least half of the lines of some blob."""
    names = [name for name, size in blobs.items() if 0 < size <= _MAX_BYTES]
    small = [path for path, status in files if status.st_size <= _MAX_BYTES]
    line_counts: list[int] = []
    holders: defaultdict[int, list[int]] = defaultdict(list)
    for number, content in enumerate(read_blobs(repository, names if small else [])):
        line_counts.append(len(lines := _lines(content)))
        for line in lines:
            holders[line].append(number)
    found = set()
    for path in small if holders else ():
        # A file that this user cannot read is not one that they added.
        with contextlib.suppress(FileNotFoundError, PermissionError):
            lines = _lines(source.content(path, _MAX_BYTES))
            shared = Counter(number for line in lines for number in holders.get(line, ()))
            if any(2 * count >= line_counts[number] for number, count in shared.items()):
                found.add(path)
    return found


def _lines(content: bytes) -> set[int]:
    return {hash(line) for line in map(bytes.strip, content.splitlines()) if len(line) >= _SHORTEST_LINE}
