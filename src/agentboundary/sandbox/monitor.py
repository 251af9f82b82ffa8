"""Watches a sandbox while it has processes, and kills them when they may not go on."""

import threading
import time
from collections.abc import Callable

from agentboundary.sandbox.runtimes.base import Runtime
from agentboundary.sandbox.runtimes.exposure import Exposure
from agentboundary.sandbox.runtimes.quota import ScratchQuota

_LINGER_SECONDS = 0.5  # so that a run of short commands shares one thread
_DYING_SECONDS = 5.0


class Monitor:
    """It has a thread of its own, since a session's jobs run on between commands. An idle sandbox has none."""

    def __init__(self, runtime: Runtime, on_notice: Callable[[str], None]) -> None:
        self._runtime, self._on_notice = runtime, on_notice
        self._stopping = threading.Event()
        self._quota = ScratchQuota(runtime.layout, self._stopping)
        self.exposure = Exposure(runtime.layout, runtime.shown, runtime.masked)
        self._thread: threading.Thread | None = None
        self._last_busy = 0.0
        self._lock, self._checking = threading.Lock(), threading.Lock()
        runtime.on_spawn = self._wake

    def close(self) -> None:
        self._stopping.set()
        if thread := self._thread:
            thread.join()

    def stop_commands(self, reason: str) -> None:
        """Kills every command and session, and waits until they have ended."""
        if processes := self._runtime.processes():
            self._on_notice(f"{reason}, so the sandbox's commands were stopped.")
        for process in processes:
            process.kill()
        deadline = time.monotonic() + _DYING_SECONDS
        while any(process.is_running() for process in processes) and time.monotonic() < deadline:
            time.sleep(0.001)

    def check(self, *, routine: bool = False) -> None:
        """Checks the limits, unless another thread is doing that."""
        if not self._checking.acquire(blocking=False):
            return
        try:
            processes = self._runtime.processes()
            if excess := self._quota.excess(processes, routine=routine):
                if not self._runtime.processes():
                    self._on_notice(f"{excess}. Delete some of it.")
                self.stop_commands(excess)
                self._runtime.while_idle(self._quota.settle)
        except OSError as error:
            self.stop_commands(f"The scratch folders cannot be measured ({error.strerror})")
        finally:
            self._checking.release()

    def finish_check(self) -> None:
        """Checks what a command has left. If the command was just stopped, waits for the clearing up."""
        if self._quota.is_over:
            with self._checking:
                pass
        self.check()

    def _wake(self) -> None:
        with self._lock:
            self._last_busy = time.monotonic()
            if self._thread is None:
                thread = threading.Thread(target=self._watch, name="sandbox-monitor", daemon=True)
                thread.start()
                self._thread = thread

    def _watch(self) -> None:
        while not self._stopping.wait(self._quota.pause()):
            with self._lock:
                if self._runtime.processes():
                    self._last_busy = time.monotonic()
                elif time.monotonic() - self._last_busy > _LINGER_SECONDS:
                    self._thread = None
                    return
                else:
                    continue
            if problem := self.exposure.problem():
                self.stop_commands(problem)
            self.check(routine=True)
