"""Checks one ledger's checkpoint: who signed it, and whether it signs exactly what is there."""

from collections.abc import Iterable
from contextlib import suppress

from agentboundary.errors import InputError
from agentboundary.ledger.layout import CHECKPOINT, POLICIES, RANGE
from agentboundary.ledger.policy_files import policy_list
from agentboundary.ledger.ranges import Subtree
from agentboundary.ledger.reader import Excerpt, LedgerReader
from agentboundary.ledger.records import UPGRADE, Record
from agentboundary.text import counted, printable
from agentboundary.tlog.checkpoint import Checkpoint, is_signed_by_log_key, names_log_key
from agentboundary.tlog.key_changes import ancestors
from agentboundary.tlog.merkle import HASH_BYTES, MerkleTree
from agentboundary.tlog.notes import Note, VerifierKey
from agentboundary.verifier.anchor_times import AnchorTimes
from agentboundary.verifier.chunks import LedgerPiece, SeenRecord
from agentboundary.verifier.findings import LINE_BITS, Finding, Place, Severity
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
        """By when trusted parties saw each leaf. It is set after every check's `finish`."""
        self.count = 0
        """The number of leaves that were fed, with those for which hashes stand in."""
        self.seen_records: dict[int, SeenRecord] = {}
        self.unread: dict[range, Place] = {}
        """Each run of leaves whose lines are not there, with its place among the lines that are."""
        self.groups: dict[tuple[int, GroupKey], Group] = {}
        """The actions, by the number of records before them and what they claim."""
        self.record_kinds: dict[int, str] = {}
        """Every leaf that is a record, by index. Like the next two, it is known once all have been fed."""
        self.records: list[Record] = []
        """In order, the records that are in the tree, under the checkpoint if there is one, and have content."""
        self.unsigned_records: list[Record] = []
        self.leaves: dict[int, bytes] = {}
        self.roots: dict[int, bytes] = {}
        """By size, those that were asked for and that this source gives. Of a proof, only what it proves."""
        signed, stated_end = ledger.checkpoint.size if ledger.checkpoint else 0, ledger.range.end
        self.span = range(ledger.range.start, signed if stated_end is None else min(stated_end, signed))
        """The indexes that a folder or an export must hold as lines."""
        self.lines_end = 0
        """The index after the last line that was read."""
        self._has_begun = False
        self._read_to = self._last_place = 0
        self.tree = MerkleTree()
        """The hashes that were fed, up to the largest size that was asked for."""
        self._wanted_sizes: list[int] = []
        self._wanted_leaves = [0] if ledger.excerpt else []
        self.signature = self._check_signature(trust)
        """Whose the checkpoint's signature is, whether or not the rest fits the checkpoint."""
        self.keep([ledger.checkpoint.size] if ledger.checkpoint else [], [])
        self.keep([], [] if ledger.excerpt else ledger.record_files)

    @property
    def authenticity(self) -> Authenticity:
        return "none" if self.has_failed else self.signature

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
        """The root at a size that `keep` asked for.

        None if fewer leaves were fed, as in a proof, or if the size falls within a subtree that a part leaves out.
        """
        return None if self.ledger.excerpt else self.roots.get(size)

    def actions_within(self, size: int) -> int:
        """How many of the first so many leaves are not known to be records."""
        return size - sum(index < size for index in self.record_kinds)

    def counted_leaves(self, size: int) -> str:
        """A size in words. A report's other counts leave the records out."""
        return counted(size, "receipt") + (" (records included)" if self.ledger.holds_records else "")

    def take(self, piece: LedgerPiece, lent_index: int | None = None) -> int:
        """Feeds a piece, and returns the index of its first leaf.

        A piece that another source lends comes with that index, and is not fed: hashes stand in for it.
        """
        self._begin()
        first = self.count if lent_index is None else lent_index
        if self.ledger.excerpt:
            first = self.ledger.excerpt.receipt.leaf_index
        else:
            self._place_unread_records(first, piece.place)
        self._read_to, self._last_place = first + len(piece.hashes) // HASH_BYTES, piece.place
        for records_before, run in enumerate(piece.runs, len(self.seen_records)):
            for key, group in run.items():
                if (known := self.groups.setdefault((records_before, key), group)) is not group:
                    known.extend(group, self._trust.findings_per_code)
        self.seen_records |= {first + position: seen for position, seen in piece.records.items()}
        if lent_index is None:
            self.feed(piece.hashes)
        return first

    def _begin(self) -> None:
        """Feeds what stands in for the receipts before the first line."""
        if not self._has_begun:
            self._has_begun = True
            for leaves in self.ledger.range.archived:
                for run in leaves.hashes(leaves.start, leaves.end):
                    self.feed(run)
            self._feed_subtrees(self.ledger.range.before)

    def _feed_subtrees(self, nodes: Iterable[Subtree]) -> None:
        for node in nodes:
            self.feed(node.hash if node.size == 1 else b"")
            if node.size > 1:
                self.count += node.size
                for wanted in (self._wanted_leaves, self._wanted_sizes):
                    while wanted and wanted[-1] < self.count:
                        wanted.pop()
                if self._wanted_sizes:
                    node.add_to(self.tree)

    def _place_unread_records(self, end: int, place: Place) -> None:
        """Notes the records between the last line that was read and that index, as standing at that place."""
        if not (unread := range(self._read_to, end)):
            return
        self.unread[unread] = place
        for record in self.ledger.records:
            if record.leaf_index in unread and self.leaves.get(record.leaf_index) == record.leaf:
                self.seen_records[record.leaf_index] = SeenRecord(place, record.kind)

    def feed(self, receipt_hashes: bytes) -> None:
        start, rest = self.count, memoryview(receipt_hashes)
        self.count += len(rest) // HASH_BYTES
        while self._wanted_leaves and self._wanted_leaves[-1] < self.count:
            offset = ((index := self._wanted_leaves.pop()) - start) * HASH_BYTES
            self.leaves[index] = receipt_hashes[offset : offset + HASH_BYTES]
        while self._wanted_sizes and self._wanted_sizes[-1] <= self.count:
            offset = ((size := self._wanted_sizes.pop()) - start) * HASH_BYTES
            self.roots[size] = self.tree.add_packed(rest[:offset]).root
            start, rest = size, rest[offset:]
        if self._wanted_sizes:
            self.tree.add_packed(rest)

    def finish(self) -> None:
        """Compares what was fed with the ledger's own checkpoint."""
        self._begin()
        self.lines_end, part = self.count, self.ledger.range
        if self.count == part.end:
            self._feed_subtrees(part.after)
        self.feed(b"")
        if (checkpoint := self.ledger.checkpoint) and self.ledger.excerpt:
            self.roots = {checkpoint.size: checkpoint.root}
            self._check_proof(checkpoint, self.ledger.excerpt)
        elif checkpoint:
            self._place_unread_records(self.count, self._last_place | (1 << LINE_BITS) - 1)
            if problem := self._range_problem(checkpoint):
                self.add("RANGE_INVALID", f"This part is damaged: {problem}.", self.ledger.name_of(RANGE))
            else:
                self._check_receipts(checkpoint)
            if checkpoint.format == 1 or not self.ledger.holds_records:
                self._check_policies(checkpoint)

    def departure_from(self, earlier: Checkpoint, root: bytes | None = None) -> str | None:
        """Says what differs, if the ledger does not begin with what that checkpoint covers.

        `root` is the one at that size, if another source of the same history gave it.
        """
        now, policies = (
            self.ledger.checkpoint,
            list(self.ledger.policy_files.values())[: earlier.policy_count],
        )
        if self.roots.get(earlier.size, root) != earlier.root:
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

    def _range_problem(self, checkpoint: Checkpoint) -> str | None:
        part = self.ledger.range
        if part.end is None:
            return part.problem and printable(part.problem, 200)
        if part.end + sum(node.size for node in part.after) != checkpoint.size:
            return "its range and hashes do not add up to the signed size"
        if part.after and self.lines_end != part.end:
            return (
                f"it should hold {counted(len(self.span), 'line')}, and has {self.lines_end - part.start:,}"
            )
        return None

    def _check_receipts(self, checkpoint: Checkpoint) -> None:
        name, signed = self.ledger.receipt_file.name, self.counted_leaves(checkpoint.size)
        if self.count < checkpoint.size:
            message = (
                f"The checkpoint signs {signed} and the ledger has {self.count:,}: the rest was removed."
            )
            self.add("LEDGER_TRUNCATED", message, name)
        elif self.roots[checkpoint.size] != checkpoint.root:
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
        holds = self.count == 1 and proof.receipt.holds(self.leaves[0], checkpoint.size, checkpoint.root)
        if not holds and not proof.growth:
            self.add("PROOF_INVALID", "The proof does not lead from this receipt to the signed root.")
        is_bound_by_records = checkpoint.format != 1 and self.ledger.holds_records
        for data in () if is_bound_by_records else self.ledger.policy_files.values():
            if not (
                proof.policy and proof.policy.holds(data, checkpoint.policy_count, checkpoint.policy_root)
            ):
                self.add("POLICY_STORE_MISMATCH", "The policy in this proof is not one that was signed.")
