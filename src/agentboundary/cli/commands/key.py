from pathlib import Path

import click

_key_file = click.option(
    "--key-file", type=click.Path(dir_okay=False, path_type=Path), help="The key's file. Default: your own."
)


@click.group("key")
def command() -> None:
    """The key that signs this user's ledgers."""


@command.command(short_help="Print the verifier key, which is public.")
@_key_file
@click.option("--history", is_flag=True, help="First print each retired key, and when it was retired.")
def show(key_file: Path | None, history: bool) -> None:
    """Print the verifier key, which is public. Your own key is made if there is none yet."""
    from agentboundary.ledger.keys import load_key, load_or_create_key

    key = load_key(key_file) if key_file else load_or_create_key()
    for change in key.history if history else ():
        click.echo(f"{change.old} retired {change.time}")
    click.echo(key.verifier)


@command.command()
@_key_file
@click.option("--name", help="Whose key it is, such as example.com/payments. Reports show it.")
def create(key_file: Path | None, name: str | None) -> None:
    """Make a signing key, and print its verifier key."""
    from agentboundary.ledger.keys import create_key, default_key_file

    click.echo(create_key(key_file or default_key_file(), name).verifier)


@command.command(short_help="Replace the signing key.")
@_key_file
def rotate(key_file: Path | None) -> None:
    """Replace the signing key, and print the new verifier key.

    Both keys sign the change, and the old one is deleted. Each ledger takes the new key at its next write.
    """
    from agentboundary.ledger.keys import default_key_file, rotate_key

    key = rotate_key(key_file or default_key_file())
    click.echo(key.verifier)
    click.echo(
        f"Retired {key.history[-1].old}. Auditors who trust it need do nothing.\n"
        "Replace any copies of the key's file, such as backups and secrets.",
        err=True,
    )
