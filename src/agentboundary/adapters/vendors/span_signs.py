"""Signs of tool calls in spans that fit no convention, and in OpenTelemetry's logs."""

import re
from functools import lru_cache
from typing import NamedTuple

import msgspec

from agentboundary.adapters.vendors.span_conventions import MCP_METHOD, OPERATION, TOOL
from agentboundary.adapters.vendors.spans import Span, text
from agentboundary.adapters.vendors.tool_requests import ToolRequests, requested_tools

_KIND_KEYS = (OPERATION, "openinference.span.kind", "traceloop.span.kind", "ai.operationId", MCP_METHOD)
_ANSWER_KEYS = ("gen_ai.output.messages", "ai.response.toolCalls")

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


class _Roles(NamedTuple):
    """What the attributes of a span may say, by their keys."""

    tool: str | None
    kinds: list[str]
    requests: list[str]
    answers: list[str]
    has_known_kind: bool


@lru_cache(maxsize=256)
def _roles(keys: tuple[str, ...]) -> _Roles:
    own = [key for key in keys if not _is_listed(key)]
    known = [key for key in _KIND_KEYS if key in keys]
    # Where a convention says what a span is, a tool's id or arguments may be context that it inherited.
    tools = (key for key in own if (key in (TOOL, "tool.name") if known else _TOOL_KEY.search(key)))
    return _Roles(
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


def read_signs(span: Span, operation: str | None, requests: ToolRequests) -> tuple[str | None, list[str]]:
    """Returns what makes the span look like a tool call, and the tools that a model asks for in it."""
    attributes = span.attributes
    roles = _roles(tuple(attributes))
    for key in roles.kinds:
        if (kind := operation if key == OPERATION else _label(span, key)) and _speaks_of_tool(kind[:200]):
            return f"{key} is {kind}", []
    if roles.tool and operation not in ("invoke_agent", "chat"):
        return f"it has the attribute {roles.tool}", []
    if not roles.has_known_kind and _speaks_of_tool(span.name[:200]):
        return f"it is named {span.name}", []
    tools = [name for key in roles.requests if (name := _label(span, key))] if roles.requests else []
    for key in roles.answers:
        if type(raw := attributes[key]) is not msgspec.Raw or requests.may_name_another(raw):
            tools += requested_tools(answer) if "tool" in (answer := _label(span, key) or "") else []
    return None, tools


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
