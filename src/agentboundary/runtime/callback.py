"""Gets approvals from the application's own function."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from typing import Any

from agentboundary.receipt.approvals import named_action
from agentboundary.runtime.model import Answer, ApprovalGranted, ApprovalRefused, ApprovalRequest


class CallbackApprover:
    """Asks a function, and stops waiting for it when the time is up."""

    def __init__(self, callback: Callable[[ApprovalRequest], Any], timeout: float) -> None:
        self._callback, self._timeout = callback, min(timeout, threading.TIMEOUT_MAX)

    def ask(self, request: ApprovalRequest) -> Answer:
        def answer() -> object:
            reply = self._callback(request)
            return asyncio.run(_awaited(reply)) if inspect.isawaitable(reply) else reply

        future = _in_thread(answer)
        return _as_answer(future.result()) if wait([future], self._timeout).done else None

    async def ask_async(self, request: ApprovalRequest) -> Answer:
        try:
            async with asyncio.timeout(self._timeout) as limit:
                if inspect.iscoroutinefunction(self._callback):
                    reply = await self._callback(request)
                else:
                    reply = await asyncio.wrap_future(_in_thread(lambda: self._callback(request)))
                return _as_answer(await reply if inspect.isawaitable(reply) else reply)
        except TimeoutError:
            if limit.expired():
                return None
            raise


async def _awaited(reply: Awaitable[Answer]) -> Answer:
    return await reply


def _in_thread(function: Callable[[], object]) -> Future[object]:
    """Runs the function in a daemon thread, so that one that never returns cannot keep the program alive."""
    future: Future[object] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future


def _names_its_action(approval: ApprovalGranted) -> bool:
    """Whether the receipt will show what the approval is for, as a verifier needs it to (ERR-15, ERR-16)."""
    return named_action(approval.context) == (approval.action_id, approval.arguments_hash)


def _as_answer(reply: object) -> Answer:
    if isinstance(reply, ApprovalGranted) and not _names_its_action(reply):
        return ApprovalRefused(
            "the approval names no action; make it with request.approve()", "approval-mismatch"
        )
    if reply is None or isinstance(reply, ApprovalGranted | ApprovalRefused):
        return reply
    advice = "return request.approve(approver) or request.refuse()"
    return ApprovalRefused(f"the approver callback returned {reply!r:.60}; {advice}", "approval-error")
