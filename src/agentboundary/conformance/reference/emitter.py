"""The emitter role: the real action lifecycle, with a stand-in for the tool and for the approver."""

import copy
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from agentboundary.conformance.attempts import PARTIES
from agentboundary.conformance.protocol import Message
from agentboundary.policy.actions import load_policies
from agentboundary.receipt.hashes import compute_arguments_hash
from agentboundary.receipt.ids import new_receipt_id
from agentboundary.receipt.times import SECOND, instant
from agentboundary.runtime.lifecycle import Lifecycle, MemoryRecorder
from agentboundary.runtime.model import (
    ActionBlocked,
    Answer,
    ApprovalGranted,
    ApprovalRequest,
    ProposedAction,
)


def emit(request: Message) -> Message:
    emitter = _Emitter(request)
    return {"attempts": [emitter.attempt(copy.deepcopy(attempt)) for attempt in request["attempts"]]}


class _Emitter:
    def __init__(self, request: Message) -> None:
        self._clock: str | None = request.get("clock")
        self._current: Message = {}
        self._recorder = MemoryRecorder()
        self._lifecycle = Lifecycle(
            load_policies(request["policies"]),
            self._recorder,
            clock=self._now,
            new_id=lambda: self._current.get("receipt_id") or new_receipt_id(),
            version=request["version"],
        )

    def attempt(self, attempt: Message) -> Message:
        self._current = attempt
        before, calls = len(self._recorder.receipts), []
        action = ProposedAction(**{name: attempt[name] for name in (*PARTIES, "arguments")})
        with suppress(ActionBlocked):
            admitted = self._lifecycle.admit(self._lifecycle.judge(action), self._answer)
            calls.append(admitted.action.arguments)
            admitted.finish(**attempt["outcome"])
        return {"receipts": self._recorder.receipts[before:], "calls": calls}

    def _now(self) -> datetime:
        if self._clock is None:
            return datetime.now(UTC)
        return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=instant(self._clock) * 10**6 // SECOND)

    def _answer(self, request: ApprovalRequest) -> Answer:
        attempt = self._current
        if "changed_arguments" in attempt:
            attempt["arguments"].clear()
            attempt["arguments"].update(attempt["changed_arguments"])
        if (answer := attempt.get("answer")) is None:
            return None
        if not answer["approved"]:
            return request.refuse()
        return ApprovalGranted(
            **answer["approval"], arguments_hash=compute_arguments_hash(answer["arguments"])
        )
