"""Tokens, owners, TLS, and what the operator allows."""

import ssl
import stat
import subprocess

import grpc
import pytest

from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote.methods import METHODS
from agentboundary.sandbox import SandboxClient, errors
from agentboundary.server.routes import ROUTES
from tests.server.support import PORTS, TOKENS, Server, codebase_with, started

LIMITS = """
allow_mounts: [shared]
allow_hosts: ["*.allowed.invalid:443"]
limits:
  codebases_per_owner: 3
  sandboxes_per_owner: 2
  sessions_per_sandbox: 1
  commands_per_owner: 1
  files_per_codebase: 4
  file_size: 1K
  codebase_size: 2K
  lifetime_seconds: 3600
sandbox_limits: {timeout: 600, changes: 1M}
"""


def status_of(client, method, ids):
    """Of a call that names these things wherever it can."""
    head = method.request.DESCRIPTOR.fields_by_name
    values = {"command": "true", "path": "a", "file_path": "a", **ids}
    message = method.request(**{name: value for name, value in values.items() if name in head})
    if method.request is pb.UploadChunk:
        message = pb.UploadChunk(metadata={"codebase_id": ids["codebase_id"], "file_path": "a"})
    try:
        with client.connection.translating_errors():
            call = client.connection.begin(method.name, iter([message]) if method.takes_stream else message)
            list(call) if method.gives_stream else call.result()
    except errors.SandboxError as error:
        return error.grpc_code
    return grpc.StatusCode.OK


@pytest.fixture(scope="module")
def owned(server):
    with server.client("team-a") as client:
        codebase_id = codebase_with(client, {"a": "text"})
        sandbox_id = started(client, codebase_id)
        yield {
            "codebase_id": codebase_id,
            "sandbox_id": sandbox_id,
            "session_id": client.session(sandbox_id).id,
        }


@pytest.mark.parametrize("token", [None, "x" * 32, TOKENS["team-a"][:-1]])
def test_every_call_needs_a_token(server, owned, token):
    with SandboxClient(server.grpc, token=token) as client:
        assert {status_of(client, m, owned) for m in METHODS.values()} == {grpc.StatusCode.UNAUTHENTICATED}
    with server.http(None) as http:
        headers = {"authorization": f"Bearer {token}"} if token else {}
        for route in ROUTES:
            url = route.path.replace(":path", "").format(**owned, path="a", file_path="a")
            assert http.request(route.verb, url, headers=headers).status_code == 401


def test_owners_see_only_their_own(server, client, owned):
    with server.client("team-b") as other:
        general = {"CreateCodebase", "ListCodebases", "ListSandboxes"}
        statuses = {
            status_of(other, method, owned) for name, method in METHODS.items() if name not in general
        }
        assert statuses == {grpc.StatusCode.NOT_FOUND}
        assert other.list_codebases("team-a") == other.list_sandboxes(owned["codebase_id"]) == []
        assert {codebase.owner_id for codebase in other.list_codebases()} <= {"team-b"}
        assert owned["sandbox_id"] not in {sandbox.id for sandbox in other.list_sandboxes()}
        with pytest.raises(errors.SandboxError, match="team-b's"):
            other.create_codebase("name", "team-a")
    assert client.exec(owned["sandbox_id"], "cat a").stdout == "text"
    assert client.receipts(owned["sandbox_id"])[-1]["actor"]["id"] == "team-a"


def test_the_socket_and_the_data_are_private(server):
    assert stat.S_IMODE(server.socket.stat().st_mode) == 0o600
    assert stat.S_IMODE(server.data.stat().st_mode) == 0o700


def test_a_token_is_made_when_none_is_given(sandboxes_can_run):
    with Server("--grpc", "0", tokens=False) as server:
        token = (server.data / "token").read_text()
        assert (
            stat.S_IMODE((server.data / "token").stat().st_mode) == 0o600 and token.strip() not in server.log
        )
        assert SandboxClient(server.grpc, token=token).list_codebases() == []
        with pytest.raises(errors.SandboxError, match="needs a bearer token"):
            SandboxClient(server.grpc).list_codebases()


def test_without_a_token_web_pages_are_refused(sandboxes_can_run):
    with Server("--http", "0", "--no-token", tokens=False) as server, server.http(None) as http:
        assert http.get("/v1/codebases").status_code == 200
        for headers in ({"origin": "https://page.invalid"}, {"host": "page.invalid:8080"}):
            assert http.post("/v1/codebases", json={"name": "a"}, headers=headers).status_code == 403


def test_tls(sandboxes_can_run, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key], check=True)
    with Server(*PORTS, "--tls-cert", cert, "--tls-key", key) as server:
        with SandboxClient(server.grpc, secure=True, ca_file=cert, token=TOKENS["team-a"]) as client:
            client.create_codebase("name")
        with server.http(verify=ssl.create_default_context(cafile=cert)) as http:
            assert http.base_url.scheme == "https" and len(http.get("/v1/codebases").json()["codebases"]) == 1
        for secure in (False, True):  # in the clear, and without trust in the certificate
            with pytest.raises(errors.ConnectionError):
                SandboxClient(server.grpc, secure, token=TOKENS["team-a"]).list_codebases()


