"""The ways of running a command that rest on `prepare` alone, for embedded and remote sandboxes alike."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from agentboundary.sandbox.commands.execution import ExecStream, Execution
from agentboundary.sandbox.settings import Duration
from agentboundary.sandbox.types import ExecResult

CommandLine = str | Sequence[str]


class Runner(ABC):
    @abstractmethod
    def prepare(
        self,
        command: CommandLine,
        stdin: str | bytes | None = None,
        env: Mapping[str, str] | None = None,
        workdir: str | None = None,
        timeout: Duration = None,
    ) -> Execution:
        """The command, not yet started, for a caller that may want to cancel it from another thread."""

    def run(
        self,
        command: CommandLine,
        timeout: Duration = 60,
        env: Mapping[str, str] | None = None,
        workdir: str | None = None,
        raise_on_error: bool = False,
        stdin: str | bytes | None = None,
    ) -> ExecResult:
        """Text goes to `/bin/sh -c`; a list is a program and its arguments."""
        result = self.exec(command, stdin, env, workdir, timeout)
        return result.raise_on_error() if raise_on_error else result

    def exec(
        self,
        command: CommandLine,
        stdin: str | bytes | None = None,
        env: Mapping[str, str] | None = None,
        workdir: str | None = None,
        timeout: Duration = None,
    ) -> ExecResult:
        return self.prepare(command, stdin, env, workdir, timeout).result()

    def exec_stream(
        self,
        command: CommandLine,
        stdin: str | bytes | None = None,
        env: Mapping[str, str] | None = None,
        workdir: str | None = None,
        timeout: Duration = None,
    ) -> ExecStream:
        return self.prepare(command, stdin, env, workdir, timeout).stream()
