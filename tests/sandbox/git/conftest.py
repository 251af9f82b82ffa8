from tests.sandbox.git.repositories import project, repository

__all__ = ["project", "repository"]
