"""Git in a sandbox on a server."""

import os

import pytest

from agentboundary import Sandbox
from agentboundary.remote.client import SandboxClient
from agentboundary.sandbox.errors import CodebaseError, CommitConflictError
from tests.sandbox.filesystem.mounted import on_host, write
from tests.sandbox.git.repositories import assert_nothing_leaks, inside
from tests.sandbox.git.test_made_inside import LIBRARY
from tests.sandbox.git.test_subfolder import AMEND, WIP, assert_branches_keep_their_start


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


@pytest.fixture
def remote(server, repository):
    with Sandbox.from_local(repository, "development", endpoint=server.endpoint) as sandbox:
        yield sandbox


def test_commits_come_back_and_land(remote, repository):
    for number in (2, 3):
        inside(
            remote,
            f"echo {number} >> a.txt; git commit -qam {number}; git tag v{number}; echo {number} > loose",
        )
        assert [c.path for c in remote.diff()] == ["refs/heads/main", f"refs/tags/v{number}", "loose"]
        assert {c.path for c in remote.commit()} == {
            "refs/heads/main",
            f"refs/tags/v{number}",
            "a.txt",
            "loose",
        }
    script = "git fsck --no-dangling; git log --format=%s v3; git show HEAD:.env; git status -s; cat a.txt"
    assert on_host(repository, script) == "3\n2\nfirst\nCANARY 1\n?? loose\n?? secrets/\na\n2\n3\n"


@pytest.mark.parametrize("here", ["git commit -qm host --allow-empty", "echo host >> a.txt", "name"])
def test_commits_that_cannot_fast_forward_here_get_a_branch(remote, repository, here):
    inside(remote, "echo 2 >> a.txt; git commit -qam agent")
    on_host(repository, here if here != "name" else ":")
    before = on_host(repository, "git rev-parse HEAD; cat a.txt")
    [landed] = remote.commit(branch="topic" if here == "name" else None)
    assert on_host(repository, f"git show {landed.landed_on}:a.txt") == "a\n2\n"
    assert on_host(repository, "git rev-parse HEAD; cat a.txt") == before


def test_work_that_cannot_land_here_stays_in_the_codebase(remote, repository):
    inside(remote, "echo 2 >> a.txt; git commit -qam agent; echo 3 >> a.txt")
    on_host(repository, "git commit -qm host --allow-empty")
    with pytest.raises(CodebaseError, match=r"is kept.*a\.txt"):
        remote.commit()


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


def test_a_refused_commit_is_explained(remote):
    inside(remote, "git update-index --force-remove .env; git commit -qm drop")
    with pytest.raises(
        CommitConflictError, match=r"Even force cannot land refs/heads/main: .* deletes \.env"
    ):
        remote.commit()


def test_stashes_and_content_that_is_only_staged_come_back(remote, repository):
    inside(remote, "echo stashed >> a.txt; git stash -q; echo staged > new; git add new; rm new")
    remote.commit()
    history = on_host(repository, "git log --branches -p -m")
    assert "+stashed" in history and "+staged" in history and remote.diff() == []


def test_a_subfolder_has_its_own_history_and_its_commits_land_in_the_whole(server, repository):
    files = {"apps/web/a": "a\n", "apps/CANARY": "", ".gitignore": "*.log\n", ".gitattributes": "*.md text\n"}
    write(repository, files)
    on_host(repository, "git add apps/web .git?*; git commit -qm first; git add apps; git commit -qm CANARY")
    with Sandbox.from_local(repository / "apps/web", "development", endpoint=server.endpoint) as sandbox:
        assert_nothing_leaks(sandbox)
        assert (
            inside(sandbox, "git check-ignore x.log; git check-attr text x.md") == "x.log\nx.md: text: set\n"
        )
        for number, options in enumerate(["-a", "--allow-empty", "-a"]):
            inside(
                sandbox, f"{f'echo {number} >> a;' * (options == '-a')} git commit -q {options} -m {number}"
            )
            on_host(repository, f"echo {number} > apps/CANARY; git commit -qm beside apps/CANARY")
            landed = sandbox.commit()[0]
            assert f"{landed.new}\n" == on_host(repository, "git rev-parse main")
    script = "git fsck --no-dangling; git log --format=%s | grep -v beside; git status -s apps; "
    script += "git ls-files apps; cat apps/web/a"
    assert on_host(repository, script) == "2\n1\n0\nCANARY\nfirst\nfirst\napps/CANARY\napps/web/a\na\n0\n2\n"


def test_a_subfolders_branches_keep_their_own_neighbours(server, repository):
    write(repository, {"apps/web/a": "a\n", "apps/CANARY/x": "1\n"})
    on_host(repository, f"git add apps; git commit -qm apps; git tag v1; {WIP}")
    with Sandbox.from_local(repository / "apps/web", "development", endpoint=server.endpoint) as sandbox:
        assert_branches_keep_their_start(sandbox, repository)
        inside(sandbox, AMEND)
        (landed,) = sandbox.commit()
    assert (
        on_host(repository, f"git diff wip {landed.landed_on}; git log -1 --format=%s {landed.landed_on}")
        == "better\n"
    )


def test_worktrees_and_new_submodules_come_back(remote, repository):
    inside(remote, f"{LIBRARY}; git commit -qam module; git worktree add -q --detach w; echo loose > w/a.txt")
    assert [change.type for change in remote.diff() if ".git/" in f"{change.path}/"] == ["repository"] * 2
    remote.commit()
    script = "git -C vendor/lib log --format=%s; git status -s; git log --branches -p -- a.txt | grep loose"
    assert on_host(repository, script) == "own\nupstream\n?? secrets/\n+loose\n"
