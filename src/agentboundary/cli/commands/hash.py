import click

from agentboundary.errors import InputError


@click.command("hash")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--receipt", is_flag=True, help="Leave out the receipt_hash member, to recompute it.")
def command(file: str, receipt: bool) -> None:
    """Print the SHA-256 of a JSON file's RFC 8785 form."""
    from agentboundary._io.documents import read_whole
    from agentboundary._io.limits import MAX_RECORD_BYTES
    from agentboundary.receipt.canonical import canonical_json
    from agentboundary.receipt.hashes import compute_receipt_hash, sha256_hex
    from agentboundary.receipt.parsing import InvalidJson, parse_arguments

    try:
        with click.open_file(file, "rb") as stream:
            value = parse_arguments(read_whole(stream, file, MAX_RECORD_BYTES))
    except InvalidJson as error:
        raise error.in_file(file) from None
    if receipt and not isinstance(value, dict):
        raise InputError(f"{file}: a receipt must be a JSON object")
    click.echo(compute_receipt_hash(value) if receipt else sha256_hex(canonical_json(value, envelopes=1)))
