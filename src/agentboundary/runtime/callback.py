"""Gets approvals from the application's own function."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import wait
from typing import Any

from agentboundary._io.threads import start_in_thread
from agentboundary.errors import InputError
from agentboundary.receipt.approvals import named_action
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.model import Answer, ApprovalGranted, ApprovalRefused


class CallbackApprover:
    """Asks a function, and stops waiting for it when the time is up."""

    def __init__(self, callback: Callable[[ApprovalRequest], Any], timeout: float) -> None:
        self._callback, self._timeout = callback, min(timeout, threading.TIMEOUT_MAX)

    def ask(self, request: ApprovalRequest) -> Answer:
        def answer() -> object:
            reply = self._callback(request)
            return asyncio.run(_awaited(reply)) if inspect.isawaitable(reply) else reply

        future = start_in_thread(answer)
        return _as_answer(request, future.result()) if wait([future], self._timeout).done else None

    async def ask_async(self, request: ApprovalRequest) -> Answer:
        try:
            async with asyncio.timeout(self._timeout) as limit:
                if inspect.iscoroutinefunction(self._callback):
                    reply = await self._callback(request)
                else:
                    reply = await asyncio.wrap_future(start_in_thread(lambda: self._callback(request)))
                return _as_answer(request, await reply if inspect.isawaitable(reply) else reply)
        except TimeoutError:
            if limit.expired():
                return None
            raise


async def _awaited(reply: Awaitable[Answer]) -> Answer:
    return await reply


def _names_its_action(approval: ApprovalGranted) -> bool:
    """Whether the receipt will show what the approval is for, as a verifier needs it to (ERR-15, ERR-16)."""
    return named_action(approval.context) == (approval.action_id, approval.arguments_hash)


def _combined(request: ApprovalRequest, answers: list[Answer]) -> Answer:
    """Makes one answer of several people's. One refusal settles it."""
    if refusal := next((answer for answer in answers if isinstance(answer, ApprovalRefused)), None):
        return refusal
    approvals = [answer for answer in answers if isinstance(answer, ApprovalGranted)]
    for approval in approvals:
        if (approval.action_id, approval.arguments_hash) != (request.id, request.arguments_hash):
            return approval  # the lifecycle says what is wrong with it
    votes = [vote for approval in approvals for vote in request.votes_in(approval)]
    return request.answer_by(votes) if votes else None


def _as_answer(request: ApprovalRequest, reply: object) -> Answer:
    if isinstance(reply, list | tuple):
        try:
            return _combined(request, [_as_answer(request, item) for item in reply])
        except InputError as error:
            return ApprovalRefused(f"an approval is malformed: {error}", "approval-error")
    if isinstance(reply, ApprovalGranted) and not _names_its_action(reply):
        return ApprovalRefused(
            "the approval names no action; make it with request.approve()", "approval-mismatch"
        )
    if reply is None or isinstance(reply, ApprovalGranted | ApprovalRefused):
        return reply
    advice = "return request.approve(approver) or request.refuse()"
    return ApprovalRefused(f"the approver callback returned {reply!r:.60}; {advice}", "approval-error")
