"""Plans a sandbox's root filesystem for bwrap. Docker shares its /etc files and mount checks."""

import glob
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.runtimes.base import CONTROL, HOME, WORKSPACE, Layout
from agentboundary.sandbox.runtimes.toolchains import (
    SYSTEM_FOLDERS,
    TOOLS,
    HostView,
    find_programs,
    follow,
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
_HOST_SETTINGS = (Path("/usr/local/etc"), Path("/usr/etc/npmrc"))  # like /etc, they may hold tokens
TMP = Path("/tmp")
_OWN_FOLDERS = [Path(folder) for folder in (WORKSPACE, HOME, CONTROL, "/proc", "/dev", "/sys")]


def user_environment() -> dict[str, str]:
    user = "sandbox" if os.geteuid() else "root"
    return {"HOME": HOME, "USER": user, "LOGNAME": user}


def plan_root(layout: Layout) -> tuple[list[str], str]:
    """Returns the bwrap arguments that build the tree, and the PATH for it."""
    view = HostView(layout.source, layout.protected)
    for folder in SYSTEM_FOLDERS:
        view.add(Path(folder))
    for mount in layout.mounts:
        check_mount(mount, layout)
        view.add(mount)
    programs = find_programs((*TOOLS, *layout.tools), layout.source)
    for program in programs:
        view.add_program(program)
    search_path = view.search_path(os.get_exec_path(), WORKSPACE)

    mounts = [mount for mount in view.mounts if not _is_reserved(mount)]
    links = dict(view.links)
    # Virtual environments and editable installs name the codebase by its path on the host.
    if not within(layout.source, [TMP]) or any(within(path, [layout.source]) for path in programs):
        links[layout.source] = WORKSPACE
    links.setdefault(Path("/var/tmp"), "/tmp")
    links = {
        link: target
        for link, target in links.items()
        if not (view.shows(link) or _is_reserved(link) or within(link, [Path("/etc/alternatives")]))
        and not any(within(other, [link]) for other in (*mounts, *links) if other != link)
    }

    arguments = ["--proc", "/proc", "--dev", "/dev", "--bind", str(layout.tmp), "/tmp"]
    arguments += _etc(layout.own / "etc")
    # Commands can plant links in /tmp, so mount points below it are made on a fresh filesystem.
    for name in {path.parts[2] for path in (*mounts, *links) if within(path, [TMP])}:
        if (layout.tmp / name).is_symlink():
            (layout.tmp / name).unlink()
        if TMP / name not in (*mounts, *links):
            (layout.tmp / name).mkdir(exist_ok=True)
            arguments += ["--tmpfs", f"/tmp/{name}"]
    for mount in mounts:
        arguments += ["--ro-bind", str(mount), str(mount)]
    for link, target in links.items():
        if link.parent != TMP:
            arguments += ["--symlink", target, str(link)]
        elif not os.path.lexists(layout.tmp / link.name):
            (layout.tmp / link.name).symlink_to(target)
    arguments += _masks(layout, mounts)
    arguments += ["--bind", str(layout.home), HOME, "--ro-bind", str(layout.control), CONTROL]
    arguments += _workspace(layout, Path(WORKSPACE))
    for source, place in layout.binds:
        arguments += ["--ro-bind", source, place]
    # Without capabilities, root still owns the kernel's files in /proc and could change their modes.
    for folder in ("/", "/etc") if os.geteuid() else ("/", "/etc", "/proc"):
        arguments += ["--remount-ro", folder]
    return arguments, search_path


def _is_reserved(path: Path) -> bool:
    return within(path, _OWN_FOLDERS) or any(
        within(own, [path]) for own in (*_OWN_FOLDERS, TMP, Path("/etc"))
    )


def check_mount(mount: Path, layout: Layout) -> None:
    real = follow(mount)[0]
    if not real.exists():
        cause = "it does not exist"
    elif not (real.is_dir() or real.is_file()):
        cause = "it is neither a file nor a folder"
    elif within(real, [layout.source]):
        cause = "it is in the workspace, where the path rules decide"
    elif within(real, layout.protected):
        cause = "it holds keys, ledgers or the state of sandboxes"
    elif _is_reserved(real):
        cause = "the sandbox has a folder of its own there; name something narrower"
    else:
        return
    raise InvalidConfigurationError(f"Cannot mount {mount}: {cause}")


def paths_to_mask(private: Iterable[Path], mounts: Sequence[Path]) -> Iterator[Path]:
    """Yields the outermost private paths that the mounts would expose."""
    masked: list[Path] = []
    for path in sorted(private):
        if within(path, mounts) and not within(path, masked):
            if not path.exists():  # a ledger or key that is made later would show through the mount
                path.mkdir(0o700, parents=True)
            masked.append(path)
            yield path


def _workspace(layout: Layout, target: Path) -> list[str]:
    return [str(word) for paths in layout.workspace_mounts(target) for word in ("--bind", *paths)]


def _masks(layout: Layout, mounts: list[Path]) -> list[str]:
    """Hides the private paths below a mount, such as a codebase in /usr/src."""
    settings = [
        path
        for path in _HOST_SETTINGS
        if path.exists()
        and follow(path)[0] == path
        and not any(within(path, [mount]) or within(mount, [path]) for mount in layout.mounts)
    ]
    arguments: list[str] = []
    for path in paths_to_mask({layout.source, *layout.protected, *settings}, mounts):
        if path == layout.source:
            arguments += _workspace(layout, path)
        else:
            empty = layout.own / ("empty-folder" if path.is_dir() else "empty-file")
            empty.mkdir(exist_ok=True) if path.is_dir() else empty.touch()
            arguments += ["--ro-bind", str(empty), str(path)]
    return arguments


def etc_files() -> dict[str, str]:
    user, uid, gid = user_environment()["USER"], os.geteuid(), os.getegid()
    return {
        "passwd": f"{user}:x:{uid}:{gid}::{HOME}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n",
        "group": f"{user}:x:{gid}:\nnogroup:x:65534:\n",
        "hosts": f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n",
        "hostname": f"{HOSTNAME}\n",
        "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
        "gitconfig": "[safe]\ndirectory = *\n[user]\nname = sandbox\nemail = sandbox@localhost\n",
    }


def _etc(etc: Path) -> list[str]:
    """Writes a minimal /etc that reveals nothing of the host's users or network."""
    etc.mkdir()
    for name, text in etc_files().items():
        (etc / name).write_text(text)
    (etc / "mtab").symlink_to("/proc/self/mounts")
    for pattern in _ETC_FILES:
        for name in glob.glob(pattern, root_dir="/etc"):
            if os.access(f"/etc/{name}", os.R_OK):
                (etc / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(f"/etc/{name}", etc / name)
    arguments = ["--bind", str(etc), "/etc"]
    for pattern in _ETC_FOLDERS:
        for folder in glob.glob(f"/etc/{pattern}/"):
            arguments += ["--ro-bind", folder, folder]
    return arguments
