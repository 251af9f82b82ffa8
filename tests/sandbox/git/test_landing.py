"""What was committed in a sandbox is shown, and lands without taking anything from the host."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from agentboundary import verify
from agentboundary.cli import main
from agentboundary.sandbox import CommitConflictError, InvalidConfigurationError, Sandbox
from tests.sandbox.filesystem.mounted import kinds, on_host
from tests.sandbox.git.repositories import inside
from tests.sandbox.git.test_layouts import LAYOUTS, ORIGIN
from tests.sandbox.support import receipts

MAIN = "refs/heads/main"
COMMIT = "echo agent >> a.txt; git commit -qam agent"
STATUS = "git status --porcelain -- . ':!.env'"


def subjects(folder, revision="main"):
    return on_host(folder, f"git log --format=%s {revision}").split()


def test_commits_are_shown_before_uncommitted_changes(sandbox):
    inside(
        sandbox,
        "git checkout -qb side; echo on-side > s; git add s; git commit -qm side; git checkout -q main",
    )
    inside(sandbox, f"{COMMIT}; echo later >> a.txt; echo loose > c")
    main, side, *files = sandbox.diff()
    assert (main.path, side.path, kinds(files)) == (
        MAIN,
        "refs/heads/side",
        {"a.txt": "modified", "c": "added"},
    )
    assert [(commit.subject, commit.paths) for commit in main.commits] == [("agent", ("a.txt",))]
    patch = sandbox.patch().decode()
    assert [line for line in patch.split("\n") if line[:1] == "+" != line[1:2]] == [
        *("+agent", "+on-side", "+later", "+loose")
    ]
    assert ".git/" not in patch and b"on-side" not in sandbox.patch("a.txt")


def test_reading_and_switching_leave_nothing_pending(open_sandbox, repository):
    on_host(
        repository,
        "git checkout -qb other; mkdir d; echo x > d/x; git add d; git rm -qr src; git commit -qm x",
    )
    on_host(repository, "git checkout -q main")
    sandbox = open_sandbox()
    for script in (
        "git status; git log; git gc -q",
        "git checkout -q other",
        "git checkout -q --detach main",
    ):
        inside(sandbox, script)
        assert sandbox.diff() == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_branch_fast_forwards_with_index_and_files(open_sandbox, repository, layout):
    on_host(repository, ORIGIN + LAYOUTS[layout])
    folder = repository.parent / "clone"
    sandbox = open_sandbox(path=folder)
    inside(
        sandbox, "echo 1 > one; git add one; git commit -qm one; git mv one two; git commit -qm two; echo > 3"
    )
    head = inside(sandbox, "git rev-parse HEAD")
    on_host(folder, "git status")
    sandbox.commit()
    assert on_host(folder, "git rev-parse HEAD") == head and (folder / "two").exists()
    assert on_host(folder, "git status --short -- . ':!.env'") == "?? 3\n"
    on_host(folder, "git fsck --strict")
    assert sandbox.diff() == []


def test_files_and_folders_change_places_and_work_goes_on(sandbox, repository):
    inside(sandbox, "git rm -qr a.txt src; mkdir a.txt; echo > a.txt/x; ln -s b.txt src; chmod +x b.txt")
    inside(sandbox, "git add -A; git commit -qm swap")
    assert kinds(sandbox.diff()) == {MAIN: "modified"}
    sandbox.commit()
    inside(sandbox, 'test -z "$(git status -s)"; echo 2 >> b.txt; git commit -qam again')
    sandbox.commit()
    assert subjects(repository) == ["again", "swap", "first"] and not on_host(repository, STATUS)


def test_each_commit_gets_a_receipt_and_the_hosts_git_raises_no_alarm(sandbox, repository):
    inside(sandbox, f"{COMMIT}; git commit -q --allow-empty -m second; git branch same")
    on_host(repository, "git gc -q --prune=now; touch b.txt; git status")
    sandbox.commit()
    sandbox.stop()
    landed = on_host(repository, "git rev-list --reverse HEAD~2..; git gc -q >&2; git status >&2").split()
    assert [arguments["id"] for _, arguments in receipts(sandbox.ledger, "git.commit")] == landed
    assert [arguments["ref"] for _, arguments in receipts(sandbox.ledger, "git.ref")] == [
        MAIN,
        "refs/heads/same",
    ]
    assert verify([sandbox.ledger], workspace=repository).verdict == "verified"


HOST_STATE = "git for-each-ref | grep -v agentboundary; git reflog; git ls-files -s; git status -s; git diff"
APART = {
    "the host committed": (COMMIT, "echo human >> a.txt; git commit -qam human"),
    "the host amended and pruned": (
        COMMIT,
        "git commit -q --amend -m new; git reflog expire --expire=now --all; git gc -q --prune=now",
    ),
    "the host staged the file": (COMMIT, "echo staged > a.txt; git add a.txt; echo a > a.txt"),
    "the host staged a file in the way": (
        "mkdir d; echo > d/x; git add d; git commit -qm agent",
        "echo > d; git add d; rm d",
    ),
    "the host is merging": (COMMIT, "git rev-parse HEAD > .git/MERGE_HEAD"),
    "the host has it in another worktree": (COMMIT, "git checkout -qb x; git worktree add -q ../w main"),
    "the host deleted it": (COMMIT, "git checkout -qb x; git branch -qD main"),
    "amended": ("echo agent >> a.txt; git commit -qa --amend -m agent", "true"),
    "detached": (f"git checkout -q --detach; {COMMIT}", "true"),
    "left behind": (f"git branch old; {COMMIT}; git checkout -q old; git branch -qm x", "git branch x"),
    "in a worktree": (f"git worktree add -q --detach /tmp/w; cd /tmp/w; {COMMIT}", "true"),
    "named like a tag": (f"git checkout -qb v1; {COMMIT}", "git tag v1"),
    "named like a folder": (f"git checkout -qb a; {COMMIT}", "git branch a/b"),
}


@pytest.mark.parametrize("case", APART)
def test_commits_get_a_branch_of_their_own_even_with_force(sandbox, repository, case):
    inside(sandbox, APART[case][0])
    on_host(repository, APART[case][1])
    before = on_host(repository, HOST_STATE)
    (landed,) = [change for change in sandbox.commit(force=True) if change.reason]
    assert landed.landed_on.startswith("refs/heads/agentboundary/") and landed.reason in str(landed)
    assert subjects(repository, landed.landed_on)[0] == "agent"
    assert on_host(repository, HOST_STATE) == before and sandbox.diff() == []
    on_host(repository, "git fsck --strict")


def test_unrelated_staged_and_unstaged_work_stays(sandbox, repository):
    inside(sandbox, COMMIT)
    on_host(repository, "echo staged >> b.txt; git add b.txt; echo edited >> src/main.py")
    sandbox.commit()
    assert subjects(repository)[0] == "agent" and on_host(repository, STATUS) == "M  b.txt\n M src/main.py\n"


def test_an_edit_on_the_host_is_a_conflict_that_a_branch_avoids(sandbox, repository):
    inside(sandbox, COMMIT)
    (repository / "a.txt").write_text("mine")
    with pytest.raises(CommitConflictError):
        sandbox.commit()
    for name in ("main", "a..b", "HEAD", ""):
        with pytest.raises(InvalidConfigurationError):
            sandbox.commit(branch=name)
    sandbox.commit(branch="review")
    inside(sandbox, "echo more >> a.txt; git commit -qam more")
    sandbox.commit(branch="review")
    assert subjects(repository, "review") == ["more", "agent", "first"] and subjects(repository) == ["first"]
    assert (repository / "a.txt").read_text() == "mine"


def test_a_new_branch_lands_without_switching_the_host(sandbox, repository):
    inside(sandbox, f"git checkout -qb feature; {COMMIT}; echo later >> a.txt; echo > loose")
    sandbox.commit()
    assert subjects(repository, "feature")[0] == "agent" and on_host(repository, STATUS) == "?? loose\n"
    (waiting,) = sandbox.diff()
    assert waiting.path == "a.txt" and "builds on commits" in waiting.conflict
    inside(sandbox, "git commit -qam later")
    sandbox.commit()
    assert subjects(repository, "feature")[0] == "later" and sandbox.diff() == []


def test_commits_rebased_onto_the_hosts_fast_forward(sandbox, repository):
    inside(sandbox, f"git checkout -qb work; {COMMIT}")
    on_host(
        repository, "git checkout -qb up; echo up > u; git add u; git commit -qm up; git checkout -q main"
    )
    inside(sandbox, "git rebase -q up; git checkout -q main; git merge -q work")
    sandbox.commit()
    assert subjects(repository) == ["agent", "up", "first"] and not on_host(repository, STATUS)


def test_tags_and_stashes_land_beside_the_hosts(open_sandbox, repository):
    on_host(repository, "git tag v0; echo mine >> b.txt; git stash -q")
    sandbox = open_sandbox()
    inside(sandbox, "echo one >> a.txt; git stash -q; echo two > new; git stash -qu; git tag -am note v1")
    inside(sandbox, "git tag -fam moved v0")
    assert all(text in sandbox.patch() for text in (b"+one", b"+two", b"note"))
    landed = sandbox.commit()
    assert (
        on_host(repository, "git stash list | wc -l; git cat-file -t v0; git cat-file -t v1")
        == "1\ncommit\ntag\n"
    )
    for stash in (change for change in landed if change.type == "stash"):
        on_host(repository, f"git stash apply {stash.landed_on}")
    assert on_host(repository, "cat a.txt new") == "a\none\ntwo\n" and sandbox.diff() == []


def test_the_first_commit_of_an_unborn_branch(open_sandbox, tmp_path):
    on_host(tmp_path, "git init -qb main new")
    sandbox = open_sandbox(path=tmp_path / "new")
    inside(sandbox, "echo > a; git add a; git commit -qm root")
    sandbox.commit()
    assert subjects(tmp_path / "new") == ["root"] and not on_host(tmp_path / "new", STATUS)


def test_a_submodules_commits_land_with_those_that_name_them(open_sandbox, repository):
    on_host(
        repository, "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib"
    )
    on_host(repository, "git commit -qm lib; git -C lib checkout -q --detach")
    sandbox = open_sandbox()
    inside(sandbox, f"(cd lib; {COMMIT}); git commit -qam bump")
    assert list(kinds(sandbox.diff())) == [MAIN, "lib/HEAD"] and b"+++ b/lib/a.txt" in sandbox.patch()
    sandbox.commit()
    assert subjects(repository / "lib", "HEAD")[0] == "agent" and not on_host(repository, STATUS)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_large_files_land_in_the_hosts_store(open_sandbox, repository):
    on_host(
        repository,
        "git lfs install --local; git lfs track '*.bin'; git add .gitattributes; git commit -qm lfs",
    )
    sandbox = open_sandbox()
    inside(sandbox, "git checkout -qb big; printf 'x\\0y' > x.bin; git add x.bin; git commit -qm big")
    assert list(kinds(sandbox.diff())) == ["refs/heads/big"]
    sandbox.commit()
    assert on_host(repository, "git checkout -q big; cat x.bin") == "x\0y"


def test_converted_line_endings_count_as_committed(sandbox):
    inside(sandbox, "printf 'a\\r\\n' > w.txt; git -c core.autocrlf=input add w.txt; git commit -qm w")
    assert list(kinds(sandbox.diff())) == [MAIN]


def test_parts_can_be_committed_or_discarded(sandbox, repository):
    inside(sandbox, f"echo x >> b.txt; git stash -q; git tag v1; {COMMIT}; echo > loose")
    sandbox.commit("loose")
    sandbox.discard(["refs/stash", MAIN])
    assert kinds(sandbox.diff()) == {"refs/tags/v1": "added", "a.txt": "modified"}
    assert inside(sandbox, "git stash list; git status -s a.txt") == " M a.txt\n"
    inside(sandbox, "git checkout -qb x; git commit -qam again")
    sandbox.discard()
    assert sandbox.diff() == [] and inside(sandbox, "git status -sb -uno; git tag") == "## main\n"
    assert subjects(repository, "--all") == ["first"]


@pytest.mark.parametrize("script", ["git commit -q --allow-empty -m x", "git branch x", "git tag x"])
def test_the_command_line_keeps_work_that_is_only_in_git(repository, script):
    run = [
        sys.executable,
        "-m",
        "agentboundary",
        "sandbox",
        "run",
        "--preset=development",
        "sh",
        "-c",
        script,
    ]
    done = subprocess.run(run, cwd=repository, input="", capture_output=True, text=True)
    assert "1 change pending" in done.stderr and "refs/" in done.stderr
    (row,) = json.loads(CliRunner().invoke(main, ["sandbox", "diff", "--json", f"--dir={repository}"]).stdout)
    assert len(row["commits"]) == ("commit" in script)
    assert CliRunner().invoke(main, ["sandbox", "commit", f"--dir={repository}"]).exit_code == 0
    assert on_host(repository, f"git rev-parse {row['path']}").strip() == row["after"]


# Dies, with no clean-up, just before it starts its nth program or renames its nth file.
DYING_COMMIT = """
import os, sys
from agentboundary.sandbox import Sandbox

