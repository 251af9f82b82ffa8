"""Every name goes to a stub resolver, and every address is that of a loopback server started here."""

import contextlib
import errno
import functools
import http.server
import os
import socket
import ssl
import subprocess
import sys
import tarfile
import threading
import zipfile

import pytest

from tests.sandbox.filesystem.mounted import GIT_ENVIRONMENT, write
from tests.sandbox.network.support import connections
from tests.sandbox.support import receipts


class Server(http.server.ThreadingHTTPServer):
    connections = 0

    def verify_request(self, request, address):
        self.connections += 1
        return True


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_POST(self):
        body = self.headers["Host"].encode() + b" " + self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def site(tmp_path):
    write(tmp_path / "site", {"hello": "hello\n"})
    return tmp_path / "site"


@pytest.fixture
def serve(site):
    with contextlib.ExitStack() as stack:

        def serve(address="127.0.0.1", context=None):
            server = stack.enter_context(Server((address, 0), functools.partial(Handler, directory=site)))
            if context:
                server.socket = context.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield serve


@pytest.mark.parametrize("curl", ["curl -s", "curl -s --proxytunnel"])
def test_only_listed_hosts_and_ports(open_sandbox, serve, resolver, curl):
    server, other = serve(), serve()
    port, other_port = server.server_port, other.server_port
    sandbox = open_sandbox(allow_hosts=[f"*.files.test:{port}", f"127.0.0.1:{port}"])
    targets = [
        f"cdn.files.test:{port}",
        f"127.0.0.1:{port}",
        f"files.test:{port}",
        f"cdn.files.test:{other_port}",
    ]
    assert [sandbox.run(f"{curl} -f http://{target}/hello").stdout for target in targets] == [
        "hello\n"
    ] * 2 + [""] * 2
    assert (server.connections, other.connections) == (2, 0)
    assert resolver == ["cdn.files.test", "127.0.0.1"]
    assert connections(sandbox) == [
        *((target, "allow", "success") for target in targets[:2]),
        *((target, "deny", "blocked") for target in targets[2:]),
    ]
    assert [refusal.resource for refusal in sandbox.denials] == targets[2:]


def test_a_name_that_leads_to_an_unlisted_loopback_address_is_never_tried(open_sandbox, serve):
    inner = serve("127.0.0.2")
    sandbox = open_sandbox(allow_hosts=["*.files.test", "*"])
    target = f"inner.files.test:{inner.server_port}"
    assert "leads to 127.0.0.2" in sandbox.run(f"curl -s http://{target}/hello").stdout
    assert inner.connections == 0
    assert connections(sandbox) == [(target, "deny", "blocked")]


def test_of_several_addresses_only_the_listed_one_is_used(open_sandbox, serve):
    port = serve().server_port
    sandbox = open_sandbox(allow_hosts=["both.files.test", "127.0.0.1"])
    assert sandbox.run(f"curl -s http://both.files.test:{port}/hello").stdout == "hello\n"
    assert receipts(sandbox.ledger, "net.connect")[0][1]["addresses"] == ["127.0.0.1"]


def test_a_loopback_address_without_a_port_is_the_hosts_only_through_the_proxy(open_sandbox, serve):
    server = serve()
    sandbox = open_sandbox(allow_hosts=["127.0.0.1"])
    assert sandbox.run(f"curl -s --noproxy '*' http://127.0.0.1:{server.server_port}/hello").exit_code == 7
    assert server.connections == 0


def test_an_upload_goes_to_the_host_that_was_judged(open_sandbox, serve):
    target = f"files.test:{serve().server_port}"
    sandbox = open_sandbox(allow_hosts=["files.test", "127.0.0.1"])
    body = b"x" * 900_000
    result = sandbox.run(f"curl -s -H 'Host: other.test' --data-binary @- http://{target}/", stdin=body)
    assert result.stdout_bytes == target.encode() + b" " + body


