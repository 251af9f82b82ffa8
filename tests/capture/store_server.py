"""A real MCP server for the proxy to wrap."""

from typing import Annotated

import anyio
from mcp.server.mcpserver import Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("store", version="1.0")
items = {"a": "apple", "b": "banana"}


class Confirmation(BaseModel):
    confirm: bool


def ask(key: str) -> Elicit[Confirmation]:
    return Elicit(f"Delete {key}?", Confirmation)


@server.tool()
def get_item(key: str) -> str:
    return items[key]


@server.tool()
def delete_item(key: str, answer: Annotated[Confirmation, Resolve(ask)]) -> str:
    return items.pop(key) if answer.confirm else "kept"


@server.tool()
def clear() -> str:
    items.clear()
    return "cleared"


@server.tool()
async def slow() -> str:
    await anyio.sleep(600)
    return "late"


server.run()
