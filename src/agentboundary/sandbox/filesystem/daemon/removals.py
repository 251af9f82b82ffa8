"""Reads the paths of an rmdir or rename that is under way, since an overlay makes some of them fail.

The kernel refuses to remove or rename a mount point, and to rename a folder of an overlay's lower directory. It
does so without a request to FUSE. But it may not cache an overlaid folder's name, so it asks for that on the way.
A seccomp listener would hear of every such call, but a signal can make each that waits for one fail with EINTR.
A command can lie about its paths, so they never decide what it may do.
"""

import ctypes
import errno
import functools
import os
import stat
import struct
from typing import TYPE_CHECKING, NamedTuple

from agentboundary._io import libc
from agentboundary._io.folder import Folder

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

_OPENAT2, _IN_ROOT, _AT_CWD, _AT_REMOVEDIR = 437, 0x10, -100, 0x200
_MAX_PATH_BYTES = 4096
# For each call, the arguments that hold each operand's starting folder and its path.
_Places = tuple[tuple[int | None, int], ...]
_ONE, _TWO = ((0, 1),), ((0, 1), (2, 3))
_UNLINKAT = b"263" if os.uname().machine == "x86_64" else b"35"
_CALLS: dict[bytes, _Places] = (
    {_UNLINKAT: _ONE, b"264": _TWO, b"316": _TWO, b"82": ((None, 0), (None, 1)), b"84": ((None, 0),)}
    if os.uname().machine == "x86_64"
    else {_UNLINKAT: _ONE, b"38": _TWO, b"276": _TWO}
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

            def open_in_root(path: str) -> Folder:
                arguments = number(root.fd), os.fsencode(path), how, number(len(how))
                return Folder(libc.call("syscall", number(_OPENAT2), *arguments))

            try:
                return open_in_root(above)
            except (
                BlockingIOError
            ):  # the kernel gives up on ".." if anything on the machine is renamed meanwhile
                return open_in_root(os.path.normpath(above))


def is_removal(call: bytes) -> bool:
    """Whether a line of /proc/PID/syscall shows an rmdir or a rename."""
    number = call.partition(b" ")[0]
    return number in _CALLS and (number != _UNLINKAT or bool(int(call.split()[3], 16) & _AT_REMOVEDIR))


def read_operands(pid: int, call: bytes) -> "Future[list[Operand]]":
    """Reads a removal's paths from the thread's memory, which another thread may keep locked during a request."""
    return _readers().submit(_operands, pid, call)


@functools.cache
def _readers() -> "Executor":
    from concurrent.futures import ThreadPoolExecutor  # most sandboxes install nothing

    return ThreadPoolExecutor(8)


def _operands(pid: int, call: bytes) -> list[Operand]:
    number, *words = call.split()
    arguments, places = [int(word, 16) for word in words], _CALLS[number]
    return [
        Operand(
            pid,
            _AT_CWD if start is None else ctypes.c_int(arguments[start]).value,
            _path_at(pid, arguments[path]),
            len(places) > 1 and path < 2,
        )
        for start, path in places
    ]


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
