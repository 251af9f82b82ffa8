"""Hears of each rmdir and rename before the kernel starts on it, since an overlay makes some of them fail.

The kernel refuses to remove or rename a mount point, and to rename a folder of an overlay's lower directory. It
does so without a request to FUSE, so a seccomp filter reports the calls. Each goes on unchanged afterwards. A
command can lie about its paths, so they never decide what it may do.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import select
import stat
import struct
import threading
import traceback
from collections.abc import Callable
from typing import NamedTuple

from agentboundary._io import libc
from agentboundary._io.folder import Folder

_NOTICE = struct.Struct("=QIIiIQ6Q")  # seccomp_notif: id, thread, flags, call, machine, address, arguments
_ANSWER = struct.Struct("=QqiI")  # seccomp_notif_resp
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_OPENAT2, _IN_ROOT, _AT_CWD = 437, 0x10, -100
_MAX_PATH_BYTES = 4096
# For each call, the arguments that hold each operand's starting folder and its path.
_Places = tuple[tuple[int | None, int], ...]
_ONE, _TWO = ((0, 1),), ((0, 1), (2, 3))
_CALLS: dict[int, _Places] = (
    {263: _ONE, 264: _TWO, 316: _TWO, 82: ((None, 0), (None, 1)), 84: ((None, 0),)}
    if os.uname().machine == "x86_64"
    else {35: _ONE, 38: _TWO, 276: _TWO}
)


class Operand(NamedTuple):
    """A path that a thread is about to remove, rename or replace."""

    pid: int
    start: int  # the thread's descriptor from which a relative path starts
    path: str
    is_moved: bool

    def open_parent(self) -> Folder:
        """Opens the folder above it, as the thread sees that. No link leads out of the thread's root."""
        above, process = os.path.dirname(self.path), f"/proc/{self.pid}"
        if not above.startswith("/"):
            start = os.readlink(f"{process}/cwd" if self.start == _AT_CWD else f"{process}/fd/{self.start}")
            above = f"{start}/{above}"
        how, number = (
            struct.pack("=3Q", os.O_RDONLY | os.O_DIRECTORY | os.O_CLOEXEC, 0, _IN_ROOT),
            ctypes.c_long,
        )
        with Folder(os.open(f"{process}/root", os.O_PATH)) as root:
            arguments = number(root.fd), os.fsencode(above), how, number(len(how))
            return Folder(libc.call("syscall", number(_OPENAT2), *arguments))


def answer_removals(listener: int, prepare: Callable[[Operand], None]) -> None:
    """Starts a thread that owns the listener, and calls `prepare` for each operand. It ends with the last command."""
    threading.Thread(target=_listen, args=(listener, prepare), daemon=True).start()


def _listen(listener: int, prepare: Callable[[Operand], None]) -> None:
    waiting = select.poll()
    waiting.register(listener, select.POLLIN)
    while waiting.poll()[0][1] & select.POLLIN:
        with contextlib.suppress(OSError):  # the caller was killed
            fcntl.ioctl(listener, _RECEIVE, notice := bytearray(_NOTICE.size))
            token, pid, _, call, _, _, *arguments = _NOTICE.unpack(notice)
            places = _CALLS.get(call, ())
            for start, path in places:
                try:
                    fd = _AT_CWD if start is None else ctypes.c_int(arguments[start]).value
                    prepare(Operand(pid, fd, _path_at(pid, arguments[path]), len(places) > 1 and path < 2))
                except (OSError, OverflowError):
                    pass  # the call then fails by itself, with the right error
                except Exception:
                    traceback.print_exc()
            fcntl.ioctl(listener, _SEND, bytearray(_ANSWER.pack(token, 0, 0, _CONTINUE)))
    os.close(listener)


def _path_at(pid: int, address: int) -> str:
    fd = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.fsdecode(os.pread(fd, _MAX_PATH_BYTES, address).partition(b"\0")[0].rstrip(b"/"))
    finally:
        os.close(fd)


def make_movable(parent: Folder, name: str) -> None:
    """Puts a twin from the upper directory in the place of a folder that its overlay cannot rename."""
    twin, both = f".{os.urandom(8).hex()}", {"src_dir_fd": parent.fd, "dst_dir_fd": parent.fd}
    try:
        os.rename(name, twin, **both)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with parent.open_folder(name) as original:
            try:
                _link_tree(original, parent, twin)
            except OSError:
                _remove(parent, twin)
                raise
        _remove(parent, name)
    os.rename(twin, name, **both)


def _link_tree(original: Folder, parent: Folder, name: str) -> None:
    """Makes a folder with hard links to all that `original` holds, which copies those files up."""
    os.mkdir(name, 0o700, dir_fd=parent.fd)
    folders = [("", os.fstat(original.fd))]
    with parent.open_folder(name) as twin:
        for path, status in original.walk():
            above, _, last = path.rpartition("/")
            with original.enter(above) as source, twin.enter(above) as target:
                if stat.S_ISDIR(status.st_mode):
                    os.mkdir(last, 0o700, dir_fd=target.fd)
                    folders.append((path, status))
                else:
                    os.link(last, last, src_dir_fd=source.fd, dst_dir_fd=target.fd, follow_symlinks=False)
        for path, status in folders:
            with twin.open_folder(path) as folder:
                os.chmod(folder.fd, stat.S_IMODE(status.st_mode))
                os.utime(folder.fd, ns=(status.st_atime_ns, status.st_mtime_ns))


def _remove(parent: Folder, name: str) -> None:
    with parent.open_folder(name) as top:
        for path, status in reversed(list(top.walk())):
            top.remove_folder(path) if stat.S_ISDIR(status.st_mode) else top.remove(path)
    parent.remove_folder(name)
