from tests.sandbox.filesystem.fixtures import daemon, mount, source

__all__ = ["daemon", "mount", "source"]
