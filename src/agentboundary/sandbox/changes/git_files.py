"""Keeps a repository made in a sandbox from instructing git on the host."""

import re
import stat

from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.changes.git_paths import controls_git
from agentboundary.sandbox.changes.layer import Layer

_SECTION = re.compile(r'\[([a-z]+)(?: "[^"\\]*")?\]')
_SETTING = re.compile(r"([a-z]+) *=[^\\]*")
_INERT_SETTINGS = {
    "core": "repositoryformatversion filemode bare logallrefupdates symlinks ignorecase precomposeunicode "
    "autocrlf eol quotepath",
    "extensions": "objectformat refstorage",
    "user": "name email",
    "remote": "url fetch tagopt",
    "branch": "remote merge rebase",
    "init": "defaultbranch",
    "commit": "gpgsign",
    "pull": "rebase ff",
    "gc": "auto",
}


def would_instruct_git(change: Change, layer: Layer) -> bool:
    """A repository made in the sandbox may be committed, but only with settings that run nothing."""
    if change.ours is None or change.is_directory:
        return False
    folder, slash, name = change.path.rpartition("/")
    in_bare_repository = name in ("config", "commondir") and f"{folder}{slash}HEAD" in layer.entries
    if not (in_bare_repository or controls_git(change.path)):
        return False
    if not stat.S_ISREG(change.ours.mode) or change.ours.size > 1 << 20:
        return True
    with layer.files.reader(change.path) as file:
        text = file.read().decode(errors="replace")
    return bool(text) and not (name == "config" and _is_inert(text))


def _is_inert(config: str) -> bool:
    allowed: list[str] = []
    for line in filter(None, (line.strip(" \t") for line in config.lower().split("\n"))):
        if section := _SECTION.fullmatch(line):
            allowed = _INERT_SETTINGS.get(section[1], "").split()
        elif not ((setting := _SETTING.fullmatch(line)) and setting[1] in allowed):
            return False
    return True
