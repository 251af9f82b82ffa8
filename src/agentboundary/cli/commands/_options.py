"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from agentboundary.cli.commands import _completion as complete
from agentboundary.errors import InputError
from agentboundary.locations import state_directory

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_LONGEST_WAIT = 7 * 86400


def together(*options: Decorator) -> Decorator:
    """Joins options into one decorator. Help lists them in this order."""

    def add(function: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            function = option(function)
        return function

    return add


def require_timeout(seconds: float) -> None:
    if not 0 <= seconds <= _LONGEST_WAIT:
        raise click.UsageError(f"--approval-timeout must be from 0 to {_LONGEST_WAIT} seconds")


def _argument_paths(
    context: click.Context, option: click.Parameter, paths: tuple[str, ...]
) -> tuple[str, ...]:
    if not paths:
        return ()
    from agentboundary.receipt.sealing import checked_paths  # too slow for --help

    try:
        return checked_paths(paths)
    except InputError as error:
        raise click.BadParameter(str(error)) from None


def _some_evidence(context: click.Context, argument: click.Parameter, paths: tuple[str, ...]) -> Any:
    if not paths and not context.resilient_parsing:
        own = state_directory() / "ledgers"
        hint = f" The ledgers of your sandboxes and agents are in {own}" if own.is_dir() else ""
        raise click.UsageError(f"Name a ledger's folder, an exported archive or a file of receipts.{hint}")
    return paths


evidence_argument = click.argument(
    "paths", metavar="PATH...", nargs=-1, type=click.Path(), callback=_some_evidence
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
archive_option = click.option(
    "--archive",
    metavar="URL",
    shell_complete=complete.folders,
    help="The folder or URL that holds the ledger's archived segments.",
)
signing_key_option = click.option(
    "--key-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The ledger's signing key. Default: your own.",
)
trusted_keys_option = click.option(
    "--key", "keys", metavar="VKEY", multiple=True, help="Trust this verifier key. Default: your own."
)
approval_timeout_option = click.option(
    "--approval-timeout",
    metavar="SECONDS",
    type=float,
    default=300,
    help="How long a call waits for `agentboundary approvals`. Default: 300.",
)
period_options = together(
    click.option(
        "--since", metavar="TIME", help="From this time on: a date, a time (UTC by default) or an age, as 2h."
    ),
    click.option("--until", metavar="TIME", help="Before this time."),
)
privacy_options = together(
    *(
        click.option(name, metavar="PATH", multiple=True, callback=_argument_paths, help=text)
        for name, text in (
            ("--private", "Seal this argument in every call, as customer.email. Repeat it for more."),
            ("--not-secret", "Never take this argument for a password, token or key."),
        )
    )
)
webhook_options = together(
    click.option("--webhook", metavar="URL", help="Tell this chat or pager when an action waits."),
    click.option(
        "--webhook-secret-file",
        "webhook_secret",
        metavar="FILE",
        callback=lambda context, option, text: Path(text).expanduser().absolute() if text else None,
        shell_complete=complete.files,
        help="The secret that signs its messages. Default: the value of AGENTBOUNDARY_WEBHOOK_SECRET.",
    ),
)
anchor_options = together(
    click.option(
        "--witness",
        "witnesses",
        metavar="URL",
        multiple=True,
        help="Have this witness cosign the checkpoint.",
    ),
    click.option(
        "--timestamp",
        "timestamps",
        metavar="URL",
        multiple=True,
        help="Have this RFC 3161 authority stamp it.",
    ),
)
schedule_options = together(
    anchor_options,
    click.option(
        "--anchor-every",
        metavar="SECONDS",
        type=float,
        help="How often to do so, if it has grown. Default: 300.",
    ),
)
