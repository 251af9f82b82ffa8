"""Traces real LangChain tools to a LangSmith stand-in on loopback, and saves the runs in several forms.

python record_runs.py FOLDER

hidden.jsonl is what the SDK uploads with `hide_inputs` and `hide_outputs`. nested.json is its own `Run` model with
`child_runs`, as `read_run(load_child_runs=True)` gives it.
"""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from langchain_core.messages import ToolCall
from langchain_core.tools import ToolException, tool
from langsmith import Client, traceable, tracing_context
from langsmith.schemas import Run

runs = {}


class Uploads(BaseHTTPRequestHandler):
    def do_POST(self):
        run = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        known = runs.setdefault(run.get("id") or self.path.rpartition("/")[2], {})
        known.update({key: value for key, value in run.items() if value is not None})
        known.get("extra", {}).get("runtime", {}).pop("platform", None)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"{}")

    do_PATCH = do_POST

    def log_message(self, *arguments):
        pass


@tool
def lookup(order: str) -> str:
    """Finds an order."""
    return "paid"


@tool
def crash(order: str) -> str:
    """Fails, and tells the model so."""
    raise ToolException(f"no such order: {order}")


@traceable
def billing():
    for called in (lookup, crash):
        called.invoke(
            ToolCall(type="tool_call", id=f"call_{called.name}", name=called.name, args={"order": "o_1"})
        )


def record(**options):
    runs.clear()
    url = f"http://127.0.0.1:{server.server_port}"
    client = Client(url, api_key="dummy-key", auto_batch_tracing=False, info={"version": "0"}, **options)
    with tracing_context(enabled=True, client=client):
        billing()
    client.flush()
    return list(runs.values())


crash.handle_tool_error = True
folder, server = Path(sys.argv[1]), HTTPServer(("127.0.0.1", 0), Uploads)
threading.Thread(target=server.serve_forever, daemon=True).start()
hidden = record(hide_inputs=True, hide_outputs=True)
(folder / "hidden.jsonl").write_text("".join(json.dumps(run) + "\n" for run in hidden))
root, *children = record()
nested = Run(**root, child_runs=[Run(**child) for child in children])
(folder / "nested.json").write_text(nested.model_dump_json(indent=1, exclude_none=True) + "\n")
