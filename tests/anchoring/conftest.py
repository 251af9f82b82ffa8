import pytest

from tests.anchoring.support import Authority, Clock, running_witness
from tests.ledger.support import fill


@pytest.fixture
def ledger(tmp_path):
    """Three receipts, signed with the user's own key."""
    fill(tmp_path / "ledger", 3)
    return tmp_path / "ledger"


@pytest.fixture
def witness(tmp_path):
    with running_witness(tmp_path / "witness", clock=Clock()) as server:
        yield server


@pytest.fixture
def authority(tmp_path):
    with (made := Authority(tmp_path / "authority")).running() as server:
        server.root, server.reply = made.root, made.reply
        yield server
