"""Keeps the objects that sandboxes may see of a repository, so that only its first sandbox has to sort them.

An entry is a chain of layers, each with what its tips add to those before it. Sandboxes take hard links to the
packs, so they lose nothing when a layer or a whole entry is dropped.

state.json      the layers, oldest first, and the LFS ids of hidden content
NAME.pack/.idx  a layer's objects, or placeholders
NAME.ids        the ids that a layer packed, hid as secret, and met outside the workspace
hidden          the sorted ids of all blobs that get a placeholder
"""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec

from agentboundary._io.folder import Folder
from agentboundary._io.locks import is_locked, lock, unlock
from agentboundary.sandbox.git.history import History, Walker, lines, sizes
from agentboundary.sandbox.git.host import HostRepository
from agentboundary.sandbox.git.placeholders import write_pack
from agentboundary.sandbox.git.pointers import HiddenContent, pointers_among
from agentboundary.sandbox.git.record import split_ids
from agentboundary.sandbox.git.runner import Git
from agentboundary.sandbox.git.sight import Sight

MAX_BYTES, MAX_ENTRIES, MAX_IDLE_SECONDS = 10 << 30, 100, 30 * 86400
_MAX_LAYERS = 12
_SETTLED_COMMITS = 100  # older ones are seldom rewritten, so they get a layer that outlasts a rebase
_STATE, _HIDDEN = "state.json", "hidden"


@dataclass
class Layer:
    name: str
    tips: list[str]
    tags: list[str]
    counts: list[int]  # of the three kinds of ids
    absent_paths: list[str]
    large_files: list[str]  # the LFS ids that its blobs point to


class ObjectCache:
    """One entry, locked."""

    def __init__(self, folder: Path, host: HostRepository, git: Git) -> None:
        self.folder, self._host, self._git = folder, host, git
        # Deepening a shallow clone, or filling a partial one, adds to commits that were already walked.
        extent = host.shallow, host.promised, host.has_large_files
        self._extent = hashlib.sha256(json.dumps(extent).encode()).hexdigest()
        self.content = HiddenContent(git, host)
        self.layers: list[Layer] = []
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            stored = json.loads((folder / _STATE).read_bytes())
            if stored["extent"] == self._extent and all((folder / name).exists() for name in stored["files"]):
                self.content.known = msgspec.convert(stored["content"], dict[str, list[str]])
                self.layers = msgspec.convert(stored["layers"], list[Layer])

    def update(self, sight: Sight, staged_secrets: set[bytes], advance: Callable[[int], None]) -> None:
        """Makes the layers hold what the host's refs reach, and nothing else."""
        stored, tips = len(self.layers), self._host.tips
        self._drop_unreachable()
        empty = hashlib.new(self._host.record.object_format, b"blob 0\0").digest()
        staged_secrets = staged_secrets - {empty}
        is_current = stored and len(self.layers) == stored and tips <= self._tips()
        if is_current and not (staged_secrets and self._first_spoilt(staged_secrets) < stored):
            return
        (self.folder / _STATE).unlink(missing_ok=True)
        if len(self.layers) >= _MAX_LAYERS:
            del self.layers[1:]
        while True:
            walked, earlier = self._walk(sight, advance), list(map(self._history, self.layers))
            secret = set[bytes]().union(*(one.secret for one in (*earlier, *(found for _, found in walked))))
            secret = (secret - {empty}) | staged_secrets
            if (spoilt := self._first_spoilt(secret)) == len(self.layers):
                break
            del self.layers[spoilt:]
        for own_tips, found in walked:
            secret |= self.content.among(found.shown, secret)
            found.secret = (found.secret | found.shown) & secret
            found.shown = found.shown.difference(secret, *(one.shown for one in earlier))
            self._add_layer(own_tips, found)
            earlier.append(found)
        outside = set[bytes]().union(*(one.outside for one in earlier))
        # The id of a blob that is only staged is not the sandbox's to know.
        secret.intersection_update(set[bytes]().union(*(one.secret for one in earlier)))
        self._save(secret | outside.difference(*(one.shown for one in earlier)))

    def packs(self) -> list[Path]:
        return [self.folder / layer.name for layer in self.layers if layer.counts[0]]

    def hidden(self) -> list[bytes]:
        return split_ids((self.folder / _HIDDEN).read_bytes(), self._host.record.id_bytes)

    def shown(self) -> set[bytes]:
        return set[bytes]().union(*(self._history(layer).shown for layer in self.layers))

    def placeholders(self, ids: Sequence[bytes]) -> Path:
        """Returns a pack of placeholders for these sorted ids. The latest one is kept."""
        stem = self.folder / f"hidden-{hashlib.sha256(b''.join(ids)).hexdigest()[:32]}"
        if not stem.with_suffix(".idx").exists():
            for old in self.folder.glob("hidden-*"):
                old.unlink()
            draft = self.folder / "draft"
            write_pack(draft, ids, self._host.record.object_format)
            with Folder.at(self.folder) as folder:
                folder.sync(["draft.pack", "draft.idx"])
            move_pack(draft, stem)
        return stem

    def _first_spoilt(self, secret: set[bytes]) -> int:
        """Counts the layers before the first that packed content which has since come to a hidden path."""
        digests, plain = self.content.forms(secret)
        for number, layer in enumerate(self.layers):
            if digests.intersection(layer.large_files) or self._history(layer).shown & (secret | plain):
                return number
        return len(self.layers)

    def _tips(self) -> set[str]:
        return {tip for layer in self.layers for tip in layer.tips}

    def _drop_unreachable(self) -> None:
        """Drops the layers that hold what the host has amended away, since that may be a slip undone."""
        tips = self._host.tips
        if not (moved := self._tips() - tips):
            return
        existing = {name.hex() for name in sizes(self._git, map(bytes.fromhex, moved))}
        asked = "".join([*(f"{tip}\n" for tip in existing), *(f"^{tip}\n" for tip in tips)])
        lost = {*self._git.text("rev-list", "--stdin", given=asked.encode()).split(), *(moved - existing)}
        for number, layer in enumerate(self.layers):
            if not (lost.isdisjoint(layer.tips) and moved.isdisjoint(layer.tags)):
                del self.layers[number:]
                return

    def _walk(self, sight: Sight, advance: Callable[[int], None]) -> list[tuple[set[str], History]]:
        host, known = self._host, self._tips()
        groups = [host.tips - known]
        if not self.layers and (head := host.record.head_commit):
            settled = self._git.text("rev-list", "--first-parent", f"--skip={_SETTLED_COMMITS}", "-1", head)
            groups = [{settled}, host.tips - {settled}] if settled else groups
        walker = Walker(self._git, sight, host.record.id_bytes, host.disk_bytes, advance)
        walked = []
        for tips in filter(None, groups):
            walked.append((tips, walker.walk(tips, known)))
            known |= tips
        return walked

    def _add_layer(self, tips: set[str], found: History) -> None:
        name = f"pack-{os.urandom(16).hex()}"
        found.shown, large_files = pack(self._git, self._host, found.shown, self.folder / name)
        kinds = found.shown, found.secret, found.outside
        with Folder.at(self.folder) as folder:
            folder.replace(f"{name}.ids", b"".join(b"".join(ids) for ids in kinds))
        tags, counts = sorted(tips & self._host.tags.keys()), list(map(len, kinds))
        self.layers.append(Layer(name, sorted(tips), tags, counts, sorted(found.absent_paths), large_files))

    def _history(self, layer: Layer) -> History:
        ids = split_ids((self.folder / f"{layer.name}.ids").read_bytes(), self._host.record.id_bytes)
        shown, secret, _ = layer.counts
        return History(set(ids[:shown]), set(ids[shown : shown + secret]), set(ids[shown + secret :]))

    def _save(self, hidden: set[bytes]) -> None:
        files = [_HIDDEN, *(f"{layer.name}.ids" for layer in self.layers)]
        files += [f"{stem.name}{suffix}" for stem in self.packs() for suffix in (".pack", ".idx")]
        layers = list(map(asdict, self.layers))
        state = {"extent": self._extent, "files": files, "layers": layers, "content": self.content.known}
        with Folder.at(self.folder) as folder:
            folder.replace(_HIDDEN, b"".join(sorted(hidden)))
            folder.replace(_STATE, json.dumps(state).encode())
        for file in self.folder.iterdir():
            if file.name not in (*files, _STATE) and file != self._git.folder:
                shutil.rmtree(file) if file.is_dir() else file.unlink()
        _evict(self.folder)


