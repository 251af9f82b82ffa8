"""A ledger as one ZIP file, without the writers' private files."""

import copy
import io
import os
import posixpath
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import IO, Any, BinaryIO

import msgspec
from zlib_ng.zlib_ng import crc32

from agentboundary._io.inflating import DamagedData, Inflater
from agentboundary._io.limits import check_expansion, unpacked_weight
from agentboundary._io.storage import explained
from agentboundary.errors import InputError
from agentboundary.ledger.entries import without_openings
from agentboundary.ledger.layout import (
    ANCHORS_FILE,
    ARGUMENTS,
    CHECKPOINT,
    MANIFEST,
    OPEN_ACTIONS,
    RANGE,
    RECEIPTS,
    SET_ASIDE,
    ledgers_among,
)
from agentboundary.ledger.parts import rest_of
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import RecordFile
from agentboundary.ledger.records import record_path

_BLOCK = 2**20
_BUFFER = 2**16


def write_archive(
    ledger: LedgerReader,
    output: IO[bytes],
    *,
    with_arguments: bool,
    with_openings: bool = False,
    level: int = 1,
) -> None:
    """Writes the ledger's files as they are, so that the archive gets the verdict that the ledger would."""
    if ledger.range.problem:
        raise InputError(f"{ledger.name_of(RANGE)}: {ledger.range.problem}")
    ledger = rest_of(ledger) if ledger.range.archived else ledger
    small = dict(ledger.policy_files)
    if ledger.range.end is not None:
        small[RANGE] = ledger.range.encode()
    if ledger.signed_note is not None:
        small[CHECKPOINT] = ledger.signed_note
    if ledger.manifest:
        small[MANIFEST] = ledger.manifest.encode()
    if ledger.open_actions != []:
        small[OPEN_ACTIONS] = msgspec.json.encode(ledger.open_actions) + b"\n"
    members = {name: RecordFile.holding(name, data) for name, data in small.items()}
    members |= {record_path(index): file for index, file in ledger.record_files.items()}
    if ledger.anchors_file:
        members[ANCHORS_FILE] = ledger.anchors_file
    members[RECEIPTS] = ledger.receipt_file
    if with_arguments and ledger.arguments_file:
        members[ARGUMENTS] = (
            ledger.arguments_file if with_openings else without_openings(ledger.arguments_file)
        )
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:
        for name, member in members.items():
            with archive.open(name, "w", force_zip64=member.size > 2**30) as target:
                target.writelines(member.blocks())
            archive.getinfo(name).external_attr = (0o600 if name == ARGUMENTS else 0o644) << 16


def open_archive(packed: RecordFile, block_bytes: int = _BLOCK) -> LedgerReader | None:
    """Reads an export, or a ledger folder that was zipped by hand, without unpacking it to disk."""
    path = packed.name
    with ExitStack() as resources, _reading(path):
        archive = resources.enter_context(zipfile.ZipFile(_ReadAhead(packed, block_bytes)))
        # Windows PowerShell writes backslashes.
        infos = [(info.filename.replace("\\", "/"), info) for info in archive.infolist()]
        files = {name: _member(packed, archive, name, info) for name, info in infos}
        if not (found := ledgers_among(files, is_export=True)):
            return None
        if len(found) > 1 or len({posixpath.normpath(name).casefold() for name in files}) < len(infos):
            raise InputError(f"{path}: the archive holds several ledgers, or two files of one name")
        prefix, own = found.popitem()
        ledger = LedgerReader(path, own)
        taken = {prefix + name for name in own}
        ledger.other_files += [
            file
            for name, file in files.items()
            if name not in taken and not name.startswith(f"{prefix}{SET_ASIDE}/")
        ]
        ledger.resources = resources.pop_all()
        return ledger


def _member(packed: RecordFile, archive: zipfile.ZipFile, name: str, info: zipfile.ZipInfo) -> RecordFile:
    label, packed_bytes = os.path.join(packed.name, name), min(info.compress_size, packed.size)
    return RecordFile(label, info.file_size, lambda: _Unpacked.open(archive, info, label, packed_bytes))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (zipfile.BadZipFile, EOFError, RuntimeError, ValueError, OSError) as error:
        cause = (
            str(error) or "it ends before the size that the archive lists"
        )  # zipfile's EOFError has no text
        raise InputError(f"{name}: the archive is damaged or cut short: {cause}") from error


class _ReadAhead(io.RawIOBase):
    """A file that holds no descriptor or connection, so that thousands of archives can be open at once."""

    def __init__(self, file: RecordFile, block_bytes: int) -> None:
        self._file, self._block_bytes, self._position = file, block_bytes, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        start = self._file.size if whence == os.SEEK_END else self._position if whence else 0
        if start + offset < 0:
            raise OSError("a part of it would lie before its start")
        self._position = start + offset
        return self._position

    def read(self, size: int = -1) -> bytes:
        end = self._file.size if size < 0 else min(self._position + size, self._file.size)
        data = bytearray()
        while self._position < end:
            number, skipped = divmod(self._position, self._block_bytes)
            if not (block := _block_of(self, number)[skipped : skipped + end - self._position]):
                break
            data += block
            self._position += len(block)
        return bytes(data)

    def fetch(self, number: int) -> bytes:
        with explained(self._file.name), self._file.open() as file:
            file.seek(number * self._block_bytes)
            return file.read(self._block_bytes)


_block_of = lru_cache(maxsize=8)(_ReadAhead.fetch)  # a request for each small member would be slow on S3


class _Unpacked(io.RawIOBase):
    """A member whose damage shows as an InputError, whoever is reading it."""

    def __init__(self, packed: IO[bytes], info: zipfile.ZipInfo, name: str, packed_bytes: int) -> None:
        self._source, self._info, self._name, self._packed_bytes = packed, info, name, packed_bytes
        is_stored = info.compress_type == zipfile.ZIP_STORED
        self._read = packed.read if is_stored else Inflater(packed.read, is_gzip=False).read
        self._position = self._weight = self._checksum = 0

    @classmethod
    def open(cls, archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str, packed_bytes: int) -> BinaryIO:
        with _reading(name):
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{name}: only stored and deflated members can be read")
            packed = copy.copy(info)  # described so that zipfile gives its bytes as they are
            packed.compress_type, packed.file_size = zipfile.ZIP_STORED, info.compress_size
            del packed.CRC
            member = cls(archive.open(packed), info, name, packed_bytes)
            if not info.file_size:
                member.readinto(bytearray())  # no reader would, so a false size would hide the content
            return io.BufferedReader(member, _BUFFER)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = min(len(buffer), self._info.file_size - self._position)
        with _reading(self._name):
            data = self._read(count)
            self._position, self._checksum = self._position + count, crc32(data, self._checksum)
            is_at_end = self._position == self._info.file_size
            if len(data) < count or (is_at_end and (self._checksum != self._info.CRC or self._read(1))):
                raise DamagedData("its size or its CRC-32 is not the one that the archive lists")
        self._weight += unpacked_weight(data)
        check_expansion(self._name, self._weight, self._packed_bytes)
        buffer[:count] = data
        return count

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._source.close()
        super().close()
