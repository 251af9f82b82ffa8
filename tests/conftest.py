import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.browser", "tests.quick"]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """Two for each core, since a test waits for the disk or another process about half of the time."""
    cores = len(os.sched_getaffinity(0))
    return min(cores if config.getoption("quick") else 2 * cores, 8)


def pytest_collection_modifyitems(items):
    # These run whole files of tests again. Started last, they would leave the other cores idle.
    items.sort(key=lambda item: item.path.name != "test_ordinary_user.py")


def pytest_collection_finish():
    gc.freeze()  # or each full collection searches every imported module, and a fork then copies them


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A skipped check is never a pass: in CI it fails, unless it lacks only the optional public data."""
    report = yield
    if report.skipped and os.environ.get("CI") and "AGENTBOUNDARY_EXTERNAL_DATA" not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def private_user_folders(tmp_path_factory, monkeypatch):
    """No test reaches the keys, state or Docker engine of the person who runs it."""
    base = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(base / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(base / "state"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{base}/no-engine")


@pytest.fixture(scope="session")
def external():
    """The folder of public test data."""
    folder = os.environ.get("AGENTBOUNDARY_EXTERNAL_DATA")
    if not folder:
        pytest.skip("AGENTBOUNDARY_EXTERNAL_DATA does not name the folder of public test data")
    return Path(folder)


@pytest.fixture(scope="session")
def cli():
    """Runs the command in a process of its own; options go to `subprocess.run`."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "agentboundary", *map(str, arguments)]
        done = subprocess.run(command, **{"capture_output": True, "text": True, "timeout": 300, **options})
        assert "Traceback" not in str(done.stderr), done.stderr
        return done

    return run
