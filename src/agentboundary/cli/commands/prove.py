import click


@click.command("prove")
@click.argument("ledger", type=click.Path())
@click.argument("receipt_id")
@click.option("--arguments", "--with-arguments", is_flag=True, help="Include the action's arguments.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    default="-",
    help="Write to this file. End its name in .tlog-proof.",
)
def command(ledger: str, receipt_id: str, arguments: bool, output: str) -> None:
    """Print one receipt with proof that LEDGER holds it. `verify` reads the proof alone."""
    from agentboundary.cli.commands._outputs import check_output
    from agentboundary.ledger.opening import open_ledger
    from agentboundary.ledger.proof import make_proof

    check_output(None if output == "-" else output, ledger)
    with open_ledger(ledger) as reader:
        proof = make_proof(reader, receipt_id, with_arguments=arguments)
    with click.open_file(output, "wb") as file:
        file.write(proof.encode())
