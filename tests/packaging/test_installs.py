"""Each way of installing, tried outside the checkout, with no compiler and no extra."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from benchmarks.harness import conda_environment
from tests.receipt.samples import json_lines, make_chain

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


@pytest.mark.parametrize("installer", ["pip", "uvx"])
@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_an_install_runs_the_suite_and_verifies(source, installer, python, sources, tmp_path):
    def run(*command):
        environment = os.environ | {"CC": "false", "CXX": "false", "RUSTC": "false"}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    if installer == "pip":
        assert run(python, "-m", "venv", "venv").returncode == 0
        installed = run(tmp_path / "venv/bin/pip", "install", "--no-compile", sources[source])
        assert installed.returncode == 0, installed.stderr
        command = [tmp_path / "venv/bin/agentboundary"]
    else:
        command = [BIN / "uvx", "--python", python, "--from", sources[source], "agentboundary"]

    suite = run(*command, "run", "--json")
    assert suite.returncode == 0, suite.stderr
    result = json.loads(suite.stdout)
    assert (
        result["passed"] > 100 and result["failed"] == 0 and result["skipped"] >= 40
    )  # the sandbox is an extra
    (tmp_path / "log").write_bytes(json_lines(make_chain(2)))
    assert json.loads(run(*command, "verify", "log", "--json").stdout)["verdict"] == "consistent"

    if source == "wheel":
        for extra, arguments in {
            "sandbox": ["sandbox", "run", "--dir", "venv" if installer == "pip" else ".", "--", "true"],
            "server": ["serve", "--socket", "socket"],
            "cluster": ["verify", "log", "--scheduler", "tcp://127.0.0.1:1"],
        }.items():
            refused = run(*command, *arguments)
            assert refused.returncode != 0 and f"[{extra}]" in refused.stderr, refused.stderr
            assert "Traceback" not in refused.stderr


def test_the_wheel_never_asks_an_index_for_its_own_name(sources):
    with zipfile.ZipFile(sources["wheel"]) as wheel:
        metadata = wheel.read(next(name for name in wheel.namelist() if name.endswith("/METADATA"))).decode()
    assert "Requires-Dist: pyfuse3" in metadata
    assert "Requires-Dist: agentboundary" not in metadata
