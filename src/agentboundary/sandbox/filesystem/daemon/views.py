"""What sets a mounted folder of the host apart from a workspace: it is read-only, and shows no evidence or secrets."""

import errno
import os
from collections.abc import Sequence, Set
from contextlib import suppress

from agentboundary._io.folder import Folder
from agentboundary.ledger.layout import is_ledger
from agentboundary.policy.paths import NONE, PathRules, PatternType, Permission, PermissionRule
from agentboundary.sandbox.filesystem.daemon.access import EventQueue, failure
from agentboundary.sandbox.guards.decision import CREDENTIAL, WorkspaceFacts
from agentboundary.text import printable

# Where another user, or another setting of the XDG variables, keeps them.
_KEYS_AND_STATE = ("**/agentboundary/signing-key", "**/agentboundary/sandboxes/**")
_READ_ALL = PermissionRule("**/*", Permission.READ)


class ViewFacts(WorkspaceFacts):
    def __init__(
        self, guarded: dict[str, str], secrets: Sequence[PermissionRule], named: Sequence[str]
    ) -> None:
        """`named` are the paths in the folder that the user has mounted too, which reveals them."""
        top = max((rule.priority for rule in secrets), default=0)
        shown = [
            PermissionRule(f"/{path}", Permission.READ, PatternType.DIRECTORY, top + 1) for path in named
        ]
        hidden = [PermissionRule(pattern, Permission.NONE, priority=top + 2) for pattern in _KEYS_AND_STATE]
        super().__init__(PathRules([_READ_ALL, *secrets, *shown, *hidden]), guarded, False)

    def note_folder(self, path: str, names: Set[str]) -> None:
        """Looks for ledgers only. The mounted folder itself may become one."""
        if is_ledger(names):
            self.ledgers.add(path)


class ViewEvents(EventQueue):
    """Tells the user of each secret that a command looks for. Receipts name only paths in the workspace."""

    def __init__(self, folder: str, secrets: Sequence[PermissionRule], events: EventQueue) -> None:
        super().__init__()
        self._folder, self._rules, self._events = folder, PathRules([_READ_ALL, *secrets]), events

    def deny(self, key: tuple[str, str, bool, str | None]) -> None:
        capability, path, is_directory, guard = key
        is_secret = guard == CREDENTIAL or self._rules.locate(path, is_directory).level == NONE
        if is_secret and capability in ("fs.read", "fs.list"):
            self._events.notice(
                f"{printable(os.path.join(self._folder, path))} has the name of a secret, so it is hidden. "
                "If commands may read it, give it a --mount of its own."
            )


class UnprivilegedFolder(Folder):
    """Opens only what a command could. A daemon that root started would open other users' files too."""

    __slots__ = ()

    def open(self, path: str, flags: int = os.O_RDONLY) -> int:
        fd = super().open(path, flags)
        if os.geteuid() == 0 and (status := os.fstat(fd)).st_uid:
            needed = 0o5 if flags & os.O_DIRECTORY else 0o4
            in_group = status.st_gid in (os.getegid(), *os.getgroups())
            if status.st_mode >> 3 * in_group & needed != needed:
                os.close(fd)
                raise failure(errno.EACCES)
        return fd


def reopen_if_replaced(folder: Folder, path: str) -> bool:
    """Makes `folder` the one that now has its path, if the host has put another there."""
    with suppress(OSError):
        if not os.path.samestat(os.lstat(path), os.fstat(folder.fd)) and os.path.realpath(path) == path:
            with Folder.at(path) as new:
                os.dup2(new.fd, folder.fd, inheritable=False)
            return True
    return False
