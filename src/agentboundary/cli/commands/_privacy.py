"""The options by which `hook`, `mcp` and `import` say which arguments to seal."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def privacy_options(function: F) -> F:
    for name, text in (
        ("--not-secret", "Never take this argument for a password, token or key."),
        ("--private", "Seal this argument in every call, as customer.email. Repeat it for more."),
    ):
        function = click.option(name, metavar="PATH", multiple=True, callback=_checked, help=text)(function)
    return function


def _checked(context: click.Context, option: click.Parameter, paths: tuple[str, ...]) -> tuple[str, ...]:
    if not paths:
        return ()
    from agentboundary.errors import InputError
    from agentboundary.receipt.sealing import checked_paths  # too slow for --help

    try:
        return checked_paths(paths)
    except InputError as error:
        raise click.BadParameter(str(error)) from None
