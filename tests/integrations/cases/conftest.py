import pytest


@pytest.fixture
def shop(tmp_path):
    from tests.integrations.cases.shop import Shop  # needs the frameworks

    shop = Shop(tmp_path)
    yield shop
    if shop.boundary:
        shop.boundary.close()
