"""Reads a trust file (docs/schemas/trust.json), and joins it with what the options give."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any, TypeVar

from agentboundary.errors import InputError
from agentboundary.ledger.anchors import ParsedAnchor, read_witness_list
from agentboundary.policy.actions import load_policies
from agentboundary.policy.approvals import parse_keys
from agentboundary.receipt.documents import load_document
from agentboundary.receipt.times import format_time, instant
from agentboundary.text import printable
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.cosignatures import WitnessKey
from agentboundary.tlog.notes import VerifierKey
from agentboundary.verifier.acceptance import Acceptance, obstacle_to_accepting
from agentboundary.verifier.trust import (
    ExpectedLedger,
    Trust,
    parse_checkpoint,
    read_checkpoint,
    read_time_authority,
)

T = TypeVar("T")
_Entry = dict[str, Any]


class TrustFile:
    """One trust file. Every error names the file and the entry."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._members: _Entry = load_document(path, "trust")
        self.paths = [path]
        """The file, and those that `joined_with` read because of it."""

    def joined_with(self, given: Trust) -> Trust:
        """Adds what the file holds to what the options give. No option lifts one of the file's demands."""
        members = self._members
        owned = self._each("keys", lambda entry: (VerifierKey.parse(entry["key"]), entry["owner"]))
        self._require_distinct("keys", [key.public for key, _ in owned])
        keys = [*given.keys, *(key for key, _ in owned)]
        if not keys and (
            needs := next((name for name in ("ledgers", "stolen_keys") if name in members), None)
        ):
            raise InputError(f"{self._path}: {needs} shows nothing without a trusted key; add keys, or --key")
        stolen = self._each(
            "stolen_keys", lambda entry: (VerifierKey.parse(entry["key"]), _time(entry["since"]))
        )
        self._require_distinct("stolen_keys", [key.public for key, _ in stolen])
        expected = self._each("ledgers", lambda entry: _expected(entry, {owner for _, owner in owned}))
        self._require_distinct("ledgers", [ledger.origin for ledger in expected])
        approvers = self._each("approvers", _approver)
        self._require_distinct("approvers", [name for name, _ in approvers])
        kept = filter(None, self._each("ledgers", lambda entry: self._checkpoint(entry, keys)))
        policies = self._each("policies", lambda name: load_policies(self._locate(name)))
        return self._with_anchors(given)._replace(
            keys=keys,
            demands_signature=bool(keys),
            owners={key.public: owner for key, owner in owned},
            stolen={key.public: since for key, since in stolen},
            expected=expected,
            earlier=[*given.earlier, *kept],
            policies=[*given.policies, *policies],
            approvers=dict(approvers),
            accepted=self._each("accepted", self._acceptance),
            draft=str(self._path) if members.get("draft") else None,
        )

    def _with_anchors(self, given: Trust) -> Trust:
        witnesses = self._each("witnesses", lambda entry: WitnessKey.parse(entry["key"]))
        self._require_distinct("witnesses", [key.public for key in witnesses])
        if witnesses and (given.witnesses or given.quorum):
            raise InputError(
                f"{self._path} names the witnesses and their quorum; leave out --witness and --quorum"
            )
        if (quorum := self._members.get("quorum", 0)) > len(witnesses):
            raise InputError(
                f"{self._path}: quorum: {quorum} is more than the {len(witnesses)} witnesses listed"
            )
        authorities = self._each(
            "time_authorities",
            lambda entry: read_time_authority(self._locate(entry["certificate"]), entry.get("name")),
        )
        listed = [anchor for anchors in self._each("witnesses", self._witness_list) for anchor in anchors]
        limits = [given.anchored_within, self._members.get("anchored_within_seconds")]
        try:
            began = self._members.get("anchoring_began") and instant(_time(self._members["anchoring_began"]))
        except InputError as error:
            raise InputError(f"{self._path}: anchoring_began: {error}") from None
        return given._replace(
            witnesses=witnesses or given.witnesses,
            quorum=int(quorum) or given.quorum,
            time_authorities=[*given.time_authorities, *authorities],
            witnessed=[*given.witnessed, *listed],
            anchored_within=min((limit for limit in limits if limit is not None), default=None),
            anchoring_began=began,
            allows_late_imports=self._members.get("allow_late_imports", False),
        )

    def _each(self, member: str, read: Callable[[Any], T]) -> list[T]:
        values = []
        for index, entry in enumerate(self._members.get(member, ())):
            try:
                values.append(read(entry))
            except (InputError, OSError) as error:
                raise InputError(f"{self._path}: {member}[{index}]: {error}") from None
        return values

    def _require_distinct(self, member: str, identities: list[Any]) -> None:
        firsts: dict[object, int] = {}
        for index, identity in enumerate(identities):
            if (first := firsts.setdefault(identity, index)) != index:
                raise InputError(f"{self._path}: {member}[{index}]: it repeats {member}[{first}]")

    def _locate(self, name: str) -> Path:
        if not name.isprintable():
            raise InputError(f"'{printable(name, 80)}' is not a path")
        self.paths.append(path := self._path.parent / name)
        return path

    def _checkpoint(self, entry: _Entry, keys: list[VerifierKey]) -> Checkpoint | None:
        if "checkpoint" not in entry:
            return None
        if "\n" in (text := entry["checkpoint"].strip()):
            try:
                kept = parse_checkpoint(text.encode(), keys)
            except InputError as error:
                raise InputError(f"its checkpoint cannot be used: {error}") from None
        else:
            kept = read_checkpoint(self._locate(text), keys)
        if kept.origin != entry["origin"]:
            raise InputError(f"its checkpoint is of another ledger, {printable(kept.origin, 140)}")
        return kept

    def _witness_list(self, entry: _Entry) -> list[ParsedAnchor]:
        return read_witness_list(self._locate(entry["list"])) if "list" in entry else []

    def _acceptance(self, entry: _Entry) -> Acceptance:
        code, receipt_id = entry["code"], entry.get("receipt_id")
        if obstacle := obstacle_to_accepting(code, receipt_id):
            raise InputError(obstacle)
        if bool(receipt_id) != ("receipt_hash" in entry):
            raise InputError("give the receipt_id together with the receipt_hash, which `log --json` shows")
        reason = " ".join(entry["reason"].split())
        return Acceptance(
            code, receipt_id, entry.get("receipt_hash"), entry["message"], reason, str(self._path)
        )


def _approver(entry: _Entry) -> tuple[str, list[str]]:
    return entry["id"], list(parse_keys(entry["id"], entry["keys"]))


def _expected(entry: _Entry, owners: set[str]) -> ExpectedLedger:
    if "owner" in entry and entry["owner"] not in owners:
        raise InputError(f"no entry under keys has the owner '{printable(entry['owner'], 80)}'")
    return ExpectedLedger(entry["origin"], entry.get("name"), entry.get("owner"))


def _time(text: str) -> str:
    try:
        if len(text) == len("2027-01-31"):
            return format_time(datetime.combine(date.fromisoformat(text), time(), UTC))
        if (moment := datetime.fromisoformat(text.upper())).tzinfo:
            return format_time(moment)
    except (ValueError, OverflowError):
        pass
    raise InputError(
        f"'{printable(text, 60)}' is not a date, or a time with its zone, such as 2027-01-31T09:30:00Z"
    )
