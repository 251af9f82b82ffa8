"""Runs commands against a real codebase, under path rules that the kernel enforces.

with Sandbox.from_local("./project", preset="development") as sandbox:
    sandbox.run("pytest")
    sandbox.commit()
"""

import importlib
from typing import Any

# Each name is imported on first use, since the filesystem daemon needs none of them. That also lets this
# table export from sdk/ and remote/, which no module of this package imports. __init__.pyi has the types.
_NAMES = {
    "policy.paths": "PatternType Permission PermissionRule",
    "policy.presets": (
        "PRESET_AGENT_SAFE PRESET_DEVELOPMENT PRESET_FULL_ACCESS PRESET_READ_ONLY "
        "PRESET_VIEW_ONLY PRESETS extend_preset get_preset get_preset_dicts list_presets "
        "register_preset"
    ),
    "sdk.asynchronous": "AsyncExecStream AsyncSandbox AsyncSessionWrapper",
    "sandbox.changes.compare": "Change",
    "sandbox.changes.refs": "GitCommit RefChange",
    "sandbox.commands.execution": "ExecStream",
    "sdk.sandbox": "Sandbox",
    "sandbox.errors": (
        "CodebaseError CodebaseNotFoundError CommandExecutionError "
        "CommitConflictError ConnectionError FileNotFoundError InvalidConfigurationError "
        "PermissionDeniedError ResourceLimitExceededError SandboxError SandboxNotFoundError "
        "SandboxNotRunningError SandboxUnavailableError SessionClosedError SessionError "
        "SessionNotFoundError UploadError"
    ),
    "sdk.async_client": "AsyncSandboxClient",
    "remote.client": "SandboxClient",
    "sandbox.explanation": "Access",
    "sandbox.runtimes": "unavailable_reason",
    "sandbox.workspace": "SessionWrapper",
    "sandbox.types": (
        "Chunk Codebase CommandTimeoutError ExecResult FileInfo Refusal ResourceLimits RuntimeType "
        "SandboxInfo SandboxStatus Session SessionStatus UploadResult"
    ),
    "sandbox.utilities": (
        "count_files generate_codebase_name generate_owner_id human_readable_size "
        "parse_ignore_file walk_directory"
    ),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}
__all__ = [name for name, home in _HOMES.items() if "client" not in home]  # those need the [server] extra


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if _HOMES[name] in ("sdk.sandbox", "sdk.asynchronous"):
        importlib.import_module(f"{__name__}.runtimes").require_linux()
    value = globals()[name] = getattr(importlib.import_module(f"agentboundary.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
