"""A dependency folder is written through an overlay, and behaves like any other folder all the same."""

import json
import os
import random
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from agentboundary.sandbox import Sandbox, SandboxError
from agentboundary.sandbox.changes.pending import Pending
from agentboundary.sandbox.runtimes import quota
from tests.sandbox.filesystem.mounted import Mounted, snapshot, write
from tests.sandbox.support import SECRET

FILL = (
    "mkdir -p node_modules/a/b node_modules/c; echo 1 > node_modules/a/b/i.js; echo 2 > node_modules/c/i.js"
)
KIND = "stat -f -c %T node_modules"
FILES = ["node_modules/a/b/i.js", "node_modules/c/i.js"]
HAS_OVERLAYS = tuple(map(int, os.uname().release.split("-")[0].split(".")[:2])) >= (5, 19)
FAST = "overlayfs\n" if HAS_OVERLAYS else "fuse"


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


def test_a_folder_that_is_made_under_another_name_gets_one(sandbox):
    script = f"mkdir new; echo 1 > new/tag; mv new node_modules; {FILL}; cat node_modules/tag; {KIND}"
    assert run(sandbox, script).startswith(f"1\n{FAST}")
    assert paths(sandbox) == [*FILES, "node_modules/tag"]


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
    if HAS_OVERLAYS:
        assert any(
            "never land: node_modules/a/.env, node_modules/x.key. " in text for text in sandbox.notices
        )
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


@pytest.mark.skipif(not HAS_OVERLAYS, reason="the kernel is older than 5.19")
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
    assert any("passed their limit" in notice for notice in sandbox.notices) == HAS_OVERLAYS


def test_its_files_can_be_reviewed_without_the_daemon(project):
    with Sandbox.from_local(project, "development") as sandbox:
        run(sandbox, FILL)
        assert [change.files for change in Sandbox.connect(sandbox.id).diff()] == [2]


HOST = {f"node_modules/{path}": path for path in ("a/i.js", "a/b/i.js", "a/b/j.js", "c/i.js", "top.js")}
STEPS = [
    *("rm -rf {0}", "mkdir -p {0}", "echo {2} > {0}", "echo {2} >> {0}", "chmod 700 {0}", "rmdir {0}"),
    *("mv -T {0} {1}", "rm -rf {0}; mkdir {0}; echo {2} > {0}/i.js", "cat {0}", "ls {0}"),
]


def python(code):
    return f"{sys.executable} -Sc 'import os; {code}'"


@pytest.mark.parametrize("seed", range(6))
def test_changes_to_the_hosts_content_show_and_land_as_on_the_host(sandbox, project, tmp_path, seed):
    chance, real = random.Random(seed), tmp_path / "real"
    for root in (project, real):
        write(root, HOST)
    before = snapshot(project)
    names = [*HOST, *(f"node_modules/{path}" for path in ("a", "a/b", "c", "new", "c/new"))]
    assert run(sandbox, f"ls node_modules > /dev/null; {KIND}").startswith(FAST)
    for round in range(4):
        steps = [chance.choice(STEPS).format(*chance.sample(names, 2), round) for _ in range(6)]
        script = "".join(f"{step}; echo $?; " for step in steps) + "find node_modules | sort"
        expected = subprocess.run(["sh", "-c", script], cwd=real, capture_output=True, text=True).stdout
        assert sandbox.run(["sh", "-c", script]).stdout == expected, script
        assert not any(change.conflict for change in sandbox.diff(dependencies=True))
        if chance.random() < 0.4:
            sandbox.stop().start()
    assert snapshot(project) == before
    (sandbox.stop() if seed % 2 else sandbox).commit(dependencies=True)
    assert snapshot(project / "node_modules") == snapshot(real / "node_modules")


