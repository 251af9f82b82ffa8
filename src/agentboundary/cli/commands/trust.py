from contextlib import ExitStack

import click

from agentboundary.cli.commands._options import evidence_argument


@click.group("trust")
def command() -> None:
    """The file that says what an auditor relies on."""


@command.command(short_help="Draft a trust file from some evidence.")
@evidence_argument
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False), help="Write this new file. Default: print it."
)
def draft(paths: tuple[str, ...], output: str | None) -> None:
    """Draft a trust file for `verify --trust` from the keys and ledgers in some evidence."""
    from agentboundary._io.progress import progress_bar
    from agentboundary.cli.commands._outputs import check_output
    from agentboundary.errors import InputError
    from agentboundary.ledger.reader import LedgerReader
    from agentboundary.report.trust_draft import draft_trust_file
    from agentboundary.verification import verify
    from agentboundary.verifier.inputs import Evidence

    if "-" in paths:
        raise InputError("a draft is made from files, not from standard input")
    if output and output.lower().endswith(".json"):
        raise InputError(f"{output}: a draft is YAML, for the sake of its comments; end its name in .yaml")
    check_output(output, *paths)
    with progress_bar("Verifying") as progress:
        report = verify(paths, progress=progress)
    with ExitStack() as resources:
        sources = Evidence(resources, paths, ()).sources
        text = draft_trust_file(report, [source for source in sources if isinstance(source, LedgerReader)])
    with click.open_file(output or "-", "x" if output else "w") as file:
        file.write(text)
    if report.verdict == "failed":
        click.echo("This evidence fails verification; see `agentboundary verify`.", err=True)
    click.echo(
        "The keys and ledgers were copied from the evidence, and prove nothing yet. "
        "Confirm them by another route, and then remove `draft: true`.",
        err=True,
    )
