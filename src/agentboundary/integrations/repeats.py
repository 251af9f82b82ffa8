"""Admits calls that are resumed by being made again, and so have no id that lasts."""

import re
from datetime import timedelta

from agentboundary.errors import InputError
from agentboundary.integrations.tools import FrameworkCall, ToolGuard
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.receipt.markers import MARKER
from agentboundary.receipt.sealing import seal, with_typed_secrets
from agentboundary.receipt.times import format_time
from agentboundary.runtime.backend import AnyAttempt
from agentboundary.runtime.model import ActionBlocked, AlreadyResumed, ProposedAction, utc_now

REFUSAL_STANDS = timedelta(minutes=10)

_MAX_REMEMBERED = 10_000
_REFUSALS = "approval-refused", "withdrawn"


class Repeats:
    """Keys each call by what it asks for. Once a request has ended, the same call makes a new one."""

    def __init__(self, guard: ToolGuard) -> None:
        self._guard = guard
        self._ended: dict[str, int] = {}  # only saves asking about each again

    async def admit(self, call: FrameworkCall, scope: str) -> AnyAttempt:
        """Raises ActionBlocked or ApprovalPending."""
        if not self._guard.pauses:
            return await self._guard.aadmit(call, None)
        name = self._guard.key(scope, _fingerprint(action := self._guard.describe(call)))
        ended = self._ended.get(name, 0)
        while True:
            try:
                return await self._guard.boundary.asubmit(action, f"{name}/{ended}", once=False)
            except AlreadyResumed:
                pass
            except ActionBlocked as blocked:
                if not blocked.is_replay or _is_recent_refusal(blocked.receipt):
                    raise
            if len(self._ended) >= _MAX_REMEMBERED:
                self._ended.clear()
            self._ended[name] = ended = ended + 1


def _fingerprint(action: ProposedAction) -> str:
    """Leaves out what is sealed: keys are shown, and a short value could be guessed from its hash."""
    try:
        arguments = canonical_json(action.arguments)
    except InputError:  # the boundary blocks it
        return ""
    if sealed := seal("", arguments, with_typed_secrets(action.privacy, action.arguments)):
        arguments = re.sub(MARKER.encode(), b"", sealed.recorded or b"")
    parties = canonical_json([dict(action.actor), dict(action.tool), dict(action.target)])
    return sha256_hex(parties + arguments)[:32]


def _is_recent_refusal(receipt: Receipt) -> bool:
    execution, since = receipt["execution"], format_time(utc_now() - REFUSAL_STANDS)
    return execution.get("error_code") in _REFUSALS and execution["completed_at"] >= since
