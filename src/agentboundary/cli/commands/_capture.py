"""The options that `mcp` and `hook` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from agentboundary.capture.options import Options
from agentboundary.cli.commands._privacy import privacy_options
from agentboundary.cli.commands._webhook import webhook_options
from agentboundary.locations import state_directory

F = TypeVar("F", bound=Callable[..., Any])

_LONGEST_WAIT = 7 * 86400


def capture_options(function: F) -> F:
    options = [
        click.option("--policies", type=click.Path(), help="The policy file or folder to enforce."),
        click.option("--observe", is_flag=True, help="Record every call, and enforce no policy."),
        click.option("--ledger", type=click.Path(), help="The ledger. [default: under XDG_STATE_HOME]"),
        click.option("--actor", metavar="ID", help="Who the receipts say is acting."),
        click.option(
            "--environment", type=click.Choice(["prod", "staging", "dev"]), help="What is acted on."
        ),
        click.option(
            "--approval-timeout",
            metavar="SECONDS",
            type=float,
            default=300,
            show_default=True,
            help="How long a call waits for `agentboundary approvals`.",
        ),
    ]
    function = webhook_options(privacy_options(function))
    for option in reversed(options):
        function = option(function)
    return function


def make_options(default_ledger: str, policies: str | None, ledger: str | None, **rest: Any) -> Options:
    # These options are often typed into a JSON file, where no shell expands the tilde.
    folder = Path(ledger).expanduser() if ledger else state_directory() / "ledgers" / default_ledger
    options = Options(folder, Path(policies).expanduser() if policies else None, **rest)
    if options.recorder is not None:
        anchors = options.witnesses or options.timestamps or options.anchor_every
        if policies or ledger or options.observe or options.webhook or anchors:
            raise click.UsageError(
                "the policies, ledger, webhook and anchors are the recorder's; leave them out"
            )
    elif not policies and not options.observe:
        raise click.UsageError("give --policies to enforce them, or --observe to record only")
    require_timeout(options.approval_timeout)
    return options


def require_timeout(seconds: float) -> None:
    if not 0 <= seconds <= _LONGEST_WAIT:
        raise click.UsageError(f"--approval-timeout must be from 0 to {_LONGEST_WAIT} seconds")
