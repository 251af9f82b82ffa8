"""The credential stays outside. Every key here is made up, and every server is on the loopback interface."""

import asyncio
import base64
import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import quote

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st
from wsproto.connection import CLIENT, SERVER, Connection
from wsproto.events import BytesMessage, CloseConnection, Ping, TextMessage

from agentboundary.sandbox import InvalidConfigurationError
from agentboundary.sandbox.network.credentials import Swap, make_credential
from agentboundary.sandbox.network.websocket import BlankedMessages
from tests.sandbox.filesystem.mounted import GIT_ENVIRONMENT
from tests.sandbox.network.support import connections, free_port
from tests.sandbox.support import receipts

KEY = "sk-ant-api03-made-up-5e1f0c9b7a"
BEARER = '-H "Authorization: Bearer $KEY"'
JAVA_TRUST = "-Djavax.net.ssl.trustStore=/run/agentboundary/authorities.p12"
JAVA = """
class Get { public static void main(String[] urls) throws Exception {
  var connection = java.net.URI.create(urls[0]).toURL().openConnection();
  connection.setRequestProperty("x-api-key", System.getenv("KEY"));
  connection.getInputStream(); } }
"""
GO = """
package main
import ("net/http"; "os")
func main() {
    request, _ := http.NewRequest("GET", os.Args[1], nil)
    request.Header.Set("x-goog-api-key", os.Getenv("KEY"))
    if _, failure := http.DefaultClient.Do(request); failure != nil { panic(failure) }
}
"""


@pytest.fixture
def with_key(open_sandbox, monkeypatch):
    """Opens a sandbox whose KEY is for that provider. Returns it with the provider's URL."""
    monkeypatch.setenv("KEY", KEY)
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")

    def with_key(port, tls, **options):
        url = f"https://files.test:{port}" if tls else f"http://127.0.0.1:{port}"
        options.setdefault("allow_hosts", ["127.0.0.1"] if tls else [])
        return open_sandbox(credentials={"KEY": url}, **options), url

    return with_key


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def test_real_clients_trust_the_authority_and_each_kind_of_header_works(
    with_key, provider, project, tmp_path
):
    server = provider(tls=True)
    script = "git init -q r; git -C r commit -qm x --allow-empty; git clone -q --bare r r.git"
    script += "; git -C r.git update-server-info"
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=GIT_ENVIRONMENT, check=True)
    (tmp_path / "get.go").write_text(GO)
    build = ["go", "build", "-o", project / "get", tmp_path / "get.go"]
    subprocess.run(build, env=os.environ | {"CGO_ENABLED": "0"}, check=True)
    (project / "Get.java").write_text(JAVA)
    sandbox, url = with_key(server.port, True, tools=["uv"])
    login = url.replace("//", "//me:$KEY@")
    python = "import os, sys, {0}; {1}(sys.argv[1], headers={{'x-api-key': os.environ['KEY']}})"
    strict = "(lambda url, headers: u.urlopen(u.Request(url, None, headers), context=c))"
    context = (
        "ssl, urllib.request as u; c = ssl.create_default_context(); c.verify_flags |= ssl.VERIFY_X509_STRICT"
    )
    for command, header, value in [
        (f"curl -fsS {BEARER} {url}/a {url}/b", "Authorization", f"Bearer {KEY}"),
        (f"curl -fsS --noproxy '*' -u $KEY: {url}", "Authorization", basic(KEY, "")),
        (f'python -c "{python.format(context, strict)}" {url}', "x-api-key", KEY),
        (f'python -c "{python.format("requests", "requests.get")}" {url}', "x-api-key", KEY),
        (f'python -c "{python.format("httpx", "httpx.get")}" {url}', "x-api-key", KEY),
        (f"node -e \"fetch('{url}', {{headers: {{'x-api-key': process.env.KEY}}}})\"", "x-api-key", KEY),
        (f"java -XX:TieredStopAtLevel=1 {JAVA_TRUST} Get.java {url}", "x-api-key", KEY),
        (f'wget -qO- --header "x-api-key: $KEY" {url}', "x-api-key", KEY),
        (f"./get {url}", "x-goog-api-key", KEY),
        (f"git clone -q {login}/r.git /tmp/r", "Authorization", basic("me", KEY)),
        # uv is written in Rust. It takes the reply for a list of one requirement.
        (f"uv pip compile -q --no-index {login}/in.txt 2>&1 | grep hello", "Authorization", basic("me", KEY)),
    ]:
        server.seen.clear()
        result = sandbox.run(command)
        assert result.success, (command, result.stderr)
        assert set(server.values(header)) - {None} == {value}, command
    assert {tuple(a["credentials"]) for _, a in receipts(sandbox.ledger, "net.connect")} == {("KEY",)}


