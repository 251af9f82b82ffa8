import click

from agentboundary.cli.commands._options import archive_option


@click.command("prove")
@click.argument("ledger", type=click.Path())
@click.argument("receipt_id", required=False)
@click.option("--arguments", "--with-arguments", is_flag=True, help="Include the action's arguments.")
@click.option("--openings", is_flag=True, help="Include the arguments and their private values.")
@click.option(
    "--since",
    metavar="CHECKPOINT",
    type=click.Path(),
    help="In place of a receipt, prove that the ledger has only grown since this checkpoint.",
)
@archive_option
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    default="-",
    help="Write to this file. End its name in .tlog-proof.",
)
def command(
    ledger: str,
    receipt_id: str | None,
    arguments: bool,
    openings: bool,
    since: str | None,
    archive: str | None,
    output: str,
) -> None:
    """Print one receipt with proof that LEDGER holds it. `verify` reads the proof alone."""
    from pathlib import Path

    from agentboundary._io.progress import progress_bar
    from agentboundary._io.storage import Storage
    from agentboundary.cli.commands._outputs import check_output
    from agentboundary.ledger.opening import kept_checkpoint, open_ledger
    from agentboundary.ledger.proof import make_consistency_proof, make_proof

    arguments = arguments or openings
    if (receipt_id is None) == (since is None) or (since is not None and arguments):
        raise click.UsageError("Give either a RECEIPT_ID, perhaps with --arguments, or --since.")
    check_output(None if output == "-" else output, ledger, since, archive)
    with progress_bar("Finding the proof"), open_ledger(ledger) as reader:
        if receipt_id is None:
            proof = make_consistency_proof(reader, kept_checkpoint(Path(since or ""))[1])
        else:
            storage = None if archive is None else Storage(archive)
            proof = make_proof(
                reader, receipt_id, with_arguments=arguments, with_openings=openings, storage=storage
            )
    with click.open_file(output, "wb") as file:
        file.write(proof.encode())
