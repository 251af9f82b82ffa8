"""One receipt with its inclusion proof (C2SP tlog-proof), or a consistency proof in a like form.

The `extra` line carries the receipt, perhaps its arguments, and the policies and records that it rests on,
with proofs of their own.
"""

import re
from base64 import b64decode
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

import msgspec

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.storage import Storage
from agentboundary.errors import InputError
from agentboundary.ledger.entries import withheld
from agentboundary.ledger.erasure_records import parse_erasure
from agentboundary.ledger.layout import (
    ANCHORS_FILE,
    ARGUMENTS,
    CHECKPOINT,
    CONSISTENCY_HEADER,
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
from agentboundary.ledger.record_file import Cursor, Line, RecordFile
from agentboundary.ledger.records import KEY_CHANGE, UPGRADE, Record, is_record, record_path
from agentboundary.ledger.segments import open_segment, segment_name
from agentboundary.ledger.tiles import read_id
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.text import printable
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.merkle import ConsistencyProof, InclusionProof, MerkleTree
from agentboundary.tlog.notes import base64, normalize_pasted

_MAX_PROOF_BYTES = 4 * MAX_RECORD_BYTES
_MOST_RECORDS_TO_COUNT = 128
_PROOF = (
    rf"(?s)(?:{re.escape(PROOF_HEADER)}(?=\n\S+ \S+\nindex)|{CONSISTENCY_HEADER}(?=\n\S+ \S+\nold))"
    r"\nextra (\S+)\n(?:index|old) (0|[1-9][0-9]{0,18})\n((?:\S+\n){0,64})\n(.+)"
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
    receipt: Any = None
    format: Any = 1
    origin: Any = None
    key: Any = None
    key_changes: Any = []
    arguments: Any = msgspec.UNSET
    openings: Any = msgspec.UNSET
    policy: _Policy | None = None
    policies: list[str] = []
    records: list[_Record] = []
    anchors: list[Any] = []


def make_proof(
    ledger: LedgerReader,
    receipt_id: str,
    *,
    with_arguments: bool = False,
    with_openings: bool = False,
    storage: Storage | None = None,
) -> str:
    """The proof's text. Of the other receipts it reveals their number, and the id and hash of the one before.

    `storage` holds the ledger's segments, and is read only for an archived receipt.
    """
    tree, wanted = _tree_of(ledger), receipt_id.lower()
    checkpoint = ledger.checkpoint
    assert checkpoint and ledger.manifest and ledger.signed_note
    source, line = _locate(ledger, tree, wanted, storage)
    index, receipt = line.index, source.parse(line.data, line.number)
    if not receipt or not (inclusion := tree.prove(index, bytes.fromhex(receipt["receipt_hash"]))):
        raise InputError(
            f"{source.name} does not match the checkpoint; examine it with `agentboundary verify`"
        )
    if ledger.holds_records and is_record(receipt):
        raise InputError(f"{ledger.name}: {wanted} is one of the ledger's own records, and no action")
    extra = {**ledger.manifest.members(), "format": FORMAT, "receipt": receipt}
    if checkpoint.format == 1 or not ledger.holds_records:
        files = list(ledger.policy_files.values())[: checkpoint.policy_count]
        extra |= {"format": 1} | _policy_part(files, receipt["policy"])
    else:
        extra |= _records_part(ledger, index, receipt, tree, with_erasures=with_arguments)
    if ledger.anchors_file:
        extra["anchors"] = msgspec.to_builtins(anchors_for_proof(ledger, tree, index))
    if with_arguments:
        stored = _arguments_part(source, wanted, tree.arguments_near(index) if source is ledger else Cursor())
        extra |= stored if with_openings else withheld(stored)
    lines = [PROOF_HEADER, f"extra {base64(canonical_json(extra))}", f"index {index}"]
    return "\n".join([*lines, *map(base64, inclusion.hashes), "", ledger.signed_note.decode()])


def make_consistency_proof(ledger: LedgerReader, earlier: Checkpoint) -> str:
    """The text of a proof that the ledger starts with what that checkpoint covers. It reveals no receipt."""
    tree = _tree_of(ledger)
    assert ledger.checkpoint and ledger.manifest and ledger.signed_note
    if earlier.origin != ledger.checkpoint.origin:
        raise InputError(
            f"{ledger.name}: that checkpoint is of another ledger, {printable(earlier.origin, 120)}"
        )
    root, proof = tree.root_and_consistency(min(earlier.size, ledger.checkpoint.size))
    if (proof.old_size, root) != (earlier.size, earlier.root):
        raise InputError(
            f"{ledger.name} does not start with what that checkpoint covers, so there is no proof"
        )
    extra = canonical_json({**ledger.manifest._asdict(), **_records_part(ledger, 0, None, tree)})
    lines = [CONSISTENCY_HEADER, f"extra {base64(extra)}", f"old {proof.old_size}"]
    return "\n".join([*lines, *map(base64, proof.hashes), "", ledger.signed_note.decode()])


def _tree_of(ledger: LedgerReader) -> LedgerTree:
    if ledger.excerpt or not ledger.manifest or ledger.signed_note is None:
        raise InputError(f"{ledger.name}: a proof needs a whole ledger, with its checkpoint and ledger.json")
    return LedgerTree(ledger)


def _locate(
    ledger: LedgerReader, tree: LedgerTree, receipt_id: str, storage: Storage | None
) -> tuple[LedgerReader, Line]:
    """The receipt's line, with the ledger or the segment that holds it."""
    if tree.archived_index(receipt_id) is None and (line := tree.find(receipt_id)):
        return ledger, line
    if (index := tree.archived_index(receipt_id)) is None:
        raise InputError(
            f"{ledger.name}: no signed receipt has the id {printable(receipt_id, 60)}. "
            "`agentboundary log --json` shows the ids"
        )
    assert ledger.checkpoint
    leaves = next(leaves for leaves in ledger.range.archived if index < leaves.end)
    name = segment_name(ledger.checkpoint.origin, leaves.start, leaves.end)
    if storage is None:
        raise InputError(f"{ledger.name}: that receipt was archived, in {name}. Say where with --archive")
    segment = open_segment(storage, name)
    line = next(islice(segment.lines(), index - leaves.start, None), None)
    if not line or (read_id(line.data) or "").lower() != receipt_id:
        raise InputError(
            f"{segment.name} does not match the checkpoint; examine it with `agentboundary verify`"
        )
    return segment, line


def open_proof(path: Path) -> LedgerReader:
    """Reads a proof as a ledger that holds one receipt, or none if it is a consistency proof."""
    if path.stat().st_size > _MAX_PROOF_BYTES:
        raise InputError(f"{path}: a proof may take at most {_MAX_PROOF_BYTES // 2**20} MB")
    try:
        if not (match := re.fullmatch(_PROOF, normalize_pasted(path.read_bytes()).decode())):
            raise ValueError("it needs an extra line, an index line, hashes, a blank line and a checkpoint")
        extra = msgspec.convert(parse_arguments(b64decode(match[1], validate=True)), _Extra)
        inclusion = InclusionProof(
            int(match[2]), [b64decode(line, validate=True) for line in match[3].split()]
        )
        growth = ConsistencyProof(*inclusion) if match[0].startswith(CONSISTENCY_HEADER) else None
        if growth and (extra.receipt is not None or extra.arguments is not msgspec.UNSET):
            raise ValueError("a consistency proof holds no receipt")
        record = None if growth else {"receipt_id": extra.receipt["receipt_id"], "arguments": extra.arguments}
    except (ValueError, TypeError, KeyError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: not a proof of a receipt, or a damaged one: {error}") from None
    contents = {
        RECEIPTS: b"" if growth else canonical_json(extra.receipt) + b"\n",
        CHECKPOINT: match[4].encode(),
        MANIFEST: Manifest(extra.origin, extra.key, extra.format, extra.key_changes).encode(),
    }
    if record and extra.arguments is not msgspec.UNSET:
        record |= {} if extra.openings is msgspec.UNSET else {"openings": extra.openings}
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
    excerpt = Excerpt(
        inclusion, InclusionProof(policy.index, policy.proof) if policy else None, records, growth
    )
    return LedgerReader(str(path), files, excerpt)


def _records_part(
    ledger: LedgerReader, index: int, receipt: Receipt | None, tree: LedgerTree, with_erasures: bool = False
) -> dict[str, Any]:
    """The records that a receipt rests on, with their policies. Others come without content, to be counted."""
    files = {policy_hash(data): data for data in ledger.policy_files.values()}
    policy = receipt["policy"] if receipt else None
    named = next((digest for digest, data in files.items() if policy and _is_named(data, policy)), None)
    routes: set[tuple[str, ...]] = set()
    shown: list[dict[str, Any]] = []
    for record in reversed(ledger.records):
        route = _policies_tried(record, index, receipt, named) if receipt else None
        is_needed = record.kind == KEY_CHANGE or (
            route is not None and (route not in routes or record.kind == UPGRADE)
        )
        if with_erasures and receipt and (erasure := parse_erasure(record)):
            is_needed = receipt["receipt_id"].lower() in erasure.receipts
        if (is_needed or len(shown) < _MOST_RECORDS_TO_COUNT) and (
            proof := tree.prove(record.leaf_index, record.leaf)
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


def _arguments_part(ledger: LedgerReader, receipt_id: str, near: Cursor) -> dict[str, Any]:
    starts = dict.fromkeys([near, Cursor()])
    for line in chain(*(ledger.argument_lines(receipt_id.encode(), start) for start in starts)):
        if line["receipt_id"] == receipt_id:
            return {name: line[name] for name in ("arguments", "openings") if name in line}
    raise InputError(f"the arguments of {receipt_id} are not in the ledger; leave out --arguments")
