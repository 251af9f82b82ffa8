"""Makes a sandbox's index from the host's, and the patterns that keep checkouts away from hidden paths."""

import hashlib
import os
import re
import stat
import struct
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentboundary._io.folder import Folder, ancestors, copy_entry, join
from agentboundary.ledger.layout import ledgers_among
from agentboundary.sandbox.git.discovery import read_text
from agentboundary.sandbox.git.history import LEDGER_SIGN, with_credential
from agentboundary.sandbox.git.host import HostRepository
from agentboundary.sandbox.git.record import GitRecord
from agentboundary.sandbox.git.runner import Git, GitError
from agentboundary.sandbox.git.sight import SECRET, Kind, Sight, Standing
from agentboundary.sandbox.guards.credentials import file_holds_credential

_SUBMODULE = "160000"
_HAS_MORE_FLAGS, _SKIP_WORKTREE, _NAME_LENGTH = (
    0x4000,
    0x40,
    0xFFF,
)  # of an entry, as gitformat-index(5) has it
_MAX_OLD_PATTERNS = 1000  # git tries each pattern on each path
# These extensions name untracked files and old blobs, or need the host's helpers.
_PLAIN = ("--no-split-index", "--no-untracked-cache", "--no-fsmonitor", "--clear-resolve-undo")
_CHANGE = re.compile(r":(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0")
_PATTERN_SYNTAX = re.compile(r"[*?[\\ ]")


class Index(NamedTuple):
    file: Path
    digest: str
    staged: set[bytes]  # blobs at readable paths that HEAD may lack
    secret: set[bytes]  # blobs that are staged at a hidden path
    readable: dict[str, str]  # a readable path for each blob that has one
    absent_paths: set[str]


def entries_digest(git: Git) -> str:
    return hashlib.sha256(git.run("ls-files", "--stage", "-z")).hexdigest()


def make_index(host: HostRepository, git: Git, sight: Sight) -> Index:
    """Writes it in `git`'s folder. Paths that the sandbox cannot read stand as in HEAD, and are not checked out."""
    record, file = host.record, git.folder / "index"
    _copy_index(Path(record.git_folder), git.folder)
    written = file.stat() if file.exists() else None
    left_out = _narrow(git, record) if written and record.subfolder else set()
    listed = git.run("ls-files", "--stage", "-z")
    entries = [entry.split("\t", 1) for entry in os.fsdecode(listed).split("\0")[:-1]]
    head = record.head_commit or hashlib.new(record.object_format, b"tree 0\0").hexdigest()
    changes = _CHANGE.findall(
        git.text("diff-index", "--cached", "--raw", "-z", "--ignore-submodules=none", head)
    )
    paths = [*(path for _, path in entries), *(change[-1] for change in changes)]

    def holds_credential(path: str, blob: str) -> bool:
        with suppress(OSError), Folder.at(record.top) as work_tree:
            if file_holds_credential(work_tree, path):
                return True
        return bool(int(blob, 16) and with_credential(git, {bytes.fromhex(blob)}))

    judge = _Judge(sight, paths if LEDGER_SIGN.search(listed) or changes else [], holds_credential)

    readable, absent, staged, secret = {}, {}, set(), set()
    for entry, path in entries:
        mode, blob, stage = entry.split(" ")
        if judge.kind(path, mode == _SUBMODULE, blob) is not Kind.SHOWN:
            absent[path] = f"{mode} {blob}"
        elif mode != _SUBMODULE:
            readable[blob] = path
            staged |= {blob} if stage != "0" else set()
    for old_mode, mode, old_blob, blob, path in changes:
        if (kind := judge.kind(path, _SUBMODULE in (old_mode, mode), blob)) is not Kind.SHOWN:
            secret |= {bytes.fromhex(blob)} if kind is Kind.SECRET else set()
            absent[path] = f"{old_mode} {old_blob}"  # a mode of 0 removes the entry
        elif blob in readable:
            staged.add(blob)
    if absent:  # entering them anew also wipes their sizes and times
        anew = "".join(f"{entry}\t{path}\0" for path, entry in absent.items())
        git.run("update-index", "-z", "--index-info", given=os.fsencode(anew))
    skipped = os.fsencode("".join(f"{path}\0" for path, entry in absent.items() if int(entry.split()[0])))
    git.run("update-index", *_PLAIN, "--force-write-index", "--skip-worktree", "-z", "--stdin", given=skipped)
    if written:  # git distrusts the entries of files that are as new as the index
        os.utime(file, ns=(written.st_atime_ns, written.st_mtime_ns))
    is_as_listed = not any(change[-1] in absent for change in changes)
    digest = hashlib.sha256(listed).hexdigest() if is_as_listed else entries_digest(git)
    return Index(
        file, digest, set(map(bytes.fromhex, staged)), secret, readable, judge.absent_paths | left_out
    )


