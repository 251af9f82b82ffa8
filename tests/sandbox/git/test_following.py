"""What the host does later shows inside, unless the sandbox has done something else there."""

import pytest

from agentboundary.locations import state_directory
from agentboundary.sandbox.git import cache
from tests.sandbox.filesystem.mounted import on_host
from tests.sandbox.git.repositories import git_notices, inside

STATE = "git status -sb -uno; git for-each-ref; git log --format=%H"


def test_commits_branches_and_staging_show_before_the_next_command(sandbox, repository):
    for script in (
        "echo 2 >> a.txt; git commit -qam second; git branch x; git tag -am one v1",
        "git checkout -qb topic HEAD~; git branch -qD x; git branch x/y",
        "echo new > new.txt; git add new.txt",
        "git commit -qm new --amend; git gc -q --prune=now",
        "git checkout -q --detach main",
    ):
        on_host(repository, script)
        assert inside(sandbox, STATE).replace("\n", " ") == on_host(repository, STATE).replace("\n", " ")
    assert git_notices(sandbox) == []


def test_a_branch_that_the_sandbox_moved_stays_whole(sandbox, repository):
    inside(sandbox, "echo 2 >> a.txt; git commit -qam agent")
    sandbox.stop()
    on_host(
        repository, "git commit -q --amend -m host; git branch new; rm -r .git/logs; git gc -q --prune=now"
    )
    sandbox.start()
    assert inside(sandbox, "git fsck; git log --format=%s; git log --format=%s new") == "agent\nfirst\nhost\n"


def test_what_the_sandbox_staged_stays_staged(sandbox, repository):
    inside(sandbox, "echo 2 >> a.txt; git add a.txt")
    on_host(repository, "echo 2 >> b.txt; git commit -qam host")
    assert inside(sandbox, "git status -s; git log -1 --format=%s") == "M  a.txt\nhost\n"
    on_host(repository, "echo 3 >> a.txt; git commit -qam clash")
    assert inside(sandbox, "git status -s; git log -1 --format=%s") == "M  a.txt\nhost\n"


def test_a_repository_that_appears_later_gets_a_folder_too(open_sandbox, tmp_path):
    (folder := tmp_path / "plain").mkdir()
    sandbox, new = open_sandbox(path=folder), "git init -qb main; git commit -qm {} --allow-empty"
    inside(sandbox, f"mkdir inner; cd inner; {new.format('landed')}")
    sandbox.commit()
    assert inside(sandbox, "git -C inner log --format=%s") == "landed\n"
    on_host(folder, new.format("host"))
    assert inside(sandbox, "git log --format=%s") == "host\n"


def test_sandboxes_share_packs_and_outlive_the_cache(open_sandbox, repository, tmp_path, monkeypatch):
    first, _ = open_sandbox(), open_sandbox()
    entries = state_directory() / "git-objects"
    [pack] = entries.glob("*/*.pack")
    assert pack.stat().st_nlink == 3
    on_host(repository, "git commit -qm second --allow-empty")
    open_sandbox()
    assert pack.stat().st_nlink == 4 and len(list(entries.glob("*/*.pack"))) == 2
    monkeypatch.setattr(cache, "MAX_BYTES", 1)
    open_sandbox("read-only")
    assert len(list(entries.iterdir())) == 1 and not pack.exists()
    assert inside(first, "git log --format=%s") == "second\nfirst\n"


@pytest.mark.parametrize("folder", ["project", "linked"])
def test_an_open_shell_keeps_its_git_folder_while_the_host_works(open_sandbox, repository, folder):
    on_host(repository, "git worktree add -q ../linked")
    sandbox = open_sandbox(path=repository.parent / folder)
    with sandbox.session() as shell:
        assert shell.exec("echo 2 >> a.txt; git commit -qam agent").success
        sandbox.commit()
        on_host(sandbox.root, "git status; : > new; git gc -q; touch .git")
        assert shell.exec("git status -s; git log --format=%s").stdout == "?? new\nagent\nfirst\n"
