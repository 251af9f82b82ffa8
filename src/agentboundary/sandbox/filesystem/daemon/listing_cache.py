"""Lets the kernel cache folder listings, which spares three of the five requests that reading one takes.

The kernel does so if the reply to OPENDIR has a flag that pyfuse3 cannot set. For that one reply, libfuse's
descriptor is pointed at a pipe, and the reply is passed on from there with the flag added.
"""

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
        """The last step of an OPENDIR handler. `keep` says that what the kernel has cached is still right."""
        if self.senders:
            return False
        os.dup2(self._diversion, self._descriptor, inheritable=False)
        self.flags = _CACHE_LISTING | _KEEP_CACHE * keep
        return True

    def pass_on(self) -> None:
        os.dup2(self._device, self._descriptor, inheritable=False)
        added, self.flags = self.flags, 0
        start, flags, padding = _OPEN_REPLY.unpack(os.read(self._from_libfuse, _OPEN_REPLY.size))
        try:
            os.write(self._device, _OPEN_REPLY.pack(start, flags | added, padding))
        except FileNotFoundError:
            return  # the request was aborted
