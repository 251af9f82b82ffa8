"""The packed tarball, from an empty folder, by each of its three routes to Python."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from agentboundary import __version__
from benchmarks.harness import python_environment
from tests.receipt.samples import json_lines, make_chain

BIN = Path(sys.executable).parent
LOG = json_lines(make_chain(2)).decode()


@pytest.fixture(scope="module")
def tarball(checkout, tmp_path_factory):
    if not shutil.which("npm"):
        pytest.skip("npm is not installed")
    folder = tmp_path_factory.mktemp("tarball")
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    subprocess.run(
        ["npm", "pack", "--pack-destination", folder], cwd=checkout / "npm", env=environment, check=True
    )
    return folder / f"agentboundary-{__version__}.tgz"


@pytest.fixture
def machine(tmp_path):
    """The options for a process in an empty folder, with Node and just the given programs on its PATH."""

    def make(**programs):
        for folder in ("bin", "empty"):
            (tmp_path / folder).mkdir()
        common = {name: shutil.which(name) for name in ("node", "npm", "npx", "sh", "realpath", "dirname")}
        for name, program in (common | programs).items():
            (tmp_path / "bin" / name).symlink_to(program)
        own = {"PATH": "bin", "XDG_CACHE_HOME": "cache", "npm_config_cache": "npm", "PIPX_HOME": "pipx"}
        environment = os.environ | {name: str(tmp_path / folder) for name, folder in own.items()}
        return {"cwd": tmp_path / "empty", "env": environment, "text": True}

    return make


def npx(tarball, options, *arguments, stdin=""):
    command = ["npx", "--yes", "--offline", f"--package={tarball}", "agentboundary", *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, **options)


@pytest.mark.parametrize("route", ["uvx", "pipx", "venv"])
def test_arguments_input_signals_and_status_pass_through(route, tarball, machine, tmp_path):
    programs = {"python3": os.path.realpath(sys.executable)}
    if route == "uvx":
        programs |= {"uvx": BIN / "uvx", "uv": BIN / "uv"}
    if route == "pipx":
        programs["pipx"] = python_environment("pipx") / "pipx"
    options = machine(**programs)

    first = npx(tarball, options, "verify", "-", "--json", stdin=LOG)
    assert (first.returncode, json.loads(first.stdout)["receipts"]) == (0, 2), first.stderr
    (record,) = tmp_path.glob("cache/agentboundary/npm/*/command.json")
    assert route in json.loads(record.read_text())["command"][0].removeprefix(str(tmp_path))
    assert npx(tarball, options, "verify", "-", stdin=LOG.replace("prod", "dev")).returncode == 1
    assert "a b; $c: No such file" in npx(tarball, options, "verify", "a b; $c").stderr

    assert "AGENTBOUNDARY_EXTRAS=sandbox" in npx(tarball, options, "doctor").stdout

    (wrapper,) = tmp_path.glob("npm/_npx/*/node_modules/.bin/agentboundary")
    os.mkfifo(fifo := tmp_path / "fifo")
    with (
        subprocess.Popen([wrapper, "hash", fifo], **options) as process,
        open(fifo, "wb", buffering=0) as log,
    ):
        process.terminate()  # the Python command has opened the pipe, so it is running
        assert process.wait(30) in (-signal.SIGTERM, 128 + signal.SIGTERM)
        time.sleep(0.2)
        with pytest.raises(BrokenPipeError):
            log.write(b"{}")


def test_without_python_there_is_a_hint(tarball, machine):
    done = npx(tarball, machine(), "version")
    assert (done.returncode, done.stdout) == (2, "")
    assert "Python 3.11 or newer is needed" in done.stderr
