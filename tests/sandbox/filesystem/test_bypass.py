"""An empty dependency folder is filled through an overlay, and behaves like any other folder all the same."""

import os
import sys

import pytest

from agentboundary.sandbox import Sandbox, SandboxError
from agentboundary.sandbox.runtimes import quota
from tests.sandbox.filesystem.mounted import write
from tests.sandbox.support import SECRET

FILL = (
    "mkdir -p node_modules/a/b node_modules/c; echo 1 > node_modules/a/b/i.js; echo 2 > node_modules/c/i.js"
)
KIND = "stat -f -c %T node_modules"
FILES = ["node_modules/a/b/i.js", "node_modules/c/i.js"]
EXPIRES_ENTRIES = tuple(map(int, os.uname().release.split("-")[0].split(".")[:2])) >= (6, 2)
FAST = "overlayfs\n" if EXPIRES_ENTRIES else "fuse"


@pytest.fixture(autouse=True)
def ignored(project):
    write(project, {".gitignore": "node_modules\n"})


def run(sandbox, script):
    return sandbox.run(["sh", "-ec", script], raise_on_error=True).stdout


def paths(sandbox):
    return [change.path for change in sandbox.diff(dependencies=True)]


def test_a_new_folder_gets_one_and_its_files_are_pending(open_sandbox, project):
    sandbox = open_sandbox()
    assert run(sandbox, f"{FILL}; {KIND}").startswith(FAST)
    assert run(sandbox, KIND).startswith(FAST)
    assert paths(sandbox) == FILES
    assert sandbox.read_file(FILES[0]) == "1\n"
    assert not (project / "node_modules").exists()
    sandbox.commit(dependencies=True)
    assert run(sandbox, "cat node_modules/c/i.js") == (project / FILES[1]).read_text() == "2\n"


def test_an_emptied_folder_gets_one(sandbox, project):
    write(project, {"node_modules/old/i.js": "old", FILES[1]: "old"})
    assert run(sandbox, f"rm -r node_modules/*; {FILL}; {KIND}").startswith(FAST)
    assert run(sandbox.stop().start(), "cat node_modules/*/i.js; ls node_modules") == "2\na\nc\n"
    sandbox.commit(dependencies=True)
    assert sorted(str(file.relative_to(project)) for file in project.rglob("*.js")) == FILES


@pytest.mark.parametrize(
    "removal",
    [
        "rm -r node_modules",
        "rm -r node_modules/*; rmdir node_modules/",
        "rm -r node_modules/*; sleep 1.1; ls node_modules; rmdir /workspace/node_modules",
        "find node_modules -delete",
        f"{sys.executable} -c 'import shutil; shutil.rmtree(\"node_modules\")'",
        f'{sys.executable} -c \'import os; os.rename("node_modules", "src/x")\'; rm src/x/c/i.js; rm -r src/x',
        "mv node_modules /tmp/moved; rm -r /tmp/moved",
        "rm -r node_modules/*; mkdir other; mv -T other node_modules; rmdir node_modules",
    ],
)
def test_it_can_be_removed_and_made_again(sandbox, removal):
    run(sandbox, f"for n in 1 2 3; do {FILL}; {removal}; test ! -e node_modules; done")
    assert sandbox.diff() == []
    assert run(sandbox, f"mkdir node_modules; rmdir node_modules; {FILL}; {KIND}").startswith(FAST)
    assert paths(sandbox) == FILES


def test_the_folder_above_can_be_renamed(sandbox):
    script = f"mkdir app; cd app; {FILL}; cd ..; mv app web; cat web/node_modules/c/i.js"
    assert run(sandbox, script) == "2\n"
    assert paths(sandbox) == [f"web/{path}" for path in FILES]


def test_a_command_that_was_in_the_folder_before_loses_nothing(sandbox, project):
    write(project, {"node_modules/old": "old"})
    script = "cd node_modules; rm old; echo 1 > ../node_modules/a; echo 2 > b; cat a ../node_modules/b"
    assert run(sandbox, script) == "1\n2\n"


