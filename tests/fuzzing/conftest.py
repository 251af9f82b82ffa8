import signal

import pytest

HANG_SECONDS = 10
"""Of processor time, which a busy machine does not stretch. An input takes milliseconds."""


@pytest.fixture(autouse=True)
def hangs_fail():
    """Gives a function that starts the clock anew."""
    before = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("the parser hangs"))
    (restart := lambda: signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS))()
    yield restart
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, before)
