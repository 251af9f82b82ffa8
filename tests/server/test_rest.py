"""What REST adds to the service: routes, JSON, raw files, streams and its own description."""

import base64
import json
import socket

import grpc
import httpx
import jsonschema
import pytest

from agentboundary import verify
from agentboundary.remote.methods import METHODS
from agentboundary.server.routes import ROUTES
from tests.server.support import TOKENS, outcomes, wait_until


@pytest.fixture
def http(server):
    with server.http() as connected:
        yield connected


@pytest.fixture
def codebase(http):
    return "/v1/codebases/" + http.post("/v1/codebases", json={"name": "project"}).json()["id"]


@pytest.fixture
def sandbox(http, codebase):
    body = {"codebaseId": codebase.rpartition("/")[2], "preset": "development"}
    path = "/v1/sandboxes/" + http.post("/v1/sandboxes", json=body).json()["id"]
    http.post(f"{path}/start").raise_for_status()
    return path


def test_every_route_answers_as_the_openapi_document_says(server, http, tmp_path):
    document = server.http(None).get("/openapi.json").json()
    ids, used = {"path": "d/new é", "file_path": "d/a b"}, set()

    def call(name, body=None, **options):
        (route,) = [route for route in ROUTES if route.call == name]
        template = route.path.replace(":path", "")
        response = http.request(route.verb, template.format(**ids), json=body, **options)
        assert response.status_code == 200, response.text
        assert response.headers["cache-control"] == "no-store"
        used.add(name)
        operation = document["paths"][template][route.verb.lower()]
        assert [p["name"] for p in operation["parameters"] if p.get("required")] == route.path_fields
        content = operation["responses"]["200"]["content"]
        schema = content[response.headers["content-type"].partition(";")[0]].get("schema")
        if not schema:
            return response.content
        values = [json.loads(line) for line in response.content.splitlines()]
        for value in values:
            jsonschema.validate(value, schema | {"components": document["components"]})
            assert (
                value.keys()
                == document["components"]["schemas"][route.method.reply.__name__]["properties"].keys()
            )
        return values if route.method.gives_stream else values[0]

    ids["codebase_id"] = call("CreateCodebase", {"name": "project"})["id"]
    large = bytes(range(256)) * 20_000
    assert call("UploadFiles", content=iter([large[:7], large[7:]]))["size"] == str(len(large))
    assert call("DownloadFile") == large
    assert [file["path"] for file in call("ListFiles", params={"recursive": "true"})["files"]] == [
        "d",
        "d/a b",
    ]
    assert call("GetCodebase") in call("ListCodebases", params={"pageSize": 1000})["codebases"]
    wish = {
        "codebase_id": ids["codebase_id"],
        "preset": "development",
        "expires_in": "600s",
        "labels": {"a": "b"},
    }
    ids["sandbox_id"] = call("CreateSandbox", wish)["id"]
    assert call("StartSandbox") == call("GetSandbox")
    assert len(call("ListSandboxes", params={"codebase_id": ids["codebase_id"]})["sandboxes"]) == 1
    assert call("Exec", {"command": "cat; echo > dropped; echo > a.key", "stdin": "é"})["stdout"] == "é"
    _, output, end = call("ExecStream", {"argv": ["sh", "-c", "echo a; exit 2"]})
    assert (base64.b64decode(output["data"]), end["result"]["exitCode"]) == (b"a\n", 2)
    ids["session_id"] = call("CreateSession", {"env": {"A": "1"}})["id"]
    assert call("ListSessions")["sessions"] == [call("GetSession")]
    assert call("SessionExec", {"command": "echo $A"})["stdout"] == "1\n"
    assert call("SessionExecStream", {"command": "false"})[-1]["result"]["exitCode"] == 1
    call("DestroySession")
    call("WriteSandboxFile", content=b"text\n")
    assert call("ReadSandboxFile") == b"text\n" and b"+text" in call("Patch")
    assert call("ListSandboxFiles", params={"path": "d"})["paths"] == ["d/a b", "d/new é"]
    assert call("Explain")["permission"] == "PERMISSION_WRITE"
    assert call("ListDenials")["denials"][0]["resource"] == "a.key"
    assert call("Diff", params={"paths": "dropped"}) == call("Discard", {"paths": ["dropped"]})
    call("StopSandbox")
    assert [change["path"] for change in call("Commit")["changes"]] == ["d/new é"]
    call("DestroySandbox")
    call("DeleteCodebase")
    (tmp_path / "ledger.zip").write_bytes(call("ExportLedger", params={"withArguments": "true"}))
    report = verify(tmp_path / "ledger.zip", keys=[call("GetCheckpoint")["verifierKey"]])
    assert (report.verdict, report.receipts) == ("verified", len(call("ListReceipts")["receipts"]))
    assert used == METHODS.keys() - {"UploadTree", "DownloadTree"}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "not JSON"),
        (b"[]", "JSON object"),
        (b"\xff", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b'{"command": "a", "command": "b"}', "not JSON"),
        (b"", "command is required"),
        (b'{"comand": "ls"}', "comand"),
        (b'{"command": 1}', "command"),
        (b'{"command": "a\\u0000"}', "NUL"),
        (b'{"command": "ls", "timeout": 5}', "timeout"),
        (b'{"command": "ls", "timeout": "-5s"}', "negative"),
        (b'{"command": "ls", "env": {"a b": ""}}', "variable"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_body_is_explained(http, sandbox, body, cause):
    response = http.post(f"{sandbox}/exec", content=body)
    assert (response.status_code, response.json()["code"]) == (400, 3)
    assert cause in response.json()["message"]


@pytest.mark.parametrize(
    "wish",
    [
        {"permissions": [{"pattern": "a", "permission": 9}]},
        {"permissions": [{"pattern": "a", "priorty": 9}]},
        {"permissions": [{"pattern": "a"}], "preset": "read-only"},
        {"permissions": [{"pattern": "a", "unless": "b"}]},
        {"preset": "unknown"},
        {"runtime": 7},
        {"resources": {"memory_bytes": -1}},
        {"resources": {"timeout_seconds": "NaN"}},
        {"scratch": ["../a"]},
        {"agent": {"colour": "red"}},
    ],
    ids=str,
)
def test_a_bad_wish_is_refused(http, codebase, wish):
    response = http.post("/v1/sandboxes", json=wish | {"codebase_id": codebase.rpartition("/")[2]})
    assert (response.status_code, response.json()["code"]) == (400, 3), response.text


def test_a_body_as_an_editor_saves_it(http, sandbox):
    assert (
        http.post(f"{sandbox}/exec", content=b'\xef\xbb\xbf{"command":\r\n"echo a"}\r\n').json()["stdout"]
        == "a\n"
    )


def test_errors_have_their_statuses(http, codebase, sandbox):
    late = http.post(f"{sandbox}/exec", json={"command": "echo early; sleep 60", "timeout": "2s"})
    assert (late.status_code, late.json()["details"][0]["stdout"]) == (504, "early\n")
    http.put(f"{sandbox}/files/a", content=b"one")
    http.put(f"{codebase}/files/a", content=b"two")
    conflict = http.post(f"{sandbox}/commit")
    assert (conflict.status_code, conflict.json()["details"][0]["paths"]) == (409, ["a"])
    assert http.put(f"{sandbox}/files/id.key", content=b"").status_code == 403
    assert http.get(f"{codebase}/files/missing").status_code == http.get("/v1/other").status_code == 404
    assert http.put(f"{codebase}/files/%2E%2E/a", content=b"").status_code == 400
    assert http.delete(codebase).status_code == 400
    assert http.patch(codebase).status_code == 405
    assert http.post(f"{sandbox}/exec", content=b" " * 33 * 2**20).status_code == 429


@pytest.mark.parametrize("route", ["exec", "exec/stream"])
def test_hanging_up_kills_the_command(http, client, sandbox, route):
    with pytest.raises(httpx.ReadTimeout):
        http.post(f"{sandbox}/{route}", json={"command": "sleep 600"}, timeout=1)
    assert wait_until(lambda: outcomes(client, sandbox.rpartition("/")[2])) == ["cancelled"]


def test_a_broken_upload_leaves_the_old_file(server, http, codebase):
    http.put(f"{codebase}/files/a", content=b"old")
    head = f"PUT {codebase}/files/a HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {TOKENS['team-a']}\r\n"
    with socket.create_connection((http.base_url.host, http.base_url.port)) as connection:
        connection.sendall(f"{head}transfer-encoding: chunked\r\n\r\n3\r\nnew\r\n".encode())
        wait_until(lambda: any((server.data / "incoming").iterdir()))
    wait_until(lambda: not any((server.data / "incoming").iterdir()))
    assert http.get(f"{codebase}/files/a").content == b"old"


def test_health_needs_no_token(server):
    assert server.http(None).get("/healthz").json() == {"status": "SERVING"}
    with grpc.insecure_channel(server.grpc, [("grpc.enable_http_proxy", 0)]) as channel:
        assert channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == b"\x08\x01"
