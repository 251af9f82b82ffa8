"""Checks AGT's own integrity data: two kinds of hash chain, the file sink's HMAC, an export's Merkle root."""

import hmac
import json
from datetime import UTC, datetime
from hashlib import sha256
from itertools import combinations
from typing import Any

from agentboundary.adapters.joins import Recent
from agentboundary.adapters.mending import with_bare_words
from agentboundary.adapters.model import Rejected
from agentboundary.adapters.summary import Place, Summary
from agentboundary.adapters.vendors.agt_entries import LIFTED, AuditEntry

_NO_NODE = "0" * 64

_encode = json.JSONEncoder(sort_keys=True, check_circular=False).encode


class AuditTree:
    """AGT's Merkle tree, which pairs a node that has no sibling with zeros. It keeps one hash for each level."""

    def __init__(self) -> None:
        self.leaves = 0
        self._unpaired: dict[int, str] = {}

    def add(self, node: str) -> None:
        self.leaves, level = self.leaves + 1, 0
        while level in self._unpaired:
            node, level = _parent(self._unpaired.pop(level), node), level + 1
        self._unpaired[level] = node

    def root(self) -> str:
        top, carried = max(self._unpaired), None
        for level in range(top):
            left = self._unpaired.get(level)
            if left is not None:
                carried = _parent(left, carried or _NO_NODE)
            elif carried:
                carried = _parent(carried, _NO_NODE)
        return _parent(self._unpaired[top], carried) if carried else self._unpaired[top]


class Export:
    """What an export claims, and what was read of it. A huge one comes as several pages with the same claims."""

    def __init__(self, page: AuditEntry, place: Place) -> None:
        self.claims, self.place = (page.entry_count, page.merkle_root, page.exported_at), place
        self.held = 0
        self.tree = AuditTree()
        self.starts_in_mid_chain = False

    def goes_on_in(self, other: "Export") -> bool:
        is_same_text = (self.place.file, self.place.line) == (other.place.file, other.place.line)
        return is_same_text and self.claims == other.claims and self.held != self.claims[0]

    def add(self, entry: AuditEntry) -> None:
        if not self.tree.leaves:
            self.starts_in_mid_chain = bool(entry.previous_hash)
        self.tree.add(entry.entry_hash or "")


