"""Finds the actions whose process died before their receipt, without writing to the ledger."""

import sys
from contextlib import suppress

from agentboundary._io.locks import LockedFolder
from agentboundary.errors import InputError
from agentboundary.ledger.journal import Journal
from agentboundary.ledger.keys import default_key_file, load_key
from agentboundary.ledger.snapshot import Snapshot


def count_overdue(snapshot: Snapshot) -> int:
    """Zero for all but the owner of a ledger folder, since nobody else can tell a true journal."""
    if not (snapshot.receipts.path and snapshot.manifest) or sys.platform == "win32":
        return 0
    with suppress(OSError, InputError):
        key = load_key(default_key_file())
        if snapshot.manifest.key == str(key.verifier):
            with LockedFolder(snapshot.receipts.path.parent) as folder:
                journal = Journal(key, snapshot.manifest.origin)
                journal.catch_up(folder)
                return len(journal.orphans(folder))
    return 0