@pytest.mark.parametrize("tls", [True, False])
def test_inside_there_is_only_the_stand_in(with_key, provider, tls):
    server = provider(tls)
    sandbox, url = with_key(server.port, tls, env={"KEY": KEY, "COPY": f"Bearer {KEY}"})
    stand_in = sandbox.run("echo $KEY").stdout.strip()
    assert stand_in.startswith("sk-ant-api03-standin")
    assert stand_in in sandbox.session().exec("echo $COPY").stdout
    echoed = sandbox.run(f'curl -sS {BEARER} -H "X-Note: $KEY" -d $KEY "{url}/?$KEY"').stdout
    assert (echoed, server.values("X-Note"), server.values("Authorization")) == (
        stand_in,
        [stand_in],
        [f"Bearer {KEY}"],
    )
    result = sandbox.run(
        f"""curl -si {BEARER} {url}/headers; curl -si -u me:$KEY {url}/headers; curl -si -X TRACE {BEARER} {url}
        curl -si {BEARER} -H 'Content-Length: 1' -H 'Transfer-Encoding: chunked' -d x {url}
        env; cat /proc/*/environ /proc/*/cmdline; grep -rh '' /run/agentboundary /etc/hosts /tmp ~""",
        env={"MORE": KEY},
    )
    assert all(
        text in result.stdout for text in ("X-Got: Bearer ****", "X-Got: Basic ****", " 405 ", " 400 ")
    )
    sandbox.stop()
    stored = [path.read_bytes() for path in Path(os.environ["XDG_STATE_HOME"]).rglob("*") if path.is_file()]
    everything = b"".join([result.stdout_bytes, repr(sandbox.notices).encode(), *stored])
    assert KEY[13:].encode() not in everything
    assert basic("me", KEY).encode() not in everything
    assert "PRIVATE KEY" not in result.stdout


@pytest.mark.parametrize("tls", [True, False])
def test_no_other_host_gets_it(with_key, provider, tls):
    server, other, plain = provider(tls), provider(tls), provider()
    sandbox, url = with_key(server.port, tls, allow_hosts=["127.0.0.1", "files.test", "*.files.test"])
    neighbour = url.replace("127.0.0.1", "files.test").replace("files.test", "cdn.files.test")
    targets = [
        f"-H 'Host: other.test' {url}",
        f"--proxytunnel --request-target http://other.test/ {url}",
        neighbour,
        url.replace(str(server.port), str(other.port)),
        f"--location-trusted '{url}/redirect?http://files.test:{plain.port}/'",
    ]
    for target in targets:
        assert sandbox.run(f"curl -sS --proxytunnel {BEARER} {target}").stdout == "hello\n", target
    stand_in = sandbox.run("echo Bearer $KEY").stdout.strip()
    assert server.values("Authorization") == [stand_in] * 3 + [f"Bearer {KEY}"]
    assert other.values("Authorization") + plain.values("Authorization") == [stand_in] * 2


@pytest.mark.parametrize(("method", "connects"), [("POST", "1 0 "), ("GET", "1 1 "), ("PUT", "1 1 ")])
def test_no_request_follows_a_body_that_the_server_may_have_left_unread(with_key, provider, method, connects):
    sandbox, url = with_key(provider().port, False)
    each = f"-s -o /dev/null -w '%{{num_connects}} ' {BEARER}"
    assert sandbox.run(f"curl {each} -X {method} -d x {url} --next {each} {url}").stdout == connects


def test_a_host_for_https_gets_nothing_over_plain_http(with_key, provider):
    server = provider()
    sandbox, url = with_key(server.port, True)
    assert sandbox.run(f"curl -s {BEARER} {url.replace('https', 'http')}").stdout == "hello\n"
    assert not sandbox.run(f"curl -s {BEARER} {url}").success
    assert "name it for the credential with http://" in sandbox.notices[-1]
    assert KEY not in str(server.values("Authorization"))


