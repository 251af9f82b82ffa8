"""Upgrades a ledger from format 1 in place. After a stop at any step, the next writer starts again.

1. State format 2 in the manifest, so that release 0.1 no longer opens the ledger.
2. Sign the same checkpoint under the origin's name. A release 0.1 writer that is still running takes that
   for another key's, and refuses to write.
3. Start a journal that release 0.1 does not accept, with the same head and intents. Such a writer trusts a
   checkpoint that its journal holds, and would otherwise resume after step 4.
4. Append the upgrade record, in an ordinary write whose checkpoint has three lines.
"""

from agentboundary._io.files import PUBLIC
from agentboundary._io.locks import LockedFolder
from agentboundary.ledger.layout import CHECKPOINT, FORMAT
from agentboundary.ledger.policy_files import policy_hash
from agentboundary.ledger.records import UPGRADE
from agentboundary.ledger.store import LedgerStore


def upgrade(store: LedgerStore, folder: LockedFolder) -> None:
    """Upgrades a recovered ledger whose head is of format 1."""
    journal, policies = store.journal, store.signed_policy_files(folder)
    store.sync(folder)
    store.write_manifest(folder)
    journal.format = FORMAT
    folder.replace(CHECKPOINT, note := store.sign(journal.head), PUBLIC)
    journal.restart(folder, journal.head, note)
    # Actions under way were judged by sets that format 1 did not record.
    content = {"policies": list(map(policy_hash, policies)), "open": list(journal.intents)}
    store.append_record(folder, UPGRADE, content)
