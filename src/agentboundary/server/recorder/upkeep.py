"""What a recorder does by the clock: it ends lapsed leases, reloads its policies and archives old receipts."""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Self

from agentboundary._io.documents import documents_in
from agentboundary._io.storage import Storage
from agentboundary.adapters.hooked import hooked_alias
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.ledger.archiving import SEGMENT_RECEIPTS, archive_receipts
from agentboundary.ledger.errors import LedgerError
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.periods import parse_moment
from agentboundary.ledger.waits import Waits
from agentboundary.receipt.times import instant
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.capability_checks import checked_policies
from agentboundary.server.config import Config
from agentboundary.server.recorder.actions import ActionService
from agentboundary.server.recorder.hooks import HookService
from agentboundary.server.recorder.metrics import Metrics
from agentboundary.text import counted, printable

_TICK_SECONDS = 0.25
_POLICY_SECONDS = 0.5
_HOOK_SECONDS = 3600
_ROOM_FOR_A_RECEIPT = 2**16

log = logging.getLogger("agentboundary")


def policy_files(config: Config) -> object:
    """Returns a value that changes when a policy file does, also through a link that is swapped."""
    assert config.policies
    try:
        files = documents_in(config.policies) if config.policies.is_dir() else [config.policies]
        states = [(file, file.stat()) for file in files]
        return [(file, state.st_ino, state.st_size, state.st_ctime_ns) for file, state in states]
    except (OSError, InputError) as error:
        return str(error)


class Upkeep:
    """Runs while it is entered. Each job has a thread, so a slow archive holds up nothing else."""

    def __init__(
        self,
        boundary: Boundary,
        actions: ActionService,
        hooks: HookService,
        config: Config,
        metrics: Metrics,
        loaded: object,
    ) -> None:
        """`loaded` is what `policy_files` gave before the boundary read them."""
        self._boundary, self._actions, self._config, self._metrics = boundary, actions, config, metrics
        self._loaded = self._seen = loaded
        self._receipts = self._waiting = 0
        self._errors: dict[str, str] = {}
        self._ending = threading.Event()
        jobs = [("ledger", self._expire, _TICK_SECONDS), ("policies", self._reload, _POLICY_SECONDS)]
        jobs.append(("hooks", hooks.end_overdue, _HOOK_SECONDS))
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
        failing = {f"{job}_failing": job in self._errors for job in ("ledger", "policies", "archive")}
        counts = {"ledger_receipts": self._receipts, "waiting_actions": self._waiting}
        return {**failing, **counts, "open_actions": len(self._actions.leases)}

    def reload_soon(self) -> None:
        self._loaded = None

    def _run(self, name: str, job: Callable[[], None], every: float) -> None:
        while True:
            try:
                job()
                if name != "policies":  # that one fails until a file is mended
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

    def _reload(self) -> None:
        """Waits until the files have stood still for a round, so that one half written is not used."""
        before, self._seen = self._seen, policy_files(self._config)
        if self._seen == self._loaded or self._seen != before:
            return
        try:
            policies = checked_policies(self._config.policies)
            if policy_files(self._config) != self._seen:
                return
            self._boundary.use_policies(policies)
        except (AgentBoundaryError, OSError) as error:
            if not isinstance(error, LedgerError):  # which may pass
                self._loaded = self._seen
                self._metrics.count("policy_reloads", result="failed")
            raise
        self._loaded = self._seen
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
