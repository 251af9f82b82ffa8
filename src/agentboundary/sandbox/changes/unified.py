"""Writes changes as a unified diff, in the form that `git apply` and `patch -p1` read."""

import difflib
import io
import os
import re
import stat
from collections.abc import Iterator

from agentboundary._io.folder import FileState, Folder
from agentboundary.sandbox.changes.compare import Change

_MAX_TEXT_BYTES = 8 << 20
_MAX_MATCHED_LINES = 20_000
_NEEDS_QUOTING = re.compile(rb'[^ -~]|["\\]')


def unified_diff(change: Change, source: Folder, upper: Folder) -> Iterator[bytes]:
    old, new = (state if state and state.digest else None for state in (change.theirs, change.ours))
    if old and new and stat.S_IFMT(old.mode) != stat.S_IFMT(new.mode):
        yield from _file_diff(change.path, old, None, source, upper)
        old = None
    if old or new:
        yield from _file_diff(change.path, old, new, source, upper)


def _file_diff(
    path: str, old: FileState | None, new: FileState | None, source: Folder, upper: Folder
) -> Iterator[bytes]:
    a, b = _label("a", path), _label("b", path)
    if old and new and old.digest == new.digest and _git_mode(old) == _git_mode(new):
        return
    yield b"diff --git %s %s\n" % (a, b)
    if old and new:
        if _git_mode(old) != _git_mode(new):
            yield b"old mode %s\nnew mode %s\n" % (_git_mode(old), _git_mode(new))
        if old.digest == new.digest:
            return
    elif state := old or new:
        yield b"%s file mode %s\n" % (b"deleted" if old else b"new", _git_mode(state))
    a, b = a if old else b"/dev/null", b if new else b"/dev/null"
    before, after = _lines(source, path, old), _lines(upper, path, new)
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
        worth_matching = min(map(len, self._middles)) <= _MAX_MATCHED_LINES
        super().__init__(None, *(self._middles if worth_matching else ([], [])))

    def get_matching_blocks(self) -> list[difflib.Match]:
        start, end = self._start, self._end
        i, j = (start + len(middle) for middle in self._middles)
        inner = [(start + a, start + b, size) for a, b, size in super().get_matching_blocks()]
        blocks = [block for block in ((0, 0, start), *inner, (i, j, end)) if block[2]]
        return [difflib.Match(*block) for block in (*blocks, (i + end, j + end, 0))]


def _hunks(before: list[bytes], after: list[bytes]) -> Iterator[bytes]:
    for group in _Matcher(before, after).get_grouped_opcodes():
        yield b"@@ -%s +%s @@\n" % (_range(group[0][1], group[-1][2]), _range(group[0][3], group[-1][4]))
        for tag, i, i_end, j, j_end in group:
            if tag == "equal":
                yield _marked(b" ", before[i:i_end])
            else:
                yield _marked(b"-", before[i:i_end]) + _marked(b"+", after[j:j_end])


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
    if state.size > _MAX_TEXT_BYTES:
        return None
    data = folder.content(path, _MAX_TEXT_BYTES)
    return None if b"\0" in data else io.BytesIO(data).readlines()


def _git_mode(state: FileState) -> bytes:
    if stat.S_ISLNK(state.mode):
        return b"120000"
    return b"100755" if state.mode & stat.S_IXUSR else b"100644"


def _label(side: str, path: str) -> bytes:
    name = os.fsencode(f"{side}/{path}")
    quoted = _NEEDS_QUOTING.sub(lambda found: b"\\%03o" % found[0][0], name)
    return name if quoted == name else b'"%s"' % quoted
