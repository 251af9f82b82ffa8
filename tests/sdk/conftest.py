from tests.sandbox.fixtures import open_sandbox, project, sandbox, sandboxes_work

__all__ = ["open_sandbox", "project", "sandbox", "sandboxes_work"]
