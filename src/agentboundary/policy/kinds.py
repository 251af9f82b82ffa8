"""Kinds of tool, by which one policy covers every coding agent (KIND-1, KIND-2).

Ledgers store policies that name these kinds, and `verify` judges by them again. So a kind's members and the
way in which their arguments are read never change: other members need a kind with a new name.
"""

import posixpath
import re
from contextlib import suppress
from typing import Any

from agentboundary.receipt.markers import Hidden

_TOOLS = {
    "shell": {
        "claude-code": "bash monitor powershell",
        "codex": "bash",
        "gemini": "run_shell_command",
        "copilot": "bash powershell write_bash write_powershell",
    },
    "file-write": {
        "claude-code": "write edit multiedit notebookedit",
        "codex": "apply_patch",
        "gemini": "write_file replace",
        "copilot": "write edit",
    },
    "file-read": {
        "claude-code": "read grep glob",
        "codex": "view_image",
        "gemini": "read_file read_many_files list_directory grep_search glob",
        "copilot": "read grep glob",
    },
    "web": {
        "claude-code": "webfetch websearch monitor.ws",
        "gemini": "web_fetch google_web_search",
        "copilot": "webfetch websearch",
    },
}
KINDS = {
    kind: [f"{agent}.{tool}" for agent, tools in agents.items() for tool in tools.split()]
    for kind, agents in _TOOLS.items()
}
VARIABLES = ("command", "paths")

_KIND_OF = {capability: kind for kind, capabilities in KINDS.items() for capability in capabilities}
_PATH_MEMBERS = ("file_path", "notebook_path", "path", "dir_path", "paths", "include")
_PATCH_HEADER = re.compile(r"\*\*\* (?:Add File|Update File|Delete File|Move to):(.*)", re.DOTALL)


def call_variables(capability: str, arguments: Any) -> dict[str, Any]:
    """Returns `command` and `paths`. One that cannot be read is left out, so that a condition on it fails."""
    kind, variables = _KIND_OF.get(capability), dict[str, Any](command="", paths=[])
    if kind == "shell":
        name, read = "command", _command
    elif kind in ("file-write", "file-read"):
        name, read = "paths", _paths
    else:
        return variables
    del variables[name]
    with suppress(LookupError):
        variables[name] = Hidden() if type(arguments) is Hidden else read(capability, arguments)
    return variables


def _command(capability: str, arguments: Any) -> Any:
    members = arguments if type(arguments) is dict else {}
    if capability == "claude-code.monitor" and "ws" in members and "command" not in members:
        return ""
    return _text(members["input" if capability.startswith("copilot.write_") else "command"])


def _paths(capability: str, arguments: Any) -> Any:
    members, found = arguments if type(arguments) is dict else {}, list[str]()
    for value in (members[name] for name in _PATH_MEMBERS if members.get(name) is not None):
        found += map(_text, value if type(value) is list else [value])
    patches = []
    if capability == "codex.apply_patch":
        patches = [members["command"]]
    elif capability == "copilot.edit":
        patches = (
            [members[name] for name in ("input", "patch") if name in members] if members else [arguments]
        )
    for patch in map(_text, patches):
        headers = (_PATCH_HEADER.match(line.strip()) for line in patch.split("\n"))
        found += [patch] if type(patch) is Hidden else [header[1].strip() for header in headers if header]
    if not found and _KIND_OF[capability] == "file-write":
        raise LookupError
    if Hidden in map(type, found):
        return Hidden()
    if capability.startswith("gemini."):
        found += map(_as_gemini_may_read, found.copy())
    return list(dict.fromkeys(map(posixpath.normpath, found)))


def _as_gemini_may_read(path: str) -> str:
    from urllib.parse import unquote  # slow to import

    return unquote(re.sub(r"\A@[/\\]*", "", path.replace("\0", "")))


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise LookupError
    return value