def test_what_the_host_puts_there_shows(sandbox, project):
    run(sandbox, FILL)
    write(project, {"node_modules/theirs.js": "", "node_modules/.env": SECRET})
    assert run(sandbox, "ls -A node_modules") == "a\nc\ntheirs.js\n"


@pytest.mark.parametrize("level", ["read", "none"])
def test_a_rule_below_it_is_enforced(open_sandbox, level):
    sandbox = open_sandbox(permissions=[{"pattern": "**/*.lock", "permission": level}])
    run(sandbox, FILL)
    assert not sandbox.run("touch node_modules/a/x.lock").success


@pytest.mark.parametrize("restart", [False, True])
def test_a_file_with_the_name_of_a_secret_never_lands(sandbox, project, restart):
    sandbox.run(f"{FILL}; touch node_modules/a/.env node_modules/x.key")
    assert paths(sandbox.stop() if restart else sandbox) == FILES
    sandbox.commit(dependencies=True)
    assert sorted(path.name for path in (project / "node_modules").rglob("*")) == [
        "a",
        "b",
        "c",
        "i.js",
        "i.js",
    ]
    run(sandbox.start(), "rm -r node_modules")


def test_a_hook_does_not_land(sandbox):
    sandbox.run(f"{FILL}; git init -q node_modules/a; git -C node_modules/a config core.fsmonitor x")
    with pytest.raises(SandboxError, match="would run or obey"):
        sandbox.commit(dependencies=True)


@pytest.mark.skipif(not EXPIRES_ENTRIES, reason="the kernel is older than 6.2")
def test_while_a_command_stays_inside_nothing_leaves_the_folder(sandbox, project, tmp_path):
    write(tmp_path, {"outside/i.js": SECRET})
    session = sandbox.session()
    session.run(f"{FILL}; echo b > a.txt; cd node_modules", raise_on_error=True)
    assert [change.path for change in sandbox.commit()] == ["a.txt"]
    with pytest.raises(SandboxError, match="running command is using node_modules"):
        sandbox.commit(dependencies=True)
    assert not sandbox.run("ln node_modules/c/i.js linked").success
    run(sandbox, "ls -l node_modules/c")
    session.run(f"mv c d && ln -s {tmp_path}/outside c", raise_on_error=True)
    assert SECRET not in sandbox.run("cat node_modules/c/i.js; echo > node_modules/c/new").output
    assert [path.name for path in (tmp_path / "outside").iterdir()] == ["i.js"]
    session.close()
    assert "node_modules/d/i.js" in [change.path for change in sandbox.commit(dependencies=True)]


def test_it_counts_towards_the_limit_on_disk_space(open_sandbox, monkeypatch):
    monkeypatch.setattr(quota, "DEFAULT_SCRATCH_BYTES", 4 << 20)
    sandbox = open_sandbox()
    sandbox.run(f"{FILL}; head -c 16M /dev/zero > node_modules/big; sleep 1")
    assert any("passed their limit" in notice for notice in sandbox.notices) == EXPIRES_ENTRIES


def test_its_files_can_be_reviewed_without_the_daemon(project):
    with Sandbox.from_local(project, "development") as sandbox:
        run(sandbox, FILL)
        assert [change.files for change in Sandbox.connect(sandbox.id).diff()] == [2]


def test_a_folder_inside_a_package_gets_none_since_npm_tries_rmdir_on_it_first(open_sandbox, project):
    write(project, {"node_modules/old/i.js": "old"})
    sandbox = open_sandbox()
    inner = "node_modules/a/node_modules"
    result = sandbox.run(f"mkdir -p {inner}; echo 1 > {inner}/i.js; stat -f -c %T {inner}; rmdir {inner}")
    assert (result.stdout[:4], "not empty" in result.stderr) == ("fuse", True)
