"""Pending sandboxes of format 2, frozen with commits in their git folders, still open and land."""

import shutil
from pathlib import Path

import pytest

from agentboundary.sandbox.changes.pending import Pending
from tests.sandbox.filesystem.mounted import kinds, on_host

HOST = """
export GIT_AUTHOR_DATE='2020-01-01T00:00Z' GIT_COMMITTER_DATE='2020-01-01T00:00Z'
git init -qb main; echo a > a.txt; echo CANARY > .env; git add .; git commit -qm first
"""


# Each holds the project's `src` folder. Its commit "second" has landed on the branch `review`, and "third" has not.
SUBFOLDERS = ["format-2-whole-repository", "format-2-subfolder"]
WITH_SUBFOLDER = """
mkdir src; echo 1 > src/n; git add src; git commit -qm src; echo b > b.txt; git add .; git commit -qm beside
git checkout -qb review; echo 2 > src/n; git commit -qam second; git checkout -q main
"""


def thawed(name, tmp_path, script):
    (project := tmp_path / "project").mkdir()
    on_host(project, script)
    state = shutil.copytree(Path(__file__).parent / name, tmp_path / "home/sb_frozen")
    for file in (state / "pending.json", *state.glob("git/*/record.json")):
        file.write_text(file.read_text().replace("/PROJECT", str(project)))
    return project, Pending(state)


def test_its_commit_lands(tmp_path, sandboxes_work):
    project, pending = thawed("format-2", tmp_path, HOST)
    assert kinds(pending.diff()) == {"refs/heads/main": "modified"}
    pending.commit()
    script = "git fsck; git status -s; git log --format=%s; cat new.txt; git show HEAD:.env"
    assert on_host(project, script) == "second\nfirst\nnew\nCANARY\n"


@pytest.mark.parametrize("name", SUBFOLDERS)
def test_a_subfolders_commit_continues_the_branch_that_has_landed(tmp_path, sandboxes_work, name):
    project, pending = thawed(name, tmp_path, HOST + WITH_SUBFOLDER)
    (change,) = pending.diff()
    assert [commit.subject for commit in change.commits] == ["third"]
    pending.commit(branch="review")
    script = "git fsck; git status -s; git log --format=%s review; git show review:src/n review:b.txt"
    assert on_host(project, script) == "third\nsecond\nbeside\nsrc\nfirst\n3\nb\n"
