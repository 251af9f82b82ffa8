"""Which versions of pyfuse3 the daemon may use, where it is installed, and how to get it."""

import importlib.util
import os

from agentboundary.errors import MissingExtraError

# filesystem/daemon/loop.py relies on its internals, which are the same in all of these. Before adding a version,
# compare its source and run tests/sandbox/filesystem on it. pyproject.toml states the same range.
OLDEST, NEWEST = "3.2.1", "3.5.0"
_VERSIONS = (OLDEST, "3.2.2", "3.2.3", "3.3.0", "3.4.0", "3.4.1", "3.4.2", NEWEST)


def import_folder(module: str) -> str | None:
    """Returns the folder from which a top-level module would be imported, or None if it is missing."""
    found = importlib.util.find_spec(module)
    if found is None or found.origin is None:
        return None
    folder = os.path.dirname(found.origin)
    # Before 3.4, pyfuse3 was a single file.
    return os.path.dirname(folder) if found.submodule_search_locations else folder


def how_to_install() -> str:
    missing = MissingExtraError("The sandbox", "sandbox")
    return f"{missing} (`agentboundary doctor` shows how, with or without a compiler)"


def version_problem(version: str) -> str | None:
    if version in _VERSIONS:
        return None
    return (
        f"pyfuse3 {version} has not been tested with the sandbox, which relies on its internals. "
        f"Install a version from {OLDEST} to {NEWEST}, for example with: pip install pyfuse3=={NEWEST}"
    )
