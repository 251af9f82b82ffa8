"""Follows admitted calls to their end, so that each gets one receipt however many requests it takes."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agentboundary.capture.mcp.messages import Message, member
from agentboundary.capture.recording import OUTCOME_UNKNOWN, finish_unseen, notice
from agentboundary.ledger.errors import LedgerError
from agentboundary.receipt.times import SECOND, format_time, instant
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.model import FAILURE, Outcome, utc_now

MAX_SUSPENDED = 1000

_TOOL_ERROR = Outcome(FAILURE, error_code="tool-error")


@dataclass(eq=False)
class Call:
    """A call that the server has been given."""

    attempt: Attempt
    last_seen: str = ""
    is_completed_task: bool = False

    def touch(self) -> None:
        self.last_seen = format_time(utc_now())


class Progress:
    """Not thread-safe."""

    def __init__(self, boundary: Boundary) -> None:
        self._boundary = boundary
        self._awaiting_input: dict[Call, Any] = {}  # each with the requestState that continues it
        self._tasks: dict[str, Call] = {}

    def continued(self, proposed: Attempt, params: Message) -> Call | None:
        """The call for which this request brings input, if it is still the action that was admitted."""
        if "requestState" not in params and "inputResponses" not in params:
            return None
        wanted = proposed.action.tool["name"], proposed.arguments_hash, params.get("requestState")
        for call, state in self._awaiting_input.items():
            if (call.attempt.action.tool["name"], call.attempt.arguments_hash, state) == wanted:
                del self._awaiting_input[call]
                if not _approval_has_expired(call.attempt):
                    return call
                self.abandon(call)
                break
        return None

    def answered(self, call: Call, response: Message) -> None:
        """Takes the server's response to the call."""
        result = response.get("result")
        kind = member(result, "resultType")
        task = result if kind == "task" else member(result, "task")
        if kind == "input_required":
            call.touch()
            self._awaiting_input[call] = member(result, "requestState")
            if len(self._awaiting_input) > MAX_SUSPENDED:
                del self._awaiting_input[oldest := next(iter(self._awaiting_input))]
                self.abandon(oldest)
        elif isinstance(task_id := member(task, "taskId"), str):
            if task_id in self._tasks or len(self._tasks) >= MAX_SUSPENDED:
                self.abandon(self._tasks.pop(task_id if task_id in self._tasks else next(iter(self._tasks))))
            self._tasks[task_id] = call
            self.task_reported(task)
        else:
            self._finish(call, _outcome(response))

    def task_reported(self, task: Any) -> None:
        """Takes a task's state, from a response or a notification."""
        task_id, status = member(task, "taskId"), member(task, "status")
        if not isinstance(task_id, str) or (call := self._tasks.get(task_id)) is None:
            return
        if not call.is_completed_task:
            call.touch()
        if status == "cancelled":
            self.abandon(self._tasks.pop(task_id))
        elif status == "failed":
            outcome = _outcome(task) if "error" in task else Outcome(FAILURE, error_code="task-failed")
            self._finish(self._tasks.pop(task_id), outcome)
        elif status == "completed" and "result" in task:
            self._finish(self._tasks.pop(task_id), _outcome(task))
        elif status == "completed":
            call.is_completed_task = True  # in the older family, tasks/result may yet show an error

    def task_answered(self, task_id: Any, response: Message) -> None:
        """Takes the response to tasks/result."""
        if isinstance(task_id, str) and (call := self._tasks.pop(task_id, None)):
            if call.is_completed_task and response.get("error") is not None:  # the result has expired
                self.abandon(call)
            else:
                self._finish(call, _outcome(response))

    def abandon(self, call: Call) -> None:
        """For a call whose result will not be seen."""
        outcome = Outcome() if call.is_completed_task else OUTCOME_UNKNOWN
        with suppress(LedgerError):  # the ledger keeps the outcome for its next write, or raises on closing
            finish_unseen(self._boundary, call.attempt, outcome, call.last_seen)

    def close(self) -> None:
        for call in [*self._awaiting_input, *self._tasks.values()]:
            self.abandon(call)
        self._awaiting_input.clear()
        self._tasks.clear()

    def _finish(self, call: Call, outcome: Outcome) -> None:
        if outcome is OUTCOME_UNKNOWN:
            self.abandon(call)
            return
        try:
            call.attempt.finish(outcome.status, error_code=outcome.error_code)
        except LedgerError as error:
            # It has run, so the client must hear of it. No further call runs until this is written.
            notice(f"the receipt of {call.attempt.id} is delayed: {error}")


def _outcome(response: Message) -> Outcome:
    if response.get("error") is not None:
        code = member(response, "error", "code")
        return Outcome(FAILURE, error_code=f"rpc-error:{code}" if type(code) is int else "rpc-error")
    result = response.get("result")
    if not isinstance(result, dict) or result.get("resultType", "complete") != "complete":
        return OUTCOME_UNKNOWN
    return _TOOL_ERROR if result.get("isError") else Outcome()


def _approval_has_expired(attempt: Attempt) -> bool:
    longest = attempt.policy.approval_max_age_seconds
    if attempt.approval is None or longest is None:
        return False
    return instant(format_time(utc_now())) - instant(attempt.approval["approved_at"]) > longest * SECOND
