"""Lets a report see the very bytes that are checked, so that it never reads the evidence a second time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from agentboundary._io.splitter import Record
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.verifier.approvals import SeenVote
from agentboundary.verifier.findings import Place
from agentboundary.verifier.private import Erasures

Role = Literal["action", "record", "copy"]
"""A copy repeats a receipt of another source. Only actions are counted among a report's receipts."""


class SeenReceipt(NamedTuple):
    place: Place
    role: Role
    text: bytes
    stated_hash: str
    value: Any
    """What the text was parsed to. A valid receipt lacks its `receipt_hash`."""
    is_valid: bool
    votes: Sequence[SeenVote]


class SeenArguments(NamedTuple):
    receipt_id: str
    arguments_hash: str
    """That of `canonical`, which need not be the one that the receipt states."""
    canonical: bytes
    openings: bytes | None


class SeenChunk:
    """What the checks of one chunk read."""

    def __init__(self) -> None:
        self.receipts: list[SeenReceipt] = []
        self.arguments: list[SeenArguments] = []
        self._text = b""

    def watching(self, records: Iterable[tuple[Place, Record]]) -> Iterator[tuple[Place, Record]]:
        """Passes the records on, and remembers the latest for `add`."""
        for place, record in records:
            self._text = b"" if isinstance(record, str) else record
            yield place, record

    def add(
        self,
        place: Place,
        role: Role,
        stated: str,
        value: Any,
        is_valid: bool,
        votes: Sequence[SeenVote] = (),
    ) -> None:
        self.receipts.append(SeenReceipt(place, role, self._text, stated, value, is_valid, votes))


class Circumstances(NamedTuple):
    """What is known once everything has been checked."""

    locate: Callable[[Place], tuple[str, int]]
    checkpoints: Mapping[str, Checkpoint]
    """Those that a trusted key signed, by the name of their file of receipts."""
    erasures: Sequence[Erasures]


class Observer(Protocol):
    findings_per_code: int
    """How many findings of each code it can show."""

    @property
    def digest(self) -> Callable[[SeenChunk], Any]:
        """Runs where the chunk was checked, which may be another process."""

    def take(self, digested: Any) -> None:
        """Gets what `digest` returned, in the order of the chunks."""

    def finish(self, circumstances: Circumstances) -> None: ...
