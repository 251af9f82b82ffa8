"""Dependency and cache folders: one line each in the review, and they land only if asked for."""

import random
import subprocess
import sys

import pytest

from agentboundary import verify
from agentboundary.sandbox import CommitConflictError, InvalidConfigurationError, SandboxError
from tests.sandbox.filesystem.mounted import write
from tests.sandbox.support import SECRET, receipts

INSTALL = "mkdir -p node_modules/new; for n in 1 2 3; do echo $n > node_modules/new/$n.js; done"


def git(folder, *arguments, **options):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True, **options)


@pytest.fixture
def project(tmp_path, sandboxes_work):
    folder = tmp_path / "project"
    write(folder, {".gitignore": "node_modules/\n__pycache__\n/target\ndist\nenv3\n", "a.js": "a\n"})
    write(folder, {"node_modules/old/i.js": "old\n", "lib/m.py": "", "lib/__pycache__/m.pyc": "m"})
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "One"]):
        git(folder, *arguments, check=True)
    return folder


def lines(changes):
    return [" ".join(str(change).split()) for change in changes]


def run(sandbox, script):
    return sandbox.run(["sh", "-ec", script], raise_on_error=True).stdout


def command(folder, *arguments):
    argv = [sys.executable, "-m", "agentboundary", "sandbox", *arguments]
    done = subprocess.run(
        argv, cwd=folder, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=True
    )
    return done.stdout + done.stderr


def test_each_folder_is_one_line_and_other_ignored_files_are_reviewed(sandbox):
    more = (
        "mkdir -p dist target lib/node_modules env3; touch dist/x target/x lib/node_modules/x env3/pyvenv.cfg"
    )
    assert run(sandbox, f"cat node_modules/old/i.js; {INSTALL}; {more}; echo b >> a.js") == "old\n"
    assert lines(sandbox.diff()) == [
        "modified a.js",
        "added dist/x",
        "added env3/ (dependency folder, 1 file)",
        "added lib/node_modules/ (dependency folder, 1 file)",
        "modified node_modules/ (dependency folder, 3 files)",
        "added target/ (dependency folder, 1 file)",
    ]
    assert sandbox.patch().count(b"node_modules") == 2
    assert lines(sandbox.diff("node_modules")) == [f"added node_modules/new/{n}.js" for n in "123"]
    assert all(change.after for change in sandbox.diff(dependencies=True))


def test_a_venv_and_bytecode_need_no_line_of_their_own_in_gitignore(sandbox, project):
    write(project, {".gitignore": "*.pyc\n"})
    run(sandbox, "mkdir .venv venv __pycache__; touch .venv/pyvenv.cfg venv/source.py __pycache__/m.pyc")
    assert lines(sandbox.diff()) == [
        "added venv/source.py",
        "added .venv/ (dependency folder, 1 file)",
        "added __pycache__/ (dependency folder, 1 file)",
    ]


def test_they_land_only_if_asked_for_and_with_receipts(sandbox, project):
    run(sandbox, f"{INSTALL}; echo b >> a.js")
    with pytest.raises(InvalidConfigurationError, match="--dependencies"):
        sandbox.commit("node_modules/new")
    assert lines(sandbox.commit()) == ["modified a.js"]
    assert not (project / "node_modules/new").exists()
    assert run(sandbox.stop().start(), "cat node_modules/new/2.js") == "2\n"
    landed = [change.path for change in sandbox.commit(dependencies=True)]
    assert landed == [f"node_modules/new/{n}.js" for n in "123"]
    assert sandbox.stop().diff() == []
    assert [arguments["path"] for _, arguments in receipts(sandbox.ledger, "fs.write")] == ["a.js", *landed]
    assert verify([sandbox.ledger], workspace=project).verdict == "verified"


@pytest.mark.parametrize("clear", ["rm -rf node_modules", "rm -r node_modules/*", "mv node_modules target"])
def test_a_folder_can_be_deleted_or_renamed_and_made_again(sandbox, project, clear):
    run(sandbox, f"{INSTALL}; {clear}; {INSTALL}; mv node_modules/new node_modules/.new")
    assert "modified node_modules/ (dependency folder, 4 files)" in lines(sandbox.diff())
    assert sandbox.commit() == []
    assert (project / "node_modules/old/i.js").exists()
    sandbox.commit(dependencies=True)
    assert [path.name for path in (project / "node_modules").iterdir()] == [".new"]


@pytest.mark.parametrize(
    "removal", ["rm -r node_modules", "mv node_modules/old node_modules/.old; rm -r node_modules/.old"]
)
@pytest.mark.parametrize("again", ["", "mkdir -p node_modules/old; touch node_modules/old/.env"])
def test_a_package_with_a_hidden_file_can_be_deleted_and_the_file_stays(sandbox, project, removal, again):
    write(project, {"node_modules/old/.env": SECRET})
    run(sandbox, f"{removal}; test ! -e node_modules/old; {again}")
    assert SECRET not in sandbox.stop().start().run("grep -r . node_modules").output
    sandbox.commit(dependencies=True)
    assert {path.name: path.read_text() for path in (project / "node_modules/old").iterdir()} == {
        ".env": SECRET
    }
    assert sandbox.diff() == []


