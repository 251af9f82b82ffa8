"""What survives SIGTERM, kill -9, a move of the data folder, and a new release."""

import json
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from agentboundary import verify
from agentboundary.sandbox import errors
from agentboundary.tlog.signing import SigningKey
from tests.server.support import PORTS, Server, codebase_with, outcomes, started, wait_until

pytestmark = pytest.mark.usefixtures("sandboxes_can_run")

SAMPLE = Path(__file__).with_name("format-1")
SAMPLE_KEY = SigningKey(bytes(32))


def gone(processes):
    def is_over(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_over, processes))


def test_kill_9_loses_nothing():
    with Server() as server:
        client = server.client()
        codebase_id = codebase_with(client, {"a": "one"})
        busy, stopped = started(client, codebase_id, labels={"a": "b"}), started(client, codebase_id)
        client.exec(stopped, "echo kept > b")
        client.stop_sandbox(stopped)
        before = client.list_sandboxes(), client.list_codebases()
        session = client.session(busy)
        stream = client.exec_stream(busy, "echo two > a; echo up; sleep 600")
        assert next(stream) == b"up\n"
        children = psutil.Process(server.process.pid).children(recursive=True)
        server.kill()
        with pytest.raises(errors.ConnectionError):
            next(stream)
        wait_until(lambda: gone(children))

        client = server.start().client()
        assert (client.list_sandboxes(), client.list_codebases()) == before
        assert outcomes(client, busy) == ["interrupted"]
        assert client.exec(busy, "cat a").stdout == "two\n"
        with pytest.raises(errors.SessionNotFoundError):
            client.get_session(session.id)
        for sandbox_id, path in ((busy, "a"), (stopped, "b")):
            assert [change.path for change in client.commit(sandbox_id)] == [path]
            assert verify(server.data / "ledgers" / sandbox_id, keys=[server.key]).verdict == "verified"


def test_kill_9_in_a_commit_leaves_all_of_it_or_none():
    with Server("--auto-commit") as server:
        client = server.client()
        codebase_id = codebase_with(client, {})
        sandbox_id = started(client, codebase_id)
        stream = client.exec_stream(sandbox_id, "for n in $(seq 400); do echo $n > $n; done")
        folder = server.data / "codebases" / codebase_id
        while not any(folder.iterdir()):
            assert stream.exit_code is None
        server.kill()
        client = server.start().client()
        assert len(client.list_files(codebase_id)) == 400 and client.diff(sandbox_id) == []
        assert (
            sum(receipt["execution"]["status"] == "success" for receipt in client.receipts(sandbox_id)) == 401
        )


def test_sigterm_lets_commands_end_and_then_exits():
    with Server(*PORTS) as server, server.client() as client:
        codebase_id = codebase_with(client, {})
        sandbox_id = started(client, codebase_id)
        client.session(sandbox_id)
        stream = client.exec_stream(sandbox_id, "until test -e go; do sleep 0.1; done; echo done")
        children = psutil.Process(server.process.pid).children(recursive=True)
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: server.http().get("/healthz").status_code == 503)
        with pytest.raises(errors.ConnectionError):
            while True:
                client.exec(sandbox_id, "true")
        client.upload_file(codebase_id, "go", "")
        assert (list(stream), stream.exit_code) == ([b"done\n"], 0)
        assert server.process.wait(60) == 0
        assert not server.socket.exists() and wait_until(lambda: gone(children))
        assert server.start().client().exec(sandbox_id, "ls").stdout == "go\n"


@pytest.mark.parametrize(("config", "signals"), [("limits: {drain_seconds: 0.2}", 1), (None, 2)])
def test_a_command_that_outlasts_the_drain_is_killed_and_recorded(config, signals):
    with Server(*PORTS, config=config) as server, server.client() as client:
        sandbox_id = started(client, codebase_with(client, {}))
        stream = client.exec_stream(sandbox_id, "sleep 600")
        server.process.send_signal(signal.SIGTERM)
        if signals == 2:
            wait_until(lambda: server.http().get("/healthz").status_code == 503)
            server.process.send_signal(signal.SIGINT)
        assert (list(stream), stream.exit_code, server.process.wait(25)) == ([], 137, 0)
        assert outcomes(server.start().client(), sandbox_id) == ["cancelled"]


def server_on_the_sample():
    server = Server()
    shutil.copytree(SAMPLE, server.data, symlinks=True)
    for file in server.data.rglob("a.txt"):
        file.chmod(0o644)  # a checkout's modes follow the umask
    (server.folder / "config/agentboundary").mkdir(parents=True)
    (server.folder / "config/agentboundary/signing-key").write_bytes(SAMPLE_KEY.encode())
    return server


def test_format_1_opens_whole_in_another_place():
    with server_on_the_sample() as server, server.client() as client:
        (codebase,), (sandbox,) = client.list_codebases(), client.list_sandboxes()
        assert (codebase.name, codebase.owner_id, codebase.file_count) == ("sample", "team-a", 2)
        assert (sandbox.status, sandbox.labels) == ("running", {"kind": "sample"})
        assert client.exec(sandbox.id, "ls -A; cat a.txt").stdout == "a.txt\none\ntwo\n"
        assert [(change.path, change.kind) for change in client.commit(sandbox.id)] == [("a.txt", "modified")]
        assert (server.data / "codebases" / codebase.id / "a.txt").read_text() == "one\ntwo\n"
        ledgers = list((server.data / "ledgers").iterdir())
        assert sorted(len(outcomes(client, ledger.name)) for ledger in ledgers) == [1, 2]
        assert {verify(ledger, keys=[str(SAMPLE_KEY.verifier)]).verdict for ledger in ledgers} == {"verified"}


def test_one_damaged_sandbox_does_not_keep_the_server_down():
    server = server_on_the_sample()
    (settings,) = server.data.glob("sandboxes/*/pending.json")
    settings.write_text(json.dumps({"format": 1}))
    with server, server.client() as client:
        assert settings.parent.name in server.log
        with pytest.raises(errors.SandboxError, match="cannot be read"):
            client.exec(settings.parent.name, "true")
        client.destroy_sandbox(settings.parent.name)
        assert client.list_sandboxes() == [] and not settings.parent.exists()


def newer(database):
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA user_version = 2")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (newer, "not 2; upgrade"),
        (Path.unlink, "is missing"),
        (lambda path: path.write_text("x" * 999), "not a database"),
    ],
)
def test_metadata_that_cannot_be_read_is_left_alone(cli, tmp_path, damage, cause):
    shutil.copytree(SAMPLE, tmp_path / "data")
    damage(tmp_path / "data/metadata.db")
    done = cli("serve", "--data", tmp_path / "data", "--grpc", "0")
    assert done.returncode == 2 and "metadata.db" in done.stderr and cause in done.stderr
    assert len(list(tmp_path.glob("data/sandboxes/*/files/a.txt"))) == 1
