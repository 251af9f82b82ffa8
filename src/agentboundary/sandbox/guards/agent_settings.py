"""Finds the project's files that a coding agent on the host would run or obey."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from agentboundary._io.folder import ancestors
from agentboundary.sandbox.guards.host_git import inside_folder, programs_in, read_start

OBEYED_BY_AGENTS = "a coding agent on the host would run or obey"

_SETTINGS = (
    *(".agents", ".claude", ".codex", ".copilot", ".cursor", ".gemini", ".mcp.json"),
    *(".github/copilot", ".github/hooks", ".github/mcp.json", ".vscode/mcp.json"),
)
_WITH_HOOKS = (".claude/settings*.json", ".gemini/settings.json", ".c*/hooks.json", ".github/hooks/*.json")
_AT_TOP = re.compile(rf"(?:{'|'.join(map(re.escape, _SETTINGS))})(?:/|\Z)", re.IGNORECASE)
_ANYWHERE = re.compile(rf"(?:^|/)(?:{_AT_TOP.pattern}|\.(?:github|vscode)\Z)", re.IGNORECASE)
_COMMAND = re.compile(r'"(?:command|bash|apiKeyHelper)"\s*:\s*"((?:\\.|[^"\\])*)"')
_PROJECT_VARIABLE = re.compile(r"\$\{?[A-Z]+_PROJECT_DIR\}?")


class AgentSettings:
    def __init__(self, source: Path) -> None:
        self._source = source

    def are_changed_by(self, path: str, *, is_deletion: bool) -> bool:
        """Judges a file or link. A folder further down may be deleted with the settings in it."""
        if _AT_TOP.match(path) if is_deletion else _ANYWHERE.search(path):
            return True
        named = self._named
        return bool(named) and (path in self._above_named or not named.isdisjoint([path, *ancestors(path)]))

    @cached_property
    def _named(self) -> set[str]:
        """Where the settings at the top lead, by links and by the commands of their hooks."""
        tops = [self._source / name for name in _SETTINGS if os.path.lexists(self._source / name)]
        links = [
            path for top in tops for glob in ("*", "*/*") for path in top.glob(glob) if path.is_symlink()
        ]
        return inside_folder(self._source, [*tops, *links, *self._hook_programs()])

    @cached_property
    def _above_named(self) -> set[str]:
        return {folder for path in self._named for folder in ancestors(path)}

    def _hook_programs(self) -> Iterator[Path]:
        for file in (file for pattern in _WITH_HOOKS for file in self._source.glob(pattern)):
            for escaped in _COMMAND.findall(read_start(file)):  # some of these files allow comments
                command = _PROJECT_VARIABLE.sub(".", re.sub(r"\\(.)", r"\1", escaped))
                yield from programs_in(command, self._source)
