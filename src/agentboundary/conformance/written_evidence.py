"""Reads what a writer wrote, and holds it to the rules of form that a verifier lets pass."""

import re
import zipfile
from base64 import b64decode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from io import BytesIO
from pathlib import Path
from typing import Any

from agentboundary.conformance.expectations import shown
from agentboundary.errors import InputError
from agentboundary.ledger import layout
from agentboundary.ledger.records import is_record
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import parse_json
from agentboundary.receipt.schema import V0_2, validate_receipt
from agentboundary.tlog.notes import Note, VerifierKey

Files = Mapping[str, bytes]

_POLICY_NAME = re.compile(rf"{layout.POLICIES}/([0-9]{{1,18}})-[^/]*\.json")


def files_at(path: Path) -> dict[str, bytes]:
    """The files in a folder, or the one file, by relative path. Archives and proofs come unpacked too."""
    if path.is_file():
        return _unpacked(path.read_bytes()) or {path.name: path.read_bytes()}
    files = {}
    for file in filter(Path.is_file, sorted(path.rglob("*"))):
        name = file.relative_to(path).as_posix()
        files[name] = data = file.read_bytes()
        files |= {f"{name}/{inner}": content for inner, content in _unpacked(data).items()}
    return files


def compare_texts(files: Files, holds: Mapping[str, str], lacks: list[str]) -> Iterator[str]:
    """`holds` gives, for a pattern of names, text that one such file has. No file has the texts in `lacks`."""
    for pattern, text in holds.items():
        if not any(text.encode() in data for name, data in files.items() if fnmatchcase(name, pattern)):
            yield f"{pattern} does not hold {shown(text)}"
    for text in lacks:
        yield from (f"{name} holds {shown(text)}" for name, data in files.items() if text.encode() in data)


def action_ids(files: Files) -> list[str]:
    return [receipt["receipt_id"] for _, receipt in _receipts(files) if receipt and not is_record(receipt)]


def form_faults(files: Files, *, wants_format_2: bool) -> Iterator[str]:
    yield from _receipt_faults(files)
    yield from _policy_faults(files)
    try:
        manifest = layout.parse_manifest(files.get(layout.MANIFEST), layout.MANIFEST)
        note = Note.parse(files.get(layout.CHECKPOINT, b""))
        key = manifest and VerifierKey.parse(manifest.key)
    except InputError as error:
        yield f"the checkpoint or {layout.MANIFEST} cannot be read: {error}"
        return
    if not manifest or not key:
        yield f"{layout.MANIFEST} lacks `format`, `origin` or `key`"
    elif manifest.origin != note.text.partition("\n")[0]:
        yield f"{layout.MANIFEST} and the checkpoint give different origins"
    elif manifest.format == 1:
        if wants_format_2:
            yield "the ledger is of format 1"
    elif note.text.count("\n") != 3:
        yield "a checkpoint of format 2 has exactly three lines"
    elif not note.is_signed_by(key._replace(name=manifest.origin)):
        yield f"the key in {layout.MANIFEST} has not signed the checkpoint under the origin's name"


def _unpacked(data: bytes) -> dict[str, bytes]:
    with suppress(zipfile.BadZipFile, ValueError, IndexError):
        if data.startswith(b"PK"):
            with zipfile.ZipFile(BytesIO(data)) as archive:
                return {name: archive.read(name) for name in archive.namelist()}
        if data.startswith(layout.PROOF_HEADER.encode()):
            return {"extra": b64decode(data.split(b"\n")[1].removeprefix(b"extra "))}
    return {}


def _receipts(files: Files) -> Iterator[tuple[bytes, Any]]:
    """Each line, with its receipt if it is a valid one."""
    for line in files.get(layout.RECEIPTS, b"").splitlines(keepends=True):
        try:
            receipt = parse_json(line)
        except InputError:
            receipt = None
        yield line, None if validate_receipt(receipt) else receipt


def _receipt_faults(files: Files) -> Iterator[str]:
    link = None
    for number, (line, receipt) in enumerate(_receipts(files), 1):
        if not receipt or receipt["version"] != V0_2:
            yield f"line {number} is no v0.2-alpha receipt"
            return
        if line != canonical_json(receipt) + b"\n":
            yield f"line {number} is not in RFC 8785 form, with a line feed after it"
        if link and receipt.get("prior_receipt") != link:
            yield f"line {number} is not linked to the line before"
        link = {name: receipt[name] for name in ("receipt_id", "receipt_hash")}


def _policy_faults(files: Files) -> Iterator[str]:
    names = [name for name in files if name.startswith(f"{layout.POLICIES}/")]
    numbers = sorted(int(found[1]) for found in map(_POLICY_NAME.fullmatch, names) if found)
    if numbers != list(range(1, len(names) + 1)):
        yield "the files in policies/ are not named NUMBER-LABEL.json, numbered from 1"
    for name in names:
        if b"\r" in files[name] or files[name].startswith(b"\xef\xbb\xbf"):
            yield f"{name} has a byte order mark or a carriage return"
