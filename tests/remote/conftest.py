from tests.server.conftest import client, committing_server, project, sandboxes_can_run, server

__all__ = ["client", "committing_server", "project", "sandboxes_can_run", "server"]
