"""How a hook process ends. Importing this loads nothing heavy."""

from typing import NamedTuple

from agentboundary.errors import AgentBoundaryError
from agentboundary.text import printable


class HookAnswer(NamedTuple):
    """The exit status, and the text for standard output if that is 0, or else for standard error."""

    status: int
    text: str = ""


def refusal(error: BaseException) -> HookAnswer:
    """Returns status 2 and a reason. Some agents run the call unless there are both."""
    reason = str(error) if isinstance(error, AgentBoundaryError) else f"{type(error).__name__}: {error}"
    return HookAnswer(2, "agentboundary hook: " + "\n".join(map(printable, reason.split("\n"))) + "\n")
