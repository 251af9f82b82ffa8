"""Uses the shop through the official Python SDK, and prints what it gets: MODE TAG (URL | COMMAND...)."""

import asyncio
import os
import sys

from mcp import Client, MCPError, StdioServerParameters


async def main(mode, tag, target, *arguments):
    if arguments:
        target = StdioServerParameters(command=target, args=list(arguments), env=dict(os.environ))
    async with Client(target, mode=mode) as client:
        started = asyncio.Event()

        async def call(tool, arguments=None, **options):
            print((await client.call_tool(tool, arguments, **options)).content[0].text)

        async def show(progress, total, message):
            print("progress:", message, flush=True)

        async def note_start(*_):
            started.set()

        print(client.protocol_version)
        await client.list_tools()
        await call("stock", {"region": "Zürich"})
        await call("clear")
        await call("pay", progress_callback=show)
        await call("poll")
        print((await client.read_resource("shop://public")).contents[0].text)
        try:
            await client.read_resource("shop://secret")
        except MCPError as error:
            print(error.code)
        print((await client.get_prompt("greet")).messages[0].content.text)
        slow = asyncio.create_task(call("slow", {"tag": tag}, progress_callback=note_start))
        await started.wait()
        slow.cancel()
        await call("was_cancelled", {"tag": tag})


asyncio.run(main(*sys.argv[1:]))
