"""Reads a hook event. Importing this loads nothing heavy."""

import json
from typing import Any

from agentboundary.errors import InputError

Event = dict[str, Any]
HookOutput = dict[str, Any] | None


def read_event(payload: bytes) -> Event:
    try:
        # Not the strict parser: a tool's output may hold half a surrogate pair, and is not recorded.
        event = json.loads(payload)
    except (ValueError, RecursionError) as error:
        raise InputError(f"standard input is not a hook event in JSON: {error}") from None
    if not isinstance(event, dict):
        raise InputError("standard input is not a hook event: it must be a JSON object")
    return event


def text(event: Event, name: str) -> str:
    value = event.get(name)
    if not isinstance(value, str) or not value:
        raise InputError(f"the hook event needs {name}, a string")
    return value


def batch_calls(event: Event) -> list[Event]:
    calls = event.get("tool_calls")
    if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
        raise InputError("the hook event needs tool_calls, a list of objects")
    return calls


def session_resource(event: Event) -> str:
    return f"session:{text(event, 'session_id')}"
