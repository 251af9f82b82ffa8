"""The `sandbox` commands. Each imports what it needs, so that `--help`, `list` and `diff` start quickly."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentboundary.cli.commands import _sandbox_output as output
from agentboundary.cli.commands._anchoring import schedule_options
from agentboundary.errors import InputError
from agentboundary.text import counted, printable

if TYPE_CHECKING:
    from agentboundary.sandbox.changes.compare import Change
    from agentboundary.sandbox.local import LocalWorkspace
    from agentboundary.sandbox.options import SandboxOptions
    from agentboundary.sdk.sandbox import Sandbox

_Command = Callable[..., None]
_directory = click.option(
    "--dir", "directory", default=".", metavar="FOLDER", help="The codebase. Default: the current folder."
)
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_chosen = click.argument("words", nargs=-1, metavar="[ID] [PATH]...")
_FOR_ONE_RUN = (
    "resume",
    "allow_host",
    "ask_hosts",
    "credential",
    "publish",
    "env",
    "workdir",
    "timeout",
    "quiet",
    "argv",
    "witnesses",
    "timestamps",
    "anchor_every",
)


def _rule_options(function: _Command) -> _Command:
    levels = {
        "hide": "Make matching paths invisible.",
        "view": "Show their names, but not their content.",
        "read": "Allow reading them.",
        "write": "Allow changing them.",
    }
    presets = "agent-safe (the default), development, read-only, view-only or full-access."
    options = [
        _directory,
        click.option("--preset", metavar="NAME", help=presets),
        *(
            click.option(f"--{name}", multiple=True, metavar="PATTERN", help=text)
            for name, text in levels.items()
        ),
        click.option("--no-project-file", is_flag=True, help="Do not read agentboundary.yaml."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


@click.group("sandbox")
def command() -> None:
    """Run commands under path rules, and review what they changed."""


@command.command(context_settings={"allow_interspersed_args": False})
@_rule_options
@click.option(
    "--ledger", metavar="FOLDER", help="Where receipts go. Default: a new ledger in your state folder."
)
@click.option("--actor", metavar="ID", help="Who is acting, for the receipts.")
@click.option("--env", multiple=True, metavar="NAME[=VALUE]", help="Pass a variable in.")
@click.option("--workdir", metavar="PATH", help="Start in this folder of the workspace.")
@click.option("--mount", multiple=True, metavar="PATH", help="Show a path of the host, read-only.")
@click.option(
    "--allow-host", multiple=True, metavar="HOST[:PORT]", help="Allow connections; *.example.com works."
)
@click.option("--ask-hosts", is_flag=True, help="Ask for approval of other hosts, and remember a yes.")
@click.option(
    "--credential", multiple=True, metavar="NAME=HOST", help="Keep that variable outside; only HOST gets it."
)
@click.option(
    "--publish", multiple=True, metavar="[HOST_PORT:]PORT", help="Open a port on the host's loopback."
)
@click.option(
    "--scratch", multiple=True, metavar="PATH", help="A fast private folder that is never committed."
)
@click.option("--memory", metavar="SIZE", help="Limit memory, as in 2G.")
@click.option("--processes", type=int, metavar="N", help="Limit processes and threads.")
@click.option("--cpus", type=float, metavar="N", help="Limit CPU, in cores.")
@click.option("--timeout", type=float, metavar="SECONDS", help="Kill the command then, and exit with 124.")
@click.option("--max-changes", "changes", metavar="SIZE", help="Limit the size of the pending changes.")
@click.option("--max-scratch", metavar="SIZE", help="Limit /tmp, ~ and the scratch folders together.")
@click.option("--runtime", type=click.Choice(["bwrap", "docker"]), help="Default: bwrap.")
@click.option("--image", metavar="NAME", help="The image for the docker runtime.")
@click.option(
    "--keep", is_flag=True, help="Keep the sandbox until it is discarded, even with nothing pending."
)
@click.option("--resume", metavar="ID", help="Run in a pending sandbox, with its settings and changes.")
@schedule_options
@click.option("--quiet", "-q", is_flag=True, help="Print no summary.")
@click.argument("argv", nargs=-1, required=True, metavar="-- COMMAND...")
def run(**options: Any) -> None:
    """Run a command. Its changes stay pending, and the exit status is its own."""
    from agentboundary.sandbox.filesystem.connection import start_daemon

    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:  # a closed stdin, stdout or stderr
        pass
    os.close(spare)
    if options["runtime"] != "docker":
        start_daemon()  # it starts up during the imports below

    from agentboundary.anchoring import anchoring
    from agentboundary.sandbox import CommandTimeoutError, Sandbox
    from agentboundary.sandbox.commands.execution import TIMED_OUT

    env, notices = _environment(options["env"]), output.print_notices()
    services = options["witnesses"], options["timestamps"]
    schedule = anchoring(lambda: [Path(sandbox.ledger)], *services, options["anchor_every"])
    sandbox = Sandbox(_resume(options) if options["resume"] else _create(options))
    click.get_current_context().with_resource(schedule)
    try:
        status = sandbox.attach(options["argv"], env, options["workdir"], options["timeout"])
    except CommandTimeoutError as error:
        click.echo(f"agentboundary: {error}", err=True)
        status = TIMED_OUT
    finally:
        sandbox.stop()
        changes = _pending_changes(sandbox)
        kept = _is_kept(sandbox, changes)
        if not kept:
            sandbox.destroy()
        if not options["quiet"]:
            output.show_summary(sandbox, changes, kept, notices)
    sys.exit(status)


@command.command("list")
@_json
def list_(as_json: bool) -> None:
    """List the pending sandboxes."""
    from agentboundary.sandbox.changes.pending import state_folders

    output.show_sandboxes(state_folders(), as_json)


@command.command()
@_directory
@click.option("--names", is_flag=True, help="List the changed paths only.")
@_json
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
@_directory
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
    gc.set_threshold(100_000)  # the changes live to the end, so searching them for garbage is wasted
    from agentboundary.sandbox import Sandbox

    sandbox_id, paths = _choose(directory, words)
    sandbox = Sandbox.connect(sandbox_id)
    try:
        changes = sandbox.commit(paths, force=force, dependencies=dependencies, branch=branch)
    except KeyboardInterrupt:
        click.echo(f"Interrupted. To finish the commit, run it again on {sandbox.id}.", err=True)
        raise
    output.show_done(changes)
    done = f"Committed {counted(len(changes), 'change')} to {sandbox.root}. Receipts: {sandbox.ledger}"
    click.echo(printable(done), err=True)
    _destroy_if_finished(sandbox)


@command.command()
@_directory
@_chosen
def discard(directory: str, words: tuple[str, ...]) -> None:
    """Drop the sandbox, or only its changes at the given paths. Its ledger stays."""
    from agentboundary.sandbox import Sandbox
    from agentboundary.sandbox.changes.pending import PendingInUseError, remove_state, state_folder

    sandbox_id, paths = _choose(directory, words)
    output.print_notices()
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


@command.command()
@_rule_options
@_json
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
def explain(paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Say what a sandbox with these options may do with a path, and why."""
    from agentboundary.sandbox.explanation import explain

    built = _sandbox_options(options)
    answers = [explain(built.root, path, built.rules, built.guard_git, built.scratch) for path in paths]
    output.show_explanations(answers, as_json)


