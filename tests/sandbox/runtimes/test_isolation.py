"""What a command has of the host. test_ordinary_user.py runs this file again without root."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from agentboundary.locations import config_directory, state_directory
from agentboundary.sandbox import InvalidConfigurationError, SandboxError
from tests.sandbox.filesystem.mounted import write
from tests.sandbox.support import SECRET, eventually, is_running, receipts, unique_sleep


def python(sandbox, program):
    return sandbox.run(["python3", "-c", program])


def test_rules_commit_and_receipts(sandbox, project):
    assert (
        sandbox.run("cat .env secrets/db.txt a.txt; id -u; echo b > a.txt").stdout == f"a\n{os.geteuid()}\n"
    )
    assert sandbox.session().exec("cat a.txt").stdout == "b\n"
    sandbox.commit()
    assert (project / "a.txt").read_text() == "b\n"
    assert len(receipts(sandbox.ledger, "fs.write")) == 1


def test_no_capabilities_and_no_way_to_new_ones(sandbox):
    status = dict(line.split(":\t") for line in sandbox.run("cat /proc/self/status").stdout.splitlines())
    assert {status[f"Cap{kind}"] for kind in ("Inh", "Prm", "Eff", "Bnd", "Amb")} == {"0" * 16}
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    assert not sandbox.run("unshare --user true").success


def test_no_variable_of_the_caller(open_sandbox, monkeypatch):
    monkeypatch.setenv("API_TOKEN", SECRET)
    seen = open_sandbox().run("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline").stdout
    assert "HOME=/home/sandbox" in seen
    assert SECRET not in seen


def test_no_descriptor_of_the_caller(sandbox, project):
    with open(project / ".env") as file:
        os.set_inheritable(file.fileno(), True)
        targets = sandbox.run("readlink /proc/[0-9]*/fd/*").stdout.split()
    assert {target.partition(":")[0] for target in targets} == {"pipe", "/dev/null"}


def test_only_its_own_processes(sandbox):
    assert sandbox.run("echo /proc/[0-9]*").stdout.split() == ["/proc/1", "/proc/2"]


def test_no_network_but_its_own_loopback(sandbox):
    assert python(sandbox, "import socket; print(socket.if_nameindex()[0])").stdout == "(1, 'lo')\n"
    assert len(sandbox.run("cat /proc/net/route").stdout.splitlines()) <= 1
    with socket.create_server(("127.0.0.1", 0)) as server:
        result = python(sandbox, f"import socket; socket.create_connection({server.getsockname()})")
    assert "ConnectionRefusedError" in result.stderr


def test_commands_of_one_sandbox_share_a_loopback_that_others_lack(open_sandbox):
    first, second = open_sandbox(), open_sandbox()
    serve = "import socket, time; s = socket.create_server(('127.0.0.1', 8000)); print(flush=True); time.sleep(60)"
    connect = "import socket; socket.create_connection(('localhost', 8000))"
    with first.exec_stream(["python3", "-c", serve]) as server:
        next(server)
        assert (python(first, connect).success, python(second, connect).success) == (True, False)


def test_a_socket_family_that_ignores_namespaces_does_not_exist(sandbox):
    assert "Address family not supported" in python(sandbox, "import socket; socket.socket(40)").stderr


def test_typing_into_a_terminal_is_refused_even_for_its_own(sandbox):
    program = (
        "import fcntl, os, termios; os.setsid(); terminal = os.openpty()[1]; "
        "fcntl.ioctl(terminal, termios.TIOCSCTTY); print('ready'); fcntl.ioctl(terminal, termios.TIOCSTI, b'x')"
    )
    result = python(sandbox, program)
    assert (result.stdout, "PermissionError" in result.stderr) == ("ready\n", True)


def test_no_home_keys_or_state(open_sandbox, tmp_path, monkeypatch):
    write(tmp_path / "home", {".ssh/id": SECRET})
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    sandbox = open_sandbox()
    for path in (
        tmp_path / "home",
        config_directory(),
        state_directory(),
        sandbox.ledger,
        "/etc/shadow",
        "/sys",
    ):
        assert not sandbox.run(["test", "-e", path]).success, path
    assert sandbox.run("ls -A ~").stdout == ""


def test_keys_ledger_and_state_inside_the_workspace(open_sandbox, project, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(project / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(project / "state"))
    sandbox = open_sandbox("full-access", ledger=project / "evidence")
    files = sandbox.run("find . -type f | sort").stdout.split()
    assert files == ["./.env", "./a.txt", "./secrets/db.txt", "./src/main.py"]
    assert not sandbox.run("mkdir -p evidence && echo x > evidence/receipts.jsonl").success


def test_only_its_own_folders_are_writable(sandbox):
    mounts = [line.split()[4:6] for line in sandbox.run("cat /proc/self/mountinfo").stdout.splitlines()]
    writable = {place for place, options in mounts if options.startswith("rw")}
    own = {
        *map(str, (sandbox.root, *sandbox.root.parents[:-1])),
        "/tmp",
        "/home/sandbox",
        "/dev/shm",
        "/dev/pts",
    }
    # These belong to root, whose commands therefore get them read-only.
    devices = {"/proc", *(f"/dev/{name}" for name in ("null", "zero", "full", "random", "urandom", "tty"))}
    assert writable == (own | devices if os.geteuid() else own)


def test_a_minimal_etc_and_a_tmp_of_its_own(open_sandbox):
    first, second = open_sandbox(), open_sandbox()
    assert first.run("whoami && echo 1 | awk '{print $1 + 1}' && echo x > /tmp/x > ~/y").stdout.endswith(
        "\n2\n"
    )
    assert len(first.run("cat /etc/passwd").stdout.splitlines()) == 2
    assert first.run("ls -A /usr/local/etc; cat /usr/etc/npmrc").stdout == ""
    assert first.run("ls /tmp/x ~/y").success
    assert not second.run("ls /tmp/x || ls ~/y").success


def test_a_mount_is_read_only(open_sandbox, tmp_path):
    write(tmp_path, {"data/set.csv": "1,2\n", "beside.txt": SECRET})
    sandbox = open_sandbox(mounts=[tmp_path / "data"])
    assert sandbox.run(f"cat {tmp_path}/data/set.csv {tmp_path}/beside.txt").stdout == "1,2\n"
    assert "Read-only" in sandbox.run(f"touch {tmp_path}/data/new").stderr


def test_a_mount_around_the_workspace_or_the_ledger_reveals_neither(open_sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    sandbox = open_sandbox(mounts=[tmp_path], ledger=tmp_path / "ledger")
    assert (
        sandbox.run(f"cd {tmp_path}; find . -type f | sort").stdout
        == "./project/a.txt\n./project/src/main.py\n"
    )


def test_a_mount_cannot_lead_into_the_workspace(open_sandbox, project, tmp_path):
    (tmp_path / "link").symlink_to(project / "secrets")
    with pytest.raises(InvalidConfigurationError, match="in the workspace"):
        open_sandbox(mounts=[tmp_path / "link"])


def test_a_command_that_cannot_be_confined_does_not_run(open_sandbox, tmp_path):
    (tmp_path / "data").touch()
    sandbox = open_sandbox(mounts=[tmp_path / "data"])
    (tmp_path / "data").unlink()
    with pytest.raises(SandboxError, match=r"was not run.*data"):
        sandbox.run("touch made")
    assert sandbox.diff() == []


def test_scratch_is_native_private_and_never_committed(open_sandbox, project):
    write(project, {"node_modules/old.key": SECRET})
    sandbox = open_sandbox("agent-safe", scratch=["node_modules", "deep/er/target"])
    assert sandbox.run("ls -A node_modules; echo 1 > node_modules/x; echo 2 > deep/er/target/y").output == ""
    assert "fuse" not in sandbox.run("stat -f -c %T node_modules").stdout
    leaks = sandbox.run(
        "cd node_modules; ln -s ../.env s; ln ../.env h; mv ../secrets .; cat s h secrets/* ../.env"
    )
    assert SECRET not in leaks.output
    assert not sandbox.run("mv deep away || rm -r deep/er").success
    assert sandbox.commit() == []
    assert sandbox.stop().start().run("cat node_modules/x").stdout == "1\n"
    assert open_sandbox(scratch=["node_modules"]).run("ls -A node_modules").output == ""


def test_scratch_stays_in_place_in_a_session_while_the_host_changes(open_sandbox, project):
    sandbox = open_sandbox(scratch=["src/build"])
    session = sandbox.session()
    session.exec("echo 1 > src/build/x; echo 2 > src/new")
    sandbox.commit()
    write(project, {"src/build/host": SECRET, "src/other": "3"})
    assert session.exec("cat src/build/*").output == "1\n"
    shutil.rmtree(project / "src")
    sandbox.discard()
    assert session.exec("cat src/build/*").output == "1\n"


def test_commands_die_with_the_caller(project):
    sleep = unique_sleep()
    script = f"from agentboundary import Sandbox; Sandbox.from_local({str(project)!r}).run('setsid {sleep}')"
    with subprocess.Popen([sys.executable, "-c", script]) as caller:
        eventually(lambda: is_running(sleep))
        caller.kill()
    eventually(lambda: not is_running(sleep))
    assert str(project) not in Path("/proc/self/mountinfo").read_text()


def test_the_proxy_can_listen_inside(open_sandbox):
    sandbox = open_sandbox(allow_hosts=["allowed.invalid"])
    result = python(sandbox, "import urllib.request as u; u.urlopen('http://other.invalid/')")
    assert "403" in result.stderr
