"""Tells whether a file has the content of a blob."""

import hashlib
import os
import re
import stat
from contextlib import suppress

from agentboundary._io.folder import Folder
from agentboundary.sandbox.git.runner import Git

_NOTED = re.compile(r"([^\0]*)\0  ctime: .*\n  mtime: (\d+):(\d+)\n.*\n.*\n  size: (\d+)\t.*\n")


def blob_id(object_format: str, files: Folder, path: str) -> str | None:
    """Returns the id that git gives to the content of a file, or to the target of a link."""
    with suppress(OSError):
        status = files.stat(path)
        if stat.S_ISLNK(status.st_mode):
            return id_of(object_format, files.readlink(path))
        if stat.S_ISREG(status.st_mode):
            hashed = hashlib.new(object_format, b"blob %d\0" % status.st_size)
            with Folder(files.open(path)) as file:
                while piece := os.read(file.fd, min(status.st_size, 1 << 20)):
                    hashed.update(piece)
            return hashed.hexdigest()
    return None


def id_of(object_format: str, content: bytes) -> str:
    return hashlib.new(object_format, b"blob %d\0%s" % (len(content), content)).hexdigest()


class StagedFiles:
    """Compares files with an index. Size and time vouch for a file that a filter converts, as they do for git."""

    def __init__(self, git: Git, object_format: str) -> None:
        self._object_format = object_format
        self._noted = {
            path: (int(size), int(seconds) * 10**9 + int(nanoseconds))
            for path, seconds, nanoseconds, size in _NOTED.findall(
                os.fsdecode(git.run("ls-files", "--debug", "-z"))
            )
        }

    def matches(self, path: str, blob: str, files: Folder, file: str) -> bool:
        """Whether `file` is still as it was when it was staged at `path` as `blob`."""
        with suppress(OSError):
            status = files.stat(file)
            is_untouched = self._noted.get(path) == (status.st_size, status.st_mtime_ns)
            return is_untouched or blob_id(self._object_format, files, file) == blob
        return False
