"""Writes a very long ledger quickly, by filling in one template. It is a real one, and verifies."""

import random
from functools import partial
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from agentboundary._io.locks import LockedFolder
from agentboundary.ledger.batches import SealedBatch
from agentboundary.ledger.store import LedgerStore
from agentboundary.ledger.tiles import extend_tiles
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.builder import seal_receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.tlog.merkle import MerkleTree
from benchmarks.logs import POLICIES, draft_action

BYTES_EACH = 1000
_BATCH = 20_000


def write_long_ledger(path: Path, key_file: Path | None, count: int) -> list[str]:
    """Appends that many receipts with arguments. Their ids do not sort by time. Returns one id of each batch."""
    chance, samples = random.Random(count), []
    with Ledger(path, key_file=key_file) as ledger:
        ledger.add_policies(POLICIES)
        for start in range(0, count, _BATCH):
            texts = (chance.randbytes(15).hex() for _ in range(min(_BATCH, count - start)))
            ids = [f"{t[:8]}-{t[8:12]}-4{t[12:15]}-8{t[15:18]}-{t[18:]}" for t in texts]
            ledger.maintain(partial(_append, ids))
            samples.append(chance.choice(ids))
    return samples


def _append(ids: list[str], store: LedgerStore, folder: LockedFolder) -> None:
    before = store.journal.head
    prior_id, prior_hash = (before.last_link[name].encode() for name in ("receipt_id", "receipt_hash"))
    draft, arguments = draft_action(random.Random(1), 0, rich=False)
    line = seal_receipt(draft, before.last_link)
    for value in (prior_hash, prior_id, draft["receipt_hash"].encode(), draft["receipt_id"].encode()):
        line = line.replace(value, b"%b")
    body = b"".join(line.rsplit(b'"receipt_hash":"%b",', 1))
    lines, leaves = [], []
    for receipt_id in map(str.encode, ids):
        leaves.append(leaf := sha256(body % (prior_hash, prior_id, receipt_id)).digest())
        lines.append(line % (prior_hash, prior_id, own_hash := leaf.hex().encode(), receipt_id))
        prior_id, prior_hash = receipt_id, own_hash
    receipts, tree = b"\n".join([*lines, b""]), MerkleTree(before.peaks).add(leaves)
    head = replace(
        before,
        peaks=tree.peaks,
        receipts_bytes=before.receipts_bytes + len(receipts),
        last_link={"receipt_id": prior_id.decode(), "receipt_hash": prior_hash.decode()},
        last_line_bytes=len(lines[-1]) + 1,
        last_line_hash=sha256(lines[-1] + b"\n").digest(),
    )
    ending = f'","arguments":{canonical_json(arguments).decode()}}}\n'
    stored = "".join([f'{{"receipt_id":"{receipt_id}{ending}' for receipt_id in ids])
    batch = SealedBatch(
        head, receipts, sha256(receipts).digest(), stored.encode(), ids, set(), tree.tile_roots
    )
    store.commit(folder, batch, [])
    extend_tiles(folder, before.size, before.receipts_bytes, ids, tree.tile_roots)