class Chain:
    """Checks hashes and links. Logs may share a stream, so an entry may follow any recent one."""

    def __init__(self, summary: Summary, key: bytes | None) -> None:
        self._summary = summary
        # An editor or `echo` adds a line end, but a key of raw bytes may also end in one.
        self._keys = [] if key is None else [key.rstrip(b"\r\n"), key]
        self._successors: Recent[str, str] = Recent()
        self._file: str | None = None
        self._follows_unreadable = False
        self._kept: dict[str | None, tuple[str, ...]] = {}

    def missed(self) -> None:
        self._follows_unreadable = True

    def check(self, entry: AuditEntry, time: datetime, place: Place) -> None:
        """Rejects an edited or unsigned entry, and reports a broken link."""
        stated = entry.content_hash or entry.entry_hash
        if stated:
            self._check_link(entry, stated, place)
        else:
            self._summary.notices["entries carry no hash, so no chain was checked for them"] += 1
        if entry.is_cloud_event:
            if not self._restore_data(entry, time):
                self._refuse(place, "it was edited, or its own data overwrote a field of the CloudEvent")
        elif stated and not _hash_matches(stated, entry, time):
            self._refuse(place, "it was edited: its content no longer gives its hash")
        if self._keys and not any(_is_signed(entry, key) for key in self._keys):
            self._refuse(place, "the source key did not sign it")
        if entry.signature and not self._keys:
            self._summary.notices["signatures were not checked; --source-key does that"] += 1
        if {entry.outcome, entry.policy_decision} == {"allow", "deny"}:
            self._report(place, "its policy_decision, which entry_hash leaves out, contradicts its outcome")
        approver = entry.data.get("approver") if entry.approver_did else None
        if approver and approver != entry.approver_did and entry.event_type == "approval_decision":
            self._report(place, "its approver_did, which entry_hash leaves out, contradicts its data")

    def check_export(self, export: Export) -> None:
        """Checks an export's count and root, once all of its entries were read."""
        count, root, _ = export.claims
        if count not in (None, export.held):
            self._report(export.place, f"the export says that it has {count} entries, and has {export.held}")
        elif root and export.held and export.tree.leaves == export.held:
            if export.starts_in_mid_chain:
                self._summary.notices["Merkle roots cover older entries too, and were not checked"] += 1
            elif export.tree.root() != root:
                reason = (
                    "these entries do not give the export's merkle_root: "
                    "it was edited or cut short, or was made with an end_time"
                )
                self._summary.report("unconfirmed", export.place, reason)

    def _check_link(self, entry: AuditEntry, own: str, place: Place) -> None:
        previous, is_first = entry.previous_hash, place.file != self._file
        successor = self._successors.get(previous) if previous else ""
        if successor is None:
            if self._follows_unreadable and not is_first:
                reason = "the entry before it is missing or could not be read"
                self._summary.report("unconfirmed", place, reason)
            elif is_first and not entry.content_hash:  # exports are capped, but each sink file starts afresh
                self._summary.notices["files start in mid-chain, so what came before was not checked"] += 1
            else:
                self._report(place, "the entry before it is missing: it was deleted, moved or rewritten")
        elif successor and successor != own:
            self._report(place, "another entry claims the same place in the chain")
        elif previous:
            self._successors[previous] = own
        if self._successors.get(own) is None:
            self._successors[own] = ""
        self._file, self._follows_unreadable = place.file, False

    def _restore_data(self, entry: AuditEntry, time: datetime) -> bool:
        """Finds which lifted fields were also the entry's own data, by trying until the hash fits."""
        merged = entry.data
        own = entry.data = {name: value for name, value in merged.items() if name not in LIFTED}
        if not entry.entry_hash:
            return True
        resource, usual = entry.resource, self._kept.get(entry.event_type)
        if _hash_matches(entry.entry_hash, entry, time):
            return True
        present = [name for name in LIFTED if name in merged]
        subsets = (kept for size in range(1, 5) for kept in combinations(present, size))
        for kept in [usual, *subsets] if usual else subsets:
            entry.data = own | {name: merged.get(name) for name in kept}
            for entry.resource in (resource, None) if "resource" in kept else (resource,):
                if _hash_matches(entry.entry_hash, entry, time):
                    self._kept[entry.event_type] = kept
                    return True
        return False

    def _report(self, place: Place, reason: str) -> None:
        self._summary.report("broken-chain", place, reason)

    def _refuse(self, place: Place, reason: str) -> None:
        self._report(place, reason)
        raise Rejected("an entry that fails its own integrity check gets no receipt")


def _digest(entry: AuditEntry, time: datetime, data: Any) -> str:
    """Computes AGT's `content_hash` for an entry of the file sink, and else its `entry_hash`."""
    content = {
        "action": entry.action,
        "agent_did": entry.agent_did,
        "data": data,
        "entry_id": entry.entry_id,
        "event_type": entry.event_type,
        "outcome": entry.outcome,
        "previous_hash": entry.previous_hash,
        "resource": entry.resource,
        "timestamp": entry.timestamp if entry.content_hash else time.isoformat(),
    }
    if entry.content_hash:
        content |= {
            "matched_rule": entry.matched_rule,
            "policy_decision": entry.policy_decision,
            "session_id": entry.session_id,
            "target_did": entry.target_did,
            "trace_id": entry.trace_id,
        }
    return sha256(with_bare_words(_encode(content).encode())).hexdigest()


def _parent(left: str, right: str) -> str:
    return sha256((left + right).encode()).hexdigest()


def _hash_matches(stated: str, entry: AuditEntry, time: datetime) -> bool:
    if _digest(entry, time, entry.data) == stated:
        return True
    # Neither the zone of a time nor the type of a key survives every way of saving it.
    in_utc = time.astimezone(UTC) if time.tzinfo else time
    return _digest(entry, in_utc, _with_number_keys(entry.data)) == stated


def _with_number_keys(value: Any) -> Any:
    """Turns keys back into integers, which AGT sorted as numbers before it wrote them as text."""
    if isinstance(value, list):
        return [_with_number_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    numeric = all(name.removeprefix("-").isdecimal() and str(int(name)) == name for name in value)
    return {int(name) if numeric else name: _with_number_keys(member) for name, member in value.items()}


def _is_signed(entry: AuditEntry, key: bytes) -> bool:
    if not (entry.content_hash and entry.signature):
        return False
    expected = hmac.digest(key, entry.content_hash.encode(), "sha256").hex()
    return hmac.compare_digest(expected.encode(), entry.signature.encode())
