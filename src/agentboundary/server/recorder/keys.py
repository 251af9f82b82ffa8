"""The keys under which clients' actions wait in the ledger. Each holds its owner, so clients cannot meet."""

from msgspec.structs import replace

from agentboundary.runtime.tally import Waiting

CALL_PREFIX = "call "


def call_key(owner: str, name: str) -> str:
    """That of an action for which its client keeps waiting."""
    return f"{CALL_PREFIX}{owner} {name}"


def submitted_key(owner: str, key: str) -> str:
    return f"key {owner} {key}"


def as_shown(waiting: Waiting) -> Waiting:
    """Returns it with the key that its client gave, and without the recorder's own path."""
    kind, _, rest = (waiting.key or "").partition(" ")
    return replace(waiting, key=rest.partition(" ")[2] if kind == "key" else None, ledger="")
