"""The emitter role: the real action lifecycle, with a stand-in for the tool and for the approver."""

import copy
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from agentboundary.conformance.attempts import PARTIES
from agentboundary.conformance.protocol import Message
from agentboundary.policy.actions import load_policies
from agentboundary.receipt.hashes import compute_arguments_hash
from agentboundary.receipt.ids import new_receipt_id
from agentboundary.receipt.sealing import EVERYTHING, Privacy
from agentboundary.receipt.times import SECOND, instant
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.lifecycle import Lifecycle
from agentboundary.runtime.model import (
    ActionBlocked,
    Answer,
    ApprovalGranted,
    ProposedAction,
)
from agentboundary.runtime.recorder import MemoryRecorder

# The protocol has an emitter return only receipts, so their hashes must be those of the arguments as given.
_AS_GIVEN = Privacy(not_secret=(EVERYTHING,))


def emit(request: Message) -> Message:
    def now() -> datetime:
        if (clock := request.get("clock")) is None:
            return datetime.now(UTC)
        return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=instant(clock) * 10**6 // SECOND)

    def new_id() -> str:
        return attempt.get("receipt_id") or new_receipt_id()

    recorder, results = MemoryRecorder(), []
    policies = load_policies(request["policies"])
    lifecycle = Lifecycle(policies, recorder, clock=now, new_id=new_id, version=request["version"])
    attempt: Message
    for attempt in map(copy.deepcopy, request["attempts"]):
        before, calls = len(recorder.receipts), []
        action = ProposedAction(
            **{name: attempt[name] for name in (*PARTIES, "arguments")}, privacy=_AS_GIVEN
        )
        with suppress(ActionBlocked):
            admitted = lifecycle.admit(lifecycle.judge(action), partial(_answer, attempt))
            calls.append(admitted.action.arguments)
            admitted.finish(**attempt["outcome"])
        results.append({"receipts": recorder.receipts[before:], "calls": calls})
    return {"attempts": results}


def _answer(attempt: Message, request: ApprovalRequest) -> Answer:
    if "changed_arguments" in attempt:
        attempt["arguments"].clear()
        attempt["arguments"].update(attempt["changed_arguments"])
    if (answer := attempt.get("answer")) is None:
        return None
    if not answer["approved"]:
        return request.refuse()
    return ApprovalGranted(**answer["approval"], arguments_hash=compute_arguments_hash(answer["arguments"]))
