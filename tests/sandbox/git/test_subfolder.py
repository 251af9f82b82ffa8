"""A subfolder of a repository has a history of its own, and its commits land in the whole repository."""

import random
import shutil

import pytest

from agentboundary.sandbox.git.inherited import IGNORE, restated
from agentboundary.sandbox.git.record import shared_cache
from tests.sandbox.filesystem.mounted import on_host, write
from tests.sandbox.git.repositories import assert_nothing_leaks, git_notices, inside
from tests.sandbox.git.test_layouts import LAYOUTS
from tests.sandbox.git.test_made_inside import LIBRARY
from tests.sandbox.support import receipts

MONOREPO = """
rm .env; git add .; git commit -q --amend -m first
git checkout -qb side; echo 2 >> apps/CANARY/x; git commit -qam CANARY-side; git checkout -q main
echo 2 >> apps/web/a; git commit -qam web; git merge -q -m CANARY-merge side; git tag -am CANARY-notes v1
git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true
"""
COMMIT = "echo agent >> a; git commit -qam agent"
BESIDE = "echo 3 >> apps/CANARY/x; git commit -qam CANARY-later"


@pytest.fixture
def monorepo(repository):
    files = {"apps/web/a": "a\n", "apps/web/b/c": "c\n", "apps/web/x.key": "CANARY", "apps/CANARY/x": "1\n"}
    files |= {".gitignore": "*.log\n/apps/CANARY/out\n/apps/*/dist/\n", "apps/.gitignore": "!web/kept.log\n"}
    write(repository, files | {".gitattributes": "*.md text\n", "apps/web/.gitattributes": "raw.md -text\n"})
    on_host(repository, MONOREPO)
    return repository


@pytest.fixture
def web(open_sandbox, monorepo):
    return open_sandbox(path=monorepo / "apps/web")


def test_it_sees_nothing_of_its_neighbours(open_sandbox, monorepo):
    on_host(
        monorepo, "echo CANARY > CANARY; echo 3 >> apps/web/a; git add .; git config submodule.CANARY.url x"
    )
    web = open_sandbox(path=monorepo / "apps/web")
    script = "git status -s; git log --format=%s; git describe; git ls-files"
    assert inside(web, script) == "M  a\nweb\nfirst\nv1\n.gitattributes\na\nb/c\nx.key\n"
    script = "git check-ignore x.log kept.log dist/x b/dist/x; git check-attr text x.md raw.md"
    assert inside(web, script) == "x.log\ndist/x\nx.md: text: set\nraw.md: text: unset\n"
    assert_nothing_leaks(web)
    assert web.diff() == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_commits_land_on_the_hosts_newest(open_sandbox, monorepo, layout):
    on_host(
        monorepo,
        f"{BESIDE}; from=file://$PWD; cd ..; {LAYOUTS[layout].replace('index lib', 'index apps/web/d')}",
    )
    clone = monorepo.parent / "clone"
    web = open_sandbox(path=clone / "apps/web")
    assert "CANARY" not in inside(web, "git cat-file --batch-all-objects --batch | cat -v")
    inside(web, f'test -z "$(git status -s)"; {COMMIT}; git mv a d.txt; git commit -qm moved')
    start = on_host(clone, "git commit -qm meanwhile --allow-empty; git rev-parse HEAD")
    web.commit()
    script = "git fsck --strict >&2; git status -s; git rev-parse HEAD~2; git diff --name-status --no-renames HEAD~2"
    assert on_host(clone, script) == f"{start}D\tapps/web/a\nA\tapps/web/d.txt\n"
    assert inside(web, "git status -s; git log -2 --format=%s") == "moved\nagent\n"
    assert web.diff() == [] and git_notices(web) == []