@command.command()
@_rule_options
@_json
def hidden(as_json: bool, **options: Any) -> None:
    """List what a sandbox with these options would not see, and why."""
    from agentboundary.sandbox.explanation import hidden_paths

    built = _sandbox_options(options)
    output.show_hidden(hidden_paths(built.root, built.rules, built.guard_git, built.scratch), as_json)


@command.command()
@_directory
def trust(directory: str) -> None:
    """Accept what the codebase's agentboundary.yaml grants, until the file changes."""
    from agentboundary.sandbox.project import load_project

    project = load_project(Path(directory).resolve())
    if not project.content:
        raise InputError(f"{project.file}: there is no such file")
    project.trust()
    click.echo(printable(f"Trusted {project.file}"))
    for grant in project.grants(None, []):
        click.echo(f"  {printable(grant)}")


def _sandbox_options(options: dict[str, Any], **more: Any) -> SandboxOptions:
    from agentboundary.sandbox.options import PROJECT_PRESET, build_options
    from agentboundary.sandbox.project import rules_from

    preset = PROJECT_PRESET if options["preset"] is None else options["preset"]
    use_file = not options["no_project_file"]
    return build_options(options["directory"], preset, rules_from(options), project_file=use_file, **more)


def _create(options: dict[str, Any]) -> LocalWorkspace:
    from agentboundary.sandbox.local import LocalWorkspace
    from agentboundary.sandbox.options import PROJECT_RUNTIME
    from agentboundary.sandbox.settings import host_path, limits_from

    if not _is_given("directory") and Path.cwd() == host_path("~").resolve():
        raise click.UsageError(
            "This is your home folder, and the command could read nearly all of it. "
            "Go to a project's folder, or name one with --dir."
        )
    limits = options | {"scratch": options["max_scratch"]}
    built = _sandbox_options(
        options,
        runtime=options["runtime"] or PROJECT_RUNTIME,
        image=options["image"],
        resources=limits_from(limits | {"timeout": None}),
        labels={"keep": "true"} if options["keep"] else None,
        ledger=options["ledger"],
        mounts=options["mount"],
        allow_hosts=options["allow_host"],
        **_network(options),
        scratch=options["scratch"],
        actor=options["actor"],
    )
    # The time limit is for this run alone, unless it has to replace the project file's.
    if "timeout_seconds" in built.resources:
        built = replace(built, resources={**built.resources, **limits_from(limits)})
    return LocalWorkspace.create(replace(built, tools=_tools(options, built.runtime)))


