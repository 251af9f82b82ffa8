"""Where a user's keys and state live."""

import os
from pathlib import Path


def config_directory() -> Path:
    """Holds the signing key."""
    return _base("XDG_CONFIG_HOME", ".config") / "agentboundary"


def state_directory() -> Path:
    """Holds default ledgers, waiting approvals and pending sandboxes."""
    return _base("XDG_STATE_HOME", ".local/state") / "agentboundary"


def cache_directory() -> Path:
    """Holds what can be made again, such as indexes of large evidence."""
    return _base("XDG_CACHE_HOME", ".cache") / "agentboundary"


def _base(variable: str, default: str) -> Path:
    value = os.environ.get(variable, "")
    # The XDG specification says that a relative value is to be ignored.
    return Path(value) if os.path.isabs(value) else Path.home() / default


def unkept_transcripts_note(sandbox_id: str) -> Path:
    """The file that exists from the start of an agent's run until its transcripts are copied into the same folder."""
    return state_directory() / "transcripts" / sandbox_id / "unkept.json"
