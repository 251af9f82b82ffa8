from typing import BinaryIO

import click


@click.command("prove")
@click.argument("ledger", type=click.Path())
@click.argument("receipt_id")
@click.option("--arguments", "--with-arguments", is_flag=True, help="Include the action's arguments.")
@click.option("-o", "--output", type=click.File("wb", atomic=True), default="-", help="Write to this file.")
def command(ledger: str, receipt_id: str, arguments: bool, output: BinaryIO) -> None:
    """Print one receipt with proof that LEDGER holds it. `verify` reads the proof alone."""
    from agentboundary.ledger.opening import open_ledger
    from agentboundary.ledger.proof import make_proof

    with open_ledger(ledger) as reader:
        proof = make_proof(reader, receipt_id, with_arguments=arguments)
    output.write(proof.encode())
