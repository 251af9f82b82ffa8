"""What a commit changes on the host is what the review showed."""

import hashlib
import json
import os
import random
import re
import shlex
import stat
import subprocess

import pytest

from agentboundary import Sandbox
from agentboundary._io.folder import ancestors
from tests.sandbox.filesystem.mounted import on_host, snapshot, write
from tests.server.conftest import sandboxes_can_run, server

__all__ = ["sandboxes_can_run", "server"]

PATHS = ["a.txt", "b.txt", "new", "src", "src/main.py", "src/sub", "src/sub/deep.py", "new/x", "new/x/y"]
EDITS = [
    *("echo {n} >> {a}", "printf '\\0{n}' > {a}", ": > {a}", "touch {a}", "rm -rf {a}", "mv {a} {b}"),
    *("mkdir -p {a}", "mkdir -m 777 {a} && echo > {a}/x", "ln -sfT nowhere{n} {a}", "ln {a} {b}"),
    *("rm -rf {a}; mkfifo {a}", "rm -rf {a}; mkdir {a}", "rm -rf {a}; echo > {a}", "chmod {mode} {a}"),
    *("chmod o+w {a}", "chmod -R g+w {a}"),
]
TYPES = {stat.S_IFREG: "file", stat.S_IFLNK: "link", stat.S_IFDIR: "directory", stat.S_IFIFO: "fifo"}
USUAL_FOLDER = ("directory", "755", None)


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def random_edits(seed):
    chance = random.Random(seed)
    for n in range(10):
        a, b = chance.sample(PATHS, 2)
        edit = chance.choice(EDITS).format(a=a, b=b, n=n, mode=chance.choice(["700", "766", "777"]))
        yield f"[ -p {a} ] || sh -c {shlex.quote(edit)}"


def states(folder):
    def state(mode, content):
        digest = None if content is None else hashlib.sha256(os.fsencode(content)).hexdigest()
        return TYPES[stat.S_IFMT(mode)], f"{stat.S_IMODE(mode):03o}", digest

    return {path: state(int(mode, 8), content) for path, (mode, content) in snapshot(folder).items()}


def foretold(before, changes):
    """The folder as it will be, going by the listed changes alone."""
    after = dict(before)
    for change in changes:
        assert before.get(change.path, (None,) * 3) == (change.before_type, change.before_mode, change.before)
        if change.after_type != "directory":
            after = {
                path: state for path, state in after.items() if change.path not in (path, *ancestors(path))
            }
        if change.after_type:
            after[change.path] = change.after_type, change.after_mode, change.after
            after = dict.fromkeys(ancestors(change.path), USUAL_FOLDER) | after
    return after


def check_text(patch, changes):
    """The patch has a part for just these changes, and both it and the summary name each mode that matters."""
    parts = {}
    for part in re.split(r"^(?=diff --git |# )", patch.decode(), flags=re.MULTILINE)[1:]:
        path = re.match(r"(?:diff --git a/|# \w+ +)(\S+)", part)[1].rstrip("/")
        parts[path] = parts.get(path, "") + part
    assert parts.keys() == {change.path for change in changes}
    for change in changes:
        usual = {"file": "644", "fifo": "644", "directory": "755", "link": "777", None: None}[
            change.after_type
        ]
        unsaid = change.before_mode if change.before_type == change.after_type else usual
        for text in (parts[change.path], str(change)):
            assert change.after_mode == unsaid or change.after_mode in text
            assert change.after_type != "fifo" or change.before_type == "fifo" or "fifo" in text


@pytest.mark.parametrize(
    ("where", "seed"), [("here", n) for n in range(25)] + [("server", n) for n in range(10)]
)
def test_a_commit_changes_what_the_diff_showed(daemon, source, request, where, seed):
    endpoint = request.getfixturevalue("server").endpoint if where == "server" else None
    with Sandbox.from_local(source, "development", endpoint=endpoint) as sandbox:
        sandbox.run("\n".join(["umask 022", *random_edits(seed)]))
        before, changes = states(source), sandbox.diff()
        check_text(sandbox.patch(), changes)
        assert list(map(str, sandbox.commit())) == list(map(str, changes))
    assert states(source) == foretold(before, changes)


def test_the_command_line_names_modes_folders_and_pipes(daemon, cli, source):
    on_host(source, "chmod 600 a.txt; chmod 700 src")
    script = "umask 022; chmod 666 a.txt; chmod 777 src; mkfifo pipe; rm -r src/sub"
    run = cli("sandbox", "run", "--preset", "development", "sh", "-c", script, cwd=source, input="")
    lines = ["modified a.txt (mode 600 -> 666)", "added    pipe (fifo)", "modified src/ (mode 700 -> 777)"]
    lines += ["deleted  src/sub/", "deleted  src/sub/deep.py"]
    assert all(line in run.stderr for line in lines)
    assert cli("sandbox", "diff", "--names", cwd=source).stdout.splitlines() == lines
    patch = cli("sandbox", "diff", cwd=source).stdout
    assert "old mode 100600\nnew mode 100666\n" + "".join(f"# {line}\n" for line in lines[1:4]) in patch
    subprocess.run(["git", "apply", "--check"], input=patch, text=True, cwd=source, check=True)
    listed = json.loads(cli("sandbox", "diff", "--json", cwd=source).stdout)
    assert [(row["before_mode"], row["after_mode"], row["after_type"]) for row in listed[:3]] == [
        ("600", "666", "file"),
        (None, "644", "fifo"),
        ("700", "777", "directory"),
    ]


@pytest.mark.parametrize("has_git", [True, False])
def test_a_long_change_gives_a_patch_that_applies(mount, source, monkeypatch, has_git):
    write(source, {"long": "".join(f"line {n}\r\n" for n in range(30_000)) + "no end"})
    workspace = mount()
    workspace.run("sed -i '0~1000s/^/x/' long")
    with monkeypatch.context() as environment:
        environment.setenv("PATH", os.environ["PATH"] if has_git else "/nowhere")
        patch = b"".join(workspace.unified_diff())
    assert patch.count(b"\n@@ ") == (30 if has_git else 1)
    expected = snapshot(workspace.host_path)
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=source, check=True)
    assert snapshot(source) == expected