def _resume(options: dict[str, Any]) -> LocalWorkspace:
    from agentboundary.sandbox.changes.pending import Pending
    from agentboundary.sandbox.local import LocalWorkspace
    from agentboundary.sandbox.network.options import network_options

    for parameter in click.get_current_context().command.params:
        if parameter.name not in _FOR_ONE_RUN and _is_given(parameter.name or ""):
            raise click.UsageError(
                f"A resumed sandbox keeps its settings, so {parameter.opts[0]} cannot apply."
            )
    pending = Pending.open(options["resume"])
    tools = _tools(options, pending.metadata.get("runtime"))
    network = network_options(**_network(options))
    workspace = LocalWorkspace(pending, tools=tools, allow_hosts=options["allow_host"], network=network)
    workspace.start()
    return workspace


def _network(options: dict[str, Any]) -> dict[str, Any]:
    """Returns the arguments of `network_options`."""
    credentials: dict[str, list[str]] = {}
    for word in options["credential"]:
        name, has_host, host = word.partition("=")
        if not has_host:
            raise click.UsageError(
                "--credential takes a variable's name and a host, as in TOKEN=example.com."
            )
        credentials.setdefault(name, []).append(host)
    values = {name: value for name, value in _environment(options["env"]).items() if name in credentials}
    ways = {name: options[name] for name in ("ask_hosts", "publish")}
    return {"credentials": credentials, "env": values, **ways}


def _is_given(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) is click.core.ParameterSource.COMMANDLINE


def _tools(options: dict[str, Any], runtime: str | None) -> list[str]:
    """Names the command as a tool to take from the host, unless a Docker image has the programs."""
    return [] if runtime == "docker" else [options["argv"][0]]


def _environment(words: tuple[str, ...]) -> dict[str, str]:
    env = {}
    for word in words:
        name, has_value, value = word.partition("=")
        if not has_value and name not in os.environ:
            raise click.UsageError(f"--env {name}: that variable is not set.")
        env[name] = value if has_value else os.environ[name]
    return env


def _choose(directory: str, words: tuple[str, ...]) -> tuple[str, list[str] | None]:
    """Splits the words into a sandbox's id and paths. Without an id, finds the folder's only sandbox."""
    from agentboundary.sandbox.changes.pending import Pending

    if words and words[0].startswith("sb_") and words[0].isidentifier():
        return words[0], list(words[1:]) or None
    folder = Path(directory).resolve()
    found = [pending.id for pending in Pending.all() if pending.source == folder]
    if not found:
        raise InputError(f"No sandbox is pending on {folder}. For the others: agentboundary sandbox list")
    if len(found) > 1:
        raise InputError(f"Several sandboxes are pending on {folder}. Name one: {', '.join(found)}")
    return found[0], list(words) or None


def _pending_changes(sandbox: Sandbox) -> list[Change]:
    """Lists the changes of a stopped sandbox, without the time that hashing large files takes."""
    from agentboundary.sandbox.changes.pending import Pending

    return Pending.open(sandbox.id).diff(digests=False)


def _is_kept(sandbox: Sandbox, changes: list[Change]) -> bool:
    from agentboundary.sandbox.changes.dependencies import is_cache

    return "keep" in sandbox.info.labels or not all(map(is_cache, changes))


def _destroy_if_finished(sandbox: Sandbox) -> None:
    left = _pending_changes(sandbox)
    if not _is_kept(sandbox, left):
        sandbox.destroy()
    elif left:
        output.show_rest(sandbox.id, left)
