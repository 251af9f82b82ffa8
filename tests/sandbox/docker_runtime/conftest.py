import os
from contextlib import ExitStack

import docker
import pytest

from agentboundary import Sandbox
from tests.sandbox.docker_runtime.engine import IMAGE, LENT_ENGINE, obstacle, private_engine


@pytest.fixture(scope="session")
def running_engine():
    if lent := os.environ.get(LENT_ENGINE):
        opening = docker.APIClient(lent, version="auto")
        opening.host = lent
    elif reason := obstacle():
        pytest.skip(reason)
    else:
        opening = private_engine()
    with opening as client:
        yield client


@pytest.fixture
def engine(running_engine, monkeypatch, private_user_folders):
    monkeypatch.setenv("DOCKER_HOST", running_engine.host)
    yield running_engine
    assert running_engine.containers(all=True) == []
    assert not running_engine.volumes()["Volumes"]


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "project"
    (root / "conf").mkdir(parents=True)
    (root / "notes.txt").write_text("notes\n")
    (root / "conf/x").write_text("CANARY\n")
    (root / ".env").write_text("CANARY\n")
    return root


@pytest.fixture
def start(engine, project):
    with ExitStack() as sandboxes:

        def start(**options):
            defaults = {"preset": "development", "runtime": "docker", "image": IMAGE}
            return sandboxes.enter_context(Sandbox.from_local(project, **defaults | options))

        yield start
