from pathlib import Path

import click

from agentboundary.cli.commands._segments import archive_option


@click.command("log")
@click.argument("paths", metavar="LEDGER...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--since", metavar="TIME", help="From this time on: a date, a time (UTC by default) or an age, as 2h."
)
@click.option("--until", metavar="TIME", help="Before this time.")
@click.option("--actor", multiple=True, help="The actor's id; * is a wildcard.")
@click.option("--on-behalf-of", multiple=True, help="The person for whom it acted; * is a wildcard.")
@click.option("--trace-id", multiple=True, help="A trace's id; * is a wildcard.")
@click.option("--result", multiple=True, help="A result's id; * is a wildcard.")
@click.option("--capability", multiple=True, help="A capability; * is a wildcard.")
@click.option(
    "--decision", multiple=True, type=click.Choice(["allow", "deny", "escalate", "require-approval"])
)
@click.option("--status", multiple=True, type=click.Choice(["success", "failure", "blocked"]))
@click.option("--last", type=click.IntRange(0), metavar="N", help="Only the last N that match.")
@archive_option
@click.option("--records", is_flag=True, help="Include what the ledger records about itself.")
@click.option("--format", "layout", type=click.Choice(["table", "jsonl", "csv"]), default="table")
@click.option("--json", "as_json", is_flag=True, help="The same as --format jsonl.")
def command(
    paths: tuple[Path, ...],
    since: str | None,
    until: str | None,
    last: int | None,
    archive: str | None,
    records: bool,
    layout: str,
    as_json: bool,
    **wanted: tuple[str, ...],
) -> None:
    """List the receipts of LEDGER, oldest first, without verifying them.

    Several ledgers, or a folder of them, are merged by time. A filter that is given twice matches either value.
    """
    import io
    import sys
    from collections.abc import Iterable
    from contextlib import ExitStack
    from datetime import UTC, datetime
    from functools import partial

    from agentboundary._io.storage import Storage
    from agentboundary.ledger import listing
    from agentboundary.ledger.layout import ledgers_at
    from agentboundary.ledger.opening import open_ledger
    from agentboundary.ledger.segments import archived_notice, with_segments

    start, end = (
        None if text is None else listing.parse_moment(text, datetime.now(UTC)) for text in (since, until)
    )
    select = partial(listing.select, since=start, until=end, wanted=wanted)
    writers = {"table": listing.write_table, "jsonl": listing.write_json_lines, "csv": listing.write_csv}
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # A path that holds no ledger is kept, so that opening it says what is wrong.
    ledgers = {found.resolve(): found for path in paths for found in ledgers_at(path) or [path]}
    with ExitStack() as opened:
        streams: list[Iterable[listing.Receipt]] = []
        for ledger in ledgers.values():
            reader = opened.enter_context(open_ledger(ledger))
            if archive is not None:
                reader = with_segments(reader, Storage(archive), None if records else start)
            elif notice := archived_notice(reader, start, end):
                click.echo(f"{notice} To list them too, say where they are with --archive.", err=True)
            streams.append(
                select(reader.receipts(with_records=records))
                if last is None
                else reader.last(min(last, sys.maxsize), select, with_records=records)
            )
        writers["jsonl" if as_json else layout](listing.merged(streams, last), sys.stdout)
