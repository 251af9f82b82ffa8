"""Finds out whether this machine can run the sandbox, and if not, what to do about it."""

import importlib.util
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentboundary.errors import MissingExtraError
from agentboundary.sandbox.errors import SandboxUnavailableError
from agentboundary.sandbox.runtimes.seccomp import compiled_filter

SETTINGS = Path("/proc/sys")
_PACKAGES = {"bwrap": "bubblewrap", "nsenter": "util-linux", "setsid": "util-linux", "fusermount3": "fuse3"}
_IN_A_CONTAINER = (
    "In a container, start it with --device /dev/fuse --cap-add SYS_ADMIN --security-opt seccomp=unconfined "
    "--security-opt apparmor=unconfined --security-opt systempaths=unconfined."
)
# Settings that switch user namespaces off: the value that does, and the value that does not.
_SWITCHES = {
    "kernel.apparmor_restrict_unprivileged_userns": ("1", "0"),
    "kernel.unprivileged_userns_clone": ("0", "1"),
    "user.max_user_namespaces": ("0", "15000"),
}


class Check(NamedTuple):
    subject: str
    problem: str | None


def program(name: str) -> str | None:
    """Finds a program in the system's folders only, since the caller's PATH may lead into the codebase."""
    return shutil.which(name, path="/usr/local/bin:/usr/bin:/bin:/run/current-system/sw/bin")


def filesystem_checks() -> Iterator[Check]:
    missing = importlib.util.find_spec("pyfuse3") is None
    hint = " (it builds against libfuse3-dev and pkg-config)"
    yield Check("pyfuse3", f"{MissingExtraError('The sandbox', 'sandbox')}{hint}" if missing else None)
    yield Check("/dev/fuse", _fuse_device_problem())


def program_check(name: str) -> Check:
    fix = f"The {name} program is missing. Install it, for example with: sudo apt install {_PACKAGES[name]}"
    return Check(name, None if program(name) else fix)


def all_checks() -> Iterator[Check]:
    """Checks everything that the bwrap runtime needs."""
    try:
        compiled_filter()
        yield Check("libseccomp", None)
    except SandboxUnavailableError as error:
        yield Check("libseccomp", str(error))
    yield from filesystem_checks()
    yield from map(program_check, ("bwrap", "nsenter", "setsid"))
    if bwrap := program("bwrap"):
        yield Check("namespaces", _namespace_problem(bwrap))


def first_problem(checks: Iterator[Check]) -> str | None:
    return next((check.problem for check in checks if check.problem), None)


def _fuse_device_problem() -> str | None:
    try:
        os.close(os.open("/dev/fuse", os.O_RDWR))
    except FileNotFoundError:
        return f"FUSE is missing: there is no /dev/fuse. Load it with: sudo modprobe fuse. {_IN_A_CONTAINER}"
    except OSError as error:
        return (
            f"FUSE cannot be used: /dev/fuse: {error.strerror}. Its usual mode is 666, which the fuse3 package "
            f"sets; an administrator can restore that. {_IN_A_CONTAINER}"
        )
    return None


def _namespace_problem(bwrap: str) -> str | None:
    trial = [bwrap, "--unshare-all", "--unshare-user", "--disable-userns", "--ro-bind", "/", "/"]
    trial += ["--proc", "/proc", "/bin/sh", "-c", ":"]
    done = subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, text=True, env={})
    said = done.stderr.strip()
    if "--disable-userns" in said:
        return "bubblewrap is too old. Install version 0.8 or newer."
    for setting, (off, on) in _SWITCHES.items():
        with suppress(OSError):
            is_off = SETTINGS.joinpath(*setting.split(".")).read_text().strip() == off
            # A profile may exempt bwrap from AppArmor's rule, but the filesystem needs a namespace too.
            if is_off and (done.returncode or (os.geteuid() and not _can_mount_privately())):
                return (
                    f"User namespaces are switched off by {setting}={off}. An administrator can allow them "
                    f"with: sudo sysctl -w {setting}={on}"
                )
    return f"User namespaces cannot be made here ({said}). {_IN_A_CONTAINER}" if done.returncode else None


def _can_mount_privately() -> bool:
    trial = [program("unshare") or "unshare", "--map-root-user", "--mount", "/bin/sh", "-c", ":"]
    return subprocess.run(trial, capture_output=True).returncode == 0
