"""Programs that ignore the proxy variables, against real servers on the loopback interface."""

import contextlib
import getpass
import glob
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.sandbox.network.support import connections, free_port
from tests.sandbox.runtimes.test_ordinary_user import ROOT, USER, as_user  # noqa: F401
from tests.sandbox.support import eventually, skip_or_fail


@contextlib.contextmanager
def running(command, is_ready, **options):
    with subprocess.Popen(command, **options) as server:
        try:
            eventually(is_ready, 60)
            yield
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def postgres():
    if not (found := glob.glob("/usr/lib/postgresql/*/bin")):
        skip_or_fail("PostgreSQL is not installed")
    port, user = str(free_port()), {} if os.geteuid() else {"user": "nobody"}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as data:
        if user:
            shutil.chown(data, **user)
        initdb = [f"{found[0]}/initdb", "--no-sync", "--no-locale", "-U", "me", "-A", "trust", data]
        subprocess.run(initdb, cwd="/", check=True, **user)
        server = [f"{found[0]}/postgres", "-F", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", ""]
        ready = [f"{found[0]}/pg_isready", "-q", "-h", "127.0.0.1", "-p", port]
        with running(server, lambda: subprocess.run(ready).returncode == 0, cwd="/", **user):
            yield port


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    """Its port, user and private key."""
    if not Path("/usr/sbin/sshd").exists():
        skip_or_fail("sshd is not installed")
    key, port = tmp_path_factory.mktemp("sshd") / "key", free_port()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    settings = [f"ListenAddress 127.0.0.1:{port}", f"AuthorizedKeysFile {key}.pub", "StrictModes no"]
    settings += ["PidFile none", "PasswordAuthentication no", "ForceCommand echo welcome"]
    command = ["/usr/sbin/sshd", "-De", "-f", os.devnull, "-h", key, *(f"-o{line}" for line in settings)]
    if not os.geteuid():  # root's needs a folder in /run
        arrange = 'mount -t tmpfs -o mode=755 run /run; mkdir /run/sshd; exec "$@"'
        command = ["unshare", "--mount", "sh", "-ec", arrange, "sh", *command]

    def is_ready():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with running(command, is_ready):
        yield str(port), getpass.getuser(), key.read_text()


@pytest.fixture
def clients(provider, postgres, sshd, company, sandboxes_work):
    return ["tests.sandbox.network.clients", str(provider().port), postgres, *sshd, company.url]


def test_java_psql_ssh_and_sockets_reach_allowed_hosts_and_nothing_else(clients, tmp_path):
    environment = os.environ | {"HOME": str(tmp_path)}
    assert subprocess.run([sys.executable, "-m", *clients], cwd=ROOT, env=environment).returncode == 0


def test_the_same_holds_for_an_ordinary_user(clients, as_user):  # noqa: F811
    done = as_user(*clients)
    assert done.returncode == 0, done.stdout + done.stderr


def test_lookups_are_answered_inside_and_bad_ones_do_no_harm(open_sandbox, resolver):
    sandbox = open_sandbox(allow_hosts=["*.files.test"])
    script = """
import random, socket
random.seed(1)
with socket.socket(type=socket.SOCK_DGRAM) as client:
    for size in range(100):
        client.sendto(random.randbytes(size * 7), ("127.0.0.1", 53))
print(*(socket.gethostbyname(name) for name in ("a.files.test", "data.other.test", "A.files.test")))
"""
    first, second, again = sandbox.run(["python3", "-c", script]).stdout.split()
    assert first == again != second
    assert (resolver, connections(sandbox)) == ([], [])


def test_the_sandboxs_own_server_on_the_same_port_stays_its_own(open_sandbox, provider, company):
    port = provider().port
    sandbox = open_sandbox(allow_hosts=["public.test"])
    script = f"""
import socket, urllib.request as u
with socket.create_server(("", {port})) as own, socket.create_connection(("127.0.0.1", {port})):
    own.accept()
    print(u.build_opener(u.ProxyHandler({{}})).open("http://public.test:{port}/").read().decode(), end="")
"""
    assert sandbox.run(["python3", "-c", script]).stdout == "hello\n"


def test_a_failure_after_udp_says_that_only_tcp_leaves(open_sandbox):
    sandbox = open_sandbox(allow_hosts=["192.0.2.7"])
    script = "import socket as s; c = s.socket(type=s.SOCK_DGRAM); c.connect(('192.0.2.7', 9)); c.send(b'x'); c.recv(1)"
    assert "ConnectionRefusedError" in sandbox.run(["python3", "-c", script]).stderr
    assert "Only TCP" in sandbox.notices[-1]


@pytest.mark.parametrize("listed", [["127.0.0.1"], ["localhost", "127.0.0.1"]])
def test_a_listed_loopback_port_leaves_the_sandboxs_own_servers_in_reach(open_sandbox, provider, listed):
    outside, unlisted = provider(), provider()
    sandbox = open_sandbox(allow_hosts=[f"{host}:{outside.port}" for host in listed])
    urls = [
        f"http://{host}:{unlisted.port}/own" for host in ("127.0.0.1", "localhost", "0.0.0.0", "$(uname -n)")
    ]
    result = sandbox.run(
        f"echo inside > /tmp/own; python -m http.server -d /tmp {unlisted.port} >/dev/null 2>&1 & "
        f"curl -fs --retry 60 --retry-delay 1 --retry-connrefused {' '.join(urls)} "
        f"http://127.0.0.1:{outside.port}; kill $!"
    )
    assert (result.stdout, unlisted.seen) == ("inside\n" * 4 + "hello\n", [])
    assert connections(sandbox) == [(f"127.0.0.1:{outside.port}", "allow", "success")]
