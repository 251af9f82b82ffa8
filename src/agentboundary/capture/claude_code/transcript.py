"""Looks in a session's transcript for how a call ended. Its format is unpublished, so this may not know."""

import json
import os
from contextlib import suppress

_TAIL_BYTES = 4 * 2**20


def was_rejected(path: object, tool_use_id: str) -> bool | None:
    """Whether the host refused the call, or None if the end of the transcript does not say."""
    if not isinstance(path, str) or not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
            lines = file.read(_TAIL_BYTES).split(b"\n")
    except OSError:
        return None
    wanted = tool_use_id.encode()
    for line in (line for line in reversed(lines) if wanted in line):
        with suppress(ValueError, RecursionError):
            match json.loads(line):
                case {
                    "permissionDecision": {"decision": "accept" | "reject" as decision},
                    "message": {"content": [{"tool_use_id": found}]},
                } if found == tool_use_id:
                    return bool(decision == "reject")
    return None
