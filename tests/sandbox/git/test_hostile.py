"""A repository cannot make us run its programs, read elsewhere, or use time and memory without end."""

import pytest

from agentboundary.sandbox.git import history
from agentboundary.sandbox.git.runner import Git, GitError
from tests.sandbox.filesystem.mounted import on_host
from tests.sandbox.git.repositories import git_notices, inside

NESTED_TREES = """
o=$(echo x | git hash-object -w --stdin); kind="100644 blob"
for level in 1 2 3 4 5 6 7 8 9; do
    o=$(for i in 0 1 2 3 4 5 6 7 8 9; do printf '%s %s\\td%s\\n' "$kind" $o $i; done | git mktree); kind="040000 tree"
done
git branch wide $(git commit-tree -m wide $o)
"""


def test_none_of_its_programs_run(open_sandbox, repository, tmp_path):
    plant = f"printf '#!/bin/sh\\ntouch {tmp_path}/ran' > ../evil; chmod +x ../evil; mkdir -p .git/hooks"
    hooks = "for h in post-index-change reference-transaction; do cp ../evil .git/hooks/$h; done"
    settings = f"for k in core.fsmonitor filter.x.clean core.pager; do git config $k {tmp_path}/evil; done"
    on_host(
        repository, f"{plant}; {hooks}; {settings}; echo '* filter=x' > .git/info/attributes; touch a.txt"
    )
    assert inside(open_sandbox(), "git status -s") == ""
    assert not (tmp_path / "ran").exists()


def test_a_billion_paths_in_nine_trees_cost_nothing(open_sandbox, repository):
    on_host(repository, NESTED_TREES)
    assert inside(open_sandbox(), "git log --format=%s wide") == "wide\n"


def test_too_many_entries_are_refused(open_sandbox, monkeypatch):
    monkeypatch.setattr(history, "_FREE_ENTRIES", 2)
    sandbox = open_sandbox()
    assert sandbox.run("cat .git/HEAD").exit_code == 1
    assert "far more files than its size explains" in git_notices(sandbox)[0]


@pytest.mark.parametrize("part", ["objects", "index", "refs/heads"])
def test_a_link_out_of_the_git_folder_is_not_followed(open_sandbox, repository, part):
    on_host(repository, f"mv .git/{part} ../away; ln -s $PWD/../away .git/{part}")
    assert open_sandbox().run("git log").stdout == ""


@pytest.mark.parametrize(
    "claim",
    [
        "git worktree add -q ../linked; cp ../linked/.git ../other/inner",
        "echo gitdir: $PWD/.git > ../other/inner/.git",
        "git clone -q --shared . ../other/inner",
    ],
)
def test_a_folder_cannot_claim_another_repository(open_sandbox, repository, claim):
    on_host(repository, f"mkdir -p ../other/inner; {claim}")
    assert open_sandbox(path=repository.parent / "other").run("git -C inner log").stdout == ""


def test_confined_git_sees_no_other_file(repository, tmp_path):
    on_host(repository, f"printf '[a]\\nb = CANARY' > ../more; git config include.path {tmp_path}/more")
    assert Git(repository / ".git").text("config", "a.b", ok=[1]) == ""
    assert Git(repository / ".git", readable=[tmp_path / "more"]).text("config", "a.b") == "CANARY"
    with pytest.raises(GitError, match="Read-only"):
        Git(repository / ".git").run("branch", "new")


def test_limits_on_time_memory_and_output(repository):
    on_host(repository, NESTED_TREES)
    with pytest.raises(GitError, match="wrote more than 1 MiB"):
        Git(repository / ".git", output_bytes=1 << 20).run("ls-tree", "-r", "wide")
    with pytest.raises(GitError, match=r"(?i)out of memory"):
        Git(repository / ".git", memory_bytes=32 << 20).run("diff-tree", "-r", "--root", "wide")
    on_host(repository, "rm .git/config; mkfifo .git/config")
    with pytest.raises(GitError, match="took more than"):
        Git(repository / ".git", seconds=0.2).run("log")
