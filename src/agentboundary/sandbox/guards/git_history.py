"""Withholds the host's git folders, whose objects and settings may hold anything.

A sandbox gets git folders of its own in place of most. This guards the rest, such as a bare repository.
"""

from typing import NamedTuple, Self

from agentboundary.sandbox.guards.decision import enclosing_git_folder
from agentboundary.sandbox.guards.hidden_files import HiddenFiles
from agentboundary.text import printable


class HostGitFolder(NamedTuple):
    path: str
    notice: str | None  # why it is withheld, if it is

    @classmethod
    def at(cls, path: str, hidden: HiddenFiles) -> Self:
        is_bare = enclosing_git_folder(path) is None
        if not hidden.possible or (is_bare and hidden.workspace.rules.names_folder(path)):
            return cls(path, None)
        if is_bare:
            advice = "To work on a bare repository, clone it first."
        else:
            advice = "This sandbox has no git folder of its own for that repository."
        return cls(path, f"Withheld {printable(path or '.')}: a git folder may hold hidden files. {advice}")
