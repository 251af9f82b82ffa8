"""The proxy never outlives its client, and leaves none of the server's processes behind."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.capture.evidence import story
from tests.capture.wire import call, line

# A launcher that ignores its input, over a child that ignores SIGTERM and an orphan in a session of its own.
SERVER = """
sh -c 'trap "" TERM; echo $$ >&2; exec sleep 600' &
(setsid sh -c 'echo $$ >&2; exec sleep 600' &)
echo $$ >&2
wait
"""
CLIENT = "import subprocess, sys; subprocess.run(sys.argv[1:])"


def assert_all_end(processes):
    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    for _ in range(600):
        if not (left := list(filter(is_running, processes))):
            return
        psutil.wait_procs(left, 0.05)
    for process in left:
        process.kill()
    pytest.fail(f"still running: {left}")


@pytest.mark.parametrize(
    "ending",
    ["SIGTERM", "SIGKILL", "group killed", "input ends", "output closed", "client dies", "server dies"],
)
def test_nothing_is_left(tmp_path, ending):
    command = [sys.executable, "-m", "agentboundary", "mcp", "--observe", "--ledger", tmp_path / "ledger"]
    command = [sys.executable, "-c", CLIENT] * (ending == "client dies") + [*command, "sh", "-c", SERVER]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, start_new_session=True, **pipes) as started:
        servers = [psutil.Process(int(started.stderr.readline())) for _ in range(3)]
        everything = [*servers, psutil.Process(started.pid), *psutil.Process(started.pid).children(True)]
        {
            "SIGTERM": started.terminate,
            "SIGKILL": started.kill,
            "group killed": lambda: os.killpg(started.pid, signal.SIGKILL),
            "input ends": started.stdin.close,
            "output closed": started.stdout.close,
            "client dies": started.kill,  # this test still holds both of the proxy's pipes
            "server dies": min(
                servers, key=lambda server: server.name() != "sh" or not server.children()
            ).kill,
        }[ending]()
        assert_all_end(everything)
        assert b"Traceback" not in started.stderr.read()


def test_a_client_that_has_closed_its_input_still_gets_a_slow_answer(cli, tmp_path):
    server = """read call; sleep 2.5; echo '{"id": 1, "result": {}}'"""
    options = ["--observe", "--ledger", tmp_path / "ledger"]
    done = cli("mcp", *options, "sh", "-c", server, input=line(call(1, "slow")).decode())
    assert (done.returncode, done.stdout) == (0, '{"id": 1, "result": {}}\n')
    assert story(tmp_path / "ledger") == [("slow", "allow", "success", None)]
