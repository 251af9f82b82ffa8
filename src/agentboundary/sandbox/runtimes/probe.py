"""Checks what the sandbox needs of this machine, and names each fix."""

import os
import shutil
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path

from agentboundary.sandbox.errors import SandboxUnavailableError
from agentboundary.sandbox.fuse_library import how_to_install, import_folder
from agentboundary.sandbox.runtimes.seccomp import compiled_filter

SETTINGS = Path("/proc/sys")
_PACKAGES = {"bwrap": "bubblewrap", "nsenter": "util-linux", "setsid": "util-linux", "fusermount3": "fuse3"}
_IN_A_CONTAINER = (
    "In a container, start it with --device /dev/fuse --cap-add SYS_ADMIN --security-opt seccomp=unconfined "
    "--security-opt apparmor=unconfined --security-opt systempaths=unconfined."
)
# Sysctls that control user namespaces, with their (off, on) values.
_SWITCHES = {
    "kernel.apparmor_restrict_unprivileged_userns": ("1", "0"),
    "kernel.unprivileged_userns_clone": ("0", "1"),
    "user.max_user_namespaces": ("0", "15000"),
}


def program(name: str) -> str | None:
    """Finds a program in the system's folders only, since the caller's PATH may lead into the codebase."""
    return shutil.which(name, path="/usr/local/bin:/usr/bin:/bin:/run/current-system/sw/bin")


@cache
def is_old_bwrap(bwrap: str) -> bool:
    """Whether it is older than 0.8, and so lacks --disable-userns."""
    return b"--disable-userns" not in subprocess.run([bwrap, "--help"], capture_output=True, env={}).stdout


def filesystem_problems() -> dict[str, str | None]:
    """Maps each requirement of the FUSE filesystem to its problem, or to None."""
    return {"pyfuse3": None if import_folder("pyfuse3") else how_to_install(), "/dev/fuse": _fuse_problem()}


def program_problem(name: str) -> str | None:
    fix = f"The {name} program is missing. Install it, for example with: sudo apt install {_PACKAGES[name]}"
    return None if program(name) else fix


def bwrap_problems() -> dict[str, str | None]:
    """Maps each requirement of the bwrap runtime to its problem, or to None."""
    problems = {"libseccomp": None, **filesystem_problems()}
    try:
        compiled_filter()
    except SandboxUnavailableError as error:
        problems["libseccomp"] = str(error)
    problems |= {name: program_problem(name) for name in ("bwrap", "nsenter", "setsid")}
    if bwrap := program("bwrap"):
        problems["namespaces"] = _namespace_problem(bwrap)
    return problems


def first_problem(problems: dict[str, str | None]) -> str | None:
    return next(filter(None, problems.values()), None)


def _fuse_problem() -> str | None:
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
    trial = [bwrap, "--unshare-all", "--unshare-user", "--clearenv", "--ro-bind", "/", "/"]
    trial += ["--proc", "/proc", "/bin/sh", "-c", ":"]
    done = subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, text=True, env={})
    stderr = done.stderr.strip()
    if "--clearenv" in stderr:
        return "bubblewrap is too old. Install version 0.6 or newer."
    for setting, (off, on) in _SWITCHES.items():
        with suppress(OSError):
            is_off = SETTINGS.joinpath(*setting.split(".")).read_text().strip() == off
            # A profile may exempt bwrap from AppArmor's rule, but the filesystem needs a namespace too.
            if is_off and (done.returncode or (os.geteuid() and not _can_mount_privately())):
                return (
                    f"User namespaces are switched off by {setting}={off}. An administrator can allow them "
                    f"with: sudo sysctl -w {setting}={on}"
                )
    return f"User namespaces cannot be made here ({stderr}). {_IN_A_CONTAINER}" if done.returncode else None


def _can_mount_privately() -> bool:
    trial = [program("unshare") or "unshare", "--map-root-user", "--mount", "/bin/sh", "-c", ":"]
    return subprocess.run(trial, capture_output=True).returncode == 0
