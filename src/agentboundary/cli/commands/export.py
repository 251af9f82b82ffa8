from pathlib import Path

import click

from agentboundary.cli.commands._options import archive_option, period_options, signing_key_option


@click.command("export")
@click.argument("ledger", type=click.Path(path_type=Path))
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--arguments", "--with-arguments", is_flag=True, help="Include the actions' arguments.")
@click.option("--openings", is_flag=True, help="Include the arguments and their private values.")
@period_options
@archive_option
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
@click.option(
    "--recover/--no-recover",
    default=None,
    help="If a process died in mid-action: write that action's receipt first, or export without it.",
)
@signing_key_option
def command(
    ledger: Path,
    out: Path,
    arguments: bool,
    openings: bool,
    since: str | None,
    until: str | None,
    archive: str | None,
    force: bool,
    recover: bool | None,
    key_file: Path | None,
) -> None:
    """Write LEDGER to one ZIP archive, OUT, that `verify` reads.

    With a period, it holds every receipt from the first of that period to the last, with proof that none
    between them is missing.
    """
    import os
    from datetime import UTC, datetime

    from agentboundary._io.files import PRIVATE, replacing
    from agentboundary._io.progress import progress_bar
    from agentboundary._io.storage import Storage
    from agentboundary.cli.commands._outputs import check_output
    from agentboundary.errors import InputError
    from agentboundary.ledger.archive import write_archive
    from agentboundary.ledger.opening import open_ledger
    from agentboundary.ledger.parts import period_of
    from agentboundary.ledger.periods import parse_moment
    from agentboundary.ledger.segments import archived_notice, with_segments
    from agentboundary.text import counted, printable

    start, end = (None if text is None else parse_moment(text, datetime.now(UTC)) for text in (since, until))
    arguments = arguments or openings
    is_period = (start, end) != (None, None)
    check_output(out, ledger, key_file, archive)
    if os.path.lexists(out) and not (force and out.is_file()):
        raise InputError(f"{out} exists; choose another name, or replace it with --force")
    if not out.parent.is_dir():
        raise InputError(f"{out.parent}: no such folder")
    if recover is not False and ledger.is_dir():
        _record_orphaned_intents(ledger, key_file, may_write=bool(recover))
    with progress_bar("Exporting"), open_ledger(ledger, with_open_actions=True) as reader:
        if reader.excerpt:
            raise InputError(f"{ledger} is a proof, which is already one file")
        if arguments and not reader.arguments_file:
            raise InputError(f"{ledger}: its arguments are missing or not yours to read")
        if archive is not None:
            reader = with_segments(reader, Storage(archive), start)
        elif notice := archived_notice(reader, start, end):
            if is_period:
                raise InputError(f"{ledger}: {notice} For that period, say where they are with --archive")
            click.echo(f"{notice} To export them too, say where they are with --archive.", err=True)
        reader = period_of(reader, start, end) if is_period else reader
        with replacing(out, PRIVATE if arguments else 0o666) as file:
            write_archive(reader, file, with_arguments=arguments, with_openings=openings)
    held = (
        "with the arguments" + (" and their private values" if openings else "")
        if arguments
        else "without the arguments, which Levels 3 and 4 need (--arguments)"
    )
    click.echo(printable(f"Wrote {out}, a ZIP archive {held}."), err=True)
    if is_period:
        click.echo("It holds part of the ledger, which `verify --part` accepts.", err=True)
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
