"""Reads a file's POSIX access control list, as Linux stores it."""

import os
import struct
import sys

from agentboundary._io.folder import Folder

ACL = "system.posix_acl_access"
_ENTRY = struct.Struct("<HHi")  # tag, rights and id, after a version of four bytes
_NAMED_USER, _OWNING_GROUP, _NAMED_GROUP, _MASK = 0x02, 0x04, 0x08, 0x10


def bits_held_back(folder: Folder, path: str) -> int:
    """The permission bits that would give someone a right which the file's ACL denies, if it lost that ACL."""
    if sys.platform != "linux":
        return 0
    above, _, name = path.rpartition("/")
    try:
        with folder.enter(above) as parent:
            stored = os.getxattr(f"/proc/self/fd/{parent.fd}/{name}", ACL, follow_symlinks=False)
    except OSError:  # no such file, or no ACL
        return 0
    entries = [(tag, rights) for tag, rights, _ in _ENTRY.iter_unpack(stored[4:])]
    mask, from_group, from_others = dict(entries).get(_MASK, 0o7), 0, 0
    for tag, rights in entries:
        denied = 0o7 & ~(rights & mask)
        if tag in (_NAMED_USER, _OWNING_GROUP):
            from_group |= denied
        if tag in (_NAMED_USER, _NAMED_GROUP):
            from_others |= denied
    return from_group << 3 | from_others
