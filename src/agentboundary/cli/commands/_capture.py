"""The options that `mcp` and `hook` share."""

from pathlib import Path
from typing import Any

import click

from agentboundary.capture.options import Options
from agentboundary.cli.commands._options import (
    approval_timeout_option,
    privacy_options,
    require_timeout,
    together,
    webhook_options,
)
from agentboundary.locations import state_directory

capture_options = together(
    click.option("--policies", type=click.Path(), help="The policy file or folder to enforce."),
    click.option("--observe", is_flag=True, help="Record every call, and enforce no policy."),
    click.option("--ledger", type=click.Path(), help="The ledger. Default: one in your state folder."),
    click.option("--actor", metavar="ID", help="Who the receipts say is acting."),
    click.option("--environment", type=click.Choice(["prod", "staging", "dev"]), help="What is acted on."),
    approval_timeout_option,
    webhook_options,
    privacy_options,
)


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
        raise click.UsageError(
            "give --policies FILE to enforce them, or --observe to record only. "
            "For a first policy: agentboundary policy starter -o policies.yaml"
        )
    require_timeout(options.approval_timeout)
    return options
