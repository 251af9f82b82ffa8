"""Asks one service for an anchor on a ledger's checkpoint, and keeps the result in the ledger."""

import re
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from agentboundary._io.posting import HttpAnswer, ServiceError
from agentboundary.anchoring.services import AnchorService
from agentboundary.errors import InputError
from agentboundary.ledger.anchors import (
    Anchor,
    ParsedAnchor,
    anchor_lines_backward,
    keep_anchor,
)
from agentboundary.ledger.layout import ANCHORS_FILE, MANIFEST
from agentboundary.ledger.ledger_tree import LedgerTree
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import RecordFile
from agentboundary.receipt.times import format_time
from agentboundary.text import printable
from agentboundary.tlog.key_changes import KeyChange
from agentboundary.tlog.notes import Note, VerifierKey, signature_line
from agentboundary.tlog.witness_protocol import ADD_CHECKPOINT, ADD_KEY_CHANGE, SIZE_TYPE, AddCheckpoint

MOST_SECONDS = 60
_MOST_REQUESTS = 6
_RECENT_LINES = 256


class HistoryRefused(ServiceError):
    """A witness has seen this ledger longer, or with other receipts."""


class NotRegistered(ServiceError):
    """A witness does not know this ledger's origin or key."""


def anchor(ledger: Path, service: AnchorService) -> ParsedAnchor:
    """Anchors the current checkpoint, or raises ServiceError. It needs no private key."""
    result = _cosigned(ledger, service) if service.kind == "witness" else _stamped(ledger, service)
    keep_anchor(ledger, result)
    return ParsedAnchor.of(result)


def anchor_with_all(
    ledger: Path, services: Sequence[AnchorService]
) -> dict[AnchorService, ParsedAnchor | ServiceError]:
    """Asks all the services at once, and keeps each one's anchor or failure."""
    outcomes: dict[AnchorService, ParsedAnchor | Exception] = {}

    def ask(service: AnchorService) -> None:
        try:
            outcomes[service] = anchor(ledger, service)
        except Exception as error:
            outcomes[service] = error

    # Daemon threads, since a service that sends a byte now and then never times out.
    threads = [threading.Thread(target=ask, args=[service], daemon=True) for service in services]
    deadline = time.monotonic() + MOST_SECONDS
    for thread in threads:
        thread.start()
    results: dict[AnchorService, ParsedAnchor | ServiceError] = {}
    for service, thread in zip(services, threads, strict=True):
        thread.join(max(0, deadline - time.monotonic()))
        outcome = outcomes.get(service, ServiceError(f"it did not answer within {MOST_SECONDS} seconds"))
        if isinstance(outcome, ServiceError):
            keep_failure(ledger, service, outcome)
        elif isinstance(outcome, Exception):
            raise outcome
        results[service] = outcome
    return results


def registration_text(ledger: Path) -> str:
    """What to give to the person who runs a witness."""
    with open_ledger(ledger) as reader:
        if not reader.manifest:
            raise InputError(f"{ledger}: its {MANIFEST} is missing or damaged")
        origin, key = reader.manifest.origin, VerifierKey.parse(reader.manifest.key)
        named = key._replace(name=origin)
        signs_as_origin = Note.parse(_log_note(reader).encode()).signatures_of(origin, named.id)
    lines = [
        f"To register {ledger} with a C2SP witness:",
        f"  origin: {origin}",
        f"  key: {named if signs_as_origin else key}",
        "`agentboundary witness` takes this and every other ledger under the same key with:",
        f"  --log {key}",
    ]
    if not signs_as_origin:
        lines.append("This ledger has format 1, which some witnesses refuse. Its next writer upgrades it.")
    return "\n".join(map(printable, lines))


def keep_failure(ledger: Path, service: AnchorService, error: ServiceError) -> None:
    """Notes in the ledger why there is a gap."""
    with open_ledger(ledger) as reader:
        checkpoint = _log_note(reader)
    now = format_time(datetime.now(UTC).replace(microsecond=0))
    keep_anchor(ledger, Anchor(checkpoint, service=service.url, failure=str(error), time=now))


def last_anchor(ledger: Path, service: AnchorService) -> ParsedAnchor | None:
    """The latest anchor that this service gave, if it is among the ledger's recent ones."""
    with suppress(FileNotFoundError, InputError):
        for line in islice(anchor_lines_backward(RecordFile.at(ledger / ANCHORS_FILE)), _RECENT_LINES):
            found = (parsed := ParsedAnchor.parse(line)).anchor
            if found.service == service.url and (
                found.cosignatures if service.kind == "witness" else found.timestamp
            ):
                return parsed
    return None


