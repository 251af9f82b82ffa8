"""`hook`. What answers an event or installs the hook is imported on use, since each would slow the other."""

import json
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentboundary.capture.hooks.dialects import AGENTS
from agentboundary.capture.hooks.process import Recording, run_hook
from agentboundary.capture.options import Options
from agentboundary.cli.commands._capture import capture_options, make_options
from agentboundary.cli.commands._options import require_timeout
from agentboundary.text import printable

if TYPE_CHECKING:
    from agentboundary.capture.hooks.settings import HookCommand

_GEMINI_TRUST = "Gemini CLI runs no hooks in a folder that you have not trusted."


@click.group("hook")
def command() -> None:
    """Judge and record an agent's tool calls, as a hook of that agent."""


def _add_command(agent: str, title: str) -> None:
    summary = f"Install the hook in {title}, or answer the event on standard input."

    @command.command(
        agent,
        short_help=f"Install or answer the hook of {title}.",
        help=f"{summary}\n\nAny error in answering ends with status 2, which blocks the call.",
    )
    @capture_options
    @click.option("--recorder", metavar="URL", help="Send events to this recorder, which judges and records.")
    @click.option(
        "--token-file", type=click.Path(), help="Holds the recorder's token. Default: $AGENTBOUNDARY_TOKEN."
    )
    @click.option("--install", is_flag=True, help="Add the hook to the settings, and check that it runs.")
    @click.option("--settings", type=click.Path(), help="The file for --install. Default: the user's own.")
    @click.option(
        "--print-settings", is_flag=True, help="Print the settings that install the hook, and stop."
    )
    def hook(install: bool, settings: str | None, print_settings: bool, **given: Any) -> None:
        if (settings and not install) or (install and print_settings):
            raise click.UsageError("--settings needs --install, and --print-settings goes with neither")
        where = _where_to_record(agent, **given)
        if install:
            _install(agent, where, Path(settings).expanduser().absolute() if settings else None)
        elif print_settings:
            _print_settings(agent, where)
        elif sys.stdin.isatty():
            raise click.UsageError("this command reads a hook event; --install sets that up")
        else:
            run_hook(agent, where)


for _agent, _title in AGENTS.items():
    _add_command(_agent, _title)


def _where_to_record(
    agent: str, recorder: str | None, token_file: str | None, **given: Any
) -> Options | Recording:
    if recorder is None:
        if token_file:
            raise click.UsageError("--token-file needs --recorder")
        return make_options(agent, **given)
    require_timeout(timeout := given.pop("approval_timeout"))
    if name := next((name for name, value in given.items() if value), None):
        raise click.UsageError(f"--{name.replace('_', '-')} cannot go with --recorder, which decides that")
    return Recording.at(recorder, Path(token_file).expanduser().absolute() if token_file else None, timeout)


def _hook_command(agent: str, where: Options | Recording) -> "HookCommand":
    from agentboundary.capture.hooks.settings import recorder_command, standalone_command

    return standalone_command(agent, where) if isinstance(where, Options) else recorder_command(agent, *where)


def _destination(where: Options | Recording) -> str:
    return f"Receipts go to {where.ledger if isinstance(where, Options) else where.url}"


def _print_settings(agent: str, where: Options | Recording) -> None:
    from agentboundary.capture.hooks.install import user_settings
    from agentboundary.capture.hooks.settings import hook_settings
    from agentboundary.policy.actions import load_policies

    if isinstance(where, Options) and where.policies:
        load_policies(where.policies)  # a mistake in them would block every call
    click.echo(json.dumps(hook_settings(agent, _hook_command(agent, where)), indent=2))
    _say(f"Merge this into {user_settings(agent)}. {_destination(where)}")
    if agent == "codex":
        _say("Codex skips the hook until you trust it with /hooks. --install does both.")


def _install(agent: str, where: Options | Recording, path: Path | None) -> None:
    import tempfile

    from agentboundary.capture.hooks.codex_trust import trust_hooks
    from agentboundary.capture.hooks.dialects import dialect_of
    from agentboundary.capture.hooks.install import install_settings, user_settings
    from agentboundary.capture.hooks.process import require_working
    from agentboundary.capture.hooks.settings import hook_settings
    from agentboundary.capture.hooks.trial import HookNotRunning, try_hook

    require_working(agent, where)  # or every call would be blocked
    settings, file = hook_settings(agent, _hook_command(agent, where)), path or user_settings(agent)
    _say(f"{'Put the hook in' if install_settings(file, settings) else 'The hook is already in'} {file}")
    name = dialect_of(agent).program
    if not (program := shutil.which(name)):
        undone = "neither trusted nor checked" if agent == "codex" else "not checked"
        _say(f"`{name}` is not on the PATH, so the hook was {undone}. Run this again when it is.")
        sys.exit(3)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path.cwd() if path else Path(scratch)  # no project's own hooks run unasked
        try:
            if agent == "codex":
                commands = {entry["hooks"][0]["command"] for [entry] in settings["hooks"].values()}
                trust_hooks(program, commands, folder)
            try_hook(agent, program, folder, is_scratch=not path)
        except HookNotRunning as error:
            raise HookNotRunning(f"the hook is in the settings, but does not work. {error}") from None
    _say(f"{AGENTS[agent]} was started, and ran it. {_destination(where)}")
    if agent == "gemini":
        _say(_GEMINI_TRUST)


def _say(text: str) -> None:
    click.echo(printable(text), err=True)
