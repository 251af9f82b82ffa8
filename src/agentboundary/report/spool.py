"""Keeps what the verifier read in a temporary file, until the findings say which receipts a page needs."""

import tempfile
import zlib
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import IO, Any, Self

import msgspec

from agentboundary.policy.actions import ALLOW, DENY
from agentboundary.query.members import members_of
from agentboundary.query.rows import outcome_of
from agentboundary.receipt.parsing import decode_leniently
from agentboundary.receipt.provenance import SYNTHESIZED
from agentboundary.receipt.times import SECOND, instant
from agentboundary.verifier.approvals import SeenVote
from agentboundary.verifier.observer import Circumstances, Role, SeenArguments, SeenChunk, SeenReceipt

INVALID = "invalid"
ROUTINE, UNUSUAL, DECISIVE = range(3)
"""How much a receipt deserves a place in a page. Denials and whatever went to a person are decisive."""

_ENTRIES, _TEXTS, _ARGUMENTS = range(3)
_LONGEST_ID = 60


class SpooledReceipt(msgspec.Struct, array_like=True, gc=False):
    """One receipt in brief."""

    place: int
    role: Role
    stated_hash: str
    receipt_id: str
    """In lower case."""
    outcome: str = INVALID
    rank: int = UNUSUAL
    time: int | None = None
    """In milliseconds since 1970, if it is known."""
    arguments_hash: str = ""
    votes: list[SeenVote] = []
    is_unanswered: bool = False
    """Whether it needed an approval, records none, and may have run all the same."""


class Spool:
    """An observer for `verify`. Receipts are numbered from 0, in the order in which they were read."""

    findings_per_code = 1000
    circumstances: Circumstances

    def __init__(self, arguments: bool = False, openings: bool = False) -> None:
        self.has_arguments, self.has_openings = arguments, openings
        self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        self._chunks: list[list[tuple[int, int]]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    @property
    def digest(self) -> Callable[[SeenChunk], list[bytes]]:
        return partial(_digest, self.has_arguments, self.has_openings)

    def take(self, digested: list[bytes]) -> None:
        self._chunks.append([(self._file.tell(), self._file.write(part)) for part in digested])

    def finish(self, circumstances: Circumstances) -> None:
        self.circumstances = circumstances

    def entries(self) -> Iterator[SpooledReceipt]:
        for chunk in self._chunks:
            yield from self._read(chunk[_ENTRIES], list[SpooledReceipt])

    def receipts(self, numbers: Collection[int]) -> Iterator[tuple[int, SpooledReceipt, bytes]]:
        """Those receipts in order, each with its number and the text that was checked."""
        start = 0
        for chunk in self._chunks if numbers else ():
            entries = self._read(chunk[_ENTRIES], list[SpooledReceipt])
            if wanted := [index for index in range(len(entries)) if start + index in numbers]:
                texts = self._read(chunk[_TEXTS], list[bytes])
                yield from ((start + index, entries[index], texts[index]) for index in wanted)
            start += len(entries)

    def links_of(self, numbers: Collection[int]) -> dict[int, tuple[str, str]]:
        """The id and hash to which each of those receipts links."""
        valid = ((number, text) for number, entry, text in self.receipts(numbers) if entry.outcome != INVALID)
        links = ((number, decode_leniently(text).get("prior_receipt")) for number, text in valid)
        return {number: (link["receipt_id"], link["receipt_hash"]) for number, link in links if link}

    def arguments(self) -> Iterator[SeenArguments]:
        for chunk in self._chunks:
            yield from self._read(chunk[_ARGUMENTS], list[SeenArguments])

    def _read(self, part: tuple[int, int], kind: Any) -> Any:
        self._file.seek(part[0])
        return msgspec.msgpack.decode(zlib.decompress(self._file.read(part[1])), type=kind)


def _digest(has_arguments: bool, has_openings: bool, seen: SeenChunk) -> list[bytes]:
    arguments = [
        one if has_openings else one._replace(openings=None) for one in seen.arguments if has_arguments
    ]
    entries, texts = list(map(_entry, seen.receipts)), [one.text for one in seen.receipts]
    # The entries are read several times and are mostly hashes, so they are stored as they are.
    return [
        zlib.compress(msgspec.msgpack.encode(part), level)
        for part, level in ((entries, 0), (texts, 1), (arguments, 1))
    ]


def _entry(seen: SeenReceipt) -> SpooledReceipt:
    receipt = seen.value
    if not seen.is_valid:
        stated = receipt.get("receipt_id") if isinstance(receipt, dict) else None
        is_usable = isinstance(stated, str) and len(stated) <= _LONGEST_ID and stated.isprintable()
        return SpooledReceipt(
            seen.place, seen.role, seen.stated_hash, str(stated).lower() if is_usable else ""
        )
    outcome = outcome_of(members_of(receipt))
    if receipt["policy"]["decision"] != ALLOW or "approval" in receipt:
        rank = DECISIVE
    else:
        rank = ROUTINE if outcome == "success" else UNUSUAL
    return SpooledReceipt(
        seen.place,
        seen.role,
        seen.stated_hash,
        receipt["receipt_id"].lower(),
        outcome,
        rank,
        known_time(receipt),
        receipt["arguments_hash"],
        list(seen.votes),
        outcome == "unknown" and receipt["policy"]["decision"] not in (ALLOW, DENY) and not seen.votes,
    )


def known_time(receipt: dict[str, Any]) -> int | None:
    """When the receipt was issued, in milliseconds since 1970, unless that is made up."""
    # An import with no time states the start of 1970.
    is_undated = receipt["issued_at"].startswith("1970-01-01") or (
        "provenance" in receipt and receipt["provenance"].get("issued_at") == SYNTHESIZED
    )
    return None if is_undated else milliseconds(receipt["issued_at"])


def milliseconds(time: str) -> int:
    """An RFC 3339 time as a browser counts it."""
    return instant(time) // (SECOND // 1000)
