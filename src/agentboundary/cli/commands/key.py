import click


@click.group("key")
def command() -> None:
    """The key that signs this user's ledgers."""


@command.command()
def show() -> None:
    """Print the verifier key, which is public. The key is made if there is none yet."""
    from agentboundary.ledger.keys import load_or_create_key

    click.echo(load_or_create_key().verifier)
