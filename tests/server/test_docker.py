"""A client's choice of Docker, on an engine that the tests start."""

import pytest

from agentboundary.sandbox import errors
from tests.sandbox.docker_runtime.conftest import engine, running_engine
from tests.sandbox.docker_runtime.engine import IMAGE
from tests.server.support import Server, codebase_with, started

__all__ = ["engine", "running_engine"]


def test_an_allowed_image_runs_under_the_rules(engine, sandboxes_can_run):
    with Server("--allow-image", IMAGE) as server, server.client() as client:
        codebase_id = codebase_with(client, {"a": "text", ".env": "canary"})
        with pytest.raises(errors.SandboxError, match="--allow-image"):
            client.create_sandbox(codebase_id, runtime="docker", image="another")
        sandbox_id = started(client, codebase_id, runtime="docker")
        assert client.get_sandbox(sandbox_id).image == IMAGE and engine.containers()
        assert client.exec(sandbox_id, "cat a .env; echo > b").stdout == "text"
        assert [change.path for change in client.commit(sandbox_id)] == ["b"]
