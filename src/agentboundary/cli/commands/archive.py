from pathlib import Path

import click

from agentboundary.cli.commands import _completion as complete
from agentboundary.cli.commands._options import signing_key_option


@click.command("archive")
@click.argument("ledger", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--before", metavar="TIME", required=True, help="A date, a time (UTC by default) or an age, as 365d."
)
@click.option(
    "--to",
    "url",
    metavar="URL",
    required=True,
    shell_complete=complete.folders,
    help="A folder, or a URL such as s3://bucket/path.",
)
@click.option(
    "--segment-size",
    type=click.IntRange(1),
    metavar="N",
    help="The most receipts in a file. Default: 250,000.",
)
@signing_key_option
def command(ledger: Path, before: str, url: str, segment_size: int | None, key_file: Path | None) -> None:
    """Move LEDGER's oldest receipts and their arguments to compressed segments.

    It stops at the first receipt that is not dated before TIME. Nothing is removed until its copy has been
    read back, and writers may go on meanwhile.
    """
    from datetime import UTC, datetime

    from agentboundary._io.progress import progress_bar
    from agentboundary._io.storage import Storage
    from agentboundary.adapters.hooked import hooked_alias
    from agentboundary.errors import InputError
    from agentboundary.ledger.archiving import SEGMENT_RECEIPTS, archive_receipts
    from agentboundary.ledger.layout import holds_ledger, not_a_ledger
    from agentboundary.ledger.periods import parse_moment
    from agentboundary.ledger.writer import Ledger
    from agentboundary.text import counted, printable

    moment, storage = parse_moment(before, datetime.now(UTC)), Storage(url)
    if not holds_ledger(ledger):
        raise not_a_ledger(ledger)
    if storage.path and holds_ledger(storage.path):
        raise InputError(f"{url} is a ledger; give the segments a folder of their own")
    with progress_bar("Archiving"), Ledger(ledger, key_file=key_file) as writer:
        segments = archive_receipts(writer, moment, storage, segment_size or SEGMENT_RECEIPTS, hooked_alias)
    for segment in segments:
        held = f"{counted(segment.receipts, 'receipt')}, {segment.earliest} to {segment.latest}"
        click.echo(printable(f"{storage.name_of(segment.file)}: {held}"))
    count = sum(segment.receipts for segment in segments)
    none = f"Nothing was archived: the ledger does not start with a receipt dated before {before}."
    click.echo(printable(f"Archived {counted(count, 'receipt')}." if count else none), err=True)
