"""One receipt with its inclusion proof (C2SP tlog-proof).

The `extra` line carries the receipt, perhaps its arguments, and the policies and records that it rests on,
with proofs of their own.
"""

import re
from base64 import b64decode
from collections.abc import Callable
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import msgspec

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary.errors import InputError
from agentboundary.ledger.layout import (
    ANCHORS_FILE,
    ARGUMENTS,
    CHECKPOINT,
    FORMAT,
    MANIFEST,
    POLICIES,
    PROOF_HEADER,
    RECEIPTS,
    Manifest,
)
from agentboundary.ledger.ledger_tree import LedgerTree
from agentboundary.ledger.policy_files import parse_policy_file, policy_hash, policy_list
from agentboundary.ledger.proof_anchors import anchors_for_proof
from agentboundary.ledger.reader import Excerpt, LedgerReader
from agentboundary.ledger.record_file import RecordFile
from agentboundary.ledger.records import KEY_CHANGE, UPGRADE, Record, is_record, record_path
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import DECODE_ERRORS, parse_arguments
from agentboundary.text import printable
from agentboundary.tlog.merkle import HASH_BYTES, InclusionProof, MerkleTree
from agentboundary.tlog.notes import base64, normalize_pasted

_MAX_PROOF_BYTES = 4 * MAX_RECORD_BYTES
_MOST_RECORDS_TO_COUNT = 128
_PROOF = (
    rf"(?s){re.escape(PROOF_HEADER)}\nextra (\S+)\nindex (0|[1-9][0-9]{{0,18}})\n((?:\S+\n){{0,64}})\n(.+)"
)


class _Policy(msgspec.Struct):
    file: str
    index: int
    proof: list[bytes]


class _Record(msgspec.Struct):
    index: Annotated[int, msgspec.Meta(ge=0)]
    receipt: Any
    proof: list[bytes]
    content: Any = None


class _Extra(msgspec.Struct):
    receipt: Any
    format: Any = 1
    origin: Any = None
    key: Any = None
    key_changes: Any = []
    arguments: Any = msgspec.UNSET
    policy: _Policy | None = None
    policies: list[str] = []
    records: list[_Record] = []
    anchors: list[Any] = []


class _Leaf(msgspec.Struct, gc=False):
    receipt_id: str
    receipt_hash: str


def make_proof(ledger: LedgerReader, receipt_id: str, *, with_arguments: bool = False) -> str:
    """The proof's text. Of the other receipts it reveals their number, and the id and hash of the one before."""
    altered = InputError(
        f"{ledger.name} does not match its checkpoint; examine it with `agentboundary verify`"
    )
    if ledger.excerpt or not ledger.manifest or ledger.signed_note is None:
        raise InputError(f"{ledger.name}: a proof needs a whole ledger, with its checkpoint and ledger.json")
    if not (checkpoint := ledger.checkpoint):
        raise altered
    wanted, decode = receipt_id.lower(), msgspec.json.Decoder(_Leaf).decode
    leaves, index, receipt = bytearray(), 0, None
    try:
        for line in islice(ledger.lines(), checkpoint.size):
            leaf = decode(line.data)
            leaves += bytes.fromhex(leaf.receipt_hash)
            if receipt is None and leaf.receipt_id.lower() == wanted:
                index, receipt = line.index, ledger.parse(line.data, line.number)
    except (ValueError, *DECODE_ERRORS):
        raise altered from None
    if receipt is None:
        raise InputError(f"{ledger.name}: no signed receipt has the id {printable(receipt_id, 60)}")
    view = memoryview(leaves)

    @cache
    def subtree(start: int, end: int) -> MerkleTree:
        return MerkleTree().add_packed(view[start * HASH_BYTES : end * HASH_BYTES])

    def prove(at: int, stated: Receipt) -> InclusionProof | None:
        proof = InclusionProof.build(at, checkpoint.size, subtree) if at < checkpoint.size else None
        leaf = bytes.fromhex(stated["receipt_hash"])
        return proof if proof and proof.holds(leaf, checkpoint.size, checkpoint.root) else None

    if not (inclusion := prove(index, receipt)):
        raise altered
    if ledger.holds_records and is_record(receipt):
        raise InputError(f"{ledger.name}: {wanted} is one of the ledger's own records, and no action")
    extra = {**ledger.manifest.members(), "format": FORMAT, "receipt": receipt}
    if checkpoint.format == 1 or not ledger.holds_records:
        files = list(ledger.policy_files.values())[: checkpoint.policy_count]
        extra |= {"format": 1} | _policy_part(files, receipt["policy"])
    else:
        extra |= _records_part(ledger, index, receipt, prove)
    if ledger.anchors_file:
        extra["anchors"] = msgspec.to_builtins(anchors_for_proof(ledger, LedgerTree(ledger), index))
    if with_arguments:
        extra |= _arguments_part(ledger, wanted)
    lines = [PROOF_HEADER, f"extra {base64(canonical_json(extra))}", f"index {index}"]
    return "\n".join([*lines, *map(base64, inclusion.hashes), "", ledger.signed_note.decode()])


