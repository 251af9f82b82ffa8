"""A model API on loopback that plays a script, so that real agents run in tests without an account.

    with ScriptedModel([Call("Bash", {"command": "ls"}), [Call(...), Call(...)]]) as model:
        subprocess.run(["claude", "-p", "go"], env=os.environ | model.environment)
        model.results  # what the agent told the model of each call

A turn of the script is one call, or a list of calls made together. The turn to play follows from the
conversation in the request, so a resumed agent carries on where it stopped. After the last, the model says FINAL_TEXT.
To speak another API, add a function to `APIS`.
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

FINAL_TEXT = "The script has ended."
JSON, EVENTS = "application/json", "text/event-stream"


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict | str = field(default_factory=dict)
    """A text is the input of a free-form tool, such as Codex's `apply_patch`."""


@dataclass(frozen=True)
class Result:
    text: str
    is_error: bool = False


class ScriptedModel:
    """`branches` maps a text to the script for conversations whose first message holds it, such as a sub-agent's.

    `listener` is a listening socket to serve on, such as one in another network namespace.
    """

    def __init__(self, script=(), branches=None, listener=None):
        self.scripts = {**(branches or {}), "": script}
        self.requests = []
        """The path, headers and body of each request."""
        self.calls = {}
        """Each call that was played, by its id."""
        self.results_by_id = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        if listener:
            self._server.socket.close()
            self._server.socket = listener
        self._server.model = self
        self.port = self._server.socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    @property
    def environment(self):
        """The variables that point agents here, with dummy keys and no other traffic."""
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "dummy-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GEMINI_API_KEY": "dummy-key",
            "OPENAI_API_KEY": "dummy-key",
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": self.url,
            "COPILOT_PROVIDER_API_KEY": "dummy-key",
            "NO_PROXY": "127.0.0.1",
        }

    @property
    def results(self):
        """The result of each call that has one, in the order of the calls."""
        return [self.results_by_id[call_id] for call_id in self.calls if call_id in self.results_by_id]

    def play(self, opening, results, id_prefix):
        """Returns the next calls by their ids, given a conversation's first message and its results by id."""
        self.results_by_id.update(results)
        branch, script = next(
            (number, script) for number, (text, script) in enumerate(self.scripts.items()) if text in opening
        )
        for number, turn in enumerate(script):
            together = turn if isinstance(turn, list) else [turn]
            calls = {f"{id_prefix}{branch}_{number}_{place}": call for place, call in enumerate(together)}
            if not calls.keys() & results.keys():
                self.calls.update(calls)
                return calls
        return {}


def event_stream(events):
    return EVENTS, "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def anthropic_messages(model, request):
    messages = request["messages"]
    results = {
        block["tool_use_id"]: Result(_anthropic_text(block.get("content", "")), bool(block.get("is_error")))
        for message in messages
        if not isinstance(message["content"], str)
        for block in message["content"]
        if block["type"] == "tool_result"
    }
    opening = _anthropic_text(messages[0]["content"])
    # A request without tools is a side job of the agent's, such as a title for the conversation.
    calls = model.play(opening, results, "toolu_") if request.get("tools") else {}
    content = [
        {"type": "tool_use", "id": call_id, "name": call.name, "input": call.arguments}
        for call_id, call in calls.items()
    ]
    reply = {
        "type": "message",
        "id": f"msg_{len(model.requests)}",
        "role": "assistant",
        "model": request["model"],
        "content": content or [{"type": "text", "text": FINAL_TEXT}],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 10, "output_tokens": 10},
    }
    return event_stream(_anthropic_events(reply)) if request.get("stream") else (JSON, json.dumps(reply))


def _anthropic_text(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


def _anthropic_events(reply):
    yield {"type": "message_start", "message": reply | {"content": [], "stop_reason": None}}
    for index, block in enumerate(reply["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": reply["stop_reason"]}, "usage": reply["usage"]}
    yield {"type": "message_stop"}


def openai_responses(model, request):
    items = request["input"]
    results = {
        item["call_id"]: Result(
            item["output"] if isinstance(item["output"], str) else json.dumps(item["output"])
        )
        for item in items
        if item.get("type", "").endswith("_call_output")
    }
    opening = json.dumps([item for item in items if item.get("role") == "user"])
    calls = model.play(opening, results, "call_") if request.get("tools") else {}
    closing = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": FINAL_TEXT}],
    }
    output = [_openai_call(call_id, call) for call_id, call in calls.items()] or [closing]
    reply = {"id": f"resp_{len(model.requests)}", "object": "response", "model": request["model"]}
    usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
    return event_stream(
        [
            {"type": "response.created", "response": reply | {"output": []}},
            *(
                {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
                for index, item in enumerate(output)
                for stage in ("added", "done")
            ),
            {
                "type": "response.completed",
                "response": reply | {"status": "completed", "output": output, "usage": usage},
            },
        ]
    )


def _openai_call(call_id, call):
    """A name such as `mcp__store/get` is that of a tool in a namespace."""
    namespace, _, name = call.name.rpartition("/")
    item = {"call_id": call_id, "name": name} | ({"namespace": namespace} if namespace else {})
    if isinstance(call.arguments, str):
        return item | {"type": "custom_tool_call", "input": call.arguments}
    return item | {"type": "function_call", "arguments": json.dumps(call.arguments)}


def gemini_content(model, request):
    parts = [part for message in request["contents"] for part in message.get("parts", ())]
    results = {
        # Gemini CLI puts the tool's name in front of an id.
        answer["id"].rpartition("__")[2]: Result(
            "\n".join(map(str, answer["response"].values())), "error" in answer["response"]
        )
        for answer in (part["functionResponse"] for part in parts if "functionResponse" in part)
    }
    opening = "\n".join(part.get("text", "") for part in parts)
    calls = model.play(opening, results, "call_") if request.get("tools") else {}
    said = [
        {"functionCall": {"id": call_id, "name": call.name, "args": call.arguments}}
        for call_id, call in calls.items()
    ]
    candidate = {
        "content": {"role": "model", "parts": said or [{"text": FINAL_TEXT}]},
        "finishReason": "STOP",
    }
    return json.dumps({"candidates": [candidate], "usageMetadata": {"totalTokenCount": 20}})


APIS = {
    "/v1/responses": openai_responses,
    ":generateContent": lambda model, request: (JSON, gemini_content(model, request)),
    ":streamGenerateContent": lambda model, request: (EVENTS, f"data: {gemini_content(model, request)}\n\n"),
    ":countTokens": lambda model, request: (JSON, json.dumps({"totalTokens": 10})),
    "/v1/messages": anthropic_messages,
    "/v1/messages/count_tokens": lambda model, request: (JSON, json.dumps({"input_tokens": 10})),
}
"""By the end of a path, the function that returns the type and the text of the reply."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model, path = self.server.model, urlsplit(self.path).path
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if api is None:
            self.send_error(404)
            return
        request = json.loads(body)
        model.requests.append((path, dict(self.headers), request))
        kind, text = api(model, request)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *details):
        pass
