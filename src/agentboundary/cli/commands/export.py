from pathlib import Path

import click


@click.command("export")
@click.argument("ledger", type=click.Path(path_type=Path))
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--arguments", "--with-arguments", is_flag=True, help="Include the actions' arguments.")
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
@click.option(
    "--recover/--no-recover",
    default=None,
    help="If a process died in mid-action: write that action's receipt first, or export without it.",
)
def command(ledger: Path, out: Path, arguments: bool, force: bool, recover: bool | None) -> None:
    """Write LEDGER to one ZIP archive, OUT, that `verify` reads."""
    import os

    from agentboundary._io.files import PRIVATE, replacing
    from agentboundary.errors import InputError
    from agentboundary.ledger.archive import write_archive
    from agentboundary.ledger.opening import open_ledger
    from agentboundary.text import printable

    if out.resolve().is_relative_to(ledger.resolve()):
        raise InputError(f"{out}: write the archive outside the ledger")
    if os.path.lexists(out) and not (force and out.is_file()):
        raise InputError(f"{out} exists; choose another name, or replace it with --force")
    if not out.parent.is_dir():
        raise InputError(f"{out.parent}: no such folder")
    if recover is not False:
        _record_orphaned_intents(ledger, may_write=bool(recover))
    with open_ledger(ledger) as reader:
        if reader.excerpt:
            raise InputError(f"{ledger} is a proof, which is already one file")
        if arguments and not reader.arguments_file:
            raise InputError(f"{ledger}: its arguments are missing or not yours to read")
        with replacing(out, PRIVATE if arguments else 0o666) as file:
            write_archive(reader, file, with_arguments=arguments)
    held = (
        "with the arguments"
        if arguments
        else "without the arguments, which Levels 3 and 4 need (--arguments)"
    )
    click.echo(printable(f"Wrote {out}, a ZIP archive {held}."), err=True)


def _record_orphaned_intents(ledger: Path, may_write: bool) -> None:
    """Writes the receipts of dead writers' actions, but only on request: in a copy, that forks the ledger."""
    from agentboundary.errors import InputError
    from agentboundary.ledger.opening import open_ledger
    from agentboundary.ledger.writer import Ledger
    from agentboundary.text import counted

    with open_ledger(ledger, with_open_actions=True) as reader:
        orphaned = sum(action.is_orphaned for action in reader.open_actions)
    if orphaned and not may_write:
        raise InputError(
            f"{ledger}: the archive would lack {counted(orphaned, 'action')} whose process died. Add --recover "
            "to write the receipts first or, if this folder is a copy of the ledger, --no-recover"
        )
    if orphaned:
        Ledger(ledger).close()
