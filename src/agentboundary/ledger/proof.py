"""One receipt with its inclusion proof (C2SP tlog-proof).

The `extra` line carries the receipt, its policy with a proof of its own, and perhaps its arguments.
"""

import re
from base64 import b64decode
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary.errors import InputError
from agentboundary.ledger.layout import (
    ARGUMENTS,
    CHECKPOINT,
    FORMAT,
    MANIFEST,
    POLICIES,
    PROOF_HEADER,
    RECEIPTS,
)
from agentboundary.ledger.policy_files import parse_policy_file
from agentboundary.ledger.reader import Excerpt, LedgerReader
from agentboundary.ledger.record_file import RecordFile
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import DECODE_ERRORS, parse_arguments
from agentboundary.text import printable
from agentboundary.tlog.merkle import HASH_BYTES, InclusionProof, MerkleTree
from agentboundary.tlog.notes import base64, normalize_pasted

_MAX_PROOF_BYTES = 4 * MAX_RECORD_BYTES
_PROOF = (
    rf"(?s){re.escape(PROOF_HEADER)}\nextra (\S+)\nindex (0|[1-9][0-9]{{0,18}})\n((?:\S+\n){{0,64}})\n(.+)"
)


class _Policy(msgspec.Struct):
    file: str
    index: int
    proof: list[bytes]


class _Extra(msgspec.Struct):
    receipt: Any
    format: Any = FORMAT
    origin: Any = None
    key: Any = None
    arguments: Any = msgspec.UNSET
    policy: _Policy | None = None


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
    inclusion = InclusionProof.build(
        index, checkpoint.size, lambda a, b: MerkleTree().add_packed(view[a * HASH_BYTES : b * HASH_BYTES])
    )
    if not inclusion.holds(bytes.fromhex(receipt["receipt_hash"]), checkpoint.size, checkpoint.root):
        raise altered
    extra = {"format": FORMAT, **ledger.manifest._asdict(), "receipt": receipt}
    extra |= _policy_part(list(ledger.policy_files.values())[: checkpoint.policy_count], receipt["policy"])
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
        MANIFEST: canonical_json({"format": extra.format, "origin": extra.origin, "key": extra.key}),
    }
    if extra.arguments is not msgspec.UNSET:
        contents[ARGUMENTS] = canonical_json(record) + b"\n"
    if policy := extra.policy:
        contents[f"{POLICIES}/policy.json"] = policy.file.encode()
    files = {name: RecordFile.holding(str(path), data) for name, data in contents.items()}
    excerpt = Excerpt(inclusion, InclusionProof(policy.index, policy.proof) if policy else None)
    return LedgerReader(str(path), files, excerpt)


def _policy_part(files: list[bytes], named: dict[str, str]) -> dict[str, Any]:
    for index, data in enumerate(files):
        entry = parse_policy_file(data) or {}
        if (entry.get("name"), entry.get("version")) == (named["name"], named["version"]):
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
