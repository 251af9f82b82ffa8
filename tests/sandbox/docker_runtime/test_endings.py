import pytest

from tests.sandbox.commands.test_endings import *  # noqa: F403


@pytest.fixture
def sandbox(start):
    return start()
