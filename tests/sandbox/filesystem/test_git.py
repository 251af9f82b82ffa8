import pytest

from agentboundary._io.folder import Folder
from agentboundary.sandbox.errors import SandboxError
from agentboundary.sandbox.guards import git_objects
from tests.sandbox.filesystem.mounted import kinds, on_host, write

EVERY_OBJECT = "git cat-file --batch-all-objects --batch"
WAYS_IN = {
    "tracked": "git add -f .env; git commit -qm secret",
    "staged": "git add -f .env",
    "deleted since": "git add -f .env; git commit -qm secret; git rm -q .env; git commit -qm gone; git gc -q",
    "renamed to": "git mv b.txt src/.env; git commit -qm moved",
    "stashed": "git stash -qu",
    "amended away": "git add -f .env; git commit -qm x; git reset -q --hard HEAD~; rm -r .git/logs",
    "staged and reset": "git add -f .env; git reset -q",
    "staged, reset and added to": "git add -f .env; git reset -q; echo OTHER=value >> .env",
    "staged, reset and edited": "echo LEVEL=info >> .env; git add -f .env; git reset -q; sed -i s/info/warn/ .env",
    "added in a merge": "git checkout -qb o; git commit -qm o --allow-empty; git checkout -q -; "
    "git merge -q --no-ff --no-commit o; git add -f .env; git commit -qm merge; git rm -q .env",
}


@pytest.fixture
def repository(source):
    on_host(source, "git init -q; git add .; git commit -qm first; echo CANARY > .env")
    return source


def test_git_works_beside_an_untracked_secret(mount, repository):
    workspace = mount("development")
    assert (
        workspace.run("git status -s; echo 2 >> a.txt; git commit -qam second; git checkout -qb topic") == ""
    )
    assert workspace.drain().notices == []
    workspace.commit()
    assert on_host(repository, "git fsck; git log --format=%s; git status -s") == "second\nfirst\n?? .env\n"


@pytest.mark.parametrize("way", WAYS_IN)
@pytest.mark.parametrize("early", [True, False], ids=["before the start", "between commands"])
def test_a_hidden_file_cannot_be_read_through_git(mount, repository, way, early):
    if not early:
        workspace = mount("development")
        workspace.run("git log > /dev/null")
    on_host(repository, WAYS_IN[way])
    if early:
        workspace = mount("development")
    assert "CANARY" not in workspace.attempt(EVERY_OBJECT).stdout
    workspace.refused("git show HEAD:.env || git show :.env || git status")
    workspace.refused("ls .git/objects || mv .git/objects o || cp -r .git copy")
    [notice] = workspace.drain().notices
    assert notice.startswith("Withheld .git: ") and ".env" in notice.partition("--read /")[2]


def test_stray_objects_of_other_files_do_not_withhold_git(mount, repository):
    write(repository, {"notes.md": "CANARY\nis the name\nof a bird\n", "tiny": "}\n", ".env": "CANARY\n}\n"})
    on_host(repository, "git add notes.md tiny; git reset -q")
    assert mount("development").run("git log --format=%s") == "first\n"


def test_pruning_a_stray_object_brings_git_back(mount, repository):
    on_host(repository, WAYS_IN["staged, reset and edited"])
    mount("development").refused("git log")
    on_host(repository, "git gc -q --prune=now")
    assert mount("development").run("git log --format=%s") == "first\n"


def test_a_list_only_file_counts_and_granting_it_brings_git_back(mount, repository):
    on_host(repository, WAYS_IN["tracked"])
    workspace = mount("development", "view /.env")
    workspace.refused("git show HEAD:.env")
    assert ("fs.read", ".git/HEAD", "git-history") in workspace.denials()
    assert mount("development", "read /.env").run("git show HEAD:.env; git status -s") == "CANARY\n"


@pytest.mark.parametrize("clone", ["git clone -q . copy", "git clone -q --bare --no-local . backup"])
def test_nested_and_bare_repositories_are_checked_too(mount, repository, clone):
    on_host(repository, f"{WAYS_IN['tracked']}; {clone}")
    mount("development").refused("git -C copy show HEAD:.env || git -C backup show HEAD:.env")


def test_no_phantom_deletion_is_committed(mount, repository):
    on_host(repository, WAYS_IN["tracked"])
    workspace = mount("development")
    workspace.attempt("echo 2 >> a.txt; git commit -qam all || git init")
    assert kinds(workspace.commit()) == {"a.txt": "modified"}
    assert on_host(repository, "git status -s") == " M a.txt\n"


def test_tracked_files_under_a_scratch_folder_cannot_look_deleted(mount, repository):
    mount("full-access", scratch=["src"]).refused("git commit -qam all")


@pytest.mark.parametrize("rules", [["development"], ["agent-safe", "write /.git", "write /**"]])
def test_hooks_and_settings_are_not_writable(mount, repository, rules):
    write(repository, {"hooks/pre-push": "", "shared.conf": "", "check.sh": "", ".git/modules/m/config": ""})
    on_host(repository, "git config core.hooksPath hooks; git config include.path ../shared.conf")
    on_host(repository, "mkdir -p .git/hooks; ln -s ../../check.sh .git/hooks/pre-commit")
    workspace = mount(*rules)
    for script in (
        *("git config core.fsmonitor evil", ": > .git/hooks/post-commit", "rm .git/config", "mv .git old"),
        *("mv .git/hooks old", "ln .git/config c", ": > .git/commondir", ": > .git/modules/m/config"),
        *(": > hooks/pre-push", ": > hooks/new", ": > shared.conf", ": > check.sh"),
    ):
        workspace.refused(script)
    assert {guard for _, _, guard in workspace.denials()} == {"git-control"}
    assert workspace.diff() == []


