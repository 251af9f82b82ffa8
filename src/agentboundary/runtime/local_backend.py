"""Judges and records a boundary's actions in this process, on a ledger of its own."""

import functools
import os
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path

from agentboundary.anchoring import anchoring
from agentboundary.errors import InputError
from agentboundary.ledger.writer import Ledger
from agentboundary.policy.actions import REQUIRE_APPROVAL, Policy, PolicySet
from agentboundary.receipt.builder import Receipt
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.backend import AnyAttempt
from agentboundary.runtime.built_in_policies import UNAPPROVED
from agentboundary.runtime.endings import BLOCKED, CANCELLED, Outcome
from agentboundary.runtime.lifecycle import Approver, Lifecycle
from agentboundary.runtime.model import ApprovalGranted, ApprovalRefused, Clock, ProposedAction, Reply
from agentboundary.runtime.submissions import Submissions
from agentboundary.runtime.tally import Waiting
from agentboundary.runtime.unrecordable import judge_or_block, without_unrecordable
from agentboundary.runtime.waiting_room import TerminalApprover


class LocalBackend:
    """Opens the ledger, with its lifecycle, its submitted actions and its anchoring. The options are `Boundary`'s."""

    def __init__(
        self,
        ledger: str | os.PathLike[str],
        policies: PolicySet,
        *,
        approver: Callable[[ApprovalRequest], Reply | Awaitable[Reply]] | None,
        approval_timeout: float,
        pending_timeout: float,
        webhook: str | None,
        webhook_secret: str | os.PathLike[str] | None,
        key_file: str | os.PathLike[str] | None,
        witnesses: str | Sequence[str],
        timestamps: str | Sequence[str],
        anchor_every: float | None,
        clock: Clock,
    ) -> None:
        folder = Path(ledger).absolute()
        self._anchoring = anchoring(lambda: [folder], witnesses, timestamps, anchor_every)
        hook = announcing = None
        if webhook is not None:
            from agentboundary.runtime.webhook import Webhook  # most hook processes need none

            hook = Webhook(webhook, webhook_secret)
            announcing = functools.partial(hook.announcing, timeout=approval_timeout)
        self.ledger = Ledger(ledger, key_file=key_file)
        asked: Approver = TerminalApprover(self.ledger.path, approval_timeout)
        if approver:
            from agentboundary.runtime.callback import CallbackApprover  # loads asyncio, which is slow

            asked = CallbackApprover(approver, approval_timeout)
        self.lifecycle = Lifecycle(policies, self.ledger, approver=asked, announcing=announcing, clock=clock)
        self.submissions = Submissions(self.ledger, self.lifecycle, pending_timeout, clock, hook, key_file)
        self.submissions.sweep()
        self._anchoring.__enter__()

    @property
    def verifier_key(self) -> str:
        return self.ledger.verifier_key

    def use_policies(self, policies: PolicySet) -> None:
        self.lifecycle.use_policies(policies)

    def judge(self, action: ProposedAction, policy: Policy | None = None) -> Attempt:
        return judge_or_block(self.lifecycle.judge, action, policy)

    def begin(self, action: ProposedAction, policy: Policy | None = None) -> Attempt:
        return self.lifecycle.admit(self.judge(action, policy))

    async def abegin(self, action: ProposedAction, policy: Policy | None) -> Attempt:
        return await self.lifecycle.admit_async(self.judge(action, policy))

    def submit(self, action: ProposedAction, key: str, policy: Policy | None, once: bool) -> Attempt:
        return self.submissions.submit(action, key, policy, once)

    async def asubmit(self, action: ProposedAction, key: str, policy: Policy | None, once: bool) -> Attempt:
        from agentboundary._io.threads import in_thread  # loads asyncio, which is slow

        submit = functools.partial(self.submit, action, key, policy, once)
        return await in_thread(submit, undo=lambda attempt: attempt.end_if_open(CANCELLED))

    def answer(self, key: str, answer: ApprovalGranted | ApprovalRefused) -> int:
        return self.submissions.answer_under(key, answer)

    def submitted(self, key: str) -> Waiting | None:
        return self.submissions.under(key)

    def withdraw(self, key: str) -> bool:
        return self.submissions.withdraw(key)

    def waiting(self, approver: str | None) -> list[Waiting]:
        return self.submissions.waiting(approver)

    def detach(self, attempt: AnyAttempt, key: str) -> None:
        if not isinstance(attempt, Attempt):
            raise InputError("this attempt is a recorder's, so it cannot be detached here")
        self.lifecycle.detach(attempt, key)

    def resume(self, key: str, action: ProposedAction | None, policy: Policy | None) -> Attempt | None:
        return self.lifecycle.resume(key, action, policy)

    def record(
        self, finished: Iterable[tuple[ProposedAction, Outcome]], policy: Policy | None
    ) -> list[Receipt]:
        entries = []
        for action, outcome in finished:
            try:
                attempt = self.lifecycle.judge(action, policy)
            except InputError:
                if unrecordable := without_unrecordable(action):
                    raise InputError(unrecordable[2]) from None  # it may have run, so it is not blocked
                raise
            if attempt.decision == REQUIRE_APPROVAL and outcome.status != BLOCKED:
                attempt = self.judge(action, UNAPPROVED)
            entries.append(attempt.entry(outcome))
        self.ledger.append(entries)
        return [entry.draft for entry in entries]

    def close(self) -> None:
        try:
            self.submissions.close()
            self.ledger.close()
        finally:
            self._anchoring.__exit__(None, None, None)
