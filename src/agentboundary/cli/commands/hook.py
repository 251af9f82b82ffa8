import gc
import json
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any, NoReturn

import click

from agentboundary.capture.hooks.history import is_recorded_batch
from agentboundary.capture.hooks.settings import WORKING_SECONDS, hook_settings
from agentboundary.cli.commands._capture import capture_options, make_options
from agentboundary.errors import AgentBoundaryError
from agentboundary.text import printable


@click.group("hook")
def command() -> None:
    """Judge and record an agent's tool calls, as a hook of that agent."""


@command.command("claude-code")
@capture_options
@click.option("--print-settings", is_flag=True, help="Print the settings that install the hook, and stop.")
def claude_code(print_settings: bool, **given: Any) -> None:
    """Answer the Claude Code hook event on standard input.

    Any error ends with status 2, the only one on which Claude Code blocks the call.
    """
    if print_settings:
        _print_settings(given)
        return
    try:
        _answer(given)
    except (AgentBoundaryError, click.UsageError) as error:
        _block(str(error))
    except BaseException as error:
        _block(f"{type(error).__name__}: {error}")
    os._exit(0)  # everything is on disk, and the agent should not wait for the interpreter to tidy up


def _answer(given: dict[str, Any]) -> None:
    gc.disable()  # the process is short, and collections during imports cost a tenth of it

    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)

    options = make_options("claude-code", **given)
    limit = options.approval_timeout + WORKING_SECONDS
    threading.Timer(limit, _block, [f"no answer after {limit:g} seconds; is the ledger locked?"]).start()
    if sys.stdin.isatty():
        raise click.UsageError("this command reads a hook event; --print-settings shows how to install it")
    if is_recorded_batch(options.ledger, payload := sys.stdin.buffer.read()):
        return
    from agentboundary.capture.hooks.events import answer_event
    from agentboundary.capture.hooks.source import PARENT
    from agentboundary.capture.tracker import CallTracker

    tracker = CallTracker(options, "dev")
    status, text = answer_event("claude-code", payload, tracker, PARENT)
    tracker.close_ledger()
    print(text, end="", file=sys.stderr if status else sys.stdout, flush=True)
    os._exit(status)


def _block(reason: str) -> NoReturn:
    with suppress(BaseException):
        lines = "\n".join(map(printable, reason.split("\n")))
        print(f"agentboundary hook: {lines}", file=sys.stderr, flush=True)
    os._exit(2)


def _print_settings(given: dict[str, Any]) -> None:
    from agentboundary.policy.actions import load_policies  # slow, and most events do not need it

    options = make_options("claude-code", **given)
    if options.policies:
        load_policies(options.policies)  # a mistake in them would block every call
    click.echo(json.dumps(hook_settings(options), indent=2))
    click.echo(f"Merge this into .claude/settings.local.json. Receipts go to {options.ledger}", err=True)
