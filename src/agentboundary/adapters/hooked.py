"""Finds the calls that the Claude Code hook recorded, so that an import does not add them again."""

from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.builder import Receipt

HOOKED_VENDOR = "claude-code"

_SESSION = "session:"
_UNIQUE_ID = "toolu_"


class HookedCalls:
    def __init__(self, ledger: Ledger) -> None:
        # Open calls come first, so that one which closes meanwhile is seen at least once.
        self._calls = {_hooked_identity(entry.draft) for entry in ledger.detached().values()}
        mark = f'"resource_id":"{_SESSION}'.encode()
        with open_ledger(ledger.path) as reader:
            self._calls.update(map(_hooked_identity, reader.receipts(containing=mark)))
        self._calls.discard(None)

    def __bool__(self) -> bool:
        return bool(self._calls)

    def __contains__(self, imported: Receipt) -> bool:
        call = imported["execution"]["result_ref"].rpartition("/")[2]
        return _identity(imported, imported["actor"]["id"].partition("/")[0], call) in self._calls


def _hooked_identity(receipt: Receipt) -> tuple[str, ...] | None:
    resource, call = receipt["target"].get("resource_id", ""), receipt["execution"].get("result_ref")
    if call and receipt["agent"]["framework"] == HOOKED_VENDOR and resource.startswith(_SESSION):
        return _identity(receipt, resource.removeprefix(_SESSION), call)
    return None


def _identity(receipt: Receipt, session: str, call: str) -> tuple[str, ...]:
    """Identifies a call. Anthropic's ids are unique across sessions, but some gateways reuse theirs."""
    if call.startswith(_UNIQUE_ID):
        return call, receipt["tool"]["name"]
    return call, receipt["tool"]["name"], session, receipt["arguments_hash"]
