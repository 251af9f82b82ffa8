"""Lets the kernel cache folder listings, by adding FOPEN_CACHE_DIR to the reply to OPENDIR.

pyfuse3 cannot set that flag, so the reply is diverted through a pipe and patched. Without it, a warm `git status`
takes twice the CPU time. pyfuse3's version is pinned, and test_pyfuse3.py checks this.
"""

import contextlib
import os
import struct

_CACHE_LISTING, _KEEP_CACHE = 8, 2
_OPEN_REPLY = struct.Struct("=24sII")  # fuse_out_header and the handle, the flags, padding


class ListingCache:
    def __init__(self) -> None:
        self.senders: set[object] = set()  # other threads that may write to libfuse's descriptor
        self.flags = 0  # not 0 while a reply is being diverted
        self._from_libfuse, self._diversion = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._descriptor = self._device = -1

    def attach(self, descriptor: int) -> None:
        self._descriptor, self._device = descriptor, os.dup(descriptor)

    def allow(self, *, keep: bool) -> bool:
        """Diverts the next reply, if that is safe. `keep` says that the kernel's cached listing is valid."""
        if self.senders:
            return False
        os.dup2(self._diversion, self._descriptor, inheritable=False)
        self.flags = _CACHE_LISTING | _KEEP_CACHE * keep
        return True

    def forward_reply(self) -> None:
        os.dup2(self._device, self._descriptor, inheritable=False)
        added, self.flags = self.flags, 0
        start, flags, padding = _OPEN_REPLY.unpack(os.read(self._from_libfuse, _OPEN_REPLY.size))
        with contextlib.suppress(FileNotFoundError):  # the request was aborted
            os.write(self._device, _OPEN_REPLY.pack(start, flags | added, padding))
