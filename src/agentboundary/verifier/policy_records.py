"""Checks a format 2 ledger's policy files against its records, and has its actions judged by them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from sys import maxsize

from agentboundary.errors import InputError
from agentboundary.ledger.layout import POLICIES
from agentboundary.ledger.policy_files import PolicyList, parse_policy_file, policy_hash, policy_list
from agentboundary.ledger.records import POLICY_SET, UPGRADE, Record, record_path
from agentboundary.policy.actions import IMPLICIT_DENY, Policy, PolicySet, make_policy
from agentboundary.verifier.archives import segments_with_lost_records
from agentboundary.verifier.authenticity import CheckpointCheck
from agentboundary.verifier.chunks import Origin
from agentboundary.verifier.decisions import DecisionCheck
from agentboundary.verifier.extension import LedgerCheck
from agentboundary.verifier.findings import Place, Tally
from agentboundary.verifier.recorded_sets import RecordedSet, RecordedSets, Upgrade
from agentboundary.verifier.set_periods import ListedSet
from agentboundary.verifier.trust import Trust


@lru_cache(maxsize=256)
def _stored_policy(data: bytes) -> Policy:
    """Ledgers of one fleet store the same policies, so each is compiled, and sent to a worker, only once."""
    return make_policy(parse_policy_file(data) or {}, is_stored=True)


class PolicyRecords(LedgerCheck):
    kinds = (UPGRADE, POLICY_SET)

    def __init__(self, source: CheckpointCheck, trust: Trust) -> None:
        super().__init__(source, trust)
        ledger = source.ledger
        self._hashes = {path: policy_hash(data) for path, data in ledger.policy_files.items()}
        self._store = PolicySet()
        self._policies: dict[str, Policy] = {}
        files = list(ledger.policy_files.items())
        if not ledger.holds_records and ledger.checkpoint:
            files = files[: ledger.checkpoint.policy_count]
        for path, data in files:
            # A damaged one, or a second text of one version, is a finding below and of each receipt that names it.
            with suppress(InputError):
                self._store.add(policy := _stored_policy(data))
                self._policies[self._hashes[path]] = self._store.get(policy.name, policy.version) or policy
        self._lists: list[tuple[Record, PolicyList]] = []
        self._origin = 0

    def judges(self, origin: int) -> tuple[DecisionCheck, RecordedSets | None]:
        """What judges this source's actions, given its number among the origins."""
        ledger, approved, self._origin = self.source.ledger, self.trust.policies, origin
        # The auditor's policies replace the ledger's own: the question is then whether those were followed.
        decisions = DecisionCheck(
            None if approved else self._store,
            approved,
            is_ledgers_own=not approved,
            ledger_origin=ledger.checkpoint.origin if ledger.checkpoint else "",
        )
        if not ledger.holds_records:
            return decisions, None
        upgrades = filter(None, (policy_list(record) for record in ledger.records if record.kind == UPGRADE))
        open_ids = {receipt_id.lower() for listed in upgrades for receipt_id in listed.open}
        return decisions, RecordedSets(
            origin, self._store, None if approved else decisions, open_ids, self.trust.findings_per_code
        )

    def after_scan(self, origin: Origin, tally: Tally) -> Origin:
        if origin.sets is None:
            return origin
        source, checkpoint = self.source, self.source.ledger.checkpoint
        self._read_lists()
        if checkpoint and checkpoint.format != 1:
            self._check_files()
        read = {record.leaf_index for record, _ in self._lists}
        lost = [i for i, kind in source.record_kinds.items() if kind in self.kinds and i not in read]
        # A proof leaves out the content of the sets that it does not need.
        gaps = [] if source.ledger.excerpt else [*map(self._gap_from, lost), *self._archived_gaps()]
        sets = [
            RecordedSet(record.leaf_index, self._place_of(record.leaf_index), self._in_order(listed))
            for record, listed in self._lists
            if record.kind == POLICY_SET
        ]
        origin.sets.settle(sets, self._upgrade(), min(gaps, default=maxsize))
        for group in source.groups.values():
            origin.sets.judge_group(tally, group)
        return origin

    def listed_sets(self, tally: Tally) -> list[ListedSet]:
        """The sets that count, with the actions that each decided in this source."""
        return [
            ListedSet(
                record,
                [(digest, self._policies.get(digest)) for digest in listed.policies],
                tally.set_uses.get((self._origin, record.leaf_index)),
            )
            for record, listed in self._lists
        ]

    def _read_lists(self) -> None:
        source = self.source
        for record in (*source.records, *source.unsigned_records):
            if record.kind not in self.kinds:
                continue
            name = source.ledger.name_of(record_path(record.leaf_index))
            if not (listed := policy_list(record)):
                source.add("RECORD_INVALID", f"This is not what a {record.kind} record holds.", name)
            elif record.kind == UPGRADE and record.leaf_index != next(iter(source.record_kinds)):
                source.add("RECORD_INVALID", "An upgrade record can only be a ledger's first record.", name)
            else:
                self._lists.append((record, listed))

    def _check_files(self) -> None:
        source, present = self.source, list(self._hashes.values())
        named = {digest for _, listed in self._lists for digest in listed.policies}
        unclaimed = set(named)
        further = []
        for path, digest in self._hashes.items():
            if digest not in unclaimed:
                further.append(path)
            unclaimed.discard(digest)
        is_unusable = any(digest in named and digest not in self._policies for digest in present)
        if source.ledger.excerpt:
            is_altered = bool(further)
        else:
            older = next((listed.policies for record, listed in self._lists if record.kind == UPGRADE), [])
            is_altered = bool(unclaimed) or present[: len(older)] != older
        if is_altered or (is_unusable and self._has_rival_texts()):
            message = "These are not the policies that were signed: one was edited, removed or put in."
            source.add("POLICY_STORE_MISMATCH", message, source.ledger.name_of(POLICIES))
            return
        for path in further:
            message = "No record names this policy, so it was not used."
            source.add("UNSIGNED_POLICY", message, source.ledger.name_of(path), "info")

    def _has_rival_texts(self) -> bool:
        """Whether two files give one name and version different text."""
        entries = [parse_policy_file(data) or {} for data in set(self.source.ledger.policy_files.values())]
        return len({(str(entry.get("name")), str(entry.get("version"))) for entry in entries}) < len(entries)

    def _upgrade(self) -> Upgrade:
        for record, listed in self._lists:
            if record.kind == UPGRADE:
                policies = PolicySet(filter(None, map(self._policies.get, listed.policies)))
                return Upgrade(
                    record.leaf_index,
                    self._place_of(record.leaf_index),
                    policies,
                    set(map(str.lower, listed.open)),
                )
        checkpoint = self.source.ledger.checkpoint
        if checkpoint and checkpoint.format == 1:  # the upgrade has begun, and has no record yet
            signed = list(self._hashes.values())[: checkpoint.policy_count]
            return Upgrade(-1, maxsize, PolicySet(filter(None, map(self._policies.get, signed))))
        return Upgrade()

    def _in_order(self, listed: PolicyList) -> list[Policy]:
        """A set's policies, as far as they are there."""
        policies: list[Policy] = []
        for digest in listed.policies:
            if digest not in self._policies:
                return policies
            policies.append(self._policies[digest])
        return [*policies, IMPLICIT_DENY]

    def _place_of(self, index: int) -> Place:
        """A place that parts the actions before that leaf from those after it, even if it was not read."""
        source = self.source
        if source.ledger.excerpt:
            return -1 if index < source.ledger.excerpt.receipt.leaf_index else maxsize
        if seen := source.seen_records.get(index):
            return seen.place
        return max((seen.place for at, seen in source.seen_records.items() if at < index), default=-1)

    def _gap_from(self, index: int) -> Place:
        return -1 if self.source.record_kinds[index] == UPGRADE else self._place_of(index)

    def _archived_gaps(self) -> Iterator[Place]:
        """Where a segment lacks a record. Its kind is unknown, so it may be a set or, as the first, the upgrade."""
        source = self.source
        for segment in segments_with_lost_records(source):
            for unread, place in source.unread.items():
                if shared := range(max(unread.start, segment.start), min(unread.stop, segment.end)):
                    yield -1 if shared.start < min(source.record_kinds) else place
