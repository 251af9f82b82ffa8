import sys
from contextlib import nullcontext
from pathlib import Path

import click

from agentboundary.cli.commands._options import archive_option, signing_key_option


@click.command("erase")
@click.argument("ledger", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("receipt_ids", metavar="[RECEIPT_ID]...", nargs=-1)
@click.option("--where", metavar="CEL", help="Choose the actions by `arguments`, `capability` and `receipt`.")
@click.option("--field", "fields", metavar="PATH", multiple=True, help="Erase only this sealed value.")
@click.option("--reason", default="not stated", help="Why. It stays in the ledger, so name nobody in it.")
@archive_option
@click.option("--dry-run", is_flag=True, help="Print the ids of the actions, and erase nothing.")
@signing_key_option
def command(
    ledger: Path,
    receipt_ids: tuple[str, ...],
    where: str | None,
    fields: tuple[str, ...],
    reason: str,
    archive: str | None,
    dry_run: bool,
    key_file: Path | None,
) -> None:
    """Remove actions' arguments from LEDGER for good, and leave a signed record of that.

    The receipts stay, and writers may go on meanwhile. The exit status is 3 if an archived segment that may
    hold some of the arguments could not be reached.
    """
    from agentboundary._io.account import login_name
    from agentboundary._io.progress import progress_bar
    from agentboundary._io.storage import Storage
    from agentboundary.ledger.erasure import erase_arguments
    from agentboundary.ledger.erasure_choice import ErasureRequest
    from agentboundary.ledger.erasure_records import what_is_erased
    from agentboundary.ledger.layout import holds_ledger, not_a_ledger
    from agentboundary.ledger.writer import Ledger
    from agentboundary.policy.selection import Selection
    from agentboundary.query.cache import forget
    from agentboundary.receipt.sealing import checked_paths
    from agentboundary.runtime.known_ledgers import KnownLedger
    from agentboundary.runtime.submissions import Submissions
    from agentboundary.runtime.waiting_room import withdraw_requests
    from agentboundary.text import counted, printable

    if bool(receipt_ids) == (where is not None):
        raise click.UsageError("Give either receipt ids or --where.")
    if not holds_ledger(ledger):
        raise not_a_ledger(ledger)
    selection = None if where is None else Selection(where)
    ids = frozenset(receipt_id.strip().lower() for receipt_id in receipt_ids)
    request = ErasureRequest(ids, selection, checked_paths(fields), reason, f"user:{login_name()}")
    storage = None if archive is None else Storage(archive)
    with nullcontext() if dry_run else progress_bar("Erasing"), Ledger(ledger, key_file=key_file) as writer:
        try:
            erased = erase_arguments(
                writer, request, storage, withdraw_requests, click.echo if dry_run else None
            )
        finally:
            if not dry_run:
                forget(writer.origin)
    if not dry_run:
        with Submissions.opened(KnownLedger(Path(ledger), key_file)) as submissions:
            submissions.sweep()  # ends the erased ones
    what = what_is_erased(fields, erased.actions)
    earlier = f" {counted(erased.earlier, 'other')} had a record already." if erased.earlier else ""
    click.echo(printable(f"{'Would erase' if dry_run else 'Erased'} {what}.{earlier}"), err=dry_run)
    if selection and selection.errors:
        passed_over = counted(selection.errors, "action")
        click.echo(
            f"Passed over {passed_over} on which --where gave an error, as for a missing member.", err=True
        )
    for sentence in erased.unreached:
        click.echo(printable(f"Not reached: {sentence}"), err=True)
    sys.exit(3 if erased.unreached else 0)
