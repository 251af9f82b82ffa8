"""What sets a mounted folder of the host apart from a workspace: it is read-only, and shows no evidence."""

import errno
import os
from collections.abc import Set
from contextlib import suppress

from agentboundary._io.folder import Folder
from agentboundary.ledger.layout import is_ledger
from agentboundary.policy.paths import PathRules, Permission, PermissionRule
from agentboundary.sandbox.filesystem.daemon.access import failure
from agentboundary.sandbox.guards.decision import WorkspaceFacts

# Where another user, or another setting of the XDG variables, keeps them.
_KEYS_AND_STATE = ("**/agentboundary/signing-key", "**/agentboundary/sandboxes/**")


class ViewFacts(WorkspaceFacts):
    def __init__(self, guarded: dict[str, str]) -> None:
        hidden = [PermissionRule(pattern, Permission.NONE) for pattern in _KEYS_AND_STATE]
        super().__init__(PathRules([PermissionRule("**/*", Permission.READ), *hidden]), guarded, False)

    def note_folder(self, path: str, names: Set[str]) -> None:
        """Looks for ledgers only. The mounted folder itself may become one."""
        if is_ledger(names):
            self.ledgers.add(path)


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
