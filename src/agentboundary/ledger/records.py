"""What a ledger records about itself: a receipt of one fixed shape, and the content whose hash it holds."""

import os
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from agentboundary._io.files import is_regular
from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.text import with_unix_line_ends
from agentboundary.errors import InputError
from agentboundary.ledger.layout import RECORDS
from agentboundary.ledger.record_file import RecordFile
from agentboundary.receipt.builder import Receipt, draft_receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.hashes import compute_arguments_hash, compute_receipt_hash
from agentboundary.receipt.ids import new_receipt_id
from agentboundary.receipt.parsing import InvalidJson, parse_arguments
from agentboundary.receipt.schema import RECEIPT_SCHEMAS, V0_2, schema_validator
from agentboundary.receipt.times import format_time
from agentboundary.text import printable
from agentboundary.tlog.key_changes import KeyChange, parse_history

RECORDER = "agentboundary.ledger"
RESERVED_PREFIX = f"{RECORDER}."
RECORD_POLICY = {"name": RECORDER, "version": "2", "rule": "allow", "capabilities": [f"{RESERVED_PREFIX}*"]}
"""The policy that records name, for a verifier that takes them for actions. No ledger stores it."""

UPGRADE, POLICY_SET, KEY_CHANGE, ERASURE = "upgrade", "policies", "key", "erasure"
ARCHIVE, LATE_OUTCOME = "archive", "outcome"
KINDS = (UPGRADE, POLICY_SET, KEY_CHANGE, ERASURE, ARCHIVE, LATE_OUTCOME)

_RECORD_PATH = re.compile(rf"{RECORDS}/(0|[1-9][0-9]{{0,18}})\.json")
_UNFINISHED_FILE = re.compile(r"\.[0-9]+\.json\.new")  # what a writer that was killed leaves
MAX_RECORDS_BYTES = 256 * 2**20


class Record(NamedTuple):
    """A record as its file states it. It counts only if its receipt is the leaf at `leaf_index`."""

    leaf_index: int
    receipt: Receipt
    content: dict[str, Any] | None
    """None only in a proof, which shows some records just to prove that they are no actions."""

    @property
    def kind(self) -> str:
        return kind_of(self.receipt)

    @property
    def leaf(self) -> bytes:
        return bytes.fromhex(self.receipt["receipt_hash"])

    def encode(self) -> bytes:
        return canonical_json({"receipt": self.receipt, "content": self.content}) + b"\n"


def draft_record(
    kind: str, content: Mapping[str, Any], origin: str, index: int, receipt_id: str = "", time: str = ""
) -> Receipt:
    """The unsealed receipt of a record at that place in that ledger."""
    return draft_receipt(
        receipt_id=receipt_id or new_receipt_id(),
        arguments_hash=compute_arguments_hash(content),
        **_fixed_members(kind, origin, str(index), time or format_time(datetime.now(UTC))),
    )


def is_record(receipt: Receipt) -> bool:
    """Whether a valid receipt has exactly a record's shape, which leaves no room to describe an action."""
    if receipt["policy"]["name"] != RECORDER or receipt["version"] != V0_2:
        return False
    target = receipt["target"]
    index = target.get("resource_id", "")
    fixed = _fixed_members(kind_of(receipt), target["system"], index, receipt["issued_at"])
    return (
        all(receipt[name] == value for name, value in fixed.items())
        and "approval" not in receipt
        and "provenance" not in receipt
        and re.fullmatch("[0-9]{1,19}", index) is not None
    )


def is_bare_record(receipt: Receipt) -> bool:
    """Whether a valid receipt outside any ledger is a record. Nothing there could explain an unknown kind."""
    return is_record(receipt) and kind_of(receipt) in KINDS


def is_record_at(receipt: Receipt, origin: str, index: int) -> bool:
    """Whether a valid receipt is a record that names that place in that ledger."""
    target = receipt["target"]
    return is_record(receipt) and (target["system"], target["resource_id"]) == (origin, str(index))


def kind_of(receipt: Receipt) -> str:
    capability: str = receipt["tool"]["capability"]
    return capability.removeprefix(RESERVED_PREFIX)


def recorded_changes(record: Record) -> list[KeyChange]:
    """The changes in a key record. Raises InputError if they are not a history."""
    if not (changes := parse_history((record.content or {}).get("changes"))):
        raise InputError("it holds no key change")
    return changes


def require_unreserved(capability: object) -> None:
    if isinstance(capability, str) and capability.startswith(RESERVED_PREFIX):
        raise InputError(
            f"an action cannot have the capability {printable(capability, 80)}: "
            f"names under {RESERVED_PREFIX} are kept for what a ledger records about itself"
        )


def record_path(index: int) -> str:
    return f"{RECORDS}/{index}.json"


def record_paths(paths: Iterable[str]) -> dict[int, str]:
    """Those of a ledger's relative paths that are record files, by index and in its order."""
    return dict(
        sorted((int(match[1]), match[0]) for match in filter(None, map(_RECORD_PATH.fullmatch, paths)))
    )


def record_files_in(ledger: Path) -> dict[str, RecordFile]:
    """The regular files under a local ledger's records/, by relative path."""
    folder = ledger / RECORDS
    listed = os.listdir(folder) if folder.is_dir() else ()
    names = [name for name in listed if not _UNFINISHED_FILE.fullmatch(name)]
    return {f"{RECORDS}/{name}": RecordFile.at(folder / name) for name in names if is_regular(folder / name)}


def read_records(files: Mapping[int, RecordFile]) -> dict[int, Record]:
    """The record in each of the files that holds a sound one."""
    if sum(min(file.size, MAX_RECORD_BYTES) for file in files.values()) > MAX_RECORDS_BYTES:
        first = next(iter(files.values()))
        raise InputError(f"{first.name}: the records take more than {MAX_RECORDS_BYTES >> 20} MB")
    found = (parse_record(index, file.read(MAX_RECORD_BYTES)) for index, file in files.items())
    try:
        return {record.leaf_index: record for record in found if record}
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error


def parse_record(index: int, data: bytes) -> Record | None:
    """The record in a file, or None unless its receipt has the right shape and both hashes are right."""
    try:
        members = parse_arguments(with_unix_line_ends(data))
        receipt, content = members["receipt"], members["content"]
    except (InvalidJson, TypeError, KeyError):
        return None
    is_sound = (
        len(members) == 2
        and schema_validator(RECEIPT_SCHEMAS[V0_2]).is_valid(receipt)
        and is_record(receipt)
        and compute_receipt_hash(receipt) == receipt["receipt_hash"]
        and isinstance(content, dict | None)
        and (content is None or compute_arguments_hash(content) == receipt["arguments_hash"])
    )
    return Record(index, receipt, content) if is_sound else None


def _fixed_members(kind: str, origin: str, index: str, time: str) -> dict[str, Any]:
    return {
        "issued_at": time,
        "actor": {"type": "system", "id": RECORDER},
        "agent": {"framework": RECORDER, "framework_version": "2", "model": "none"},
        "tool": {"name": RECORDER, "capability": RESERVED_PREFIX + kind},
        "target": {"system": origin, "environment": "prod", "resource_id": index},
        "policy": {"name": RECORDER, "version": "2", "decision": "allow"},
        "execution": {"status": "success", "completed_at": time},
    }
