"""Has a recorder judge and record a boundary's actions."""

from collections.abc import Iterator
from typing import Any, NoReturn

from msgspec import Raw

from agentboundary.errors import InputError
from agentboundary.policy.actions import Policy
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.runtime.model import ProposedAction
from agentboundary.runtime.remote import messages
from agentboundary.runtime.remote.attempt import RemoteAttempt
from agentboundary.runtime.remote.client import RecorderClient
from agentboundary.runtime.remote.connection import RecorderConnection
from agentboundary.runtime.submissions import require_key
from agentboundary.runtime.tally import Waiting
from agentboundary.runtime.unrecordable import judge_or_block


class RemoteBackend:
    """Sends each action over the connection. The time-outs are `Boundary`'s."""

    def __init__(
        self, connection: RecorderConnection, approval_timeout: float, pending_timeout: float
    ) -> None:
        self._client = RecorderClient(connection)
        self._approval_timeout, self._pending_timeout = approval_timeout, pending_timeout

    @property
    def verifier_key(self) -> str:
        about: dict[str, str] = self._client.connection.ask(messages.ABOUT, None, dict[str, str])
        return about["verifier_key"]

    def judge(self, action: ProposedAction, policy: Policy | None = None) -> RemoteAttempt:
        return self._attempt(action, policy, self._approval_timeout)

    def begin(self, action: ProposedAction, policy: Policy | None) -> RemoteAttempt:
        return self.judge(action, policy).admit()

    async def abegin(self, action: ProposedAction, policy: Policy | None) -> RemoteAttempt:
        return await self.judge(action, policy).admit_async()

    def submit(self, action: ProposedAction, key: str, policy: Policy | None, once: bool) -> RemoteAttempt:
        return self._attempt(action, policy, self._pending_timeout, _checked(key), once).admit()

    async def asubmit(
        self, action: ProposedAction, key: str, policy: Policy | None, once: bool
    ) -> RemoteAttempt:
        return await self._attempt(action, policy, self._pending_timeout, _checked(key), once).admit_async()

    def waiting(self, approver: str | None = None) -> list[Waiting]:
        found = self._listed(messages.WAITING, None)
        return [one for one in found if approver is None or one.may_be_answered_by(approver)]

    def submitted(self, key: str) -> Waiting | None:
        return next(self._listed(messages.FIND, messages.KeyRequest(_checked(key))), None)

    def withdraw(self, key: str) -> bool:
        return self._client.connection.ask(messages.WITHDRAW, messages.KeyRequest(_checked(key)), bool)

    def answer(self, *arguments: Any) -> NoReturn:
        raise InputError(
            "a recorder's client cannot answer: that takes an approver's token, "
            "as with `agentboundary approvals --recorder URL`"
        )

    def detach(self, *arguments: Any) -> NoReturn:
        raise InputError("an action at a recorder cannot be detached or resumed; use submit")

    resume = detach

    def use_policies(self, policies: object) -> NoReturn:
        raise InputError("a recorder judges by its own policies")

    def close(self) -> None:
        self._client.close()

    def _attempt(
        self,
        action: ProposedAction,
        policy: Policy | None,
        timeout: float,
        key: str | None = None,
        once: bool = False,
    ) -> RemoteAttempt:
        if policy is not None:
            raise InputError("a recorder judges by its own policies, so an action cannot name one")
        # One that is blocked for its arguments goes without the key, which it must not use up.
        return judge_or_block(
            lambda given, _: RemoteAttempt(
                self._client, given, timeout, key if given is action else None, once
            ),
            action,
            None,
        )

    def _listed(self, path: str, request: messages.KeyRequest | None) -> Iterator[Waiting]:
        listed: list[Raw] = self._client.connection.ask(path, request, list[Raw])
        return (Waiting.from_json(parse_arguments(bytes(members))) for members in listed)


def _checked(key: str) -> str:
    require_key(key, messages.MAX_KEY_LENGTH)
    return key
