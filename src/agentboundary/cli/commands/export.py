from pathlib import Path

import click


@click.command("export")
@click.argument("ledger", type=click.Path(path_type=Path))
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--arguments", "--with-arguments", is_flag=True, help="Include the actions' arguments.")
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
def command(ledger: Path, out: Path, arguments: bool, force: bool) -> None:
    """Write LEDGER to one ZIP archive, OUT, that `verify` reads."""
    import os

    from agentboundary.errors import InputError
    from agentboundary.ledger.archive import write_archive
    from agentboundary.ledger.snapshot import require_snapshot
    from agentboundary.text import printable

    if out.resolve().is_relative_to(ledger.resolve()):
        raise InputError(f"{out}: write the archive outside the ledger")
    if os.path.lexists(out) and not (force and out.is_file()):
        raise InputError(f"{out} exists; choose another name, or replace it with --force")
    if not out.parent.is_dir():
        raise InputError(f"{out.parent}: no such folder")
    draft = out.with_name(f".{out.name}.{os.getpid()}")
    with require_snapshot(ledger) as snapshot:
        if snapshot.proof:
            raise InputError(f"{ledger} is a proof, which is already one file")
        if arguments and not snapshot.arguments:
            raise InputError(f"{ledger}: its arguments are missing or not yours to read")
        try:
            mode = 0o600 if arguments else 0o666
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                write_archive(snapshot, file, with_arguments=arguments)
            draft.replace(out)
        finally:
            draft.unlink(missing_ok=True)
    held = (
        "with the arguments"
        if arguments
        else "without the arguments, which Levels 3 and 4 need (--arguments)"
    )
    click.echo(printable(f"Wrote {out}, a ZIP archive {held}."), err=True)
