"""The files of receipts and of arguments that evidence consists of, and private copies of them."""

import io
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, BinaryIO

from agentboundary._io.pieces import ByteRange
from agentboundary._io.storage import Storage
from agentboundary.errors import InputError
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import RecordFile
from agentboundary.ledger.segments import open_segment, recorded_segments
from agentboundary.verifier.inputs import Evidence, Input

RECEIPTS, ARGUMENTS = "receipts", "arguments"

_COPY_BYTES_IN_MEMORY = 32 * 2**20
_SECOND = 10**9


class EvidenceFile:
    """One file of lines. `kind` is RECEIPTS or ARGUMENTS."""

    def __init__(self, kind: str, file: RecordFile, ledger: LedgerReader | None) -> None:
        self.kind, self.file, self.name = kind, file, file.name
        self.origin = origin_of(ledger) if ledger else ""
        self.holds_records = ledger.holds_records if ledger else None
        self.first_index = ledger.range.start if ledger else 0
        holder = file.path or (ledger.name if ledger and os.path.isfile(ledger.name) else None)
        self.holder = os.path.realpath(holder) if holder else None
        """The local file that it is, or is packed in."""

    def stamp(self, opened_at: int) -> list[int] | None:
        """Numbers that any change to the file changes, or None if there are none to rely on.

        Unlike mtime, ctime cannot be set back. It moves in ticks, so a very recent one could hide a change.
        """
        if not self.holder or sys.platform == "win32":
            return None
        status = os.stat(self.holder)
        tick = _SECOND // 20 if status.st_ctime_ns % _SECOND else 2 * _SECOND
        if min(opened_at, time.time_ns()) - status.st_ctime_ns < tick:
            return None
        return [status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns, self.file.size]

    def open_seekable(self, resources: ExitStack) -> BinaryIO:
        """A file in an archive is unpacked first, since going back in it means starting again."""
        is_packed = self.holder and not self.file.path
        return (private_copy(self.name, self.file.blocks(), resources) if is_packed else self.file).open()


def origin_of(ledger: LedgerReader) -> str:
    return ledger.checkpoint.origin if ledger.checkpoint else ""


def ledgers_in(evidence: Evidence) -> list[LedgerReader]:
    return [source for source in evidence.sources if isinstance(source, LedgerReader)]


def unread_in(evidence: Evidence) -> list[str]:
    """The files that may hold receipts, and were passed over."""
    return [str(finding.file) for finding in evidence.unread if finding.code == "FILE_NOT_READ"]


def add_segments(evidence: Evidence, archive: str, since: int | None, resources: ExitStack) -> None:
    """Adds the archived segments of each ledger folder, from the first that reaches `since` on."""
    storage, names = Storage(archive), dict[str, None]()
    given = {os.path.basename(ledger.name) for ledger in ledgers_in(evidence)}
    for ledger in ledgers_in(evidence):
        if ledger.range.end is None and not ledger.excerpt:
            absent = [one for one in recorded_segments(ledger) if one.end <= ledger.range.start]
            if (absent[-1].end if absent else 0) != ledger.range.start:
                raise InputError(f"{ledger.name}: its records do not name all of its archived segments")
            first = next((n for n, one in enumerate(absent) if one.overlaps(since, None)), len(absent))
            names |= {one.file: None for one in absent[first:] if os.path.basename(one.file) not in given}
    evidence.sources += [resources.enter_context(open_segment(storage, name)) for name in names]


def freeze(evidence: Evidence, resources: ExitStack) -> None:
    """Puts private copies in place of the receipts and arguments, so that every reader gets the same bytes."""

    def copied(item: Input) -> Input:
        with item.open() as stream:
            copy = private_copy(item.name, iter(lambda: stream.read(2**20), b""), resources)
        return Input(item.name, copy.open, copy.size)

    for ledger in ledgers_in(evidence):
        ledger.receipt_file = private_copy(ledger.receipt_file.name, ledger.receipt_file.blocks(), resources)
        if stored := ledger.arguments_file:
            ledger.arguments_file = private_copy(stored.name, stored.blocks(), resources)
    evidence.sources = [copied(one) if isinstance(one, Input) else one for one in evidence.sources]
    evidence.arguments = list(map(copied, evidence.arguments))


