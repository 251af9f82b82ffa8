"""A fixed view of a ledger folder, an exported archive or a proof. Nothing in it has been checked."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, Self

from agentboundary._io.files import is_regular
from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.locks import lock, unlock
from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError
from agentboundary.ledger.layout import (
    ARGUMENTS,
    CHECKPOINT,
    MANIFEST,
    MAX_NOTE_BYTES,
    POLICIES,
    PROOF_HEADER,
    RECEIPTS,
    is_ledger,
    parse_manifest,
)
from agentboundary.ledger.policy_files import parse_policy_file, read_policy_files
from agentboundary.receipt.parsing import InvalidJson, parse_json

if TYPE_CHECKING:
    from agentboundary.ledger.proof import Proof

_BLOCK = 2**16


class Member(NamedTuple):
    """A file of the ledger. Writers may have added to it since, so read no more than `size` bytes."""

    name: str
    size: int
    open: Callable[[], BinaryIO]
    path: Path | None = None

    @classmethod
    def holding(cls, name: str, data: bytes) -> "Member":
        return cls(name, len(data), partial(io.BytesIO, data))

    def lines_backward(self) -> Iterator[tuple[int, bytes]]:
        """For a plain file: each line with its offset. One over the limit comes in part, and is the last."""
        with self.open() as file:
            start, data = self.size, b""
            while start and len(data) <= MAX_RECORD_BYTES:
                step = min(start, max(len(data), _BLOCK), MAX_RECORD_BYTES + 1 - len(data))
                start = file.seek(start - step)
                data = file.read(step) + data
                end = len(data)
                while cut := data.rfind(b"\n", 0, end - 1) + 1:
                    yield start + cut, data[cut:end]
                    end = cut
                data = data[:end]
            if data:
                yield start, data


class Snapshot:
    def __init__(
        self,
        name: str,
        receipts: Member,
        arguments: Member | None,
        policy_files: dict[str, bytes],
        checkpoint: bytes | None,
        manifest: bytes | None,
        proof: "Proof | None" = None,
    ) -> None:
        self.name = name
        self.receipts = receipts
        self.arguments = arguments
        self.policy_files = {name: _as_written(data) for name, data in policy_files.items()}
        self.checkpoint = checkpoint and _as_written(checkpoint)
        self.manifest = parse_manifest(manifest, name)
        self.proof = proof
        self.is_excerpt = proof is not None
        self.resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.resources.close()

    def name_of(self, member: str) -> str:
        return self.name if self.proof else os.path.join(self.name, member)

    @property
    def policies(self) -> list[dict[str, Any]]:
        """The stored policies, without any that were put in beyond those that the checkpoint counts."""
        from agentboundary.ledger.notes import Checkpoint, Note

        files = list(self.policy_files.values())
        with suppress(InputError):
            files = files[: Checkpoint.parse(Note.parse(self.checkpoint or b"")).policy_count]
        return list(filter(None, map(parse_policy_file, files)))


def open_snapshot(path: Path) -> Snapshot | None:
    """None if the path is something else, such as a bare log."""
    try:
        if path.is_dir():
            return _of_folder(path) if is_ledger(path) else None
        with path.open("rb") as file:
            start = file.read(64)
        if start.startswith(b"PK\3\4"):
            from agentboundary.ledger.archive import open_archive

            return open_archive(path)
        if strip_bom(start).lstrip().startswith(PROOF_HEADER.encode()):
            from agentboundary.ledger.proof import open_proof

            return open_proof(path)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from error
    return None


def require_snapshot(path: str | os.PathLike[str]) -> Snapshot:
    if snapshot := open_snapshot(Path(path)):
        return snapshot
    raise InputError(f"{path}: this is not a ledger, an exported ledger or a proof")


def _as_written(data: bytes) -> bytes:
    """Undoes what git and editors on Windows do to a signed file, which changes nothing that it says."""
    return strip_bom(data).replace(b"\r\n", b"\n")


def _of_folder(path: Path) -> Snapshot:
    with ExitStack() as held:
        if sys.platform != "win32":  # writers hold this lock, and none of them runs on Windows
            descriptor = os.open(path, os.O_RDONLY)
            lock(descriptor, shared=True)
            held.callback(unlock, descriptor)
        receipts = _member(path / RECEIPTS) or Member.holding(str(path / RECEIPTS), b"")
        # Its mode withholds this file from other users, who can still check the rest.
        arguments = _member(path / ARGUMENTS) if os.access(path / ARGUMENTS, os.R_OK) else None
        checkpoint, manifest = _small(path / CHECKPOINT), _small(path / MANIFEST)
        policy_files = read_policy_files(path / POLICIES)
        return Snapshot(
            str(path), receipts, _without_torn_line(arguments), policy_files, checkpoint, manifest
        )


def _member(path: Path) -> Member | None:
    if is_regular(path):
        return Member(str(path), path.stat().st_size, lambda: path.open("rb"), path)
    if os.path.lexists(path):
        raise InputError(f"{path}: this is a link or a special file, and a ledger holds only plain files")
    return None


def _small(path: Path) -> bytes | None:
    if not (member := _member(path)):
        return None
    with member.open() as file:
        return file.read(MAX_NOTE_BYTES + 1)


def _without_torn_line(member: Member | None) -> Member | None:
    """Arguments are written before their receipt, so no receipt rests on a line that a crash cut short."""
    start, line = next(member.lines_backward(), (0, b"")) if member else (0, b"")
    if member and not line.endswith(b"\n") and len(line) <= MAX_RECORD_BYTES:
        try:
            parse_json(strip_bom(line))
        except InvalidJson:
            return member._replace(size=start)
    return member
