"""Decides whether each message between an MCP client and its server is passed on, held or refused."""

import threading
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from msgspec import Struct

from agentboundary.capture.mcp import messages, methods
from agentboundary.capture.mcp.held import HeldRequest, Release
from agentboundary.capture.mcp.messages import META, Message, RequestId, member, request_id
from agentboundary.capture.mcp.responses import Responses
from agentboundary.capture.tracker import CallTracker, OpenCall, ToolCall, notice
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.runtime.endings import CANCELLED, UNKNOWN, Outcome


class GateSettings(NamedTuple):
    """`name` is the user's name for the server, and `fallback_name` is its program or host."""

    tracker: CallTracker
    name: str | None
    fallback_name: str


class _Request(Struct):
    """A client request that has had no response yet."""

    method: str
    task_id: Any = None
    call: OpenCall | None = None
    held: HeldRequest | None = None
    is_awaited: bool = True
    repeats: int = 0  # further requests under this id, none of which is judged


class Admission(Struct):
    """What to do with one line or body from the client."""

    for_server: bytes = b""
    for_client: bytes = b""
    held: list[HeldRequest] = []


class MessageGate:
    """Judges and records one conversation. Any thread may call it, and it sends nothing itself.

    Request ids are told apart within a `scope`, since clients without a session all count from the same number.
    """

    def __init__(self, settings: GateSettings) -> None:
        self._settings, self._tracker = settings, settings.tracker
        self._responses = Responses(settings.tracker)
        self._lock = threading.Lock()
        self._requests: dict[tuple[object, RequestId], _Request] = {}
        self._client_info: Any = None
        self._server_info: Any = None
        self._is_closed = False

    def from_client(self, data: bytes, scope: object = None, *, is_line: bool = True) -> Admission:
        """Judges a line, or the body of an HTTP request."""
        answers: list[Message] = []
        admission = Admission()
        with self._lock:
            if self._is_closed:
                return admission
            try:
                parts, is_batch = messages.read_from_client(data, is_line)
            except InputError as error:
                is_batch = data.lstrip().startswith(b"[")
                self._refuse_line(data, scope, str(error), answers)
            else:
                passed = [
                    text
                    for message, text in parts
                    if self._admits(message, text, scope, is_batch, answers, admission.held)
                ]
                admission.for_server = data if len(passed) == len(parts) else messages.frame(passed, is_batch)
        admission.for_client = messages.frame(list(map(messages.encode, answers)), is_batch)
        return admission

    def from_server(self, found: Iterable[Message], scope: object = None) -> None:
        """Writes the receipts of any calls that these messages end. Only then may the client get them."""
        with self._lock:
            for message in () if self._is_closed else found:
                if "method" not in message:
                    self._on_response(message, scope)
                elif message["method"] in ("notifications/tasks", "notifications/tasks/status"):
                    self._responses.on_task_status(message.get("params"))

    def record_refusal(self, data: bytes, reason: str) -> None:
        """Records a message that its transport refused."""
        with self._lock:
            self._refuse(data, reason, None)

    def give_up(
        self, ids: Iterable[RequestId], scope: object = None, outcome: Outcome = UNKNOWN
    ) -> list[RequestId]:
        """Ends requests that will get no response, and returns the ids of those that had none.

        Any outcome but UNKNOWN means that the server did not take them.
        """
        with self._lock:
            unanswered = [one for one in ids if (scope, one) in self._requests]
            for key in ((scope, one) for one in unanswered):
                self._abandon(key, outcome)
                if scope is not None or outcome is not UNKNOWN:
                    self._requests.pop(key, None)
        return unanswered

    def cancel_waits(self, held: Collection[HeldRequest]) -> None:
        """Blocks those of the requests that still wait for approval."""
        with self._lock:
            for key in [key for key, request in self._requests.items() if request.held in held]:
                self._abandon(key)

    def awaits_response(self) -> bool:
        with self._lock:
            return any(request.is_awaited for request in self._requests.values())

    def client_left(self) -> None:
        """Blocks the calls that wait for approval, since nobody would receive their results."""
        with self._lock:
            for key in list(self._requests):
                self._cancel_wait(key)

    def close(self) -> None:
        """Gives every open call its receipt."""
        with self._lock:
            self._is_closed = True
            for key in list(self._requests):
                self._abandon(key)
            self._responses.close()

    def _admits(
        self,
        message: Any,
        text: bytes,
        scope: object,
        is_batch: bool,
        answers: list[Message],
        held: list[HeldRequest],
    ) -> bool:
        """Returns whether the message goes to the server now. If not, it adds to `answers` or to `held`."""
        method = member(message, "method")
        own_id = None if method is None else request_id(member(message, "id"))
        is_judged = isinstance(method, str) and method in methods.JUDGED
        earlier = None if own_id is None else self._requests.get((scope, own_id))
        if earlier and (is_judged or earlier.method in methods.JUDGED):
            # An answer under this id would be taken for that of the earlier request.
            answers.append(
                self._refuse(text, f"the id {own_id!r:.60} is that of an unanswered request", None)
            )
            return False
        if reason := messages.ambiguity(message):
            answers.append(self._refuse(text, reason, None if own_id is None else message["id"]))
            return False
        twin = None if own_id is None else self._requests.get((scope, messages.alternate_id(own_id)))
        if twin and twin is not earlier and (is_judged or twin.method in methods.JUDGED):
            reason = f"some servers would take the id {own_id!r:.60} for that of an unanswered request"
            answers.append(self._refuse(text, reason, message["id"]))
            return False
        params = message.get("params")
        if method == "notifications/cancelled":
            self._cancel(request_id(member(params, "requestId")), scope)
        elif method == "initialize" and scope is None:
            self._client_info = member(params, "clientInfo")
        if own_id is None:
            return True
        key = scope, own_id
        if not is_judged:
            repeats = earlier.repeats + 1 if earlier else 0
            is_awaited = method != "subscriptions/listen"
            self._requests[key] = _Request(method, member(params, "taskId"), None, None, is_awaited, repeats)
            return True
        try:
            waiting = self._start(key, message, messages.frame([text], is_batch), is_batch)
        except AgentBoundaryError as error:
            answers.append(_not_run(message, error))
            return False
        held += [waiting] if waiting else []
        return not waiting

    def _start(
        self, key: tuple[object, RequestId], message: Message, line: bytes, is_batch: bool
    ) -> HeldRequest | None:
        """Starts or continues a call. `line` holds this call alone, to be sent if it is approved later."""
        method, params = message["method"], message["params"]
        capability, name, arguments = methods.action_of(method, params, self._settings.name)
        self._require_one_reading(method, capability, arguments, line)
        proposed, request = self._tool_call(capability, name, arguments, params), _Request(method)

        def on_answer(refusal: Exception | None) -> None:
            with self._lock:  # also waits until the request has been registered, below
                held, request.held = request.held, None
                if refusal and self._requests.get(key) is request:
                    del self._requests[key]
            if held and refusal:
                answer = messages.encode(_not_run(message, refusal))
                held.release.set_result(Release(for_client=messages.frame([answer], is_batch)))
            elif held:
                held.release.set_result(Release(for_server=line))

        request.call = self._responses.continued_call(proposed, params)
        if request.call is None:
            request.call, is_held = self._tracker.start(proposed, on_answer)
            if is_held:
                request.held = HeldRequest(message)
                request.held.notice = self._tracker.how_to_answer(request.call.attempt)
        self._requests[key] = request
        return request.held

    def _require_one_reading(self, method: str, capability: str, arguments: Any, text: bytes) -> None:
        boundary = self._tracker.boundary  # a recorder's policies are not known here
        if not (
            boundary.has_recorder
            or any(p.reads_arguments and p.covers(capability) for p in boundary.policies)
        ):
            return
        if names := messages.confusable_names(arguments):
            reason = "some servers would take the arguments {!r:.60} and {!r:.60} for one".format(*names)
        elif method == methods.READ and methods.has_dot_segment(arguments["uri"]):
            reason = "the URI has a . or .. segment, so a server might read another resource"
        else:
            return
        self._refuse(text, reason, None)
        raise InputError(reason)

    def _cancel(self, cancelled: RequestId | None, scope: object) -> None:
        if cancelled is not None and scope is None:
            self._abandon((None, cancelled))
        elif cancelled is not None:  # nothing says whose request is meant, so none of that id may start
            for key in [key for key in self._requests if key[1] == cancelled]:
                if self._requests[key].held:
                    self._abandon(key)

    def _cancel_wait(self, key: tuple[object, RequestId]) -> bool:
        request = self._requests[key]
        if not (request.call and self._tracker.cancel_wait(request.call)):
            return False
        del self._requests[key]
        _drop_hold(request)
        return True

    def _abandon(self, key: tuple[object, RequestId], outcome: Outcome = UNKNOWN) -> None:
        if (request := self._requests.get(key)) is None or self._cancel_wait(key):
            return
        # The id stays taken, since a late response must not pass for that of another call.
        call, request.call, request.is_awaited = request.call, None, False
        outcome = CANCELLED if request.held else outcome  # approved just now, and not yet sent
        _drop_hold(request)
        if call:
            self._tracker.end(call, outcome)

    def _on_response(self, response: Message, scope: object) -> None:
        if (own_id := request_id(response.get("id"))) is None:
            return
        key = scope, own_id if (scope, own_id) in self._requests else messages.alternate_id(own_id)
        request = self._requests.get(key)
        if request is None or request.held:
            return
        if request.repeats:  # it could answer any of them, so it says nothing about a task
            request.repeats, request.method = request.repeats - 1, ""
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

    def _tool_call(self, capability: str, name: str | None, arguments: Any, params: Message) -> ToolCall:
        client = member(params, "_meta", META + "clientInfo") or self._client_info
        agent = {"framework": _label(client, "name"), "framework_version": _label(client, "version")}
        details = {
            "name": name,
            "tool_version": _label(self._server_info, "version"),
            "agent": {leaf: text for leaf, text in agent.items() if text} if agent["framework"] else None,
        }
        system = self._settings.name or _label(self._server_info, "name")
        return ToolCall(capability, arguments, system, self._settings.fallback_name, details)

    def _refuse_line(self, line: bytes, scope: object, reason: str, answers: list[Message]) -> None:
        refusal = self._refuse(line, reason, None, messages.PARSE_ERROR)
        # Whoever sent a request is waiting for an answer under its id.
        ids = [m.get("id") for m in messages.read_leniently(line) if "method" in m]
        free = [one for one in ids if type(one) in (str, int) and (scope, one) not in self._requests]
        answers += [refusal | {"id": message_id} for message_id in free] or [refusal]

    def _refuse(
        self, text: bytes, reason: str, message_id: Any, code: int = messages.INVALID_REQUEST
    ) -> Message:
        notice(f"a message from the client was not passed on: {reason}")
        facts = {"reason": reason.encode(errors="replace").decode(), "sha256": sha256_hex(text)}
        try:
            self._tracker.record_unreadable(self._tool_call("agentboundary.mcp.message", None, facts, {}))
        except AgentBoundaryError as error:
            notice(str(error))
        return messages.error_response(message_id, code, f"agentboundary refused this message: {reason}")


def _drop_hold(request: _Request) -> None:
    if request.held:
        request.held.release.set_result(Release())
        request.held = None


def _not_run(call: Message, error: Exception) -> Message:
    return messages.refusal(call, f"agentboundary did not run this call. {error}")


def _label(info: Any, name: str) -> str | None:
    """Returns a field of a peer's description of itself, if it is printable text."""
    text = member(info, name)
    return text[:200] if isinstance(text, str) and text and text.isprintable() else None
