"""Makes and removes the FUSE mount."""

import contextlib
import ctypes
import os
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pyfuse3

from agentboundary._io.folder import Folder
from agentboundary._io.libc import call
from agentboundary.sandbox.errors import SandboxUnavailableError

_NEW_MOUNTS, _NEW_USER = 0x20000, 0x10000000
_READ_ONLY, _NO_SUID, _NO_DEV, _REMOUNT, _BIND, _RECURSIVE, _SLAVE = 1, 2, 4, 32, 4096, 16384, 1 << 19
_SHARED = 1 << 20
_OPEN_TREE, _MOUNT_SETATTR = 428, 442  # the same on every machine
_CLONE, _EMPTY_PATH, _NO_SYMFOLLOW, _MOVE_SELF = 1, 0x1000, 0x200000, 0x800
_DETACH, _FORCE_AND_DETACH = 2, 3
_IN_A_CONTAINER = (
    "In a container, add --device /dev/fuse --cap-add SYS_ADMIN --security-opt apparmor=unconfined."
)
_NO_NAMESPACES = (
    "On Ubuntu 24.04 run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0. Elsewhere check that "
    "user.max_user_namespaces is above 0."
)


class PrivateMount:
    """A mount in a namespace that vanishes with the daemon."""

    # An empty folder that exists wherever FUSE does, so nothing is left to clear away after a crash.
    point = "/sys/fs/fuse"

    def __init__(self, operations: pyfuse3.Operations) -> None:
        os.close(_open_device())
        user, group = os.geteuid(), os.getegid()
        with _unavailable_on_error("User namespaces are not available", _NO_NAMESPACES):
            self.namespaces = _leave_namespaces(user, group)
            _mount("", "/", "", _RECURSIVE | _SLAVE)
        device = _open_device()
        options = f"fd={device},rootmode=40000,user_id={user},group_id={group}"
        with _unavailable_on_error("FUSE cannot be mounted", _NO_NAMESPACES):
            _mount("agentboundary", self.point, "fuse.agentboundary", _NO_SUID | _NO_DEV, options)
            _mount("", self.point, "", _SHARED)  # so that an overlay reaches the commands that are running
            if user == 0:
                # Root owns /dev/null, and could change its mode for the whole host from inside a sandbox.
                kept = os.statvfs("/dev").f_flag & (os.ST_NOEXEC | os.ST_NODEV)
                _mount("", "/dev", "", _REMOUNT | _BIND | _READ_ONLY | _NO_SUID | kept)
        pyfuse3.init(operations, f"/dev/fd/{device}", set())

    def enter(self, path: str) -> Folder:
        """Opens a folder of this mount. Like `add_overlay`, it makes requests, so needs a thread."""
        with Folder(os.open(self.point, os.O_PATH)) as top:
            return top.enter(path)

    def add_overlay(self, parent: Folder, name: str, lower: Folder, upper: Folder, work: Path) -> None:
        """Mounts an overlay on a folder."""
        with parent.enter(name) as target, Folder.at(work) as working:
            layers = f"lowerdir={_named(lower.fd)},upperdir={_named(upper.fd)},workdir={_named(working.fd)}"
            # Unless it is volatile, unmounting waits until the whole disk is written.
            _mount(
                "overlay", _named(target.fd), "overlay", _NO_SUID | _NO_DEV, f"{layers},userxattr,volatile"
            )

    def remove_overlay(self, root: int) -> None:
        with Folder(root), contextlib.suppress(OSError):  # the kernel has, if its folder was replaced
            call("umount2", _named(root).encode(), _DETACH)

    def remove(self) -> None:
        # Forcing fails every request that still waits, so no thread of ours can stay blocked behind one.
        with contextlib.suppress(OSError):
            call("umount2", self.point.encode(), _FORCE_AND_DETACH)


class SharedMount:
    """A mount in the caller's own namespace, where a container engine can see it."""

    def __init__(self, operations: pyfuse3.Operations) -> None:
        import tempfile  # 2 ms that the default mount need not wait for

        os.close(_open_device())
        self.namespaces: list[str] = []
        self.point = os.path.join(tempfile.mkdtemp(prefix="agentboundary-"), "mount")
        os.mkdir(self.point, 0o700)
        # The auto_unmount helper prints an error after a clean stop, so it gets /dev/null as stderr.
        errors = os.dup(2)
        os.dup2(1, 2)
        try:
            pyfuse3.init(operations, self.point, {"fsname=agentboundary", "allow_other", "auto_unmount"})
        except RuntimeError:
            self._remove_folders()
            raise SandboxUnavailableError(
                "FUSE cannot be mounted where Docker sees it. Install fuse3 and, unless you are root, "
                "add the line user_allow_other to /etc/fuse.conf."
            ) from None
        finally:
            os.dup2(errors, 2)
            os.close(errors)

    def remove(self) -> None:
        subprocess.run(["fusermount3", "-uzq", self.point], check=False)
        self._remove_folders()

    def _remove_folders(self) -> None:
        with contextlib.suppress(OSError):
            os.rmdir(self.point)
            os.rmdir(os.path.dirname(self.point))


class MountLifetimes:
    """Tells whether an unmounted filesystem is still in use. The kernel ends a watch on it only once it is not."""

    UNKNOWN = -1

    def __init__(self) -> None:
        self._fd: int = call("inotify_init1", os.O_CLOEXEC)

    def follow(self, root: int) -> int:
        with contextlib.suppress(OSError):
            return call("inotify_add_watch", self._fd, _named(root).encode(), _MOVE_SELF)
        return self.UNKNOWN

    def is_alive(self, token: int) -> bool:
        return token == self.UNKNOWN or f"wd:{token:x} " in Path(f"/proc/self/fdinfo/{self._fd}").read_text()

    def close(self) -> None:
        fd, self._fd = self._fd, -1
        os.close(fd)


def without_links(folder: Path) -> Folder:
    """Opens a folder on a mount of its own, on which the kernel follows no symbolic link."""
    number = ctypes.c_long
    clone = call(
        "syscall", number(_OPEN_TREE), number(-1), os.fsencode(folder), number(_CLONE | os.O_CLOEXEC)
    )
    with Folder(clone) as tree:
        settings = struct.pack("=4Q", _NO_SYMFOLLOW, 0, 0, 0)
        arguments = number(clone), b"", number(_EMPTY_PATH), settings, number(len(settings))
        call("syscall", number(_MOUNT_SETATTR), *arguments)
        return tree.open_folder("")


@contextlib.contextmanager
def _unavailable_on_error(problem: str, fix: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = ": ".join(filter(None, (error.filename, error.strerror)))
        raise SandboxUnavailableError(f"{problem} ({cause}). {fix} {_IN_A_CONTAINER}") from None


def _named(fd: int) -> str:
    return f"/proc/self/fd/{fd}"


def _open_device() -> int:
    with _unavailable_on_error("FUSE is not available", "Install fuse3 and run: sudo modprobe fuse."):
        return os.open("/dev/fuse", os.O_RDWR)


def _leave_namespaces(user: int, group: int) -> list[str]:
    if user == 0:
        # Inside a user namespace, root would lose its access to other people's files.
        with contextlib.suppress(PermissionError):
            call("unshare", _NEW_MOUNTS)
            return ["mount"]
    call("unshare", _NEW_USER | _NEW_MOUNTS)
    settings = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in settings.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    return ["user", "mount"]


def _mount(source: str, point: str, kind: str, flags: int, options: str = "") -> None:
    call("mount", source.encode(), point.encode(), kind.encode(), ctypes.c_ulong(flags), options.encode())
