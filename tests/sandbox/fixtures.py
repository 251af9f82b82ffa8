import contextlib

import pytest

from agentboundary.sandbox import Sandbox
from agentboundary.sandbox.filesystem.connection import keep_daemon
from tests.sandbox.filesystem.mounted import write
from tests.sandbox.support import SECRET, require_sandbox


@pytest.fixture(scope="module")
def sandboxes_work():
    require_sandbox()
    with keep_daemon():
        yield


@pytest.fixture
def project(tmp_path, sandboxes_work):
    folder = tmp_path / "project"
    write(folder, {"a.txt": "a\n", "src/main.py": "main\n", ".env": SECRET, "secrets/db.txt": SECRET})
    return folder


@pytest.fixture
def open_sandbox(project):
    with contextlib.ExitStack() as stack:

        def open_sandbox(preset="development", path=project, **options):
            return stack.enter_context(Sandbox.from_local(path, preset, **options))

        yield open_sandbox


@pytest.fixture
def sandbox(open_sandbox):
    return open_sandbox()
