import json
import sys
from typing import Any

import click

from agentboundary.cli.commands._options import evidence_argument, json_option, trusted_keys_option


@click.command("verify")
@evidence_argument
@click.option(
    "--trust",
    type=click.Path(),
    help="A file with the keys, ledgers, witnesses and policies that you rely on.",
)
@trusted_keys_option
@click.option(
    "--level", type=click.IntRange(1, 4), help="Call the result incomplete unless it shows this level."
)
@click.option(
    "--policies",
    multiple=True,
    type=click.Path(),
    help="An approved policy file or folder. Repeat it for each set.",
)
@click.option(
    "--arguments", multiple=True, type=click.Path(), help='JSON Lines of {"receipt_id", "arguments"}.'
)
@click.option(
    "--since",
    metavar="CHECKPOINT",
    multiple=True,
    type=click.Path(),
    help="An earlier checkpoint that must still hold. Repeat it for each ledger.",
)
@click.option(
    "--witness", "witnesses", metavar="VKEY", multiple=True, help="Demand this witness's cosignature."
)
@click.option("--quorum", type=click.IntRange(1), help="How many of the witnesses suffice. Default: all.")
@click.option(
    "--time-authority",
    "time_authorities",
    metavar="PEM",
    multiple=True,
    type=click.Path(),
    help="Demand time stamps under this root certificate.",
)
@click.option(
    "--anchored-within",
    metavar="SECONDS",
    type=click.IntRange(0),
    help="The longest wait for an anchor to allow. Default: 900.",
)
@click.option(
    "--witnessed",
    multiple=True,
    type=click.Path(),
    help="A witness's data folder or list. Each ledger in it must be here, and agree.",
)
@click.option(
    "--whole/--part",
    default=None,
    help="Demand a ledger's archived receipts too, or accept any part of a ledger, such as a period.",
)
@click.option("--min-completeness", type=click.FloatRange(0, 1), help="Fail receipts that score below this.")
@click.option(
    "--workspace", type=click.Path(), help="Compare this folder with the last committed file hashes."
)
@click.option("--jobs", type=click.IntRange(1), help="Processes to use. Default: one a core, up to 8.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@json_option
@click.option("--html", type=click.Path(dir_okay=False), help="Also write the report as one web page.")
@click.option("--html-arguments", is_flag=True, help="Put each action's arguments into that page.")
@click.option("--html-openings", is_flag=True, help="With --html-arguments, put in the private values too.")
def command(
    paths: tuple[str, ...],
    as_json: bool,
    html: str | None,
    html_arguments: bool,
    html_openings: bool,
    **options: Any,
) -> None:
    """Check receipts, logs or ledgers, offline.

    PATH is JSON Lines, JSON, gzip, a folder, a ledger, an exported archive, a proof, or - for standard input.
    """
    from agentboundary._io.progress import progress_bar
    from agentboundary.cli.commands._outputs import as_text, check_page_output, destination
    from agentboundary.report.terminal import print_report
    from agentboundary.verification import verify

    if html_arguments and html is None:
        raise click.UsageError("--html-arguments needs --html")
    if html_openings and not html_arguments:
        raise click.UsageError("--html-openings needs --html-arguments")
    check_page_output(
        html,
        *paths,
        *options["arguments"],
        *options["policies"],
        *options["since"],
        *options["witnessed"],
        *options["time_authorities"],
        options["trust"],
        options["workspace"],
    )
    options["policies"] = options["policies"] or None
    spool = None
    if html is not None:
        from agentboundary.report.spool import Spool

        spool = click.get_current_context().with_resource(Spool(html_arguments, html_openings))
    with progress_bar("Verifying") as progress:
        report = verify(paths, progress=progress, observer=spool, **options)
    if as_json:
        click.echo(json.dumps(report.to_json(), indent=2))
    else:
        print_report(report)
    if html is not None and spool:
        from agentboundary.report.page import write_page

        with destination(html, is_private=html_arguments) as file, as_text(file) as page:
            write_page(page, report, paths, spool)
        click.echo(f"Wrote {click.format_filename(html)}", err=True)
    sys.exit(report.exit_status)
