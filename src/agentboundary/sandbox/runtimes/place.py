"""Chooses the path that a project has inside its sandbox."""

import posixpath
from collections.abc import Iterable
from pathlib import Path

from agentboundary.sandbox.runtimes.base import CONTROL, HOME, WORKSPACE

TMP = Path("/tmp")
HOST_SETTINGS = (Path("/usr/local/etc"), Path("/usr/etc/npmrc"))  # like /etc, they may hold tokens
_OWN_FOLDERS = [Path(folder) for folder in (WORKSPACE, HOME, CONTROL, "/proc", "/dev", "/sys")]


def project_place(source: Path, protected: Iterable[Path]) -> Path:
    """Returns the project's own path, or WORKSPACE if that path is taken or private.

    A server's codebases lie in its protected data folder, so their paths stay unknown to its clients.
    """
    is_private = any(source.is_relative_to(path.resolve()) for path in (*protected, *HOST_SETTINGS))
    return Path(WORKSPACE) if is_private or is_reserved(source) else source


def is_reserved(path: Path) -> bool:
    """Whether a mount at this path would lie in a folder of the sandbox's own, or cover one."""
    text = posixpath.join(path, "")
    return any(text.startswith(f"{own}/") for own in _OWN_FOLDERS) or any(
        f"{own}/".startswith(text) for own in (*_OWN_FOLDERS, TMP, "/etc")
    )


def below_project(path: str, place: Path | str) -> str | None:
    """Returns the rest of an absolute path that starts with the project's place or with WORKSPACE."""
    for top in (str(place), WORKSPACE):
        if path == top or path.startswith(f"{top}/"):
            return path.removeprefix(top)
    return None


def working_folder(workdir: str | None, place: Path) -> tuple[str, str]:
    """Returns where a command starts, and how its receipt names that without the host's path."""
    folder = posixpath.normpath(posixpath.join(place, workdir or ""))
    rest = below_project(folder, place)
    return (folder, folder) if rest is None else (f"{place}{rest}", WORKSPACE + rest)