def absent_patterns(current: set[str], old: Iterable[str]) -> list[str]:
    """Returns a pattern for each path that is absent now or in some commit."""
    paths = current.union(sorted(set(old) - current)[:_MAX_OLD_PATTERNS])
    return sorted(re.sub("[\r\n]", "?", _PATTERN_SYNTAX.sub(r"\\\g<0>", path)) for path in paths)


def sparse_patterns(host: HostRepository, patterns: list[str]) -> str:
    """Returns the host's own patterns, less these."""
    own = ""
    if dict(host.settings).get("core.sparsecheckout") == "true":
        own = read_text(host.record.git_folder, "info/sparse-checkout")
    if not (own or patterns):
        return ""
    below = [f"!/{pattern}/**\n" for pattern in patterns if own]  # the host's may name something in there
    return "".join([own or "/*", "\n", *(f"!/{pattern}\n" for pattern in patterns), *below])


class _Judge:
    def __init__(self, sight: Sight, paths: list[str], holds_credential: Callable[[str, str], bool]) -> None:
        self._sight, self._folders, self._holds_credential = sight, {"": sight.root}, holds_credential
        ledgers = (prefix.rstrip("/") for prefix in ledgers_among(dict.fromkeys(paths)))
        self._ledgers = {folder for folder in ledgers if folder and sight.hides_ledger(folder)}
        self.absent_paths: set[str] = set()  # the outermost

    def kind(self, path: str, is_directory: bool, blob: str) -> Kind:
        above, _, name = path.rpartition("/")
        if above not in self._folders:
            for folder in reversed(list(ancestors(path))):
                if folder not in self._folders:
                    self._folders[folder] = self._step(*folder.rpartition("/")[::2], True)
        if not is_directory and self._sight.is_plainly_shown(self._folders[above], name):
            return Kind.SHOWN
        place = self._step(above, name, is_directory)
        if place.position and place.position.screen and self._holds_credential(path, blob):
            self.absent_paths.add(path)
            return Kind.SECRET
        return place.kind

    def _step(self, above: str, name: str, is_directory: bool) -> Standing:
        if name in ("", ".", ".."):
            raise GitError("its index holds a path that git itself would not write")
        outer = self._folders[above]
        place = self._sight.step(outer, name, is_directory)
        if is_directory and join(above, name) in self._ledgers:
            place = SECRET
        if place.kind is not Kind.SHOWN and outer.kind is Kind.SHOWN:
            self.absent_paths.add(join(above, name))
        return place


def _narrow(git: Git, record: GitRecord) -> set[str]:
    """Leaves only the subfolder's entries, and returns the outermost paths that the host has not checked out.

    No git command moves entries with their sizes and times, without which `git status` reads every file.
    """
    file, start = git.folder / "index", os.fsencode(f"{record.subfolder}/")
    git.run("update-index", *_PLAIN, "--index-version=3", "--force-write-index")
    data, offset, fixed = file.read_bytes(), 12, 40 + record.id_bytes
    entries, skipped, present = [], set[str](), set[str]()
    for _ in range(int.from_bytes(data[8:12])):
        flags = int.from_bytes(data[offset + fixed : offset + fixed + 2])
        name_at = offset + fixed + (4 if flags & _HAS_MORE_FLAGS else 2)
        end = data.index(b"\0", name_at)
        if min(end - name_at, _NAME_LENGTH) != flags & _NAME_LENGTH:
            raise GitError("its index holds a path that git itself would not write")
        if data.startswith(start, name_at):
            name, more = data[name_at + len(start) : end], data[offset + fixed + 2 : name_at]
            flags = flags & ~_NAME_LENGTH | min(len(name), _NAME_LENGTH)
            entry = data[offset : offset + fixed] + flags.to_bytes(2) + more + name
            entries.append(entry + bytes(8 - len(entry) % 8))
            (skipped if more and more[0] & _SKIP_WORKTREE else present).add(os.fsdecode(name))
        offset += (end - offset) // 8 * 8 + 8
    data = b"".join([struct.pack(">4sII", b"DIRC", 3, len(entries)), *entries])
    file.write_bytes(data + hashlib.new(record.object_format, data).digest())
    present = present.union(*map(ancestors, present)) if skipped else present
    return {[path, *(above for above in ancestors(path) if above not in present)][-1] for path in skipped}


def _copy_index(source: Path, target: Path) -> None:
    with Folder.at(source) as original, Folder.at(target) as copy:
        for name in sorted(original.names()):
            with suppress(FileNotFoundError):
                if name.partition(".")[0] == "sharedindex" or name == "index":
                    if not stat.S_ISREG(original.stat(name).st_mode):
                        raise GitError(f"its {name} is not a file")
                    copy_entry(original, name, copy, name)
