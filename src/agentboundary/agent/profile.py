"""Reads the profile that says how an agent is started. docs/schemas/agent-profile.json is its format."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from agentboundary.errors import InputError
from agentboundary.locations import config_directory
from agentboundary.receipt.documents import load_document
from agentboundary.text import printable

_BUILT_IN = Path(__file__).with_name("profiles")
_PLACEHOLDER = re.compile(r"\$\{([a-z_]+)\}")


class AgentProfile(msgspec.Struct, frozen=True):
    program: str
    hooks: str
    hooks_file: str
    base_url: str
    base_url_variable: str = ""
    keys: list[str] = []
    hosts: list[str] = []
    login_hosts: list[str] = []
    login_hint: str = ""
    installation: list[str] = []
    appears_as_root: bool = False
    refused_arguments: dict[str, str] = {}
    arguments: list[str] = []
    passed_variables: list[str] = []
    env: dict[str, str] = {}
    etc: dict[str, dict[str, Any]] = {}
    home: dict[str, dict[str, Any]] = {}
    forgotten: list[str] = []
    with_key: dict[str, Any] = {}
    transcripts: str = ""
    local_settings: list[str] = []

    def completed(self, values: Mapping[str, str]) -> "AgentProfile":
        """Fills in the placeholders. With a `key_variable` among them, it adds the settings for a key first."""
        members = merged(msgspec.to_builtins(self), self.with_key if values.get("key_variable") else {})
        return msgspec.convert(_filled(members, values), AgentProfile)


def load_profile(name: str) -> AgentProfile:
    """Reads the user's profile of that name, or else the built-in one."""
    own, built_in = _profiles_in(config_directory() / "agents"), _profiles_in(_BUILT_IN)
    if not (file := (built_in | own).get(name)):
        raise InputError(
            f"There is no profile '{printable(name, 60)}'. Choose from {', '.join(sorted(built_in | own))}, "
            f"or write one in {config_directory() / 'agents'}"
        )
    members = load_document(file, "agent-profile")
    if base := members.pop("extends", None):
        members = merged(load_document(built_in[base], "agent-profile"), members)
    try:
        return msgspec.convert(members, AgentProfile)
    except msgspec.ValidationError as error:
        raise InputError(f"{file}: {error}") from None


def merged(base: Any, more: Any) -> Any:
    """Merges mappings and joins lists. Of other values, the second stays."""
    if isinstance(base, dict) and isinstance(more, dict):
        return base | {name: merged(base.get(name), value) for name, value in more.items()}
    return base + more if isinstance(base, list) and isinstance(more, list) else more


def _profiles_in(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in folder.glob("[!.]*.yaml")}


def _filled(value: Any, values: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {_filled(name, values): _filled(member, values) for name, member in value.items()}
    if isinstance(value, list):
        return [_filled(item, values) for item in value]
    if isinstance(value, str):
        return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), value)
    return value
