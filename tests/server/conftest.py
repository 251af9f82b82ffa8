import pytest

from agentboundary.sandbox import unavailable_reason
from tests.server.support import PORTS, Server


@pytest.fixture(scope="session")
def sandboxes_can_run():
    if reason := unavailable_reason():
        pytest.skip(reason)


@pytest.fixture(scope="session")
def server(sandboxes_can_run):
    with Server(*PORTS) as running:
        yield running


@pytest.fixture(scope="session")
def committing_server(sandboxes_can_run):
    with Server("--auto-commit") as running:
        yield running


@pytest.fixture
def client(server):
    with server.client() as connected:
        yield connected


@pytest.fixture
def project(tmp_path):
    files = {
        "main.py": "print('hello')\n",
        "src/app.py": "one\n",
        "docs/guide.md": "guide\n",
        "secrets/db.txt": "canary\n",
        ".env": "canary\n",
    }
    for name, text in files.items():
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text(text)
    return tmp_path / "project"
