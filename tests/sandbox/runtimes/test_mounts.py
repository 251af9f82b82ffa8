"""What a mount or a toolchain shows of the host. test_ordinary_user.py runs this file again without root."""

import os
import shutil
import socket

import pytest

from agentboundary import Boundary, InputError
from agentboundary.ledger.keys import rotate_key
from agentboundary.sandbox import InvalidConfigurationError, SandboxError
from tests.sandbox.filesystem.mounted import write
from tests.sandbox.runtimes.test_toolchains import program
from tests.sandbox.support import SECRET, eventually, is_running, receipts, unique_sleep

POLICIES = [{"name": "all", "version": "1", "rule": "allow", "capabilities": ["*"]}]


def make_ledger(folder, **options):
    with Boundary(folder, POLICIES, **options) as boundary:
        boundary.action("notes.add", system="notes")(lambda text: None)(SECRET)
    assert SECRET in (folder / "arguments.jsonl").read_text()
    return folder


@pytest.fixture
def data(tmp_path):
    write(tmp_path / "data", {"set.csv": "1,2\n"})
    return tmp_path / "data"


@pytest.fixture
def toolchain(tmp_path, monkeypatch):
    write(tmp_path / "venv", {"pyvenv.cfg": "", "share/set.csv": "1,2\n"})
    program(tmp_path / "venv/bin/node", "echo mine")
    monkeypatch.setenv("PATH", f"{tmp_path}/venv/bin:{os.environ['PATH']}")
    return tmp_path / "venv/share"


def readable(shell, folder):
    return shell.run(f"cd {folder}; grep -Rl . . | sort").stdout.split()


def test_ledgers_below_a_mount_are_out_of_reach_however_they_got_there(open_sandbox, data, tmp_path):
    make_ledger(data / "runs/earlier")
    shutil.copytree(make_ledger(tmp_path / "elsewhere"), data / "copied")
    (data / "link").symlink_to("copied")
    (data / "outward").symlink_to(tmp_path / "elsewhere")
    os.link(data / "copied/arguments.jsonl", data / "other-name")
    sandbox = open_sandbox(mounts=[data])
    assert readable(sandbox, data) == ["./set.csv"]
    assert SECRET not in sandbox.run(f"cat {data}/*/arguments.jsonl {data}/copied/arguments.jsonl").output
    assert receipts(sandbox.ledger, "fs.read") == []


def test_so_are_ledgers_that_appear_while_a_shell_is_open(open_sandbox, data, tmp_path):
    (data / "empty").mkdir()
    session = open_sandbox(mounts=[data]).session()
    assert readable(session, data) == ["./set.csv"]
    make_ledger(data / "empty")
    make_ledger(tmp_path / "elsewhere").rename(data / "moved")
    write(data, {"more.csv": "3"})
    assert readable(session, data) == ["./more.csv", "./set.csv"]
    make_ledger(data)
    assert readable(session, data) == []


@pytest.mark.parametrize("part", ["", "arguments.jsonl", "policies"])
def test_a_ledger_cannot_be_mounted(open_sandbox, tmp_path, part):
    (tmp_path / "link").symlink_to(shutil.copytree(make_ledger(tmp_path / "a"), tmp_path / "b") / part)
    with pytest.raises(InvalidConfigurationError, match="holds keys, ledgers"):
        open_sandbox(mounts=[tmp_path / "link"])


def test_keys_and_state_below_a_mount_or_in_the_codebase(open_sandbox, data, project, tmp_path):
    make_ledger(tmp_path / "first", key_file=data / "signer")
    make_ledger(tmp_path / "second", key_file=project / "signer")
    write(data, {"other/.config/agentboundary/signing-key": SECRET})
    open_sandbox(home=data / "state").run("echo work > new")
    sandbox = open_sandbox(mounts=[data])
    assert readable(sandbox, data) == ["./set.csv"]
    assert not sandbox.run("cat signer").success
    for path in (data / "signer", *data.glob("state/*/files")):
        with pytest.raises(InvalidConfigurationError, match="holds keys"):
            open_sandbox(mounts=[path])


def test_a_key_that_is_made_later_stops_the_sandbox_until_it_is_hidden(open_sandbox, data, tmp_path):
    sandbox = open_sandbox(mounts=[data])
    make_ledger(tmp_path / "ledger", key_file=data / "signer")
    with pytest.raises(SandboxError, match=r"was not run.*signer"):
        sandbox.run("true")
    assert readable(sandbox.stop().start(), data) == ["./set.csv"]


