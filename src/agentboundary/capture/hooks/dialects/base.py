"""What a dialect says about its agent. The defaults are the conventions that Claude Code set."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, ClassVar

from agentboundary.capture.hooks.history import Transcript
from agentboundary.capture.hooks.payload import Event, optional_text, text
from agentboundary.capture.spellings import Spelling
from agentboundary.capture.tracker import Fate
from agentboundary.receipt.capabilities import tool_capability
from agentboundary.receipt.provenance import INFERRED
from agentboundary.runtime.endings import FAILURE, Outcome

# Read from text that the tool's own output is part of.
SEEMS_SUCCEEDED = Outcome(provenance={"execution.status": INFERRED})
SEEMS_FAILED = Outcome(FAILURE, None, "tool-error", {"execution.status": INFERRED})


class HookStep(Enum):
    """What an event means."""

    BEFORE = auto()
    AFTER = auto()
    REFUSED = auto()
    BATCH_END = auto()
    TURN_END = auto()
    SESSION_START = auto()
    SESSION_END = auto()


class Dialect:
    agent: ClassVar[str]
    program: ClassVar[str]
    package: ClassVar[str]
    """Its name on npm."""
    steps: ClassVar[Mapping[str, HookStep]]
    has_call_ids: ClassVar[bool] = True

    def common_form(self, event: Event) -> Event:
        """Returns the event with the member names that all the agents share."""
        return event

    def spelling(self, event: Event) -> Spelling:
        """Returns the call's capability. The agent has replaced each dot in an MCP tool's name by `_`."""
        capability = tool_capability(self.agent, text(event, "tool_name"))
        if not capability.startswith("mcp."):
            return Spelling(capability)
        return Spelling(capability, unsure_from=capability.index(".", len("mcp.")) + 1)

    def server(self, event: Event) -> str | None:
        """Returns the name of the MCP server that has the tool, if the event states it."""
        return optional_text(event.get("mcp_server"), "name")

    def can_prompt(self, event: Event) -> bool:
        """Returns whether the answer `ask` is sure to reach a person, and to stop the call until then."""
        return False

    def verdict(self, verb: str, reason: str) -> dict[str, Any]:
        """Returns the output that denies a call, or asks about it."""
        members = {"permissionDecision": verb, "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **members}}

    def is_restated(self, event: Event, given: Any, earlier: Any) -> bool:
        """Returns whether the event's input means the same as an earlier event's, which is spelt otherwise."""
        return False

    def outcome(self, event: Event, transcript: Transcript) -> Outcome:
        """Returns how the call ended, given the event that follows it."""
        raise NotImplementedError

    def fate(self, call_id: str, transcript: Transcript) -> Fate | None:
        """Returns what the transcript says of a call that no event ended."""
        return None

    def listed_outcome(self, call: Event) -> Outcome | None:
        """Returns what can be told from a call's entry in the list that ends a batch."""
        return None

    def transcript_path(self, event: Event) -> object:
        return event.get("transcript_path")

    def model(self, event: Event, transcript: Transcript) -> str | None:
        return optional_text(event, "model")

    def version(self, transcript: Transcript) -> str | None:
        return None

    def model_in(self, environment: Mapping[str, str]) -> str | None:
        """Returns the model that the environment chooses, unless the user has chosen another since."""
        return None

    def version_in(self, environment: Mapping[str, str]) -> str | None:
        """Returns the version that the agent states to its hooks in their environment."""
        return None
