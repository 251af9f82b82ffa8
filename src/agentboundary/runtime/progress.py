"""How far one action has got. Each step is atomic, so that it runs at most once and has one receipt."""

import os
import threading
from collections.abc import Callable
from enum import Enum
from typing import TypeVar

from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.errors import AlreadyRecorded, LedgerError
from agentboundary.ledger.write_queue import Write
from agentboundary.runtime.recorder import Recorder

T = TypeVar("T")


class Stage(Enum):
    """Where an action stands. Each value completes the sentence "the action ..."."""

    FOUND = "is detached, and has not been resumed"
    JUDGED = "has not been let through"
    ADMITTING = "is being let through elsewhere"
    ADMITTED = "has already been let through"
    ENTERED = "has already been entered, and runs only once"
    DETACHED = "was detached; resume it by its key"
    ENDED = "already has its receipt"


_CAN_END = Stage.ENTERED, Stage.ADMITTED, Stage.ADMITTING, Stage.JUDGED, Stage.FOUND


class Progress:
    """The stage of one action, which belongs to the process that judged or resumed it."""

    __slots__ = (
        "_id",
        "_lock",
        "_process",
        "_queued",
        "_queuing_thread",
        "_recorder",
        "is_intended",
        "stage",
    )

    def __init__(self, action_id: str, recorder: Recorder, stage: Stage = Stage.JUDGED) -> None:
        self._id, self._recorder, self.stage = action_id, recorder, stage
        self._lock, self._process = threading.Lock(), os.getpid()
        self._queuing_thread: int | None = None
        self._queued: tuple[Write, Stage] | None = None
        self.is_intended = stage is Stage.FOUND
        """Whether the recorder may know this id, and must therefore look before it writes."""

    @property
    def is_ours_to_end(self) -> bool:
        return self.stage in _CAN_END and self._process == os.getpid()

    def require_open(self) -> None:
        with self._own_lock():
            self._require(_CAN_END)

    def advance(self, sources: tuple[Stage, ...], target: Stage) -> None:
        """Moves to the target, or raises if the action is in none of those stages."""
        with self._own_lock():
            self._require(sources)
            self.stage = target

    def retreat(self) -> None:
        """Makes the action available again, after an admission that failed without ending it."""
        if self._process == os.getpid():
            with self._lock:
                if self.stage is Stage.ADMITTING:
                    self.stage = Stage.JUDGED

    def write_intent(self, entry: Entry, target: Stage) -> None:
        """Ensures a receipt even if this process dies, and only then moves an admission on to the target."""
        with self._own_lock():
            self._require((Stage.ADMITTING,))
            was_intended, self.is_intended = self.is_intended, True
            if self._queuing_thread == threading.get_ident():
                self._queue(Write(entry, is_receipt=False, intended=was_intended), target)
            else:
                self._recorder.write_intent(entry, intended=was_intended)
                self.stage = target

    def detach(self, entry: Entry, key: str) -> None:
        """Leaves the action to whoever claims the key."""
        with self._own_lock():
            self._require((Stage.JUDGED, Stage.ADMITTED))
            before, self.stage = self.stage, Stage.DETACHED  # after Ctrl-C, it may be anyone's
            try:
                self._recorder.write_intent(entry, key, intended=self.is_intended)
            except AgentBoundaryError:
                self.stage = before
                raise

    def claim(self, key: str, found: Entry, entry: Entry) -> bool:
        """Takes over the detached action. Returns False if another worker was first."""
        with self._own_lock():
            self._require((Stage.FOUND,))
            is_ours = self._recorder.claim(key, found, entry)
            self.stage = Stage.JUDGED if is_ours else Stage.DETACHED
            return is_ours

    def claim_id(self, entry: Entry) -> bool:
        """Writes the intent and admits the action, unless another worker has used its id."""
        with self._own_lock():
            self._require((Stage.JUDGED,))
            self.stage = Stage.DETACHED  # it may be anyone's
            if is_ours := self._recorder.claim_id(entry):
                self.stage, self.is_intended = Stage.ADMITTED, True
            return is_ours

    def record(self, entry: Entry) -> None:
        """Writes the receipt."""
        with self._own_lock():
            self._require(_CAN_END)
            before, self.stage = self.stage, Stage.ENDED
            try:
                if self._queuing_thread == threading.get_ident():
                    self._queue(Write(entry, is_receipt=True, intended=self.is_intended), before)
                else:
                    self._recorder.record(entry, intended=self.is_intended)
            except BaseException as error:
                self._reopen(before, error)
                raise

    async def without_blocking(self, step: Callable[..., T], *arguments: object) -> T:
        """Calls a step that ends with one write, and awaits that write, which not even cancelling cuts short."""
        self._queuing_thread = threading.get_ident()
        try:
            return step(*arguments)
        finally:
            queued, self._queued, self._queuing_thread = self._queued, None, None
            if queued:
                try:
                    await queued[0].finished()
                except BaseException:
                    if self._process == os.getpid():
                        self._settle(*queued)
                    raise
                self._settle(*queued)

    def _queue(self, write: Write, stage: Stage) -> None:
        assert self._queued is None
        self._recorder.queue(write)
        self._queued = write, stage

    def _settle(self, write: Write, stage: Stage) -> None:
        """Waits for a queued write. `stage` is the one that an intent leads to, or that a receipt came from."""
        lock = self._own_lock()
        try:
            write.wait()
        except BaseException as error:
            if write.is_receipt:
                with lock:
                    self._reopen(stage, error)
            raise
        if not write.is_receipt:
            self.advance((Stage.ADMITTING,), stage)

    def _reopen(self, before: Stage, error: BaseException) -> None:
        """Lets the action be ended again after its receipt met that error, unless the ledger itself retries."""
        if isinstance(error, InputError):
            self.stage = before
        elif not (self.is_intended and isinstance(error, LedgerError)):
            self.stage, self.is_intended = Stage.ENTERED, True  # the receipt may be there, so it never runs

    def _own_lock(self) -> threading.Lock:
        """Refuses a forked child first, since the thread that holds the lock may not exist there."""
        if self._process != os.getpid():
            raise InputError(f"action {self._id} belongs to the process that forked this one")
        return self._lock

    def _require(self, stages: tuple[Stage, ...]) -> None:
        if self.stage not in stages:
            error = AlreadyRecorded if self.stage is Stage.ENDED else InputError
            raise error(f"action {self._id} {self.stage.value}")
