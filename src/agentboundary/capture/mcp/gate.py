"""Decides what becomes of each line between an MCP client and its server."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from agentboundary.capture.mcp import messages
from agentboundary.capture.mcp.messages import CALL, META, Message, RequestId, member, request_id
from agentboundary.capture.mcp.progress import Call, Progress
from agentboundary.capture.recording import Capture, built_in_policy, notice
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.policy.actions import ALLOW, DENY
from agentboundary.receipt.capabilities import mcp_capability
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.receipt.provenance import INFERRED
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.model import BLOCKED, Action, Outcome

if TYPE_CHECKING:
    from agentboundary.capture.mcp.holding import Holding

MAX_HELD = 200

_UNREADABLE = built_in_policy(
    "unreadable", DENY, "A message that could be read in two ways is not passed on."
)

Send = Callable[[bytes], None]


@dataclass(eq=False)
class _Request:
    """A request of the client's that has had no response."""

    method: str
    task_id: Any = None
    call: Call | None = None
    is_held: bool = False


class Gate:
    """Each side calls it from a thread of its own. Nothing is sent under the lock, since sending can wait."""

    def __init__(
        self, capture: Capture, name: str | None, program: str, to_server: Send, to_client: Send
    ) -> None:
        self._capture, self._boundary = capture, capture.boundary
        self._name, self._program = name, program
        self._to_server, self._to_client = to_server, to_client
        self._lock = threading.Lock()
        self._requests: dict[RequestId, _Request] = {}
        self._progress = Progress(self._boundary)
        self._holding: Holding | None = None
        self._held = 0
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
        """A result reaches the client only after its receipt is written."""
        found = messages.read_leniently(line)
        with self._lock:
            for message in found:
                if "method" not in message:
                    self._take_response(message)
                elif message["method"] in ("notifications/tasks", "notifications/tasks/status"):
                    self._progress.task_reported(message.get("params"))
        self._to_client(line)

    def client_left(self) -> None:
        """Nobody would hear the results of the calls that still wait, so they must not start."""
        with self._lock:
            for key in [key for key, request in self._requests.items() if request.is_held]:
                self._cancel(key)

    def close(self) -> None:
        """Gives every open call its receipt."""
        with self._lock:
            self._is_closed = True
            for key in list(self._requests):
                self._cancel(key)
            self._progress.close()
        if self._holding:
            self._holding.wait_until_idle(5)

    def _admits(self, message: Any, text: bytes, is_batch: bool, answers: list[Message]) -> bool:
        """Whether the message goes to the server now."""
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

    def _admits_call(self, key: RequestId, message: Message, alone: bytes, is_batch: bool) -> bool:
        params = message["params"]
        arguments = params.get("arguments") or {}
        action = self._describe(mcp_capability(self._name, params["name"]), arguments, params)
        attempt = self._boundary.judge(action)
        self._require_distinct_names(attempt, alone)
        if (call := self._progress.continued(attempt, params)) is None:
            if attempt.needs_approval:
                self._hold(key, attempt, message, alone, is_batch)
                return False
            if attempt.decision != ALLOW:
                self._boundary.begin(action)  # records the denial and raises it
            attempt.intend()
            call = Call(attempt)
            if objection := self._capture.rehearsal(attempt):
                notice(objection)
        call.touch()
        self._requests[key] = _Request(CALL, call=call)
        return True

    def _require_distinct_names(self, attempt: Attempt, text: bytes) -> None:
        capability = attempt.action.tool["capability"]
        matters = any(p.reads_arguments and p.covers(capability) for p in self._boundary.policies)
        if matters and (names := messages.confusable_names(attempt.action.arguments)):
            reason = "some servers would take the arguments {!r:.60} and {!r:.60} for one".format(*names)
            self._refuse(text, reason, None)
            raise InputError(reason)

    def _hold(
        self, key: RequestId, proposed: Attempt, message: Message, alone: bytes, is_batch: bool
    ) -> None:
        if self._held >= MAX_HELD:
            proposed.finish(BLOCKED, error_code="too-many-waiting")
            raise InputError(f"{MAX_HELD} calls are already waiting for approval")
        if self._holding is None:
            from agentboundary.capture.mcp.holding import Holding  # asyncio is slow to import

            self._holding = Holding()
        request = self._requests[key] = _Request(CALL, is_held=True)
        self._held += 1

        async def wait() -> None:
            try:
                attempt = await self._boundary.abegin(proposed.action)
            except (AgentBoundaryError, OSError) as error:
                if self._release(key, request, None):
                    self._to_client(messages.frame([messages.encode(_not_run(message, error))], is_batch))
            else:
                if self._release(key, request, attempt):
                    self._to_server(alone)

        self._holding.start(request, wait())

    def _release(self, key: RequestId, request: _Request, admitted: Attempt | None) -> bool:
        """Ends a wait. False if the call was cancelled in the meantime."""
        with self._lock:
            if not request.is_held:
                if admitted:
                    admitted.finish(BLOCKED, error_code="cancelled")
                return False
            request.is_held = False
            self._held -= 1
            if admitted:
                request.call = Call(admitted)
                request.call.touch()
            else:
                del self._requests[key]
            return True

    def _cancel(self, key: RequestId | None) -> None:
        if key is None or (request := self._requests.get(key)) is None:
            return
        if request.is_held and self._holding:
            request.is_held = False
            self._held -= 1
            del self._requests[key]
            self._holding.cancel(request)
        elif request.call:
            # The id stays taken, since a late response must not pass for that of another call.
            self._progress.abandon(request.call)
            request.call = None

    def _take_response(self, response: Message) -> None:
        if (key := request_id(response.get("id"))) is None:
            return
        key = key if key in self._requests else messages.respelt(key)
        if (request := self._requests.get(key)) is None or request.is_held:
            return
        del self._requests[key]
        result = response.get("result")
        introduced = member(result, "serverInfo") if request.method == "initialize" else None
        self._server_info = member(result, "_meta", META + "serverInfo") or introduced or self._server_info
        if request.call:
            self._progress.answered(request.call, response)
        elif request.method == "tasks/result":
            self._progress.task_answered(request.task_id, response)
        elif request.method.startswith("tasks/"):
            tasks = member(result, "tasks")
            for task in tasks if isinstance(tasks, list) else [result]:
                self._progress.task_reported(task)

    def _describe(self, capability: str, arguments: Any, params: Message) -> Action:
        client = member(params, "_meta", META + "clientInfo") or self._client_info
        agent = {"framework": _label(client, "name"), "framework_version": _label(client, "version")}
        system = self._name or _label(self._server_info, "name")
        return self._capture.describe(
            capability,
            arguments,
            {} if system else {"target.system": INFERRED},
            system=system or self._program,
            name=params.get("name"),
            tool_version=_label(self._server_info, "version"),
            agent={leaf: text for leaf, text in agent.items() if text} if agent["framework"] else None,
        )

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
            action = self._describe("agentboundary.mcp.message", facts, {})
            self._boundary.record([(action, Outcome(BLOCKED, error_code="unreadable"))], _UNREADABLE)
        except AgentBoundaryError as error:
            notice(str(error))
        return messages.error_response(message_id, code, f"agentboundary refused this message: {reason}")


def _not_run(call: Message, error: Exception) -> Message:
    return messages.tool_error(call, f"agentboundary did not run this call. {error}")


def _label(info: Any, name: str) -> str | None:
    """What a peer says of itself, if it is fit for a receipt."""
    text = member(info, name)
    return text[:200] if isinstance(text, str) and text and text.isprintable() else None
