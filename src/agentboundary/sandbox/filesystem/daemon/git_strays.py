"""Finds concealed content among blobs that nothing names, as `git add` and `git reset` leave behind."""

import contextlib
import hashlib
import os
from collections import Counter, defaultdict

from agentboundary._io.folder import Folder
from agentboundary.sandbox.filesystem.daemon.concealed import Concealed
from agentboundary.sandbox.filesystem.daemon.git_objects import read_blobs

MAX_COMPARED_BYTES = 64 * 1024
_SHORTEST_LINE = 6  # shorter ones are brackets and keywords, which any two files share

_Files = list[tuple[str, os.stat_result]]


def files_among(blobs: dict[str, int], repository: Folder, concealed: Concealed) -> set[str]:
    """The concealed files that one of these blobs is a copy or an earlier version of."""
    if not any(blobs.values()) or not concealed.judge.restricts:
        return set()
    files = concealed.files()
    return _copied(blobs, files, concealed.source) or _edited_since(
        blobs, repository, files, concealed.source
    )


def _copied(blobs: dict[str, int], files: _Files, source: Folder) -> set[str]:
    found, sizes = set(), set(blobs.values()) - {0}
    algorithm = "sha1" if len(next(iter(blobs))) == 40 else "sha256"
    for path, status in files:
        if status.st_size in sizes:
            digest = hashlib.new(algorithm, b"blob %d\0" % status.st_size)
            with source.reader(path) as file:
                while chunk := file.read(1 << 20):
                    digest.update(chunk)
            if digest.hexdigest() in blobs:
                found.add(path)
    return found


def _edited_since(blobs: dict[str, int], repository: Folder, files: _Files, source: Folder) -> set[str]:
    """A blob is taken for a version of the file that still has half of its lines, or more."""
    names = [name for name, size in blobs.items() if 0 < size <= MAX_COMPARED_BYTES]
    small = [path for path, status in files if status.st_size <= MAX_COMPARED_BYTES]
    line_counts: list[int] = []
    holders: defaultdict[int, list[int]] = defaultdict(list)
    for number, content in enumerate(read_blobs(repository, names if small else [])):
        line_counts.append(len(lines := _lines(content)))
        for line in lines:
            holders[line].append(number)
    found = set()
    for path in small if holders else ():
        # A file that this user cannot read is not one that they added.
        with contextlib.suppress(FileNotFoundError, PermissionError), source.reader(path) as file:
            lines = _lines(file.read(MAX_COMPARED_BYTES))
            shared = Counter(number for line in lines for number in holders.get(line, ()))
            if any(2 * count >= line_counts[number] for number, count in shared.items()):
                found.add(path)
    return found


def _lines(content: bytes) -> set[int]:
    return {hash(line) for line in map(bytes.strip, content.splitlines()) if len(line) >= _SHORTEST_LINE}
