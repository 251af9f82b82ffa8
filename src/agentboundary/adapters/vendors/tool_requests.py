"""Finds tools that a model asked for and that a trace never shows running, as when only model calls are traced."""

import re
from collections.abc import Iterator
from itertools import takewhile

import msgspec

from agentboundary.adapters.joins import JoinTable, OverflowList
from agentboundary.adapters.summary import Place, Summary

_RUN_NOTHING = ("final_result", "transfer_to_")
"""How the names begin by which frameworks have a model give its answer, or hand over to another agent."""
_CALL_TYPES = ("tool_call", "tool_use", "function_call")
_NAME = re.compile(rb'ame(?<="name|lName)\\?":\s*\\?"([^"]*?)\\?"')
"""Finds the names in JSON text, also where that is itself held in a JSON string."""


class _Part(msgspec.Struct, gc=False):
    """Any level of a model's answer, as the GenAI conventions, OpenAI, Anthropic, Bedrock or LangChain write it."""

    type: str | None = None
    role: str | None = None
    name: str | None = None
    toolName: str | None = None
    function: "_Part | None" = None
    toolUse: "_Part | None" = None
    tool_calls: "list[_Part] | None" = None
    parts: "_Parts" = None
    content: "_Parts" = None
    output: "_Parts" = None
    choices: "_Parts" = None
    generations: "_Parts" = None
    message: "_Parts" = None
    kwargs: "_Parts" = None


_Parts = _Part | list[_Part | list[_Part] | str] | str | None


class _State(msgspec.Struct, gc=False):
    messages: list[_Part] = []


_decode_state = msgspec.json.Decoder(_State).decode
_decode = msgspec.json.Decoder(_Parts).decode


def requested_tools(answer: str | bytes | msgspec.Raw) -> list[str]:
    """Returns the names of the tools that a model's answer, as JSON text, asks for."""
    try:
        return list(_names(_decode(answer)))
    except msgspec.DecodeError:
        return []


def tools_of_last_turn(state: msgspec.Raw) -> list[str]:
    """Returns the tools asked for since the user last spoke, in an agent's state with a list of `messages`."""
    try:
        messages = _decode_state(state).messages
    except msgspec.DecodeError:
        return []
    turn = takewhile(lambda message: not _is_users(message), reversed(messages))
    return list(_names(list(turn)))


def _is_users(message: _Part) -> bool:
    inner = message.kwargs if isinstance(message.kwargs, _Part) else message
    # Anthropic's results of tools come as the user's messages too, but never as plain text.
    return inner.type == "human" or (inner.role == "user" and isinstance(inner.content, str))


def _names(part: object, is_call: bool = False) -> Iterator[str]:
    if isinstance(part, list):
        for item in part:
            yield from _names(item, is_call)
    elif isinstance(part, _Part):
        if is_call or part.toolName or part.type in _CALL_TYPES:
            if name := part.toolName or (part.function or part).name:
                yield name
        elif calls := part.tool_calls or part.toolUse:
            yield from _names(calls, is_call=True)
        elif inner := (
            part.parts
            or part.choices
            or part.generations
            or part.message
            or part.kwargs
            or part.output
            or part.content
        ):
            yield from _names(inner)


class ToolRequests:
    """Tools are matched by name across the whole import, since many spans of a call lack its id."""

    def __init__(self) -> None:
        self.traced: set[str | None] = set()
        self._untraced: dict[frozenset[str], tuple[Place, int]] = {}
        self._conditional: OverflowList[tuple[list[str], Place, str]] = OverflowList(
            tuple[list[str], Place, str]
        )
        self._excused: JoinTable[bool] = JoinTable(bool)

    def may_name_another(self, answer: msgspec.Raw) -> bool:
        """Spares decoding the many answers that name only tools which are known to be traced."""
        return any(name.decode(errors="replace") not in self.traced for name in _NAME.findall(answer))

    def add(self, tools: list[str], place: Place) -> None:
        if not self.traced.issuperset(tools):
            names = frozenset(tools) - self.traced
            first, count = self._untraced.get(names, (place, 0))
            self._untraced[names] = (first, count + 1)

    def add_unless_excused(self, tools: list[str], place: Place, scope: str) -> None:
        """Adds requests that do not count if `excuse` is called for their scope, earlier or later."""
        if not self.traced.issuperset(tools):
            self._conditional.append((tools, place, scope))

    def excuse(self, scope: str) -> None:
        self._excused.add(scope, True)

    def is_excused(self, scope: str) -> bool:
        """Whether a recent record excused the scope, so that its requests need not be read."""
        return bool(self._excused.near(scope))

    def report(self, summary: Summary) -> None:
        """Counts each record that asks for a tool with no call of its own as not understood."""
        for tools, place, scope in self._conditional:
            if not self._excused.get(scope):
                self.add(tools, place)
        for names, (place, count) in self._untraced.items():
            if missing := sorted(name for name in names - self.traced if not name.startswith(_RUN_NOTHING)):
                reason = f"the model asks for {', '.join(missing):.200}, and nothing shows whether that ran"
                summary.cannot_understand(place, f"{reason}; trace the tools as well as the model", count)