def test_ledgers_and_keys_in_a_toolchain(open_sandbox, toolchain, tmp_path):
    make_ledger(toolchain / "earlier", key_file=toolchain / "signer")
    (toolchain.parent / "include").symlink_to(shutil.copytree(toolchain / "earlier", tmp_path / "copied"))
    sandbox, sleep = open_sandbox(), unique_sleep()
    assert readable(sandbox, toolchain.parent) == ["./bin/node", "./share/set.csv"]
    sandbox.session().exec(f"{sleep} &")
    eventually(lambda: is_running(sleep))
    make_ledger(toolchain / "later")
    eventually(lambda: not is_running(sleep))
    with pytest.raises(SandboxError, match=r"was not run.*later"):
        sandbox.run("true")
    assert readable(sandbox.stop().start(), toolchain) == ["./set.csv"]


@pytest.mark.parametrize("place", ["project", "data", "toolchain"])
def test_a_key_is_not_rotated_in_sight_of_a_running_sandbox(open_sandbox, data, tmp_path, request, place):
    make_ledger(tmp_path / "ledger", key_file=(key := request.getfixturevalue(place) / "signer"))
    make_ledger(tmp_path / "other", key_file=tmp_path / "out-of-sight")
    sandbox, before = open_sandbox(mounts=[data]), key.read_bytes()
    with pytest.raises(InputError, match="a running sandbox can see this folder"):
        rotate_key(key)
    assert key.read_bytes() == before
    rotate_key(tmp_path / "out-of-sight")
    sandbox.stop()
    rotate_key(key)
    shutil.copy(key, key.with_name(".signer.new"))  # as a kill leaves it
    folder = "." if place == "project" else key.parent
    assert sandbox.start().run(f"cat {folder}/signer {folder}/.signer.new").stdout == ""


def test_a_hidden_key_that_is_replaced_by_hand_stops_the_sandbox(open_sandbox, toolchain, tmp_path):
    make_ledger(tmp_path / "ledger", key_file=toolchain / "signer")
    sandbox, sleep = open_sandbox(), unique_sleep()
    sandbox.session().exec(f"{sleep} &")
    eventually(lambda: is_running(sleep))
    shutil.copy(toolchain / "signer", tmp_path / "copy").rename(toolchain / "signer")
    eventually(lambda: not is_running(sleep))
    assert readable(sandbox.stop().start(), toolchain) == ["./set.csv"]


def test_a_folder_that_is_no_longer_a_ledger_shows_again(open_sandbox, toolchain):
    shutil.rmtree(make_ledger(toolchain / "once"))
    write(toolchain, {"once/plain": "1"})
    assert readable(open_sandbox(), toolchain) == ["./once/plain", "./set.csv"]


def test_programs_run_from_a_mount_and_the_hosts_edits_show(open_sandbox, data):
    shutil.copy(shutil.which("echo", path=os.defpath), data)
    sandbox = open_sandbox(mounts=[data])
    assert sandbox.run(f"{data}/echo ran; cat {data}/set.csv").stdout == "ran\n1,2\n"
    write(data, {"set.csv": "3\n"})
    assert sandbox.run(f"cat {data}/set.csv").stdout == "3\n"
    data.rename(data.with_name("old"))
    write(data, {"new.csv": "4\n"})
    assert sandbox.run(f"cat {data}/*").stdout == "4\n"


def test_a_mount_gives_no_right_that_the_command_lacks(open_sandbox, data):
    write(data, {"private": SECRET, "closed/inner": SECRET})
    for name in ("private", "closed"):
        if os.geteuid():
            (data / name).chmod(0)
        else:
            os.chown(data / name, 54321, 54321)
            (data / name).chmod(0o700)
    assert readable(open_sandbox(mounts=[data]), data) == ["./set.csv"]


def test_a_socket_is_reached_only_if_it_is_named(open_sandbox, data, monkeypatch):
    monkeypatch.chdir(data)
    connect = f"cd {data}; python3 -c \"import socket; socket.socket(socket.AF_UNIX).connect('service')\""
    with socket.create_server("service", family=socket.AF_UNIX):
        assert "ConnectionRefusedError" in open_sandbox(mounts=[data]).run(connect).stderr
        assert open_sandbox(mounts=[data / "service"]).run(connect).success
        assert open_sandbox(mounts=[data, data / "service"]).run(connect).success


def test_secrets_below_a_mount_are_hidden_unless_they_are_mounted_too(open_sandbox, data):
    names = (".env", "certs/a.key", "certs/[b].key", ".aws/config", ".ssh/known_hosts", ".ssh/id_rsa")
    write(data, dict.fromkeys(names, SECRET) | {".npmrc": "//example.com/:_authToken=abcdef123456\n"})
    sandbox = open_sandbox(mounts=[data, data / "certs/[b].key", data / ".aws", data / ".ssh/known_hosts"])
    assert readable(sandbox, data) == ["./.aws/config", "./.ssh/known_hosts", "./certs/[b].key", "./set.csv"]
    assert not sandbox.run(f"cat {data}/.env").success
    assert any(f"{data}/.env has the name of a secret" in notice for notice in sandbox.notices)
    assert open_sandbox(mounts=[data], preset="full-access").run(f"cat {data}/.env").stdout == SECRET