def die_at(event, _, left=[int(sys.argv[2])]):
    if event in ("os.rename", "subprocess.Popen"):
        left[0] -= 1
        if not left[0]:
            os._exit(9)

sandbox = Sandbox.connect(sys.argv[1])
sys.addaudithook(die_at)
sandbox.commit()
"""


def test_a_commit_that_dies_at_any_step_is_finished_by_the_next(sandbox, repository):
    for step in range(12, 100):
        inside(sandbox, f"echo {step} >> a.txt; git commit -qam {step}")
        sandbox.stop()
        done = subprocess.run([sys.executable, "-c", DYING_COMMIT, sandbox.id, str(step)])
        Sandbox.connect(sandbox.id).commit()
        assert subjects(repository)[0] == str(step) and not on_host(repository, STATUS)
        if done.returncode != 9:
            break
        sandbox.start()
    assert done.returncode == 0 and step > 15
    recorded = {
        a["id"] for r, a in receipts(sandbox.ledger, "git.commit") if r["execution"]["status"] == "success"
    }
    assert recorded == set(on_host(repository, "git rev-list --min-parents=1 main").split())


def test_a_subfolders_commit_lands_in_a_users_repository(open_sandbox, repository):
    sandbox = open_sandbox(path=repository / "src")
    inside(sandbox, "echo 2 >> main.py; git commit -qam agent")
    owner = os.geteuid() or 12345
    on_host(repository, f"chown -R {owner} .")
    sandbox.commit()
    assert {path.lstat().st_uid for path in repository.rglob("*")} == {owner}
    on_host(repository, f"chown -R {os.geteuid()} .")
    assert subjects(repository) == ["agent", "first"] and not on_host(repository, STATUS)


def test_root_leaves_a_users_repository_to_that_user(sandbox, repository):
    inside(sandbox, f"{COMMIT}; git branch a/b")
    owner = os.geteuid() or 12345
    on_host(repository, f"chown -R {owner} .")
    sandbox.commit()
    assert {path.lstat().st_uid for path in repository.rglob("*")} == {owner}
    assert on_host(repository, "cat .git/refs/heads/main") == inside(sandbox, "git rev-parse HEAD")


def test_a_new_repository_is_one_line_and_repacking_it_raises_no_alarm(sandbox, repository):
    inside(sandbox, "git init -q new; cd new; echo > f; git add f; git commit -qm x")
    file, new = sandbox.diff()
    assert (file.path, str(new)) == ("new/f", "added    new/.git (new repository, 1 commit: x)")
    assert [commit.paths for commit in new.commits] == [("new/f",)]
    assert b"# commit " in sandbox.patch() and b".git/" not in sandbox.patch()
    inside(sandbox, "git -C new config core.pager evil")
    assert b"pager = evil" in sandbox.patch()
    inside(sandbox, "git -C new config --unset core.pager")
    sandbox.commit()
    sandbox.stop()
    on_host(repository, "git -C new gc -q")
    assert verify([sandbox.ledger], workspace=repository).verdict == "verified"


def test_force_does_not_replace_a_ref_that_lands_as_a_file(sandbox, repository):
    inside(sandbox, "git init -qb main new; git -C new commit -q --allow-empty -m agent")
    on_host(repository, "git init -qb main new; git -C new commit -q --allow-empty -m human")
    with pytest.raises(CommitConflictError, match="Even force"):
        sandbox.commit(force=True)
    assert subjects(repository / "new") == ["human"]
