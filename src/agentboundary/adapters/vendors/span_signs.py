"""What a span may be, by the keys of its attributes, and signs of tool calls that fit no convention."""

import re
from functools import lru_cache
from typing import NamedTuple

import msgspec

from agentboundary.adapters.vendors.span_conventions import (
    MCP_METHOD,
    MODEL_KEYS,
    MONOCLE_TYPE,
    OPERATION,
    TOOL,
    Candidates,
    candidates,
)
from agentboundary.adapters.vendors.spans import Span, first_text, text
from agentboundary.adapters.vendors.tool_requests import ToolRequests, requested_tools

_KIND_KEYS = (OPERATION, "openinference.span.kind", "traceloop.span.kind", "ai.operationId", MCP_METHOD)
_ANSWER_KEYS = ("gen_ai.output.messages", "ai.response.toolCalls")
_ANSWER_EVENTS = ("gen_ai.choice", "gen_ai.client.inference.operation.details")

_TOOL_KEY = re.compile(
    r"(^|[._])tool([._]?(call|use))?([._]?(name|id|input|args|arguments|parameters))?$", re.IGNORECASE
)
_LISTED_KEY = re.compile(r"\.\d+\.")
_KIND_KEY = re.compile(r"(kind|(?<!sub)type)$", re.IGNORECASE)
_REQUEST_KEY = re.compile(r"(llm\.output_messages|gen_ai\.completion)\..*tool_calls\..*\.name")
_TOOL_WORDS = re.compile(
    r"((execute|call|run|running|invoke)[ ._-]?tool|tool|tools?[ ._/-]?(call|use|execution))([ .:].*)?"
    r"|\S+\.tool|(\S*[._])?\w*(tool|mcp)[._]?(a?call|a?run|run_async|execut(e|ion)|invo(ke|ker|cation))"
    r"|function(:|[._]call).*",
    re.IGNORECASE,
)
_LOGGED_CALL = re.compile(rb'"(?:stringValue|eventName)":\s*"((?:\w+\.)?tool[._](?:call|result|decision))"')


class Roles(NamedTuple):
    """What the attributes of a span may say, by their keys."""

    conventions: Candidates
    model: str | None
    tool: str | None
    kinds: list[str]
    requests: list[str]
    answers: list[str]
    has_known_kind: bool


@lru_cache(maxsize=256)
def roles_of(keys: tuple[str, ...]) -> Roles:
    """Returns what these keys may say. Spans of one kind have the same keys, so it is seldom computed."""
    own = [key for key in keys if not _is_listed(key)]
    known = [key for key in _KIND_KEYS if key in keys]
    # Where a convention says what a span is, a tool's id or arguments may be context that it inherited.
    tools = (key for key in own if (key in (TOOL, "tool.name") if known else _TOOL_KEY.search(key)))
    return Roles(
        candidates(keys),
        next((key for key in MODEL_KEYS if key in keys), None),
        next(tools, None),
        list(dict.fromkeys(known + [key for key in own if _KIND_KEY.search(key)])),
        [key for key in keys if "tool_calls" in key and _REQUEST_KEY.fullmatch(key)],
        [key for key in _ANSWER_KEYS if key in keys],
        bool(known),
    )


@lru_cache(maxsize=4096)
def _is_listed(key: str) -> bool:
    """Whether it is part of a prompt, or of the tools that were offered."""
    return bool(_LISTED_KEY.search(key))


@lru_cache(maxsize=256)
def _speaks_of_tool(name: str) -> bool:
    return bool(_TOOL_WORDS.fullmatch(name.strip('"')))


def read_signs(
    span: Span, roles: Roles, operation: str | None, requests: ToolRequests
) -> tuple[str | None, list[str]]:
    """Returns what makes the span look like a tool call, and the tools that a model asks for in it."""
    attributes = span.attributes
    for key in roles.kinds:
        if (kind := operation if key == OPERATION else _label(span, key)) and _speaks_of_tool(kind[:200]):
            return f"{key} is {kind}", []
    if roles.tool and operation not in ("invoke_agent", "chat"):
        return f"it has the attribute {roles.tool}", []
    if not roles.has_known_kind and _speaks_of_tool(span.name[:200]) and not _is_handoff(span):
        return f"it is named {span.name}", []
    tools = [name for key in roles.requests if (name := _label(span, key))] if roles.requests else []
    for key in roles.answers:
        if type(raw := attributes[key]) is not msgspec.Raw or requests.may_name_another(raw):
            tools += requested_tools(answer) if "tool" in (answer := _label(span, key) or "") else []
    return None, tools


def requested_in_events(span: Span) -> list[str]:
    """Returns the tools that a model asks for, where the span has its answer in an event."""
    answers = (
        first_text(event.attributes, ("message", *_ANSWER_KEYS)) for event in span.events(_ANSWER_EVENTS)
    )
    return [tool for answer in answers if answer and "tool" in answer for tool in requested_tools(answer)]


def _is_handoff(span: Span) -> bool:
    return _label(span, MONOCLE_TYPE) == "agentic.delegation"


def _label(span: Span, key: str) -> str | None:
    """An odd value in an attribute that is only a hint does not make the span unusable."""
    try:
        return text(span.attributes, key)
    except msgspec.DecodeError:
        return None


def logged_call(logs: msgspec.Raw) -> str | None:
    """Returns the name of an event in these OTLP logs that tells of a tool call."""
    found = _LOGGED_CALL.search(logs)
    return found[1].decode() if found else None
