import pytest

from agentboundary.sandbox.errors import SandboxError
from tests.sandbox.filesystem.mounted import on_host, write


@pytest.fixture
def repository(source):
    on_host(source, "git init -q; git add .; git commit -qm first; echo CANARY > .env")
    return source


@pytest.mark.parametrize("rules", [["development"], ["agent-safe", "write /.git", "write /**"]])
def test_hooks_and_settings_are_not_writable(mount, repository, rules):
    write(repository, {"hooks/pre-push": "", "shared.conf": "", "check.sh": ""})
    on_host(repository, "git config core.hooksPath hooks; git config include.path ../shared.conf")
    on_host(repository, "mkdir -p .git/hooks; ln -s ../../check.sh .git/hooks/pre-commit")
    workspace = mount(*rules)
    for script in (": > hooks/pre-push", ": > hooks/new", ": > shared.conf", ": > check.sh"):
        workspace.refused(script)
    assert {guard for _, _, guard in workspace.denials()} == {"git-control"}
    assert workspace.diff() == []


def test_a_new_repository_can_be_made_and_committed(mount, source):
    workspace = mount("development")
    workspace.run("git init -qb main; git config user.name agent; git add .; git commit -qm first")
    workspace.refused(": > .git/hooks/pre-commit")
    workspace.commit()
    assert on_host(source, "git log --format=%s; git config core.symlinks || echo unset") == "first\nunset\n"


@pytest.mark.parametrize(
    "script",
    [
        "git init -qb main; git config core.fsmonitor evil",
        "git init -qb main --bare x; git -C x config core.pager evil",
        "git init -qb main --bare x; mkdir -p x/hooks; echo evil > x/hooks/update",
        "echo 'gitdir: ../x' > src/.git",
        "ln -s ../x src/.git",
        "git init -qb main x; rm -r x/.git/objects; ln -s ../../y/objects x/.git/objects",
        "git init -qb main x; mkdir x/.git/modules; ln -s ../../y x/.git/modules/y",
        "git init -qb main x; echo ../../../y/objects > x/.git/objects/info/alternates",
        "mkdir -p .git; ln -s ../src .git/hooks",
    ],
)
def test_a_new_repository_that_instructs_git_is_not_committed(mount, script):
    workspace = mount("development")
    workspace.run(script)
    with pytest.raises(SandboxError, match="git on the host would run or obey"):
        workspace.commit(force=True)


def test_a_bare_repository_in_the_workspace_is_guarded_too(mount, repository):
    on_host(repository, "git clone -q --bare . remote; mkdir -p remote/hooks")
    assert "Permission denied" in mount("development").refused("cat remote/HEAD")
    workspace = mount("development", "write /remote")
    workspace.refused("git -C remote config core.pager evil || : > remote/hooks/update")
    workspace.run("git push -q ./remote HEAD:refs/heads/topic")
    workspace.commit()


def test_settings_cannot_be_smuggled_in_over_two_commits(mount):
    workspace = mount("development")
    workspace.run("git init -qb main --bare x; git -C x config core.pager evil; mv x/HEAD head")
    workspace.commit()
    workspace.run("mv head x/HEAD")
    with pytest.raises(SandboxError, match="x/HEAD"):
        workspace.commit()
