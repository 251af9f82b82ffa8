"""Answers events without a recorder. It reads the policies and opens the ledger afresh for each one."""

from contextlib import suppress

from agentboundary.capture.hooks.answers import HookAnswer, refusal
from agentboundary.capture.hooks.events import answer_event
from agentboundary.capture.hooks.source import EventSource
from agentboundary.capture.options import Options
from agentboundary.capture.tracker import CallTracker
from agentboundary.errors import AgentBoundaryError


def answer_alone(agent: str, options: Options, payload: bytes, source: EventSource) -> HookAnswer:
    tracker = CallTracker(options, "dev")
    answer = answer_event(agent, payload, tracker, source)
    try:
        tracker.close_ledger()
    except AgentBoundaryError as error:
        return refusal(error)
    return answer


def warm_up(options: Options) -> None:
    """Loads the modules and schemas that every call needs, so that a resident helper's children inherit them."""
    with suppress(AgentBoundaryError, OSError):
        tracker = CallTracker(options, "dev")
        action = tracker.boundary.describe("warm.up", {"command": "true"}, system="none")
        tracker.boundary.judge(action).intent()  # it writes nothing
        tracker.close_ledger()
