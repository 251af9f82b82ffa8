"""A shop on the official Python SDK. It prints its port, or with `stdio` serves standard input. See server.mjs."""

import socket
import sys
from typing import Annotated

import anyio
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.streamable_http import EventMessage, EventStore
from pydantic import Field

server = MCPServer("shop", version="1.0", log_level="CRITICAL")
cancelled = {}


class Events(EventStore):
    def __init__(self):
        self.events = []

    async def store_event(self, stream_id, message):
        self.events.append((stream_id, message))
        return str(len(self.events))

    async def replay_events_after(self, last_event_id, send_callback):
        stream = self.events[int(last_event_id) - 1][0]
        for number, (other, message) in enumerate(self.events, 1):
            if number > int(last_event_id) and other == stream and message:
                await send_callback(EventMessage(message, str(number)))
        return stream


@server.tool()
def stock(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    return f"stock in {region}"


@server.tool()
async def poll(context: Context) -> str:
    await context.close_sse_stream()
    await anyio.sleep(0.1)
    return "polled"


@server.tool()
async def slow(tag: str, context: Context) -> str:
    cancelled[tag] = anyio.Event()
    try:
        await context.report_progress(1)
        await anyio.sleep_forever()
    finally:
        cancelled[tag].set()


@server.tool()
async def was_cancelled(tag: str) -> str:
    await cancelled[tag].wait()
    return "cancelled"


server.add_tool(lambda: "paid", name="pay")
server.add_tool(lambda: "cleared", name="clear")
server.resource("shop://public", name="public")(lambda: "open")
server.resource("shop://secret", name="secret")(lambda: "hidden")
server.prompt("greet")(lambda: "hello")

if sys.argv[1:] == ["stdio"]:
    server.run()
else:
    listening = socket.create_server(("127.0.0.1", 0))
    print(listening.getsockname()[1], flush=True)
    app = server.streamable_http_app(event_store=Events(), retry_interval=20)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listening])
