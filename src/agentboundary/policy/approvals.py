"""Decides whether votes let an action run. Emitters and the verifier both decide here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct

from agentboundary.errors import InputError
from agentboundary.receipt.approvals import REFUSE, Answers, Vote, statement_of
from agentboundary.receipt.notes import notes_of
from agentboundary.text import counted, printable

if TYPE_CHECKING:  # it loads cryptography, which a log without signatures does not need
    from agentboundary.tlog.approver_keys import ApproverKey


class Fault(Enum):
    REFUSED = auto()
    BAD_SIGNATURE = auto()
    UNLISTED = auto()
    UNSIGNED = auto()
    BY_ACTOR = auto()
    TOO_FEW = auto()


class Objection(NamedTuple):
    """One reason why the action may not run."""

    fault: Fault
    reason: str


class CheckedVote(Struct, gc=False):
    """A vote, and the key that signed it or why its signature is wrong."""

    vote: Vote
    approver: str
    key: "ApproverKey | None" = None
    error: str | None = None

    def is_by_same_person_as(self, other: "CheckedVote") -> bool:
        has_same_key = self.key and other.key and self.key.number == other.key.number
        return bool(has_same_key) or _person(self.approver) == _person(other.approver)


class Roster:
    """Who may approve, and with which keys, according to a policy or an auditor. An empty one lets anyone."""

    def __init__(self, source: str, approvers: Iterable[tuple[str, Iterable[str]]]) -> None:
        self.source = source
        self._keys: dict[str, dict[str, ApproverKey]] = {}
        for approver, texts in approvers:
            self._keys.setdefault(approver, {}).update(parse_keys(approver, texts))

    def __reduce__(self) -> tuple[type["Roster"], tuple[str, list[tuple[str, list[str]]]]]:
        return Roster, (self.source, [(approver, list(keys)) for approver, keys in self._keys.items()])

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def has_keys_of(self, approver: str) -> bool:
        return bool(self._keys.get(approver))

    def has_signer_of(self, vote: CheckedVote) -> bool:
        return vote.key is not None and vote.key.text in self._keys.get(vote.approver, ())

    def gives(self, person: str, key: "ApproverKey") -> bool:
        """Whether the key is that person's, however either is written."""
        owned = (keys.values() for name, keys in self._keys.items() if _person(name) == _person(person))
        return any(known.number == key.number for keys in owned for known in keys)

    def objection_to(self, vote: CheckedVote) -> Objection | None:
        keys = self._keys.get(vote.approver)
        if keys is None and self._keys:
            who = printable(vote.approver, 80)
            return Objection(Fault.UNLISTED, f"{self.source} does not list {who} as an approver")
        if keys and not vote.error and not self.has_signer_of(vote):
            who = printable(vote.approver, 80)
            state = f"is signed by another, {vote.key.fingerprint}" if vote.key else "is not signed"
            return Objection(Fault.UNSIGNED, f"{self.source} gives {who} a key, and the approval {state}")
        return None


class ApprovalRules:
    """What one policy asks of an approval."""

    def __init__(self, entry: Mapping[str, Any], label: str) -> None:
        listed = ((one["id"], one.get("keys", ())) for one in entry.get("approvers", ()))
        self.roster = Roster(label, listed)
        self.required = int(entry.get("approvals_required", 1))
        self.allows_actor: bool = entry.get("self_approval", True)
        if self.roster and len(self.roster) < self.required:
            listing = counted(len(self.roster), "approver")
            raise InputError(f"it requires {self.required} approvals, and lists only {listing}")

    @property
    def takes_anyone(self) -> bool:
        """Whether a yes will do from a person whom nobody can name."""
        return not self.roster and self.required == 1 and self.allows_actor

    def admits(self, approver: str, actor: str) -> bool:
        """Whether that person is one who may approve this actor's actions."""
        is_listed = not self.roster or approver in self.roster
        return is_listed and (self.allows_actor or _person(approver) != _person(actor))

    def objections(
        self, votes: Sequence[CheckedVote], actor: Mapping[str, str], auditors: Roster | None = None
    ) -> Iterator[Objection]:
        """Yields each reason why the action may not run on these votes. Their times are not looked at."""
        people: list[CheckedVote] = []
        barred = () if self.allows_actor else (actor["id"], *notes_of({"actor": actor}).values())
        for vote in votes:
            if vote.error:
                yield from signature_objections([vote])
            if vote.vote["answer"] == REFUSE:
                yield Objection(Fault.REFUSED, f"{printable(vote.approver, 80)} refused")
            elif objection := (auditors and auditors.objection_to(vote)) or self.roster.objection_to(vote):
                yield objection
            for own in barred:
                if _is_by(own, vote, filter(None, (auditors, self.roster))):
                    reason = (
                        f"{self.roster.source} does not let {printable(own, 80)} approve their own action"
                    )
                    yield Objection(Fault.BY_ACTOR, reason)
                    break
            if not (people and any(map(vote.is_by_same_person_as, people))):
                people.append(vote)
        if len(people) < self.required:
            asked = f"{self.required} approvals by different people with different keys"
            yield Objection(Fault.TOO_FEW, f"{self.roster.source} requires {asked}, and has {len(people)}")


def check_votes(answers: Answers, receipt: Mapping[str, Any]) -> list[CheckedVote]:
    """Checks each signature against the action that the receipt, or its draft, describes."""
    return [_checked(vote, receipt, answers.origin or "") for vote in answers.votes]


def signature_objections(votes: Iterable[CheckedVote]) -> Iterator[Objection]:
    for vote in votes:
        if vote.error:
            reason = f"the signature of {printable(vote.approver, 80)} is wrong: {vote.error}"
            yield Objection(Fault.BAD_SIGNATURE, reason)


def _checked(vote: Vote, receipt: Mapping[str, Any], origin: str) -> CheckedVote:
    approver = vote["approver"]["id"]
    if "signature" not in vote:
        return CheckedVote(vote, approver)
    from agentboundary.tlog.approver_keys import signer_of

    try:
        return CheckedVote(vote, approver, signer_of(vote["signature"], statement_of(vote, receipt, origin)))
    except InputError as error:
        return CheckedVote(vote, approver, error=str(error))


def parse_keys(approver: str, texts: Iterable[str]) -> dict[str, "ApproverKey"]:
    """Returns an approver's keys, by their text without comments."""
    keys = {}
    for number, text in enumerate(texts, 1):
        from agentboundary.tlog.approver_keys import parse_approver_key

        try:
            key = parse_approver_key(text)
        except InputError as error:
            raise InputError(f"key {number} of {printable(approver, 80)}: {error}") from None
        keys[key.text] = key
    return keys


def _is_by(actor: str, vote: CheckedVote, rosters: Iterable[Roster]) -> bool:
    if _person(vote.approver) == _person(actor):
        return True
    return (key := vote.key) is not None and any(roster.gives(actor, key) for roster in rosters)


def _person(name: str) -> str:
    return name.strip().casefold()
