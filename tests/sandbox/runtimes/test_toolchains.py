import os
import subprocess
import sys
import tarfile

import pytest

from tests.sandbox.filesystem.mounted import write
from tests.sandbox.support import SECRET


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    write(
        folder,
        {".ssh/id": SECRET, ".npmrc": SECRET, ".local/share/keyring": SECRET, ".local/bin/notes": SECRET},
    )
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def put_on_path(monkeypatch):
    return lambda folder: monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


def program(path, body):
    write(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)


def assert_runs_without_secrets(sandbox, command, home):
    assert sandbox.run(command).output == "mine\n"
    assert sandbox.run(f"grep -rl {SECRET} {home}").stdout == ""


def test_the_callers_python_node_and_git(sandbox):
    for command in (
        "python3 -c 'import sys, ssl; print(sys.version, sys.prefix)'",
        "node -v",
        "git --version",
    ):
        assert sandbox.run(command).output == subprocess.check_output(command, shell=True, text=True)


def test_nvm(open_sandbox, home, put_on_path):
    prefix = home / ".nvm/versions/node/v22.1.0"
    write(prefix, {"include/node/node.h": "", "etc/npmrc": SECRET, "lib/node_modules/npm/answer": "mine\n"})
    program(prefix / "bin/node", f"cat {prefix}/lib/node_modules/npm/answer")
    put_on_path(prefix / "bin")
    assert_runs_without_secrets(open_sandbox(), "node", home)


def test_pyenv(open_sandbox, home, put_on_path):
    root = home / ".pyenv"
    write(root, {"version": "3.12.1", ".git/config": SECRET})
    program(root / "shims/python", f"exec {root}/libexec/pyenv")
    program(root / "libexec/pyenv", f"exec {root}/versions/$(cat {root}/version)/bin/python")
    program(root / "versions/3.12.1/bin/python", "echo mine")
    put_on_path(root / "shims")
    assert_runs_without_secrets(open_sandbox(), "python", home)


def test_uv(open_sandbox, home, put_on_path):
    pythons = home / ".local/share/uv/python"
    write(pythons, {"cpython-3.13.2/lib/python3.13/os.py": "mine\n"})
    (pythons / "cpython-3.13").symlink_to("cpython-3.13.2")
    program(pythons / "cpython-3.13.2/bin/python3.13", f"cat {pythons}/cpython-3.13/lib/python3.13/os.py")
    (home / ".local/bin/python").symlink_to(pythons / "cpython-3.13/bin/python3.13")
    put_on_path(home / ".local/bin")
    assert_runs_without_secrets(open_sandbox(), "python", home)


@pytest.mark.parametrize("prefix", [".", ".local"])
def test_a_program_installed_straight_into_home(open_sandbox, home, put_on_path, prefix):
    write(
        home / prefix, {"libexec/git-core/answer": "mine\n", "share/private": SECRET, "bin/private": SECRET}
    )
    program(home / prefix / "bin/git", f"cat {home / prefix}/libexec/git-core/answer")
    put_on_path(home / prefix / "bin")
    assert_runs_without_secrets(open_sandbox(), "git", home)


def test_a_named_tool(open_sandbox, home, put_on_path):
    package = home / ".npm-global/lib/node_modules/@vendor/agent"
    write(package, {"answer": "mine\n"})
    program(package / "cli", f"cat {package}/answer")
    (home / ".local/bin/agent").symlink_to(package / "cli")
    put_on_path(home / ".local/bin")
    assert open_sandbox().run("agent").exit_code == 127
    assert_runs_without_secrets(open_sandbox(tools=["agent"]), "agent", home)


def test_a_virtual_environment_in_the_workspace_stays_under_the_rules(open_sandbox, project, put_on_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    write(project, {".venv/bin/tool": f"#!{project}/.venv/bin/python\nprint('mine')", ".venv/x.key": SECRET})
    (project / ".venv/bin/tool").chmod(0o755)
    put_on_path(project / ".venv/bin")
    sandbox = open_sandbox()
    assert sandbox.run("python -c 'import sys; print(sys.prefix)'").output == f"{sandbox.root}/.venv\n"
    assert sandbox.run(f"tool; cat {project}/.venv/x.key {project}/.env").stdout == "mine\n"


def test_the_workspace_cannot_choose_what_is_mounted(open_sandbox, project, home, put_on_path):
    program(home / "private/python3", f"echo {SECRET}")
    write(project, {".venv/pyvenv.cfg": f"home = {home}/private\n", ".venv/bin/activate": ""})
    (project / ".venv/bin/python").symlink_to(home / "private/python3")
    (project / ".venv/bin/node").symlink_to(home / ".ssh/id")
    put_on_path(project / ".venv/bin")
    assert SECRET not in open_sandbox().run(f"cat .venv/bin/*; grep -r . {home}").output


def test_everyday_tools(open_sandbox, project, tmp_path, put_on_path):
    put_on_path(os.path.dirname(sys.executable))
    sandbox = open_sandbox()
    write(
        tmp_path / "package",
        {"package.json": '{"name": "tiny", "version": "1.0.0"}', "index.js": "exports.n = 4"},
    )
    with tarfile.open(project / "tiny.tgz", "w:gz") as archive:
        archive.add(tmp_path / "package", "package")
    write(
        project,
        {"one.c": '#include <stdio.h>\nint main() { puts("1"); }', "test_it.py": "def test_it(): pass"},
    )
    script = """
        cc one.c -o one && ./one
        python3 -m venv --without-pip env && env/bin/python -c 'print(2)'
        mkdir repo && (cd repo && git init -q && git commit -qm 3 --allow-empty && git log --format=%s)
        npm install --silent --offline --no-audit ./tiny.tgz && node -p 'require("tiny").n'
    """
    result = sandbox.run(script, timeout=200)
    assert result.stdout.split() == ["1", "2", "3", "4"], result.stderr
    assert "1 passed" in sandbox.run([sys.executable, "-m", "pytest", "-q", "test_it.py"], timeout=200).stdout


def test_a_virtual_environment_that_is_not_activated(open_sandbox, project, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    monkeypatch.setenv("PATH", os.defpath)
    sandbox = open_sandbox(tools=[".venv/bin/python"])
    assert sandbox.run(".venv/bin/python -c 'import sys; print(sys.version)'").output == f"{sys.version}\n"


@pytest.mark.parametrize("settings", [{}, {"pip.conf": SECRET}])
def test_a_virtual_environment_shows_no_settings_beside_its_parts(open_sandbox, home, put_on_path, settings):
    write(home / "venv", {"pyvenv.cfg": "", ".gitignore": "*", "lib/answer": "mine\n", **settings})
    program(home / "venv/bin/python", f"cat {home}/venv/lib/answer")
    put_on_path(home / "venv/bin")
    assert_runs_without_secrets(open_sandbox(), "python", home)
