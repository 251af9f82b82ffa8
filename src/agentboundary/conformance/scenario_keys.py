"""The keys of a scenario's ledger, and changes between them. They are public, and vouch for nothing else."""

from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

from agentboundary.tlog.key_changes import key_change_text
from agentboundary.tlog.notes import Note
from agentboundary.tlog.signing import SigningKey

ORIGIN = "example.test/ledger"

# All have one name, so a verifier that compares only names fails.
KEYS = {
    role: SigningKey(sha256(role.encode()).digest(), "example.test")
    for role in ("holder", "second", "third", "stranger")
}


def cosigned(checkpoint: bytes, role: str) -> bytes:
    """The checkpoint with that key's signature before the others."""
    text, gap, signatures = checkpoint.partition(b"\n\n")
    return KEYS[role].sign_note(text.decode(errors="replace") + "\n") + signatures if gap else text


def key_change_note(change: dict[str, Any], clock: str) -> str:
    moment = datetime.fromisoformat(clock) + timedelta(seconds=change.get("seconds", 0))
    text = key_change_text(KEYS[change["from"]].verifier, KEYS[change["to"]].verifier, moment)
    signers = change.get("signed_by", [change["from"], change["to"]])
    signatures = [Note.parse(KEYS[role].sign_note(text)).signatures[0] for role in signers]
    return Note(text, signatures).encode().decode()