@pytest.fixture(scope="module")
def strict_server(sandboxes_can_run):
    server = Server(config=LIMITS)
    (server.folder / "shared").mkdir()
    (server.folder / "shared/a").write_text("shared")
    with server:
        yield server


@pytest.fixture
def strict(strict_server):
    with strict_server.client() as client:
        yield client
        for sandbox in client.list_sandboxes():
            client.destroy_sandbox(sandbox.id)
        for codebase in client.list_codebases():
            client.delete_codebase(codebase.id)


def test_a_client_gets_only_the_mounts_hosts_and_images_that_are_allowed(strict_server, strict):
    codebase_id, shared = codebase_with(strict, {}), strict_server.folder / "shared"
    for wish in (
        {"mounts": [strict_server.folder]},
        {"mounts": [f"{shared}/../tokens"]},
        {"allow_hosts": ["other.invalid:443"]},
        {"allow_hosts": ["a.allowed.invalid"]},
        {"allow_hosts": ["notallowed.invalid:443"]},
        {"allow_hosts": ["*:443"]},
        {"runtime": "docker"},
        {"runtime": "docker", "image": "some/image"},
    ):
        with pytest.raises(errors.SandboxError, match="does not allow"):
            strict.create_sandbox(codebase_id, **wish)
    with pytest.raises(errors.InvalidConfigurationError, match="needs the docker runtime"):
        strict.create_sandbox(codebase_id, image="some/image")
    sandbox_id = started(strict, codebase_id, mounts=[shared], allow_hosts=["a.allowed.invalid:443"])
    assert strict.exec(sandbox_id, f"cat {shared}/a {strict_server.folder}/tokens").stdout == "shared"


def test_a_wider_mount_still_hides_the_server_s_own_files(sandboxes_can_run):
    server = Server()
    server.options += ["--allow-mount", server.folder]
    with server, server.client() as client:
        codebase_with(client, {"theirs": "canary"})
        sandbox_id = started(client, codebase_with(client, {}), mounts=[server.folder])
        result = client.exec(
            sandbox_id, f"cd {server.folder} && ls; grep -rl -e canary -e team-a -e PRIVATE .; test -S socket"
        )
        assert result.stdout.split() == [
            "config",
            "data",
            "log",
            "state",
        ]  # not even the names of its tokens and socket
        assert result.exit_code == 1
        server.stop()
        server.options = []
        server.start()
        with pytest.raises(errors.SandboxError, match="--allow-mount"):
            server.client().exec(sandbox_id, "true")


def over(limit):
    return pytest.raises(errors.ResourceLimitExceededError, match=limit)


def test_limits_on_files(strict):
    codebase_id = codebase_with(strict, {"a": "x" * 1024, "b": "x" * 1000})
    with over("file_size"):
        strict.upload_file(codebase_id, "c", "x" * 1025)
    with over("codebase_size"):
        strict.upload_file(codebase_id, "c", "x" * 100)
    strict.upload_file(codebase_id, "a", "")
    strict.upload_file(codebase_id, "d/e", "")
    with over("files_per_codebase"):
        strict.upload_file(codebase_id, "c", "")
    sandbox_id = started(strict, codebase_id)
    strict.exec(sandbox_id, "head -c 2000 /dev/zero > a")
    with over("codebase_size"):
        strict.commit(sandbox_id)
    with over("file_size"):
        strict.connection.download("ReadSandboxFile", sandbox_id=sandbox_id, path="a")
    assert not strict.exec(sandbox_id, "head -c 2000000 /dev/zero > a").success


def test_limits_on_counts_and_times(strict):
    codebase_id, *_ = [codebase_with(strict, {}) for _ in range(3)]
    with over("codebases_per_owner"):
        strict.create_codebase("name")
    with over("timeout_seconds"):
        strict.create_sandbox(codebase_id, resources={"timeout_seconds": 601})
    with over("lifetime_seconds"):
        strict.create_sandbox(codebase_id, expires_in=3601)
    with over("labels"):
        strict.create_sandbox(codebase_id, labels={"a": "x" * 300_000})
    first, second = started(strict, codebase_id), started(strict, codebase_id)
    assert strict.get_sandbox(first).expires_at and strict.get_sandbox(first).resources.timeout_seconds == 600
    with over("sandboxes_per_owner"):
        strict.create_sandbox(codebase_id)
    with strict.session(first), over("sessions_per_sandbox"):
        strict.session(first)
    with strict.exec_stream(first, "sleep 600"), over("commands_per_owner"):
        strict.exec(second, "true")
