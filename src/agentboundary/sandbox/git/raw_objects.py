"""Makes commits, tags and trees in memory, and stores them as one pack. Starting git for each would take minutes."""

import hashlib
import re
import struct
import zlib
from collections.abc import Iterable

from agentboundary.sandbox.git.history import read_objects
from agentboundary.sandbox.git.runner import Git, GitError

FOLDER_MODE = b"40000"
_TYPES = {"commit": 1, "tree": 2, "tag": 4}
# A signature, and any header that is not known, would be wrong for the new object.
_KEPT_HEADER = re.compile(rb"^(?:author|committer|encoding|tag|tagger) .*", re.M)

Tree = dict[bytes, tuple[bytes, str]]
"""The mode and id of each name."""


class RawObjects:
    def __init__(self, git: Git, object_format: str) -> None:
        self._git, self._object_format = git, object_format
        self._contents: dict[str, bytes] = {}
        self._unstored: dict[str, bytes] = {}
        id_bytes = hashlib.new(object_format).digest_size
        self._entries = re.compile(rb"([0-7]++) ([^\0]++)\0(.{%d})|.+" % id_bytes, re.DOTALL).findall
        # As for git, only the first lines count, and in either case. Its checks let the same words pass further down.
        hex_id = b"[0-9a-fA-F]{%d}" % (2 * id_bytes)
        self._links = re.compile(rb"tree %b\n(?:parent %b\n)*" % (hex_id, hex_id)).match
        self.empty_tree = self.add_tree({})

    def load(self, ids: Iterable[str]) -> None:
        """Reads objects ahead of `content`, all at once."""
        if unread := list(set(ids) - self._contents.keys()):
            contents = read_objects(self._git, map(bytes.fromhex, unread))
            self._contents |= {name: content for content, name in zip(contents, unread, strict=True)}

    def content(self, name: str) -> bytes:
        self.load([name])
        return self._contents[name]

    def header(self, name: str, key: str) -> list[str]:
        """Returns the ids that a commit gives as its `tree` or `parent`."""
        links = self._links(self.content(name))
        return re.findall(rf"{key} (\w+)", links[0].decode().lower()) if links else []

    def entries(self, content: bytes) -> Tree:
        found = self._entries(content)
        if found and not found[-1][0]:
            raise GitError("one of its trees is damaged")
        return {name: (mode.lstrip(b"0") or b"0", target.hex()) for mode, name, target in found}

    def add_tree(self, tree: Tree) -> str:
        names = sorted(tree, key=lambda name: name + b"/" * (tree[name][0] == FOLDER_MODE))
        return self._add(
            "tree", b"".join(b"%s %s\0%s" % (tree[n][0], n, bytes.fromhex(tree[n][1])) for n in names)
        )

    def add_commit(self, like: str, tree: str, parents: Iterable[str], message: bytes | None = None) -> str:
        """Makes a commit with the author, dates and, by default, message of another."""
        return self._add_like("commit", like, [f"tree {tree}", *(f"parent {p}" for p in parents)], message)

    def add_tag(self, like: str, commit: str, message: bytes | None = None) -> str:
        return self._add_like("tag", like, [f"object {commit}", "type commit"], message)

    def store(self) -> None:
        """Gives git the objects that were added since the last call."""
        if self._unstored:
            pack = b"".join([struct.pack(">4sII", b"PACK", 2, len(self._unstored)), *self._unstored.values()])
            self._git.run(
                "index-pack", "--stdin", given=pack + hashlib.new(self._object_format, pack).digest()
            )
            self._unstored = {}

    def _add_like(self, kind: str, like: str, first: list[str], message: bytes | None) -> str:
        headers, _, own_message = self.content(like).partition(b"\n\n")
        lines = [*(line.encode() for line in first), *_KEPT_HEADER.findall(headers)]
        return self._add(kind, b"\n".join([*lines, b"", own_message if message is None else message]))

    def _add(self, kind: str, content: bytes) -> str:
        name = hashlib.new(
            self._object_format, b"%s %d\0%s" % (kind.encode(), len(content), content)
        ).hexdigest()
        header, rest = [_TYPES[kind] << 4 | len(content) & 15], len(content) >> 4
        while rest:
            header[-1] |= 0x80
            header.append(rest & 0x7F)
            rest >>= 7
        self._contents[name], self._unstored[name] = content, bytes(header) + zlib.compress(content, 1)
        return name
