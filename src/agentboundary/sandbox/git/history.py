"""Walks the trees of commits, and sorts their objects into those that a sandbox may and may not see."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from agentboundary._io.folder import join
from agentboundary.ledger.layout import CHECKPOINT, MANIFEST, POLICIES, RECEIPTS, is_ledger
from agentboundary.sandbox.git.runner import Git, GitError
from agentboundary.sandbox.git.sight import SECRET, Kind, Sight, Standing
from agentboundary.sandbox.guards.credentials import MAX_BYTES, holds_credential

_MAX_OBJECT_BYTES = 32 << 20
_MAX_DEPTH = 256
# A tree of a few bytes can name very many entries, so their number is held to what the disk could hold.
_FREE_ENTRIES, _BYTES_FOR_AN_ENTRY = 500_000, 20
_TREE, _SUBMODULE = 0o040000, 0o160000
LEDGER_SIGN = re.compile("|".join(map(re.escape, (RECEIPTS, CHECKPOINT, MANIFEST))).encode())


@dataclass
class History:
    """Object ids, in binary. One blob may be in several of the sets."""

    shown: set[bytes] = field(default_factory=set)  # commits, trees, and blobs at a readable path
    secret: set[bytes] = field(default_factory=set)
    outside: set[bytes] = field(default_factory=set)
    absent_paths: set[str] = field(default_factory=set)  # what a checkout must not write
    screened: set[bytes] = field(default_factory=set)  # blobs that are secret if they hold a credential


def lines(ids: Iterable[bytes]) -> bytes:
    return "".join(f"{name.hex()}\n" for name in ids).encode()


def read_objects(git: Git, ids: Iterable[bytes]) -> Iterator[bytes]:
    """Yields the content of each object. One that a partial clone lacks is empty."""
    with git.stream("cat-file", "--batch", "--buffer", given=lines(ids)) as output:
        while header := output.readline().split():
            if len(header) < 3:
                yield b""
            elif (size := int(header[2])) > _MAX_OBJECT_BYTES:
                raise GitError(f"it holds a {header[1].decode()} of more than {_MAX_OBJECT_BYTES >> 20} MiB")
            else:
                yield output.read(size + 1)[:-1]


def sizes(git: Git, ids: Iterable[bytes]) -> dict[bytes, int]:
    """Returns the size of each of these objects that exists."""
    listed = git.run("cat-file", "--batch-check=%(objectname) %(objectsize)", "--buffer", given=lines(ids))
    return {bytes.fromhex(name): int(size) for name, size in re.findall(r"(\w+) (\d+)\n", listed.decode())}


def with_credential(git: Git, ids: set[bytes]) -> set[bytes]:
    """Returns those of these blobs that hold a credential."""
    small = [name for name, size in sizes(git, ids).items() if size <= MAX_BYTES] if ids else []
    contents = read_objects(git, small) if small else ()
    return ids - {
        name for content, name in zip(contents, small, strict=True) if not holds_credential(content)
    }


class Walker:
    """Judges each distinct entry once for each `Standing`, however many commits and paths share it."""

    def __init__(
        self, git: Git, sight: Sight, id_bytes: int, disk_bytes: int, advance: Callable[[int], None]
    ) -> None:
        self._git, self._sight, self._id_bytes, self._advance = git, sight, id_bytes, advance
        self._entries = re.compile(rb"[0-7]+ [^\0]+\0.{%d}" % id_bytes, re.DOTALL).findall
        self._seen: defaultdict[Standing, set[bytes]] = defaultdict(set)
        self._policies: dict[bytes, list[str]] = {}
        self._allowance = _FREE_ENTRIES + disk_bytes // _BYTES_FOR_AN_ENTRY

    def walk(self, tips: Iterable[str], known: Iterable[str]) -> History:
        """Walks what `tips` reach and `known` do not. It leaves out the entries that an earlier call judged."""
        found = History()
        asked = "".join([*(f"{tip}\n" for tip in tips), *(f"^{tip}\n" for tip in known)]).encode()
        listed = self._git.run("rev-list", "--format=%T", "--stdin", given=asked).decode().split()
        found.shown.update(map(bytes.fromhex, (*listed[1::3], *tips)))
        level = {(bytes.fromhex(tree), self._sight.root): "" for tree in listed[2::3]}
        for _ in range(_MAX_DEPTH):
            if not level:
                found.secret |= with_credential(self._git, found.screened)
                found.shown |= found.screened - found.secret
                return found
            below: dict[tuple[bytes, Standing], str] = {}
            contents = read_objects(self._git, [tree for tree, _ in level])
            for content, ((tree, place), path) in zip(contents, level.items(), strict=True):
                found.shown.add(tree)
                self._judge(content, place, path, found, below)
            level = below
        raise GitError(f"it holds folders nested more than {_MAX_DEPTH} deep")

    def _judge(
        self,
        tree: bytes,
        place: Standing,
        path: str,
        found: History,
        below: dict[tuple[bytes, Standing], str],
    ) -> None:
        if path and place.kind is Kind.SHOWN and self._is_ledger(tree) and self._sight.hides_ledger(path):
            place = SECRET
            found.absent_paths.add(path)
        seen = self._seen[place]
        new = set(self._entries(tree)).difference(seen)
        seen |= new
        self._allowance -= len(new)
        if self._allowance < 0:
            raise GitError("its trees name far more files than its size explains")
        self._advance(len(new))
        for entry in new:
            mode, _, raw = entry[: -self._id_bytes - 1].partition(b" ")
            name, kind, target = os.fsdecode(raw), int(mode, 8) & 0o170000, entry[-self._id_bytes :]
            inner = self._sight.step(place, name, kind in (_TREE, _SUBMODULE))
            if inner.kind is not Kind.SHOWN and place.kind is Kind.SHOWN:
                found.absent_paths.add(join(path, name))
            if kind == _TREE:
                below.setdefault((target, inner), join(path, name) if inner.kind is Kind.SHOWN else "")
            elif kind == _SUBMODULE:
                continue
            elif inner.kind is Kind.SECRET:
                found.secret.add(target)
            elif inner.position and inner.position.screen:
                found.screened.add(target)
            else:
                (found.outside if inner.kind is Kind.OUTSIDE else found.shown).add(target)

    def _is_ledger(self, tree: bytes) -> bool:
        if not LEDGER_SIGN.search(tree):
            return False
        names = self._names(tree)
        if policies := names.get(POLICIES):
            if policies not in self._policies:
                self._policies[policies] = list(self._names(b"".join(read_objects(self._git, [policies]))))
            return is_ledger({*names, *(join(POLICIES, name) for name in self._policies[policies])})
        return is_ledger(names)

    def _names(self, tree: bytes) -> dict[str, bytes | None]:
        """Maps each name in a tree to its id, if it is a tree too."""
        names = {}
        for entry in self._entries(tree):
            mode, _, name = entry[: -self._id_bytes - 1].partition(b" ")
            names[os.fsdecode(name)] = entry[-self._id_bytes :] if int(mode, 8) == _TREE else None
        return names
