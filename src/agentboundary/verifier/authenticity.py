"""Checks a ledger's checkpoint: who signed it, and whether it signs exactly what is there."""

from contextlib import suppress
from typing import Literal, NamedTuple

from agentboundary.errors import InputError
from agentboundary.ledger.layout import CHECKPOINT, POLICIES
from agentboundary.ledger.reader import Excerpt, LedgerReader
from agentboundary.text import counted, printable
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.merkle import HASH_BYTES, MerkleTree
from agentboundary.tlog.notes import Note, VerifierKey
from agentboundary.verifier.findings import Finding, Severity
from agentboundary.verifier.trust import Trust

Authenticity = Literal["none", "unpinned", "pinned"]


class CheckpointResult(NamedTuple):
    authenticity: Authenticity
    findings: list[Finding]
    complete: bool
    not_checked: list[str]


class CheckpointCheck:
    """Takes the stated hash of each receipt in turn. That each hash fits its receipt is checked elsewhere."""

    def __init__(self, ledger: LedgerReader, trust: Trust) -> None:
        self._ledger = ledger
        self._is_demanded = trust.demands_signature
        self._trusted = trust.keys
        self._findings: list[Finding] = []
        self._not_checked: list[str] = []
        self._complete = True
        self._earlier = trust.earlier
        if self._earlier and ledger.excerpt:
            raise InputError(f"{ledger.name} proves one receipt, and --since needs the whole ledger")
        self._checkpoint: Checkpoint | None = None
        self._authenticity = self._check_signature()
        self._tree, self._count, self._first = MerkleTree(), 0, b""
        self._stops = sorted({known.size for known in (self._checkpoint, self._earlier) if known})
        self._roots: dict[int, bytes] = {}
        self.feed(b"")

    def feed(self, receipt_hashes: bytes) -> None:
        self._first = self._first or receipt_hashes[:HASH_BYTES]
        rest = memoryview(receipt_hashes)
        while self._stops and (until := (self._stops[0] - self._count) * HASH_BYTES) <= len(rest):
            self._count = self._stops.pop(0)
            self._roots[self._count] = self._tree.add_packed(rest[:until]).root
            rest = rest[until:]
        if self._stops:
            self._tree.add_packed(rest)
        self._count += len(rest) // HASH_BYTES

    def finish(self) -> CheckpointResult:
        if self._checkpoint and self._ledger.excerpt:
            self._check_proof(self._checkpoint, self._ledger.excerpt)
        elif self._checkpoint:
            self._check_receipts(self._checkpoint)
            self._check_policies(self._checkpoint)
        if self._earlier:
            self._check_history(self._earlier)
        if orphaned := sum(action.is_orphaned for action in self._ledger.open_actions or ()):
            self._not_checked.append(
                f"{counted(orphaned, 'action')} whose process died, with no receipt until the ledger's next writer"
            )
        is_broken = any(finding.severity == "fail" for finding in self._findings)
        authenticity: Authenticity = "none" if is_broken else self._authenticity
        return CheckpointResult(authenticity, self._findings, self._complete, self._not_checked)

    def _check_signature(self) -> Authenticity:
        if self._ledger.signed_note is None:
            severity: Severity = "fail" if self._is_demanded or self._earlier else "info"
            message = "The checkpoint was removed, so no key vouches for these receipts."
            self._add("CHECKPOINT_MISSING", message, severity=severity)
            self._not_checked.append("the signature (there is no checkpoint)")
            return "none"
        try:
            note = Note.parse(self._ledger.signed_note)
            self._checkpoint = Checkpoint.parse(note)
        except InputError as error:
            self._add("CHECKPOINT_INVALID", f"The checkpoint cannot be read: {error}.")
            return "none"
        trusted = [key for key in self._trusted if note.names(key)]
        if self._is_demanded and not trusted:
            signers = printable(", ".join(name for name, _ in note.signatures), 120)
            message = f"No key that you gave signed the checkpoint. It names {signers}, which anyone could."
            self._add("CHECKPOINT_FOREIGN_KEY", message)
            return "none"
        signers_keys = trusted or [key for key in self._claimed_keys() if note.names(key)]
        if not signers_keys:
            self._not_checked.append("the signature (its key is unknown; give it with --key)")
            return "none"
        if not all(map(note.is_signed_by, signers_keys)):
            self._add("CHECKPOINT_INVALID", "The checkpoint's signature is wrong: it was edited or forged.")
            return "none"
        if not trusted:
            self._not_checked.append("who signed (the key came with the evidence; give yours with --key)")
        return "pinned" if trusted else "unpinned"

    def _claimed_keys(self) -> list[VerifierKey]:
        with suppress(InputError):
            return [VerifierKey.parse(self._ledger.manifest.key)] if self._ledger.manifest else []
        return []

    def _check_receipts(self, checkpoint: Checkpoint) -> None:
        name, signed = self._ledger.receipt_file.name, counted(checkpoint.size, "receipt")
        if self._count < checkpoint.size:
            message = (
                f"The checkpoint signs {signed} and the ledger has {self._count:,}: the rest was removed."
            )
            self._add("LEDGER_TRUNCATED", message, name)
        elif self._roots[checkpoint.size] != checkpoint.root:
            message = "These are not the receipts that were signed: one was edited, replaced, added or moved."
            self._add("CHECKPOINT_ROOT_MISMATCH", message, name)
        elif self._count > checkpoint.size:
            message = (
                f"The checkpoint signs {signed}, and nobody has signed the {self._count - checkpoint.size:,} "
                "after that. Either a writer stopped halfway, which the next one repairs, or they are forged."
            )
            self._add("UNSIGNED_RECEIPTS", message, name, "info")
            self._complete = False

    def _check_policies(self, checkpoint: Checkpoint) -> None:
        files, count = self._ledger.policy_files, checkpoint.policy_count
        if MerkleTree().add(list(files.values())[:count]).root != checkpoint.policy_root:
            message = "These are not the policies that were signed: one was edited, removed or put in."
            self._add("POLICY_STORE_MISMATCH", message, self._ledger.name_of(POLICIES))
            return
        for name in list(files)[count:]:
            message = "The checkpoint does not cover this policy, so it was not used."
            self._add("UNSIGNED_POLICY", message, self._ledger.name_of(name), "info")
            self._complete = False

    def _check_proof(self, checkpoint: Checkpoint, proof: Excerpt) -> None:
        if self._count != 1 or not proof.receipt.holds(self._first, checkpoint.size, checkpoint.root):
            self._add("PROOF_INVALID", "The proof does not lead from this receipt to the signed root.")
        for data in self._ledger.policy_files.values():
            if not (
                proof.policy and proof.policy.holds(data, checkpoint.policy_count, checkpoint.policy_root)
            ):
                self._add("POLICY_STORE_MISMATCH", "The policy in this proof is not one that was signed.")

    def _check_history(self, earlier: Checkpoint) -> None:
        now, before = self._checkpoint, counted(earlier.size, "receipt")
        policies = list(self._ledger.policy_files.values())[: earlier.policy_count]
        if now and now.origin != earlier.origin:
            message = (
                f"The earlier checkpoint is of {printable(earlier.origin, 120)}, which is another ledger."
            )
            self._add("LEDGER_REPLACED", message)
        elif (size := min(self._count, now.size if now else self._count)) < earlier.size:
            self._add(
                "LEDGER_ROLLED_BACK", f"The ledger had {before} at the earlier checkpoint, and has {size:,}."
            )
        elif self._roots[earlier.size] != earlier.root:
            self._add("LEDGER_REWRITTEN", f"The first {before} changed since the earlier checkpoint.")
        elif MerkleTree().add(policies).root != earlier.policy_root or (
            now and now.policy_count < len(policies)
        ):
            self._add("LEDGER_REWRITTEN", "A stored policy changed since the earlier checkpoint.")

    def _add(self, code: str, message: str, file: str | None = None, severity: Severity = "fail") -> None:
        self._findings.append(Finding(code, severity, message, file or self._ledger.name_of(CHECKPOINT)))