def _log_note(reader: LedgerReader) -> str:
    """The checkpoint with the log's signature, which comes first, and without any cosignatures."""
    if not reader.checkpoint:
        raise InputError(
            f"{reader.name}: its checkpoint is missing or damaged; examine it with `agentboundary verify`"
        )
    note = Note.parse(reader.signed_note or b"")
    return note._replace(signatures=note.signatures[:1]).encode().decode()


def _cosigned(ledger: Path, witness: AnchorService) -> Anchor:
    last = last_anchor(ledger, witness)
    old_size, is_confirmed = last.checkpoint.size if last else 0, False
    has_sent_changes = False
    for _ in range(_MOST_REQUESTS):
        # Opened afresh each time, since another writer may have shown the witness a later checkpoint.
        with open_ledger(ledger) as reader:
            note = _log_note(reader)
            size = reader.checkpoint.size if reader.checkpoint else 0
            if old_size > size and is_confirmed:
                raise HistoryRefused(
                    f"it has seen this ledger at size {old_size:,}, and the size is now {size:,}: "
                    "the ledger was rolled back, or a copy of it is in use"
                )
            old_size = min(old_size, size)
            proof = LedgerTree(reader).consistency(old_size).hashes if 0 < old_size < size else []
        answer = witness.post(
            ADD_CHECKPOINT, AddCheckpoint(old_size, proof, note.encode()).encode(), "text/plain"
        )
        if answer.status == 200:
            return Anchor(note, _cosignatures(note, answer, witness), service=witness.url)
        if answer.status == 403 and not has_sent_changes and reader.key_changes:
            _send_key_changes(reader.key_changes, witness)
            has_sent_changes = True
            continue
        if answer[:2] != (409, SIZE_TYPE) or not re.fullmatch(rb"[0-9]{1,20}\n", answer.body):
            raise _refusal(answer)
        if int(answer.body) == old_size:  # how version 1.0.0 of the protocol refuses another root
            raise _refusal(answer)
        old_size, is_confirmed = int(answer.body), True
    raise ServiceError("it kept stating another size; try again")


def _send_key_changes(changes: Sequence[KeyChange], witness: AnchorService) -> None:
    for change in changes:
        answer = witness.post(ADD_KEY_CHANGE, change.note.encode(), "text/plain")
        if answer.status == 422:
            raise HistoryRefused(f"it refuses a change of this ledger's key ({answer})")
        if answer.status not in (200, 403):  # with 403, it may know a later key
            return


def _refusal(answer: HttpAnswer) -> ServiceError:
    if answer.status in (409, 422):
        return HistoryRefused(f"it has seen another history of this ledger ({answer})")
    if answer.status in (403, 404):
        return NotRegistered(f"it does not know this ledger or its key ({answer})")
    return ServiceError(str(answer))


def _cosignatures(note: str, answer: HttpAnswer, witness: AnchorService) -> list[str]:
    """The answer's signature lines: all of them, or, if the witness's key is known, its own."""
    try:
        cosigned = Note.parse(note.encode() + answer.body)
        signatures = cosigned.signatures[1:]
        if cosigned.text != Note.parse(note.encode()).text or not signatures:
            raise InputError("it holds no signature lines")
        if key := witness.key:
            if key.time_of(cosigned) is None:
                raise InputError(f"{key.name} did not sign it")
            signatures = [(name, data) for name, data in signatures if (name, data[:4]) == (key.name, key.id)]
    except InputError as error:
        raise ServiceError(f"its answer is not a cosignature: {error}") from None
    return [signature_line(*signature) for signature in signatures]


def _stamped(ledger: Path, authority: AnchorService) -> Anchor:
    from agentboundary.tlog.timestamps import TimeStamp, request_timestamp  # slow to import

    with open_ledger(ledger) as reader:
        note = _log_note(reader)
    request = request_timestamp(note.encode())
    answer = authority.post("", request.as_bytes(), "application/timestamp-query")
    if answer.status != 200:
        raise ServiceError(str(answer))
    try:
        stamp = TimeStamp(answer.body, note.encode())
    except InputError as error:
        raise ServiceError(f"its answer cannot be used: {error}") from None
    if stamp.nonce != request.nonce or not stamp.certificates:
        raise ServiceError("its answer lacks the request's nonce or the authority's certificate")
    return Anchor(note, timestamp=answer.body, service=authority.url)
