"""Git in a sandbox on a server."""

import os

import pytest

from agentboundary import Sandbox
from agentboundary.remote.client import SandboxClient
from tests.sandbox.filesystem.mounted import on_host, write
from tests.sandbox.git.repositories import assert_nothing_leaks, inside


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "repository"
    write(folder, {"a.txt": "a\n", ".env": "CANARY 1\n", "secrets/db": "CANARY 2\n"})
    on_host(folder, "git init -qb main; git add a.txt .env; git commit -qm first; git add .; git reset -q")
    return folder


def test_git_works_and_nothing_hidden_is_uploaded(server, repository, tmp_path):
    on_host(repository, "git remote add origin https://CANARY@example.test/r; git clone -q --bare . backup")
    os.link(repository / "secrets/db", repository / "alias.txt")
    with Sandbox.from_local(repository, "development", endpoint=server.endpoint) as sandbox:
        assert inside(sandbox, "git status -s; git rev-parse HEAD") == on_host(
            repository, "git rev-parse HEAD"
        )
        assert_nothing_leaks(sandbox)
        assert [notice.partition(":")[0] for notice in sandbox.notices] == ["Withheld backup"]
        [uploaded] = (file.parent for file in server.data.rglob("a.txt"))
        held = on_host(uploaded, "git cat-file --batch-all-objects --batch; find . -type f -exec cat {} +")
        assert "first" in held and "CANARY" not in held


@pytest.mark.parametrize("way", ["include", "alternates", "git file"])
def test_an_upload_cannot_lead_to_the_servers_own_files(server, repository, tmp_path, way):
    write(tmp_path, {"server.conf": "[user]\nname = CANARY\n"})
    on_host(repository, "git worktree add -q ../linked")
    files = {
        f".git/{name}": text
        for name, text in {
            "HEAD": on_host(repository, "git rev-parse HEAD")
            if way == "alternates"
            else "ref: refs/heads/main\n",
            "config": f"[include]\npath = {tmp_path}/server.conf\n",
            "refs/heads/.keep": "",
            "objects/info/alternates": f"{repository}/.git/objects\n",
        }.items()
    }
    if way == "git file":
        files = {".git": (tmp_path / "linked/.git").read_text()}
    with SandboxClient(server.endpoint) as client:
        codebase = client.create_codebase("upload", "owner")
        for path, text in files.items():
            client.upload_file(codebase.id, path, text.encode())
        made = client.create_sandbox(codebase.id, [{"pattern": "**/*", "permission": "write"}])
        client.start_sandbox(made.id)
        with Sandbox.connect(made.id, server.endpoint) as sandbox:
            seen = sandbox.run("git config user.name; git log -p; git show HEAD:.env").output + str(
                sandbox.notices
            )
    assert "CANARY" not in seen and "first" not in seen