def test_a_server_with_an_untrusted_certificate_gets_nothing(with_key, provider, monkeypatch):
    server = provider(tls=True)
    monkeypatch.delenv("SSL_CERT_FILE")
    sandbox, url = with_key(server.port, True)
    assert not sandbox.run(f"curl -sk {BEARER} {url}").success
    assert (server.seen, "certificate is not trusted" in sandbox.notices[-1]) == ([], True)
    assert connections(sandbox) == [(f"files.test:{server.port}", "allow", "failure")]


def test_a_certificate_for_another_name_gets_nothing(open_sandbox, provider):
    server = provider(tls=True)
    target = f"both.files.test:{server.port}"
    sandbox = open_sandbox(credentials={"KEY": target}, env={"KEY": KEY}, allow_hosts=["127.0.0.1"])
    assert not sandbox.run(f"curl -sk {BEARER} https://{target}").success
    assert (server.seen, "mismatch" in sandbox.notices[-1]) == ([], True)


@pytest.mark.parametrize("tls", [True, False])
def test_replies_stream_and_large_bodies_pass_whole(with_key, provider, tls):
    server = provider(tls)
    sandbox, url = with_key(server.port, tls)
    received = b""
    for chunk in sandbox.exec_stream(f"curl -sN {BEARER} {url}/stream"):
        received += chunk
        server.may_go_on.set()  # the server sends the rest only now
    assert received == b"first\nsecond\n"
    body = os.urandom(6_000_000)
    assert sandbox.run(f"curl -s {BEARER} --data-binary @- {url} {url}", stdin=body).stdout_bytes == body * 2


@pytest.fixture
def websocket_server(certificate, monkeypatch):
    """An echo server's ports, plain and with TLS, and the Authorization header of each handshake."""
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
    seen, ports = [], (free_port(), free_port())

    async def echo(request):
        seen.append(request.headers.get("Authorization"))
        peer = web.WebSocketResponse()
        await peer.prepare(request)
        await peer.send_str(seen[-1])
        async for message in peer:
            await peer.send_str(message.data)
        return peer

    async def start():
        await (runner := web.ServerRunner(web.Server(echo))).setup()
        for port, context in zip(ports, (None, certificate[1]), strict=True):
            await web.TCPSite(runner, "127.0.0.1", port, ssl_context=context).start()
        return runner

    loop = asyncio.new_event_loop()
    runner = loop.run_until_complete(start())
    (thread := threading.Thread(target=loop.run_forever)).start()
    yield ports, seen
    asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


def test_websockets_pass_and_do_not_bring_the_credential_back(with_key, open_sandbox, websocket_server):
    (plain, secure), seen = websocket_server
    client = """
import aiohttp, asyncio, os, sys
async def main():
    async with aiohttp.ClientSession(headers={"Authorization": "Bearer " + os.environ["KEY"]}) as session:
        for url in sys.argv[1:]:
            for proxy in (None, os.environ["http_proxy"]):
                async with session.ws_connect(url, proxy=proxy, compress=15) as peer:
                    await peer.send_str("x" * 300_000)
                    print(await peer.receive_str(), len(await peer.receive_str()))
asyncio.run(main())
"""
    urls = [f"http://localhost:{plain}", f"https://files.test:{secure}"]
    hosts = [f"127.0.0.1:{plain}", f"127.0.0.1:{secure}", f"localhost:{plain}", "files.test"]
    for options, token in (({"credentials": {"KEY": urls}}, KEY), ({"env": {"KEY": "own"}}, "own")):
        seen.clear()
        sandbox = open_sandbox(allow_hosts=hosts, **options)
        result = sandbox.run(["python", "-c", client, *(url.replace("http", "ws") for url in urls)])
        assert result.stdout == f"Bearer {token.replace(KEY, '*' * len(KEY))} 300000\n" * 4, result.stderr
        assert seen == [f"Bearer {token}"] * 4


def test_the_command_line_and_a_resumed_run(provider, project, monkeypatch):
    server = provider()
    monkeypatch.setenv("KEY", KEY)
    run = [sys.executable, "-m", "agentboundary", "sandbox", "run", "-q"]
    url = f"http://127.0.0.1:{server.port}/v1"
    rest = ["--env=KEY", f"--credential=KEY={url}", "sh", "-c", f"echo $KEY; curl -s {BEARER} {url}"]
    first = subprocess.check_output([*run, "--keep", *rest], cwd=project, input="", text=True)
    [pending] = Path(os.environ["XDG_STATE_HOME"]).glob("*/sandboxes/sb_*")
    assert subprocess.check_output([*run, "--resume", pending.name, *rest], input="", text=True) == first
    assert (KEY in first, server.values("Authorization")) == (False, [f"Bearer {KEY}"] * 2)


