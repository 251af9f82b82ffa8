"""Plans the folders outside the project that commands can write: /tmp, and those that lead to the project.

The latter let `git worktree add ../x` work. They start empty, and show nothing of the host's folders.
"""

import itertools
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from agentboundary._io.folder import Folder
from agentboundary.sandbox.runtimes.base import Layout
from agentboundary.sandbox.runtimes.place import TMP
from agentboundary.sandbox.runtimes.toolchains import within

_MAX_NAMED = 5


class PrivateFolders:
    """`arguments` mount them. The folders in `read_only` must be made so once all else is mounted."""

    def __init__(self, layout: Layout, shown: Sequence[Path], points: Sequence[Path]) -> None:
        """`shown` are the host's folders that commands see. `points` are all that bwrap will mount or link."""
        # What a command writes elsewhere in a larger work tree is meant to land, so that must fail.
        tops = [Path(git.on_host) for git in layout.git]
        leading = itertools.takewhile(
            lambda folder: not within(folder, [*shown, *tops, Path("/etc")]), layout.place.parents[-2::-1]
        )
        self._leading = {path: layout.beside / path.relative_to("/") for path in leading if path != TMP}
        self._folders = {TMP: layout.tmp} | self._leading
        self._known: set[Path] = set()
        self.arguments: list[str] = []
        self.read_only: list[str] = []
        for folder, stored in self._folders.items():
            stored.mkdir(parents=True, exist_ok=True)
            self.arguments += ["--bind", str(stored), str(folder)]
            # Commands can plant links here, but cannot move a mount point. So each step to a point is one.
            for name in sorted({path.parts[len(folder.parts)] for path in points if folder in path.parents}):
                self._known.add(step := folder / name)
                if (stored / name).is_symlink():
                    (stored / name).unlink()
                if step not in points:
                    (stored / name).mkdir(exist_ok=True)
                    if step not in self._leading:
                        self.arguments += ["--tmpfs", str(step)]
                        self.read_only.append(str(step))

    def add_link(self, link: Path, target: str) -> list[str]:
        """Makes a link, or returns the arguments that do."""
        if link.parent not in self._folders:
            return ["--symlink", target, str(link)]
        if not os.path.lexists(stored := self._folders[link.parent] / link.name):
            stored.symlink_to(target)
        return []

    def notice(self) -> str | None:
        """Names what commands have put beside the project since the last call, apart from worktrees."""
        found = []
        for folder, stored in self._leading.items():
            with suppress(OSError), Folder.at(stored) as files:
                new = {folder / name for name in files.names("")} - self._known
                strays = [path for path in sorted(new) if not _loses_nothing(files, path.name)]
                self._known.update(strays)
                found += strays
        if not found:
            return None
        names = ", ".join(repr(str(path)) for path in found[:_MAX_NAMED])
        more = f" and {len(found) - _MAX_NAMED:,} more" * (len(found) > _MAX_NAMED)
        return (
            f"A command wrote {names}{more} outside the project. "
            "What lies there never lands, and goes with the sandbox. To keep it, write it in the project."
        )


def _loses_nothing(files: Folder, name: str) -> bool:
    """Whether this is an empty folder, or a worktree, whose work lands on branches."""
    with suppress(OSError), files.open_folder(name) as folder:
        if not folder.names(""):
            return True
        with folder.reader(".git") as file:
            return b".git/worktrees/" in os.pread(file.fileno(), 4096, 0)
    return False
