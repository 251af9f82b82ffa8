"""What a recorder does by the clock: it ends lapsed leases, reloads policies and tokens, and archives old receipts."""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Self

from agentboundary._io.storage import Storage
from agentboundary.adapters.hooked import hooked_alias
from agentboundary.errors import AgentBoundaryError
from agentboundary.ledger.archiving import SEGMENT_RECEIPTS, archive_receipts
from agentboundary.ledger.errors import LedgerError
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.periods import parse_moment
from agentboundary.ledger.waits import Waits
from agentboundary.receipt.times import instant
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.capability_checks import checked_policies
from agentboundary.server.config import Config
from agentboundary.server.recorder.access import RecorderAccess
from agentboundary.server.recorder.actions import ActionService
from agentboundary.server.recorder.hooks import HookService
from agentboundary.server.recorder.metrics import Metrics
from agentboundary.server.recorder.watch import Watch
from agentboundary.text import counted, printable

_TICK_SECONDS = 0.25
_RELOAD_SECONDS = 0.5
_HOOK_SECONDS = 3600
_ROOM_FOR_A_RECEIPT = 2**16

log = logging.getLogger("agentboundary")


class Upkeep:
    """Runs while it is entered. Each job has a thread, so a slow archive holds up nothing else."""

    def __init__(
        self,
        boundary: Boundary,
        actions: ActionService,
        hooks: HookService,
        config: Config,
        metrics: Metrics,
        access: RecorderAccess,
        policy_watch: Watch,
    ) -> None:
        self._boundary, self._actions, self._config, self._metrics = boundary, actions, config, metrics
        self._access, self._policy_watch = access, policy_watch
        self._receipts = self._waiting = 0
        self._errors: dict[str, str] = {}
        self._ending = threading.Event()
        jobs = [
            ("ledger", self._expire, _TICK_SECONDS),
            ("policies", self._reload_policies, _RELOAD_SECONDS),
            ("tokens", self._reload_tokens, _RELOAD_SECONDS),
            ("hooks", hooks.end_overdue, _HOOK_SECONDS),
        ]
        if config.archive_to and config.archive_after:
            parse_moment(config.archive_after, datetime.now(UTC))
            self._storage = Storage(config.archive_to)
            jobs.append(("archive", self._archive, config.archive_every))
        self._threads = [threading.Thread(target=self._run, args=job, daemon=True) for job in jobs]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._ending.set()
        for thread in self._threads:
            thread.join(5)  # archiving can be stopped at any point

    @property
    def failing(self) -> list[str]:
        return sorted(self._errors)

    def gauges(self) -> dict[str, float]:
        failing = {
            f"{job}_failing": job in self._errors for job in ("ledger", "policies", "tokens", "archive")
        }
        counts = {"ledger_receipts": self._receipts, "waiting_actions": self._waiting}
        return {**failing, **counts, "open_actions": len(self._actions.leases)}

    def reload_soon(self) -> None:
        self._policy_watch.forget()
        self._access.watch.forget()

    def _run(self, name: str, job: Callable[[], None], every: float) -> None:
        while True:
            try:
                job()
                if name not in ("policies", "tokens"):  # those fail until a file is mended
                    self._errors.pop(name, None)
            except (AgentBoundaryError, OSError) as error:
                self._report(name, str(error))
            except Exception as error:
                if self._report(name, repr(error)):
                    log.exception("The cause:")
            if self._ending.wait(every):
                return

    def _report(self, name: str, cause: str) -> bool:
        """Logs a failure once for as long as it lasts."""
        consequences = {
            "ledger": "The ledger cannot be written, so no action can run",
            "policies": "The policies were not reloaded, and the earlier ones still decide",
            "tokens": "The tokens were not reloaded, and the earlier ones still get in",
            "hooks": "The calls that hooks left open were not ended",
            "archive": "Nothing was archived",
        }
        if is_new := self._errors.get(name) != cause:
            log.warning("%s: %s", consequences[name], printable(cause, 2000))
            self._errors[name] = cause
        return is_new

    def _expire(self) -> None:
        ledger = self._boundary.ledger
        self._actions.expire()
        self._receipts, self._waiting = ledger.size, Waits(ledger).count()
        ledger.maintain(lambda _, folder: folder.require_room(_ROOM_FOR_A_RECEIPT, 0))

    def _reload_tokens(self) -> None:
        if self._access.watch.has_changed():
            self._access.watch.note_read()
            self._access.reload()
            self._errors.pop("tokens", None)
            log.warning("The tokens were reloaded")

    def _reload_policies(self) -> None:
        if not (watch := self._policy_watch).has_changed():
            return
        try:
            policies = checked_policies(self._config.policies)
            if not watch.stands_still():
                return
            self._boundary.use_policies(policies)
        except (AgentBoundaryError, OSError) as error:
            if not isinstance(error, LedgerError):  # which may pass
                watch.note_read()
                self._metrics.count("policy_reloads", result="failed")
            raise
        watch.note_read()
        self._errors.pop("policies", None)
        self._metrics.count("policy_reloads", result="loaded")
        log.warning("The policies were reloaded from %s", printable(str(self._config.policies)))

    def _archive(self) -> None:
        before = parse_moment(self._config.archive_after or "", datetime.now(UTC))
        with open_ledger(self._boundary.path) as reader:
            oldest = next(reader.receipts(), None)
        if not oldest or instant(oldest["issued_at"]) >= before:
            return  # or each round would archive the record of the one before
        segments = archive_receipts(
            self._boundary.ledger, before, self._storage, SEGMENT_RECEIPTS, hooked_alias
        )
        if count := sum(segment.receipts for segment in segments):
            self._metrics.count("archived_receipts", count)
            log.warning("Archived %s", counted(count, "receipt"))
