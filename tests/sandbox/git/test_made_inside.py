"""Worktrees, submodules and unusual refs that a sandbox makes reach the host."""

import shutil

import pytest

from agentboundary.sandbox import CommitConflictError
from tests.sandbox.filesystem.mounted import kinds, on_host, write
from tests.sandbox.git.repositories import assert_nothing_leaks, inside

GIT = "git -c protocol.file.allow=always"
LIBRARY = f"""
git init -qb main /tmp/inner; (cd /tmp/inner; echo inner > i; git add .; git commit -qm inner)
git init -qb main /tmp/lib; (cd /tmp/lib; {GIT} submodule -q add /tmp/inner inner; git commit -qm upstream)
{GIT} submodule -q add /tmp/lib vendor/lib; {GIT} submodule -q update --init --recursive
(cd vendor/lib; echo own > own; git add own; git commit -qm own; git config core.fsmonitor false)
""".strip()


@pytest.mark.parametrize("place", ["trees/one", "/tmp/one", "~/one", "../one"])
def test_all_work_in_a_worktree_lands_on_branches(open_sandbox, repository, place):
    on_host(repository, "git add -f .env; git commit -qm secret")
    sandbox = open_sandbox()
    inside(sandbox, f"git worktree add -q {place}; cd {place}; echo 2 >> a.txt; git commit -qam two")
    assert kinds(sandbox.diff()) == {"refs/heads/one": "added"}
    inside(sandbox, f"cd {place}; echo staged > new; git add new; echo loose > new; rm b.txt")
    sandbox.stop()
    branch, loose = sandbox.commit()
    assert (branch.landed_on, loose.path) == ("refs/heads/one", "worktrees/one/uncommitted")
    script = f"git show {loose.landed_on}~:new {loose.landed_on}:new; git diff --name-status main {loose.landed_on}"
    assert on_host(repository, f"{script}; git status -s") == "staged\nloose\nM\ta.txt\nD\tb.txt\nA\tnew\n"
    assert sandbox.diff() == [] and not (repository / "trees").exists()

    sandbox.start()
    inside(sandbox, f"cd {place}; echo 3 >> new")
    sandbox.discard(loose.path)
    assert sandbox.diff() == []
    inside(sandbox, f"cd {place}; git commit -qam three; echo 4 >> new")
    sandbox.discard()
    assert sandbox.diff() == []


@pytest.mark.parametrize("place", ["/tmp/deep/er", "~/moved", "moved"])
def test_a_worktree_that_was_moved_without_git_keeps_its_work(sandbox, repository, place):
    inside(sandbox, "git worktree add -q /tmp/w; git worktree add -q /tmp/gone; rm -r /tmp/gone")
    inside(sandbox, f"mkdir /tmp/deep; mv /tmp/w {place}; echo kept > {place}/new")
    landed = {change.path: change for change in sandbox.commit()}
    assert on_host(repository, f"git show {landed['worktrees/w/uncommitted'].landed_on}:new") == "kept\n"


def test_what_git_ignores_in_a_worktree_lands_as_a_file(sandbox, repository):
    inside(sandbox, "echo '*.log' >> .git/info/exclude; git worktree add -q --detach w; echo 1 > w/run.log")
    assert kinds(sandbox.commit()) == {"w/run.log": "added"}
    assert [file.name for file in (repository / "w").iterdir()] == ["run.log"]


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_a_large_file_in_a_worktree_lands_in_the_hosts_store(open_sandbox, repository):
    on_host(repository, "git lfs install --local; git lfs track '*.bin'; git add .gita*; git commit -qm lfs")
    sandbox = open_sandbox()
    inside(sandbox, "git worktree add -q --detach /tmp/w; echo big > /tmp/w/x.bin")
    (landed,) = sandbox.commit()
    script = f"git checkout -q {landed.landed_on}; cat x.bin; git show HEAD:x.bin"
    assert on_host(repository, script).startswith("big\nversion https://")


def test_discarding_a_worktrees_files_excuses_no_commit_below_them(sandbox):
    forbidden = "echo x > x.key; git add -f x.key; git commit -qm key; echo 2 >> a.txt"
    inside(sandbox, f"git worktree add -q /tmp/w; cd /tmp/w; {forbidden}")
    sandbox.discard("worktrees/w/uncommitted")
    with pytest.raises(CommitConflictError, match=r"x\.key"):
        sandbox.commit()


