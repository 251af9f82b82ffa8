"""The families of cases about sealed values and signed approvals.

Markers and signatures are made here from the specification's words, and not by the code that emitters use.
"""

from base64 import b64encode
from hashlib import sha256, sha512

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from agentboundary.conformance.generated.actions import HonestAction
from agentboundary.conformance.generated.choices import Choices, Document, family
from agentboundary.conformance.generated.faults import near_miss
from agentboundary.conformance.generated.log_cases import ON_FORMAT_2, HonestLog
from agentboundary.conformance.generated.policies import by_name
from agentboundary.conformance.generated.values import NAME, TEXT, spelt
from agentboundary.conformance.scenario_keys import ORIGIN
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.hashes import compute_arguments_hash

_NAMESPACE, _KEY_TYPE = b"agentboundary-approval-v1", b"ssh-ed25519"


def _with_sealed_value(choose: Choices) -> tuple[HonestLog, Document]:
    """A ledger in which one argument, which its policy may read, is sealed. Also gives its openings."""
    log = HonestLog(choose, ledger_format=2)
    position = log.any_line() - log.first
    if not (action := log.actions[position]).arguments:
        action = log.actions[position] = HonestAction(choose, position, ruler=by_name)
        action.arguments = {choose.draw(NAME): choose.draw(TEXT)}
    name, salt = (
        choose.one_of(sorted(action.arguments)),
        f"{choose.between(0, 255):02x}" * choose.between(16, 32),
    )
    action.openings = {salt: action.arguments[name]}
    commitment = compute_arguments_hash(action.openings)
    tag = sha256(f"{action.receipt_id} sealed {commitment}".encode()).hexdigest()[:16]
    action.arguments = action.arguments | {name: f"[sealed:{commitment}:{tag}]"}
    return log, action.openings


def _sealed(choose: Choices) -> Document:
    """A sealed value comes with its opening, or the opening is gone and nothing says why."""
    log, openings = _with_sealed_value(choose)
    if choose.maybe("PRV-7"):
        openings.clear()
    return log.case("verified" if openings else "incomplete")


def _opening_changed(choose: Choices) -> Document:
    """An opening has another value or salt than was sealed."""
    log, openings = _with_sealed_value(choose)
    salt, value = openings.popitem()
    openings |= choose.one_of([{salt: [value]}, {("1" if salt[0] == "0" else "0") + salt[1:]: value}])
    return log.failing("LEVEL_3_OPENING_MISMATCH")


def _strings(*parts: bytes) -> bytes:
    return b"".join(len(part).to_bytes(4) + part for part in parts)


class _SshKey:
    def __init__(self, number: int) -> None:
        self._private = Ed25519PrivateKey.from_private_bytes(sha256(b"approver %d" % number).digest())
        self._public = _strings(_KEY_TYPE, self._private.public_key().public_bytes_raw())
        self.text = (_KEY_TYPE + b" " + b64encode(self._public)).decode()

    def sign(self, statement: Document) -> str:
        heading = _strings(_NAMESPACE, b"", b"sha512")
        signed = b"SSHSIG" + heading + _strings(sha512(canonical_json(statement)).digest())
        signature = _strings(_strings(_KEY_TYPE, self._private.sign(signed)))
        return b64encode(b"SSHSIG\0\0\0\1" + _strings(self._public) + heading + signature).decode()


