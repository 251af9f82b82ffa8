"""The options that name a webhook for waiting approvals, as `Boundary` takes them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def webhook_options(function: F) -> F:
    url = click.option("--webhook", metavar="URL", help="Tell this chat or pager when an action waits.")
    secret = click.option(
        "--webhook-secret-file",
        "webhook_secret",
        metavar="FILE",
        callback=lambda context, option, text: Path(text).expanduser().absolute() if text else None,
        help="The secret that signs its messages. [default: the value of AGENTBOUNDARY_WEBHOOK_SECRET]",
    )
    return url(secret(function))
