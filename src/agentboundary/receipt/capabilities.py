"""Turns other products' tool names into capabilities: lower-case ASCII words joined by dots."""

import re
from functools import lru_cache

_NOT_IN_A_WORD = re.compile(r"[^a-z0-9_-]+")


@lru_cache(maxsize=4096)
def tool_capability(namespace: str, tool: str) -> str:
    """Returns a tool's capability: `Bash` in the namespace `claude-code` is `claude-code.bash`.

    `mcp__billing__refund` is `mcp.billing.refund` in any namespace, so that one policy serves
    wherever that tool is seen.
    """
    server, separator, name = tool.removeprefix("mcp__").partition("__")
    if tool.startswith("mcp__") and separator:
        return mcp_capability(server, name)
    return f"{namespace}.{_words(tool)}"


def mcp_capability(server: str | None, tool: str) -> str:
    """Returns `mcp.SERVER.TOOL`. The server is one word, so `mcp.billing.*` covers no other server."""
    return f"mcp.{_words(tool)}" if server is None else f"mcp.{_word(server)}.{_words(tool)}"


def _words(name: str) -> str:
    return ".".join(map(_word, name.split(".")))


def _word(text: str) -> str:
    # Other letters become their code points, so that names in other scripts stay distinct.
    return _NOT_IN_A_WORD.sub("_", text.encode("ascii", "backslashreplace").decode().lower()) or "_"