def test_any_call_can_be_the_first_to_enter_it(sandbox, project):
    calls = [
        *("mkdir('N/new')", "makedirs('N/a/new/deep')", "makedirs('N/a', exist_ok=True)", "mkfifo('N/new')"),
        *("symlink('a', 'N/new')", "link('N/top.js', 'N/new')", "unlink('N/top.js')", "rmdir('N/empty')"),
        *("rename('N/top.js', 'N/new')", "rename('N/a', 'N/new')", "open('N/new', os.O_CREAT)", "chdir('N')"),
        *("listdir('N')", "chmod('N/top.js', 0o600)", "utime('N/top.js')", "truncate('N/top.js', 1)"),
        *("statvfs('N/a')", "stat('N/../../0/node_modules/a')", "fchdir(os.open('N', os.O_PATH))"),
        "stat('top.js', dir_fd=os.open('N', os.O_PATH))",
    ]
    for number in range(len(calls)):
        write(project / str(number), HOST)
        (project / f"{number}/node_modules/empty").mkdir()
    for number, call in enumerate(calls):
        code = f"import os; os.{call}".replace("'N", f"'{number}/node_modules")
        sandbox.run([sys.executable, "-Sc", code], raise_on_error=True)
        if number == 0:
            assert run(sandbox, f"cd 0; {KIND}").startswith(FAST)
        sandbox.discard()  # which frees the overlays


def test_threads_can_enter_and_rename_at_once(sandbox, project):
    write(project, {f"node_modules/{number}/i.js": "old " for number in range(8)})
    script = """if True:
        import os, concurrent.futures
        def work(number):
            os.rename(f"node_modules/{number}", f"node_modules/moved{number}")
            os.rename(f"node_modules/moved{number}", f"node_modules/{number}")
            with open(f"node_modules/{number}/i.js", "a") as file:
                file.write("new")
        list(concurrent.futures.ThreadPoolExecutor(8).map(work, range(8)))
    """
    for _ in range(5):
        sandbox.discard()
        sandbox.run([sys.executable, "-Sc", script], raise_on_error=True)
    sandbox.commit(dependencies=True)
    assert [file.read_text() for file in project.rglob("i.js")] == ["old new"] * 8


def test_signals_interrupt_no_rename_or_rmdir(sandbox, project):
    write(project, HOST)
    script = """if True:
        import os, signal
        os.listdir("node_modules")
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
        for top in ("/tmp", ".", "node_modules") * 100:
            os.mkdir(f"{top}/one")
            os.rename(f"{top}/one", f"{top}/two")
            os.rmdir(f"{top}/two")
        signal.setitimer(signal.ITIMER_REAL, 0)
    """
    sandbox.run([sys.executable, "-Sc", script], raise_on_error=True)
    assert run(sandbox, KIND).startswith(FAST)


@pytest.mark.parametrize(
    "script",
    [
        "for n in $(seq 100); do : > node_modules/$n; done; mv node_modules old",
        python('[os.stat("node_modules/a") for _ in range(999)]; os.rename("node_modules", "old")'),
        python('[os.mkdir(f"node_modules/{n}") for n in range(200)]; __import__("time").sleep(0.03)')
        + "; mv node_modules old",
    ],
)
def test_it_can_be_renamed_right_after_heavy_use(sandbox, project, script):
    write(project, HOST)
    assert run(sandbox, f"ls node_modules > /dev/null; {KIND}; {script}; ls old/top.js").startswith(FAST)


def test_it_can_be_removed_by_a_path_with_dots_while_other_files_are_renamed(sandbox):
    noise = python('os.chdir("/tmp"); open("a", "w"); [os.rename(*p) for p in ["ab", "ba"] * 10**6]')
    cycle = f"{FILL}; (cd src; rm -r ../node_modules)"
    run(sandbox, f"{noise} & for n in $(seq 10); do {cycle}; done; kill $!")


def test_reading_leaves_nothing_pending_and_keeps_the_folders_time(sandbox, project):
    write(project, HOST)
    os.utime(project / "node_modules", (1e9, 1e9))
    script = f"cat node_modules/top.js; stat -c ' %Y' node_modules; {KIND}"
    assert run(sandbox, script).startswith(f"top.js 1000000000\n{FAST}")
    assert sandbox.diff() == []


