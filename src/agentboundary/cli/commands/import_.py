import json
import sys
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from agentboundary.cli.commands._options import json_option, privacy_options
from agentboundary.text import counted, printable

if TYPE_CHECKING:
    from agentboundary.adapters import Summary

_SHOWN_PER_KIND = 10


@click.command("import")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, allow_dash=True))
@click.option(
    "--from", "vendor", metavar="VENDOR", help="The product that wrote the logs; recognised if left out."
)
@click.option("--ledger", required=True, type=click.Path(), help="The ledger folder; made on first use.")
@click.option(
    "--environment", type=click.Choice(["prod", "staging", "dev"]), help="For records that name none."
)
@click.option("--final", is_flag=True, help="The logs will not grow: record calls that never got a result.")
@click.option("--source-key", type=click.File("rb"), help="A file with the HMAC key of an AGT file sink.")
@privacy_options
@json_option
def command(
    paths: tuple[str, ...],
    vendor: str | None,
    ledger: str,
    source_key: BinaryIO | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Turn another product's logs into receipts.

    PATH is a log, a folder of logs, or - for standard input. With no PATH, this user's own sessions of
    claude-code, codex or gemini are read. Importing again adds only what is new. VENDOR is the name of an
    installed adapter, or one of:

    \b
      anthropic-managed-agents   claude-code     cloudflare-agents
      codex                      gemini          langsmith
      microsoft-agt              openai-agents   opentelemetry
    """
    from agentboundary._io.progress import progress_bar
    from agentboundary.adapters import import_logs

    key = source_key.read() if source_key else None
    with progress_bar("Importing") as progress:
        summary = import_logs(vendor, paths or None, ledger, source_key=key, progress=progress, **options)
    if as_json:
        click.echo(json.dumps(summary.to_json(), indent=2))
    else:
        _print_summary(summary, ledger)
    sys.exit(summary.exit_status)


def _print_summary(summary: "Summary", ledger: str) -> None:
    for kind, count in summary.problem_counts.items():
        label = click.style(kind.replace("-", " "), fg="red" if kind == "broken-chain" else "yellow")
        for problem in [problem for problem in summary.problems if problem.kind == kind][:_SHOWN_PER_KIND]:
            click.echo(f"{printable(str(problem.place))}: {label}: {printable(problem.reason)}")
        if count > _SHOWN_PER_KIND:
            click.echo(f"... and {count - _SHOWN_PER_KIND:,} more: {label}")
    for notice, count in summary.notices.items():
        click.echo(f"note: {printable(notice)} ({count:,})", err=True)
    not_understood = f"{summary.not_understood:,} not understood, " if summary.not_understood else ""
    click.echo(
        f"{counted(summary.records, 'record')}: {summary.imported:,} imported, {summary.pending:,} pending, "
        f"{summary.not_an_action:,} not an action, {not_understood}{summary.rejected:,} rejected\n"
        f"{counted(summary.new_receipts, 'new receipt')} in {printable(ledger)}, translated from "
        f"{printable(summary.adapter)}; {counted(summary.known_calls, 'call')} already there, "
        f"{summary.pending_calls:,} pending"
    )