def test_a_new_submodule_lands_with_its_commits(sandbox, repository):
    inside(sandbox, f"{LIBRARY}\ngit commit -qam module")
    changes = {change.path: change for change in sandbox.diff()}
    assert [path for path in changes if ".git/" in f"{path}/"] == ["vendor/lib/.git", "vendor/lib/inner/.git"]
    assert [commit.subject for commit in changes["vendor/lib/.git"].commits] == ["own"]
    sandbox.commit()
    script = "git status -s -- . ':!.env'; cd vendor/lib; git fsck; git log --format=%s; git -C inner show :i"
    assert on_host(repository, script) == "own\nupstream\ninner\n"
    assert "fsmonitor" not in (repository / "vendor/lib/.git/config").read_text() and sandbox.diff() == []

    inside(sandbox, "git -C vendor/lib commit -qm again --allow-empty; git commit -qam bump")
    sandbox.commit()
    assert on_host(repository, script) == "again\nown\nupstream\ninner\n"


def test_a_new_submodule_can_be_discarded(sandbox):
    inside(sandbox, LIBRARY)
    sandbox.discard()
    assert sandbox.diff() == []


def test_notes_and_other_refs_land_on_branches(sandbox, repository):
    inside(sandbox, "git notes add -m reviewed; git update-ref refs/marks/start HEAD")
    inside(sandbox, "git update-ref refs/saved/one $(git commit-tree -m saved -p HEAD HEAD^{tree})")
    notes, saved = sandbox.commit()
    script = f"git notes merge -q {notes.landed_on}; git notes show; git log -1 --format=%s {saved.landed_on}"
    assert on_host(repository, script) == "reviewed\nsaved\n" and sandbox.diff() == []


def test_a_recursive_clone_lands_with_its_submodules(sandbox, repository):
    inside(sandbox, f"git init -qb main /tmp/top; cd /tmp/top; {LIBRARY}; git commit -qam module")
    inside(
        sandbox,
        f"git -C /tmp/top/vendor/lib push -q origin HEAD:own; {GIT} clone -q --recursive /tmp/top new",
    )
    assert [change.path for change in sandbox.diff() if ".git/" in f"{change.path}/"] == [
        *("new/vendor/lib/.git", "new/vendor/lib/inner/.git", "new/.git")
    ]
    sandbox.commit()
    script = "git status -s; git submodule -q foreach --recursive git log -1 --format=%s"
    assert on_host(repository / "new", script) == "own\ninner\n" and sandbox.diff() == []


def test_what_a_rebase_in_a_worktree_has_put_aside_lands(sandbox, repository):
    inside(sandbox, "git worktree add -q /tmp/w; cd /tmp/w; echo aside >> a.txt")
    inside(sandbox, "cd /tmp/w; GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi --autostash HEAD")
    (stash,) = [change for change in sandbox.commit() if change.type == "stash"]
    assert on_host(repository, f"git show {stash.landed_on}:a.txt") == "a\naside\n"


def test_a_link_in_a_worktrees_place_leads_to_nothing_of_the_host(sandbox, tmp_path):
    inside(sandbox, "git worktree add -q --detach /tmp/w")
    write(tmp_path, {"elsewhere/file": "CANARY", "elsewhere/.git": inside(sandbox, "cat /tmp/w/.git")})
    inside(sandbox, f"rm -r /tmp/w; ln -s {tmp_path}/elsewhere /tmp/w")
    assert sandbox.diff() == []
    assert_nothing_leaks(sandbox)


@pytest.mark.parametrize("then", [":", "git add p; git commit -qm p"])
def test_a_repository_in_a_worktree_outside_the_project_stays_pending(sandbox, repository, then):
    inside(
        sandbox, f"git worktree add -q --detach /tmp/w; cd /tmp/w; git init -q n; cd n; echo p > p; {then}"
    )
    (change,) = sandbox.diff()
    assert change.path == "worktrees/w/n/.git" and "moved into the project" in change.conflict
    inside(sandbox, "mv /tmp/w/n .")
    sandbox.commit()
    assert (repository / "n/p").read_text() == "p\n"
