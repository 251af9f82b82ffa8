"""An MCP server with one tool whose name has a dot. It uses no SDK, so that it starts before an agent's first call."""

import json
import sys

RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "store", "version": "1"},
    },
    "tools/list": {
        "tools": [{"name": "admin.delete", "description": "Deletes", "inputSchema": {"type": "object"}}]
    },
    "tools/call": {"content": [{"type": "text", "text": "deleted"}]},
}

for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = RESULTS.get(request["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
