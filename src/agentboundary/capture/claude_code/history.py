"""Looks for a call near the end of a transcript or a ledger, in a time that their size does not change."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentboundary.ledger.layout import RECEIPTS
from agentboundary.ledger.record_file import RecordFile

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
    """The JSON lines that hold this string, last first. They go unvalidated, which spares the hook an import."""
    wanted = json.dumps(mention, ensure_ascii=False).encode(errors="replace")
    with suppress(OSError):
        if os.path.isfile(path):
            for line in RecordFile.at(Path(path)).tail(_TAIL_BYTES, containing=wanted):
                with suppress(ValueError, RecursionError):
                    yield json.loads(line)