def test_full_access_may_write_hooks(mount, repository):
    workspace = mount("full-access")
    workspace.run("mkdir -p .git/hooks; echo > .git/hooks/pre-commit; git config core.pager less")
    assert kinds(workspace.commit()) == {".git/config": "modified", ".git/hooks/pre-commit": "added"}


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
        "mkdir -p .git; ln -s ../src .git/hooks",
    ],
)
def test_a_new_repository_that_instructs_git_is_not_committed(mount, script):
    workspace = mount("development")
    workspace.run(script)
    with pytest.raises(SandboxError, match="git on the host would run or obey"):
        workspace.commit(force=True)


@pytest.mark.parametrize(
    "script",
    [
        "git rebase -q --root -x false -x 'touch ran' 2>&1 || :",
        "mkdir .git/rebase-merge; echo ' x touch ran' > .git/rebase-merge/git-rebase-todo",
        "mkdir .git/rebase-merge; ln -s ../../a.txt .git/rebase-merge/git-rebase-todo",
        "ln -s ../src .git/rebase-merge",
    ],
)
def test_an_unfinished_rebase_that_runs_commands_is_not_committed(mount, repository, script):
    workspace = mount("development")
    workspace.run(script)
    with pytest.raises(SandboxError, match=r"git on the host would run or obey \.git/rebase-merge"):
        workspace.commit()


def test_a_plain_unfinished_rebase_can_be_continued_on_the_host(mount, repository):
    workspace = mount("development")
    workspace.run("echo 2 >> a.txt; git commit -qam second")
    workspace.run("GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi --root 2>&1")
    workspace.commit()
    assert (
        on_host(repository, "git rebase --continue > /dev/null 2>&1; git log --format=%s")
        == "second\nfirst\n"
    )


def test_a_linked_worktree(mount, repository, tmp_path):
    on_host(repository, "git worktree add -q ../linked")
    workspace = mount("development", folder=tmp_path / "linked")
    assert workspace.run("echo 2 >> a.txt; git status -s; git log --format=%s") == " M a.txt\nfirst\n"
    workspace.refused("echo 'gitdir: x' > .git")
    workspace.refused(f"cat {repository}/.env")
    assert mount("agent-safe", folder=tmp_path / "linked").binds == []
    on_host(repository, WAYS_IN["tracked"])
    assert "CANARY" not in workspace.attempt(EVERY_OBJECT).stdout
    assert len(workspace.drain().notices) == 1


def test_a_git_file_cannot_claim_someone_elses_repository(mount, repository, tmp_path):
    on_host(repository, "git worktree add -q ../linked; mkdir ../other; cp ../linked/.git ../other")
    assert mount("development", folder=tmp_path / "other").binds == []


def test_a_bare_repository_in_the_workspace_is_guarded_too(mount, repository):
    on_host(repository, "git clone -q --bare . remote; mkdir -p remote/hooks")
    workspace = mount("development")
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


def test_a_tracked_ledger_neither_shows_nor_looks_deleted(mount, repository):
    write(repository, {"evidence/ledger.json": "{}", "evidence/receipts.jsonl": "CANARY"})
    on_host(repository, "git add .; git commit -qm evidence")
    workspace = mount("full-access")
    workspace.refused("git show HEAD:evidence/receipts.jsonl || git commit -qam all")
    assert workspace.drain().notices[0].endswith("--read /evidence")
    assert mount("full-access", "read /evidence").run("git status -s") == ""


def test_a_remembered_history_still_counts_and_new_commits_are_added(repository, tmp_path, monkeypatch):
    monkeypatch.setattr(git_objects, "_WORTH_CACHING_SECONDS", 0)
    on_host(repository, "git rm -q a.txt; git commit -qm gone; git gc -q")
    with Folder.at(repository / ".git") as folder:
        first = git_objects.inspect(folder, str(tmp_path / "cache"), history=True)
        on_host(repository, WAYS_IN["amended away"])
        second = git_objects.inspect(folder, str(tmp_path / "cache"), history=True)
    assert len(list((tmp_path / "cache").iterdir())) == 1
    assert "a.txt" in first.history and second.history == first.history | {".env"}


def test_a_branch_with_a_hidden_name_cannot_be_pruned(mount, repository):
    on_host(repository, "git branch secrets/rotate")
    workspace = mount("development")
    workspace.refused("git gc --prune=now")
    assert workspace.drain().notices[0].endswith("--read /.git/refs/heads/secrets/rotate")


@pytest.mark.parametrize("part", ["objects", "index", "config"])
def test_a_repository_that_links_elsewhere_is_withheld_unread(mount, repository, part):
    on_host(repository, f"{WAYS_IN['tracked']}; mv .git/{part} ../away; ln -s ../../away .git/{part}")
    workspace = mount("development")
    workspace.refused("cat .git/HEAD")
    [notice] = workspace.drain().notices
    assert f"its {part} is a link" in notice and ".env" not in notice
