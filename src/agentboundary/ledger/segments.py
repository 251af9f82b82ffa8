"""The segments that hold a ledger's archived receipts: what the ledger records of them, and reading them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import partial
from hashlib import sha256
from itertools import starmap, zip_longest
from pathlib import Path
from typing import IO, Annotated

import msgspec

from agentboundary._io.storage import Storage
from agentboundary.errors import InputError
from agentboundary.ledger.ledger_tree import LedgerTree
from agentboundary.ledger.parts import renewed
from agentboundary.ledger.ranges import ArchivedLeaves, LedgerRange
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import RecordFile
from agentboundary.ledger.records import ARCHIVE, Record
from agentboundary.receipt.times import instant
from agentboundary.text import counted, printable

SEGMENT_NAME = re.compile(r"[0-9a-f]{16}-[0-9]{12}-[0-9]{12}\.zip")

_Count = Annotated[int, msgspec.Meta(ge=0)]


class Segment(msgspec.Struct, frozen=True):
    """The content of an archive record."""

    start: _Count
    end: _Count
    receipts: _Count
    earliest: str
    latest: str
    file: Annotated[str, msgspec.Meta(pattern=rf"\A{SEGMENT_NAME.pattern}\Z")]
    ids: str

    def overlaps(self, since: int | None, until: int | None) -> bool:
        """Whether any of its receipts may be dated in that period."""
        is_earlier = since is not None and instant(self.latest) < since
        return not is_earlier and (until is None or instant(self.earliest) < until)


def segment_name(origin: str, start: int, end: int) -> str:
    return f"{sha256(origin.encode()).hexdigest()[:16]}-{ArchivedLeaves.name_for(start, end)}.zip"


def parse_segment(record: Record) -> Segment | None:
    """What an archive record states, or None if that is not what such a record holds."""
    try:
        segment = msgspec.convert(record.content, Segment)
        is_in_order = instant(segment.earliest) <= instant(segment.latest)
    except (ValueError, msgspec.ValidationError):
        return None
    fits = (
        segment.start < segment.end <= record.leaf_index and segment.receipts <= segment.end - segment.start
    )
    return segment if is_in_order and fits else None


def chain_of_segments(records: Iterable[Record]) -> list[Segment]:
    """The segments that the records state, as far as each starts where the one before ended."""
    chain: list[Segment] = []
    for record in records:
        segment = parse_segment(record) if record.kind == ARCHIVE else None
        if segment and segment.start == (chain[-1].end if chain else 0):
            chain.append(segment)
    return chain


def recorded_segments(ledger: LedgerReader) -> list[Segment]:
    """The ledger's segments. A record file that a crash left, which is not in the tree, does not count."""
    stated = [record for record in ledger.records if record.kind == ARCHIVE]
    if not stated or ledger.excerpt:
        return []
    tree = LedgerTree(ledger)
    return chain_of_segments(record for record in stated if tree.prove(record.leaf_index, record.leaf))


def archived_notice(
    ledger: LedgerReader, since: int | None, until: int | None, held: Sequence[tuple[int, int]] = ()
) -> str | None:
    """Says that receipts of that period may have been archived. It believes the record files, to be quick.

    `held` are the ranges of leaves that are at hand elsewhere.
    """
    segments = chain_of_segments(ledger.records) if ledger.range.start else []
    absent = [one for one in segments if one.end <= ledger.range.start and one.overlaps(since, until)]
    absent = [one for one in absent if not any(start <= one.start and one.end <= end for start, end in held)]
    return f"Archived, and not here: {describe(absent)}." if absent else None


def describe(segments: Sequence[Segment]) -> str:
    earliest = min((segment.earliest for segment in segments), key=instant)
    latest = max((segment.latest for segment in segments), key=instant)
    count = counted(sum(segment.receipts for segment in segments), "receipt")
    return printable(f"{count}, dated {earliest} to {latest}", 200)


def open_segment(storage: Storage, name: str) -> LedgerReader:
    """Opens the segment, which must be the part of the ledger that its name says."""
    from agentboundary.ledger.archive import open_archive  # zipfile takes 4 ms to import

    label = storage.name_of(name)
    if (size := storage.size(name)) is None:
        raise InputError(f"{label}: this segment is missing; name the place to which it was archived")
    segment = open_archive(RecordFile(label, size, partial(storage.open, name)))
    if not segment or name_due(segment) != name:
        raise InputError(f"{label}: this is not the segment that its name says")
    return segment


