"""What a shell offers for a value. Each function is the `shell_complete` of an option or argument."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from agentboundary.errors import AgentBoundaryError
from agentboundary.locations import state_directory
from agentboundary.text import printable

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


def files(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    return click.Path().shell_complete(context, parameter, typed)


def folders(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    return click.Path(file_okay=False).shell_complete(context, parameter, typed)


def words(*offered: str) -> Callable[[click.Context, click.Parameter, str], list[CompletionItem]]:
    """For a value that is usually, but not always, one of these."""
    return click.Choice(offered).shell_complete


def sandboxes(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from agentboundary.sandbox.changes.pending import state_folders

    with suppress(AgentBoundaryError, OSError):
        return [folder.name for folder in state_folders() if folder.name.startswith(typed)]
    return []


def sandbox_or_files(
    context: click.Context, parameter: click.Parameter, typed: str
) -> list[str] | list[CompletionItem]:
    """For `[ID] [PATH]...`. A shell takes either words or files, so ids win only if they surely are meant."""
    may_be_id = not context.params[parameter.name or ""] and (not typed or typed.startswith("sb"))
    return (may_be_id and sandboxes(context, parameter, typed)) or files(context, parameter, typed)


def waiting_actions(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    """Offers this user's own waiting actions. It never asks a recorder."""
    from click.shell_completion import CompletionItem

    from agentboundary.runtime.waiting_room import WaitingRoom

    if context.params.get("recorder") or not state_directory().is_dir():
        return []
    with suppress(AgentBoundaryError, OSError):
        return [
            CompletionItem(action["id"], help=printable(action["tool"]["capability"]))
            for action in WaitingRoom().waiting()
            if action["id"].startswith(typed)
        ]
    return []
