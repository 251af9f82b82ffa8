"""Finds the calls that the Claude Code hook recorded, so that an import does not add them again."""

from hashlib import sha256

from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.canonical import encode_plain

HOOKED_VENDOR = "claude-code"

_SESSION = "session:"
_UNIQUE_ID = "toolu_"


class HookedCalls:
    def __init__(self, ledger: Ledger) -> None:
        # Open calls come first, so that one which closes meanwhile is seen at least once.
        self._calls = {hooked_alias(entry.draft) for entry in ledger.detached().values()}
        mark = f'"resource_id":"{_SESSION}'.encode()
        with open_ledger(ledger.path) as reader:
            self._calls.update(map(hooked_alias, reader.receipts(containing=mark)))
            self._calls.update(alias for leaves in reader.range.archived for alias in leaves.aliases())
        self._calls.discard(None)

    def __bool__(self) -> bool:
        return bool(self._calls)

    def __contains__(self, imported: Receipt) -> bool:
        call = imported["execution"]["result_ref"].rpartition("/")[2]
        return _identity(imported, imported["actor"]["id"].partition("/")[0], call) in self._calls


def hooked_alias(receipt: Receipt) -> bytes | None:
    """What identifies a call that the hook recorded. A ledger keeps it when the receipt is archived."""
    resource, call = receipt["target"].get("resource_id", ""), receipt["execution"].get("result_ref")
    if call and receipt["agent"]["framework"] == HOOKED_VENDOR and resource.startswith(_SESSION):
        return _identity(receipt, resource.removeprefix(_SESSION), call)
    return None


def _identity(receipt: Receipt, session: str, call: str) -> bytes:
    """Identifies a call. Anthropic's ids are unique across sessions, but some gateways reuse theirs."""
    names = [call, receipt["tool"]["name"]]
    if not call.startswith(_UNIQUE_ID):
        names += [session, receipt["arguments_hash"]]
    return sha256(encode_plain(names)).digest()[:16]
