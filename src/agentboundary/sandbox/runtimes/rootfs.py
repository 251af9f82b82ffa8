"""Plans a sandbox's root filesystem for bwrap. Docker shares its /etc files and mount checks."""

import glob
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agentboundary.ledger import places
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.guest import NO_GUEST, Guest
from agentboundary.sandbox.runtimes.base import CONTROL, HOME, WORKSPACE, Layout
from agentboundary.sandbox.runtimes.place import HOST_SETTINGS, is_reserved
from agentboundary.sandbox.runtimes.private_folders import PrivateFolders
from agentboundary.sandbox.runtimes.toolchains import (
    SYSTEM_FOLDERS,
    TOOLS,
    HostView,
    find_programs,
    follow,
    is_in_ledger,
    within,
)

HOSTNAME = "sandbox"

_ETC_FILES = (
    *("ld.so.cache", "ld-musl-*.path", "localtime", "os-release", "debian_version", "inputrc"),
    *("mime.types", "protocols", "services", "ssl/openssl.cnf", "ssl/cert.pem", "pki/tls/openssl.cnf"),
)
_ETC_FOLDERS = (
    *("alternatives", "ssl/certs", "ca-certificates/extracted", "pki/tls/certs", "pki/ca-trust"),
    *("crypto-policies", "fonts", "java*"),
)


def user_ids(guest: Guest) -> tuple[int, int]:
    return (0, 0) if guest.appears_as_root else (os.geteuid(), os.getegid())


def user_environment(guest: Guest = NO_GUEST) -> dict[str, str]:
    user = "sandbox" if user_ids(guest)[0] else "root"
    return {"HOME": HOME, "USER": user, "LOGNAME": user}


class RootPlan(NamedTuple):
    arguments: list[str]  # for bwrap
    search_path: str
    shown: list[Path]  # the host's paths that are bound as they are
    masked: list[Path]
    private: PrivateFolders


def plan_root(layout: Layout) -> RootPlan:
    view = HostView(layout.source, layout.protected)
    for folder in SYSTEM_FOLDERS:
        view.add(Path(folder))
    for mount in (*layout.mounts, *layout.guest.installations):
        view.add(mount)
    programs = find_programs((*TOOLS, *layout.tools, *layout.guest.programs), layout.source)
    for program in programs:
        view.add_program(program)
    search_path = view.search_path(os.get_exec_path(), str(layout.place))

    mounts = [mount for mount in view.mounts if not is_reserved(mount)]
    links = dict(view.links)
    links.setdefault(Path("/var/tmp"), "/tmp")
    others = [str(other) for other in (*mounts, *links, layout.place)]
    links = {
        link: target
        for link, target in links.items()
        if not (view.shows(link) or is_reserved(link) or within(link, [Path("/etc/alternatives")]))
        and not any(other.startswith(f"{link}/") for other in others)
    }
    points = [*mounts, *links, layout.place]

    arguments = ["--proc", "/proc", "--dev", "/dev", "--size", str(layout.shm_bytes), "--tmpfs", "/dev/shm"]
    # Without capabilities, root still owns the kernel's files in /proc and could change their modes.
    read_only = ["/", "/dev"] if os.geteuid() else ["/", "/dev", "/proc"]
    # Each step costs every command time, so /etc is writable at first only if bwrap must add to it.
    adds_to_etc = any(within(path, [Path("/etc")]) for path in points)
    arguments += _etc(layout.own / "etc", "--bind" if adds_to_etc else "--ro-bind", layout.guest)
    read_only += ["/etc"] * adds_to_etc
    own = [Path(place) for place in (HOME, CONTROL, *(place for _, place in layout.binds))]
    private = PrivateFolders(layout, mounts, [*points, *own])
    arguments += private.arguments
    read_only += private.read_only
    shown = [mount for mount in mounts if mount not in layout.views]
    for mount in shown:
        arguments += ["--ro-bind", str(mount), str(mount)]
    masked = _private_paths(layout, shown)
    arguments += _masks(layout, masked)
    for mount, served in sorted(layout.views.items()):
        arguments += ["--ro-bind", str(served), str(mount)]
    for path in (follow(mount)[0] for mount in layout.mounts):
        if path.is_socket() and within(path, layout.views):  # a view passes no connections
            arguments += ["--ro-bind", str(path), str(path)]
    if layout.place != layout.source and within(layout.source, mounts) and not within(layout.source, masked):
        arguments += _workspace(layout, layout.source)
    for link, target in links.items():
        arguments += private.add_link(link, target)
    arguments += ["--bind", str(layout.home), HOME, "--ro-bind", str(layout.control), CONTROL]
    arguments += _workspace(layout, layout.place)
    if layout.place != Path(WORKSPACE):
        arguments += ["--symlink", str(layout.place), WORKSPACE]
    for source, place in layout.binds:
        arguments += ["--ro-bind", source, place]
    for folder in read_only:
        arguments += ["--remount-ro", folder]
    return RootPlan(arguments, search_path, shown, masked, private)


