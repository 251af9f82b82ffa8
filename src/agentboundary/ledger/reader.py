"""The one reader of ledgers. It checks no hash and no signature; that is the verifier's work."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple, Self

import msgspec

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.text import with_unix_line_ends
from agentboundary.errors import InputError
from agentboundary.ledger.erasure_records import wholly_erased
from agentboundary.ledger.layout import (
    ANCHORS_FILE,
    ARGUMENTS,
    CHECKPOINT,
    JOURNAL,
    MANIFEST,
    OPEN_ACTIONS,
    OWN_FILES,
    RECEIPTS,
    parse_manifest,
)
from agentboundary.ledger.policy_files import parse_policy_file, policy_hash, policy_list, read_policy_files
from agentboundary.ledger.ranges import read_range
from agentboundary.ledger.record_file import Cursor, Line, RecordFile
from agentboundary.ledger.records import (
    KEY_CHANGE,
    RESERVED_PREFIX,
    Record,
    is_record,
    read_records,
    record_paths,
    recorded_changes,
)
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.parsing import (
    DECODE_ERRORS,
    InvalidJson,
    decode_leniently,
    parse_arguments,
    parse_json,
)
from agentboundary.receipt.schema import RECEIPT_SCHEMAS, V0_2, schema_validator, validate_receipt
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.key_changes import KeyChange, parse_history
from agentboundary.tlog.merkle import ConsistencyProof, InclusionProof
from agentboundary.tlog.notes import MAX_NOTE_BYTES, Note, normalize_pasted


class Excerpt(NamedTuple):
    """The proofs that tie one receipt, and what it rests on, to a checkpoint."""

    receipt: InclusionProof
    policy: InclusionProof | None
    """In format 1."""
    records: Mapping[int, InclusionProof]
    growth: ConsistencyProof | None = None
    """Set for a consistency proof. It holds no receipt, and `receipt` then proves nothing."""


class OpenAction(msgspec.Struct, frozen=True):
    """An action that has an intent in the journal and no receipt yet."""

    receipt_id: str
    capability: str
    since: str
    is_orphaned: bool
    """Whether its writer has died."""


class LedgerReader:
    """A fixed view of a ledger folder, an exported archive or a proof."""

    def __init__(self, name: str, files: Mapping[str, RecordFile], excerpt: Excerpt | None = None) -> None:
        """`files` holds the ledger's files by their paths within it."""
        checkpoint, manifest = (
            files[small].read(MAX_NOTE_BYTES + 1) if small in files else None
            for small in (CHECKPOINT, MANIFEST)
        )
        self.name = name
        self.excerpt = excerpt
        self.receipt_file = files.get(RECEIPTS) or RecordFile.holding(self.name_of(RECEIPTS), b"")
        self.arguments_file = files.get(ARGUMENTS)
        self.has_arguments = bool(self.arguments_file and self.arguments_file.size)
        self.anchors_file = files.get(ANCHORS_FILE)
        self.range = read_range(files, self.receipt_file)
        self.policy_files = read_policy_files(files)
        records = record_paths(files)
        self.record_files = {index: files[path] for index, path in records.items()}
        self.signed_note = checkpoint
        if checkpoint and len(checkpoint) <= MAX_NOTE_BYTES:
            self.signed_note = normalize_pasted(checkpoint)
        self.manifest = parse_manifest(manifest, name)
        listed = _listed_open_actions(files[OPEN_ACTIONS]) if OPEN_ACTIONS in files else []
        self.open_actions = None if JOURNAL in files else listed
        """Unsigned, so a hint that must never improve a verdict. None if they cannot be read."""
        own = {*OWN_FILES, *self.policy_files, *records.values()}
        self.other_files = [file for path, file in files.items() if path not in own]
        self.resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.resources.close()

    def name_of(self, member: str) -> str:
        """How messages name one of the ledger's files."""
        return self.name if self.excerpt else os.path.join(self.name, member)

    @cached_property
    def checkpoint(self) -> Checkpoint | None:
        """What the checkpoint states, whoever signed it. None if it is missing or unreadable."""
        with suppress(InputError):
            return Checkpoint.parse(Note.parse(self.signed_note or b""))
        return None

    @property
    def is_cosigned(self) -> bool:
        """Whether the checkpoint has more signatures than the log's own."""
        return (self.signed_note or b"").rpartition(b"\n\n")[2].count(b"\n") > 1

    @cached_property
    def holds_records(self) -> bool:
        """Whether it is of format 2. The manifest is unsigned, so it cannot hide records that are there."""
        if self.manifest and self.manifest.format > 1:
            return True
        if self.checkpoint and (self.checkpoint.format == 1 or not self.manifest):
            return self.checkpoint.format > 1
        return bool(self.record_files)

    @property
    def promises_arguments(self) -> bool:
        """Whether each action's arguments should be here. From format 2 on, an emptied file withholds nothing."""
        return self.has_arguments or (self.arguments_file is not None and self.holds_records)

    @cached_property
    def records(self) -> list[Record]:
        """The records that the files state, in order. One that a crash left is not the leaf at its index."""
        return list(read_records(self.record_files).values()) if self.holds_records else []

    @cached_property
    def key_changes(self) -> list[KeyChange]:
        """The key changes in the manifest and the record files, without any damaged list of them."""
        changes: list[KeyChange] = []
        with suppress(InputError):
            changes += parse_history(self.manifest.key_changes if self.manifest else ())
        for record in self.records:
            if record.kind == KEY_CHANGE:
                with suppress(InputError):
                    changes += recorded_changes(record)
        return list(dict.fromkeys(changes))

    @property
    def policies(self) -> list[dict[str, Any]]:
        """The stored policies, without any that neither the checkpoint counts nor a record names."""
        count = self.checkpoint.policy_count if self.checkpoint else len(self.policy_files)
        named = {digest for listed in map(policy_list, self.records) if listed for digest in listed.policies}
        files = enumerate(self.policy_files.values())
        signed = (data for number, data in files if number < count or policy_hash(data) in named)
        return list(filter(None, map(parse_policy_file, signed)))

    def lines(self, start: Cursor = Cursor()) -> Iterator[Line]:  # noqa: B008 (it is immutable)
        """The text of all receipts, records' too, each with its index, which is its leaf's in the Merkle tree."""
        return self.receipt_file.lines(start if start.offset else Cursor(self.range.start))

    def receipts(self, containing: bytes = b"", *, with_records: bool = False) -> Iterator[Receipt]:
        """The actions' receipts in order. Lines that lack those bytes are passed over without being parsed."""
        lines = (line for line in self.lines() if containing in line.data)
        return self._wanted((self.parse(line.data, line.number) for line in lines), with_records)

    def is_record_line(self, line: Line) -> bool:
        """Whether a line is a record's, found without parsing most of those that are not."""
        if not self.holds_records or RESERVED_PREFIX.encode() not in line.data:
            return False
        return bool((receipt := self.parse(line.data, line.number)) and is_record(receipt))

    def _wanted(self, receipts: Iterable[Receipt | None], with_records: bool) -> Iterator[Receipt]:
        whole = filter(None, receipts)
        return whole if with_records or not self.holds_records else filterfalse(is_record, whole)

    def with_arguments(self) -> Iterator[tuple[Receipt, Any]]:
        """Each receipt with its arguments, or with None where they are not stored."""
        stored, passed = self.arguments(), dict[str, Any]()
        erased = wholly_erased(self.records)
        for receipt in self.receipts():
            wanted = receipt["receipt_id"].lower()
            while wanted not in passed and wanted not in erased and (record := next(stored, None)):
                passed.update([record])
            yield receipt, passed.pop(wanted, None)

    def arguments(self, containing: bytes = b"", start: Cursor | None = None) -> Iterator[tuple[str, Any]]:
        """The stored arguments with their receipts' ids, from lines that hold those bytes in any case."""
        return ((line["receipt_id"], line["arguments"]) for line in self.argument_lines(containing, start))

    def argument_lines(
        self, containing: bytes = b"", start: Cursor | None = None
    ) -> Iterator[dict[str, Any]]:
        """Like `arguments`, with each line's other members."""
        for line in self.arguments_file.lines(start or Cursor()) if self.arguments_file else ():
            if not containing or containing in line.data.lower():
                try:
                    record = parse_arguments(line.data)
                    yield record | {
                        "receipt_id": str(record["receipt_id"]).lower(),
                        "arguments": record["arguments"],
                    }
                except (InvalidJson, TypeError, KeyError):
                    place = f"{self.name_of(ARGUMENTS)}:{line.number}"
                    raise InputError(f"{place}: not a JSON object with receipt_id and arguments") from None

    def parse(self, data: bytes, number: int) -> Receipt | None:
        """The receipt on that line, or None if it is a torn last line."""
        with suppress(*DECODE_ERRORS):
            receipt: Receipt = decode_leniently(data)
            if schema_validator(RECEIPT_SCHEMAS[V0_2]).is_valid(receipt):
                return receipt
        try:
            strict: Receipt = parse_json(data)
        except InvalidJson as error:
            if not data.endswith(b"\n") and len(data) <= MAX_RECORD_BYTES:
                return None
            raise InputError(f"{self.receipt_file.name}:{number}: not JSON: {error}") from None
        if problems := validate_receipt(strict):
            raise InputError(f"{self.receipt_file.name}:{number}: not a receipt: {problems[0]}")
        return strict


def _listed_open_actions(file: RecordFile) -> list[OpenAction] | None:
    with suppress(*DECODE_ERRORS):
        return msgspec.json.decode(
            with_unix_line_ends(file.read(MAX_RECORD_BYTES)), type=list[OpenAction] | None
        )
    return None
