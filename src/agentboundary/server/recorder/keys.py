"""The keys under which clients' actions wait in the ledger. Each holds its owner, so clients cannot meet."""

from typing import Any

CALL_PREFIX = "call "


def call_key(owner: str, name: str) -> str:
    """That of an action for which its client keeps waiting."""
    return f"{CALL_PREFIX}{owner} {name}"


def submitted_key(owner: str, key: str) -> str:
    return f"key {owner} {key}"


def as_shown(listing: dict[str, Any]) -> dict[str, Any]:
    """Returns a waiting action's JSON with the key that its client gave, and without the recorder's own path."""
    kind, _, rest = listing.get("key", "").partition(" ")
    shown = {name: member for name, member in listing.items() if name != "key"} | {"ledger": ""}
    return shown | {"key": rest.partition(" ")[2]} if kind == "key" else shown
