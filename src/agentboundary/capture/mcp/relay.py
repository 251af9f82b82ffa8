"""Runs a stdio server, and carries lines between it and the client on standard input and output."""

import os
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from agentboundary._io.addresses import TOKEN_VARIABLE
from agentboundary.capture.mcp.gate import MessageGate
from agentboundary.capture.mcp.messages import read_leniently
from agentboundary.capture.mcp.running import ProxyOptions, Stop, recording
from agentboundary.capture.mcp.stdio_client import BUFFER_BYTES, LineWriter, StdioClient
from agentboundary.errors import InputError

_GRACE_SECONDS = 2.0


def run_relay(options: ProxyOptions, server_command: Sequence[str]) -> int:
    """Runs the proxy. Returns the server's exit status, or 128 plus the signal that ended either process."""
    stop, environment = Stop(), dict(os.environ)
    if options.capture.recorder:
        environment.pop(TOKEN_VARIABLE, None)
    with (
        recording(options, os.path.basename(server_command[0])) as settings,
        closing(MessageGate(settings)) as gate,
    ):
        client = StdioClient(gate, stop)
        try:
            server, end_server = _start_server(server_command, environment)
        except OSError as error:
            raise InputError(f"cannot start the server {server_command[0]}: {error.strerror}") from None
        assert server.stdin and server.stdout
        to_server, from_server = LineWriter(server.stdin), server.stdout.fileno()

        def carry_responses() -> None:
            with open(from_server, "rb", BUFFER_BYTES, closefd=False) as lines:
                for line in lines:
                    with client.delivery:
                        gate.from_server(read_leniently(line))
                        client.send(line)
            stop.ask()

        client.start(to_server.send, on_end=to_server.close)
        responses = stop.start_thread(carry_responses)
        is_orderly = stop.wait()
        gate.client_left()
        with suppress(subprocess.TimeoutExpired):
            server.wait(_GRACE_SECONDS if is_orderly else 0)
        end_server()
        status = server.wait()
        responses.join(_GRACE_SECONDS / 4)
    return stop.exit_status(status if status >= 0 else 128 - status)


def _start_server(
    command: Sequence[str], environment: dict[str, str]
) -> "tuple[subprocess.Popen[bytes], Callable[[], None]]":
    """Returns a process that has the server's pipes and exit status, and the function that ends the server."""
    pipe = subprocess.PIPE
    if sys.platform == "win32":
        server = subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0, env=environment)
        return server, server.terminate
    ours, theirs = socket.socketpair()
    with theirs:
        program = [
            sys.executable,
            "-I",
            "-S",
            str(Path(__file__).with_name("keeper.py")),
            str(theirs.fileno()),
        ]
        keeper = subprocess.Popen(
            [*program, *command],
            stdin=pipe,
            stdout=pipe,
            bufsize=0,
            env=environment,
            pass_fds=[theirs.fileno()],
        )
    if (report := ours.recv(4096)) != b"\n":
        ours.close()
        keeper.communicate()
        raise OSError(0, report.decode().strip() or "the process that watches it ended early")
    return keeper, ours.close
