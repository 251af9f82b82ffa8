"""What a `Boundary` needs of the place where its actions are judged and recorded."""

from typing import TYPE_CHECKING, Protocol, TypeAlias

from agentboundary.policy.actions import Policy, PolicySet
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.model import ApprovalGranted, ApprovalRefused, ProposedAction
from agentboundary.runtime.tally import Waiting

if TYPE_CHECKING:
    from agentboundary.runtime.remote.attempt import RemoteAttempt

AnyAttempt: TypeAlias = "Attempt | RemoteAttempt"


class Backend(Protocol):
    """A ledger of this process, or a recorder. `Boundary` describes each method, under the same name."""

    @property
    def verifier_key(self) -> str: ...

    def use_policies(self, policies: PolicySet) -> None: ...

    def judge(self, action: ProposedAction, policy: Policy | None) -> AnyAttempt: ...

    def begin(self, action: ProposedAction, policy: Policy | None) -> AnyAttempt: ...

    async def abegin(self, action: ProposedAction, policy: Policy | None) -> AnyAttempt: ...

    def submit(self, action: ProposedAction, key: str, policy: Policy | None, once: bool) -> AnyAttempt: ...

    async def asubmit(
        self, action: ProposedAction, key: str, policy: Policy | None, once: bool
    ) -> AnyAttempt: ...

    def answer(self, key: str, answer: ApprovalGranted | ApprovalRefused) -> int: ...

    def submitted(self, key: str) -> Waiting | None: ...

    def withdraw(self, key: str) -> bool: ...

    def waiting(self, approver: str | None) -> list[Waiting]: ...

    def detach(self, attempt: AnyAttempt, key: str) -> None: ...

    def resume(self, key: str, action: ProposedAction | None, policy: Policy | None) -> Attempt | None: ...

    def close(self) -> None: ...
