"""The files under policies/: a numbered, append-only list. Records name them by hash; in format 1, the checkpoint."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from agentboundary._io.files import is_regular
from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.text import with_unix_line_ends
from agentboundary.errors import InputError
from agentboundary.ledger.layout import POLICIES
from agentboundary.ledger.record_file import RecordFile
from agentboundary.ledger.records import POLICY_SET, UPGRADE, Record
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.receipt.parsing import InvalidJson, parse_arguments

_POLICY_PATH = re.compile(rf"{POLICIES}/(?!\.)(?:([0-9]{{1,18}})-)?[^/]*\.json")
_MAX_POLICIES_BYTES = 256 * 2**20


class PolicyList(msgspec.Struct):
    """The content of a record that names policy files."""

    policies: list[str]
    open: list[str] = []
    """In an upgrade record, the ids of the actions that were under way."""


def policy_list(record: Record) -> PolicyList | None:
    """What a policy set or an upgrade holds. None for another record, and for content of the wrong form."""
    members = {POLICY_SET: {"policies"}, UPGRADE: {"policies", "open"}}.get(record.kind)
    try:
        return msgspec.convert(record.content, PolicyList) if set(record.content or ()) == members else None
    except msgspec.ValidationError:
        return None


def policy_hash(data: bytes) -> str:
    """The hash by which records name a policy file."""
    return sha256_hex(data)


def policy_file(number: int, entry: Mapping[str, Any]) -> tuple[str, bytes]:
    """The name and content of the file for the policy at that place in the list, counted from 1."""
    label = re.sub(r"[^A-Za-z0-9.]+", "-", f"{entry['name']:.60}-{entry['version']:.40}")
    return f"{number:06}-{label}.json", canonical_json(dict(entry)) + b"\n"


def policy_paths(paths: Iterable[str]) -> list[str]:
    """Those of a ledger's relative paths that are policy files, by number. One without a number comes last."""
    found = filter(None, (_POLICY_PATH.fullmatch(path) for path in paths))
    return [match[0] for match in sorted(found, key=lambda m: (int(m[1]) if m[1] else float("inf"), m[0]))]


def policy_files_in(ledger: Path) -> dict[str, RecordFile]:
    """The regular files under a local ledger's policies/, by relative path."""
    folder = ledger / POLICIES
    names = os.listdir(folder) if folder.is_dir() else ()
    return {f"{POLICIES}/{name}": RecordFile.at(folder / name) for name in names if is_regular(folder / name)}


def read_policy_files(files: Mapping[str, RecordFile]) -> dict[str, bytes]:
    """The content of each policy file among a ledger's files, in list order."""
    paths = policy_paths(files)
    if sum(min(files[path].size, MAX_RECORD_BYTES) for path in paths) > _MAX_POLICIES_BYTES:
        raise InputError(
            f"{files[paths[0]].name}: the policies take more than {_MAX_POLICIES_BYTES >> 20} MB"
        )
    return {path: with_unix_line_ends(files[path].read(MAX_RECORD_BYTES)) for path in paths}


def parse_policy_file(data: bytes) -> dict[str, Any] | None:
    try:
        entry = parse_arguments(data)
    except InvalidJson:
        return None
    return entry if isinstance(entry, dict) else None
