"""The caller and the receipt name the true cause of a command's end, however the threads are scheduled.

tests/sandbox/docker_runtime/test_endings.py runs these tests again under Docker.
"""

import select
import threading
import time
from types import SimpleNamespace

import pytest

from agentboundary.sandbox import CommandTimeoutError
from agentboundary.sandbox.commands import execution
from tests.sandbox.support import eventually, is_running, receipts, unique_sleep


@pytest.fixture(params=["command", "session"])
def runner(request, sandbox):
    return sandbox.session() if request.param == "session" else sandbox


def error_codes(sandbox):
    return [r["execution"].get("error_code") for r, _ in receipts(sandbox.ledger, "sandbox.exec")]


def test_a_timeout_is_reported_when_the_watching_thread_wakes_only_after_the_kill(sandbox, monkeypatch):
    def late_poll():
        real = select.poll()
        return SimpleNamespace(
            register=real.register, poll=lambda milliseconds: real.poll(milliseconds + 30_000)
        )

    monkeypatch.setattr(execution, "select", SimpleNamespace(poll=late_poll, POLLIN=select.POLLIN))
    with pytest.raises(CommandTimeoutError):
        sandbox.attach("exec >&- 2>&-; sleep 600", timeout=1)
    assert error_codes(sandbox) == ["timeout"]


def test_a_command_that_ended_in_time_is_no_timeout_when_its_reader_is_slow(runner, sandbox):
    command = runner.prepare("echo read; sleep 0.2; (exit 3)", timeout=4)
    assert command.run(lambda _chunk: time.sleep(max(0, command.deadline - time.monotonic()))) == 3
    assert error_codes(sandbox) == ["exit-3"]


def test_a_cancel_after_the_timeout_does_not_rename_it(runner, sandbox, monkeypatch):
    command = runner.prepare("sleep 600", timeout=0.1)

    def cancel_first(*arguments):
        command.cancel()
        initialise(*arguments)

    initialise = CommandTimeoutError.__init__
    monkeypatch.setattr(CommandTimeoutError, "__init__", cancel_first)
    with pytest.raises(CommandTimeoutError):
        command.result()
    assert error_codes(sandbox) == ["timeout"]


def test_a_cancel_before_the_deadline_is_no_timeout_when_it_is_noticed_late(runner, sandbox):
    command = runner.prepare("echo read; sleep 600", timeout=600)

    def cancel_then_miss_the_deadline(_chunk):
        command.cancel()
        command.deadline = time.monotonic()

    assert command.run(cancel_then_miss_the_deadline) == 137
    assert error_codes(sandbox) == ["cancelled"]


def test_closing_a_session_cancels_its_command_even_if_the_kill_is_noticed_first(sandbox, monkeypatch):
    session, sleep = sandbox.session(), unique_sleep()
    stream = session.exec_stream(sleep)
    eventually(lambda: is_running(sleep))
    process_class, closer = type(session._shell.process), threading.current_thread()
    kill = process_class.kill

    def kill_then_stall(process):
        kill(process)
        if threading.current_thread() is closer:
            eventually(lambda: stream.exit_code is not None)

    monkeypatch.setattr(process_class, "kill", kill_then_stall)
    session.close()
    assert (stream.exit_code, error_codes(sandbox)) == (137, ["cancelled"])
