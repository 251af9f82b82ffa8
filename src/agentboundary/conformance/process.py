"""Runs an implementation in another process, and exchanges JSON Lines with it."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import tempfile
import threading

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary.conformance import big_integers
from agentboundary.conformance.protocol import PROTOCOL_VERSION, ImplementationError, Message, Unsupported
from agentboundary.errors import InputError
from agentboundary.receipt.parsing import InvalidJson, parse_arguments
from agentboundary.receipt.schema import schema_problems

_SECONDS_TO_START = 10.0
_SECONDS_TO_EXIT = 2.0


class Program:
    """Starts the command, and starts it afresh after each crash, hang or garbled reply."""

    def __init__(self, command: str, timeout: float) -> None:
        try:
            self._argv = shlex.split(command)
        except ValueError as error:
            raise InputError(f"--implementation: {error}") from None
        if not self._argv:
            raise InputError("--implementation: the command is empty")
        self._timeout = timeout
        self._child: _Child | None = None
        try:
            self.greeting = self._start()
        except (ImplementationError, Unsupported) as error:
            self.close()
            raise ImplementationError(
                f"{command} did not start: {error}\nThe first exchange is described in docs/spec/protocol.md."
            ) from None

    def ask(self, request: Message) -> Message:
        if self._child is None:
            self._start()
        if big_integers.FEATURE in self.greeting.get("features", ()):
            request = big_integers.tagged(request)
        return self._exchange(request, self._timeout)

    def close(self) -> None:
        if self._child:
            self._child.end(wait_seconds=_SECONDS_TO_EXIT)
            self._child = None

    def _start(self) -> Message:
        try:
            self._child = _Child(self._argv)
        except OSError as error:
            raise ImplementationError(f"{self._argv[0]}: {error.strerror}") from None
        request = {"command": "start", "protocol": PROTOCOL_VERSION}
        return self._exchange(request, max(self._timeout, _SECONDS_TO_START))

    def _exchange(self, request: Message, timeout: float) -> Message:
        child = self._child
        assert child is not None
        try:
            reply = child.exchange(request, timeout)
        except BaseException as error:
            self._child = None
            stderr_tail = child.end(wait_seconds=0)
            if isinstance(error, ImplementationError) and stderr_tail:
                raise ImplementationError(f"{error}; its standard error ends: {stderr_tail}") from None
            raise
        if "unsupported" in reply:
            raise Unsupported(reply["unsupported"])
        if "error" in reply:
            raise ImplementationError(f"it reported an error: {reply['error']}")
        return reply


class _Child:
    def __init__(self, argv: list[str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self._process = subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors, start_new_session=True
        )
        self._line: bytes | None = b""
        self._sequence = 0

    def exchange(self, request: Message, timeout: float) -> Message:
        self._sequence += 1
        command = request["command"]
        sent = json.dumps({"seq": self._sequence, **request}).encode() + b"\n"
        self._line = None
        # A thread writes and reads, since a hung program can block either. It is a daemon thread because a
        # descendant that left the process group can hold the pipes open for ever.
        (thread := threading.Thread(target=self._send, args=[sent], daemon=True)).start()
        thread.join(timeout)
        if (line := self._line) is None:
            raise ImplementationError(f"no reply to `{command}` within {timeout:g} s")
        if not line:
            raise ImplementationError(f"it {self._how_it_ended()} before it replied to `{command}`")
        if len(line) > MAX_RECORD_BYTES:
            raise ImplementationError(f"its reply to `{command}` is over {MAX_RECORD_BYTES >> 20} MiB")
        try:
            reply = parse_arguments(line)
        except InvalidJson as error:
            shown = line[:80].decode(errors="replace").strip()
            raise ImplementationError(f"its reply to `{command}` is not JSON ({error}): {shown}") from None
        if not isinstance(reply, dict) or reply.get("seq") != self._sequence:
            raise ImplementationError(f"its reply to `{command}` does not repeat `seq` {self._sequence}")
        shape = next((name for name in ("unsupported", "error") if name in reply), command)
        if problems := schema_problems("protocol", {shape: {"reply": reply}}):
            first = problems[0]._replace(path=problems[0].path[2:])
            raise ImplementationError(f"its reply to `{command}` breaks the protocol: {first}")
        return reply

    def end(self, wait_seconds: float) -> str:
        """Ends the program and what it started. Returns the end of its standard error."""
        assert self._process.stdin and self._process.stdout
        if wait_seconds:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                self._process.stdin.close()
                self._process.wait(wait_seconds)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if hasattr(os, "killpg"):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
        self._process.wait()
        if self._line is not None:  # closing would wait for a read that is still under way
            with contextlib.suppress(OSError), self._process.stdout:
                self._process.stdin.close()
        with self._errors as errors:
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - 400))
            return " ".join(errors.read().decode(errors="replace").split())

    def _send(self, line: bytes) -> None:
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(OSError):
            self._process.stdin.write(line)
            self._process.stdin.flush()
        self._line = self._process.stdout.readline(MAX_RECORD_BYTES + 1)

    def _how_it_ended(self) -> str:
        try:
            status = self._process.wait(_SECONDS_TO_EXIT)
        except subprocess.TimeoutExpired:
            return "closed its output"
        return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