def test_hidden_files_stay_hidden_and_stay_on_the_host(sandbox, project):
    write(project, HOST | {"node_modules/a/.env": SECRET, ".env": SECRET})
    os.link(project / ".env", project / "node_modules/c/linked")
    session = sandbox.session()
    assert session.run("cd node_modules; ls -R > /dev/null; stat -f -c %T .").stdout.startswith(FAST)
    write(project, {"node_modules/a/b/.env": SECRET})
    probe = "cat a/.env a/b/.env c/linked; ln c/linked x; cat x; grep -r . .; ls -AR"
    for result in (session.run(probe), sandbox.run(f"cd node_modules; {probe}")):
        assert SECRET not in result.output and ".env" not in result.stdout
    session.close()
    run(sandbox, "rm -r node_modules/a")
    sandbox.commit(dependencies=True)
    assert [file.read_text() for file in (project / "node_modules/a").rglob("*") if file.is_file()] == [
        SECRET
    ] * 2


@pytest.mark.parametrize("restart", [False, True])
def test_the_hosts_later_edits_conflict(sandbox, project, restart):
    write(project, HOST)
    run(sandbox, "cd node_modules; rm -r c top.js; echo ours > a/i.js; echo ours > a/new; echo > a/b/j.js")
    if restart:
        sandbox.stop()
    edited = [f"node_modules/{path}" for path in ("a/i.js", "a/new", "top.js")]
    write(project, dict.fromkeys([*edited, "node_modules/c/added"], "theirs"))
    conflicts = {change.path for change in sandbox.diff(dependencies=True) if change.conflict}
    assert conflicts == set(edited)
    sandbox.commit(dependencies=True, force=True)
    assert os.listdir(project / "node_modules/c") == ["added"]


def test_a_discard_brings_back_the_hosts_files(sandbox, project):
    write(project, HOST)
    run(sandbox, "cd node_modules; rm -r a top.js; mkdir a")
    sandbox.stop().discard(["node_modules/a"])
    script = "cat node_modules/a/b/i.js; ls node_modules"
    assert run(sandbox.start(), script) == "a/b/i.jsa\nc\n"


def test_a_full_one_answers_rmdir_and_rename_like_any_folder(sandbox, project):
    write(project, HOST)
    run(sandbox, python('os.listdir("node_modules"); os.rename("node_modules/a", "node_modules/z")'))
    assert run(sandbox, f"cat node_modules/z/b/j.js; {KIND}").startswith(f"a/b/j.js{FAST}")
    run(sandbox, python('os.rename("node_modules", "old")') + f"; test -f old/top.js; {FILL}")
    assert "not empty" in sandbox.run("rmdir node_modules").stderr


@pytest.mark.parametrize("is_mounted", [False, True])
def test_a_pending_sandbox_of_format_2_keeps_what_was_done_through_an_overlay(project, tmp_path, is_mounted):
    write(project, HOST)
    (state := tmp_path / "sandboxes/sb_old").mkdir(parents=True)
    sample = Path(__file__).with_name("format-2") / "overlay.tar"  # git stores no devices or attributes
    subprocess.run(["tar", "--xattrs", "--no-same-owner", "-xpf", sample, "-C", state], check=True)
    stored = json.loads((state / "pending.json").read_text()) | {"source": str(project)}
    (state / "pending.json").write_text(json.dumps(stored))
    with Mounted(Pending(state)) if is_mounted else nullcontext(Pending(state)) as old:
        old.commit(dependencies=True)
    found = {path: data for path, (_, data) in snapshot(project / "node_modules").items() if data}
    assert found == {"top.js": b"top.jsmore\n", "c/new.js": b"new\n"}
    assert not (project / "node_modules/a").exists()
    assert os.listxattr(project / "node_modules/top.js") == []


def test_a_new_folder_is_listed_as_added_although_git_tracks_a_file_in_it(open_sandbox, project):
    subprocess.run(["git", "init", "-q", project], check=True)
    sandbox = open_sandbox()
    run(sandbox, f"{FILL}; git add -f {FILES[0]}")
    assert [change.kind for change in sandbox.diff() if change.files] == ["added"]
