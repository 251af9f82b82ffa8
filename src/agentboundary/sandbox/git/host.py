"""Reads a repository of the host: its settings, refs and objects. It writes nothing there."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from agentboundary.sandbox.git.discovery import read_text
from agentboundary.sandbox.git.record import GitRecord
from agentboundary.sandbox.git.runner import Git, GitError

SHARED_REFS = ("refs/heads", "refs/tags", "refs/remotes")  # stashes and notes stay on the host
_MAX_ALTERNATES = 16
_LEAST_MEMORY, _LEAST_PACK_BYTES = 256 << 20, 1 << 30
_WATCHED = ("HEAD", "index", "logs/HEAD", "FETCH_HEAD", "reftable")
_WATCHED_IN_COMMON = ("packed-refs", "reftable", "FETCH_HEAD", *SHARED_REFS)

GitSettings = list[tuple[str, str]]


def stamp(record: GitRecord) -> str:
    """Returns a text that changes when the host commits, fetches, stages or switches. It takes microseconds."""
    files = [f"{record.git_folder}/{name}" for name in _WATCHED]
    files += [f"{record.common_folder}/{name}" for name in _WATCHED_IN_COMMON]
    times = []
    for file in files:
        with suppress(OSError):
            status = os.lstat(file)
            times.append(f"{status.st_ino}:{status.st_ctime_ns}")
    return " ".join(times)


def read_settings(git: Git) -> GitSettings:
    fields = git.text("config", "--list", "--show-scope", "-z").split("\0")
    pairs = (entry for scope, entry in zip(fields[::2], fields[1::2], strict=False) if scope != "command")
    return [(key, value if has else "true") for key, has, value in (pair.partition("\n") for pair in pairs)]


class HostRepository:
    """A repository as it is now. `is_own` says that it is the user's, and not an upload."""

    def __init__(self, place: GitRecord, *, is_own: bool, confined: bool = True) -> None:
        self.common, self.is_own = Path(place.common_folder), is_own
        seen = stamp(place)
        self.stores = [self.common / "objects"]
        if is_own and not place.path:  # a sandbox could have made a nested one
            self._add_alternates()
        self.disk_bytes = sum(_packed_bytes(store) for store in self.stores)
        self._git = Git(
            Path(place.git_folder),
            readable=[self.common, *self.stores[1:]],
            environment={"GIT_WORK_TREE": "/"},
            memory_bytes=_LEAST_MEMORY + 4 * self.disk_bytes,
            file_bytes=None if is_own else _LEAST_PACK_BYTES + 4 * self.disk_bytes,  # small deltas can expand
            seconds=120 + self.disk_bytes / 2**20,
            confined=confined,
        )
        self.settings = read_settings(
            replace(self._git, confined=False, as_user=True) if is_own else self._git
        )
        object_format = dict(self.settings).get("extensions.objectformat", "sha1")
        if object_format not in ("sha1", "sha256"):
            raise GitError("its object format is unknown")
        self.record = replace(place, object_format=object_format, head=self._head(), refs={}, stamp=seen)
        self.symbolic_refs: dict[str, str] = {}
        self.tags: dict[str, str] = {}  # the commit of each annotated tag
        self._read_refs()
        self.shallow = "".join(re.findall(r"^[0-9a-f]{40,64}\n", read_text(self.common, "shallow"), re.M))
        self.promised = sorted(pack.name for pack in self.stores[0].glob("pack/*.promisor"))
        self.has_large_files = (self.common / "lfs/objects").is_dir()

    @property
    def tips(self) -> set[str]:
        """The commits and tags from which everything that a sandbox gets is reached."""
        return {*self.record.refs.values(), *filter(None, [self.record.head_commit])}

    def tracks_files_in(self, folder: str) -> bool:
        return self._git.text("ls-files", "-z", "--", f"{folder}/").startswith(f"{folder}/")

    @contextmanager
    def borrowed(self, parent: Path) -> Iterator[Git]:
        """Gives git on an empty, temporary git folder that borrows the objects, and so none of the settings."""
        with tempfile.TemporaryDirectory(prefix="work-", dir=parent) as name:
            folder = Path(name).resolve()
            for inner in ("objects/info", "objects/pack", "refs", "empty"):
                (folder / inner).mkdir(parents=True)
            (folder / "HEAD").write_text("ref: refs/heads/none\n")
            (folder / "config").write_text(format_settings(self.record))
            (folder / "objects/info/alternates").write_bytes(b"\n".join(map(os.fsencode, self.stores)))
            if self.shallow:
                (folder / "shallow").write_text(self.shallow)
            environment = {"GIT_WORK_TREE": str(folder / "empty")}
            readable = [self.common, *self.stores[1:]]
            yield replace(
                self._git, folder=folder, readable=readable, writable=[folder], environment=environment
            )

    def _add_alternates(self) -> None:
        for store in self.stores:
            for line in read_text(store, "info/alternates").splitlines():
                other = (store / line).resolve()
                if other.name == "objects" and other.is_dir() and other not in self.stores:
                    self.stores += [other][: _MAX_ALTERNATES - len(self.stores)]

    def _head(self) -> str:
        head = read_text(self._git.folder, "HEAD").strip().removeprefix("ref: ")
        if head == "refs/heads/.invalid":  # the refs are in a reftable
            head = self._git.text("symbolic-ref", "-q", "HEAD", ok=(0, 1)) or self._git.text(
                "rev-parse", "HEAD"
            )
        if not re.fullmatch(r"refs/heads/\S+|[0-9a-f]{40,64}", head):
            raise GitError("its HEAD names neither a branch nor a commit")
        return head

    def _read_refs(self) -> None:
        form = "--format=%(refname) %(objectname) %(symref) %(objecttype):%(type) %(object)"
        for line in filter(None, self._git.text("for-each-ref", form, *SHARED_REFS).split("\n")):
            name, value, target, kind, commit = line.split(" ")
            if target and name != self.record.head:
                self.symbolic_refs[name] = target
            elif kind in ("commit:", "tag:commit"):  # a tag of a blob or tree has no path to be judged by
                self.record.refs[name] = value
                self.tags |= {value: commit} if commit else {}


def format_settings(record: GitRecord) -> str:
    if record.object_format == "sha1":
        return "[core]\n\trepositoryformatversion = 0\n"
    return f"[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = {record.object_format}\n"


def _packed_bytes(store: Path) -> int:
    total = 0
    with suppress(OSError), os.scandir(store / "pack") as entries:
        total = sum(entry.stat(follow_symlinks=False).st_size for entry in entries)
    return total
