"""What is known of an agent apart from its events."""

import json
import os
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentboundary.capture.hooks.dialects.base import Dialect
from agentboundary.capture.hooks.history import TranscriptOpener, open_regular_file
from agentboundary.capture.hooks.payload import optional_text


class EventSource(NamedTuple):
    """Where events come from. The defaults trust them with nothing, and suit events from a network."""

    scope: str = ""
    """Keeps this source's open calls apart from all others in the ledger, so that only it can end them."""
    actor: str | None = None
    version: str | None = None
    """The agent's version, if the caller knows it."""
    open_transcript: TranscriptOpener | None = None
    """Is given an untrusted path, and opens the agent's transcript if that is one. It may raise OSError."""
    is_parent: bool = False
    """Whether the agent started this process. Only then do its prompts count as approvals."""
    on_wait: Callable[[str], None] | None = None
    """Is given a sentence for the person, as soon as a call starts to wait for approval."""
    on_breach: Callable[[str], None] | None = None
    """Is given a sentence when a call is recorded that ran although it was not allowed."""
    cancelled: threading.Event | None = None
    """Ends a wait for approval, when it is set."""


PARENT = EventSource(open_transcript=open_regular_file, is_parent=True)


def installed_version(dialect: Dialect) -> str | None:
    """Returns the version of the agent's npm package, if its program on the PATH belongs to one."""
    program = shutil.which(dialect.program)
    return package_version(dialect, Path(os.path.realpath(program))) if program else None


def package_version(dialect: Dialect, program: Path) -> str | None:
    for folder in program.parents[:3]:
        with suppress(OSError, ValueError):
            package = json.loads((folder / "package.json").read_bytes())
            if optional_text(package, "name") == dialect.package:
                return optional_text(package, "version")
    return None
