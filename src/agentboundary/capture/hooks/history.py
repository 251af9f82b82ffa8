"""Looks for a call in an agent's transcript or in the end of a ledger. Importing this loads nothing heavy."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from agentboundary.capture.hooks.payload import Event, batch_calls, read_event, session_resource, text
from agentboundary.ledger.layout import RECEIPTS
from agentboundary.ledger.record_file import RecordFile

T = TypeVar("T")
TranscriptOpener = Callable[[str], BinaryIO | None]

_TAIL_BYTES = 4 * 2**20
_GLANCE_BYTES = 2**17
_PAUSES = (0.002, 0.01, 0.05, 0.1, 0.2)


def open_regular_file(path: str) -> BinaryIO | None:
    return open(path, "rb") if os.path.isfile(path) else None


class Transcript:
    """An agent's own log in JSON Lines. One that cannot be read has no records."""

    def __init__(self, path: object, opener: TranscriptOpener | None) -> None:
        self._path, self._opener, self._pauses = path, opener, iter(_PAUSES)

    def awaited(self, look: Callable[[], T | None]) -> T | None:
        """Looks until there is a result, since agents write their logs a little late. All waits share one limit."""
        while not (found := look()) and self._read(1, from_end=False) and (pause := next(self._pauses, 0)):
            time.sleep(pause)
        return found

    def first(self) -> Any:
        return next(_parsed(self._read(_GLANCE_BYTES, from_end=False).split(b"\n", 1)[:1]), None)

    def latest(self, mention: str) -> Iterator[Any]:
        """Yields the recent records that hold this string, last first. Some come twice."""
        for size in (_GLANCE_BYTES, _TAIL_BYTES):
            data, wanted = self._read(size, from_end=True), _quoted(mention)
            yield from _parsed(line for line in reversed(data.split(b"\n")) if wanted in line)
            if len(data) < size:
                return

    def _read(self, size: int, from_end: bool) -> bytes:
        with suppress(OSError, ValueError):
            if self._opener and isinstance(self._path, str) and (file := self._opener(self._path)):
                with file:
                    file.seek(max(0, file.seek(0, os.SEEK_END) - size) if from_end else 0)
                    return file.read(size)
        return b""


def has_receipt(ledger: Path, event: Event, call_id: str) -> bool:
    """Returns whether a recent receipt says that this call ran, or may have."""
    with suppress(OSError):
        for receipt in _parsed(RecordFile.at(ledger / RECEIPTS).tail(_TAIL_BYTES, _quoted(call_id))):
            match receipt:
                case {
                    "target": {"resource_id": resource},
                    "execution": {"result_ref": found, "status": status},
                } if (resource, found) == (session_resource(event), call_id):
                    return bool(status != "blocked")
    return False


def is_recorded_batch(ledger: Path, payload: bytes) -> bool:
    """Returns whether the event only lists calls that have their receipts, so that it needs no tracker."""
    if b'"PostToolBatch"' not in payload:
        return False
    event = read_event(payload)
    return event.get("hook_event_name") == "PostToolBatch" and all(
        has_receipt(ledger, event, text(call, "tool_use_id")) for call in batch_calls(event)
    )


def _quoted(mention: str) -> bytes:
    return json.dumps(mention, ensure_ascii=False).encode(errors="replace")


def _parsed(lines: Iterable[bytes]) -> Iterator[Any]:
    for line in lines:
        with suppress(ValueError, RecursionError):
            yield json.loads(line)
