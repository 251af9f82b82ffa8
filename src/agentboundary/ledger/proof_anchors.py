"""Chooses the anchors that go into the proof of one receipt."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from agentboundary.errors import InputError
from agentboundary.ledger.anchors import Anchor, ParsedAnchor
from agentboundary.ledger.ledger_tree import LedgerTree
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import Cursor, RecordFile
from agentboundary.tlog.notes import MAX_NOTE_BYTES

_LINES_SEARCHED = 256


def anchors_for_proof(ledger: LedgerReader, tree: LedgerTree, index: int) -> list[Anchor]:
    """Each service's first anchor that covers that leaf, tied to the ledger's checkpoint."""
    chosen: dict[object, Anchor] = {}
    for anchor, _, checkpoint, *_ in _covering(ledger.anchors_file, index) if ledger.anchors_file else ():
        if (service := (anchor.service, bool(anchor.timestamp))) not in chosen:
            root, proof = tree.root_and_consistency(checkpoint.size)
            if root != checkpoint.root:
                raise InputError(
                    f"{ledger.name} does not match its anchors; examine it with `agentboundary verify`"
                )
            chosen[service] = replace(anchor, consistency=proof.hashes)
    return list(chosen.values())


def _covering(file: RecordFile, index: int) -> Iterator[ParsedAnchor]:
    """The first few anchors that cover the leaf. Sizes all but rise through the file, so it is bisected."""
    low, high = 0, file.size if file.path else 0
    with file.open() as stream:
        while high - low > MAX_NOTE_BYTES:
            middle = stream.seek((low + high) // 2)
            start = middle + len(stream.readline(MAX_NOTE_BYTES))
            parsed = _parsed(stream.readline(MAX_NOTE_BYTES))
            low, high = (start, high) if parsed and parsed.checkpoint.size <= index else (low, middle)
    found = filter(None, (_parsed(line.data) for line in file.lines(Cursor(0, low))))
    covering = (each for each in found if each.checkpoint.size > index and each.anchor.failure is None)
    return islice(covering, _LINES_SEARCHED)


def _parsed(line: bytes) -> ParsedAnchor | None:
    with suppress(InputError):
        return ParsedAnchor.parse(line)
    return None
