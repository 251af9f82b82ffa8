"""The headers that pass through the proxy, and those that repeat parts of a message's body."""

import base64
import re
from collections.abc import Iterable, Mapping
from typing import Any

from httpx2 import Headers

from agentboundary.capture.mcp.messages import META, Message, member
from agentboundary.capture.mcp.methods import CALL, NAME_MEMBERS

SESSION, VERSION, METHOD, NAME = "mcp-session-id", "mcp-protocol-version", "mcp-method", "mcp-name"
LAST_EVENT, PARAMETER = "last-event-id", "mcp-param-"
JSON, EVENT_STREAM = "application/json", "text/event-stream"

ParameterPaths = Mapping[str, tuple[str, ...]]
"""For each `Mcp-Param-*` header of a tool, the path to its argument."""

TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_ENCODED = re.compile(r"=\?base64\?(.*)\?=", re.DOTALL)
_PLAIN = re.compile(r"([!-~]([ -~]*[!-~])?)?")
# Each describes one connection or one encoding of the body, or would send the request somewhere else.
_NOT_PASSED = re.compile(
    "connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|host|location|alt-svc"
    "|content-(length|encoding)|accept-encoding|x-(http-)?method(-override)?|x-(original|rewrite)-url"
)


def passed_on(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [
        (name.lower(), value)
        for name, value in headers.raw
        if not _NOT_PASSED.fullmatch(name.decode("latin-1").lower().replace("_", "-"))
    ]


def media_type(headers: Headers) -> str:
    return str(headers.get("content-type", "")).partition(";")[0].strip().lower()


def stated_revision(message: Message) -> str | None:
    """Returns the revision that a message names itself, as every request does from 2026-07-28 on."""
    revision = member(message, "params", "_meta", META + "protocolVersion")
    return revision if isinstance(revision, str) else None


def called_tool(message: Message) -> str | None:
    """Returns the tool's name, if this is a call whose arguments may be repeated in headers."""
    name = member(message, "params", "name")
    return name if message.get("method") == CALL and stated_revision(message) and type(name) is str else None


def parameter_paths(schema: Any) -> ParameterPaths:
    found, left = {}, [(schema, tuple[str, ...]())]
    while left:
        schema, path = left.pop()
        if path and isinstance(name := member(schema, "x-mcp-header"), str) and TOKEN.fullmatch(name):
            found[PARAMETER + name.lower()] = path
        if isinstance(properties := member(schema, "properties"), dict):
            left += [(inner, (*path, key)) for key, inner in properties.items()]
    return found


def mirrored(message: Message, paths: ParameterPaths) -> dict[str, str]:
    """Returns the headers that repeat parts of the message."""
    values = _repeatable(message, paths)
    return {name: _encode(text) for name, value in values.items() if (text := _text(value)) is not None}


def ambiguous_header(headers: Headers) -> str | None:
    """Returns the reason if a server might read one of MCP's headers differently from the proxy."""
    seen = set()
    for name, _ in headers.multi_items():
        meant = name.replace("_", "-")  # CGI and WSGI servers cannot tell these apart
        if meant.startswith("mcp-") or meant == LAST_EVENT:
            is_misspelt = meant != name and not name.startswith(PARAMETER)
            if is_misspelt or meant in seen:
                return f"the header {meant!r:.80} is repeated or misspelt"
            seen.add(meant)
    return None


def mismatch(headers: Headers, sent: Iterable[Message], paths: ParameterPaths) -> str | None:
    """Returns the reason if a header says something other than the body. A missing one is the server's concern."""
    for message in sent:
        for name, value in _repeatable(message, paths).items():
            if name in headers and not _says(headers[name], value):
                return f"the header {name} differs from the body"
    return None


def _repeatable(message: Message, paths: ParameterPaths) -> dict[str, Any]:
    method, params = message.get("method"), message.get("params")
    values = {name: member(params, "arguments", *path) for name, path in paths.items()}
    values[METHOD] = method
    is_task = isinstance(method, str) and method.startswith("tasks/")
    if naming := "taskId" if is_task else NAME_MEMBERS.get(str(method)):
        values[NAME] = member(params, naming)
    if revision := stated_revision(message):
        values[VERSION] = revision
    return values


def _text(value: Any) -> str | None:
    if type(value) is float and value.is_integer():
        value = int(value)
    return str(value).lower() if type(value) in (bool, int, float) else value if type(value) is str else None


def _encode(text: str) -> str:
    if _PLAIN.fullmatch(text) and not _ENCODED.fullmatch(text):
        return text
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="


def _says(header: str, value: Any) -> bool:
    try:
        if encoded := _ENCODED.fullmatch(header):
            header = base64.b64decode(encoded[1], validate=True).decode()
    except ValueError:
        return False
    return (re.sub(r"\.0+$", "", header) if type(value) in (int, float) else header) == _text(value)