def test_work_goes_on_and_receipts_name_the_hosts_commits(web, monorepo):
    start = on_host(monorepo, "git rev-parse HEAD").strip()
    before = inside(web, f"{COMMIT}; git rev-parse HEAD")
    shutil.rmtree(shared_cache())
    web.commit()
    assert inside(web, "git rev-parse HEAD") == before
    inside(web, "git commit -qm empty --allow-empty; git tag -am notes v2; echo s >> a; git stash -qu")
    stash = next(change for change in web.commit() if change.type == "stash")
    landed = on_host(monorepo, f"git rev-list {stash.landed_on} ^{start}").split()
    on_host(monorepo, f"git stash apply -q {stash.landed_on}; git commit -qam human; {BESIDE}")
    assert inside(web, f"{COMMIT}; git log -3 --format=%s") == "agent\nhuman\nagent\n"
    web.commit()
    web.stop()
    recorded = {arguments["id"] for _, arguments in receipts(web.ledger, "git.commit")}
    script = "git rev-parse HEAD; git status -s; git tag -l --format='%(subject) %(*subject)' v2"
    assert on_host(monorepo, script) == f"{recorded.difference(landed).pop()}\nnotes empty\n"
    assert len(recorded) == len(landed) + 1


UP = "git checkout -qb up; echo up > apps/web/up; echo up > {}; git add .; git commit -qm up; git checkout -q main"


@pytest.mark.parametrize(
    ("host", "agent", "is_merged"),
    [
        (UP.format("README"), "git merge -q up", True),
        (f"{UP.format('README')}; {BESIDE}", "git merge -q up", True),
        (f"{UP.format('README')}; {BESIDE}", f"{COMMIT}; git merge -q -m merge up", True),
        (f"{UP.format('apps/CANARY/x')}; {BESIDE}", f"{COMMIT}; git merge -q -m merge up", False),
    ],
)
def test_a_merge_neither_drops_nor_checks_out_a_neighbours_change(
    open_sandbox, monorepo, host, agent, is_merged
):
    before = on_host(monorepo, f"{host}; git rev-parse main; cat apps/CANARY/x").split("\n", 1)
    web = open_sandbox(path=monorepo / "apps/web")
    inside(web, agent)
    landed = web.commit()[0]
    assert on_host(monorepo, "git fsck --strict; git status -s; cat apps/CANARY/x") == before[1]
    assert on_host(monorepo, f"git show {landed.landed_on}:apps/web/up") == "up\n"
    assert ("up" in on_host(monorepo, f"git branch --merged {landed.landed_on}").split()) == is_merged
    if is_merged:
        assert (
            "other folders" in landed.reason and on_host(monorepo, "git rev-parse main").strip() == before[0]
        )
        script = f"git merge -q --no-edit {landed.landed_on}; cat README apps/CANARY/x"
        assert on_host(monorepo, script) == f"up\n{before[1]}"


@pytest.mark.parametrize(
    "host", ["echo human >> apps/web/b/c; git commit -qam human", "git reset -q --hard side"]
)
def test_commits_get_a_branch_if_the_host_has_changed_the_subfolder(web, monorepo, host):
    inside(web, COMMIT)
    start = on_host(monorepo, f"git rev-parse HEAD; {host}")
    (landed,) = web.commit(force=True)
    assert "moved" in landed.reason and on_host(monorepo, f"git rev-parse {landed.landed_on}~") == start


WIP = "git checkout -qb wip; echo private >> apps/CANARY/x; git commit -qam private"
BRANCHING = f"""
git checkout -qb named main; {COMMIT}; git checkout -qb second; {COMMIT}
git checkout -q main; git switch -qc switched; echo 1 >> a; git commit -qam switched
git checkout -q v1; git switch -qc detached; echo 2 >> a; git commit -qam detached
git checkout -q wip; git switch -qc here; echo 3 >> a; git commit -qam here
git checkout -q wip; git tag release main
"""


def assert_branches_keep_their_start(sandbox, repository):
    inside(sandbox, BRANCHING)
    (tag,) = (change for change in sandbox.commit() if change.type == "tag")
    assert "several commits" in tag.reason and not on_host(repository, "git tag -l release")
    listed = "git branch --format='%(refname:short)'"
    assert on_host(repository, f"{listed} --contains wip").split() == ["here", "wip"]
    assert len(on_host(repository, f"{listed} --contains main").split()) == 7


def test_a_new_branch_starts_from_the_branch_that_was_named(open_sandbox, monorepo):
    on_host(monorepo, WIP)
    assert_branches_keep_their_start(open_sandbox(path=monorepo / "apps/web"), monorepo)


