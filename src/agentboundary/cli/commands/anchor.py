import sys
from pathlib import Path

import click

from agentboundary.cli.commands._options import anchor_options
from agentboundary.text import printable


@click.command("anchor")
@click.argument("path", metavar="LEDGER", type=click.Path(exists=True, path_type=Path))
@anchor_options
@click.option(
    "--every", metavar="SECONDS", type=float, help="Stay up, and anchor again whenever it has grown."
)
@click.option("--registration", is_flag=True, help="Print what a witness needs to register the ledger.")
def command(
    path: Path,
    witnesses: tuple[str, ...],
    timestamps: tuple[str, ...],
    every: float | None,
    registration: bool,
) -> None:
    """Have others vouch for LEDGER as it is now, and keep what they say in it.

    LEDGER may also be a folder of ledgers. Exit status: 1 if a witness has seen another history, and 3 if a
    service gave no anchor.
    """
    from agentboundary.anchoring.client import (
        HistoryRefused,
        NotRegistered,
        anchor_with_all,
        registration_text,
    )
    from agentboundary.anchoring.schedule import Schedule
    from agentboundary.anchoring.services import parse_services
    from agentboundary.ledger.layout import ledgers_at, not_a_ledger

    services = parse_services(witnesses, timestamps)
    if bool(services) == registration or (registration and every is not None):
        raise click.UsageError("give --witness or --timestamp, or else --registration alone")
    if not (ledgers := ledgers_at(path)) and (every is None or not path.is_dir()):
        raise not_a_ledger(path, "a ledger's folder, nor a folder of ledgers")
    if registration:
        click.echo("\n\n".join(map(registration_text, ledgers)))
        return
    if every is not None:
        with Schedule(lambda: ledgers_at(path), services, every):
            _wait_for_signal()
        return
    errors: list[Exception] = []
    for ledger in ledgers:
        results = anchor_with_all(ledger, services)
        for service, result in results.items():
            if isinstance(result, Exception):
                errors.append(result)
                click.echo(printable(f"{ledger} was not anchored by {service.url}: {result}"), err=True)
            else:
                verb = "cosigned" if service.kind == "witness" else "stamped"
                click.echo(printable(f"{ledger}: {service.url} {verb} size {result.checkpoint.size:,}"))
        if any(isinstance(result, NotRegistered) for result in results.values()):
            click.echo(registration_text(ledger), err=True)
    if errors:
        sys.exit(1 if any(isinstance(error, HistoryRefused) for error in errors) else 3)


def _wait_for_signal() -> None:
    from threading import Event

    from agentboundary._io.signals import set_on_signal, wait_for

    set_on_signal(ending := Event())
    wait_for(ending)
