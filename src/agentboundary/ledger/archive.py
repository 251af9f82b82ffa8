"""A ledger as one ZIP file, without the writers' private files."""

import io
import os
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO

from agentboundary._io.limits import MAX_RECORD_BYTES, check_expansion, unpacked_weight
from agentboundary.errors import InputError
from agentboundary.ledger.layout import ARGUMENTS, CHECKPOINT, MANIFEST, MAX_NOTE_BYTES, POLICIES, RECEIPTS
from agentboundary.ledger.policy_files import in_list_order
from agentboundary.ledger.snapshot import Member, Snapshot

_BLOCK = 2**20
MAX_POLICIES_BYTES = 256 * 2**20


def write_archive(snapshot: Snapshot, output: IO[bytes], *, with_arguments: bool) -> None:
    """Copies the bytes as they are, so the archive gets the verdict that the ledger would."""
    small = {f"{POLICIES}/{name}": data for name, data in snapshot.policy_files.items()}
    if snapshot.checkpoint is not None:
        small[CHECKPOINT] = snapshot.checkpoint
    if snapshot.manifest:
        small[MANIFEST] = snapshot.manifest.encode()
    members = {name: Member.holding(name, data) for name, data in small.items()}
    members[RECEIPTS] = snapshot.receipts
    if with_arguments and snapshot.arguments:
        members[ARGUMENTS] = snapshot.arguments
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, member in members.items():
            with member.open() as source, archive.open(name, "w", force_zip64=member.size > 2**30) as target:
                for start in range(0, member.size, _BLOCK):
                    target.write(source.read(min(_BLOCK, member.size - start)))
            archive.getinfo(name).external_attr = (0o600 if name == ARGUMENTS else 0o644) << 16


def open_archive(path: Path) -> Snapshot | None:
    """Also reads a ledger folder that was zipped by hand. Nothing is unpacked to disk."""
    with ExitStack() as resources, _reading(str(path)):
        archive = resources.enter_context(zipfile.ZipFile(path))
        # Windows PowerShell writes backslashes.
        names = [name.replace("\\", "/") for name in archive.namelist()]
        roots = [name.removesuffix(RECEIPTS) for name in names if posixpath.basename(name) == RECEIPTS]
        if not roots:
            return None
        if len(roots) > 1 or len({posixpath.normpath(name).casefold() for name in names}) < len(names):
            raise InputError(f"{path}: the archive holds several ledgers, or two files of one name")
        files = {
            name.removeprefix(roots[0]): info
            for name, info in zip(names, archive.infolist(), strict=True)
            if name.startswith(roots[0])
        }
        size = path.stat().st_size

        def member(name: str) -> Member:
            label, info = os.path.join(path, name), files[name]
            packed_bytes = min(info.compress_size, size)
            return Member(label, info.file_size, lambda: _Unpacked.open(archive, info, label, packed_bytes))

        def read(name: str, limit: int) -> bytes | None:
            if name not in files:
                return None
            with member(name).open() as file:
                return file.read(min(limit, files[name].file_size))

        policies = in_list_order(posixpath.basename(n) for n in files if posixpath.dirname(n) == POLICIES)
        if sum(files[f"{POLICIES}/{name}"].file_size for name in policies) > MAX_POLICIES_BYTES:
            raise InputError(f"{path}: its policies take more than {MAX_POLICIES_BYTES // 2**20} MB")
        snapshot = Snapshot(
            str(path),
            member(RECEIPTS),
            member(ARGUMENTS) if ARGUMENTS in files else None,
            {name: read(f"{POLICIES}/{name}", MAX_RECORD_BYTES) or b"" for name in policies},
            read(CHECKPOINT, MAX_NOTE_BYTES + 1),
            read(MANIFEST, MAX_NOTE_BYTES),
        )
        snapshot.resources = resources.pop_all()
        return snapshot


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise InputError(f"{name}: the archive is damaged or cut short: {error}") from error


class _Unpacked(io.RawIOBase):
    """A member whose damage shows as an InputError, whoever is reading it."""

    def __init__(self, source: IO[bytes], name: str, packed_bytes: int) -> None:
        self._source, self._name, self._packed_bytes = source, name, packed_bytes
        self._position = self._weight = 0

    @classmethod
    def open(cls, archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str, packed_bytes: int) -> BinaryIO:
        with _reading(name):
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{name}: only stored and deflated members can be read")
            return io.BufferedReader(cls(archive.open(info), name, packed_bytes), _BLOCK)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _reading(self._name):
            data = self._source.read(len(buffer))
        self._weight += unpacked_weight(data)
        check_expansion(self._name, self._weight, self._packed_bytes)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._source.close()
        super().close()
