"""What a server can and cannot do to the caller's folder. The server here is a mock that answers as told."""

import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from agentboundary._io.folder import FileState, ancestors
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import wire
from agentboundary.remote.methods import METHODS
from agentboundary.sandbox import Change, Sandbox, errors
from tests.sandbox.filesystem.mounted import on_host, snapshot, write

FILE, FOLDER, LINK = stat.S_IFREG | 0o644, stat.S_IFDIR | 0o755, stat.S_IFLNK | 0o777


class MockServer(grpc.GenericRpcHandler):
    def __init__(self):
        self.uploaded, self.replies = [], {}

    def offer(self, entries, *, announce=True, claimed=None):
        """Commits these {path: (mode, data)}, where None deletes. `claimed` is the mode that it reports."""
        changes = [
            Change(path, "added", None, FileState(claimed or entry[0], 0, 0, 0))
            if entry
            else Change(path, "deleted", FileState(FILE, 0, 0, 0), None)
            for path, entry in entries.items()
        ]
        tree = {above: (FOLDER, b"") for path in entries for above in ancestors(path)} | entries
        sent = [pb.TreeEntry(path=p.encode(), mode=e[0], data=e[1]) for p, e in sorted(tree.items()) if e]
        self.replies = {
            "Diff": wire.changes_message(changes if announce else []),
            "Commit": wire.changes_message(changes),
            "DownloadTree": pb.TreeChunk(entries=sent),
        }

    def service(self, call):
        method = METHODS[call.method.rpartition("/")[2]]

        def answer(request, _context):
            if method.name == "UploadTree":
                self.uploaded = [entry.path.decode() for chunk in request for entry in chunk.entries]
            reply = self.replies.get(method.name, method.reply())
            return iter([reply]) if method.gives_stream else reply

        handler = getattr(grpc, f"{method.shape}_rpc_method_handler")
        return handler(answer, method.request.FromString, method.reply.SerializeToString)


@pytest.fixture
def mock():
    mock = MockServer()
    with ThreadPoolExecutor(2) as threads:
        server = grpc.server(threads, [mock])
        mock.endpoint = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        yield mock
        server.stop(0).wait()


@pytest.fixture
def sandbox(mock, project):
    write(project, {"old/ledger.json": "{}", "old/receipts.jsonl": "", "private/notes": ""})
    on_host(project, "git init -q; git config core.hooksPath .husky; git init -q --bare store")
    options = {"protect": [project / "private", project / "later/keys"], "scratch": ["build"]}
    with Sandbox.from_local(project, "development", endpoint=mock.endpoint, **options) as sandbox:
        yield sandbox


def test_ordinary_changes_land(mock, sandbox, project):
    config = b"[core]\nbare = false\n"
    mock.offer({"new/a.txt": (FILE, b"a"), "link": (LINK, b"main.py"), "lib/.git/config": (FILE, config)})
    sandbox.commit()
    assert (project / "new/a.txt").read_text() == "a" and os.readlink(project / "link") == "main.py"
    assert (project / "lib/.git/config").read_bytes() == config


def test_guarded_files_are_not_uploaded(mock, sandbox):
    assert "main.py" in mock.uploaded
    assert not [path for path in mock.uploaded if path.startswith(("old/", "private", ".env", "secrets"))]


@pytest.mark.parametrize("announce", [True, False])
@pytest.mark.parametrize(
    "path",
    [
        ".git/hooks/pre-commit",
        ".GIT/hooks/pre-commit",
        ".git/config",
        ".git/modules/sub/config",
        "lib/.git/hooks/pre-commit",
        ".husky/pre-commit",
        "store/hooks/update",
        "agentboundary.yaml",
        "private/notes",
        "old/receipts.jsonl",
        "build/out",
        "later",
        ".env",
    ],
)
def test_a_guarded_path_is_neither_written_nor_deleted(mock, sandbox, project, path, announce):
    before = snapshot(project)
    for entry in [(FILE, b"text"), (LINK, b"main.py"), *[None] * (project / path).exists()]:
        mock.offer({"harmless": (FILE, b""), path: entry}, announce=announce)
        with pytest.raises(errors.SandboxError, match="a sandbox may not change it"):
            sandbox.commit(force=True)
        assert snapshot(project) == before


@pytest.mark.parametrize(
    ("entries", "claimed", "cause"),
    [
        ({"lib/.git/config": (FILE, b"[core]\nfsmonitor = ./run\n")}, None, "git on the host would run"),
        ({"lib/.git": (FILE, b"gitdir: ../src")}, None, "git on the host would run"),
        ({"later": (LINK, b"src")}, FOLDER, "a sandbox may not change it"),
        ({"way": (LINK, b".git/hooks"), "way/pre-commit": (FILE, b"")}, None, "Not a directory"),
        ({"../outside": (FILE, b"")}, None, "not a path inside the workspace"),
    ],
)
def test_what_arrives_is_checked_whatever_was_announced(mock, sandbox, project, entries, claimed, cause):
    before = snapshot(project.parent)
    mock.offer(entries, claimed=claimed)
    with pytest.raises(errors.SandboxError, match=cause):
        sandbox.commit(force=True)
    assert snapshot(project.parent) == before


def test_a_commit_that_dies_half_way_is_finished_by_the_next_sandbox(mock, project):
    script = """
import os, sys
from agentboundary import Sandbox
sandbox = Sandbox.from_local(sys.argv[1], "development", endpoint=sys.argv[2])
sys.addaudithook(lambda event, _: event == "os.rename" and os.path.exists(sys.argv[1] + "/a") and os._exit(9))
sandbox.commit()
"""
    mock.offer({"a": (FILE, b"a"), "b": (FILE, b"b")})
    assert subprocess.run([sys.executable, "-c", script, project, mock.endpoint]).returncode == 9
    assert (project / "a").exists() and not (project / "b").exists()
    with Sandbox.from_local(project, "development", endpoint=mock.endpoint):
        assert (project / "b").read_text() == "b" and "b" in mock.uploaded


def test_a_client_that_is_not_on_linux_commits_too(mock, sandbox, project, monkeypatch):
    monkeypatch.setattr(sys, "platform", "freebsd14")
    mock.offer({f"new/{number}": (FILE | 0o111, b"text") for number in range(20)})
    sandbox.commit()
    assert set(snapshot(project / "new").values()) == {(oct(FILE | 0o111), b"text")}
