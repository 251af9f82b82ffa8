"""Lets a report see the very bytes that are checked, so that it never reads the evidence a second time."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from msgspec import Struct

from agentboundary._io.splitter import Record
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.verifier.approvals import SeenVote
from agentboundary.verifier.findings import Place
from agentboundary.verifier.private import Erasures

Role = Literal["action", "record", "copy"]
"""A copy repeats a receipt of another source. Only actions are counted among a report's receipts."""


class SeenReceipt(Struct, gc=False):
    place: Place
    role: Role
    text: bytes
    stated_hash: str
    votes: Sequence[SeenVote] = ()
    invalid_id: str | None = None
    """Set only for a record that is no valid receipt: the id that it states, if any."""


class SeenArguments(Struct, array_like=True, gc=False):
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

    def add(
        self, place: Place, role: Role, record: Record, stated_hash: str, votes: Sequence[SeenVote] = ()
    ) -> None:
        assert isinstance(record, bytes)
        self.receipts.append(SeenReceipt(place, role, record, stated_hash, votes))

    def add_invalid(self, place: Place, role: Role, record: Record, stated_hash: str, value: Any) -> None:
        """`value` is what the record was parsed to."""
        stated_id = value.get("receipt_id") if isinstance(value, dict) else None
        text, stated_id = (
            b"" if isinstance(record, str) else record,
            stated_id if type(stated_id) is str else "",
        )
        self.receipts.append(SeenReceipt(place, role, text, stated_hash, (), stated_id))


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
