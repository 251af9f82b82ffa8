"""Keeps what the verifier read in a temporary file, until the findings say which receipts a page needs."""

import tempfile
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import IO, Any, NamedTuple, Self

import msgspec
from zlib_ng import zlib_ng

from agentboundary.policy.actions import ALLOW, DENY
from agentboundary.query.members import Members, members_in, receipt_in
from agentboundary.query.rows import outcome_of
from agentboundary.receipt.provenance import SYNTHESIZED
from agentboundary.receipt.times import SECOND, instant
from agentboundary.verifier.approvals import SeenVote
from agentboundary.verifier.observer import Circumstances, Role, SeenArguments, SeenChunk, SeenReceipt

INVALID = "invalid"
ROUTINE, UNUSUAL, DECISIVE = range(3)
"""How much a receipt deserves a place in a page. Denials and whatever went to a person are decisive."""

_ENTRIES, _NOTABLE, _TEXTS, _ARGUMENTS = range(4)
_LONGEST_ID = 60
_MILLISECOND = SECOND // 1000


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


class Period(NamedTuple):
    """When some receipts were issued, in milliseconds since 1970, and how many have no known time."""

    first: int | None = None
    last: int | None = None
    undated: int = 0

    def including(self, times: Sequence[int | None], undated: int = 0) -> "Period":
        """The period with further times, of which None is an unknown one."""
        known = [time for time in times if time is not None]
        undated += self.undated + len(times) - len(known)
        known += [time for time in (self.first, self.last) if time is not None]
        return Period(min(known, default=None), max(known, default=None), undated)


class _Digest(NamedTuple):
    parts: list[bytes]
    receipts: int
    period: Period
    ranks: Counter[int]
    unanswered: int


class Spool:
    """An observer for `verify`. Receipts are numbered from 0, in the order in which they were read."""

    findings_per_code = 1000
    circumstances: Circumstances

    def __init__(self, arguments: bool = False, openings: bool = False) -> None:
        self.has_arguments, self.has_openings = arguments, openings
        self.period, self.ranks = Period(), Counter[int]()
        """Those of all the actions."""
        self.unanswered = 0
        """How many actions may have run without the approval that they needed."""
        self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        self._chunks: list[list[tuple[int, int]]] = []
        self._first_numbers = [0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    @property
    def digest(self) -> Callable[[SeenChunk], _Digest]:
        return partial(_digest, self.has_arguments, self.has_openings)

    def take(self, digested: _Digest) -> None:
        self._chunks.append([(self._file.tell(), self._file.write(part)) for part in digested.parts])
        self._first_numbers.append(self._first_numbers[-1] + digested.receipts)
        first, last, undated = digested.period
        self.period = self.period.including(() if first is None else (first, last), undated)
        self.ranks += digested.ranks
        self.unanswered += digested.unanswered

    def finish(self, circumstances: Circumstances) -> None:
        self.circumstances = circumstances

    def entries(self) -> Iterator[SpooledReceipt]:
        for chunk in self._chunks:
            yield from self._read(chunk[_ENTRIES], list[SpooledReceipt])

    def notable_entries(self) -> Iterator[SpooledReceipt]:
        """Those that have votes, or are not valid."""
        for chunk in self._chunks:
            yield from self._read(chunk[_NOTABLE], list[SpooledReceipt])

    def receipts(self, numbers: Collection[int]) -> Iterator[tuple[int, SpooledReceipt, bytes]]:
        """Those receipts in order, each with its number and the text that was checked."""
        ordered = sorted(numbers)
        for chunk, (start, end) in zip(self._chunks, pairwise(self._first_numbers), strict=True):
            if wanted := ordered[bisect_left(ordered, start) : bisect_left(ordered, end)]:
                entries = self._read(chunk[_ENTRIES], list[SpooledReceipt])
                texts = self._read(chunk[_TEXTS], list[bytes])
                yield from ((number, entries[number - start], texts[number - start]) for number in wanted)

    def links_of(self, numbers: Collection[int]) -> dict[int, tuple[str, str]]:
        """The id and hash to which each of those receipts links."""
        valid = ((number, text) for number, entry, text in self.receipts(numbers) if entry.outcome != INVALID)
        links = ((number, receipt_in(text).get("prior_receipt")) for number, text in valid)
        return {number: (link["receipt_id"], link["receipt_hash"]) for number, link in links if link}

    def arguments(self) -> Iterator[SeenArguments]:
        for chunk in self._chunks:
            yield from self._read(chunk[_ARGUMENTS], list[SeenArguments])

    def _read(self, part: tuple[int, int], kind: Any) -> Any:
        self._file.seek(part[0])
        return msgspec.msgpack.decode(zlib_ng.decompress(self._file.read(part[1])), type=kind)


def _digest(has_arguments: bool, has_openings: bool, seen: SeenChunk) -> _Digest:
    arguments = seen.arguments if has_arguments else []
    if not has_openings:
        arguments = [
            msgspec.structs.replace(one, openings=None) if one.openings else one for one in arguments
        ]
    entries, texts = list(map(_entry, seen.receipts)), [one.text for one in seen.receipts]
    notable = [entry for entry in entries if entry.votes or entry.outcome == INVALID]
    actions = [entry for entry in entries if entry.role == "action"]
    # The entries are read several times and are mostly hashes, so they are stored as they are.
    parts = ((entries, 0), (notable, 0), (texts, 1), (arguments, 1))
    return _Digest(
        [zlib_ng.compress(msgspec.msgpack.encode(part), level) for part, level in parts],
        len(entries),
        Period().including([entry.time for entry in actions]),
        Counter([entry.rank for entry in actions]),
        sum([entry.is_unanswered for entry in actions]),
    )


def _entry(seen: SeenReceipt) -> SpooledReceipt:
    if (stated := seen.invalid_id) is not None:
        is_usable = len(stated) <= _LONGEST_ID and stated.isprintable()
        return SpooledReceipt(seen.place, seen.role, seen.stated_hash, stated.lower() if is_usable else "")
    receipt, votes = members_in(seen.text), seen.votes
    outcome, decision = outcome_of(receipt), receipt.policy.decision
    is_decisive = decision != ALLOW or receipt.approval
    rank = DECISIVE if is_decisive else ROUTINE if outcome == "success" else UNUSUAL
    return SpooledReceipt(
        seen.place,
        seen.role,
        seen.stated_hash,
        receipt.receipt_id.lower(),
        outcome,
        rank,
        known_time(receipt),
        receipt.arguments_hash,
        list(votes),
        outcome == "unknown" and decision not in (ALLOW, DENY) and not votes,
    )


def known_time(receipt: Members) -> int | None:
    """When the receipt was issued, in milliseconds since 1970, unless that is made up."""
    # An import with no time states the start of 1970.
    is_undated = receipt.issued_at.startswith("1970-01-01") or receipt.provenance.issued_at == SYNTHESIZED
    return None if is_undated else milliseconds(receipt.issued_at)


def milliseconds(time: str) -> int:
    """An RFC 3339 time as a browser counts it."""
    return instant(time) // _MILLISECOND
