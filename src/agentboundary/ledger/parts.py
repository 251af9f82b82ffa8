"""Takes a run of receipts out of a ledger as a part: a view that can be exported and verified alone."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from itertools import islice

from agentboundary.errors import InputError
from agentboundary.ledger.anchors import ParsedAnchor, anchor_lines
from agentboundary.ledger.known_ids import KnownIds
from agentboundary.ledger.ledger_tree import LedgerTree
from agentboundary.ledger.periods import is_within
from agentboundary.ledger.ranges import LedgerRange
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import Cursor, Line, RecordFile
from agentboundary.ledger.tiles import read_id


def period_of(ledger: LedgerReader, since: int | None, until: int | None) -> LedgerReader:
    """The part from the first signed receipt in that period to the last, with all that stand between them."""
    tree, first = LedgerTree(ledger), None
    before = end = Cursor(ledger.range.start)
    for line in islice(ledger.lines(), tree.end - ledger.range.start):
        receipt = None if ledger.is_record_line(line) else ledger.parse(line.data, line.number)
        if receipt and is_within(receipt["issued_at"], since, until):
            first, end = first or before, line.following
        before = line.following
    if first is None:
        raise InputError(f"{ledger.name}: no receipt is dated in that period")
    return part_of(ledger, tree, first, end)


def with_argument_ends(ledger: LedgerReader) -> Iterator[tuple[Line, int]]:
    """Each receipt's line, with the offset at which the arguments of the receipts up to it end.

    The offsets hold only if `has_arguments_in_order`.
    """
    stored = ledger.arguments_file.lines() if ledger.arguments_file else ()
    ends = ((read_id(line.data), line.end) for line in stored)
    end, waiting = 0, next(ends, None)
    for line in ledger.lines():
        if waiting and waiting[0] == read_id(line.data):
            end, waiting = waiting[1], next(ends, None)
        yield line, end


def has_arguments_in_order(ledger: LedgerReader) -> bool:
    """Whether each line of arguments has a receipt, in the same order, as a writer leaves them."""
    if not (stored := ledger.arguments_file):
        return False
    end = max((end for _, end in with_argument_ends(ledger)), default=0)
    return next(stored.between(end, stored.size).lines(), None) is None


def part_of(
    ledger: LedgerReader, tree: LedgerTree, first: Cursor, end: Cursor, arguments: range | None = None
) -> LedgerReader:
    """The receipts between those places, with their own arguments and no others.

    `arguments` gives the offsets of those. Without it, the whole file is searched.
    """
    part = copy(ledger)
    part.range = _range_of(ledger, tree, first.records_before, end.records_before)
    part.receipt_file = ledger.receipt_file.between(first.offset, end.offset)
    if (stored := ledger.arguments_file) and arguments is not None:
        part.arguments_file = stored.between(arguments.start, arguments.stop)
    elif stored:

        def own_arguments() -> Iterator[bytes]:
            ids = KnownIds()
            for line in part.receipt_file.lines():
                ids.add(read_id(line.data) or "")
            return (line.data for line in stored.lines() if (name := read_id(line.data)) and name in ids)

        part.arguments_file = RecordFile.of_blocks(stored.name, stored.size, own_arguments)
    return part


def rest_of(ledger: LedgerReader) -> LedgerReader:
    """A folder that was archived from, as a part, which needs no list of the archived leaves."""
    part, tree = copy(ledger), LedgerTree(ledger)
    part.range = _range_of(ledger, tree, ledger.range.start, tree.end)
    return part


def renewed(part: LedgerReader, ledger: LedgerReader) -> LedgerReader:
    """A segment's receipts and arguments under the ledger's present checkpoint, with its present records."""
    assert part.range.end is not None
    new = copy(ledger)
    new.anchors_file, new.receipt_file, new.arguments_file = None, part.receipt_file, part.arguments_file
    new.range = _range_of(new, LedgerTree(ledger), part.range.start, part.range.end)
    return new


def _range_of(ledger: LedgerReader, tree: LedgerTree, start: int, end: int) -> LedgerRange:
    """Keeps apart each leaf and size that a verifier must look at outside the range."""
    cuts = [cut for index in ledger.record_files for cut in (index, index + 1)]
    for _, data in anchor_lines(ledger.anchors_file) if ledger.anchors_file else ():
        with suppress(InputError):  # a damaged one is exported as it is, for the verifier to report
            cuts.append(ParsedAnchor.parse(data).checkpoint.size)
    return tree.range_of(start, end, cuts)