def check_mount(mount: Path, source: Path, protected: Sequence[Path]) -> Path:
    """Returns the real path of a mount that may be shown."""
    real = follow(mount)[0]
    if not real.exists():
        cause = "it does not exist"
    elif not (real.is_dir() or real.is_file() or real.is_socket()):
        cause = "it is not a file, a folder or a socket"
    elif within(real, [source]):
        cause = "it is in the workspace, where the path rules decide"
    elif within(real, protected) or is_in_ledger(real):
        cause = "it holds keys, ledgers or the state of sandboxes"
    elif is_reserved(real):
        cause = "the sandbox has a folder of its own there; name something narrower"
    else:
        return real
    raise InvalidConfigurationError(f"Cannot mount {mount}: {cause}")


def _workspace(layout: Layout, target: Path) -> list[str]:
    return [str(word) for paths in layout.workspace_mounts(target) for word in ("--bind", *paths)]


def _private_paths(layout: Layout, shown: list[Path]) -> list[Path]:
    """Lists the outermost private paths that binding `shown` would expose, such as a ledger in /usr/local."""
    settings = [
        path
        for path in HOST_SETTINGS
        if path.exists()
        and follow(path)[0] == path
        and not any(within(path, [mount]) or within(mount, [path]) for mount in layout.mounts)
    ]
    found: list[Path] = []
    for path in sorted({*layout.protected, *settings, *places.ledgers_in(shown), *places.secrets_in(shown)}):
        if within(path, shown) and not within(path, [*found, layout.source, *layout.views]):
            if not path.exists():  # a ledger or key that is made later would show through the mount
                path.mkdir(0o700, parents=True)
            found.append(path)
    return found


def _masks(layout: Layout, paths: list[Path]) -> list[str]:
    arguments: list[str] = []
    for path in paths:
        empty = layout.own / ("empty-folder" if path.is_dir() else "empty-file")
        empty.mkdir(exist_ok=True) if path.is_dir() else empty.touch()
        arguments += ["--ro-bind", str(empty), str(path)]
    return arguments


def etc_files(guest: Guest = NO_GUEST) -> dict[str, str]:
    user, (uid, gid) = user_environment(guest)["USER"], user_ids(guest)
    return {
        "passwd": f"{user}:x:{uid}:{gid}::{HOME}:{guest.shell}\nnobody:x:65534:65534::/:/bin/false\n",
        "group": f"{user}:x:{gid}:\nnogroup:x:65534:\n",
        "hosts": f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n",
        "hostname": f"{HOSTNAME}\n",
        "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
        "gitconfig": "[safe]\ndirectory = *\n[user]\nname = sandbox\nemail = sandbox@localhost\n",
    }


def _etc(etc: Path, bind: str, guest: Guest) -> list[str]:
    """Writes a minimal /etc that reveals nothing of the host's users or network."""
    etc.mkdir(0o755)
    for name, text in etc_files(guest).items():
        (etc / name).write_text(text)
    for name, text in guest.etc_files.items():
        # Programs distrust settings that a group may write, as it may under some umasks.
        (etc / name).parent.mkdir(0o755, parents=True, exist_ok=True)
        (etc / name).touch(0o644)
        (etc / name).write_text(text, "utf-8")
    (etc / "mtab").symlink_to("/proc/self/mounts")
    for pattern in _ETC_FILES:
        for name in glob.glob(pattern, root_dir="/etc"):
            if os.access(f"/etc/{name}", os.R_OK):
                (etc / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(f"/etc/{name}", etc / name)
    arguments = [bind, str(etc), "/etc"]
    for pattern in _ETC_FOLDERS:
        for folder in glob.glob(f"/etc/{pattern}/"):
            (etc / folder.removeprefix("/etc/")).mkdir(parents=True, exist_ok=True)
            arguments += ["--ro-bind", folder, folder]
    return arguments