BOTH = "git checkout -qb both; echo b > apps/web/n; echo b > apps/CANARY/n; git add .; git commit -qm both"
MAIN_MOVES = (
    "git checkout -q main; echo m >> apps/web/a; echo m > {}; git add .; git commit -qm m; git checkout -q -"
)
AMEND = "git commit -q --amend -m better"


@pytest.mark.parametrize(
    ("host", "agent", "differing"),
    [
        (BOTH, AMEND, []),
        ("git reset -q --hard $(git rev-list --max-parents=0 HEAD)", AMEND, []),
        (f"{BOTH}; {BESIDE}; {MAIN_MOVES.format('README')}", "git rebase -q main", ["README", "apps/web/a"]),
        (
            f"{BOTH}; {MAIN_MOVES.format('apps/CANARY/n')}",
            "git rebase -q main",
            ["apps/CANARY/n", "apps/web/a"],
        ),
    ],
)
def test_a_rewritten_branch_keeps_its_changes_to_neighbours(open_sandbox, monorepo, host, agent, differing):
    on_host(monorepo, host)
    web = open_sandbox(path=monorepo / "apps/web")
    inside(web, agent)
    (landed,) = web.commit()
    assert on_host(monorepo, f"git diff --name-only HEAD {landed.landed_on}").split() == differing
    assert ("other folders" in landed.reason) == ("apps/CANARY/n" in differing)


def test_a_submodule_that_the_whole_repository_would_not_know_is_refused(web):
    inside(web, f"{LIBRARY}; git commit -qam module")
    assert "adds the submodule vendor/lib" in web.diff()[0].conflict


def test_a_clone_that_is_deepened_meanwhile_still_takes_the_commit(open_sandbox, monorepo):
    on_host(monorepo, "git clone -q --depth 1 file://$PWD ../clone")
    web = open_sandbox(path=(clone := monorepo.parent / "clone") / "apps/web")
    inside(web, COMMIT)
    start = on_host(clone, f"git fetch -q --unshallow; {BESIDE}; git rev-parse HEAD")
    web.commit()
    assert on_host(clone, "git rev-parse HEAD~; git status -s") == start


def test_the_first_commit_of_a_folder_that_is_only_staged(open_sandbox, repository):
    on_host(repository, "rm .env; mkdir new; echo a > new/a; git add new")
    sandbox = open_sandbox(path=repository / "new")
    inside(sandbox, "git commit -qm new")
    sandbox.commit()
    assert (
        on_host(repository, "git status -s; git log --format=%s; git diff --name-only HEAD~")
        == "new\nfirst\nnew/a\n"
    )


def test_a_neighbours_content_cannot_be_named_by_its_id(web, monorepo):
    blob = on_host(monorepo, "git rev-parse HEAD:apps/CANARY/x").strip()
    tree = f"$(printf '100644 blob {blob}\\tstolen\\n' | git mktree --missing)"
    inside(web, f"git branch stolen $(git commit-tree -m x -p HEAD {tree})")
    assert web.diff()[0].conflict


def test_inherited_patterns_ignore_what_git_ignores_in_the_whole(tmp_path):
    chance, names = random.Random(7), ["a", "b", "*", "**", "[ab]", "c"]
    paths = " ".join(f"{one}/{two}" for one in "abc" for two in ("a", "c", "b/a", "b/c"))
    on_host(tmp_path, "git init -q whole; git init -q part; mkdir -p whole/a/b")
    for _ in range(60):
        pattern = "/".join(chance.choices(names, k=chance.randint(1, 5)))
        text = f"{chance.choice(['', '/'])}{pattern}{chance.choice(['', '/'])}\n"
        write(tmp_path, {"whole/.gitignore": text, "part/.gitignore": restated(text, IGNORE, "a/b")})
        if not on_host(tmp_path / "whole", "git check-ignore a/b || :"):
            script = f"git check-ignore {paths} || :"
            assert on_host(tmp_path / "part", script) == on_host(tmp_path / "whole/a/b", script), text
