"""Writes the settings that an agent finds in its sandbox."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agentboundary.agent.profile import AgentProfile, merged
from agentboundary.capture.hooks.settings import FORWARDER, forwarding_command, hook_settings
from agentboundary.errors import InputError, MissingExtraError
from agentboundary.sandbox.runtimes.base import CONTROL

HOOK_SERVICE = "hooks"
_FORWARDER = "agentboundary/forwarder.py"


def managed_files(profile: AgentProfile, python: str, approval_timeout: float) -> dict[str, str]:
    """Returns the files below /etc: the profile's, with the hooks in one of them, and the forwarder."""
    url, forwarder = f"unix:{CONTROL}/{HOOK_SERVICE}.sock", Path("/etc", _FORWARDER)
    command = forwarding_command(profile.hooks, url, approval_timeout, python=python, forwarder=forwarder)
    settings = hook_settings(profile.hooks, command)
    for hook in (
        hook for entries in settings["hooks"].values() for entry in entries for hook in entry["hooks"]
    ):
        if "name" in hook:  # any of Gemini CLI's settings can disable a hook whose name it knows
            hook["name"] += f" ({os.urandom(6).hex()})"
    return as_text(merged(profile.etc, {profile.hooks_file: settings})) | {
        _FORWARDER: FORWARDER.read_text("utf-8")
    }


def as_text(files: Mapping[str, dict[str, Any]]) -> dict[str, str]:
    return {
        name: _toml(name, value) if name.endswith(".toml") else json.dumps(value, indent=2) + "\n"
        for name, value in files.items()
    }


def _toml(name: str, value: dict[str, Any]) -> str:
    try:
        import tomli_w
    except ImportError:
        raise MissingExtraError("Running this agent", "sandbox") from None
    try:
        return tomli_w.dumps(value)
    except TypeError as error:
        raise InputError(f"The profile's {name} cannot be written as TOML: {error}") from None