def test_a_tracked_file_is_source_wherever_it_lies(open_sandbox, project):
    git(project, "add", "-f", "node_modules/old/i.js", check=True)
    sandbox = open_sandbox()
    run(sandbox, f"{INSTALL}; echo patched > node_modules/old/i.js")
    assert lines(sandbox.diff())[0] == "modified node_modules/old/i.js"
    [landed] = sandbox.commit()
    assert landed.after and (project / landed.path).read_text() == "patched\n"


def test_a_deleted_source_folder_takes_its_caches_along(sandbox, project):
    run(sandbox, "rm -r lib")
    sandbox.commit()
    assert not (project / "lib").exists()
    assert sandbox.diff() == []


def test_a_conflict_in_one_stops_only_its_own_landing(sandbox, project):
    run(sandbox, "echo ours > node_modules/old/i.js; echo b >> a.js")
    write(project, {"node_modules/old/i.js": "theirs\n"})
    assert [bool(change.conflict) for change in sandbox.diff()] == [False, True]
    sandbox.commit()
    with pytest.raises(CommitConflictError):
        sandbox.commit(dependencies=True)
    assert (project / "node_modules/old/i.js").read_text() == "theirs\n"


def test_the_rules_guards_and_limits_hold_in_them(open_sandbox, project):
    write(project, {"node_modules/old/.env": SECRET})
    rules = [{"pattern": "/node_modules/old/i.js", "permission": "read"}]
    sandbox = open_sandbox(permissions=rules, resources={"pending_bytes": 1 << 20})
    assert SECRET not in sandbox.run("cat node_modules/old/.env; grep -r . node_modules").output
    assert not sandbox.run("echo x > node_modules/old/i.js").success
    assert not sandbox.run("head -c 2M /dev/zero > node_modules/big").success
    run(
        sandbox,
        "rm node_modules/big; git init -q node_modules/x; git -C node_modules/x config core.fsmonitor x",
    )
    with pytest.raises(SandboxError, match="would run or obey"):
        sandbox.commit(dependencies=True)


def test_the_ignore_files_of_an_enclosing_repository_count(open_sandbox, project):
    write(project, {".git/info/exclude": "/lib/venv\n"})
    sandbox = open_sandbox(path=project / "lib")
    run(
        sandbox,
        "mkdir node_modules venv target .venv; touch node_modules/x venv/x target/x; echo '*' > .venv/.gitignore",
    )
    folders = [change.dependency_folder for change in sandbox.diff()]
    assert folders == [None, ".venv", "node_modules", "venv"]


def test_git_agrees_on_what_is_ignored(sandbox, project):
    seeded = random.Random(14)
    folders = ["venv", "a/venv", "a/b/venv", "a/target", "b/a/target", "b/vendor"]
    run(sandbox, "; ".join(f"mkdir -p {folder}; touch {folder}/x" for folder in folders))
    patterns = [
        "venv",
        "/venv/",
        "a",
        "/a/b",
        "**/target",
        "a/*",
        "v*",
        "b/**/target/",
        "[tv]e*r",
        "# a",
        "*.x",
    ]
    for _ in range(25):
        for file in (".gitignore", "a/.gitignore"):
            chosen = [seeded.choice(["", "", "!"]) + pattern for pattern in seeded.sample(patterns, 3)]
            write(project, {file: seeded.choice(["\n", "\r\n"]).join(chosen)})
        for folder in folders:
            (project / folder).mkdir(parents=True, exist_ok=True)
        ignored = git(project, "check-ignore", *folders, text=True).stdout.split()
        assert {change.dependency_folder for change in sandbox.diff()} - {None} == set(ignored)


def test_the_command_line_keeps_an_install_but_not_caches_alone(project):
    cache = "touch lib/__pycache__/n.pyc"
    assert "no changes" in command(project, "run", "--preset=development", "sh", "-c", cache)
    summary = command(project, "run", "--preset=development", "sh", "-c", f"{cache}; {INSTALL}; touch b.js")
    assert "1 change and 2 dependency folders pending" in summary
    assert "commit --dependencies" in summary
    assert "2 dependency folders" in command(project, "commit")
    assert "new/1.js" not in command(project, "commit", "--dependencies", "node_modules")
    assert (project / "node_modules/new/1.js").exists()
    assert "No sandbox is pending" in command(project, "list")


def test_what_landed_says_whether_the_folder_is_new(project):
    command(project, "run", "--preset=development", "sh", "-c", f"{INSTALL}; mkdir target; touch target/x")
    assert lines(command(project, "commit", "--dependencies").splitlines()[:2]) == [
        "modified node_modules/ (dependency folder, 3 files)",
        "added target/ (dependency folder, 1 file)",
    ]


def test_a_package_that_a_hidden_file_keeps_in_place_is_no_case_for_force(open_sandbox, project):
    write(project, {"node_modules/old/.env": SECRET})
    run(sandbox := open_sandbox(), "rm -r node_modules/old; ln -s ../lib node_modules/old")
    with pytest.raises(CommitConflictError, match=r"Even force cannot replace node_modules/old .* hidden"):
        sandbox.commit(dependencies=True)
    assert (project / "node_modules/old/.env").read_text() == SECRET
