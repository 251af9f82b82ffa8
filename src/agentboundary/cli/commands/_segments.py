"""The option by which commands that read a ledger also read its archived segments."""

import click

archive_option = click.option(
    "--archive", metavar="URL", help="The folder or URL that holds the ledger's archived segments."
)
