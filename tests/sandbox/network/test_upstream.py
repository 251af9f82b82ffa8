"""Behind a company's proxy, which here leads every host to a server on the loopback interface."""

import pytest

from agentboundary.sandbox.local import LocalWorkspace
from agentboundary.sandbox.network.hosts import Authority
from agentboundary.sandbox.network.upstream import UpstreamProxies
from agentboundary.sandbox.options import build_options
from agentboundary.sdk.sandbox import Sandbox
from tests.sandbox.network.support import PUBLIC, CompanyProxy, connections


def test_it_gets_the_login_and_commands_do_not(open_sandbox, provider, company):
    plain, secure = provider(), provider(tls=True)
    sandbox = open_sandbox(
        allow_hosts=["public.test", "only-it-knows.test"],
        credentials={"KEY": f"public.test:{secure.port}"},
        env={"KEY": "made-up-key"},
    )
    result = sandbox.run(
        f"""curl -sS -H "x-api-key: $KEY" https://public.test:{secure.port}/ http://public.test:{plain.port}/a
        curl -sS --noproxy '*' http://only-it-knows.test:{plain.port}/; env >&2"""
    )
    assert (result.stdout, secure.values("x-api-key")) == ("hello\n" * 3, ["made-up-key"])
    assert company.seen == [
        f"CONNECT public.test:{secure.port}",
        f"GET http://public.test:{plain.port}/a",
        f"CONNECT only-it-knows.test:{plain.port}",
    ]
    assert "4c1d" not in result.stderr + (sandbox.ledger / "receipts.jsonl").read_text()
    assert plain.values("Proxy-Authorization") == [None, None]


def test_the_guards_against_private_addresses_hold(open_sandbox, provider, company):
    port = provider().port
    sandbox = open_sandbox(allow_hosts=["*", "intranet.test"])
    hosts = ("intranet.test", "192.0.2.7", "files.test", "unknown.test", "public.test")
    codes = [sandbox.run(f"curl -so /dev/null -w %{{http_code}} http://{h}:{port}/").stdout for h in hosts]
    assert codes == ["403", "403", "403", "502", "200"]
    assert company.seen == [f"CONNECT {PUBLIC}:{port}"]  # the address that was checked


def test_a_second_request_cannot_ride_along(open_sandbox, provider, company):
    port = provider().port
    sandbox = open_sandbox(allow_hosts=["public.test"])
    requests = "".join(
        f"GET http://{h}:{port}/ HTTP/1.1\r\nHost: x\r\n\r\n" for h in ("public.test", "other.test")
    )
    reply = sandbox.run("socat -t 30 - TCP:127.0.0.1:31280,shut-none", stdin=requests).stdout
    assert (reply.count("hello"), len(company.seen), company.later) == (1, 1, b"")


def test_a_refused_login_is_explained_and_not_shown(open_sandbox, company, monkeypatch):
    for name in ("HTTPS_PROXY", "HTTP_PROXY"):
        monkeypatch.setenv(name, company.url.replace("me:", "you:"))
    sandbox = open_sandbox(allow_hosts=["public.test"])
    output = sandbox.run("curl -si http://public.test/ https://public.test/").stdout
    assert (output.count("502 Bad Gateway (agentboundary"), "Basic" in output) == (2, False)
    assert sandbox.notices[-1].endswith("your proxy answered 407.")
    assert connections(sandbox)[-1] == ("public.test:443", "allow", "failure")


def test_a_servers_sandbox_does_not_use_the_servers_proxy(project, company):
    with Sandbox(
        LocalWorkspace.create(build_options(project, allow_hosts=["a.test"]), hosted=True)
    ) as sandbox:
        assert "does not resolve" in sandbox.run("curl -s http://a.test/").stdout
    assert company.seen == []


@pytest.mark.parametrize(
    ("no_proxy", "is_direct"),
    [
        *((text, True) for text in ("*", "b.test", "x, .B.test", "*.b.test", "a.b.test:443", "192.0.2.0/24")),
        *((text, False) for text in ("", "a.b", "x.b.test", "b.test:80", "10.0.0.0/8,::1", "?!")),
    ],
)
def test_no_proxy(company, monkeypatch, no_proxy, is_direct):
    monkeypatch.setenv("NO_PROXY", no_proxy)
    proxies = UpstreamProxies(pytest.fail)
    assert (proxies.choose(Authority("a.b.test", 443), ["192.0.2.7"], False) is None) == is_direct
    assert proxies.choose(Authority("files.test", 443), ["127.0.0.1"], False) is None


def test_a_proxy_of_another_kind_is_named_without_its_login(open_sandbox, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"socks5://me:{CompanyProxy.PASSWORD}@127.0.0.1:9")
    [notice] = [text for text in open_sandbox(allow_hosts=["a.test"]).notices if "HTTPS_PROXY" in text]
    assert CompanyProxy.PASSWORD not in notice
