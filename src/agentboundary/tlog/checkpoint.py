"""The text that a log signs about its state (C2SP tlog-checkpoint)."""

import re
from base64 import b64decode
from typing import NamedTuple, Self

from agentboundary.errors import InputError
from agentboundary.tlog.merkle import MerkleTree
from agentboundary.tlog.notes import Note, base64

_HASH = r"[A-Za-z0-9+/]{43}="
_COUNT = r"0|[1-9][0-9]{0,18}"
_CHECKPOINT = re.compile(rf"(.+)\n({_COUNT})\n({_HASH})\n((?:.+\n)*)")
_POLICIES = re.compile(rf"^policies ({_COUNT}) ({_HASH})$", re.MULTILINE)


class Checkpoint(NamedTuple):
    """A ledger's state: how many receipts and policies it has, and the Merkle root of each list."""

    origin: str
    size: int
    root: bytes
    policy_count: int = 0
    policy_root: bytes = MerkleTree().root

    @classmethod
    def of(cls, origin: str, receipts: MerkleTree, policies: MerkleTree) -> Self:
        return cls(origin, receipts.size, receipts.root, policies.size, policies.root)

    @classmethod
    def parse(cls, note: Note) -> Self:
        if not (match := _CHECKPOINT.fullmatch(note.text)):
            raise InputError("it does not start with an origin, a size and a root hash, each on a line")
        head = match[1], int(match[2]), b64decode(match[3])
        policies = _POLICIES.search(match[4])
        return cls(*head, int(policies[1]), b64decode(policies[2])) if policies else cls(*head)

    def text(self) -> str:
        policies = f"policies {self.policy_count} {base64(self.policy_root)}"
        return f"{self.origin}\n{self.size}\n{base64(self.root)}\n{policies}\n"
