"""Checks openings against the values that they open, and reports what was withheld or erased."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from agentboundary.ledger.entries import Fields
from agentboundary.ledger.erasure_records import Erasure
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.markers import (
    MARKER_START_BYTES,
    SEALED,
    BadOpening,
    Hidden,
    Seal,
    covers,
    open_arguments,
)
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.text import printable
from agentboundary.verifier.findings import (
    ARGUMENTS_ERASED,
    ERASURE_UNFINISHED,
    OPENING_MISSING,
    Finding,
    Place,
    Tally,
)

_WITHHELD = b"null"

_ID_BYTES = 16
_NO_LEVEL = 5  # the hash is that of the recorded form, so a closed value alone lowers no level


class PartlyKnown(NamedTuple):
    """Arguments that hold `Hidden` values."""

    arguments: Any
    cause: str
    """Why a decision that depends on them cannot be checked."""


class Erasures:
    """What the records of one ledger say was erased. The ids are packed, since each worker gets a copy."""

    def __init__(self) -> None:
        self._ids: dict[Fields, bytes] = {}

    def add(self, erasures: Iterable[Erasure]) -> None:
        added: dict[Fields, set[bytes]] = {}
        for erasure in erasures:
            added.setdefault(erasure.fields, set()).update(map(_packed, erasure.receipts))
        for fields, ids in added.items():
            known = self._ids.get(fields, b"")
            ids.update(known[at : at + _ID_BYTES] for at in range(0, len(known), _ID_BYTES))
            self._ids[fields] = b"".join(sorted(ids))

    def __bool__(self) -> bool:
        return bool(self._ids)

    def fields_of(self, receipt_id: str) -> Fields | None:
        """All that was erased of an action, or None if nothing was."""
        found = [fields for fields, ids in self._ids.items() if _holds(ids, _packed(receipt_id))]
        return None if not found else () if () in found else sum(found, ())


def openings_on(line: dict[str, Any], canonical_arguments: bytes) -> bytes | None:
    """The JSON of a valid line's openings, or None if it has neither openings nor markers."""
    if line.get("openings") or MARKER_START_BYTES in canonical_arguments:
        return canonical_json(line.get("openings", {}), envelopes=1)
    return None


def erased_arguments(tally: Tally, place: Place, receipt_id: str) -> PartlyKnown:
    """Reports arguments that were erased whole, and returns what stands in for them."""
    tally.add(ARGUMENTS_ERASED, place, "Its arguments were erased, as the ledger records.", receipt_id)
    tally.unchecked[3, "arguments hash: the arguments were erased"] += 1
    return PartlyKnown(Hidden(), "it depends on arguments that were erased")


def report_unfinished(tally: Tally, place: Place, receipt_id: str) -> None:
    message = "The ledger records these as erased, and they are here: this is an older copy, or `erase` was stopped."
    tally.add(ERASURE_UNFINISHED, place, message, receipt_id)


def opened_arguments(
    tally: Tally,
    receipt_id: str,
    recorded: Any,
    lines: Sequence[tuple[Place, bytes]],
    erased: Fields | None = None,
    source: int = 0,
) -> Any:
    """Returns the true arguments or else `PartlyKnown`, given the openings on each line that has them."""
    openings: dict[str, Any] = {}
    place, is_withheld = lines[0][0], any(text == _WITHHELD for _, text in lines)
    for at, text in lines:
        try:
            opened = open_arguments(
                receipt_id, recorded, more := openings | (own := parse_arguments(text) or {})
            )
            if any(own[salt] != openings[salt] for salt in own.keys() & openings.keys()):
                raise BadOpening("two lines open one value differently")
        except BadOpening as error:
            message = f"These are not the values that were sealed: {error}."
            tally.add("LEVEL_3_OPENING_MISMATCH", at, message, receipt_id)
            return PartlyKnown(Hidden(), "the openings do not match")
        openings = more
    sealed = [seal for seal in opened.seals if seal.kind == SEALED]
    if any(seal.salt and _is_erased(seal, erased) for seal in sealed) and erased:
        report_unfinished(tally, place, receipt_id)
    if any(seal.salt for seal in sealed):
        tally.openings[source, True] += 1
    if not opened.closed:
        return opened.arguments
    closed = [seal for seal in sealed if seal.salt is None]
    absent = [seal for seal in closed if not _is_erased(seal, erased)]
    states = ["erased"] * (len(absent) < len(closed)) + ["withheld" if is_withheld else "missing"] * bool(
        absent
    )
    for state in states:
        tally.unchecked[_NO_LEVEL, f"sealed values: they are {state}"] += 1
    if "erased" in states:
        message = f"The ledger records the erasure of: {_listed(s for s in closed if _is_erased(s, erased))}."
        tally.add(ARGUMENTS_ERASED, place, message, receipt_id)
    if "withheld" in states:
        tally.openings[source, False] += 1
    elif absent:
        message = f"The opening of {_listed(absent)} is missing, and no record says that it was erased."
        tally.add(OPENING_MISSING, place, message, receipt_id)
    what = f"a sealed value that is {states[-1]}" if states else "a secret that was never stored"
    return PartlyKnown(opened.arguments, f"it depends on {what}")


def chosen_openings(tally: Tally) -> Iterator[Finding]:
    """Openings may be withheld all together. Withholding some could hide just those that break a policy."""
    if count := sum(
        n for (source, is_there), n in tally.openings.items() if not is_there and tally.openings[source, True]
    ):
        message = (
            f"The openings of {count:,} of the receipts are withheld, though those of others were supplied."
        )
        yield Finding(OPENING_MISSING, "info", message)


def _is_erased(seal: Seal, erased: Fields | None) -> bool:
    return erased is not None and (not erased or covers(erased, seal.location))


def _listed(seals: Iterable[Seal]) -> str:
    return printable(", ".join(dict.fromkeys(".".join(map(str, seal.location)) for seal in seals)), 120)


def _packed(receipt_id: str) -> bytes:
    return bytes.fromhex(receipt_id.replace("-", ""))


def _holds(ids: bytes, wanted: bytes) -> bool:
    starts = range(0, len(ids), _ID_BYTES)
    at = bisect_left(starts, wanted, key=lambda start: ids[start : start + _ID_BYTES]) * _ID_BYTES
    return ids[at : at + _ID_BYTES] == wanted
