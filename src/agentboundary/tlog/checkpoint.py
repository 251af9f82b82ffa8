"""The text that a log signs about its state (C2SP tlog-checkpoint)."""

import re
from base64 import b64decode
from typing import NamedTuple, Self

from agentboundary.errors import InputError
from agentboundary.tlog.merkle import MerkleTree
from agentboundary.tlog.notes import Note, VerifierKey, base64

_HASH = r"[A-Za-z0-9+/]{43}="
_COUNT = r"0|[1-9][0-9]{0,18}"
_CHECKPOINT = re.compile(rf"(.+)\n({_COUNT})\n({_HASH})\n((?:.+\n)*)")
_POLICIES = re.compile(rf"^policies ({_COUNT}) ({_HASH})$", re.MULTILINE)


class Checkpoint(NamedTuple):
    """A ledger's state: the size and root of its Merkle tree. In format 1, those of its policies' tree too."""

    origin: str
    size: int
    root: bytes
    policy_count: int = 0
    policy_root: bytes = MerkleTree().root
    format: int = 2
    """1 if it has the line about policies."""

    @classmethod
    def of(cls, origin: str, receipts: MerkleTree, policies: MerkleTree | None = None) -> Self:
        if policies is None:
            return cls(origin, receipts.size, receipts.root)
        return cls(origin, receipts.size, receipts.root, policies.size, policies.root, 1)

    @classmethod
    def parse(cls, note: Note) -> Self:
        if not (match := _CHECKPOINT.fullmatch(note.text)):
            raise InputError("it does not start with an origin, a size and a root hash, each on a line")
        if int(match[2]) >= 2**63:
            raise InputError("its size is 2^63 or more, which no ledger reaches")
        head = match[1], int(match[2]), b64decode(match[3])
        policies = _POLICIES.search(match[4])
        return cls(*head, int(policies[1]), b64decode(policies[2]), 1) if policies else cls(*head)

    def text(self) -> str:
        policies = f"policies {self.policy_count} {base64(self.policy_root)}\n" if self.format == 1 else ""
        return f"{self.origin}\n{self.size}\n{base64(self.root)}\n{policies}"


def names_log_key(note: Note, key: VerifierKey) -> bool:
    """Whether a checkpoint's signature claims to be by this key, under its own name or the origin's."""
    return bool(_named_forms(note, key))


def is_signed_by_log_key(note: Note, key: VerifierKey) -> bool:
    """Whether this key signed a checkpoint, under its own name or the origin's."""
    forms = _named_forms(note, key)
    return bool(forms) and all(map(note.is_signed_by, forms))


def _named_forms(note: Note, key: VerifierKey) -> list[VerifierKey]:
    return [form for form in {key, key._replace(name=note.text.partition("\n")[0])} if note.names(form)]
