"""Decides whether each line between an MCP client and its server is passed on, held or refused."""

import threading
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from agentboundary.capture.mcp import messages
from agentboundary.capture.mcp.messages import CALL, META, Message, RequestId, member, request_id
from agentboundary.capture.mcp.responses import Responses
from agentboundary.capture.tracker import CallTracker, OpenCall, ToolCall, notice
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.receipt.capabilities import mcp_capability
from agentboundary.receipt.hashes import sha256_hex

_Send = Callable[[bytes], None]


class _Request(Struct):
    """A client request that has had no response yet."""

    method: str
    task_id: Any = None
    call: OpenCall | None = None


class MessageGate:
    """Filters both directions, each on its own thread. Nothing is sent under the lock, since a send can block."""

    def __init__(
        self, tracker: CallTracker, name: str | None, program: str, to_server: _Send, to_client: _Send
    ) -> None:
        self._tracker, self._responses = tracker, Responses(tracker)
        self._name, self._program = name, program
        self._to_server, self._to_client = to_server, to_client
        self._lock = threading.Lock()
        self._requests: dict[RequestId, _Request] = {}
        self._client_info: Any = None
        self._server_info: Any = None
        self._is_closed = False

    def from_client(self, line: bytes) -> None:
        if line.isspace():
            self._to_server(line)
            return
        passed: list[bytes] = []
        answers: list[Message] = []
        with self._lock:
            if self._is_closed:
                return
            try:
                parts, is_batch = messages.read_client_line(line)
            except InputError as error:
                self._refuse_line(line, str(error), answers)
                parts, is_batch = [(None, b"")], line.lstrip().startswith(b"[")
            else:
                passed = [text for message, text in parts if self._admits(message, text, is_batch, answers)]
        if forwarded := line if len(passed) == len(parts) else messages.frame(passed, is_batch):
            self._to_server(forwarded)
        if answers:
            self._to_client(messages.frame(list(map(messages.encode, answers)), is_batch))

    def from_server(self, line: bytes) -> None:
        """Writes the receipts of any calls that the line ends, and only then passes it to the client."""
        found = messages.read_leniently(line)
        with self._lock:
            for message in () if self._is_closed else found:
                if "method" not in message:
                    self._on_response(message)
                elif message["method"] in ("notifications/tasks", "notifications/tasks/status"):
                    self._responses.on_task_status(message.get("params"))
        self._to_client(line)

    def client_left(self) -> None:
        """Blocks the calls that wait for approval, since nobody would receive their results."""
        with self._lock:
            for key, request in list(self._requests.items()):
                if request.call and self._tracker.cancel_wait(request.call):
                    del self._requests[key]

    def close(self) -> None:
        """Gives every open call its receipt."""
        with self._lock:
            self._is_closed = True
        self._tracker.close()

    def _admits(self, message: Any, text: bytes, is_batch: bool, answers: list[Message]) -> bool:
        """Returns whether the message goes to the server now. A refusal is added to `answers`."""
        key = request_id(member(message, "id")) if member(message, "method") is not None else None
        earlier = None if key is None else self._requests.get(key)
        if earlier and CALL in (earlier.method, message["method"]):
            # An answer under this id would be taken for that of the earlier request.
            answers.append(self._refuse(text, f"the id {key!r:.60} is that of an unanswered request", None))
            return False
        if reason := messages.ambiguity(message):
            answers.append(self._refuse(text, reason, None if key is None else message["id"]))
            return False
        method, params = message.get("method"), message.get("params")
        if method == "notifications/cancelled":
            self._cancel(request_id(member(params, "requestId")))
        elif method == "initialize":
            self._client_info = member(params, "clientInfo")
        if key is None:
            return True
        if method != CALL:
            self._requests[key] = _Request(method, member(params, "taskId"))
            return True
        try:
            return self._admits_call(key, message, messages.frame([text], is_batch), is_batch)
        except AgentBoundaryError as error:
            answers.append(_not_run(message, error))
            return False

    def _admits_call(self, key: RequestId, message: Message, line: bytes, is_batch: bool) -> bool:
        """Starts or continues a tool call. `line` holds this call alone, to be sent if it is approved later."""
        params, request = message["params"], _Request(CALL)
        capability, arguments = mcp_capability(self._name, params["name"]), params.get("arguments") or {}
        self._require_distinct_names(capability, arguments, line)

        def on_answer(refusal: Exception | None) -> None:
            with self._lock:  # also waits until the request has been registered, below
                if refusal and self._requests.get(key) is request:
                    del self._requests[key]
            if refusal:
                self._to_client(messages.frame([messages.encode(_not_run(message, refusal))], is_batch))
            else:
                self._to_server(line)

        request.call, is_held = self._responses.continued_call(params, arguments), False
        if request.call is None:
            request.call, is_held = self._tracker.start(
                self._tool_call(capability, arguments, params), on_answer
            )
        self._requests[key] = request
        return not is_held

    def _require_distinct_names(self, capability: str, arguments: Any, text: bytes) -> None:
        boundary = self._tracker.boundary  # a recorder's policies are not known here
        matters = boundary.remote or any(
            p.reads_arguments and p.covers(capability) for p in boundary.policies
        )
        if matters and (names := messages.confusable_names(arguments)):
            reason = "some servers would take the arguments {!r:.60} and {!r:.60} for one".format(*names)
            self._refuse(text, reason, None)
            raise InputError(reason)

    def _cancel(self, key: RequestId | None) -> None:
        if key is None or (request := self._requests.get(key)) is None or request.call is None:
            return
        if self._tracker.cancel_wait(request.call):
            del self._requests[key]
        else:
            # The id stays taken, since a late response must not pass for that of another call.
            self._tracker.end(request.call)
            request.call = None

    def _on_response(self, response: Message) -> None:
        if (key := request_id(response.get("id"))) is None:
            return
        key = key if key in self._requests else messages.alternate_id(key)
        request = self._requests.get(key)
        if request is None or (request.call and not self._tracker.is_running(request.call)):
            return
        del self._requests[key]
        result = response.get("result")
        introduced = member(result, "serverInfo") if request.method == "initialize" else None
        self._server_info = member(result, "_meta", META + "serverInfo") or introduced or self._server_info
        if request.call:
            self._responses.on_call_response(request.call, response)
        elif request.method == "tasks/result":
            self._responses.on_task_result(request.task_id, response)
        elif request.method.startswith("tasks/"):
            tasks = member(result, "tasks")
            for task in tasks if isinstance(tasks, list) else [result]:
                self._responses.on_task_status(task)

    def _tool_call(self, capability: str, arguments: Any, params: Message) -> ToolCall:
        client = member(params, "_meta", META + "clientInfo") or self._client_info
        agent = {"framework": _label(client, "name"), "framework_version": _label(client, "version")}
        details = {
            "name": params.get("name"),
            "tool_version": _label(self._server_info, "version"),
            "agent": {leaf: text for leaf, text in agent.items() if text} if agent["framework"] else None,
        }
        system = self._name or _label(self._server_info, "name")
        return ToolCall(capability, arguments, system, self._program, details)

    def _refuse_line(self, line: bytes, reason: str, answers: list[Message]) -> None:
        refusal = self._refuse(line, reason, None, messages.PARSE_ERROR)
        # Whoever sent a request is waiting for an answer under its id.
        requests = [m for m in messages.read_leniently(line) if "method" in m]
        ids = [m["id"] for m in requests if type(m.get("id")) in (str, int) and m["id"] not in self._requests]
        answers += [refusal | {"id": message_id} for message_id in ids] or [refusal]

    def _refuse(
        self, text: bytes, reason: str, message_id: Any, code: int = messages.INVALID_REQUEST
    ) -> Message:
        notice(f"a message from the client was not passed on: {reason}")
        facts = {"reason": reason.encode(errors="replace").decode(), "sha256": sha256_hex(text)}
        try:
            self._tracker.record_unreadable(self._tool_call("agentboundary.mcp.message", facts, {}))
        except AgentBoundaryError as error:
            notice(str(error))
        return messages.error_response(message_id, code, f"agentboundary refused this message: {reason}")


def _not_run(call: Message, error: Exception) -> Message:
    return messages.tool_error(call, f"agentboundary did not run this call. {error}")


def _label(info: Any, name: str) -> str | None:
    """Returns a field of a peer's description of itself, if it is printable text."""
    text = member(info, name)
    return text[:200] if isinstance(text, str) and text and text.isprintable() else None
