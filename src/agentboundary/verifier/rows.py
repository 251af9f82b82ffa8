"""The short records that step 1 leaves for step 2. Each is sent to a partition by its `key`."""

from collections.abc import Iterable
from typing import Any
from zlib import crc32

import msgspec

from agentboundary.verifier.decisions import Claim
from agentboundary.verifier.findings import Place


class _Row(msgspec.Struct, array_like=True, gc=False):
    key: str


class ReceiptRow(_Row):
    """Keyed by the receipt's id."""

    receipt_hash: str
    place: Place
    successor: str | None = None
    """The start of the next line's hash, if that line links to this one."""
    arguments_hash: str | None = None
    """Set for a valid receipt when there are arguments to compare it with."""
    claim: Claim | None = None
    origin: int = 0
    needs_arguments: bool = False
    """Whether the evidence is incomplete without its arguments."""
    deferred: tuple[str, str | None] | None = None
    """Set if the ledger's recorded sets are to judge the claim: what they need beside it."""


class LinkRow(_Row):
    """A link that does not lead to the line before, keyed by the id that it names."""

    prior_hash: str
    place: Place
    receipt_id: str
    successor: str


class ApprovalRow(_Row):
    """An approval on which an action ran, keyed by a hash of who gave it, when and with what context."""

    place: Place
    receipt_id: str


class ArgumentsRow(_Row):
    """Keyed by the receipt's id."""

    arguments_hash: str
    place: Place
    canonical: bytes | None
    """Kept only if a policy may need it."""
    is_plain: bool = False
    """Whether step 1 found that the fast parser reads it exactly."""
    openings: bytes | None = None
    """Their JSON, if anything on the line may be sealed."""


class Rows(msgspec.Struct, array_like=True):
    receipts: list[ReceiptRow] = []
    links: list[LinkRow] = []
    approvals: list[ApprovalRow] = []
    arguments: list[ArgumentsRow] = []

    def to_shards(self, partitions: int) -> list[bytes]:
        """Encodes the rows as one shard for each partition."""
        tables = [_partition(table, partitions) for table in msgspec.structs.astuple(self)]
        return [msgspec.msgpack.encode(shard) for shard in zip(*tables, strict=True)]

    @classmethod
    def from_shards(cls, shards: Iterable[bytes]) -> "Rows":
        rows = cls()
        for more in map(msgspec.msgpack.Decoder(cls).decode, shards):
            rows.receipts += more.receipts
            rows.links += more.links
            rows.approvals += more.approvals
            rows.arguments += more.arguments
        return rows


def _partition(table: list[Any], partitions: int) -> list[list[Any]]:
    if partitions == 1:
        return [table]
    shards: list[list[Any]] = [[] for _ in range(partitions)]
    for row in table:
        shards[crc32(row.key.encode()) % partitions].append(row)
    return shards
