import pytest

from tests.server.recorder.support import Recorder


@pytest.fixture(scope="module")
def recorder():
    """Whatever a module's tests have done to it, its ledger must verify."""
    with Recorder(actors={"service:shop": ["agent:*"]}, limits={"request_size": "1M"}) as running:
        yield running
        running.verified()
