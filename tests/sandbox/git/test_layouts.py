"""Everyday commands, in each kind of clone."""

import shutil

import pytest

from tests.sandbox.filesystem.mounted import on_host, snapshot, write
from tests.sandbox.git.repositories import assert_nothing_leaks, git_notices, inside

ORIGIN = """
git add -f .env; git commit -qm secret; echo 2 >> b.txt; git commit -qam third; git tag -am release v1
git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true; from=file://$PWD; cd ..
"""
LAYOUTS = {
    "plain": "git clone -q $from clone",
    "detached": "git clone -q $from clone; git -C clone checkout -q --detach",
    "linked worktree": "git -C project worktree add -q ../clone",
    "shallow": "git clone -q --depth 2 $from clone",
    "treeless": "git clone -q --filter=tree:0 $from clone",
    "blobless": "git clone -q --filter=blob:none $from clone",
    "borrowing": "git clone -q --shared project clone",
    "sparse index": "git clone -q $from clone; git -C clone sparse-checkout set --sparse-index lib",
    "split index": "git clone -q $from clone; git -C clone update-index --split-index",
    "index version 4": "git clone -q $from clone; git -C clone update-index --index-version 4",
    "sha256": "git init -qb main --object-format=sha256 clone; "
    "git -C project fast-export main | git -C clone fast-import --quiet; git -C clone reset -q --hard",
}
EVERYDAY = """
git status -s; start=$(git rev-parse HEAD); git checkout -qb topic
echo 2 >> a.txt; git stash -q; git stash pop -q; git add -A; git commit -qm edit
git checkout -qb other $start; echo new > new.txt; git add .; git commit -qm new; git rebase -q topic
git branch -qu topic; git worktree add -q /tmp/side topic; git -C /tmp/side status -s; git gc -q
git status -s; git diff --name-only $start; git rev-parse HEAD~2
"""


@pytest.mark.parametrize("layout", LAYOUTS)
def test_everyday_commands(open_sandbox, repository, layout):
    on_host(repository, ORIGIN + LAYOUTS[layout])
    clone = repository.parent / "clone"
    head, before = on_host(clone, "git rev-parse HEAD"), (snapshot(clone), snapshot(repository))
    sandbox = open_sandbox(path=clone)
    assert inside(sandbox, "git status -s") == "" and sandbox.diff() == []
    assert inside(sandbox, EVERYDAY.strip()) == f"a.txt\nnew.txt\n{head}"
    assert "CANARY" not in inside(sandbox, "git cat-file --batch-all-objects --batch | cat -v")
    assert (snapshot(clone), snapshot(repository)) == before
    assert git_notices(sandbox) == []


def test_a_repository_above_that_tracks_nothing_here_is_left_out(open_sandbox, repository):
    (repository / "other").mkdir()
    assert open_sandbox(path=repository / "other").run("git log").exit_code == 128


def test_tracking_tags_and_ignored_files_are_as_on_the_host(open_sandbox, repository):
    on_host(repository, f"{ORIGIN} git clone -q $from clone; cd clone; git commit -qm ahead --allow-empty")
    clone = repository.parent / "clone"
    on_host(
        clone, "echo '*.tmp' >> .git/info/exclude; : > x.tmp; echo 2 >> a.txt; git add a.txt; git rm -q b.txt"
    )
    script = "git status -sb; git describe; git branch -a; git remote -v; git diff --cached"
    assert inside(open_sandbox(path=clone), script) == on_host(clone, script)


def test_a_repository_without_commits(open_sandbox, tmp_path):
    on_host(tmp_path, "git init -qb trunk new; : > new/a")
    script = "git add .; git commit -qm one; git branch --show-current"
    assert inside(open_sandbox(path=tmp_path / "new"), script) == "trunk\n"


def test_submodules_and_nested_repositories(open_sandbox, repository):
    add = "git -c protocol.file.allow=always submodule -q add ../clone a/b/c/d/module"
    on_host(repository, f"{ORIGIN} git clone -q $from clone; cd project; {add}; git commit -qm module")
    on_host(repository, "git clone -q ../clone nested; echo nested >> .git/info/exclude")
    sandbox = open_sandbox()
    assert inside(sandbox, "git status -s; git submodule status") == on_host(
        repository, "git submodule status"
    )
    for folder in ("a/b/c/d/module", "nested"):
        assert "CANARY" not in inside(
            sandbox, f"cd {folder}; git log -p; echo 2 >> a.txt; git commit -qam in"
        )
    script = "git commit -qam bump; git submodule -q update; git status -s; git show --format= --name-only"
    assert inside(sandbox, script) == "a/b/c/d/module\n"
    assert_nothing_leaks(sandbox)


def test_new_repositories_and_submodules_inside(sandbox):
    script = (
        "git init -qb main /tmp/lib; git -C /tmp/lib commit -qm lib --allow-empty; git clone -q /tmp/lib copy; "
        "git init -qb main new; git -C new commit -qm new --allow-empty; git clone -q . /tmp/self; "
        "git -c protocol.file.allow=always submodule -q add /tmp/lib lib; git worktree add -q trees/one; "
        "for f in copy new lib /tmp/self trees/one; do git -C $f log --format=%s; done"
    )
    assert inside(sandbox, script) == "lib\nnew\nlib\nfirst\nfirst\n"


def test_hooks_can_be_set_up_and_run_inside_only(sandbox, repository):
    hook = "mkdir -p .husky/_; printf '#!/bin/sh\\necho ran > /tmp/ran' > .husky/_/pre-commit; chmod +x .husky/_/*"
    script = f"git config core.hooksPath .husky/_; {hook}; git commit -qm x --allow-empty; cat /tmp/ran"
    assert inside(sandbox, script) == "ran\n"
    assert "husky" not in (repository / ".git/config").read_text()


def test_the_users_name_is_the_default(open_sandbox, repository, tmp_path, monkeypatch):
    write(
        tmp_path, {"user.conf": "[user]\nname = Global\nemail = g@example.test\n[github]\ntoken = CANARY\n"}
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "user.conf"))
    on_host(repository, "git config user.email 'local\"@example.test'")
    show = "git commit -qm x --allow-empty; git log -1 --format='%an %ae'"
    sandbox = open_sandbox()
    assert inside(sandbox, f"{show}; git init -qb main /tmp/x; cd /tmp/x; {show}") == (
        'Global local"@example.test\nGlobal g@example.test\n'
    )
    assert_nothing_leaks(sandbox)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_large_files(open_sandbox, repository):
    write(repository, {"model.bin": "one\n", "secrets/key.bin": "CANARY 2\n"})
    on_host(repository, "git lfs install --local; git lfs track '*.bin'; git add .; git commit -qm one")
    on_host(repository, "echo two > model.bin; git commit -qam two")
    sandbox = open_sandbox()
    script = (
        "git status -s; git checkout -q HEAD~; cat model.bin; echo three > model.bin; git commit -qam three"
    )
    assert inside(sandbox, f"{script}; git show HEAD:model.bin").startswith("one\nversion https://")
    assert_nothing_leaks(sandbox)
