"""Looks for a call near the end of a transcript or a ledger, in a time that their size does not change."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentboundary.ledger.layout import RECEIPTS

_TAIL_BYTES = 4 * 2**20


def was_rejected(transcript: object, tool_use_id: str) -> bool | None:
    """Whether the host refused the call, or None if the transcript, whose format is unpublished, is silent."""
    for line in _latest_records(transcript, tool_use_id) if isinstance(transcript, str) else ():
        match line:
            case {
                "permissionDecision": {"decision": "accept" | "reject" as decision},
                "message": {"content": [{"tool_use_id": found}]},
            } if found == tool_use_id:
                return bool(decision == "reject")
    return None


def is_recorded(ledger: Path, resource_id: str, tool_use_id: str) -> bool:
    """Whether a recent receipt says that this call ran, or may have."""
    for receipt in _latest_records(ledger / RECEIPTS, tool_use_id):
        match receipt:
            case {
                "target": {"resource_id": resource},
                "execution": {"result_ref": found, "status": status},
            } if (resource, found) == (resource_id, tool_use_id):
                return bool(status != "blocked")
    return False


def _latest_records(path: str | Path, mention: str) -> Iterator[Any]:
    """The JSON lines that hold this string, last first."""
    if not os.path.isfile(path):
        return
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
            tail = file.read(_TAIL_BYTES)
    except OSError:
        return
    wanted, start = json.dumps(mention, ensure_ascii=False).encode(errors="replace"), len(tail)
    while (found := tail.rfind(wanted, 0, start)) >= 0:
        start, end = tail.rfind(b"\n", 0, found) + 1, tail.find(b"\n", found)
        with suppress(ValueError, RecursionError):
            yield json.loads(tail[start : end if end >= 0 else None])
