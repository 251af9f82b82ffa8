"""Checks one ledger's checkpoint: who signed it, and whether it signs exactly what is there."""

from collections.abc import Iterable
from contextlib import suppress

from agentboundary.errors import InputError
from agentboundary.ledger.layout import CHECKPOINT, POLICIES
from agentboundary.ledger.policy_files import policy_list
from agentboundary.ledger.reader import Excerpt, LedgerReader
from agentboundary.ledger.records import UPGRADE, Record
from agentboundary.text import counted, printable
from agentboundary.tlog.checkpoint import Checkpoint, is_signed_by_log_key, names_log_key
from agentboundary.tlog.key_changes import ancestors
from agentboundary.tlog.merkle import HASH_BYTES, MerkleTree
from agentboundary.tlog.notes import Note, VerifierKey
from agentboundary.verifier.anchor_times import AnchorTimes
from agentboundary.verifier.chunks import LedgerPiece, SeenRecord
from agentboundary.verifier.findings import Finding, Severity
from agentboundary.verifier.recorded_sets import Group, GroupKey
from agentboundary.verifier.result import Authenticity, Section
from agentboundary.verifier.trust import Trust


class CheckpointCheck:
    """Takes the stated hash of each receipt in turn. That each hash fits its receipt is checked elsewhere."""

    def __init__(self, ledger: LedgerReader, trust: Trust) -> None:
        self.ledger = ledger
        self.findings: list[Finding] = []
        self.not_checked: list[str] = []
        self.key: VerifierKey | None = None
        """The key whose signature was found to be right."""
        self.key_owner: str | None = None
        self._trust = trust
        self.sections: list[Section] = []
        self.anchor_times = AnchorTimes()
        """By when trusted parties saw each leaf. It is set before any check's `after_scan`."""
        self.count = 0
        """The number of leaves that were fed."""
        self.seen_records: dict[int, SeenRecord] = {}
        self.groups: dict[tuple[int, GroupKey], Group] = {}
        """The actions, by the number of records before them and what they claim."""
        self.record_kinds: dict[int, str] = {}
        """Every leaf that is a record, by index. Like the next two, it is known once all have been fed."""
        self.records: list[Record] = []
        """In order, the records that are in the tree, under the checkpoint if there is one, and have content."""
        self.unsigned_records: list[Record] = []
        self.leaves: dict[int, bytes] = {}
        self._roots: dict[int, bytes] = {}
        self.tree = MerkleTree()
        """The hashes that were fed, up to the largest size that was asked for."""
        self._wanted_sizes: list[int] = []
        self._wanted_leaves = [0] if ledger.excerpt else []
        self._authenticity = self._check_signature(trust)
        self.keep([ledger.checkpoint.size] if ledger.checkpoint else [], [])
        self.keep([], [] if ledger.excerpt else ledger.record_files)

    @property
    def authenticity(self) -> Authenticity:
        return "none" if self.has_failed else self._authenticity

    @property
    def has_failed(self) -> bool:
        return any(each.severity == "fail" and not self._trust.accepts(each) for each in self.findings)

    @property
    def ledger_keys(self) -> list[VerifierKey]:
        """The key that signed, and then those that handed over to it."""
        return [self.key, *ancestors(self.key, self.ledger.key_changes)] if self.key else []

    def keep(self, sizes: Iterable[int], indexes: Iterable[int]) -> None:
        """Asks, before any hash is fed, for the roots at those sizes and the leaves at those indexes."""
        self._wanted_sizes = sorted({*self._wanted_sizes, *sizes}, reverse=True)
        self._wanted_leaves = sorted({*self._wanted_leaves, *indexes}, reverse=True)

    def root_at(self, size: int) -> bytes | None:
        """The root at a size that `keep` asked for. None if fewer leaves were fed, as in a proof."""
        return None if self.ledger.excerpt else self._roots.get(size)

    def actions_within(self, size: int) -> int:
        """How many of the first so many leaves are not known to be records."""
        return size - sum(index < size for index in self.record_kinds)

    def counted_leaves(self, size: int) -> str:
        """A size in words. A report's other counts leave the records out."""
        return counted(size, "receipt") + (" (records included)" if self.ledger.holds_records else "")

    def take(self, piece: LedgerPiece) -> int:
        """Feeds a piece, and returns the index of its first leaf."""
        first = self.ledger.excerpt.receipt.leaf_index if self.ledger.excerpt else self.count
        for records_before, run in enumerate(piece.runs, len(self.seen_records)):
            for key, group in run.items():
                if (known := self.groups.setdefault((records_before, key), group)) is not group:
                    known.extend(group, self._trust.findings_per_code)
        self.seen_records |= {first + position: seen for position, seen in piece.records.items()}
        self.feed(piece.hashes)
        return first

    def feed(self, receipt_hashes: bytes) -> None:
        start, rest = self.count, memoryview(receipt_hashes)
        self.count += len(rest) // HASH_BYTES
        while self._wanted_leaves and self._wanted_leaves[-1] < self.count:
            offset = ((index := self._wanted_leaves.pop()) - start) * HASH_BYTES
            self.leaves[index] = receipt_hashes[offset : offset + HASH_BYTES]
        while self._wanted_sizes and self._wanted_sizes[-1] <= self.count:
            offset = ((size := self._wanted_sizes.pop()) - start) * HASH_BYTES
            self._roots[size] = self.tree.add_packed(rest[:offset]).root
            start, rest = size, rest[offset:]
        if self._wanted_sizes:
            self.tree.add_packed(rest)

    def finish(self) -> None:
        """Compares what was fed with the ledger's own checkpoint."""
        self.feed(b"")
        if (checkpoint := self.ledger.checkpoint) and self.ledger.excerpt:
            self._check_proof(checkpoint, self.ledger.excerpt)
        elif checkpoint:
            self._check_receipts(checkpoint)
            if checkpoint.format == 1 or not self.ledger.holds_records:
                self._check_policies(checkpoint)

    def departure_from(self, earlier: Checkpoint) -> str | None:
        """Says what differs, if the ledger does not begin with what that checkpoint covers."""
        now, policies = (
            self.ledger.checkpoint,
            list(self.ledger.policy_files.values())[: earlier.policy_count],
        )
        if self._roots.get(earlier.size) != earlier.root:
            return f"The first {self.counted_leaves(earlier.size)}"
        upgrades = filter(None, (policy_list(record) for record in self.records if record.kind == UPGRADE))
        carried_over = sum(len(listed.policies) for listed in upgrades)
        is_cut = now and now.policy_count + carried_over < earlier.policy_count
        return (
            "The stored policies"
            if is_cut or MerkleTree().add(policies).root != earlier.policy_root
            else None
        )

    def add(self, code: str, message: str, file: str | None = None, severity: Severity = "fail") -> None:
        self.findings.append(Finding(code, severity, message, file or self.ledger.name_of(CHECKPOINT)))

    def _check_signature(self, trust: Trust) -> Authenticity:
        if self.ledger.signed_note is None:
            message = "The checkpoint was removed, so no key vouches for these receipts."
            severity: Severity = "fail" if trust.demands_checkpoint else "info"
            self.add("CHECKPOINT_MISSING", message, severity=severity)
            self.not_checked.append("the signature (there is no checkpoint)")
            return "none"
        try:
            Checkpoint.parse(note := Note.parse(self.ledger.signed_note))
        except InputError as error:
            self.add("CHECKPOINT_INVALID", f"The checkpoint cannot be read: {error}.")
            return "none"
        trusted = [key for key in trust.keys if names_log_key(note, key)]
        if trust.demands_signature and not trusted:
            names = printable(", ".join(name for name, _ in note.signatures), 120)
            message = f"No key that you gave signed the checkpoint. It names {names}, which anyone could."
            self.add("CHECKPOINT_FOREIGN_KEY", message)
            return "none"
        signers = trusted or [key for key in self._claimed_keys() if names_log_key(note, key)]
        if not signers:
            self.not_checked.append("the signature (its key is unknown; give it with --key)")
            return "none"
        if not all(is_signed_by_log_key(note, key) for key in signers):
            self.add("CHECKPOINT_INVALID", "The checkpoint's signature is wrong: it was edited or forged.")
            return "none"
        self.key = signers[0]
        if not trusted:
            self.not_checked.append("who signed (the key came with the evidence; give yours with --key)")
        return "pinned" if trusted else "unpinned"

    def _claimed_keys(self) -> list[VerifierKey]:
        keys = [key for change in self.ledger.key_changes for key in (change.old, change.new)]
        with suppress(InputError):
            keys += [VerifierKey.parse(self.ledger.manifest.key)] if self.ledger.manifest else []
        return list(dict.fromkeys(keys))

    def _check_receipts(self, checkpoint: Checkpoint) -> None:
        name, signed = self.ledger.receipt_file.name, self.counted_leaves(checkpoint.size)
        if self.count < checkpoint.size:
            message = (
                f"The checkpoint signs {signed} and the ledger has {self.count:,}: the rest was removed."
            )
            self.add("LEDGER_TRUNCATED", message, name)
        elif self._roots[checkpoint.size] != checkpoint.root:
            message = "These are not the receipts that were signed: one was edited, replaced, added or moved."
            self.add("CHECKPOINT_ROOT_MISMATCH", message, name)
        elif self.count > checkpoint.size:
            message = (
                f"The checkpoint signs {signed}, and nobody has signed the {self.count - checkpoint.size:,} "
                "after that. Either a writer stopped halfway, which the next one repairs, or they are forged."
            )
            self.add("UNSIGNED_RECEIPTS", message, name, "info")

    def _check_policies(self, checkpoint: Checkpoint) -> None:
        files, count = self.ledger.policy_files, checkpoint.policy_count
        if MerkleTree().add(list(files.values())[:count]).root != checkpoint.policy_root:
            message = "These are not the policies that were signed: one was edited, removed or put in."
            self.add("POLICY_STORE_MISMATCH", message, self.ledger.name_of(POLICIES))
            return
        for name in list(files)[count:]:
            message = "The checkpoint does not cover this policy, so it was not used."
            self.add("UNSIGNED_POLICY", message, self.ledger.name_of(name), "info")

    def _check_proof(self, checkpoint: Checkpoint, proof: Excerpt) -> None:
        if self.count != 1 or not proof.receipt.holds(self.leaves[0], checkpoint.size, checkpoint.root):
            self.add("PROOF_INVALID", "The proof does not lead from this receipt to the signed root.")
        is_bound_by_records = checkpoint.format != 1 and self.ledger.holds_records
        for data in () if is_bound_by_records else self.ledger.policy_files.values():
            if not (
                proof.policy and proof.policy.holds(data, checkpoint.policy_count, checkpoint.policy_root)
            ):
                self.add("POLICY_STORE_MISMATCH", "The policy in this proof is not one that was signed.")
