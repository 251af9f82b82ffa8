"""What runtimes/docker/engine.py assumes of docker-py's internals. Check these before moving its pin."""

import gc
import inspect
import os

from docker.transport.unixconn import UnixHTTPAdapter

from agentboundary.sandbox.runtimes.docker.engine import Engine
from tests.sandbox.docker_runtime.engine import IMAGE


def test_every_request_takes_its_pool_from_get_connection(engine):
    assert list(inspect.signature(UnixHTTPAdapter.get_connection).parameters) == ["self", "url", "proxies"]
    with Engine().api as api:
        adapter = api.get_adapter(api.base_url)
        pool = adapter.get_connection("any")
        before = pool.num_requests
        api.version(), api.images(), api.inspect_image(IMAGE)
        assert (pool.num_requests - before, len(adapter.pools)) == (3, 1)


def test_an_attached_stream_is_closed_without_the_garbage_collector(engine):
    ours = Engine()
    container = engine.create_container(IMAGE, ["/bin/sh"], stdin_open=True)["Id"]
    gc.disable()
    try:
        with ours.attached(container) as stream:
            descriptor = f"/proc/self/fd/{stream.fileno()}"
            assert os.readlink(descriptor).startswith("socket:")
        assert not os.path.lexists(descriptor)
    finally:
        gc.enable()
        ours.remove(container)
        ours.api.close()
