"""Tells which folders git ignores, from the ignore files as the sandbox has left them. It runs no git."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from agentboundary._io.folder import Folder, ancestors, join
from agentboundary.errors import InputError
from agentboundary.locations import config_directory
from agentboundary.policy.path_patterns import Pattern, parse_glob
from agentboundary.sandbox.git.record import GitRecord

_MAX_BYTES = 128 << 10  # of one ignore file

_Lines = list[tuple[Pattern, bool]]  # each pattern, and whether it ignores or takes back


class IgnoreFiles:
    def __init__(self, layers: Sequence[Folder], repositories: Sequence[GitRecord]) -> None:
        """The first of the `layers` that has an ignore file gives it. `repositories` come outermost first."""
        self._layers, self._repositories = layers, {record.path: record for record in repositories}
        self._inside: dict[str, _Lines] = {}
        self._outside: dict[str, list[tuple[str, _Lines]]] = {}
        self._ignored: dict[str, bool] = {"": False}

    def ignores(self, folder: str) -> bool:
        """Whether the folder is ignored, or ignores all that it holds, as a virtual environment does."""
        for path in reversed([folder, *ancestors(folder)]):
            if path not in self._ignored:
                self._ignored[path] = self._ignored[path.rpartition("/")[0]] or self._decide(path)
        own = self._lines_in(folder)
        return self._ignored[folder] or (_verdict(own, "\0") is True and all(ignores for _, ignores in own))

    def _decide(self, path: str) -> bool:
        for above in (*ancestors(path), ""):
            below = path.removeprefix(join(above, ""))
            sources = [("", self._lines_in(above))]
            if above in self._repositories or not above:
                sources += self._lines_around(above)
            for prefix, lines in sources:
                if (verdict := _verdict(lines, join(prefix, below))) is not None:
                    return verdict
            if above in self._repositories:
                break
        return False

    def _lines_in(self, folder: str) -> _Lines:
        if folder not in self._inside:
            found = (_read(layer, join(folder, ".gitignore")) for layer in self._layers)
            self._inside[folder] = next((lines for lines in found if lines is not None), [])
        return self._inside[folder]

    def _lines_around(self, top: str) -> list[tuple[str, _Lines]]:
        """Returns the files outside the workspace that apply, strongest first, with the way from each to it."""
        if top not in self._outside:
            files = []
            if record := self._repositories.get(top):
                inside = record.subfolder or record.prefix
                for above in (*ancestors(inside), "") if inside else ():
                    way = inside.removeprefix(join(above, ""))
                    files.append((way, Path(record.work_tree, above), ".gitignore"))
                files.append((inside, Path(record.common_folder), "info/exclude"))
                files.append((inside, config_directory().parent / "git", "ignore"))
            self._outside[top] = []
            for way, folder, name in files:
                with suppress(OSError), Folder.at(folder) as opened:
                    self._outside[top].append((way, _read(opened, name) or []))
        return self._outside[top]


def _read(folder: Folder, path: str) -> _Lines | None:
    """Parses an ignore file, if there is one. A line that cannot be parsed ignores nothing."""
    with suppress(OSError):
        if stat.S_ISREG(folder.stat(path).st_mode):
            text = os.fsdecode(folder.content(path, _MAX_BYTES)).removeprefix("\ufeff")
            lines = []
            for line in text.split("\n"):
                if (line := line.rstrip("\r ")) and not line.startswith("#"):
                    with suppress(InputError):
                        lines.append((parse_glob(line.removeprefix("!"), exact=True), line[0] != "!"))
            return lines
    return None


def _verdict(lines: _Lines, folder: str) -> bool | None:
    """Returns what the last line that matches a folder says."""
    names = folder.split("/")
    return next((ignores for pattern, ignores in reversed(lines) if _matches(pattern, names)), None)


def _matches(pattern: Pattern, names: list[str]) -> bool:
    if not (end := len(pattern.segments)):
        return True
    indexes = set(pattern.entered(0))
    for name in names:
        indexes = {after for index in indexes - {end} for after in pattern.advance(index, name)}
    return end in indexes
