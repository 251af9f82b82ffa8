"""Merges the hook into an agent's settings."""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentboundary._io.files import PRIVATE, make_folder, replacing
from agentboundary.capture.hooks.settings_file import Place, SettingsText
from agentboundary.errors import InputError

_USER_SETTINGS = {
    "claude-code": ("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
    "codex": ("CODEX_HOME", ".codex", "hooks.json"),
    "gemini": ("GEMINI_CLI_HOME", "", ".gemini/settings.json"),
    "copilot": ("COPILOT_HOME", ".copilot", "hooks/agentboundary.json"),
}
_OUR_COMMAND = re.compile(r"agentboundary['\"]? hook |agentboundary/capture/hooks\b")
_MAX_BYTES = 8 * 2**20


def user_settings(agent: str) -> Path:
    """Returns the file that holds this user's hooks for every project."""
    variable, folder, name = _USER_SETTINGS[agent]
    return Path(os.environ.get(variable) or Path.home() / folder).absolute() / name


def install_settings(path: Path, settings: dict[str, Any]) -> bool:
    """Puts the settings in the file, in place of those of an earlier installation. Returns whether it changed."""
    real = Path(os.path.realpath(path))  # it may be a link into the user's dotfiles
    try:
        if real.exists() and not (real.is_file() and real.stat().st_size <= _MAX_BYTES):
            raise InputError(f"it must be a file of at most {_MAX_BYTES // 2**20} MiB")
        before = real.read_bytes().decode() if real.exists() else ""
        after = merged_settings(before, settings)
    except (InputError, UnicodeError) as error:
        cause = error if isinstance(error, InputError) else "it is not in UTF-8"
        raise InputError(f"{path} was left as it is: {cause}") from None
    if after != before:
        make_folder(real.parent)
        mode = stat.S_IMODE(real.stat().st_mode) if real.exists() else PRIVATE
        with replacing(real, mode) as file:
            os.fchmod(file.fileno(), mode)
            file.write(after.encode())
    return after != before


def merged_settings(text: str, settings: dict[str, Any]) -> str:
    document, wanted = SettingsText(text), settings["hooks"]
    for name, value in settings.items():
        if document.value.get(name) is None:
            document.put((name,), {} if name == "hooks" else value)
    if not isinstance(document.value["hooks"], dict):
        raise InputError("`hooks` must be an object")
    for event, entries in (wanted | document.value["hooks"]).items():
        if event not in document.value["hooks"]:
            document.put(("hooks", event), entries)
        elif isinstance(entries, list):
            _merge_event(document, event, wanted[event][0] if event in wanted else None)
        elif event in wanted:
            raise InputError(f"`hooks.{event}` must be a list")
    return document.text


def _is_our_command(command: object) -> bool:
    return isinstance(command, str) and _OUR_COMMAND.search(command) is not None


def _merge_event(document: SettingsText, event: str, entry: dict[str, Any] | None) -> None:
    """Replaces an earlier entry where it stands, since Codex trusts each hook by its position."""
    earlier = list(_our_places(document.value["hooks"][event]))
    kept = next((place for place in earlier if len(place) == 1), None) if entry else None
    if kept and document.value["hooks"][event][kept[0]] != entry:
        document.put(("hooks", event, *kept), entry)
    for place in reversed(earlier):
        if place != kept:
            document.remove(("hooks", event, *place))
    if entry and not kept:
        document.put(("hooks", event, len(document.value["hooks"][event])), entry)


def _our_places(entries: list[Any]) -> Iterator[Place]:
    """Yields each entry that holds only our hooks, and each hook of ours that shares its entry."""
    for index, entry in enumerate(entries):
        hooks = entry.get("hooks", [entry]) if isinstance(entry, dict) else None
        if isinstance(hooks, list):
            ours = [
                number
                for number, hook in enumerate(hooks)
                if isinstance(hook, dict) and _is_our_command(hook.get("command") or hook.get("bash"))
            ]
            if ours and len(ours) == len(hooks):
                yield (index,)
            else:
                yield from ((index, "hooks", number) for number in ours)
