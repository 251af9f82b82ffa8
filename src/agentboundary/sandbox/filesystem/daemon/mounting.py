"""Makes and removes the FUSE mount."""

import contextlib
import ctypes
import os
import subprocess

import pyfuse3

from agentboundary.sandbox.errors import SandboxUnavailableError
from agentboundary.sandbox.filesystem.daemon.libc import call

_NEW_MOUNTS, _NEW_USER = 0x20000, 0x10000000
_READ_ONLY, _NO_SUID, _NO_DEV, _REMOUNT, _BIND, _RECURSIVE, _SLAVE = 1, 2, 4, 32, 4096, 16384, 1 << 19
_FORCE_AND_DETACH = 3
_IN_A_CONTAINER = (
    "In a container, add --device /dev/fuse --cap-add SYS_ADMIN --security-opt apparmor=unconfined."
)
_NO_NAMESPACES = (
    "On Ubuntu 24.04 run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0. Elsewhere check that "
    f"user.max_user_namespaces is above 0. {_IN_A_CONTAINER}"
)


class PrivateMount:
    """A mount in a namespace that vanishes with the daemon."""

    # An empty folder that exists wherever FUSE does, so nothing is left to clear away after a crash.
    point = "/sys/fs/fuse"

    def __init__(self, operations: pyfuse3.Operations) -> None:
        os.close(_open_device())
        user, group = os.geteuid(), os.getegid()
        try:
            self.namespaces = _leave_namespaces(user, group)
            _mount(None, "/", None, _RECURSIVE | _SLAVE)
        except OSError as error:
            raise SandboxUnavailableError(
                f"User namespaces are not available ({error.strerror}). {_NO_NAMESPACES}"
            ) from None
        device = _open_device()
        options = f"fd={device},rootmode=40000,user_id={user},group_id={group}"
        try:
            _mount("agentboundary", self.point, "fuse.agentboundary", _NO_SUID | _NO_DEV, options)
            if user == 0:
                # Root owns /dev/null, and could change its mode for the whole host from inside a sandbox.
                kept = os.statvfs("/dev").f_flag & (os.ST_NOEXEC | os.ST_NODEV)
                _mount(None, "/dev", None, _REMOUNT | _BIND | _READ_ONLY | _NO_SUID | kept)
        except OSError as error:
            raise SandboxUnavailableError(
                f"FUSE cannot be mounted ({error.strerror}). {_NO_NAMESPACES}"
            ) from None
        pyfuse3.init(operations, f"/dev/fd/{device}", set())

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


def _open_device() -> int:
    try:
        return os.open("/dev/fuse", os.O_RDWR)
    except OSError as error:
        raise SandboxUnavailableError(
            f"FUSE is not available (/dev/fuse: {error.strerror}). Install fuse3 and run: sudo modprobe fuse. "
            + _IN_A_CONTAINER
        ) from None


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


def _mount(source: str | None, point: str, kind: str | None, flags: int, options: str | None = None) -> None:
    texts = [text and text.encode() for text in (source, point, kind, options)]
    call("mount", *texts[:3], ctypes.c_ulong(flags), texts[3])
