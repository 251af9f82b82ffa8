"""The requests that policies can cover: tool calls, resource reads and prompts."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from agentboundary.policy.actions import Policy
from agentboundary.receipt.capabilities import mcp_capability

CALL, READ, PROMPT = "tools/call", "resources/read", "prompts/get"
NAME_MEMBERS = {CALL: "name", READ: "uri", PROMPT: "name"}
"""The member of each method's params that says what is asked for."""
ALL = frozenset(NAME_MEMBERS)
NAMED_MEMBER = "mcp_methods"
"""The member in which a recorder lists the methods that its policies name, with spaces between them."""

# These lie outside `mcp.*`, so that no rule for tools covers them and no tool's name can pass for one.
_NAMESPACES = {READ: "mcp-resource", PROMPT: "mcp-prompt"}
_DOT_SEGMENT = re.compile(r"[/\\:]\.\.?([/\\?#]|$)")


def named_in(policies: Iterable[Policy]) -> frozenset[str]:
    """Returns the methods to judge: tool calls, and the others if some entry names their namespace."""
    patterns = [pattern for policy in policies for pattern in policy.entry.get("capabilities", ())]
    named = {method for method, word in _NAMESPACES.items() if any(p.startswith(word) for p in patterns)}
    return frozenset(_NAMESPACES.keys() if any(p.startswith("mcp-*") for p in patterns) else named) | {CALL}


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
