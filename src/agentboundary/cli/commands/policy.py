import click


@click.group("policy")
def command() -> None:
    """Work with action policies."""


@command.command()
@click.argument("ledger", type=click.Path())
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False), help="A new file to write, not standard output."
)
def draft(ledger: str, output: str | None) -> None:
    """Write a starting policy from the actions in LEDGER."""
    from agentboundary.cli.commands._outputs import check_output
    from agentboundary.errors import InputError
    from agentboundary.ledger.opening import read_receipts
    from agentboundary.policy.draft import draft_policies

    check_output(output, ledger)
    text = draft_policies(receipt for receipt, _ in read_receipts(ledger))
    if text is None:
        raise InputError(f"{ledger}: no receipts of actions to draft a policy from")
    if output is None:
        click.echo(text.encode(), nl=False)
        return
    with open(output, "x", encoding="utf-8") as file:
        file.write(text)
    click.echo(f"Wrote {click.format_filename(output)}", err=True)
