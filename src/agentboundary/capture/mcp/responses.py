"""Reads the server's responses to tool calls, which can take several rounds of input or run on as tasks."""

from typing import Any

from agentboundary.capture.mcp.messages import Message, member
from agentboundary.capture.tracker import CallTracker, OpenCall, ToolCall
from agentboundary.receipt.canonical import canonical_json
from agentboundary.runtime.endings import SUCCEEDED, TOOL_ERROR, UNKNOWN, Outcome, failed

_MAX_SUSPENDED = 1000


class Responses:
    """Ends each call when a response shows its outcome, and suspends it until then. Not thread-safe."""

    def __init__(self, tracker: CallTracker) -> None:
        self._tracker = tracker
        self._awaiting_input: dict[OpenCall, Any] = {}  # each with the requestState that continues it
        self._tasks: dict[str, OpenCall] = {}

    def continued_call(self, proposed: ToolCall, params: Message) -> OpenCall | None:
        """Returns the suspended call for which this request brings input, if it is unchanged and still approved."""
        if "requestState" not in params and "inputResponses" not in params:
            return None
        wanted = proposed.capability, proposed.details["name"], canonical_json(proposed.arguments)
        for call, state in self._awaiting_input.items():
            tool = call.attempt.action.tool
            is_same = (tool["capability"], tool["name"], call.attempt.canonical_arguments) == wanted
            if is_same and state == params.get("requestState"):
                del self._awaiting_input[call]
                if self._tracker.has_stale_approval(call):
                    self._tracker.end(call)
                    return None
                call.last_seen = self._tracker.now()
                return call
        return None

    def close(self) -> None:
        """Ends the calls that are still suspended."""
        for call in [*self._awaiting_input, *self._tasks.values()]:
            self._tracker.end(call)
        self._awaiting_input.clear()
        self._tasks.clear()

    def on_call_response(self, call: OpenCall, response: Message) -> None:
        result = response.get("result")
        kind = member(result, "resultType")
        task = result if kind == "task" else member(result, "task")
        if kind == "input_required":
            call.last_seen = self._tracker.now()
            self._awaiting_input[call] = member(result, "requestState")
            if len(self._awaiting_input) > _MAX_SUSPENDED:
                del self._awaiting_input[oldest := next(iter(self._awaiting_input))]
                self._tracker.end(oldest)
        elif isinstance(task_id := member(task, "taskId"), str):
            if task_id in self._tasks or len(self._tasks) >= _MAX_SUSPENDED:
                self._tracker.end(
                    self._tasks.pop(task_id if task_id in self._tasks else next(iter(self._tasks)))
                )
            self._tasks[task_id] = call
            self.on_task_status(task)
        else:
            self._tracker.end(call, _outcome(response))

    def on_task_status(self, task: Any) -> None:
        task_id, status = member(task, "taskId"), member(task, "status")
        if not isinstance(task_id, str) or (call := self._tasks.get(task_id)) is None:
            return
        if call.guess is UNKNOWN:
            call.last_seen = self._tracker.now()
        if status == "completed" and "result" not in task:
            call.guess = SUCCEEDED  # in older revisions, tasks/result may yet show an error
        elif status == "failed" and "error" not in task:
            self._tracker.end(self._tasks.pop(task_id), failed("task-failed"))
        elif status in ("completed", "failed", "cancelled"):
            self._tracker.end(self._tasks.pop(task_id), UNKNOWN if status == "cancelled" else _outcome(task))

    def on_task_result(self, task_id: Any, response: Message) -> None:
        if isinstance(task_id, str) and (call := self._tasks.pop(task_id, None)):
            has_expired = call.guess is SUCCEEDED and response.get("error") is not None
            self._tracker.end(call, UNKNOWN if has_expired else _outcome(response))


def _outcome(response: Message) -> Outcome:
    if response.get("error") is not None:
        code = member(response, "error", "code")
        return failed(f"rpc-error:{code}" if type(code) is int else "rpc-error")
    result = response.get("result")
    if not isinstance(result, dict) or result.get("resultType", "complete") != "complete":
        return UNKNOWN
    return TOOL_ERROR if result.get("isError") else SUCCEEDED
