import click

from agentboundary import __version__


@click.command("version")
def command() -> None:
    """Print the version."""
    click.echo(f"agentboundary {__version__}")
