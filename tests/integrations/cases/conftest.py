import pytest

from tests.server.recorder.support import Recorder


@pytest.fixture
def shop(tmp_path):
    from tests.integrations.cases.shop import Shop  # needs the frameworks

    shop = Shop(tmp_path)
    yield shop
    if shop.boundary:
        shop.boundary.close()


@pytest.fixture
def at_recorder(shop):
    """The shop, whose boundaries are clients of a real recorder."""
    with Recorder(policies=shop.policies.read_text()) as shop.recorder:
        yield shop
        shop.boundary.close()
