"""Each way of installing, tried outside the checkout, with no compiler."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from agentboundary.receipt.secrets import masked
from benchmarks.harness import conda_environment
from tests.receipt.samples import json_lines, make_chain
from tests.sandbox.support import require_sandbox

BIN = Path(sys.executable).parent


@pytest.fixture(scope="module")
def sources(checkout, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    subprocess.run([BIN / "uv", "build", "--quiet", "--out-dir", dist, checkout], check=True)
    return {
        "wheel": next(dist.glob("*.whl")),
        "sdist": next(dist.glob("*.tar.gz")),
        "git": f"git+file://{checkout}",
    }


@pytest.fixture(params=["current", "newest"])
def python(request):
    if request.param == "current":
        return sys.executable
    try:
        return conda_environment("python") / "python"
    except FileNotFoundError:
        pytest.skip("micromamba, which fetches the newest Python, is not installed")


@pytest.fixture
def run(tmp_path):
    """Runs a command with no compiler, on PATH or by name."""
    (programs := tmp_path / "programs").mkdir()
    for name in ("git", "sed", "uname", "basename", "dirname", "realpath"):
        (programs / name).symlink_to(shutil.which(name))
    no_compiler = {"PATH": str(programs), "CC": "false", "CXX": "false", "RUSTC": "false"}

    def run(*command, status=0):
        environment = os.environ | no_compiler
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stdout + done.stderr
        return done

    return run


@pytest.mark.parametrize("installer", ["pip", "uvx"])
def test_an_install_from_each_source_runs_the_suite_and_verifies(installer, python, sources, run, tmp_path):
    (tmp_path / "log").write_bytes(json_lines(make_chain(2)))
    (tmp_path / "project").mkdir()
    pip = tmp_path / "venv/bin/pip"
    if installer == "pip":
        run(python, "-m", "venv", "venv")
    for kind, source in sources.items():
        if installer == "pip":  # the dependencies stay from one source to the next
            run(pip, "install", "--no-compile", source)
            command = [tmp_path / "venv/bin/agentboundary"]
        else:
            command = [BIN / "uvx", "--python", python, "--from", source, "agentboundary"]

        result = json.loads(run(*command, "run", "--json").stdout)
        assert result["passed"] > 100 and result["failed"] == 0
        assert result["skipped"] >= 40  # the sandbox is an extra
        assert json.loads(run(*command, "verify", "log", "--json").stdout)["verdict"] == "consistent"
        advice = run(*command, "doctor", status=2).stdout
        assert "apt install python3-pyfuse3" in advice
        assert re.search(rf"'agentboundary\[sandbox] @ \S*{re.escape(str(source))}", advice), advice

        if kind == "wheel":
            for extra, arguments in {
                "sandbox": ["sandbox", "run", "--dir", "project", "--", "true"],
                "server": ["serve", "--socket", "socket"],
                "cluster": ["verify", "log", "--scheduler", "tcp://127.0.0.1:1"],
            }.items():
                assert f"[{extra}]" in run(*command, *arguments, status=2).stderr
        if installer == "pip":
            run(pip, "uninstall", "--yes", "agentboundary")


def test_the_sandbox_installs_with_the_systems_pyfuse3(sources, run, tmp_path):
    require_sandbox()
    system = "/usr/bin/python3"
    check = "import ensurepip, pyfuse3, sys; sys.exit(sys.version_info < (3, 11))"
    if subprocess.run([system, "-c", check], capture_output=True).returncode:
        pytest.skip("it needs python3-pyfuse3 and python3-venv, for Python 3.11 or newer")
    run(system, "-m", "venv", "--system-site-packages", "venv")
    run("venv/bin/pip", "install", "--no-compile", f"{sources['wheel']}[sandbox]")
    assert not list(tmp_path.glob("venv/lib/*/site-packages/pyfuse3*"))
    assert "a hidden file stayed hidden" in run("venv/bin/agentboundary", "doctor").stdout

    # Debian 12 has Python 3.11.2, where a possessive group can keep what a failed round had matched.
    key = "-----BEGIN PRIVATE " + "KEY-----\n" + "A" * 64
    texts = [f"{key}\nreboot now", "Cookie: id=8Zq8xT3vB1nM7kL0pW5s; reboot"]
    script = (
        "import sys; from agentboundary.receipt.secrets import masked; print([*map(masked, sys.argv[1:])])"
    )
    assert run("venv/bin/python", "-c", script, *texts).stdout == f"{[*map(masked, texts)]}\n"
    assert all(masked(text) != text and "reboot" in masked(text) for text in texts)


def test_the_wheel_never_asks_an_index_for_its_own_name(sources):
    with zipfile.ZipFile(sources["wheel"]) as wheel:
        metadata = wheel.read(next(name for name in wheel.namelist() if name.endswith("/METADATA"))).decode()
    assert "Requires-Dist: pyfuse3" in metadata
    assert "Requires-Dist: agentboundary" not in metadata