def test_failures_are_answered_and_recorded(open_sandbox):
    sandbox = open_sandbox(allow_hosts=["*.files.test"])
    assert sandbox.run("curl -s -o /dev/null -w '%{http_code}' http://gone.files.test/").stdout == "502"
    assert sandbox.run("curl -s --noproxy '*' -o /dev/null -w '%{http_code}' $http_proxy").stdout == "400"
    assert connections(sandbox) == [("gone.files.test:80", "allow", "failure")]


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_pip_npm_git_and_curl(open_sandbox, serve, site, tmp_path, monkeypatch, scheme):
    def host(script):
        subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=GIT_ENVIRONMENT, check=True, capture_output=True
        )

    host(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=files.test "
        "-addext subjectAltName=DNS:files.test -keyout key -out ca.crt; "
        "git init -q repo; git -C repo commit -qm cloned --allow-empty; "
        "git clone -q --bare repo site/repo.git; git -C site/repo.git update-server-info"
    )
    write(tmp_path / "package", {"package.json": '{"name": "tiny", "version": "1.0.0"}'})
    with tarfile.open(site / "tiny.tgz", "w:gz") as archive:
        archive.add(tmp_path / "package", "package")
    with zipfile.ZipFile(site / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr(
            "tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.crt", tmp_path / "key")
    target = f"files.test:{serve(context=context if scheme == 'https' else None).server_port}"

    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    for name in ("CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "REQUESTS_CA_BUNDLE"):
        monkeypatch.setenv(name, str(tmp_path / "ca.crt"))
    sandbox = open_sandbox(allow_hosts=[target, "127.0.0.1"], scratch=["node_modules"])
    trust = "--trusted-host files.test" if scheme == "http" else ""
    script = f"""
        set -e; url={scheme}://{target}
        curl -sS $url/hello
        git clone -q $url/repo.git; git -C repo log --format=%s
        npm install >&2 --fetch-retries=0 --no-audit --no-update-notifier $url/tiny.tgz; ls node_modules
        python -m venv /tmp/env
        /tmp/env/bin/pip download -q {trust} --no-index -f $url/ -d wheels tiny; ls wheels
    """
    result = sandbox.run(script, timeout=200)
    assert result.stdout.split() == ["hello", "cloned", "tiny", "tiny-1-py3-none-any.whl"], result.stderr
    assert set(connections(sandbox)) == {(target, "allow", "success")}


def test_a_refusal_says_why_to_the_program_and_once_to_the_user(open_sandbox, serve):
    port = serve().server_port
    sandbox = open_sandbox(allow_hosts=["*.files.test"])
    fetch = "import sys, urllib.request as u; u.urlopen(f'https://{sys.argv[1]}/')"
    reasons = {
        "other.test:443": "other.test:443 is not on the allow-list",
        f"cdn.files.test:{port}": f"cdn.files.test:{port} leads to 127.0.0.1, which is not on the allow-list",
        "gone.files.test:443": "gone.files.test:443 cannot be reached: its name does not resolve",
    }
    for target, reason in [*reasons.items()] * 2:
        assert reason in sandbox.run(["python3", "-c", fetch, target]).stderr
    notices = [notice for notice in sandbox.notices if ".test" in notice]
    assert all(reason in notice for reason, notice in zip(reasons.values(), notices, strict=True))
    assert notices[0].endswith("--allow-host other.test:443")
    assert notices[1].endswith(f"--allow-host 127.0.0.1:{port}")


def test_a_resumed_sandbox_allows_more_hosts_for_one_run(open_sandbox, serve):
    first, second = (f"127.0.0.1:{serve().server_port}" for _ in range(2))
    sandbox = open_sandbox(allow_hosts=[first])
    sandbox.run("touch pending")
    sandbox.stop()
    resume = [sys.executable, "-m", "agentboundary", "sandbox", "run", "--resume", sandbox.id]
    fetch = ["--", "curl", "-sf", "--noproxy", "", f"http://{first}/hello", f"http://{second}/hello"]
    for more, count in ((["--allow-host", second], 2), ([], 1)):
        assert (
            subprocess.run([*resume, *more, *fetch], input=b"", capture_output=True).stdout
            == b"hello\n" * count
        )
    assert [decision for _, decision, _ in connections(sandbox)] == ["allow", "allow", "allow", "deny"]


@pytest.mark.parametrize(
    ("hosts", "advice"), [([], "--allow-host HOST"), (["files.test"], "only through the proxy")]
)
def test_a_failure_after_a_try_without_the_proxy_says_why(open_sandbox, hosts, advice, monkeypatch):
    def without_nftables(*_arguments):
        raise OSError(errno.EOPNOTSUPP, "not supported")

    monkeypatch.setattr("agentboundary.sandbox.network.gateway.redirect_connections", without_nftables)
    sandbox = open_sandbox(allow_hosts=hosts)
    before = list(sandbox.notices)
    look_up = "import socket, sys; socket.getaddrinfo(sys.argv[1], 80)"
    assert sandbox.run("getent hosts files.test; true").success
    assert not sandbox.run(["python3", "-c", f"{look_up}; sys.exit(1)", "localhost"]).success
    assert sandbox.notices == before
    # A temporary failure would make npm try again for a minute.
    assert f"Errno {socket.EAI_NONAME}" in sandbox.run(["python3", "-c", look_up, "files.test"]).stderr
    assert advice in sandbox.notices[-1]
