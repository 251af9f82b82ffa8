"""Work that no branch, stash or file of the sandbox holds is not thrown away unasked."""

import pytest

from agentboundary.sandbox import SandboxError
from tests.sandbox.filesystem.mounted import kinds, on_host, write
from tests.sandbox.git.repositories import inside

ONLY_STAGED = "echo precious > new; git add new; rm new"


@pytest.mark.parametrize("then", ["true", "git repack -qd"])
def test_it_lands_on_a_branch_of_its_own(sandbox, repository, then):
    inside(sandbox, f"{ONLY_STAGED}; {then}")
    assert b"+precious" in sandbox.patch()
    (change,) = sandbox.commit()
    assert on_host(repository, f"git show {change.landed_on}:new") == "precious\n"
    assert on_host(repository, "git log --format=%s; git status -s -uno") == "first\n"
    assert sandbox.diff() == [] and inside(sandbox, "git status -s new") == "AD new\n"


@pytest.mark.parametrize("paths", [None, ["refs/staged", "a.txt"]])
def test_discarding_unstages(sandbox, paths):
    inside(sandbox, f"{ONLY_STAGED}; echo 2 >> a.txt; git add a.txt")
    assert kinds(sandbox.diff()) == {"refs/staged": "added", "a.txt": "modified"}
    sandbox.discard(paths)
    assert sandbox.diff() == [] and inside(sandbox, "git status -s -uno") == ""


def test_what_a_file_or_the_host_has_is_not_listed_twice(open_sandbox, repository):
    write(repository, {".gitattributes": "*.bat eol=crlf\n"})
    on_host(repository, ONLY_STAGED)
    sandbox = open_sandbox()
    inside(sandbox, r"printf 'x\r\n' > x.bat; echo 2 >> a.txt; git add x.bat a.txt; touch a.txt")
    assert kinds(sandbox.diff()) == {"x.bat": "added", "a.txt": "modified"}
    sandbox.commit()
    assert sandbox.diff() == []


@pytest.mark.parametrize("command", ["rebase", "merge"])
def test_what_an_unfinished_command_has_stashed_is_pending(sandbox, command):
    inside(sandbox, "git checkout -qb topic; echo 1 > a.txt; git commit -qam one; git checkout -q main")
    inside(sandbox, "echo 2 > a.txt; git commit -qam two; echo precious > b.txt")
    inside(sandbox, f"git {command} --autostash topic || cat b.txt")
    assert b"+precious" in sandbox.patch()
    sandbox.discard()
    assert sandbox.diff() == []


def test_commits_of_a_new_submodule_without_a_work_tree_stay_until_they_are_discarded(sandbox):
    inside(sandbox, "git init -q /tmp/lib; git -C /tmp/lib commit -qm lib --allow-empty")
    inside(sandbox, "git -c protocol.file.allow=always submodule -q add /tmp/lib lib")
    assert "modules/lib/HEAD" not in kinds(sandbox.diff())
    inside(sandbox, "git -C lib commit -qm precious --allow-empty; rm -r lib")
    with pytest.raises(SandboxError, match=r"modules/lib/HEAD.*no place to land"):
        sandbox.commit()
    sandbox.discard("modules/lib/HEAD")
    assert kinds(sandbox.commit()) == {".gitmodules": "added"}
    assert sandbox.diff() == []
