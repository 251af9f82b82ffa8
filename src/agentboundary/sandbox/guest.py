"""What a program that lives in a sandbox, such as a coding agent, adds to it. It lasts for one process."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Guest:
    home: Path | None = None
    """A folder that outlasts the sandbox, in place of its own home."""
    programs: Sequence[str] = ()
    installations: Sequence[Path] = ()
    """Folders of the host that those programs need, shown read-only."""
    etc_files: Mapping[str, str] = field(default_factory=dict)
    """The text of further read-only files, by their paths below /etc."""
    shell: str = "/bin/sh"
    appears_as_root: bool = False
    """Whether the user has the id 0 inside. That gives no rights."""
    open_calls: Callable[[], list[str]] = list
    """Returns the receipt ids of its tool calls that have started and not ended."""


NO_GUEST = Guest()
