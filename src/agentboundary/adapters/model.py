"""The base class of adapters, and the actions that they produce."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from io import BufferedReader
from pathlib import Path
from typing import Any, ClassVar, Literal

import msgspec

from agentboundary.adapters.joins import Recent
from agentboundary.adapters.stray_calls import StrayCalls
from agentboundary.adapters.summary import Place, Summary

__all__ = ["Action", "Adapter", "Approval", "NotUnderstood", "Rejected"]

RECORD_ERRORS = (ValueError, msgspec.DecodeError, OverflowError, RecursionError)

Time = datetime | int
"""An integer counts nanoseconds since 1970, for logs whose times have more digits than a `datetime`."""
Decision = Literal["allow", "deny", "require-approval", "escalate"]
Status = Literal["success", "failure", "blocked", "unknown", "running", "waiting"]
"""`unknown` has ended with no logged result, `running` has not ended, and `waiting` has not begun."""


class Approval(msgspec.Struct, array_like=True, gc=False):
    """An approval that the log shows. `id` identifies it, and defaults to the action's key."""

    approver: str | None = None
    time: Time | None = None
    reason: str | None = None
    id: str | None = None


class Action(msgspec.Struct, array_like=True, gc=False):
    """One call. Whatever the source does not say stays None, and is marked synthesized in the receipt."""

    key: str
    """Names the call among all of this vendor's, and is the same in every export of it."""
    tool: str | None
    status: Status
    time: Time | None = None
    """When it ended."""
    arguments: bytes | None = None
    """JSON text."""
    decision: Decision | None = None
    approval: Approval | None = None
    error_code: str | None = None
    policy: str | None = None
    policy_version: str | None = None
    actor: str | None = None
    actor_type: Literal["human", "system", "agent"] = "agent"
    framework: str | None = None
    framework_version: str | None = None
    model: str | None = None
    system: str | None = None
    mcp_server: str | None = None
    resource: str | None = None
    environment: str | None = None
    inferred: tuple[str, ...] = ()
    """The receipt paths whose values the adapter derived. All others that it gives count as observed."""
    records: int = 1
    """How many input records it accounts for."""
    aliases: tuple[str, ...] = ()
    """Other keys under which the call may have a receipt already, and then gets no second."""

    def infer(self, *paths: str) -> None:
        self.inferred += paths


class Rejected(ValueError):
    """This record cannot be used. The text says why."""


class NotUnderstood(Exception):
    """This record looks like a tool call, in a shape that the adapter does not know. The text says how."""


class Adapter(ABC):
    """Reads one import's records in order. A record that no action accounts for counts as not an action."""

    record_type: ClassVar[Any] = dict[str, Any]
    """What msgspec decodes each JSON object to."""
    checks_signatures: ClassVar[bool] = False
    side_files: ClassVar[tuple[str, ...]] = ()
    """Patterns for the files that the product keeps beside its logs, and that hold no calls of their own."""

    def __init__(self, summary: Summary, source_key: bytes | None = None) -> None:
        self.summary = summary
        self.source_key = source_key
        self.final = False
        self.place = Place("", 0, 0)
        """Where the record that is being read stands."""
        self.text: bytes | msgspec.Raw = b""
        """That record as JSON text. It is empty if `unpack` gave the record decoded."""
        self.strays = StrayCalls()
        self._seen: Recent[str, bool] = Recent()

    @classmethod
    def own_folders(cls) -> list[Path]:
        """Returns where the product keeps this user's logs, if it has such a place."""
        return []

    def prepare(self, files: Sequence[str], final: bool) -> None:
        """Called before the first record with the files to be read, and whether no later import will add to them."""
        self.final = final

    @abstractmethod
    def recognises(self, record: Any) -> bool:
        """Whether this record or page is surely this vendor's. A file with no such record is refused."""

    @abstractmethod
    def read(self, record: Any) -> Iterable[Action]:
        """Returns the actions that this record completes. May raise `Rejected` or `NotUnderstood`."""

    def finish(self) -> Iterable[Action]:
        """Returns the actions still held after the last file, including pending calls."""
        return ()

    def decoder(self) -> Callable[[Any], Any]:
        """Returns the function that turns a JSON text into a record or page."""
        return msgspec.json.Decoder(self.record_type).decode

    def unpack(self, record: Any) -> Iterable[Any] | None:
        """Returns the records in a page, as JSON texts or decoded, or None if this is not a page."""
        return None

    def unpack_binary(self, name: str, file: BufferedReader) -> Iterable[Any] | None:
        """Does the same for a file that is not JSON. It only peeks at a file for which it returns None."""
        return None

    def position(self, record: Any) -> float:
        """Returns the number by which a file that starts with this record is sorted among the files."""
        return 0

    def missed(self) -> None:  # noqa: B027 (optional)
        """Called in place of `read` for a record that could not be decoded."""

    def pass_over(self) -> None:
        """Treats the record as no action, unless it holds a call that `strays.add_known` is never told of."""
        self.strays.search(self.text, self.place)

    def is_repeat(self, record_id: str) -> bool:
        """Whether this record was read a short while ago, as happens when pages overlap."""
        if self._seen.get(record_id):
            self.summary.notices["records that repeat an earlier one were passed over"] += 1
            return True
        self._seen[record_id] = True
        return False
