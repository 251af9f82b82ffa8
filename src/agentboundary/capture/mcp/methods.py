"""The requests that policies judge: tool calls, resource reads and prompts."""

import re
from typing import Any
from urllib.parse import unquote

from agentboundary.receipt.capabilities import mcp_capability

CALL, READ, PROMPT = "tools/call", "resources/read", "prompts/get"
NAME_MEMBERS = {CALL: "name", READ: "uri", PROMPT: "name"}
"""The member of each method's params that says what is asked for."""
JUDGED = frozenset(NAME_MEMBERS)

# These lie outside `mcp.*`, so that no rule for tools covers them and no tool's name can pass for one.
_NAMESPACES = {READ: "mcp-resource", PROMPT: "mcp-prompt"}
_DOT_SEGMENT = re.compile(r"[/\\:]\.\.?([/\\?#]|$)")


def action_of(method: str, params: dict[str, Any], server: str | None) -> tuple[str, str, Any]:
    """Returns the capability, the tool's name and the arguments that a receipt gives for the request."""
    if method == READ:
        name, word, arguments = READ, "read", {"uri": params["uri"]}
    else:
        name, word, arguments = params["name"], params["name"], params.get("arguments") or {}
    return _NAMESPACES.get(method, "mcp") + mcp_capability(server, word).removeprefix("mcp"), name, arguments


def has_dot_segment(uri: str) -> bool:
    """Whether a server may resolve the URI to one that begins differently."""
    return _DOT_SEGMENT.search(unquote(uri)) is not None
