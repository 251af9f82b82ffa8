"""The `sandbox` commands. Each imports what it needs, so that `--help`, `list` and `diff` start quickly."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentboundary.cli.commands import _completion as complete
from agentboundary.cli.commands import _sandbox_output as output
from agentboundary.cli.commands._options import json_option
from agentboundary.cli.commands._sandbox_run import (
    directory_option,
    is_kept,
    pending_changes,
    require_sandbox,
    rule_options,
    run_in_sandbox,
    run_options,
    sandbox_options,
)
from agentboundary.errors import InputError
from agentboundary.text import counted, printable

if TYPE_CHECKING:
    from agentboundary.sdk.sandbox import Sandbox

_chosen = click.argument(
    "words", nargs=-1, metavar="[ID] [PATH]...", shell_complete=complete.sandbox_or_files
)


@click.group("sandbox")
def command() -> None:
    """Run commands under path rules, and review what they changed."""


@command.command(
    context_settings={"allow_interspersed_args": False},
    short_help="Run a command, and keep its changes pending.",
)
@run_options
@click.argument("argv", nargs=-1, required=True, metavar="-- COMMAND...", shell_complete=complete.files)
def run(**options: Any) -> None:
    """Run a command. Its changes stay pending, and the exit status is its own."""
    run_in_sandbox(options)


@command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the pending sandboxes."""
    from agentboundary.sandbox.changes.pending import state_folders

    output.show_sandboxes(state_folders(), as_json)


@command.command(short_help="Show the pending commits and changes.")
@directory_option
@click.option("--names", is_flag=True, help="List the changed paths only.")
@json_option
@_chosen
def diff(directory: str, names: bool, as_json: bool, words: tuple[str, ...]) -> None:
    """Show the new git commits, and then the other pending changes, as a unified diff.

    Without an ID, the sandbox is the only one that is pending on the codebase.
    """
    from agentboundary.sandbox.changes.pending import Pending

    sandbox_id, paths = _choose(directory, words)
    pending = Pending.open(sandbox_id)
    if pending.has_interrupted_commit and not pending.in_use:
        click.echo(f"{output.INTERRUPTED_COMMIT} This shows what has not landed yet.", err=True)
    if names or as_json:
        output.show_changes(pending.diff(paths, digests=as_json), as_json)
    else:
        output.show_patch(pending.unified_diff(paths))


@command.command()
@directory_option
@click.option("--force", is_flag=True, help="Overwrite files that also changed outside the sandbox.")
@click.option(
    "--dependencies", is_flag=True, help="Also apply dependency and cache folders, such as node_modules."
)
@click.option("--branch", metavar="NAME", help="Put the sandbox's git commits on this new branch.")
@_chosen
def commit(
    directory: str, force: bool, dependencies: bool, branch: str | None, words: tuple[str, ...]
) -> None:
    """Apply all the pending changes, or those at the given paths."""
    from agentboundary._io.progress import progress_bar
    from agentboundary.sandbox import Sandbox

    sandbox_id, paths = _choose(directory, words)
    _keep_transcripts(sandbox_id)
    sandbox = Sandbox.connect(sandbox_id)
    try:
        with progress_bar("Committing"):
            changes = sandbox.commit(paths, force=force, dependencies=dependencies, branch=branch)
    except KeyboardInterrupt:
        click.echo(f"Interrupted. To finish the commit, run it again on {sandbox.id}.", err=True)
        raise
    output.show_done(changes)
    done = f"Committed {counted(len(changes), 'change')} to {sandbox.root}. Receipts: {sandbox.ledger}"
    click.echo(printable(done), err=True)
    _destroy_if_finished(sandbox)


@command.command(short_help="Drop the sandbox, or some of its changes.")
@directory_option
@_chosen
def discard(directory: str, words: tuple[str, ...]) -> None:
    """Drop the sandbox, or only its changes at the given paths. Its ledger stays."""
    from agentboundary.sandbox import Sandbox
    from agentboundary.sandbox.changes.pending import PendingInUseError, remove_state, state_folder

    sandbox_id, paths = _choose(directory, words)
    output.print_notices()
    _keep_transcripts(sandbox_id)
    if paths:
        sandbox = Sandbox.connect(sandbox_id)
        output.show_done(sandbox.discard(paths))
        _destroy_if_finished(sandbox)
        return
    state = state_folder(sandbox_id)
    try:
        Sandbox.connect(state.name).destroy()
    except PendingInUseError:
        raise
    except Exception as error:  # however a sandbox is damaged, it can be dropped
        click.echo(printable(f"{state.name} is damaged: {error}"), err=True)
        remove_state(state)
    click.echo(f"Discarded {state.name}.", err=True)


@command.command(short_help="Say what a sandbox may do with a path, and why.")
@rule_options
@json_option
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", shell_complete=complete.files)
def explain(paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Say what a sandbox with these options may do with a path, and why."""
    from agentboundary.sandbox.explanation import explain

    built = sandbox_options(options)
    answers = [explain(built.root, path, built.rules, built.guard_git, built.scratch) for path in paths]
    output.show_explanations(answers, as_json)


@command.command(short_help="List what a sandbox would not see, and why.")
@rule_options
@json_option
def hidden(as_json: bool, **options: Any) -> None:
    """List what a sandbox with these options would not see, and why."""
    from agentboundary.sandbox.explanation import hidden_paths

    built = sandbox_options(options)
    output.show_hidden(hidden_paths(built.root, built.rules, built.guard_git, built.scratch), as_json)


@command.command(short_help="Accept what agentboundary.yaml grants.")
@directory_option
def trust(directory: str) -> None:
    """Accept what the codebase's agentboundary.yaml grants, until the file changes."""
    from agentboundary.sandbox.project import load_project

    project = load_project(Path(directory).resolve())
    if not project.content:
        raise InputError(f"{project.file}: there is no such file, so there is nothing to accept")
    project.trust()
    click.echo(printable(f"Trusted {project.file}"))
    for grant in project.grants(None, []):
        click.echo(f"  {printable(grant)}")


def _choose(directory: str, words: tuple[str, ...]) -> tuple[str, list[str] | None]:
    """Splits the words into a sandbox's id and paths. Without an id, finds the folder's only sandbox."""
    from agentboundary.sandbox.changes.pending import Pending

    if words and words[0].startswith("sb_") and words[0].isidentifier():
        require_sandbox(words[0])
        return words[0], list(words[1:]) or None
    folder = Path(directory).resolve()
    found = [pending.id for pending in Pending.all() if pending.source == folder]
    if not found:
        raise InputError(f"No sandbox is pending on {folder}. For the others: agentboundary sandbox list")
    if len(found) > 1:
        raise InputError(f"Several sandboxes are pending on {folder}. Name one: {', '.join(found)}")
    return found[0], list(words) or None


def _keep_transcripts(sandbox_id: str) -> None:
    from agentboundary.locations import unkept_transcripts_note

    if unkept_transcripts_note(sandbox_id).exists():
        from agentboundary.agent.transcripts import keep_after_kill

        keep_after_kill(sandbox_id)


def _destroy_if_finished(sandbox: Sandbox) -> None:
    left = pending_changes(sandbox)
    if not is_kept(sandbox, left):
        sandbox.destroy()
    elif left:
        output.show_rest(sandbox.id, left)