@contextmanager
def opened_cache(home: Path, host: HostRepository, sight: Sight) -> Iterator[tuple[ObjectCache, Git]]:
    """Locks the entry for this repository and these rules. Also gives git with the host's objects."""
    with locked_entry(home, sight.digest()) as folder, host.borrowed(folder) as git:
        yield ObjectCache(folder, host, git), git


@contextmanager
def locked_entry(home: Path, name: str) -> Iterator[Path]:
    folder = home.resolve() / name
    home.mkdir(0o700, parents=True, exist_ok=True)
    while True:
        folder.mkdir(0o700, exist_ok=True)
        with _locked(folder) as held:
            if os.fstat(held).st_nlink:  # otherwise it was evicted meanwhile
                os.utime(held)
                yield folder
                return


def pack(git: Git, host: HostRepository, ids: set[bytes], stem: Path) -> tuple[set[bytes], list[str]]:
    """Packs those of the host's objects that exist. Returns them, and the LFS ids that they point to."""
    ids = set(sizes(git, ids)) if ids and host.promised else ids
    large_files = sorted(set(pointers_among(git, ids).values())) if ids and host.has_large_files else []
    if ids:
        # The host's deltas are reused where their base is packed too. Looking for more would take minutes.
        options = ("-q", "--window=0", "--delta-base-offset", "--compression=1")
        name = git.text("pack-objects", *options, str(git.folder / "new"), given=lines(ids))
        move_pack(git.folder / f"new-{name}", stem)
    return ids, large_files


def move_pack(stem: Path, target: Path) -> None:
    for suffix in (".pack", ".idx"):
        shutil.move(stem.with_suffix(suffix), target.with_suffix(suffix))


def _evict(kept: Path) -> None:
    """Removes the entries that were used longest ago, until the rest are within the limits."""
    with suppress(OSError):
        entries = sorted(kept.parent.iterdir(), key=lambda entry: (entry != kept, -entry.stat().st_mtime))
        total = 0
        for number, entry in enumerate(entries):
            total += _size([*entry.iterdir(), *entry.glob("pack/*")])
            is_idle = time.time() - entry.stat().st_mtime > MAX_IDLE_SECONDS
            if number and (is_idle or total > MAX_BYTES or number >= MAX_ENTRIES) and not is_locked(entry):
                with _locked(entry):
                    shutil.rmtree(entry)


@contextmanager
def _locked(folder: Path) -> Iterator[int]:
    lock(descriptor := os.open(folder, os.O_RDONLY))
    try:
        yield descriptor
    finally:
        unlock(descriptor)


def _size(files: Iterable[Path]) -> int:
    return sum(file.lstat().st_size for file in files)
