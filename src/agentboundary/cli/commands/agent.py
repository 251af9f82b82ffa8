from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentboundary.cli.commands import _completion as complete
from agentboundary.cli.commands._options import approval_timeout_option, require_timeout
from agentboundary.cli.commands._sandbox_run import run_in_sandbox, run_options

if TYPE_CHECKING:
    from agentboundary.agent.run import AgentRun


@click.command("agent")
@click.argument(
    "name", metavar="claude|codex|gemini", shell_complete=complete.words("claude", "codex", "gemini")
)
@click.option("--policies", type=click.Path(), help="What judges tool calls. Default: the starter policy.")
@approval_timeout_option
@run_options
@click.argument("argv", nargs=-1, metavar="[-- ARGUMENTS...]")
def command(**options: Any) -> None:
    """Run a coding agent in a sandbox, with a receipt for each tool call.

    Its key stays outside, and its changes wait for `agentboundary sandbox commit`. The arguments after -- are
    the agent's own, and so is the exit status.
    """
    require_timeout(options["approval_timeout"])

    def make_agent(project: Path, env: dict[str, str]) -> AgentRun:
        from agentboundary.agent.run import POLICIES_LABEL, AgentRun
        from agentboundary.sandbox.changes.pending import Pending
        from agentboundary.sandbox.settings import Settings

        name, arguments, policies = options["name"], options["argv"], options["policies"]
        if options["resume"] and not policies:
            policies = Settings.from_dict(Pending.open(options["resume"]).metadata).labels.get(POLICIES_LABEL)
        return AgentRun(name, arguments, policies, options["approval_timeout"], project, env)

    run_in_sandbox(options, make_agent)