class _Voted(HonestLog):
    """A ledger in which one action ran on the signed votes of as many people as its policy asks for."""

    def __init__(self, choose: Choices) -> None:
        super().__init__(choose, ledger_format=2)
        position = self.any_line() - self.first
        action = self.actions[position] = HonestAction(choose, position, "require-approval", True, by_name)
        action.parties.setdefault("actor", {"type": "agent", "id": "agent:back-office"})
        action.parties.setdefault("target", {"system": "example.test", "environment": "prod"})
        people = [f"{number} {choose.draw(NAME)}" for number in range(choose.between(1, 3))]
        self.action, self.keys = action, list(map(_SshKey, range(len(people))))
        action.policy["approvals_required"] = len(people)
        action.policy["approvers"] = [
            {"id": person, "keys": [key.text]} for person, key in zip(people, self.keys, strict=True)
        ]
        time = choose.draw(spelt(action.approved))
        self.votes: list[Document] = [
            {"answer": "approve", "approver": {"id": person}, "time": time} for person in people
        ]

    def sign(self, forged: Document | None = None, **changes: object) -> None:
        """Puts the votes into the receipt. The statement of the `forged` one gets those changes."""
        action = self.action
        hashed = compute_arguments_hash(action.arguments)
        context = {"receipt_id": action.receipt_id, "arguments_hash": hashed, "ledger": ORIGIN}
        policy = {
            "name": action.policy["name"],
            "version": action.policy["version"],
            "decision": action.decision,
        }
        subject = {name: action.parties[name] for name in ("actor", "tool", "target")} | {"policy": policy}
        votes = [
            vote
            | {
                "signature": key.sign(
                    {**subject, **context, "vote": vote, **(changes if vote is forged else {})}
                )
            }
            for vote, key in zip(self.votes, self.keys, strict=False)
        ]
        text = canonical_json({**context, "agentboundary.votes": votes}).decode()
        action.set(
            "approval", {"approver": votes[0]["approver"], "approved_at": votes[0]["time"], "context": text}
        )


def _votes_signed(choose: Choices) -> Document:
    """Each approver signed with their own key."""
    (log := _Voted(choose)).sign()
    return log.case("verified")


def _vote_of_something_else(choose: Choices) -> Document:
    """One vote was signed for another tool, other arguments or another ledger."""
    log = _Voted(choose)
    tool = log.action.parties["tool"]
    changes: list[Document] = [
        {"tool": tool | {"name": near_miss(choose, tool["name"])}},
        {"arguments_hash": "0" * 64},
        {"ledger": near_miss(choose, ORIGIN)},
    ]
    log.sign(choose.one_of(log.votes), **choose.one_of(changes))
    return log.failing("APPROVAL_SIGNATURE_INVALID")


def _vote_by_another_key(choose: Choices) -> Document:
    """One vote is signed by a key that the policy does not give that approver."""
    log = _Voted(choose)
    log.keys[choose.between(0, len(log.keys) - 1)] = _SshKey(len(log.keys))
    log.sign()
    return log.failing("APPROVAL_UNSIGNED")


def _one_vote_short(choose: Choices) -> Document:
    """The policy asks for one more approver than voted. One of the others may have voted twice."""
    log = _Voted(choose)
    log.action.policy["approvals_required"] += 1
    log.action.policy["approvers"].append({"id": "absent"})
    if choose.maybe():
        log.votes.append(log.votes[0] | {"facts": {"note": "again"}})
        log.keys.append(log.keys[0])
    log.sign()
    return log.failing("APPROVAL_TOO_FEW")


_ON_SEALING = (*ON_FORMAT_2, "PRV-1", "PRV-2", "PRV-6")
_ON_VOTES = (*ON_FORMAT_2, "ERR-15", "SIG-1", "SIG-2", "SIG-4", "SIG-7", "SIG-8")

COMMITMENT_FAMILIES = (
    family(_sealed, "PRV-1", "PRV-5", relies_on=_ON_SEALING),
    family(_opening_changed, "PRV-5", relies_on=_ON_SEALING),
    family(_votes_signed, "SIG-1", "SIG-4", relies_on=_ON_VOTES),
    family(_vote_of_something_else, "SIG-4", relies_on=_ON_VOTES),
    family(_vote_by_another_key, "SIG-7", relies_on=_ON_VOTES),
    family(_one_vote_short, "SIG-8", relies_on=_ON_VOTES),
)
