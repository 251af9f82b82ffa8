"""The options with which commands name witnesses and time-stamping authorities."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def service_options(function: F) -> F:
    witnesses = click.option(
        "--witness",
        "witnesses",
        metavar="URL",
        multiple=True,
        help="Have this witness cosign the checkpoint.",
    )
    timestamps = click.option(
        "--timestamp",
        "timestamps",
        metavar="URL",
        multiple=True,
        help="Have this RFC 3161 authority stamp it.",
    )
    return witnesses(timestamps(function))


def schedule_options(function: F) -> F:
    """For a command that stays up."""
    every = click.option(
        "--anchor-every",
        metavar="SECONDS",
        type=float,
        help="How often to do so, if it has grown. [default: 300]",
    )
    return service_options(every(function))
