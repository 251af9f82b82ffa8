"""One receipt with its inclusion proof (C2SP tlog-proof).

The `extra` line carries the receipt, its policy with a proof of its own, and perhaps its arguments.
"""

import re
from base64 import b64decode
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary.errors import InputError
from agentboundary.ledger.layout import FORMAT, PROOF_HEADER
from agentboundary.ledger.merkle import HASH_BYTES, Tree, is_included, leaf_hash, sibling_ranges
from agentboundary.ledger.notes import Checkpoint, Note, base64, without_mail_damage
from agentboundary.ledger.policy_files import parse_policy_file
from agentboundary.ledger.reading import numbered_lines, parse_arguments_line, parse_receipt
from agentboundary.ledger.snapshot import Member, Snapshot
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import DECODE_ERRORS, parse_arguments
from agentboundary.text import printable

_MAX_PROOF_BYTES = 4 * MAX_RECORD_BYTES
_PROOF = re.compile(
    rf"{re.escape(PROOF_HEADER)}\nextra (\S+)\nindex (0|[1-9][0-9]{{0,18}})\n((?:\S+\n){{0,64}})\n(.+)",
    re.DOTALL,
)


class Inclusion(NamedTuple):
    """A leaf's place in a tree, and the hashes that lead from it to the root."""

    place: int
    hashes: list[bytes]

    def holds(self, leaf: bytes, size: int, root: bytes) -> bool:
        return is_included(leaf_hash(leaf), self.place, size, self.hashes, root)


class Proof(NamedTuple):
    receipt: Inclusion
    policy: Inclusion | None


class _Policy(msgspec.Struct):
    file: str
    index: int
    proof: list[bytes]


class _Extra(msgspec.Struct):
    receipt: Any
    arguments: Any = msgspec.UNSET
    policy: _Policy | None = None


class _Leaf(msgspec.Struct, gc=False):
    receipt_id: str
    receipt_hash: str


def make_proof(snapshot: Snapshot, receipt_id: str, *, with_arguments: bool = False) -> str:
    """Reveals nothing of the other receipts but their number and the id and hash of the one before."""
    altered = InputError(
        f"{snapshot.name} does not match its checkpoint; examine it with `agentboundary verify`"
    )
    if snapshot.proof or not snapshot.manifest or snapshot.checkpoint is None:
        raise InputError(
            f"{snapshot.name}: a proof needs a whole ledger, with its checkpoint and ledger.json"
        )
    try:
        checkpoint = Checkpoint.parse(Note.parse(snapshot.checkpoint))
        leaves, index, receipt = _scan(snapshot.receipts, checkpoint.size, receipt_id.lower())
    except (ValueError, *DECODE_ERRORS):
        raise altered from None
    if receipt is None:
        raise InputError(f"{snapshot.name}: no signed receipt has the id {printable(receipt_id, 60)}")
    view = memoryview(leaves)
    inclusion = _prove(
        index, checkpoint.size, lambda a, b: Tree().add_packed(view[a * HASH_BYTES : b * HASH_BYTES])
    )
    if not inclusion.holds(bytes.fromhex(receipt["receipt_hash"]), checkpoint.size, checkpoint.root):
        raise altered
    extra = {"format": FORMAT, **snapshot.manifest._asdict(), "receipt": receipt}
    extra |= _policy_part(list(snapshot.policy_files.values())[: checkpoint.policy_count], receipt["policy"])
    if with_arguments:
        extra |= _arguments_part(snapshot.arguments, receipt["receipt_id"])
    lines = [PROOF_HEADER, f"extra {base64(canonical_json(extra))}", f"index {index}"]
    return "\n".join([*lines, *map(base64, inclusion.hashes), "", snapshot.checkpoint.decode()])


def open_proof(path: Path) -> Snapshot:
    if path.stat().st_size > _MAX_PROOF_BYTES:
        raise InputError(f"{path}: a proof may take at most {_MAX_PROOF_BYTES // 2**20} MB")
    try:
        if not (match := _PROOF.fullmatch(without_mail_damage(path.read_bytes()).decode())):
            raise ValueError("it needs an extra line, an index line, hashes, a blank line and a checkpoint")
        data = b64decode(match[1], validate=True)
        extra = msgspec.convert(parse_arguments(data), _Extra)
        inclusion = Inclusion(int(match[2]), [b64decode(line, validate=True) for line in match[3].split()])
        record = {"receipt_id": extra.receipt["receipt_id"], "arguments": extra.arguments}
    except (ValueError, TypeError, KeyError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: not a proof of a receipt, or a damaged one: {error}") from None
    name, policy = str(path), extra.policy
    return Snapshot(
        name,
        Member.holding(name, canonical_json(extra.receipt) + b"\n"),
        None if extra.arguments is msgspec.UNSET else Member.holding(name, canonical_json(record) + b"\n"),
        {"policy": policy.file.encode()} if policy else {},
        match[4].encode(),
        data,
        Proof(inclusion, Inclusion(policy.index, policy.proof) if policy else None),
    )


def _scan(member: Member, size: int, wanted: str) -> tuple[bytearray, int, dict[str, Any] | None]:
    decode, leaves, index, receipt = msgspec.json.Decoder(_Leaf).decode, bytearray(), 0, None
    for place, (number, line) in zip(range(size), numbered_lines(member), strict=False):
        leaf = decode(line)
        leaves += bytes.fromhex(leaf.receipt_hash)
        if receipt is None and leaf.receipt_id.lower() == wanted:
            index, receipt = place, parse_receipt(member, number, line)
    return leaves, index, receipt


def _prove(index: int, size: int, subtree: Callable[[int, int], Tree]) -> Inclusion:
    return Inclusion(index, [subtree(start, end).root for start, end in sibling_ranges(index, size)])


def _policy_part(files: list[bytes], named: dict[str, str]) -> dict[str, Any]:
    for index, data in enumerate(files):
        entry = parse_policy_file(data) or {}
        if (entry.get("name"), entry.get("version")) == (named["name"], named["version"]):
            hashes = _prove(index, len(files), lambda start, end: Tree().add(files[start:end])).hashes
            return {"policy": {"file": data.decode(), "index": index, "proof": list(map(base64, hashes))}}
    return {}


def _arguments_part(member: Member | None, receipt_id: str) -> dict[str, Any]:
    wanted = receipt_id.lower()
    for number, line in numbered_lines(member) if member else ():
        if (
            member
            and wanted.encode() in line.lower()
            and (record := parse_arguments_line(member, number, line))[0] == wanted
        ):
            return {"arguments": record[1]}
    raise InputError(f"the arguments of {receipt_id} are not in the ledger; leave out --arguments")
