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
@click.option(
    "--key-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The ledger's signing key, for --recover. Default: your own.",
)
def command(
    ledger: Path, out: Path, arguments: bool, force: bool, recover: bool | None, key_file: Path | None
) -> None:
    """Write LEDGER to one ZIP archive, OUT, that `verify` reads."""
    import os

    from agentboundary._io.files import PRIVATE, replacing
    from agentboundary.cli.commands._outputs import check_output
    from agentboundary.errors import InputError
    from agentboundary.ledger.archive import write_archive
    from agentboundary.ledger.opening import open_ledger
    from agentboundary.text import counted, printable

    check_output(out, ledger, key_file)
    if os.path.lexists(out) and not (force and out.is_file()):
        raise InputError(f"{out} exists; choose another name, or replace it with --force")
    if not out.parent.is_dir():
        raise InputError(f"{out.parent}: no such folder")
    if recover is not False and ledger.is_dir():
        _record_orphaned_intents(ledger, key_file, may_write=bool(recover))
    with open_ledger(ledger, with_open_actions=True) as reader:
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
    if reader.open_actions is None:
        click.echo("The journal could not be read, so the archive cannot list actions still open.", err=True)
    elif count := len(reader.open_actions):
        click.echo(f"It lists {counted(count, 'action')} still open, with no receipt yet.", err=True)


def _record_orphaned_intents(ledger: Path, key_file: Path | None, may_write: bool) -> None:
    """Writes the receipts of dead writers' actions, but only on request: in a copy, that forks the ledger."""
    from agentboundary.errors import InputError
    from agentboundary.ledger.keys import default_key_file, load_key
    from agentboundary.ledger.opening import open_ledger
    from agentboundary.ledger.writer import Ledger
    from agentboundary.text import counted
    from agentboundary.tlog.signing import keys_held

    with open_ledger(ledger, with_open_actions=True) as reader:
        orphaned = sum(action.is_orphaned for action in reader.open_actions or ())
    if not orphaned:
        return
    lack = f"{ledger}: the archive would lack {counted(orphaned, 'action')} whose process died"
    if not may_write:
        raise InputError(
            f"{lack}. Add --recover to write the receipts first or, if this folder is a copy of the ledger, "
            "--no-recover"
        )
    key_file = key_file or default_key_file()
    key = load_key(key_file) if key_file.exists() else None
    if not key or (reader.manifest and reader.manifest.key not in map(str, keys_held(key))):
        raise InputError(
            f"{lack}, and only the key that signs it can write the receipts. Name it with --key-file"
        )
    Ledger(ledger, signer=key).close()
