"""Real tools, through the public Sandbox."""

import json
import shutil
import sys
import tarfile

import pytest

from agentboundary import Sandbox
from tests.sandbox.filesystem.mounted import on_host, snapshot, write

SQLITE = """
import sqlite3
one, other = sqlite3.connect("db", isolation_level=None), sqlite3.connect("db", isolation_level=None)
print(*one.execute("pragma journal_mode=wal").fetchone())
one.execute("create table t(n)")
one.executemany("insert into t values (?)", [(n,) for n in range(50)])
print(*other.execute("select count(*) from t").fetchone())
"""
MMAP = """
import mmap, os
with open("a.txt", "r+b") as file:
    mapped = mmap.mmap(file.fileno(), 0)
    if not os.fork():
        with open("a.txt", "r+b") as again:
            mmap.mmap(again.fileno(), 0)[:1] = b"M"
        os._exit(0)
    os.wait()
    print(mapped[:1].decode())
"""
ATOMIC_SAVE = """
import os, tempfile
fd, name = tempfile.mkstemp(dir="src")
os.write(fd, b"saved")
os.fsync(fd)
os.replace(name, "src/main.py")
os.fsync(os.open("src", os.O_RDONLY))
print(os.path.samestat(os.fstat(fd), os.stat("src/main.py")))
"""
UNIX_SOCKET = """
import socket
server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
server.bind("socket")
server.listen()
client.connect("socket")
client.send(b"hello")
print(server.accept()[0].recv(5).decode())
"""


@pytest.fixture
def sandbox(daemon, source, monkeypatch):
    monkeypatch.setenv("PATH", sys.executable.rpartition("/")[0], prepend=":")
    with Sandbox.from_local(source, preset="development") as sandbox:
        yield sandbox


def output(sandbox, command):
    result = sandbox.run(command, timeout=240)
    assert (result.exit_code, result.stderr) == (0, ""), result.output
    return result.stdout


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def test_pytest(sandbox, source):
    write(
        source,
        {
            "tests/test_it.py": "from pathlib import Path\ndef test(): assert Path(__file__).samefile(__file__)"
        },
    )
    for _ in range(2):
        assert "1 passed in" in output(sandbox, "python -m pytest -q")
    assert ".pytest_cache/v/cache/nodeids" in [change.path for change in sandbox.diff(dependencies=True)]


def test_venv(sandbox):
    found = output(sandbox, "python -m venv .venv && .venv/bin/python -c 'import sys; print(sys.prefix)'")
    assert found == f"{sandbox.root}/.venv\n"


@needs("npm")
def test_npm_install_from_a_tarball(sandbox, source, tmp_path):
    manifest = {"name": "greet", "version": "1.0.0", "bin": {"greet": "cli.js"}}
    write(
        tmp_path,
        {
            "package/package.json": json.dumps(manifest),
            "package/cli.js": "#!/usr/bin/env node\nconsole.log('hi')",
        },
    )
    with tarfile.open(source / "greet.tgz", "w:gz") as archive:
        archive.add(tmp_path / "package", "package")
    output(sandbox, "echo {} > package.json && npm install --offline --silent --no-audit ./greet.tgz")
    assert output(sandbox, "node_modules/.bin/greet") == "hi\n"


@needs("cc")
def test_cc(sandbox, source):
    write(source, {"hello.c": '#include <stdio.h>\nint main(void) { puts("hello"); }\n'})
    assert output(sandbox, "cc -c hello.c && cc -o hello hello.o && ./hello") == "hello\n"
    sandbox.commit()
    assert on_host(source, "./hello") == "hello\n"


def test_tar_and_cp(sandbox, source):
    on_host(source, "cd src; ln main.py twin; ln -s ../main.py sub/l; mkfifo pipe; mkdir -m 700 empty; cd ..")
    on_host(source, "touch -d @86400 src/main.py src/sub; tar cf src.tar src")
    output(sandbox, "mkdir x && tar xf src.tar -C x && cp -a x/src copy && cp -a src other")
    assert output(sandbox, "stat -c %Y copy/main.py copy/sub other/sub; stat -c %h copy/twin").split() == [
        *("86400", "86400", "86400", "2")
    ]
    sandbox.commit()
    assert (
        snapshot(source / "x/src")
        == snapshot(source / "copy")
        == snapshot(source / "other")
        == snapshot(source / "src")
    )


def test_git(sandbox, source):
    on_host(source, "git init -q; git add .; git commit -qm first")
    git = "git -c user.name=agent -c user.email=agent@example.com"
    output(
        sandbox,
        f"echo 2 >> a.txt && {git} stash -q && {git} stash pop -q && git mv src lib && {git} commit -qam 2",
    )
    assert (
        output(sandbox, "git gc -q && git status -s && git clone -q . /tmp/clone && ls /tmp/clone")
        == "a.txt\nb.txt\nlib\n"
    )
    sandbox.commit()
    assert on_host(source, "git fsck --no-dangling; git status -s; git log --format=%s") == "2\nfirst\n"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sed -i s/a/z/ a.txt && cat a.txt", "z\n"),
        ("flock a.txt sh -c 'flock -n a.txt true || echo held'; flock -n a.txt echo free", "held\nfree\n"),
        ("n=$(printf 'caf\\351'); echo x > $n && mv $n $n.2 && cat caf*", "x\n"),
        (["python", "-c", SQLITE], "wal\n50\n"),
        (["python", "-c", MMAP], "M\n"),
        (["python", "-c", ATOMIC_SAVE], "True\n"),
        (["python", "-c", UNIX_SOCKET], "hello\n"),
    ],
    ids=["sed -i", "flock", "non-UTF-8 names", "SQLite in WAL mode", "shared mmap", "atomic save", "socket"],
)
def test_common_ways_of_writing(sandbox, command, expected):
    assert output(sandbox, command) == expected
    sandbox.commit()
    assert sandbox.diff() == []
