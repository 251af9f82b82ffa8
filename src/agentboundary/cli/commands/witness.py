from pathlib import Path

import click

from agentboundary.text import printable


@click.command("witness")
@click.option(
    "--data",
    metavar="DIR",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Where its key and the checkpoints are kept.",
)
@click.option(
    "--log", "logs", metavar="VKEY", multiple=True, help="Take every ledger under this verifier key."
)
@click.option("--http", metavar="[HOST:]PORT", help="Where to listen. A port alone means loopback.")
@click.option("--name", help="The name in its key, such as audit.example.com/witness. Set on first use.")
@click.option("--list", "wants_list", is_flag=True, help="Print the ledgers that it knows, and exit.")
def command(data: Path, logs: tuple[str, ...], http: str | None, name: str | None, wants_list: bool) -> None:
    """Cosign checkpoints that only ever grow. An auditor runs this.

    It prints its own key, which `verify --witness` takes.
    """
    from agentboundary._io.addresses import Address
    from agentboundary.verifier.trust import parse_key
    from agentboundary.witness.data_folder import WitnessFolder
    from agentboundary.witness.server import WitnessServer
    from agentboundary.witness.service import Witness

    if wants_list:
        if logs or http or name:
            raise click.UsageError("--list takes only --data")
        if not WitnessFolder(data).ledgers.is_dir():
            raise click.UsageError(f"{printable(str(data))} is not a witness's data folder")
        click.echo(WitnessFolder(data).listing(), nl=False)
        return
    if not logs or not http:
        raise click.UsageError("give --log and --http to serve, or --list")
    address, keys = Address.parse(http), [parse_key(text) for text in logs]
    witness = Witness(data, keys, name)
    with WitnessServer(witness, address, lambda line: click.echo(printable(line), err=True)) as server:
        click.echo(witness.key)
        click.echo(f"Listening on {server.url}", err=True)
        server.serve_forever()