def stamps_of(evidence: Evidence, opened_at: int) -> list[list[int] | None]:
    """The stamp of each file, found without reading any."""
    files = [
        EvidenceFile(RECEIPTS, file, ledger)
        for ledger in ledgers_in(evidence)
        for file in (ledger.receipt_file, ledger.arguments_file)
        if file
    ]
    for log in (*evidence.sources, *evidence.arguments):
        if isinstance(log, Input):
            path = Path(log.name) if log.reopen and os.path.isfile(log.name) else None
            files.append(EvidenceFile(RECEIPTS, RecordFile(log.name, log.size or 0, io.BytesIO, path), None))
    return [file.stamp(opened_at) for file in files]


def measure(paths: Sequence[str], archive: str | None, since: int | None) -> tuple[int, bool]:
    """About how many bytes the evidence has, and whether it is one ledger folder. Raises InputError for none."""
    if "" in paths:
        raise InputError("a path is empty")
    with ExitStack() as resources:
        evidence = Evidence(resources, paths, ())
        if evidence.has_empty_path or not evidence.sources:
            empty = [path for path in paths if not Evidence(resources, [path], ()).sources]
            if empty:
                raise InputError(f"{empty[0]}: this is not a ledger, and holds no ledger, archive or log")
        if archive is not None:
            add_segments(evidence, archive, since, resources)
        ledgers = ledgers_in(evidence)
        logs = [one for one in (*evidence.sources, *evidence.arguments) if isinstance(one, Input)]
        size = sum(file.size for one in ledgers for file in (one.receipt_file, one.arguments_file) if file)
        size += sum((log.size or 0) * (8 if log.name.endswith(".gz") else 1) for log in logs)
        return size, len(ledgers) == 1 and not logs and bool(ledgers[0].receipt_file.path)


def files_in(evidence: Evidence, resources: ExitStack) -> list[EvidenceFile]:
    """The files, in an order that does not depend on that of the paths, and that follows each ledger's own."""
    files = [EvidenceFile(ARGUMENTS, _as_lines(item, resources), None) for item in evidence.arguments]
    for source in evidence.sources:
        if isinstance(source, Input):
            files.append(EvidenceFile(RECEIPTS, _as_lines(source, resources), None))
            continue
        files.append(EvidenceFile(RECEIPTS, source.receipt_file, source))
        if source.arguments_file:
            files.append(EvidenceFile(ARGUMENTS, source.arguments_file, source))
    return sorted(
        files, key=lambda one: (not one.origin, one.origin, one.first_index, -one.file.size, one.name)
    )


def private_copy(name: str, blocks: Iterable[bytes], resources: ExitStack) -> RecordFile:
    """The copy has no name on disk, so nothing else can change it and nothing is left of it after a crash."""
    copy = resources.enter_context(SpooledTemporaryFile(_COPY_BYTES_IN_MEMORY))  # noqa: SIM115
    for block in blocks:
        copy.write(block)
    size = copy.tell()
    return RecordFile(name, size, lambda: io.BufferedReader(_OwnPosition(copy, size)))


def _as_lines(log: Input, resources: ExitStack) -> RecordFile:
    """A log in any form as plain lines, each record on the line where it started."""
    if log.reopen and log.size and os.path.isfile(log.name):
        with closing(log.pieces(keep_whole=False)) as pieces:  # type: ignore[type-var]
            if any(isinstance(piece.content, ByteRange) for piece, _ in islice(pieces, 1)):
                return RecordFile(log.name, log.size, log.reopen, Path(log.name))

    def lines() -> Iterator[bytes]:
        written = 0
        for piece, _ in log.pieces(keep_whole=False):
            for numbers, records in piece.read(written):
                for number, record in zip(numbers, records, strict=True):
                    text = record.encode() if isinstance(record, str) else record.replace(b"\n", b" ")
                    yield b"\n" * (number - written - 1) + text + b"\n"
                    written = max(number, written + 1)

    return private_copy(log.name, lines(), resources)


class _OwnPosition(io.RawIOBase):
    """Reads a file that others read too."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._size, self._position = file, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
