"""Shows one approver what waits for them, takes their answers, and writes out their new passkeys."""

import json
from base64 import urlsafe_b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from agentboundary.errors import InputError
from agentboundary.policy.actions import ESCALATE
from agentboundary.query.rows import what_of
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.notes import ON_BEHALF_OF, split_notes
from agentboundary.receipt.times import SECOND, instant
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.model import ApprovalGranted, ApprovalRefused, utc_now
from agentboundary.runtime.remote.messages import fingerprint
from agentboundary.runtime.tally import NotWaiting
from agentboundary.runtime.waiting_room import WaitingRoom
from agentboundary.server.ui.site import Call, Outdated
from agentboundary.tlog.approver_keys import passkey_challenge
from agentboundary.tlog.passkeys import PASSKEY, parse_passkey, passkey_signer, registered_passkey

_MOST_LISTED = 200
_SIGNING_SECONDS = 600
_GONE = "This action no longer waits for you: it was answered, ran out of time, or its agent ended."
_CHANGED = "This action changed after it was shown, so your answer was not recorded. Read it again."

Listing = dict[str, Any]
"""A waiting action, as `approvals list --json` prints it."""


class _Named(Struct, forbid_unknown_fields=True):
    id: str


class _Stance(_Named, forbid_unknown_fields=True):
    shown: str
    """The fingerprint of the request that the approver read."""
    approve: bool
    note: Annotated[str, Meta(max_length=2000)] = ""


class _Assertion(Struct, forbid_unknown_fields=True):
    client_data: str
    authenticator_data: str
    signature: str
    time: float
    """That of the answer whose challenge was signed."""
    keys: Annotated[list[str], Meta(max_length=50)] = []
    """The passkeys that the browser has enrolled. An assertion does not say which key made it."""


class _Answer(_Stance, forbid_unknown_fields=True):
    assertion: _Assertion | None = None


class _Registration(Struct, forbid_unknown_fields=True):
    client_data: str
    attestation: str
    rp_id: str


class ApprovalDesk:
    """`facts` go into each answer. `as_shown` takes out of a listing what an approver is not to see."""

    def __init__(
        self,
        open_room: Callable[[], WaitingRoom],
        facts: Mapping[str, str],
        as_shown: Callable[[Listing], Listing] = dict,
    ) -> None:
        self._open_room, self._facts, self._as_shown = open_room, facts, as_shown

    def calls(self) -> list[Call]:
        return [
            Call("approvals", self._list),
            Call("approval", self._show, _Named),
            Call("approval/challenge", self._challenge, _Stance),
            Call("approval/answer", self._answer, _Answer),
            Call("passkey", _enrol, _Registration),
        ]

    def _list(self, approver: str) -> object:
        waiting = (room := self._open_room()).waiting(approver)
        listed = list(map(_in_brief, waiting[:_MOST_LISTED]))
        return {"waiting": listed, "total": len(waiting), "unreached": room.unreached}

    def _show(self, approver: str, named: _Named) -> object:
        listing = self._find(approver, named.id)
        request = ApprovalRequest.from_json(listing)  # it derives the hash from these arguments (SIG-6)
        rules, name = request.policy.approval, listing["actor"].get("display_name", "")
        keys = _keys_of(request, approver)
        return _in_brief(listing) | {
            **{
                member: listing.get(member)
                for member in ("agent", "tool", "target", "origin", "ledger", "key")
            },
            "shown": fingerprint(request),
            "arguments": canonical_json(request.arguments).decode(),
            "arguments_hash": request.arguments_hash,
            "actor_type": listing["actor"]["type"],
            "actor_name": split_notes(name)[0],
            "policy": {"name": request.policy.name, "version": request.policy.version},
            "decision": request.decision,
            "description": request.policy.entry.get("description"),
            "condition": request.policy.entry.get("when"),
            "reason": _reason(request),
            "approvers": list(rules.roster),
            "must_sign": bool(keys),
            "passkey_origins": [parse_passkey(key).origin for key in keys if key.startswith(PASSKEY)],
        }

    def _challenge(self, approver: str, stance: _Stance) -> object:
        request, time = self._as_read(approver, stance), int(utc_now().timestamp() * 1000) / 1000
        challenge = passkey_challenge(request.statement(self._vote(request, approver, stance, time)))
        return {"challenge": urlsafe_b64encode(challenge).decode(), "time": time}

    def _answer(self, approver: str, given: _Answer) -> object:
        request, now = self._as_read(approver, given), utc_now().timestamp()
        time = given.assertion.time if given.assertion else now
        if not now - _SIGNING_SECONDS < time <= now:
            raise InputError("Signing took too long. Answer again.")
        answer: Any = self._vote(request, approver, given, time)
        if given.assertion:
            keys, statement = _keys_of(request, approver), request.statement(answer)
            answer = request.with_signature(answer, _signature(given.assertion, keys, statement))
        try:
            return {"needed": self._open_room().answer(request, answer)}
        except NotWaiting:
            raise Outdated(_GONE) from None

    def _find(self, approver: str, request_id: str) -> Listing:
        try:
            return self._as_shown(self._open_room().listing(request_id, approver))
        except NotWaiting:
            raise Outdated(_GONE) from None

    def _as_read(self, approver: str, stance: _Stance) -> ApprovalRequest:
        request = ApprovalRequest.from_json(listing := self._find(approver, stance.id))
        if fingerprint(request) != stance.shown:
            raise Outdated(_CHANGED)
        if stance.approve and len(listing["approved_by"]) >= request.policy.approval.required:
            raise Outdated("This action was approved meanwhile, so your answer was not recorded.")
        return request

    def _vote(
        self, request: ApprovalRequest, approver: str, stance: _Stance, time: float
    ) -> ApprovalGranted | ApprovalRefused:
        if any("\ud800" <= character <= "\udfff" for character in stance.note):
            raise InputError("The note is not valid text.")
        dated = replace(request, clock=lambda: datetime.fromtimestamp(time, UTC))
        if stance.approve:
            return dated.approve(approver, stance.note, **self._facts)
        return dated.refuse(stance.note, approver, **self._facts)