@pytest.mark.parametrize(
    ("value", "host", "cause"),
    [
        ("", "a.test", "not set"),
        (f"{KEY}\r\nX: y", "a.test", "no HTTP header"),
        (KEY, [], "names no host"),
        (KEY, "http://a.test", "unencrypted"),
        *((KEY, host, "not HOST") for host in ("*.a.test", "ftp://a.test", f"https://{KEY}@a.test", "")),
    ],
)
def test_a_mistake_is_named_without_the_secret(open_sandbox, value, host, cause):
    with pytest.raises(InvalidConfigurationError, match=cause) as raised:
        open_sandbox(credentials={"KEY": host}, env={"KEY": value})
    assert KEY not in str(raised.value)


@settings(derandomize=True, max_examples=50)
@given(st.binary(max_size=40), st.lists(st.integers(0, 150), max_size=6))
def test_a_reply_keeps_its_length_and_holds_no_part_of_the_credential_however_it_is_cut(filler, cuts):
    credential = make_credential("KEY", KEY, ["a.test"])
    swap, body = Swap(credential.recipients[0], [credential]), (filler + KEY.encode()) * 2
    edges = [0, *sorted(cuts), None]
    pieces = [body[edges[at] : edges[at + 1]] for at in range(len(edges) - 1)]
    passed = b"".join([*map(swap.blanked_in_stream, pieces), swap.end_of_body()])
    assert passed == (filler + b"*" * len(KEY)) * 2


@pytest.mark.parametrize(
    "encode",
    [
        base64.b64encode,
        base64.urlsafe_b64encode,
        lambda data: data.hex().encode(),
        lambda data: data.hex().upper().encode(),
        lambda data: quote(data).encode(),
        lambda data: quote(data, safe="").encode(),
        lambda data: json.dumps(data.decode()).encode(),
        lambda data: json.dumps(data.decode()).replace("/", "\\/").encode(),
    ],
)
def test_an_encoded_credential_or_login_is_blanked_too(encode):
    key = 'made/up+~~~???"5e1f0c9b7a='
    credential = make_credential("KEY", key, ["a.test"])
    swap = Swap(credential.recipients[0], [credential])
    login = swap.header(b"Authorization", basic("me", credential.stand_in).encode()).split()[1]
    for secret in (key.encode(), login):
        for before in (b"", b"a", b"ab"):
            body = encode(before + secret + b" and more")
            passed = b"".join([*(swap.blanked_in_stream(bytes([byte])) for byte in body), swap.end_of_body()])
            assert (len(passed), b"*" * len(key) in passed) == (len(body), True)
            assert passed.endswith(body[-8:])


@settings(derandomize=True, max_examples=50)
@given(st.text(max_size=20), st.integers(0, 60), st.integers(1, 40))
def test_a_websocket_brings_no_credential_back_however_it_is_cut(filler, cut, step):
    credential, text, stars = make_credential("KEY", KEY, ["a.test"]), filler + KEY, "*" * len(KEY)
    server, client = Connection(SERVER), Connection(CLIENT)
    events = [TextMessage(text[:cut], message_finished=False), Ping(KEY.encode()), TextMessage(text[cut:])]
    sent = b"".join(map(server.send, [*events, BytesMessage(KEY.encode()), CloseConnection(1008, KEY)]))
    messages = BlankedMessages(Swap(credential.recipients[0], [credential]))
    client.receive_data(
        b"".join(messages.frames_for(sent[at : at + step]) for at in range(0, len(sent), step))
    )
    got = list(client.events())
    assert "".join(each.data for each in got if isinstance(each, TextMessage)) == filler + stars
    assert b"".join(each.data for each in got if isinstance(each, BytesMessage)) == stars.encode()
    assert sum(getattr(each, "message_finished", 0) for each in got) == 2
    assert (Ping(stars.encode()) in got, got[-1]) == (True, CloseConnection(1008, stars))


def test_what_waits_for_the_next_piece_says_nothing_of_the_credential():
    credential = make_credential("KEY", KEY, ["a.test"])
    for piece, passed in [(b"a sk-ant", b"a "), (b"a sk-axe", b"a "), (b"data: sk\n\n", b"data: sk\n\n")]:
        assert Swap(credential.recipients[0], [credential]).blanked_in_stream(piece) == passed
