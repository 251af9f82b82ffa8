"""The request by which a log asks a witness to cosign (C2SP tlog-witness)."""

import re
from base64 import b64decode
from hashlib import sha256
from typing import NamedTuple, Self

from agentboundary.errors import InputError
from agentboundary.tlog.notes import base64

ADD_CHECKPOINT = "/add-checkpoint"
ADD_KEY_CHANGE = "/add-key-change"
"""Our addition to the protocol (docs/spec/keys.md)."""
SIZE_TYPE = "text/x.tlog.size"

_REQUEST = re.compile(rb"old (0|[1-9][0-9]{0,19})\n((?:[A-Za-z0-9+/]{43}=\n){0,63})\n(.+)", re.DOTALL)


class AddCheckpoint(NamedTuple):
    """A signed checkpoint, with the proof that it extends the one that the witness saw last."""

    old_size: int
    proof: list[bytes]
    note: bytes

    @classmethod
    def parse(cls, body: bytes) -> Self:
        if not (match := _REQUEST.fullmatch(body)):
            raise InputError("it needs an old size, at most 63 hashes, a blank line and a checkpoint")
        return cls(int(match[1]), list(map(b64decode, match[2].split())), match[3])

    def encode(self) -> bytes:
        return "\n".join([f"old {self.old_size}", *map(base64, self.proof), "", ""]).encode() + self.note


def origin_hash(origin: str) -> str:
    """How a witness's addresses and files name a log."""
    return sha256(origin.encode()).hexdigest()
