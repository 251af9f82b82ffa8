"""Looks for a call in the last few megabytes of a transcript or a ledger."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentboundary.capture.claude_code.payload import Event, session_resource, text
from agentboundary.ledger.layout import RECEIPTS
from agentboundary.ledger.record_file import RecordFile

_TAIL_BYTES = 4 * 2**20


def was_rejected(transcript: object, tool_use_id: str) -> bool | None:
    """Returns whether Claude Code refused the call, or None if its transcript does not say."""
    for line in _latest_records(transcript, tool_use_id) if isinstance(transcript, str) else ():
        match line:
            case {
                "permissionDecision": {"decision": "accept" | "reject" as decision},
                "message": {"content": [{"tool_use_id": found}]},
            } if found == tool_use_id:
                return bool(decision == "reject")
    return None


def has_receipt(ledger: Path, event: Event, call: Event) -> bool:
    """Returns whether a recent receipt says that this call ran, or may have."""
    tool_use_id = text(call, "tool_use_id")
    for receipt in _latest_records(ledger / RECEIPTS, tool_use_id):
        match receipt:
            case {
                "target": {"resource_id": resource},
                "execution": {"result_ref": found, "status": status},
            } if (resource, found) == (session_resource(event), tool_use_id):
                return bool(status != "blocked")
    return False


def _latest_records(path: str | Path, mention: str) -> Iterator[Any]:
    """Yields the JSON lines that hold this string, last first. Skipping validation saves a slow import."""
    wanted = json.dumps(mention, ensure_ascii=False).encode(errors="replace")
    with suppress(OSError):
        if os.path.isfile(path):
            for line in RecordFile.at(Path(path)).tail(_TAIL_BYTES, containing=wanted):
                with suppress(ValueError, RecursionError):
                    yield json.loads(line)
