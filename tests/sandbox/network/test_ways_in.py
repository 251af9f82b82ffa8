"""Published ports, and services of the caller's."""

import socket
import urllib.request
from contextlib import suppress

import psutil
import pytest

from agentboundary.sandbox import InvalidConfigurationError
from tests.sandbox.network.support import connections, free_port
from tests.sandbox.support import eventually


def page(port):
    with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/a.txt", timeout=30) as reply:
        return reply.read()
    return None


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_a_server_inside_is_published_on_the_loopback_interface_alone(open_sandbox, address):
    port = free_port()
    sandbox = open_sandbox(publish=[f"{port}:3000"])
    assert page(port) is None
    sandbox.session().exec(f"python3 -m http.server -b {address} 3000 >/dev/null 2>&1 &")
    eventually(lambda: page(port) == b"a\n")
    listening = [c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"]
    assert [place.ip for place in listening if place.port == port] == ["127.0.0.1"]
    assert "proxy" not in sandbox.run("env").stdout
    statuses = [status for _, _, status in connections(sandbox, "net.accept")]
    assert (statuses[0], statuses[-1]) == ("failure", "success")
    socket.create_server(("127.0.0.1", port)).close()


def test_a_port_in_use_is_named(open_sandbox):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(InvalidConfigurationError, match="in use"),
    ):
        open_sandbox(publish=taken.getsockname()[1])


def test_a_service_is_reached_without_any_network_and_cannot_be_replaced(open_sandbox):
    sandbox = open_sandbox(services={"shout": lambda client: client.sendall(client.recv(99).upper())})
    path = "/run/agentboundary/shout.sock"
    assert not sandbox.run(f"rm {path}").success
    for _ in range(2):
        assert sandbox.run(f"socat -t 30 - UNIX:{path}", stdin="hello").stdout == "HELLO"
        sandbox.stop().start()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *(({"publish": [port]}, "not PORT") for port in (0, "0.0.0.0:80:80", "70000", "")),
        ({"publish": ["8080:1", "8080:2"]}, "twice"),
        ({"publish": ["8080:31280"], "allow_hosts": ["a.test"]}, "leads to the host"),
        ({"publish": [5432], "allow_hosts": ["127.0.0.1:5432"]}, "leads to the host"),
        ({"services": {"../a": print}}, "service's name"),
        *(
            ({"endpoint": "127.0.0.1:9", name: value}, "not on a server")
            for name, value in {
                "publish": [80],
                "ask_hosts": True,
                "credentials": {"HOME": "a.test"},
                "services": {"a": print},
            }.items()
        ),
    ],
)
def test_what_cannot_be_offered_is_refused(open_sandbox, options, cause):
    with pytest.raises(InvalidConfigurationError, match=cause):
        open_sandbox(**options)
