"""Tells whether a package manager's settings hold a credential, or only name a variable that does."""

import os
import re
import stat

from agentboundary._io.folder import MISSING, Folder

MAX_BYTES = 1 << 20
_VARIABLE = rb"\$\{\w+(?:\?|:?-)?\}"  # a default value after the - could be a credential
# A line that is commented out counts too, since its token may still be live.
_CREDENTIAL = (
    rb"(?i)(?:_auth|token|password|secret|authident|api[-_]?key|\bkey)(?:\[\])?[\"']?"
    rb"(?:[ \t]*+[=:]\s*+|[ \t]++(?=\")|(?<=\")[ \t]++)[\"']?+[^\s\"']"
    rb"|://(?!git@)[^\s/@]{0,1000}[^\s/@:]@"
)


def holds_credential(content: bytes) -> bool:
    """What cannot be judged, such as UTF-16 or a very long file, is taken to hold one."""
    if len(content) > MAX_BYTES or b"\0" in content:
        return True
    # What is left of a setting whose value is a variable must not borrow the next line as its value.
    content = re.sub(rb"(?m)[=:][ \t]*[\"']?%s[\"']?[ \t]*\r?$|=[ \t]*\r?$" % _VARIABLE, b"", content)
    return re.search(_CREDENTIAL, re.sub(rb"(?:(?<=://)[\w.-]*:)?%s" % _VARIABLE, b"", content)) is not None


def descriptor_holds_credential(fd: int) -> bool:
    return holds_credential(os.pread(fd, MAX_BYTES + 1, 0))


def file_holds_credential(root: Folder, path: str) -> bool:
    """A link holds none, since what it leads to is judged under its own path."""
    try:
        if not stat.S_ISREG(root.stat(path).st_mode):
            return False
        with Folder(root.open(path)) as file:
            return descriptor_holds_credential(file.fd)
    except MISSING:
        return False
    except OSError:
        return True
