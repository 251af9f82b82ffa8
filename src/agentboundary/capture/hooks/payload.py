"""Reads a hook event. Importing this loads nothing heavy."""

import json
from contextlib import suppress
from typing import Any

from agentboundary.errors import InputError

Event = dict[str, Any]

MAX_EVENT_BYTES = 64 * 2**20
_LONGEST_NAME = 512


def read_event(payload: bytes) -> Event:
    if len(payload) > MAX_EVENT_BYTES:
        raise InputError(f"a hook event may have at most {MAX_EVENT_BYTES // 2**20} MiB")
    try:
        # Not the strict parser: an agent may cut a text in the middle of a surrogate pair.
        event = json.loads(payload)
    except (ValueError, RecursionError) as error:
        raise InputError(f"standard input is not a hook event in JSON: {error}") from None
    if not isinstance(event, dict):
        raise InputError("standard input is not a hook event: it must be a JSON object")
    return event


def ends_session(payload: bytes) -> bool:
    with suppress(InputError):
        return b'"SessionEnd"' in payload and read_event(payload).get("hook_event_name") == "SessionEnd"
    return False


def text(event: Event, name: str) -> str:
    if (value := optional_text(event, name)) is None:
        raise InputError(f"the hook event needs {name}, a string of at most {_LONGEST_NAME} characters")
    return value


def optional_text(members: object, name: str) -> str | None:
    """Returns a member that is fit to be a name in a receipt, if there is one."""
    value = members.get(name) if isinstance(members, dict) else None
    return _whole(value) if isinstance(value, str) and 0 < len(value) <= _LONGEST_NAME else None


def tool_input(event: Event) -> tuple[Any, bool]:
    """Returns the call's input, and whether half a surrogate pair in it had to be replaced."""
    if "tool_input" not in event:
        raise InputError("the hook event has no tool_input")
    written = json.dumps(event["tool_input"], ensure_ascii=False)
    mended = _whole(written)
    return (event["tool_input"], False) if mended == written else (json.loads(mended), True)


def _whole(value: str) -> str:
    """Replaces half a surrogate pair by U+FFFD, as the agents do when they pass text to a file or a command."""
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def batch_calls(event: Event) -> list[Event]:
    calls = event.get("tool_calls")
    if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
        raise InputError("the hook event needs tool_calls, a list of objects")
    return calls


def session_resource(event: Event) -> str:
    return f"session:{text(event, 'session_id')}"
