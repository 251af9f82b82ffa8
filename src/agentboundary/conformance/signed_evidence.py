"""Builds the ledger of a `log` scenario. Its keys are public, so they vouch for nothing outside the suite."""

from hashlib import sha256
from pathlib import Path
from typing import Any

from agentboundary.conformance.evidence import POLICIES, Evidence
from agentboundary.conformance.protocol import Message
from agentboundary.conformance.scenarios import Scenario
from agentboundary.errors import InputError
from agentboundary.ledger import layout
from agentboundary.ledger.keys import SigningKey
from agentboundary.ledger.merkle import Tree
from agentboundary.ledger.notes import Checkpoint
from agentboundary.ledger.policy_files import policy_file
from agentboundary.receipt.parsing import parse_json

_ORIGIN = "example.test/ledger"
# One name for both, so that a verifier has to tell them apart by more than that.
_KEYS = {role: SigningKey(sha256(role.encode()).digest(), "example.test") for role in ("holder", "stranger")}


class SignedEvidence(Evidence):
    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._options = scenario.document["log"]["ledger"]
        del self.files[POLICIES]
        for number, policy in enumerate(scenario.policies, 1):
            name, content = policy_file(number, policy.entry)
            self.files[f"{layout.POLICIES}/{name}"] = content
        self._sign("holder", self._options.get("signed"))
        self._kept = self._checkpoint("holder", self._options["since"]) if "since" in self._options else None

    def apply(self, edit: dict[str, Any]) -> None:
        if edit["op"] == "sign":
            self._sign(edit["key"])
        else:
            super().apply(edit)

    def trust(self, kept_checkpoint: Path) -> Message:
        """What the verifier is told, by another route than the ledger."""
        told: Message = {
            "keys": [str(_KEYS[role].verifier) for role in self._options.get("trust", ["holder"])]
        }
        if self._kept:
            kept_checkpoint.write_bytes(self._kept)
            told["since"] = str(kept_checkpoint)
        return told

    def _sign(self, role: str, size: int | None = None) -> None:
        self.files[layout.CHECKPOINT] = self._checkpoint(role, size)
        self.files[layout.MANIFEST] = layout.Manifest(_ORIGIN, str(_KEYS[role].verifier)).encode()

    def _checkpoint(self, role: str, size: int | None) -> bytes:
        try:
            lines = self.files[layout.RECEIPTS].splitlines()
            hashes = [bytes.fromhex(parse_json(line)["receipt_hash"]) for line in lines[:size]]
        except (KeyError, TypeError, ValueError):
            raise InputError("only whole receipts, each with a receipt_hash, can be signed") from None
        if size and size > len(lines):
            raise InputError(f"cannot sign {size} receipts of {len(lines)}")
        stored = [content for name, content in self.files.items() if name.startswith(f"{layout.POLICIES}/")]
        receipts, policies = Tree().add(hashes), Tree().add(stored)
        checkpoint = Checkpoint(_ORIGIN, receipts.size, receipts.root, policies.size, policies.root)
        return _KEYS[role].sign_note(checkpoint.text())
