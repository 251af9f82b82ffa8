"""Raw bytes through a sandbox's proxy, to a loopback server that the test itself plays."""

import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from agentboundary.sandbox.runtimes.inner_sockets import InnerSockets
from tests.sandbox.support import eventually, receipts


@pytest.fixture
def origin():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        yield listener


@pytest.fixture
def target(origin):
    return b"127.0.0.1:%d" % origin.getsockname()[1]


@pytest.fixture
def sandbox(open_sandbox, target, monkeypatch):
    """Its proxy listens on the host's loopback, where the test can be its client."""
    listener = socket.create_server(("127.0.0.1", 0))
    inside = InnerSockets.listen
    monkeypatch.setattr(
        InnerSockets, "listen", lambda *given: listener if given[2] == 31280 else inside(*given)
    )
    sandbox = open_sandbox(allow_hosts=[target.decode()])
    with ExitStack() as clients:
        sandbox.connect = lambda: clients.enter_context(socket.create_connection(listener.getsockname(), 30))
        yield sandbox


def expect(connection, wanted):
    connection.settimeout(30)
    received = b""
    while len(received) < len(wanted) and (data := connection.recv(len(wanted) - len(received))):
        received += data
    assert received == wanted


@pytest.mark.parametrize("version", [b"1.0", b"1.1"])
def test_the_head_is_rewritten_for_the_host_that_was_judged(sandbox, origin, target, version):
    client = sandbox.connect()
    head = b"GET http://user:pw@%s/a?b#c HTTP/%s\r\nhost: other.test\r\n" % (target, version)
    head += (
        b"Proxy-Authorization: a\r\n b\r\nPROXY-Connection: x\r\nConnection: keep-alive\r\nKeep-Alive: 1\r\n"
    )
    for byte in head + b"X-Kept: Yes\r\n\r\n":
        client.sendall(bytes([byte]))
    with origin.accept()[0] as server:
        expect(
            server,
            b"GET /a?b HTTP/%s\r\nHost: %s\r\nConnection: close\r\nX-Kept: Yes\r\n\r\n" % (version, target),
        )


def test_neither_direction_is_held_back(sandbox, origin, target):
    client = sandbox.connect()
    framing = b"Transfer-Encoding: chunked\r\n\r\n"
    client.sendall(b"POST http://%s/ HTTP/1.1\r\nHost: x\r\n%s5\r\nab" % (target, framing))
    with origin.accept()[0] as server:
        expect(server, b"POST / HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n%s5\r\nab" % (target, framing))
        for sender, receiver, data in [
            (server, client, b"HTTP/1.1 200 OK\r\n" + framing + b"2\r\nx"),
            (client, server, b"cde\r\n0\r\n\r\n"),
            (server, client, b"y\r\n"),
        ]:
            sender.sendall(data)
            expect(receiver, data)


@pytest.mark.parametrize(
    "rest", [b"HTTP/1.0", b"HTTP/1.1\r\nHost: x", b"HTTP/1.1\r\nHost: x\r\nContent-Length: 0"]
)
def test_a_tunnel_keeps_early_bytes_and_half_closes(sandbox, origin, target, rest):
    client = sandbox.connect()
    client.sendall(b"CONNECT %s %s\r\n\r\n\x16\x03early" % (target, rest))
    client.shutdown(socket.SHUT_WR)
    with origin.accept()[0] as server:
        expect(server, b"\x16\x03early")
        assert server.recv(1) == b""
        server.sendall(b"late")
    expect(client, b"HTTP/1.1 200 Connection established\r\n\r\nlate")


def test_bad_requests_are_answered_and_reach_nobody(sandbox, origin, target):
    start = b"GET http://%s/ HTTP/1.1\r\n" % target
    for request, status in [
        (b"\x16\x03\x01 not HTTP", 400),
        (b"GET / HTTP/1.1\r\nHost: %s\r\n\r\n" % target, 400),
        (b"GET ftp://%s/ HTTP/1.0\r\n\r\n" % target, 400),
        (b"GET http://%s/\xff HTTP/1.0\r\n\r\n" % target, 400),
        (b"CONNECT 127.0.0.1:99999 HTTP/1.0\r\n\r\n", 400),
        (start + b"Host: a\r\nHost: b\r\n\r\n", 400),
        (start + b"Host: a\r\nX: a\rHost: b\r\n\r\n", 400),
        (start + b"Host: a\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n", 400),
        (start + b"Host: a\r\nTransfer-Encoding: rot13\r\n\r\n", 501),
        ((start + b"X: ").ljust(65537, b"x"), 431),
    ]:
        client = sandbox.connect()
        client.sendall(request)
        expect(client, b"HTTP/1.1 %d " % status)
    sandbox.run("true")
    assert receipts(sandbox.ledger, "net.connect") == []
    origin.setblocking(False)
    with pytest.raises(BlockingIOError):
        origin.accept()


def test_a_connection_past_the_limit_waits_with_a_notice(sandbox):
    idle, last = [sandbox.connect() for _ in range(256)], sandbox.connect()
    last.sendall(b"not HTTP\r\n\r\n")
    eventually(lambda: any("256 connections open" in notice for notice in sandbox.notices))
    idle[0].close()
    expect(last, b"HTTP/1.1 400 ")


def test_h11_is_needed_only_for_allowed_hosts(project):
    without_h11 = "import sys; sys.modules['h11'] = None; from agentboundary.cli import main; main()"
    run = [sys.executable, "-c", without_h11, "sandbox", "run"]
    assert subprocess.run([*run, "true"], cwd=project, stdin=subprocess.DEVNULL).returncode == 0
    done = subprocess.run([*run, "--allow-host=a.test", "echo", "ran"], cwd=project, capture_output=True)
    assert (done.returncode, done.stdout, b"needs the [sandbox] extra" in done.stderr) == (2, b"", True)
