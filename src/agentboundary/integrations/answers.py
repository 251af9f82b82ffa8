"""Requests for approval and their answers as plain JSON, which a framework carries through its pause."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from agentboundary.errors import AgentBoundaryError
from agentboundary.receipt.approvals import APPROVE, REFUSE, make_vote
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.times import format_time
from agentboundary.runtime.approval_request import UNKNOWN_PERSON
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.model import ApprovalRefused, utc_now
from agentboundary.runtime.tally import NotWaiting, Waiting


def approval(request: Mapping[str, Any], approver: str, note: str | None = None) -> dict[str, Any]:
    """Returns the resume value with which that person approves the request in a framework's pause."""
    return _answer(request, APPROVE, approver, note)


def refusal(request: Mapping[str, Any], approver: str, reason: str | None = None) -> dict[str, Any]:
    """Returns the resume value with which that person refuses it. The model is told the reason."""
    return _answer(request, REFUSE, approver, reason)


def _answer(request: Mapping[str, Any], answer: str, approver: str, note: str | None) -> dict[str, Any]:
    # A framework may replay it, so it says for what and when it was given.
    given = {"answer": answer, "approver": approver, "note": note, "time": format_time(utc_now())}
    return {"receipt_id": request["receipt_id"], **given}


def shown(waiting: Waiting, problem: str | None = None) -> dict[str, Any]:
    """Returns the request for a framework to store and show. What the ledger seals stays sealed."""
    request = waiting.request
    recorded = (request.sealed and request.sealed.recorded) or canonical_json(request.arguments)
    members = {
        "receipt_id": waiting.id,
        "key": waiting.key,
        "tool": request.action.tool["name"],
        "capability": request.capability,
        "arguments": msgspec.json.decode(recorded),
        "policy": request.policy.name,
        "approvals_needed": waiting.needed,
        "expires_at": waiting.expires_at,
    }
    return members | ({"problem": problem} if problem else {})


def waiting_under(boundary: Boundary, key: str) -> Waiting | None:
    """Returns the request if it still lacks approvals."""
    waiting = boundary.submitted(key)
    return waiting if waiting and waiting.needed else None


def pass_on(boundary: Boundary, waiting: Waiting, value: Any) -> str | None:
    """Gives the boundary a value from `approval` or `refusal`. Returns the reason if it does not count."""
    if not (isinstance(value, Mapping) and value.get("answer") in (APPROVE, REFUSE)):
        return "the resume value is not an answer; make it with approval() or refusal()"
    if value.get("receipt_id") != waiting.id:
        return "the answer is for another action"
    approver, note, time = value.get("approver"), value.get("note") or "", value.get("time")
    try:
        answered_at = msgspec.convert(time, datetime) if time else utc_now()
        msgspec.convert([approver, note], list[str])
    except msgspec.ValidationError as error:
        return f"the answer's approver, note or time is malformed: {error}"
    request = replace(waiting.request, clock=lambda: answered_at)
    if value["answer"] == REFUSE and boundary.has_recorder:
        boundary.withdraw(str(waiting.key))
        return None
    if value["answer"] == REFUSE:
        return _give(boundary, waiting, request.refuse(note, approver))
    return _give(boundary, waiting, request.approve(str(approver), note or None))


def pass_on_yes(boundary: Boundary, waiting: Waiting, via: str, approver: str | None = None) -> str | None:
    """Like `pass_on`, for a framework's own yes, which may name nobody."""
    if not (approver or waiting.request.policy.approval.takes_anyone):
        return f"the policy {waiting.request.policy.name} asks who approved, and this answer names nobody"
    return _give(boundary, waiting, waiting.request.approve(approver or UNKNOWN_PERSON, via=via))


def pass_on_no(boundary: Boundary, key: str, reason: str | None, approver: str | None = None) -> None:
    """Ends what waits under the key, which the framework will never run. If it cannot, the request expires."""
    with suppress(AgentBoundaryError):
        if boundary.has_recorder:  # a recorder takes no client's word for who refused
            boundary.withdraw(key)
            return
        vote = make_vote(REFUSE, {"id": approver or UNKNOWN_PERSON}, format_time(utc_now()), {"note": reason})
        boundary.answer(key, ApprovalRefused(reason or "", vote=vote))


def _give(boundary: Boundary, waiting: Waiting, answer: Any) -> str | None:
    try:
        with suppress(NotWaiting):  # another answer came first
            boundary.answer(str(waiting.key), answer)
    except AgentBoundaryError as error:
        return str(error)
    return None
