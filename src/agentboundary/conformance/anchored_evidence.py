"""Builds the anchors of a `log` scenario's ledger. Its witnesses' keys are public, like the ledger's."""

from base64 import b64decode
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

from agentboundary.conformance.protocol import Message
from agentboundary.ledger.anchors import Anchor
from agentboundary.receipt.times import SECOND, instant
from agentboundary.tlog.cosignatures import Cosigner
from agentboundary.tlog.notes import Note


class AnchorFixture:
    """Anchors the ledger as it is before any tampering. `checkpoint` signs it with a key, for an origin, at a size."""

    def __init__(
        self, options: dict[str, Any], clock: str, checkpoint: Callable[[str, str | None, int | None], bytes]
    ) -> None:
        def line(anchor: dict[str, Any]) -> bytes:
            signed = checkpoint(anchor.get("signed_by", "holder"), anchor.get("origin"), anchor.get("size"))
            if "timestamp" in anchor:
                return Anchor(signed.decode(), timestamp=b64decode(anchor["timestamp"])).encode()
            note = Note.parse(checkpoint("holder", None, 0) if anchor.get("forged") else signed)
            time = instant(clock) // SECOND + anchor.get("seconds", 0)
            return Anchor(signed.decode(), [witness_named(anchor["by"]).cosign(note, time)]).encode()

        self._options, self._clock = options, clock
        self.anchors, self._list = (
            b"".join(map(line, options.get(name, []))) for name in ("anchors", "witnessed")
        )

    def cosigned(self, checkpoint: bytes, witness: str) -> bytes:
        """The checkpoint with that witness's cosignature after the other signatures."""
        line = witness_named(witness).cosign(Note.parse(checkpoint), instant(self._clock) // SECOND)
        return Anchor(checkpoint.decode(), [line]).cosigned_note

    def deliver(self, scratch: Path) -> Message:
        """The members of the request that say what the user trusts and demands."""
        request: Message = {
            name: self._options[name] for name in ("quorum", "anchored_within") if name in self._options
        }
        if "witnesses" in self._options:
            request["witnesses"] = [
                name if "+" in name else str(witness_named(name).key) for name in self._options["witnesses"]
            ]
        if self._list:
            (path := scratch / "witnessed.jsonl").write_bytes(self._list)
            request["witnessed"] = str(path)
        return request


def witness_named(name: str) -> Cosigner:
    # All have one name, so a verifier that compares only names fails.
    return Cosigner("witness.test", sha256(f"witness {name}".encode()).digest())
