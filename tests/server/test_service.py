"""Codebases, commits, paging, expiry and evidence, through the client."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from agentboundary import Sandbox, verify
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.sandbox import CommandTimeoutError, errors
from tests.server.support import codebase_with, outcomes, started, wait_until


def test_changes_reach_the_codebase_only_on_commit_and_conflicts_are_caught(client):
    codebase_id = codebase_with(client, {"a": "base"})
    first, second = started(client, codebase_id), started(client, codebase_id)
    client.exec(first, "printf first > a")
    client.exec(second, "printf second > a; mkdir d; printf new > d/b")
    assert client.download_file(codebase_id, "a") == b"base"
    client.commit(first)
    with pytest.raises(errors.CommitConflictError) as raised:
        client.commit(second)
    assert (raised.value.paths, raised.value.grpc_code) == (["a"], grpc.StatusCode.ABORTED)
    assert [file.path for file in client.list_files(codebase_id)] == ["a"]
    client.commit(second, force=True)
    assert client.exec(first, "cat a d/b").stdout == "secondnew"
    codebase = client.get_codebase(codebase_id)
    assert (codebase.size, codebase.file_count) == (9, 2) and codebase.updated_at > codebase.created_at


def test_an_upload_conflicts_with_a_pending_change(client):
    codebase_id = codebase_with(client, {"a": "base"})
    sandbox_id = started(client, codebase_id)
    client.exec(sandbox_id, "echo pending > a")
    client.upload_file(codebase_id, "a", "uploaded")
    with pytest.raises(errors.CommitConflictError):
        client.commit(sandbox_id)


def test_an_upload_between_a_read_and_a_write_conflicts_across_a_restart(client):
    codebase_id = codebase_with(client, {"a": "base"})
    sandbox_id = started(client, codebase_id)
    client.exec(sandbox_id, "cat a")
    client.stop_sandbox(sandbox_id)
    client.upload_file(codebase_id, "a", "uploaded")
    client.start_sandbox(sandbox_id)
    client.exec(sandbox_id, "cat a; printf 'base and more' > a")
    with pytest.raises(errors.CommitConflictError):
        client.commit(sandbox_id)


def test_of_racing_commits_one_wins(client):
    codebase_id = codebase_with(client, {"a": "base"})
    sandboxes = [started(client, codebase_id) for _ in range(6)]
    for sandbox_id in sandboxes:
        client.exec(sandbox_id, f"printf {sandbox_id} > a")
    with ThreadPoolExecutor(6) as threads:
        commits = {sandbox_id: threads.submit(client.commit, sandbox_id) for sandbox_id in sandboxes}
    (winner,) = [sandbox_id for sandbox_id, commit in commits.items() if not commit.exception()]
    assert client.download_file(codebase_id, "a") == winner.encode()


def test_automatic_commit_lands_the_rest_and_tells_of_a_conflict(committing_server):
    with committing_server.client() as client:
        codebase_id = codebase_with(client, {"a": "base"})
        sandbox_id = started(client, codebase_id)
        with pytest.raises(CommandTimeoutError):
            client.exec(sandbox_id, "echo half > a; sleep 60", timeout=2)
        assert client.download_file(codebase_id, "a") == b"base"
        client.upload_file(codebase_id, "a", "uploaded")
        result = client.exec(sandbox_id, "echo new > b; exit 1")
        assert "not committed" in result.stderr and "'a'" in result.stderr
        assert [client.download_file(codebase_id, path) for path in "ab"] == [b"uploaded", b"new\n"]
        client.discard(sandbox_id)
        list(client.exec_stream(sandbox_id, "echo > c"))
        with client.session(sandbox_id) as session:
            assert session.exec("echo > d").stderr == session.exec("true").stderr == ""
        written = [
            r["target"]["resource_id"]
            for r in client.receipts(sandbox_id)
            if "fs." in r["tool"]["capability"]
        ]
        assert written == ["b", "c", "d"]


@pytest.mark.parametrize(
    "path",
    ["", "/", "..", "../x", "a/../../x", "a\0b", "a/" * 200 + "x", "x" * 256, "file/x", "link/x", "dir"],
)
def test_an_upload_cannot_leave_the_codebase(server, client, tmp_path, path):
    codebase_id = codebase_with(client, {"file": "", "dir/a": ""})
    (server.data / "codebases" / codebase_id / "link").symlink_to(tmp_path)
    with pytest.raises(errors.InvalidConfigurationError):
        client.upload_file(codebase_id, path, "x")
    entry = pb.TreeEntry(path=path.encode(), mode=stat.S_IFREG | 0o644)
    with pytest.raises(errors.InvalidConfigurationError):
        client.connection.upload("UploadTree", [pb.TreeChunk(codebase_id=codebase_id, entries=[entry])])
    assert os.listdir(tmp_path) == os.listdir(server.data / "incoming") == []


def test_links_that_a_sandbox_committed_are_never_followed(client, tmp_path):
    (tmp_path / "host").write_text("canary")
    codebase_id = codebase_with(client, {})
    sandbox_id = started(client, codebase_id)
    client.exec(sandbox_id, f"ln -s {tmp_path}/host file; ln -s {tmp_path} folder")
    client.commit(sandbox_id)
    for read, path in (
        (client.download_file, "file"),
        (client.download_file, "folder/host"),
        (client.list_files, "folder"),
    ):
        with pytest.raises(errors.CodebaseError):
            read(codebase_id, path)
    client.upload_file(codebase_id, "file", "replaced")
    assert (tmp_path / "host").read_text() == "canary"
    assert client.download_file(codebase_id, "file") == b"replaced"


def test_an_upload_lands_whole_or_not_at_all_and_keeps_the_mode(server, client):
    codebase_id = codebase_with(client, {})
    entry = pb.TreeEntry(path=b"a", mode=stat.S_IFREG | 0o4755, data=b"old")
    client.connection.upload("UploadTree", [pb.TreeChunk(codebase_id=codebase_id, entries=[entry])])
    head = pb.UploadChunk(metadata={"codebase_id": codebase_id, "file_path": "a", "total_size": 9})
    with pytest.raises(errors.InvalidConfigurationError, match="announced"):
        client.connection.upload("UploadFiles", [head, pb.UploadChunk(data=b"cut")])
    entry.more = True
    with pytest.raises(errors.InvalidConfigurationError, match="cut short"):
        client.connection.upload("UploadTree", [pb.TreeChunk(codebase_id=codebase_id, entries=[entry])])
    assert client.download_file(codebase_id, "a") == b"old"
    client.upload_file(codebase_id, "a", "new")
    assert stat.S_IMODE((server.data / "codebases" / codebase_id / "a").stat().st_mode) == 0o755


def test_an_uploaded_project_file_grants_nothing(client, tmp_path):
    (tmp_path / "host").write_text("canary")
    settings = f"mounts: [{tmp_path}]\nenv: [SERVER_SECRET]\nread: [.env]\n"
    codebase_id = codebase_with(client, {"agentboundary.yaml": settings, ".env": "canary"})
    result = client.exec(started(client, codebase_id), f"cat .env {tmp_path}/host; env")
    assert "PATH=" in result.stdout and "canary" not in result.stdout


def test_pages_neither_skip_nor_repeat_while_things_are_deleted(client):
    made = [client.create_codebase(str(n), "pager").id for n in range(5)]
    seen, token = [], ""
    for _ in range(3):
        page = client.connection.call("ListCodebases", owner_id="pager", page_size=2, page_token=token)
        seen, token = seen + [codebase.id for codebase in page.codebases], page.next_page_token
        client.delete_codebase(seen[-1])
    assert (seen, token) == (made, "")


def test_every_list_has_pages(client):
    codebase_id = codebase_with(client, dict.fromkeys(["a", "b/c", "d"], ""))
    sandboxes = [started(client, codebase_id) for _ in range(3)]
    for _ in range(3):
        client.exec(sandboxes[0], "true")
    for method, listed, fields, count in (
        ("ListFiles", "files", {"codebase_id": codebase_id, "recursive": True}, 4),
        ("ListSandboxes", "sandboxes", {"codebase_id": codebase_id}, 3),
        ("ListReceipts", "receipts", {"sandbox_id": sandboxes[0]}, 3),
    ):
        whole = list(getattr(client.connection.call(method, **fields), listed))
        first = client.connection.call(method, page_size=2, **fields)
        second = client.connection.call(method, page_size=2, page_token=first.next_page_token, **fields)
        assert [*getattr(first, listed), *getattr(second, listed)] == whole
        assert (len(whole), second.next_page_token) == (count, "")
    for bad in ({"page_token": "7"}, {"page_token": "x"}, {"page_size": -1}):
        with pytest.raises(errors.InvalidConfigurationError):
            client.connection.call("ListReceipts", sandbox_id=sandboxes[0], **bad)


def test_expiry_ends_a_sandbox_but_loses_no_work(client):
    codebase_id = codebase_with(client, {})
    client.create_sandbox(codebase_id, expires_in=0.1)
    busy = started(client, codebase_id, expires_in=5)
    assert client.exec(busy, "echo work > a; sleep 600").exit_code == 137
    assert [(info.id, info.status) for info in wait_until(lambda: _stopped(client, codebase_id))] == [
        (busy, "stopped")
    ]
    with pytest.raises(errors.SandboxNotRunningError, match="expired"):
        client.start_sandbox(busy)
    with pytest.raises(errors.SandboxNotRunningError, match="expired"):
        Sandbox.connect(busy, client.connection.endpoint).write_file("late", "x")
    assert [change.path for change in client.commit(busy)] == ["a"]


def _stopped(client, codebase_id):
    found = client.list_sandboxes(codebase_id)
    return all(info.status == "stopped" for info in found) and found


def test_the_ledger_outlives_its_sandbox(server, client, tmp_path):
    codebase_id = codebase_with(client, {})
    sandbox_id = client.create_sandbox(codebase_id, agent={"model": "some-model"}).id
    assert client.receipts(sandbox_id) == []
    client.start_sandbox(sandbox_id)
    client.exec(sandbox_id, "exit 1")
    client.destroy_sandbox(sandbox_id)
    client.delete_codebase(codebase_id)
    assert outcomes(client, sandbox_id) == ["exit-1"]
    assert client.receipts(sandbox_id)[0]["agent"]["model"] == "some-model"
    assert client.checkpoint(sandbox_id).note.splitlines()[1] == "2"  # with its policy set
    for name, with_arguments, level in (("bare.zip", False, 2), ("full.zip", True, 4)):
        archive = client.export_ledger(sandbox_id, tmp_path / name, with_arguments=with_arguments)
        report = verify(archive, keys=[server.key])
        assert (report.verdict, report.level) == ("verified", level)


def test_destroying_a_sandbox_ends_its_commands_and_sessions(client):
    sandbox_id = started(client, codebase_with(client, {}))
    session = client.session(sandbox_id)
    with session.exec_stream("echo up; sleep 600") as stream:
        assert next(stream) == b"up\n"
        client.destroy_sandbox(sandbox_id)
        list(stream)
        assert stream.exit_code == 137
    with pytest.raises(errors.SessionNotFoundError):
        client.get_session(session.id)
    assert session.status == "closed"


def test_a_codebase_s_size_follows_its_commits(client):
    codebase_id = codebase_with(client, {"a/b/c": "12", "d": "345"})
    sandbox_id = started(client, codebase_id)
    for command in ("mkdir -p e/f; seq 9 > e/f/g", "rm -r a; echo > a", "rm d; mkdir d; mv e d", "rm -r *"):
        client.exec(sandbox_id, command).raise_on_error()
        client.commit(sandbox_id)
        sizes = [file.size for file in client.list_files(codebase_id, recursive=True) if not file.is_dir]
        codebase = client.get_codebase(codebase_id)
        assert (codebase.size, codebase.file_count) == (sum(sizes), len(sizes))


def test_a_codebase_with_locked_folders_can_be_counted_and_deleted(server, client):
    codebase_id = codebase_with(client, {})
    sandbox_id = started(client, codebase_id)
    client.exec(sandbox_id, "mkdir -p a/b; echo > a/b/c; chmod 0 a/b; chmod 500 a").raise_on_error()
    client.commit(sandbox_id)
    assert client.get_codebase(codebase_id).id == codebase_id
    client.destroy_sandbox(sandbox_id)
    client.delete_codebase(codebase_id)
    assert not (server.data / "codebases" / codebase_id).exists() and not os.listdir(server.data / "incoming")
