"""The one way in which `sandbox run` and `agent` run a command, and the options that they share."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from agentboundary.cli.commands import _completion as complete
from agentboundary.cli.commands import _sandbox_output as output
from agentboundary.cli.commands._options import schedule_options, together
from agentboundary.errors import InputError
from agentboundary.text import printable

if TYPE_CHECKING:
    from agentboundary.agent.run import AgentRun
    from agentboundary.sandbox.changes.compare import Change
    from agentboundary.sandbox.local import LocalWorkspace
    from agentboundary.sandbox.options import SandboxOptions
    from agentboundary.sdk.sandbox import Sandbox

directory_option = click.option(
    "--dir",
    "directory",
    default=".",
    metavar="FOLDER",
    shell_complete=complete.folders,
    help="The codebase. Default: the current folder.",
)
_NOT_FOUND = 127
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
    "name",
    "policies",
    "approval_timeout",
    "argv",
    "witnesses",
    "timestamps",
    "anchor_every",
)


_LEVELS = {
    "hide": "Make matching paths invisible.",
    "view": "Show their names, but not their content.",
    "read": "Allow reading them.",
    "write": "Allow changing them.",
}
rule_options = together(
    directory_option,
    click.option(
        "--preset",
        metavar="NAME",
        shell_complete=complete.words("agent-safe", "development", "read-only", "view-only", "full-access"),
        help="agent-safe (the default), development (an agent's), read-only, view-only or full-access.",
    ),
    *(
        click.option(f"--{name}", multiple=True, metavar="PATTERN", help=text)
        for name, text in _LEVELS.items()
    ),
    click.option("--no-project-file", is_flag=True, help="Do not read agentboundary.yaml."),
)


run_options = together(
    rule_options,
    click.option(
        "--ledger",
        metavar="FOLDER",
        shell_complete=complete.folders,
        help="Where receipts go. Default: a new ledger in your state folder.",
    ),
    click.option("--actor", metavar="ID", help="Who is acting, for the receipts."),
    click.option("--env", multiple=True, metavar="NAME[=VALUE]", help="Pass a variable in."),
    click.option(
        "--workdir",
        metavar="PATH",
        shell_complete=complete.files,
        help="Start in this folder of the workspace.",
    ),
    click.option(
        "--mount",
        multiple=True,
        metavar="PATH",
        shell_complete=complete.files,
        help="Show a path of the host, read-only.",
    ),
    click.option(
        "--allow-host",
        multiple=True,
        metavar="HOST[:PORT]",
        help="Allow connections; *.example.com works.",
    ),
    click.option("--ask-hosts", is_flag=True, help="Ask for approval of other hosts, and remember a yes."),
    click.option(
        "--credential",
        multiple=True,
        metavar="NAME=HOST",
        help="Keep that variable outside; only HOST gets it.",
    ),
    click.option(
        "--publish", multiple=True, metavar="[HOST_PORT:]PORT", help="Open a port on the host's loopback."
    ),
    click.option(
        "--scratch",
        multiple=True,
        metavar="PATH",
        shell_complete=complete.files,
        help="A fast private folder that is never committed.",
    ),
    click.option("--memory", metavar="SIZE", help="Limit memory, as in 2G."),
    click.option("--processes", type=int, metavar="N", help="Limit processes and threads."),
    click.option("--cpus", type=float, metavar="N", help="Limit CPU, in cores."),
    click.option(
        "--timeout", type=float, metavar="SECONDS", help="Kill the command then, and exit with 124."
    ),
    click.option("--max-changes", "changes", metavar="SIZE", help="Limit the size of the pending changes."),
    click.option("--max-scratch", metavar="SIZE", help="Limit /tmp, ~ and the scratch folders together."),
    click.option("--runtime", type=click.Choice(["bwrap", "docker"]), help="Default: bwrap."),
    click.option("--image", metavar="NAME", help="The image for the docker runtime."),
    click.option(
        "--keep", is_flag=True, help="Keep the sandbox until it is discarded, even with nothing pending."
    ),
    click.option(
        "--resume",
        metavar="ID",
        shell_complete=complete.sandboxes,
        help="Run in a pending sandbox, with its settings and changes.",
    ),
    schedule_options,
    click.option("--quiet", "-q", is_flag=True, help="Print no summary."),
)


def run_in_sandbox(
    options: dict[str, Any], make_agent: Callable[[Path, dict[str, str]], AgentRun] | None = None
) -> NoReturn:
    """Runs `argv`, or the agent that is made for the codebase and the variables. Exits with its status."""
    from agentboundary.sandbox.filesystem.connection import start_daemon

    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:  # a closed stdin, stdout or stderr
        pass
    os.close(spare)
    if options["runtime"] != "docker":
        start_daemon()  # it starts up during the imports below

    from agentboundary._io.progress import progress_bar
    from agentboundary.anchoring import anchoring
    from agentboundary.sandbox import CommandTimeoutError, Sandbox
    from agentboundary.sandbox.commands.execution import TIMED_OUT

    if options["resume"]:
        require_sandbox(options["resume"])
    env, notices = _environment(options["env"]), output.print_notices()
    services = options["witnesses"], options["timestamps"]
    schedule = anchoring(lambda: [Path(sandbox.ledger)], *services, options["anchor_every"])
    agent = make_agent(_codebase(options), env) if make_agent else None
    if agent:
        hosts = (*options["allow_host"], *agent.hosts)
        options, env = options | {"argv": agent.argv, "allow_host": hosts}, agent.environment
    with progress_bar("Starting the sandbox"):
        workspace = (_resume if options["resume"] else _create)(options, agent)
    sandbox = Sandbox(workspace)
    click.get_current_context().with_resource(schedule)
    try:
        with agent.recorded(workspace) if agent else nullcontext():
            status = sandbox.attach(options["argv"], env, options["workdir"], options["timeout"])
    except CommandTimeoutError as error:
        click.echo(f"agentboundary: {error}", err=True)
        status = TIMED_OUT
    finally:
        with progress_bar("Looking for changes"):
            sandbox.stop()
            changes = pending_changes(sandbox)
            kept = is_kept(sandbox, changes)
            if not kept:
                sandbox.destroy()
        if not options["quiet"]:
            output.show_summary(sandbox, changes, kept, notices, agent.summary if agent else None)
        for warning in agent.summary.warnings if agent else ():
            click.secho(f"agentboundary: {printable(warning)}", fg="red", bold=True, err=True)
    if status == _NOT_FOUND and " " in options["argv"][0]:
        click.echo(
            "agentboundary: a command is not split into words. For a shell, use: -- sh -c '...'", err=True
        )
    sys.exit(status)


def require_sandbox(sandbox_id: str) -> None:
    from agentboundary.sandbox.changes.pending import state_folder
    from agentboundary.sandbox.errors import SandboxNotFoundError

    try:
        state_folder(sandbox_id)
    except SandboxNotFoundError as error:
        raise InputError(f"{error}. For those that are pending: agentboundary sandbox list") from None


def sandbox_options(options: dict[str, Any], is_agent: bool = False, **more: Any) -> SandboxOptions:
    from agentboundary.sandbox.options import AGENT_PRESET, PROJECT_PRESET, build_options
    from agentboundary.sandbox.project import rules_from

    default = AGENT_PRESET if is_agent else PROJECT_PRESET
    preset = default if options["preset"] is None else options["preset"]
    use_file = not options["no_project_file"]
    return build_options(options["directory"], preset, rules_from(options), project_file=use_file, **more)


def _codebase(options: dict[str, Any]) -> Path:
    from agentboundary.sandbox.changes.pending import Pending
    from agentboundary.sandbox.settings import host_path

    return (
        Pending.open(options["resume"]).source
        if options["resume"]
        else host_path(options["directory"]).resolve()
    )


def _create(options: dict[str, Any], agent: AgentRun | None) -> LocalWorkspace:
    from agentboundary.sandbox.guest import NO_GUEST
    from agentboundary.sandbox.local import LocalWorkspace
    from agentboundary.sandbox.options import PROJECT_RUNTIME
    from agentboundary.sandbox.settings import host_path, limits_from

    if not _is_given("directory") and Path.cwd() == host_path("~").resolve():
        raise click.UsageError(
            "This is your home folder, and the command could read nearly all of it. "
            "Go to a project's folder, or name one with --dir."
        )
    limits = options | {"scratch": options["max_scratch"]}
    built = sandbox_options(
        options,
        is_agent=bool(agent),
        agent=agent.identity if agent else None,
        runtime=options["runtime"] or PROJECT_RUNTIME,
        image=options["image"],
        resources=limits_from(limits | {"timeout": None}),
        labels=({"keep": "true"} if options["keep"] else {}) | (agent.labels if agent else {}),
        ledger=options["ledger"],
        mounts=options["mount"],
        allow_hosts=options["allow_host"],
        **_network(options, agent),
        scratch=options["scratch"],
        actor=options["actor"] or (f"agent:{agent.summary.name}" if agent else None),
    )
    # The time limit is for this run alone, unless it has to replace the project file's.
    if "timeout_seconds" in built.resources:
        built = replace(built, resources={**built.resources, **limits_from(limits)})
    guest = agent.guest(built.runtime) if agent else NO_GUEST
    return LocalWorkspace.create(replace(built, tools=_tools(options, built.runtime)), guest=guest)


def _resume(options: dict[str, Any], agent: AgentRun | None) -> LocalWorkspace:
    from agentboundary.sandbox.changes.pending import Pending
    from agentboundary.sandbox.guest import NO_GUEST
    from agentboundary.sandbox.local import LocalWorkspace
    from agentboundary.sandbox.network.options import network_options

    for parameter in click.get_current_context().command.params:
        if parameter.name not in _FOR_ONE_RUN and _is_given(parameter.name or ""):
            raise click.UsageError(
                f"A resumed sandbox keeps its settings, so {parameter.opts[0]} cannot apply."
            )
    pending = Pending.open(options["resume"])
    tools = _tools(options, pending.metadata.get("runtime"))
    network = network_options(**_network(options, agent))
    guest = agent.guest(pending.metadata.get("runtime")) if agent else NO_GUEST
    workspace = LocalWorkspace(
        pending, tools=tools, allow_hosts=options["allow_host"], network=network, guest=guest
    )
    workspace.start()
    return workspace


def _network(options: dict[str, Any], agent: AgentRun | None) -> dict[str, Any]:
    """Returns the arguments of `network_options`."""
    credentials = {name: [host] for name, host in agent.credentials.items()} if agent else {}
    for word in options["credential"]:
        name, has_host, host = word.partition("=")
        if not has_host:
            raise click.UsageError(
                "--credential takes a variable's name and a host, as in TOKEN=example.com."
            )
        credentials.setdefault(name, []).append(host)
    values = {name: value for name, value in _environment(options["env"]).items() if name in credentials}
    ways = {name: options[name] for name in ("ask_hosts", "publish")}
    return {"credentials": credentials, "env": values, "services": agent.services if agent else None, **ways}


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


def pending_changes(sandbox: Sandbox) -> list[Change]:
    """Lists the changes of a stopped sandbox, without the time that hashing large files takes."""
    from agentboundary.sandbox.changes.pending import Pending
    from agentboundary.sandbox.workspace import add_notice

    return Pending.open(sandbox.id).diff(
        digests=False, on_notice=lambda text: add_notice(sandbox.notices, text)
    )


def is_kept(sandbox: Sandbox, changes: list[Change]) -> bool:
    from agentboundary.sandbox.changes.dependencies import is_cache

    return "keep" in sandbox.info.labels or not all(map(is_cache, changes))
