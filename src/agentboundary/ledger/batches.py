"""Groups entries into batches, and turns a batch into the bytes of one write. Nothing here touches the disk."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from msgspec.structs import replace

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary.errors import InputError
from agentboundary.ledger.entries import Entry, arguments_line
from agentboundary.ledger.journal import Head
from agentboundary.receipt.builder import seal_receipt
from agentboundary.receipt.schema import V0_2
from agentboundary.tlog.merkle import MerkleTree

BATCH_ENTRIES, BATCH_BYTES = 1024, 8 * 2**20
MAX_ARGUMENTS_BYTES = MAX_RECORD_BYTES - 1024

# Hashing this many lines at a time releases the GIL often enough for a thread that writes meanwhile.
_LINES_PER_HASH = 64


class SealedBatch(NamedTuple):
    """The lines that one write adds to receipts.jsonl and arguments.jsonl, and the head after it."""

    head: Head
    receipts: bytes
    receipts_hash: bytes
    arguments: bytes
    ids: list[str]
    capabilities: set[str]
    tile_roots: list[bytes]


def batches(entries: Iterable[Entry], most: int = BATCH_ENTRIES) -> Iterator[list[Entry]]:
    """Groups the entries by `most`, or by fewer where their arguments are long."""
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.arguments or b"")
        if len(batch) == most or size > BATCH_BYTES:
            check_size(entry)
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def check_size(entry: Entry) -> None:
    if len(entry.arguments or b"") + len(entry.openings or b"") > MAX_ARGUMENTS_BYTES:
        raise InputError(f"the arguments of one action must be under {MAX_RECORD_BYTES // 2**20} MB as JSON")


def seal_batch(before: Head, entries: Sequence[Entry]) -> SealedBatch:
    """Seals the drafts as the receipts that follow that head."""
    prior: Mapping[str, Any] | None = before.last_link
    blocks, arguments, ids, hashes, capabilities, digest = [], [], [], [], set(), sha256()
    for start in range(0, len(entries), _LINES_PER_HASH):
        lines = []
        for draft, canonical, openings, _ in entries[start : start + _LINES_PER_HASH]:
            if draft["version"] != V0_2:
                raise InputError(f"a ledger holds {V0_2} receipts, not {draft['version']}")
            lines.append(line := seal_receipt(draft, prior))
            if len(line) >= MAX_RECORD_BYTES:
                raise InputError(f"a receipt may take at most {MAX_RECORD_BYTES // 2**20} MB")
            ids.append(receipt_id := draft["receipt_id"])
            hashes.append(draft["receipt_hash"])
            capabilities.add(draft["tool"]["capability"])
            if canonical is not None:
                arguments.append(arguments_line(receipt_id, canonical, openings))
            prior = draft
        blocks.append(block := b"\n".join([*lines, b""]))
        digest.update(block)
    receipts, tree = b"".join(blocks), MerkleTree(before.peaks).add_packed(bytes.fromhex("".join(hashes)))
    head = replace(
        before,
        peaks=tree.peaks,
        receipts_bytes=before.receipts_bytes + len(receipts),
        last_link={"receipt_id": ids[-1], "receipt_hash": hashes[-1]},
        last_line_bytes=len(line) + 1,
        last_line_hash=sha256(line + b"\n").digest(),
    )
    return SealedBatch(
        head, receipts, digest.digest(), b"".join(arguments), ids, capabilities, tree.tile_roots
    )


def seal_ahead(before: Head, entries: Sequence[Entry]) -> Generator[SealedBatch, None, None]:
    """Seals one batch after another on a second thread, so that the caller can write each meanwhile."""
    from concurrent.futures import ThreadPoolExecutor  # slow to import, and only a bulk write needs it

    starts = range(0, len(entries), BATCH_ENTRIES)

    def in_order(head: Head) -> Iterator[SealedBatch]:
        for start in starts:
            yield (batch := seal_batch(head, entries[start : start + BATCH_ENTRIES]))
            head = batch.head

    thread = ThreadPoolExecutor(1, "agentboundary sealing")
    try:
        try:
            sealed = thread.map(next, [in_order(before)] * len(starts))
        except RuntimeError:  # the interpreter is shutting down, or allows no more threads
            thread.shutdown(cancel_futures=True)
            sealed = in_order(before)
        yield from sealed
    finally:
        thread.shutdown(cancel_futures=True)
