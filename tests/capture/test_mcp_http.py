"""The proxy in front of a scripted HTTP server, which shows exactly what got through."""

import gzip
import json
import pty
import queue
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentboundary.capture.mcp.http.headers import mirrored, mismatch
from tests.capture.evidence import receipts, story, waiting, write_policies
from tests.capture.listening import PROXY, listening
from tests.capture.wire import MODERN, call, line, notification, request, result
from tests.runtime.approvers import approve_waiting
from tests.sandbox.network.conftest import certificate, company  # noqa: F401
from tests.server.recorder.support import CLIENTS, Recorder
from tests.server.support import wait_until

STREAM = {"Content-Type": "text/event-stream"}
SECRET = "Bearer swordfish-of-the-client"
REGION = {"properties": {"where": {"properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}}}


def event(message, number=None):
    return (f"id: {number}\r\n" if number else "").encode() + b"data: " + line(message) + b"\r\n"


class Scripted(BaseHTTPRequestHandler):
    """Gives the next answer of the script, whose parts are bytes or events to wait for. By default, a result."""

    def answer(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or b"{}")
        self.server.seen.append((self.command, body, self.headers))
        listing = {"tools": [{"name": "read", "inputSchema": REGION}]}
        default = [result(one.get("id"), **listing) for one in (body if isinstance(body, list) else [body])]
        try:
            status, headers, *parts = self.server.script.get_nowait()
        except queue.Empty:
            status, headers, parts = 200, {}, [line(default if isinstance(body, list) else default[0])]
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            for part in parts:
                self.wfile.write(part) if isinstance(part, bytes) else part.wait(60)

    do_POST = do_GET = do_DELETE = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.seen, server.script = [], queue.SimpleQueue()
        server.url = f"http://127.0.0.1:{server.server_port}/mcp?key=swordfish"
        server.will = lambda *answer: server.script.put(answer)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def options(tmp_path, server):
    policies = write_policies(tmp_path, ("deny", "mcp.drop"), ("require-approval", "mcp.pay"), ("allow", "*"))
    yield ["--policies", policies, "--ledger", tmp_path / "ledger", "--url", server.url]
    for file in filter(lambda path: path.is_file(), tmp_path.glob("ledger/**/*")):
        assert b"swordfish" not in file.read_bytes()


@pytest.fixture
def client(options):
    with (
        listening(*options, "--allow-origin", "https://app.example", "--allow-host", "proxy.example") as url,
        httpx2.Client(trust_env=False, timeout=60, headers={"Authorization": SECRET}) as client,
    ):
        client.ask = lambda message, **headers: client.post(url, json=message, headers=headers)
        client.events = lambda message, **headers: client.stream("POST", url, json=message, headers=headers)
        client.url = url
        yield client


def messages_in(response):
    return (event.json() for event in httpx2.EventSource(response) if event.data)


def outcomes(folder):
    return [row[2:] for row in story(folder / "ledger")]


def test_no_request_gets_round_the_gate(client, server):
    drop, read = call(1, "drop"), call(1, "read", {"where": {"region": "eu"}, "note": "us"}, **MODERN)
    as_json = {"Content-Type": "application/json"}
    refused = [
        (403, read, {"Origin": "https://other.example"}),
        (403, read, {"Origin": "null"}),
        (403, read, {"Host": "other.example"}),
        (403, read, {"Host": "localhost@other.example"}),
        (404, read, {"Mcp-Session-Id": "never-issued"}),
        (415, read, {"Content-Type": "text/plain"}),
        (415, gzip.compress(line(drop)), {"Content-Encoding": "gzip"}),
        (400, gzip.compress(line(drop)), {}),
        (400, line(read) + line(drop), {}),
        (400, b"", {}),
        (400, read, {"Mcp-Name": "drop"}),
        (400, read, {"Mcp-Name": "=?base64?ZHJvcA==?="}),
        (400, read, {"Mcp_Name": "drop"}),
        (400, read, {"Mcp-Protocol-Version": "2025-03-26"}),
        (400, request(1, "ping"), {"Mcp-Method": "tools/call", "Mcp-Name": "drop"}),
        (400, [read, call(2, "other")], {"Mcp-Name": "read"}),
        (200, drop, {}),
        (200, [drop], {}),
    ]
    for status, body, headers in refused:
        body = body if isinstance(body, bytes) else line(body)
        assert client.post(client.url, content=body, headers=as_json | headers).status_code == status, headers
    twice = [("Mcp-Name", "read"), ("Mcp-Name", "drop")]
    assert client.post(client.url, json=read, headers=twice).status_code == 400
    assert client.request("GET", client.url, json=drop).status_code == 400
    assert client.put(client.url, json=drop).status_code == 405
    assert server.seen == []

    assert client.ask(read, **{"Mcp-Param-Region": "us"}).json()["error"]["code"] == -32020
    assert {body["method"] for _, body, _ in server.seen} == {"tools/list"}
    allowed = {"Mcp-Param-Region": "eu", "Origin": "https://app.example", "Host": "proxy.example:1"}
    allowed["Content-Type"] = "application/json; charset=utf-7"
    assert client.post(
        f"{client.url}?name=drop", content=json.dumps(read, indent=1), headers=allowed
    ).is_success
    _, body, headers = server.seen[-1]
    assert (body, headers["Authorization"], headers["Mcp-Param-Region"]) == (read, SECRET, "eu")
    assert (headers["Content-Type"], headers["Host"]) == (
        "application/json",
        f"127.0.0.1:{server.server_port}",
    )


def test_batches_and_waits(client, server, tmp_path):
    with client.events([call(1, "drop"), call(2, "pay"), call(3, "read"), call(3, "again")]) as response:
        answers = messages_in(response)
        assert [one["id"] for one in next(answers)] == [1, None]
        assert [one["id"] for one in next(answers)] == [3]
        assert [body for _, body, _ in server.seen] == [[call(3, "read")]]
        approve_waiting(*waiting(), "user:lead")
        assert [[one["id"] for one in batch] for batch in answers] == [[2]]

    with client.events(call(1, "pay", **MODERN)):
        waiting()
    waiting(0)
    with client.events(call(1, "pay")) as response:
        waiting()
        client.ask(notification("cancelled", requestId=1), Authorization="Bearer another")
        waiting()
        client.ask(notification("cancelled", requestId=1))
        assert list(messages_in(response)) == []
    wait_until(lambda: len(receipts(tmp_path / "ledger")) == 6)
    assert outcomes(tmp_path)[-3:] == [("success", None), ("blocked", "cancelled"), ("blocked", "cancelled")]
    assert [body["method"] for _, body, _ in server.seen[2:]] == ["notifications/cancelled"] * 2


def test_each_way_of_answering(client, server, tmp_path):
    server.will(200, {"Content-Encoding": "gzip", "Set-Cookie": "a=b"}, gzip.compress(line(result(1))))
    assert client.ask(call(1, "read")).json() == result(1)
    client.cookies.clear()
    server.will(401, {"WWW-Authenticate": "Bearer"})
    assert client.ask(call(1, "read")).headers["WWW-Authenticate"] == "Bearer"
    assert "Cookie" not in server.seen[-1][2]
    server.will(307, {"Location": server.url})
    redirected = client.ask(call(1, "read"))
    assert (redirected.status_code, "Location" in redirected.headers, len(server.seen)) == (502, False, 3)
    server.will(500, {}, b"oops")
    assert client.ask(call(1, "read")).text == "oops"
    server.will(200, STREAM, b"data: {")
    assert [one["error"]["code"] for one in messages_in(client.ask(call(1, "read")))] == [1502]

    go_on, end = threading.Event(), threading.Event()
    server.will(200, STREAM, event(notification("progress")), go_on, event(result(1, isError=True)), end)
    with client.events(call(1, "read", **MODERN)) as response:
        answers = messages_in(response)
        assert next(answers) == notification("progress")
        assert client.ask(call(1, "read", **MODERN)).is_success  # another client, with the same id
        go_on.set()
        assert next(answers)["result"] == {"isError": True}
        assert len(receipts(tmp_path / "ledger")) == 7
    end.set()
    server.shutdown()
    server.server_close()
    assert client.ask(call(1, "read")).json()["error"]["code"] == 1502
    assert [error for _, error in outcomes(tmp_path)] == [
        *(None, "http-error:401", "http-error:307", "outcome-unknown", "outcome-unknown"),
        *(None, "tool-error", "unreachable"),
    ]


def test_sessions_and_resumed_streams(client, server, tmp_path):
    session = {"Mcp-Session-Id": "swordfish"}
    server.will(200, session, line(result(0)))
    client.ask(request(0, "initialize"))
    for headers in (session, {}):
        server.will(200, STREAM, event(notification("progress"), "e1"))
        assert "id: e1" in client.ask(call(1, "read"), **headers).text
        if headers:
            assert client.ask(request(1, "ping"), **session).status_code == 400
        server.will(200, STREAM, event(result(1), "e2"))
        resumed = client.get(client.url, headers=headers | {"Last-Event-ID": "e1"})
        assert (list(messages_in(resumed)), outcomes(tmp_path)[-1]) == ([result(1)], ("success", None))

    go_on = threading.Event()
    server.will(200, STREAM, go_on, event(result(2, isError=True)))
    with client.events(call(2, "read"), **session):
        pass  # a disconnection is no cancellation here
    client.ask(request(9, "ping"), **session)
    go_on.set()
    wait_until(lambda: len(receipts(tmp_path / "ledger")) == 4)

    server.will(200, STREAM, event(notification("progress"), "e3"))
    client.ask(call(3, "read"), **session)
    client.delete(client.url, headers=session)
    assert outcomes(tmp_path)[-2:] == [("failure", "tool-error"), ("failure", "outcome-unknown")]
    assert client.ask(request(4, "ping"), **session).status_code == 404


def converse(cli, options, *sent):
    done = cli("mcp", *options, input=b"".join(map(line, sent)).decode())
    assert "swordfish" not in done.stderr
    return done.returncode, [json.loads(text) for text in done.stdout.splitlines()]


def test_a_stdio_client_gets_the_headers_made_for_it(cli, options, server, monkeypatch):
    monkeypatch.setenv("KEY", SECRET)
    read = call(1, "read", {"where": {"region": "a\r\nb"}}, **MODERN)
    status, [answer] = converse(cli, [*options, "--header", "Authorization: ${KEY}"], read)
    assert (status, answer["id"]) == (0, 1)
    assert [headers["Authorization"] for _, _, headers in server.seen] == [SECRET] * 2
    made = [
        server.seen[1][2][f"Mcp-{name}"] for name in ("Protocol-Version", "Method", "Name", "Param-Region")
    ]
    assert made == ["2026-07-28", "tools/call", "read", "=?base64?YQ0KYg==?="]


def test_a_stdio_clients_session_ends_with_it_or_with_the_server(cli, options, server, tmp_path):
    opening = (
        200,
        {"Mcp-Session-Id": "s"},
        json.dumps(result(0, protocolVersion="2025-06-18"), indent=1).encode(),
    )
    server.will(*opening)
    server.will(400, {}, line({"jsonrpc": "2.0", "id": None, "error": {"code": -32022, "message": "no"}}))
    status, [_, error] = converse(cli, options, request(0, "initialize"), call(1, "read"))
    assert (status, error["id"], error["error"]["code"]) == (0, 1, -32022)
    method, _, headers = server.seen[-1]
    assert (method, headers["Mcp-Session-Id"], headers["Mcp-Protocol-Version"]) == (
        "DELETE",
        "s",
        "2025-06-18",
    )

    server.will(*opening)
    server.will(404, {})
    with subprocess.Popen([*PROXY, *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as proxy:
        proxy.stdin.write(line(request(0, "initialize")) + line(call(1, "read")))
        proxy.stdin.flush()
        assert (b"HTTP status 404" in proxy.stdout.read(), proxy.wait()) == (True, 2)
    assert outcomes(tmp_path) == [("failure", "http-error:400"), ("failure", "http-error:404")]


def test_behind_a_companys_proxy(cli, options, server, company, certificate, monkeypatch, tmp_path):  # noqa: F811
    server.socket = certificate[1].wrap_socket(server.socket, server_side=True)
    target = f"files.test:{server.server_port}"
    options = [*options[:-1], f"https://{target}/mcp"]
    for name in ("https_proxy", "all_proxy", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
    monkeypatch.setenv("ALL_PROXY", company.url.replace("http", "socks5"))  # many set both
    status, [answer] = converse(cli, options, call(1, "read"))
    assert (status, "result" in answer, company.seen) == (0, True, [f"CONNECT {target}"])
    assert "Proxy-Authorization" not in server.seen[0][2]

    monkeypatch.setenv("HTTPS_PROXY", company.url.replace("me:", "other:"))
    _, [answer] = converse(cli, options, call(1, "read"))
    assert "your proxy refused the connection (407" in answer["error"]["message"]
    assert outcomes(tmp_path) == [("success", None), ("failure", "unreachable")]

    monkeypatch.setenv("HTTPS_PROXY", company.url.replace("me:", "me:swordfish/"))
    assert converse(cli, options, call(1, "read")) == (2, [])


def test_a_wait_is_announced_on_the_terminal_and_its_stream_is_kept_alive(options):
    program = (
        "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0); "
        "from agentboundary.capture.mcp.http import reply; reply._KEEP_ALIVE_SECONDS = 0.05; "
        "import runpy; runpy.run_module('agentboundary', run_name='__main__')"
    )
    screen, terminal = pty.openpty()
    with (
        open(screen, "rb") as shown,
        open(terminal, "rb"),
        listening(
            *options, command=[PROXY[0], "-c", program, "mcp"], stdin=terminal, start_new_session=True
        ) as url,
        httpx2.stream("POST", url, json=call(1, "pay"), trust_env=False, timeout=60) as held,
    ):
        lines = held.iter_lines()
        assert [next(lines) for _ in range(4)] == [":", "", ":", ""]
        assert b"agentboundary approvals" in shown.readline()
        approve_waiting(*waiting(), "user:lead")
        assert [json.loads(text[5:])["id"] for text in lines if text.startswith("data:")] == [1]


def test_a_recorder_judges_for_both_kinds_of_client(cli, server, monkeypatch, tmp_path):
    policies = write_policies(tmp_path, ("require-approval", "mcp.pay"), ("allow", "mcp.read")).read_text()
    monkeypatch.setenv("AGENTBOUNDARY_TOKEN", CLIENTS["agent:other"])
    with Recorder(policies=policies) as recorder:
        options = ["--recorder", recorder.url, "--url", server.url]
        _, answers = converse(cli, options, call(1, "drop"), call(2, "read"))
        assert [one["result"].get("isError") for one in answers] == [True, None]
        pay = call(1, "pay", _meta={"progressToken": 1})
        with (
            listening(*options) as url,
            httpx2.stream("POST", url, json=pay, trust_env=False, timeout=60) as held,
        ):
            answers = messages_in(held)
            notice = next(answers)["params"]["message"]
            [pending] = wait_until(recorder.approvals().waiting)
            assert notice.endswith(f"approvals list --recorder {recorder.url}")
            recorder.approve(pending["id"])
            assert list(answers)[-1]["id"] == 1
        assert [one["execution"]["status"] for one in recorder.receipts()] == [
            "blocked",
            "success",
            "success",
        ]
    assert not any("Authorization" in headers for _, _, headers in server.seen)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either the server's command"),
        (["--url", "ftp://localhost"], "http:// or https://"),
        (["--listen", "0", "true"], "need --url"),
        (["--url", "URL", "--header", "swordfish"], "NAME: VALUE"),
        (["--url", "URL", "--header", "A: ${NOT_SET}"], "NOT_SET"),
        (["--url", "URL", "--header", "A: swordfish\nB: c"], "one line"),
        (["--url", "URL", "--header", "A: b", "--listen", "0"], "its own headers"),
    ],
)
def test_bad_usage(cli, server, arguments, message):
    done = cli("mcp", "--observe", *(server.url if one == "URL" else one for one in arguments), input="")
    assert (done.returncode, message in done.stderr, "swordfish" in done.stderr) == (2, True, False)


VALUES = st.text() | st.integers() | st.booleans() | st.just("=?base64?YQ==?=")


@given(st.text(), VALUES)
def test_a_header_that_we_make_says_its_value_and_no_other(name, value):
    paths, message = {"mcp-param-x": ("x",)}, call(1, name, {"x": value}, **MODERN)
    headers = httpx2.Headers(mirrored(message, paths))
    assert all(text.isascii() and text.isprintable() for text in headers.values())
    assert mismatch(headers, [message], paths) is None
    assert mismatch(headers, [call(1, name, {"x": f"{value} "}, **MODERN)], paths)
