"""Builds the part of an agent's settings that installs the hook."""

import math
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agentboundary.capture.options import Options
from agentboundary.locations import state_directory

FORWARDER = Path(__file__).with_name("forwarder.py")
WORKING_SECONDS = 20
"""The hook blocks a call after this long, besides any wait for approval: a time-out would let it run."""

_EVENTS = {
    "claude-code": "PreToolUse PostToolUse PostToolUseFailure PermissionDenied UserPromptSubmit Stop",
    "codex": "PreToolUse PostToolUse Stop",
    "gemini": "BeforeTool AfterTool",
    "copilot": "PreToolUse PostToolUse PostToolUseFailure",
}
"""Besides a session's start and end. The first of each comes before a call."""

# A hook that was killed or uninstalled ends with another status or in silence, and most agents then run the call.
_OR_BLOCK = " || { echo 'agentboundary: the call is blocked, since the hook failed' >&2; exit 2; }"
# After other events, status 2 would hide a result, drop a prompt or keep the agent from stopping.
_OR_WARN = " || exit 1"
_IMPORT_FORWARDER = (
    "import sys; sys.path.insert(0, sys.argv[1]); import forwarder; forwarder.main(*sys.argv[2:])"
)
_WHILE_RUNNING = "agentboundary: if this stays, answer with `agentboundary approvals` in another terminal"


class HookCommand(NamedTuple):
    """What an agent runs for each event."""

    words: Sequence[str]
    approval_timeout: float
    at_start: Sequence[str] | None = None
    """What it runs instead when a session starts."""


def forwarding_command(
    agent: str,
    url: str,
    approval_timeout: float,
    token_file: Path | None = None,
    *,
    python: str = sys.executable,
    forwarder: Path = FORWARDER,
) -> HookCommand:
    """Sends events to a recorder, or to `serve_connection` at `unix:PATH`. It needs only those two files."""
    words = [*_forwarder(agent, approval_timeout, python, forwarder), "to", url]
    return HookCommand(words + [str(token_file)] * bool(token_file), approval_timeout)


def recorder_command(agent: str, url: str, approval_timeout: float, token_file: Path | None) -> HookCommand:
    """Like `forwarding_command`, but tells the recorder the agent's version and model when a session starts."""
    hook = [*_hook(agent), "--recorder", url] + ["--token-file", str(token_file)] * bool(token_file)
    if url.startswith("https:"):  # a resident helper saves loading TLS for each event
        words = [*_through_resident(agent, approval_timeout), *hook]
        return HookCommand([*words, "--approval-timeout", f"{approval_timeout:g}"], approval_timeout)
    at_start = [sys.executable, *hook, "--approval-timeout", "0"]
    return forwarding_command(agent, url, approval_timeout, token_file)._replace(at_start=at_start)


def standalone_command(agent: str, options: Options) -> HookCommand:
    words = [*_through_resident(agent, options.approval_timeout), *_hook(agent)]
    words += ["--ledger", str(options.ledger.absolute())]
    words += ["--policies", str(options.policies.absolute())] if options.policies else []
    words += ["--observe"] if options.observe else []
    words += ["--actor", options.actor] if options.actor else []
    words += ["--environment", options.environment] if options.environment else []
    words += [f"--private={path}" for path in options.private]
    words += [f"--not-secret={path}" for path in options.not_secret]
    words += ["--webhook", options.webhook] if options.webhook else []
    words += ["--webhook-secret-file", str(options.webhook_secret)] if options.webhook_secret else []
    words += ["--approval-timeout", f"{options.approval_timeout:g}"]
    return HookCommand(words, options.approval_timeout)


def hook_settings(agent: str, command: HookCommand) -> dict[str, Any]:
    before, *others = _EVENTS[agent].split()
    lines = {
        "SessionStart": shlex.join(command.at_start or command.words) + _OR_WARN,
        before: shlex.join(command.words) + _OR_BLOCK,
        **dict.fromkeys([*others, "SessionEnd"], shlex.join(command.words) + _OR_WARN),
    }
    seconds = math.ceil(command.approval_timeout) + 2 * WORKING_SECONDS
    hooks = {event: [_entry(agent, line, seconds, event == before)] for event, line in lines.items()}
    if agent == "codex":  # it warns at each start of a longer time for this event
        hooks["SessionEnd"] = [_entry(agent, lines["SessionEnd"], 3, False)]
    return {"version": 1, "hooks": hooks} if agent == "copilot" else {"hooks": hooks}


def _entry(agent: str, line: str, seconds: int, is_before: bool) -> dict[str, Any]:
    if agent == "copilot":
        return {"type": "command", "bash": line, "timeoutSec": seconds}
    hook: dict[str, Any] = {"type": "command", "command": line, "timeout": seconds}
    if agent == "gemini":
        hook |= {"timeout": seconds * 1000, "name": _WHILE_RUNNING if is_before else "agentboundary"}
    elif is_before:
        hook |= {"statusMessage": _WHILE_RUNNING} | ({"onFailure": "block"} if agent == "claude-code" else {})
    return {"hooks": [hook]}


def _forwarder(agent: str, approval_timeout: float, python: str, script: Path) -> list[str]:
    # Where Python can keep its bytecode, an import is a tenth quicker than a script.
    start = ["-c", _IMPORT_FORWARDER, str(script.parent)] if script == FORWARDER else [str(script)]
    # A little later than the hook's own limit, whose message says more.
    return [python, "-I", "-S", *start, agent, str(math.ceil(approval_timeout) + WORKING_SECONDS + 2)]


def _through_resident(agent: str, approval_timeout: float) -> list[str]:
    forwarder = _forwarder(agent, approval_timeout, sys.executable, FORWARDER)
    return [*forwarder, "via", str(state_directory() / "hooks")]


def _hook(agent: str) -> list[str]:
    return ["-P", "-m", "agentboundary", "hook", agent]  # -P: no file of the project stands in for a module
