"""Reads Git LFS pointers, and finds the other blobs that stand for a hidden blob's content.

One content has many forms: a plain blob, and any number of pointers that differ in spelling.
"""

import hashlib
import re
from collections.abc import Iterable, Set

from agentboundary._io.folder import Folder
from agentboundary.sandbox.git.blobs import blob_id
from agentboundary.sandbox.git.history import read_objects, sizes
from agentboundary.sandbox.git.host import HostRepository
from agentboundary.sandbox.git.runner import Git

MAX_POINTER_BYTES = 1024
# At least as lenient as git-lfs, which skips blank lines and accepts CRLF. Possessive, or it could hang.
POINTER = re.compile(
    rb"\s*(?:ext-.*+\s++|(?!))*+version https?://\S+\s+(?:ext-.*+\s++|(?!))*+oid sha256:([0-9a-f]{64})(?!\w)"
)


def stored_at(digest: str) -> str:
    """Returns the path of an LFS file in a git folder."""
    return f"lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}"


def pointers_among(git: Git, ids: Iterable[bytes]) -> dict[bytes, str]:
    """Returns the SHA-256 that each of these objects points to, if it is a pointer."""
    small = [name for name, size in sizes(git, ids).items() if size < MAX_POINTER_BYTES]
    matches = zip(map(POINTER.match, read_objects(git, small)), small, strict=True)
    return {name: match[1].decode() for match, name in matches if match}


class HiddenContent:
    """`known` gives, for each blob that was read, its content's SHA-256 and the id of that as a plain blob."""

    def __init__(self, git: Git, host: HostRepository) -> None:
        self._git, self._host = git, host
        self.known: dict[str, list[str]] = {}

    def forms(self, secret: Set[bytes]) -> tuple[set[str], set[bytes]]:
        """Returns the LFS ids and the plain blobs that have the content of these blobs."""
        if not self._host.has_large_files:
            return set(), set()
        if unread := [name for name in secret if not self.known.get(name.hex(), [""])[-1]]:
            self._read(unread)
        found = [self.known[name.hex()] for name in secret if name.hex() in self.known]
        return {digest for digest, _ in found}, {bytes.fromhex(blob) for _, blob in found if blob}

    def among(self, ids: Set[bytes], secret: Set[bytes]) -> set[bytes]:
        """Returns those of `ids` that are secret, or are another form of a secret blob."""
        digests, plain = self.forms(secret) if ids else ((), ())
        pointers = pointers_among(self._git, ids) if digests else {}
        return {name for name in ids if name in secret or name in plain or pointers.get(name) in digests}

    def _read(self, ids: list[bytes]) -> None:
        pointers, object_format = pointers_among(self._git, ids), self._host.record.object_format
        with Folder.at(self._host.common) as common:
            for name, digest in pointers.items():
                self.known[name.hex()] = [digest, blob_id(object_format, common, stored_at(digest)) or ""]
        plain = [name.hex() for name, size in sizes(self._git, set(ids) - pointers.keys()).items() if size]
        with self._git.stream("cat-file", "--batch", "--buffer", given="\n".join(plain).encode()) as output:
            for blob in plain:
                left, hashed = int(output.readline().split()[2]), hashlib.sha256()
                while piece := output.read(min(left, 1 << 20)):
                    hashed.update(piece)
                    left -= len(piece)
                output.read(1)
                self.known[blob] = [hashed.hexdigest(), blob]
