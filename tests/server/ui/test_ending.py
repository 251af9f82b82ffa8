"""The app ends on a signal, whichever of its threads the system hands that to."""

import os
import signal

import pytest

from tests.server.ui.support import running_ui


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_that_reaches_another_thread_ends_it(number):
    with running_ui() as ui:
        ui.post("evidence")  # by its answer, the main thread is waiting
        threads = {int(name) for name in os.listdir(f"/proc/{ui.process.pid}/task")}
        os.kill(min(threads - {ui.process.pid}), number)  # Linux prefers the thread that is named
        assert ui.process.wait(30) == 0
