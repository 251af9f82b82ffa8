"""The methods that rest on `prepare` and `read_file_bytes` alone, for embedded and remote sandboxes alike."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from agentboundary.sandbox.commands.execution import ExecStream, Execution
from agentboundary.sandbox.errors import SandboxError
from agentboundary.sandbox.settings import Duration, StrPath
from agentboundary.sandbox.types import ExecResult

CommandLine = str | Sequence[str]


def is_clean_exit(error: BaseException) -> bool:
    return isinstance(error, GeneratorExit) or (isinstance(error, SystemExit) and not error.code)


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

    @abstractmethod
    def read_file_bytes(self, path: StrPath) -> bytes:
        """The file's content, if the rules allow reading it."""

    def read_file(self, path: StrPath) -> str:
        try:
            return self.read_file_bytes(path).decode()
        except UnicodeDecodeError:
            raise SandboxError(f"{os.fspath(path)!r} is not UTF-8 text; use read_file_bytes") from None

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
