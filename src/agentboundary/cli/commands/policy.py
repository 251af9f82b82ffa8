import click


@click.group("policy")
def command() -> None:
    """Work with action policies."""


_output_option = click.option(
    "-o", "--output", type=click.Path(dir_okay=False), help="A new file to write, not standard output."
)


@command.command(short_help="Write a policy for coding agents.")
@_output_option
def starter(output: str | None) -> None:
    """Write a policy for coding agents that allows ordinary work, and asks before risky steps."""
    from importlib.resources import files

    _write(files("agentboundary.policy").joinpath("starter.yaml").read_text("utf-8"), output)


@command.command()
@click.argument("ledger", type=click.Path())
@_output_option
def draft(ledger: str, output: str | None) -> None:
    """Write a starting policy from the actions in LEDGER."""
    from agentboundary._io.progress import progress_bar
    from agentboundary.cli.commands._outputs import check_output
    from agentboundary.errors import InputError
    from agentboundary.ledger.opening import read_receipts
    from agentboundary.policy.draft import draft_policies

    check_output(output, ledger)
    with progress_bar("Reading"):
        text = draft_policies(receipt for receipt, _ in read_receipts(ledger))
    if text is None:
        raise InputError(f"{ledger}: no receipts of actions to draft a policy from")
    _write(text, output)


def _write(text: str, output: str | None) -> None:
    if output is None:
        click.echo(text.encode(), nl=False)
        return
    with open(output, "x", encoding="utf-8") as file:
        file.write(text)
    click.echo(f"Wrote {click.format_filename(output)}", err=True)
