"""Asks a person about a host that is not on the list, and remembers a yes where no sandbox can change it."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path

from agentboundary._io.files import make_folder
from agentboundary.errors import AgentBoundaryError
from agentboundary.locations import config_directory
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.model import ActionBlocked
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.network.hosts import Authority, parse_authority

_MAX_QUESTIONS = 100


class RememberedHosts:
    """The hosts that were approved for one project: a text file with HOST:PORT on each line."""

    def __init__(self, project: Path) -> None:
        self.file = config_directory() / "approved-hosts" / f"{sha256_hex(os.fsencode(project))[:32]}.txt"

    def read(self) -> list[str]:
        text = self.file.read_text("utf-8-sig", "replace") if self.file.exists() else ""
        hosts = []
        for number, line in enumerate(text.splitlines(), 1):
            if entry := line.partition("#")[0].strip():
                try:
                    hosts.append(str(parse_authority(entry)))
                except ValueError:
                    raise InvalidConfigurationError(f"{self.file}, line {number}: not HOST:PORT") from None
        return hosts

    def add(self, target: Authority) -> None:
        make_folder(self.file.parent, 0o700)
        with self.file.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            file.write(b"\n" * (file.read() not in (b"", b"\n")) + f"{target}\n".encode())


class Questions:
    def __init__(
        self,
        begin: Callable[[Authority], Awaitable[Attempt]],
        remembered: RememberedHosts,
        on_notice: Callable[[str], None],
    ) -> None:
        self._begin, self._remembered, self._on_notice = begin, remembered, on_notice
        self._lock = threading.Lock()
        self._answers: dict[Authority, Future[bool]] = {}
        self._cancellers: dict[Authority, Callable[[], object]] = {}
        self._left = _MAX_QUESTIONS

    def is_approved(self, target: Authority) -> bool:
        """Waits for the answer. Connections to one host share a question, and a no lasts for this run."""
        with self._lock:
            if is_new := target not in self._answers:
                if self._left <= 0:
                    return False
                self._left -= 1
                self._answers[target] = Future()
            answer = self._answers[target]
        if is_new:
            is_approved = False
            try:
                with suppress(asyncio.CancelledError):
                    is_approved = asyncio.run(self._ask(target))
            finally:
                answer.set_result(is_approved)
        return answer.result()

    def close(self) -> None:
        with self._lock:
            self._left = -1
            for cancel in self._cancellers.values():
                cancel()

    async def _ask(self, target: Authority) -> bool:
        task = asyncio.current_task()
        assert task
        with self._lock:
            if self._left < 0:
                return False
            self._cancellers[target] = partial(task.get_loop().call_soon_threadsafe, task.cancel)
        try:
            with await self._begin(target):
                self._remembered.add(target)
        except ActionBlocked as blocked:
            if blocked.receipt["execution"].get("error_code") == "approval-timeout":
                del self._answers[target]  # nobody said no, so the next connection asks again
            return False
        except AgentBoundaryError:
            raise
        except Exception as error:  # the application's callback failed, or the file cannot be written
            self._on_notice(f"The question about {target} failed: {error!r}")
            return False
        finally:
            with self._lock:
                del self._cancellers[target]
        self._on_notice(
            f"{target} is now allowed for this project. To undo that, edit {self._remembered.file}"
        )
        return True