def _in_brief(listing: Listing) -> dict[str, Any]:
    target = listing["target"]
    return {
        **{member: listing[member] for member in ("id", "capability", "approved_by")},
        **{member: instant(listing[member]) * 1000 // SECOND for member in ("requested_at", "expires_at")},
        "what": what_of(listing["arguments"]) or target.get("resource_id") or target["system"],
        "actor": listing["actor"]["id"],
        "on_behalf_of": split_notes(listing["actor"].get("display_name", ""))[1].get(ON_BEHALF_OF),
        "required": listing["policy"].get("approvals_required", 1),
    }


def _reason(request: ApprovalRequest) -> str:
    decision, reason = request.policy.judge(request.capability, request.arguments)
    if reason and decision == request.decision:
        return reason
    if request.decision == ESCALATE:
        return "the policy sends this action to a person"
    return "the policy requires approval" + (" when its condition holds" if request.policy.condition else "")


def _keys_of(request: ApprovalRequest, approver: str) -> list[str]:
    listed = request.policy.entry.get("approvers", ())
    return [key.strip() for one in listed if one["id"] == approver for key in one.get("keys", ())]


def _signature(assertion: _Assertion, in_policy: list[str], statement: bytes) -> dict[str, str]:
    proof = {name: getattr(assertion, name) for name in ("client_data", "authenticator_data", "signature")}
    for line in in_policy or assertion.keys:
        with suppress(InputError):
            signature = proof | {"key": parse_passkey(line).text}
            passkey_signer(signature, passkey_challenge(statement))
            return signature
    whose = "the policy lists for you" if in_policy else "was enrolled in this browser"
    raise InputError(f"Your answer was not recorded, because that passkey is not one that {whose}.")


def _enrol(approver: str, given: _Registration) -> object:
    """Nothing is stored. The passkey counts once somebody has put this line in a policy or a trust file."""
    key = registered_passkey(given.rp_id, given.client_data, given.attestation)
    entry = f"  - id: {json.dumps(approver, ensure_ascii=False)}\n    keys:\n      - {json.dumps(key.text)}\n"
    return {"key": key.text, "fingerprint": key.fingerprint, "yaml": f"approvers:\n{entry}"}