def open_proof(path: Path) -> LedgerReader:
    """Reads a proof as a ledger that holds one receipt."""
    if path.stat().st_size > _MAX_PROOF_BYTES:
        raise InputError(f"{path}: a proof may take at most {_MAX_PROOF_BYTES // 2**20} MB")
    try:
        if not (match := re.fullmatch(_PROOF, normalize_pasted(path.read_bytes()).decode())):
            raise ValueError("it needs an extra line, an index line, hashes, a blank line and a checkpoint")
        extra = msgspec.convert(parse_arguments(b64decode(match[1], validate=True)), _Extra)
        inclusion = InclusionProof(
            int(match[2]), [b64decode(line, validate=True) for line in match[3].split()]
        )
        record = {"receipt_id": extra.receipt["receipt_id"], "arguments": extra.arguments}
    except (ValueError, TypeError, KeyError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: not a proof of a receipt, or a damaged one: {error}") from None
    contents = {
        RECEIPTS: canonical_json(extra.receipt) + b"\n",
        CHECKPOINT: match[4].encode(),
        MANIFEST: Manifest(extra.origin, extra.key, extra.format, extra.key_changes).encode(),
    }
    if extra.arguments is not msgspec.UNSET:
        contents[ARGUMENTS] = canonical_json(record) + b"\n"
    if extra.anchors:
        contents[ANCHORS_FILE] = b"".join(canonical_json(anchor) + b"\n" for anchor in extra.anchors)
    if policy := extra.policy:
        contents[f"{POLICIES}/policy.json"] = policy.file.encode()
    for number, text in enumerate(extra.policies, 1):
        contents[f"{POLICIES}/{number}-policy.json"] = text.encode()
    for one in extra.records:
        contents[record_path(one.index)] = Record(one.index, one.receipt, one.content).encode()
    files = {name: RecordFile.holding(str(path), data) for name, data in contents.items()}
    records = {one.index: InclusionProof(one.index, one.proof) for one in extra.records}
    excerpt = Excerpt(inclusion, InclusionProof(policy.index, policy.proof) if policy else None, records)
    return LedgerReader(str(path), files, excerpt)


def _records_part(
    ledger: LedgerReader, index: int, receipt: Receipt, prove: Callable[[int, Receipt], InclusionProof | None]
) -> dict[str, Any]:
    """The records that a receipt rests on, with their policies. Others come without content, to be counted."""
    files = {policy_hash(data): data for data in ledger.policy_files.values()}
    named = next((digest for digest, data in files.items() if _is_named(data, receipt["policy"])), None)
    routes: set[tuple[str, ...]] = set()
    shown: list[dict[str, Any]] = []
    for record in reversed(ledger.records):
        route = _policies_tried(record, index, receipt, named)
        is_needed = record.kind == KEY_CHANGE or (
            route is not None and (route not in routes or record.kind == UPGRADE)
        )
        if (is_needed or len(shown) < _MOST_RECORDS_TO_COUNT) and (
            proof := prove(record.leaf_index, record.receipt)
        ):
            routes |= set() if route is None else {route}
            members = {
                "index": record.leaf_index,
                "receipt": record.receipt,
                "proof": list(map(base64, proof.hashes)),
            }
            shown.append(members | ({"content": record.content} if is_needed else {}))
    tried = {digest for route in routes for digest in route}
    return {
        "records": shown[::-1],
        "policies": [data.decode() for digest, data in files.items() if digest in tried],
    }


def _policies_tried(
    record: Record, index: int, receipt: Receipt, named: str | None
) -> tuple[str, ...] | None:
    """The hashes of a record's policies up to the named one, or None if it cannot account for the receipt."""
    if not (listed := policy_list(record)):
        return None
    if record.kind == UPGRADE:
        is_older = index < record.leaf_index or receipt["receipt_id"] in listed.open
        return tuple(digest for digest in listed.policies if digest == named) if is_older else None
    if record.leaf_index > index:
        return None
    if named in listed.policies:
        return tuple(listed.policies[: listed.policies.index(named) + 1])
    return tuple(listed.policies) if receipt["policy"]["name"] == "implicit.deny" else None


def _is_named(policy_file: bytes, named: dict[str, str]) -> bool:
    entry = parse_policy_file(policy_file) or {}
    return (entry.get("name"), entry.get("version")) == (named["name"], named["version"])


def _policy_part(files: list[bytes], named: dict[str, str]) -> dict[str, Any]:
    """The named policy as a proof of format 1 holds it."""
    for index, data in enumerate(files):
        if _is_named(data, named):
            proof = InclusionProof.build(index, len(files), lambda a, b: MerkleTree().add(files[a:b]))
            return {
                "policy": {"file": data.decode(), "index": index, "proof": list(map(base64, proof.hashes))}
            }
    return {}


def _arguments_part(ledger: LedgerReader, receipt_id: str) -> dict[str, Any]:
    for found, arguments in ledger.arguments(containing=receipt_id.encode()):
        if found == receipt_id:
            return {"arguments": arguments}
    raise InputError(f"the arguments of {receipt_id} are not in the ledger; leave out --arguments")
