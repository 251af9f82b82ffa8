"""Checks who vouches for one anchor. Whether it fits the ledger is checked in `anchor_history`."""

from collections.abc import Sequence
from typing import NamedTuple

from agentboundary.errors import InputError
from agentboundary.ledger.anchors import ParsedAnchor
from agentboundary.receipt.times import SECOND, format_time, instant
from agentboundary.text import printable
from agentboundary.tlog.checkpoint import is_signed_by_log_key, names_log_key
from agentboundary.tlog.cosignatures import WitnessKey
from agentboundary.tlog.notes import VerifierKey
from agentboundary.verifier.trust import Trust


class Stamp(NamedTuple):
    authority: str
    time: int
    signer: VerifierKey
    """The ledger's key whose signature was stamped."""


class Vouchers(NamedTuple):
    """The trusted parties that vouch for a checkpoint, with their instants, and a phrase for each of the others."""

    witnesses: dict[WitnessKey, int]
    stamp: Stamp | None
    untrusted: set[str]


def vouchers_of(parsed: ParsedAnchor, trust: Trust, ledger_keys: Sequence[VerifierKey]) -> Vouchers:
    """Raises InputError if the anchor is damaged, or claims a trusted signer falsely."""
    note = parsed.note
    times = {key: key.time_of(note) for key in trust.witnesses}
    witnesses = {key: time * SECOND for key, time in times.items() if time}
    known = {(key.name, key.id) for key in witnesses}
    untrusted = {
        f"witness {printable(name, 80)}"
        for name, data in note.signatures[1:]
        if (name, data[:4]) not in known
    }
    stamp = _stamp(parsed, trust, ledger_keys) if parsed.anchor.timestamp is not None else None
    if isinstance(stamp, str):
        return Vouchers(witnesses, None, untrusted | {stamp})
    return Vouchers(witnesses, stamp, untrusted)


def _stamp(parsed: ParsedAnchor, trust: Trust, ledger_keys: Sequence[VerifierKey]) -> Stamp | str:
    """The time stamp if it counts, and otherwise a phrase that names it."""
    from agentboundary.tlog.timestamps import TimeStamp  # slow to import

    token = TimeStamp(parsed.anchor.timestamp or b"", parsed.anchor.checkpoint.encode())
    if not (authority := token.signer_among(trust.time_authorities)):
        return f"time authority under {printable(token.issuer, 120)}"
    # A signature among the cosignatures was not stamped, and could be a thief's of a later day.
    stamped = parsed.note._replace(
        signatures=parsed.note.signatures[: -len(parsed.anchor.cosignatures) or None]
    )
    if not (key := next((key for key in ledger_keys if names_log_key(stamped, key)), None)):
        return f"{authority.name}, on a checkpoint that no known key of this ledger signed"
    if not is_signed_by_log_key(stamped, key):
        raise InputError("the signature on its checkpoint is wrong")
    return Stamp(authority.name, instant(format_time(token.time)), key)
