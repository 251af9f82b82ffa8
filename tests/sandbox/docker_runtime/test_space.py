"""The tests of scratch space and of mounts, under Docker."""

import pytest

from tests.sandbox.docker_runtime.engine import import_image
from tests.sandbox.runtimes.test_mounts import (  # noqa: F401
    data,
    test_a_key_that_is_made_later_stops_the_sandbox_until_it_is_hidden,
    test_a_mount_gives_no_right_that_the_command_lacks,
    test_ledgers_below_a_mount_are_out_of_reach_however_they_got_there,
    test_so_are_ledgers_that_appear_while_a_shell_is_open,
)
from tests.sandbox.runtimes.test_scratch_limit import *  # noqa: F403


@pytest.fixture
def open_sandbox(start):
    return start


def test_a_volume_of_the_image_is_read_only(start, engine):
    sandbox = start(image=import_image(engine, "agentboundary-test:volume", "VOLUME /store /tmp"))
    assert "Read-only" in sandbox.run("touch /store/new").stderr
    assert sandbox.run("touch /tmp/new").success