def name_due(part: LedgerReader) -> str | None:
    """The name that a part has as a segment."""
    if not part.checkpoint or part.range.end is None:
        return None
    return segment_name(part.checkpoint.origin, part.range.start, part.range.end)


def with_segments(ledger: LedgerReader, storage: Storage, since: int | None = None) -> LedgerReader:
    """The ledger with its archived receipts put back, from the first segment that reaches `since` on."""
    absent = [segment for segment in recorded_segments(ledger) if segment.end <= ledger.range.start]
    if (absent[-1].end if absent else 0) != ledger.range.start or ledger.range.end is not None:
        raise InputError(
            f"{ledger.name}: segments can be read only with the folder that they were taken from"
        )
    skipped = next((n for n, segment in enumerate(absent) if segment.overlaps(since, None)), len(absent))
    if not (parts := [open_segment(storage, segment.file) for segment in absent[skipped:]]):
        return ledger
    whole = copy(ledger)
    whole.range = LedgerRange(parts[0].range.start, archived=ledger.range.archived[:skipped])
    whole.receipt_file = _joined(ledger.receipt_file.name, [one.receipt_file for one in (*parts, ledger)])
    if stored := ledger.arguments_file:
        whole.arguments_file = _joined(
            stored.name, [*filter(None, (p.arguments_file for p in parts)), stored]
        )
    return whole


def store_segment(storage: Storage, part: LedgerReader, scratch: Path, *, replace: bool = False) -> None:
    """Writes the part as a segment, unless it is there, and reads it back. Raises InputError if they differ."""
    from agentboundary.ledger.archive import write_archive

    name = name_due(part)
    assert name
    if is_written := replace or storage.size(name) is None:
        with _temporary_file(scratch) as packed:
            write_archive(part, packed, with_arguments=True, with_openings=True, level=6)
            packed.flush()
            storage.put(name, packed)
    try:
        with open_segment(storage, name) as stored:
            files = (part.receipt_file, stored.receipt_file), (part.arguments_file, stored.arguments_file)
            if not all(starmap(_have_same_lines, files)):
                raise InputError(f"{stored.name}: it holds other receipts or arguments")
            LedgerTree(stored).consistency(part.range.start)
            for file in (*stored.record_files.values(), *stored.other_files):
                file.read(file.size + 1)  # which checks its CRC
    except InputError as error:
        cause = (
            "The copy that was read back is not what was written" if is_written else "That file is in the way"
        )
        raise InputError(
            f"{error}. {cause}, so nothing more is removed. Move it away and try again"
        ) from None


def edit_arguments(
    storage: Storage, name: str, edit: Callable[[bytes], bytes], scratch: Path, ledger: LedgerReader
) -> None:
    """Replaces each line of arguments in a segment by what `edit` returns, which may be empty.

    The segment also gets the ledger's present records, which say why. The caller holds
    `archiving.archive_lock`, whose folder serves as `scratch`.
    """
    with open_segment(storage, name) as segment, _temporary_file(scratch) as edited:
        is_changed = False
        for line in segment.arguments_file.lines() if segment.arguments_file else ():
            edited.write(new := edit(line.data))
            is_changed |= new != line.data
        if not is_changed:
            return
        edited.flush()
        # The old segment cannot be compared with the new once it has been replaced, so a copy stands in for it.
        with _temporary_file(scratch) as receipts:
            receipts.writelines(line.data for line in segment.lines())
            receipts.flush()
            segment.receipt_file = RecordFile.at(Path(receipts.name))
            segment.arguments_file = RecordFile.at(Path(edited.name))
            store_segment(storage, renewed(segment, ledger), scratch, replace=True)


def lines_of(file: RecordFile | None) -> Iterator[bytes]:
    """A file's lines without their ends, which an editor may have changed."""
    return (line.data.strip() for line in (file.lines() if file else ()))


def _have_same_lines(one: RecordFile | None, other: RecordFile | None) -> bool:
    if one and other and all(a == b for a, b in zip_longest(one.blocks(), other.blocks())):
        return True  # as is usual, and far quicker to tell
    return all(a == b for a, b in zip_longest(lines_of(one), lines_of(other)))


def _temporary_file(folder: Path) -> IO[bytes]:
    from tempfile import NamedTemporaryFile  # slow to import, and readers do without

    return NamedTemporaryFile(dir=folder, prefix=".")


def _joined(name: str, files: list[RecordFile]) -> RecordFile:
    def blocks() -> Iterator[bytes]:
        return (block for file in files for block in file.blocks())

    return RecordFile.of_blocks(name, sum(file.size for file in files), blocks)
