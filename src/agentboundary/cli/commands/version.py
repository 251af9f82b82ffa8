import click

from agentboundary._version import __version__


@click.command("version")
def command() -> None:
    """Print the version."""
    click.echo(f"agentboundary {__version__}")
