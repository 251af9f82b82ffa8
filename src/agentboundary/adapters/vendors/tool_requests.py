"""Finds tools that a model asked for and that a trace never shows running, as when only model calls are traced."""

import re
from collections.abc import Iterator

import msgspec

from agentboundary.adapters.summary import Place, Summary

_RUN_NOTHING = ("final_result", "transfer_to_")
"""How the names begin by which frameworks have a model give its answer, or hand over to another agent."""
_CALL_TYPES = ("tool_call", "tool_use", "function_call")
_NAME = re.compile(rb'ame(?<="name|lName)\\?":\s*\\?"([^"]*?)\\?"')
"""Finds the names in JSON text, also where that is itself held in a JSON string."""


class _Part(msgspec.Struct, gc=False):
    """Any level of a model's answer, as the GenAI conventions, OpenAI, Anthropic or LangChain write it."""

    type: str | None = None
    name: str | None = None
    toolName: str | None = None
    function: "_Part | None" = None
    tool_calls: "list[_Part] | None" = None
    parts: "_Parts" = None
    content: "_Parts" = None
    output: "_Parts" = None
    choices: "_Parts" = None
    generations: "_Parts" = None
    message: "_Parts" = None
    kwargs: "_Parts" = None


_Parts = _Part | list[_Part | list[_Part] | str] | str | None

_decode = msgspec.json.Decoder(_Parts).decode


def requested_tools(answer: str | bytes | msgspec.Raw) -> list[str]:
    """Returns the names of the tools that a model's answer, as JSON text, asks for."""
    try:
        return list(_names(_decode(answer)))
    except msgspec.DecodeError:
        return []


def _names(part: object, is_call: bool = False) -> Iterator[str]:
    if isinstance(part, list):
        for item in part:
            yield from _names(item, is_call)
    elif isinstance(part, _Part):
        if is_call or part.toolName or part.type in _CALL_TYPES:
            if name := part.toolName or (part.function or part).name:
                yield name
        elif part.tool_calls:
            yield from _names(part.tool_calls, is_call=True)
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

    def may_name_another(self, answer: msgspec.Raw) -> bool:
        """Spares decoding the many answers that name only tools which are known to be traced."""
        return any(name.decode(errors="replace") not in self.traced for name in _NAME.findall(answer))

    def add(self, tools: list[str], place: Place) -> None:
        if not self.traced.issuperset(tools):
            names = frozenset(tools) - self.traced
            first, count = self._untraced.get(names, (place, 0))
            self._untraced[names] = (first, count + 1)

    def report(self, summary: Summary) -> None:
        """Counts each record that asks for a tool with no call of its own as not understood."""
        for names, (place, count) in self._untraced.items():
            if missing := sorted(name for name in names - self.traced if not name.startswith(_RUN_NOTHING)):
                reason = f"the model asks for {', '.join(missing):.200}, and nothing shows whether that ran"
                summary.cannot_understand(place, f"{reason}; trace the tools as well as the model", count)
