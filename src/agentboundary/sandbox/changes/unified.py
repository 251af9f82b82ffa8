"""Writes changes as a unified diff, in the form that `git apply` and `patch -p1` read.

Modes are given in full. What the format cannot express, folders and named pipes, is a line that starts with `#`.
"""

import contextlib
import difflib
import io
import os
import re
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from agentboundary._io.folder import FileState, Folder
from agentboundary.sandbox.changes.compare import Change
from agentboundary.text import printable

_MAX_TEXT_BYTES = 8 << 20
_FEW_LINES = 100  # difflib's time grows with the square of the lines, or worse
_GIT_DIFF = ("git", "diff", "--no-index", "--text", "--no-color", "--no-ext-diff", "--unified=3", "a", "b")
_NO_GIT_SETTINGS = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "GIT_DIR": os.devnull}
_NEEDS_QUOTING = re.compile(rb'[^ -~]|["\\]')


def unified_diff(change: Change, source: Folder, upper: Folder) -> Iterator[bytes]:
    old, new = (state if _has_content(state) else None for state in (change.theirs, change.ours))
    if (old, new) != (change.theirs, change.ours):
        kind = " (fifo)" if change.ours is None and change.before_type == "fifo" else ""
        yield f"# {printable(str(change))}{kind}\n".encode()
    if old and new and stat.S_IFMT(old.mode) != stat.S_IFMT(new.mode):
        yield from _file_diff(change.path, old, None, source, upper)
        old = None
    if old or new:
        yield from _file_diff(change.path, old, new, source, upper)


def _has_content(state: FileState | None) -> bool:
    return state is not None and (stat.S_ISREG(state.mode) or stat.S_ISLNK(state.mode))


def _file_diff(
    path: str, old: FileState | None, new: FileState | None, source: Folder, upper: Folder
) -> Iterator[bytes]:
    a, b = _label("a", path), _label("b", path)
    yield b"diff --git %s %s\n" % (a, b)
    if old and new:
        if _git_mode(old) != _git_mode(new):
            yield b"old mode %s\nnew mode %s\n" % (_git_mode(old), _git_mode(new))
        if old.digest == new.digest:
            return
    elif state := old or new:
        yield b"%s file mode %s\n" % (b"deleted" if old else b"new", _git_mode(state))
    a, b = a if old else b"/dev/null", b if new else b"/dev/null"
    before = _lines(source, path, old)
    after = None if before is None else _lines(upper, path, new)
    if before is None or after is None:
        yield b"Binary files %s and %s differ\n" % (a, b)
    elif before or after:
        yield b"--- %s%s\n+++ %s%s\n" % (a, b"\t" * (b" " in a), b, b"\t" * (b" " in b))
        yield from _hunks(before, after)


class _Matcher(difflib.SequenceMatcher[bytes]):
    """Matches only the lines between the common start and end, since matching long files is slow."""

    def __init__(self, before: list[bytes], after: list[bytes]) -> None:
        self._start = start = _common_length(before, after)
        self._end = end = _common_length(before[start:][::-1], after[start:][::-1])
        self._middles = before[start : len(before) - end], after[start : len(after) - end]
        self.is_exact = max(map(len, self._middles)) <= _FEW_LINES or not all(self._middles)
        super().__init__(None, *(self._middles if self.is_exact and all(self._middles) else ([], [])))

    def get_matching_blocks(self) -> list[difflib.Match]:
        start, end = self._start, self._end
        i, j = (start + len(middle) for middle in self._middles)
        inner = [(start + a, start + b, size) for a, b, size in super().get_matching_blocks()]
        blocks = [block for block in ((0, 0, start), *inner, (i, j, end)) if block[2]]
        return [difflib.Match(*block) for block in (*blocks, (i + end, j + end, 0))]


def _hunks(before: list[bytes], after: list[bytes]) -> Iterator[bytes]:
    """Git matches long changes. Where it cannot run, they show as one block, which is right but coarse."""
    matcher = _Matcher(before, after)
    if not matcher.is_exact and (hunks := _hunks_by_git(before, after)):
        yield hunks
        return
    for group in matcher.get_grouped_opcodes():
        yield b"@@ -%s +%s @@\n" % (_range(group[0][1], group[-1][2]), _range(group[0][3], group[-1][4]))
        for tag, i, i_end, j, j_end in group:
            if tag == "equal":
                yield _marked(b" ", before[i:i_end])
            else:
                yield _marked(b"-", before[i:i_end]) + _marked(b"+", after[j:j_end])


def _hunks_by_git(before: list[bytes], after: list[bytes]) -> bytes | None:
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory(prefix="agentboundary-diff-") as folder:
        Path(folder, "a").write_bytes(b"".join(before))
        Path(folder, "b").write_bytes(b"".join(after))
        environment = {"PATH": os.environ.get("PATH", os.defpath), **_NO_GIT_SETTINGS}
        done = subprocess.run(_GIT_DIFF, cwd=folder, env=environment, input=b"", capture_output=True)
        if done.returncode == 1:  # the files differ
            return done.stdout.partition(b"\n+++ b/b\n")[2]
    return None


def _common_length(one: list[bytes], other: list[bytes]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


def _range(start: int, end: int) -> bytes:
    return b"%d" % end if end - start == 1 else b"%d,%d" % (start + (end > start), end - start)


def _marked(mark: bytes, lines: list[bytes]) -> bytes:
    text = b"".join(mark + line for line in lines)
    return text + b"\n\\ No newline at end of file\n" if text and not text.endswith(b"\n") else text


def _lines(folder: Folder, path: str, state: FileState | None) -> list[bytes] | None:
    if state is None:
        return []
    if stat.S_ISLNK(state.mode):
        return io.BytesIO(folder.readlink(path)).readlines()
    if state.size > _MAX_TEXT_BYTES or (state.size > 1 << 16 and b"\0" in folder.content(path, 1 << 12)):
        return None
    data = folder.content(path, state.size + 1)
    return None if b"\0" in data else io.BytesIO(data).readlines()


def _git_mode(state: FileState) -> bytes:
    return b"120000" if stat.S_ISLNK(state.mode) else b"%o" % state.mode


def _label(side: str, path: str) -> bytes:
    name = os.fsencode(f"{side}/{path}")
    quoted = _NEEDS_QUOTING.sub(lambda found: b"\\%03o" % found[0][0], name)
    return name if quoted == name else b'"%s"' % quoted
