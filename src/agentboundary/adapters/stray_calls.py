"""Finds tool calls in the records that an adapter passes over, so that none vanishes in silence."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec

from agentboundary.adapters.joins import JoinTable, OverflowList
from agentboundary.adapters.mending import mended
from agentboundary.adapters.summary import Place, Summary

_CALL_NAME = re.compile(
    r"(tool[_-]?(call|use|result|response|invocation)|function[_-]?(call|response)|_call)"
    r"(s|_result|_output)?\Z",
    re.IGNORECASE,
)
# Each starts with a literal, which makes the search quick. Within a string, a quote would be escaped.
_HINTS = (
    re.compile(rb'ool[_-]?(?:[cC]all|[uU]se|[rR]es|[iI]nvoc)\w*"').search,
    re.compile(rb'call(?<=_call)\w*"').search,
    re.compile(rb'unction-?(?:[cC]all|_?[rR]esponse)s?"').search,
)
_USER_DATA = frozenset(
    (
        "input",
        "tool_input",
        "arguments",
        "args",
        "structured_output",
        "input_schema",
        "inputSchema",
        "parameters",
    )
)
"""The members, and the type of record, whose shape is up to the user's tools and prompts."""
_ID_KEYS = ("call_id", "callId", "toolCallId", "tool_call_id", "tool_use_id", "toolUseId", "id")
_TOOL_KEYS = ("name", "toolName", "tool_name")

_Call = tuple[str | None, str | None]
"""An id and a tool, of which one may be missing."""


@lru_cache(maxsize=1024)
def is_call_type(kind: str) -> bool:
    """Whether the name of a type or member sounds like that of a tool call or its result."""
    return bool(_CALL_NAME.search(kind))


class StrayCalls:
    """Compares the calls in passed-over records with those that the adapter read, in any order.

    Logs repeat their calls in summaries, snapshots and partial messages. Only a call that is nowhere else is a stray.
    """

    def __init__(self) -> None:
        self.scope = ""
        """The session being read, for logs in which an id means something only within one."""
        self._ids: JoinTable[bool] = JoinTable(bool)
        self._tools: set[str | None] = set()
        self._tools_without_ids: set[str | None] = set()
        self._suspects: OverflowList[tuple[Place, int, str, list[_Call]]] = OverflowList(
            tuple[Place, int, str, list[_Call]]
        )

    def add_known(self, call_id: str | None, tool: str | None) -> None:
        """Notes a call that the adapter read. If the log gives it no id, its tool stands for it."""
        self._tools.add(tool)
        if call_id:
            self._ids.add(f"{self.scope}/{call_id}", True)
        elif tool:
            self._tools_without_ids.add(tool)

    def knows(self, call_id: str) -> bool:
        return bool(self._ids.get(f"{self.scope}/{call_id}"))

    def search(self, text: bytes | msgspec.Raw, place: Place, records: int = 1) -> None:
        """Looks for calls in JSON text. `records` is 0 for a part of a record that is counted otherwise."""
        if not (_HINTS[0](text) or _HINTS[1](text) or _HINTS[2](text)):
            return
        calls: list[_Call] = []
        _collect(_decoded(text), calls)
        if calls := [call for call in calls if not self._is_known(self.scope, call, JoinTable.near)]:
            self._suspects.append((place, records, self.scope, calls))

    def report(self, summary: Summary) -> None:
        """Counts each record that holds a stray call as not understood."""
        for place, records, scope, calls in self._suspects:
            if stray := next(
                (call for call in calls if not self._is_known(scope, call, JoinTable.get)), None
            ):
                name = " ".join(filter(None, reversed(stray)))
                reason = f"it holds a tool call that no other record shows: {name:.200}"
                summary.cannot_understand(place, reason, records)

    def _is_known(self, scope: str, call: _Call, look_up: Any) -> bool:
        call_id, tool = call
        if not call_id:
            return tool in self._tools
        return bool(look_up(self._ids, f"{scope}/{call_id}")) or tool in self._tools_without_ids


def _decoded(text: bytes | msgspec.Raw) -> Any:
    with suppress(msgspec.DecodeError, UnicodeError):
        return msgspec.json.decode(text)
    # The adapter did not decode all of it, so it may hold half an emoji or a number out of range.
    return msgspec.json.Decoder(float_hook=str).decode(mended(bytes(text)).decode(errors="replace"))


def _collect(value: Any, calls: list[_Call], is_call: bool = False) -> None:
    """Adds the calls in a JSON value. It does not look inside a call or the user's data, which may be anything."""
    if type(value) is list:
        for item in value:
            _collect(item, calls, is_call)
    elif type(value) is dict:
        kind = kind if type(kind := value.get("type")) is str else ""
        if is_call or "toolCallId" in value or value.get("role") == "tool" or (kind and is_call_type(kind)):
            call_id, tool = next(_texts(value, _ID_KEYS), None), _tool(value, kind)
            if call_id or tool:
                calls.append((call_id, tool))
                return
        if kind in _USER_DATA:
            return
        for name, member in value.items():
            if (type(member) is dict or type(member) is list) and name not in _USER_DATA:
                _collect(member, calls, is_call_type(name))


def _tool(call: dict[str, Any], kind: str) -> str | None:
    function = call.get("function")
    named = next(_texts(function if type(function) is dict else call, _TOOL_KEYS), None)
    # A tool that the model's vendor runs is named by its type alone, as in `web_search_call`.
    return named or (kind.removesuffix("_call") if kind.endswith("_call") and "status" in call else None)


def _texts(members: dict[str, Any], keys: tuple[str, ...]) -> Iterator[str]:
    return (text for key in keys if type(text := members.get(key)) is str and text)
