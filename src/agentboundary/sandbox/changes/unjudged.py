"""Keeps track of the folders of an upper layer that commands have written directly, and judges their content."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress

from agentboundary._io.folder import Folder
from agentboundary.policy.paths import WRITE, PathRules, Position

OVERLAYS = "overlays"  # in the state folder
_SUFFIX = ".unjudged"


def note_unjudged(home: Folder, name: str, folder: str) -> None:
    """Notes a folder until the sandbox next starts, as a link that holds its path."""
    home.make_folders(OVERLAYS, 0o700)
    os.symlink(folder, f"{OVERLAYS}/{name}{_SUFFIX}", dir_fd=home.fd)


def unjudged_folders(home: Folder) -> dict[str, str]:
    """Returns the folder of each overlay, by the overlay's name."""
    folders = {}
    with suppress(FileNotFoundError):
        for name in home.names(OVERLAYS):
            with suppress(FileNotFoundError):  # the sandbox is starting
                if name.endswith(_SUFFIX):
                    folders[name.removesuffix(_SUFFIX)] = os.fsdecode(home.readlink(f"{OVERLAYS}/{name}"))
    return folders


def shown_log(name: str) -> str:
    """Returns the path of the file that lists what an overlay was shown of the host's folder."""
    return f"{OVERLAYS}/{name}.shown"


def is_refused(position: Position, is_directory: bool) -> bool:
    return position.reach < WRITE and (is_directory or not position.stand_in)


def refused_below(files: Folder, top: str, rules: PathRules) -> Iterator[tuple[str, bool]]:
    """Yields each path that the rules do not let a command make, and whether it is a folder. Parents come first."""
    folders, refused = {top: rules.locate(top, True)}, set()
    for path, status in files.walk(top):
        parent, _, name = path.rpartition("/")
        position = folders[parent].step(name, is_directory := stat.S_ISDIR(status.st_mode))
        if is_directory:
            folders[path] = position
        if parent in refused or is_refused(position, is_directory):
            refused.add(path)
            yield path, is_directory
