"""The settings of a sandbox's container."""

import os
from pathlib import Path
from typing import Any

from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.runtimes.base import CONTROL, HOME, SHM_NAMES, WORKSPACE, Layout
from agentboundary.sandbox.runtimes.docker.engine import LABEL, Engine
from agentboundary.sandbox.runtimes.place import TMP
from agentboundary.sandbox.runtimes.rootfs import HOSTNAME, etc_files
from agentboundary.sandbox.runtimes.toolchains import within

_Mount = dict[str, Any]

_NOBODY = 65534


def caller() -> str:
    return f"{os.geteuid()}:{os.getegid()}"


def base_settings(image: str, sandbox_id: str, user: str, argv: list[str], **host: Any) -> dict[str, Any]:
    """Returns the confinement that all our containers have, overriding the image."""
    return {
        "Image": image,
        "Entrypoint": argv,
        "Cmd": [],
        "User": user,
        "WorkingDir": "/",
        "Labels": {LABEL: sandbox_id},
        "Healthcheck": {"Test": ["NONE"]},
        "HostConfig": {
            "AutoRemove": True,
            "CapDrop": ["ALL"],
            "SecurityOpt": ["no-new-privileges"],
            "ReadonlyRootfs": True,
            "UsernsMode": "host",  # files in the workspace must belong to the caller
            "IpcMode": "private",
            "LogConfig": {"Type": "none"},
            **host,
        },
    }


def sandbox_container(
    layout: Layout, image: dict[str, Any], engine: Engine, limits: dict[str, int]
) -> dict[str, Any]:
    """Returns the settings of the container in which commands run.

    Its first process exits when its stdin closes, so it ends with us. It runs as another user, so that no
    command can signal it or hold its stdin open.
    """
    keeper = _NOBODY - (os.geteuid() == _NOBODY)
    mounts = _mounts(layout, engine)
    # The engine would give each of the image's volumes a writable folder on its own disk, with no limit.
    volumes = {
        os.path.normpath(f"/{path.lstrip('/')}") for path in (image.get("Config") or {}).get("Volumes") or ()
    }
    volumes -= {"/dev/shm", *(mount["Target"] for mount in mounts)}
    settings = base_settings(
        image["Id"],
        layout.sandbox_id,
        f"{keeper}:{keeper}",
        ["/bin/sh", "-c", "echo; read -r _"],
        Init=True,
        NetworkMode="none",
        ReadonlyPaths=[*_kernel_files(), "/dev", *sorted(volumes)],
        Tmpfs={"/dev/shm": f"size={layout.shm_bytes},nr_inodes={SHM_NAMES},mode=1777"},
        Mounts=mounts,
        **limits,
    )
    streams = dict.fromkeys(("OpenStdin", "StdinOnce", "AttachStdin", "AttachStdout", "AttachStderr"), True)
    return settings | streams | {"Hostname": HOSTNAME}


def bind(source: Path | str, target: Path | str, *, writable: bool = False) -> _Mount:
    # Submounts are left out: they would be writable, and may be another sandbox's.
    options = {"Propagation": "rprivate", "NonRecursive": True}
    place = {"Source": str(source), "Target": str(target), "ReadOnly": not writable}
    return {"Type": "bind", **place, "BindOptions": options}


def _kernel_files() -> list[str]:
    """Lists the files in /proc whose modes root could change, even without capabilities."""
    with os.scandir("/proc") as entries:
        return [entry.path for entry in entries if not (entry.name.isdigit() or entry.is_symlink())]


def _mounts(layout: Layout, engine: Engine) -> list[_Mount]:
    mounts = [bind(layout.tmp, place, writable=True) for place in ("/tmp", "/var/tmp")]
    mounts += [bind(layout.home, HOME, writable=True), bind(layout.control, CONTROL)]
    mounts += _workspace(layout, Path(WORKSPACE))
    for name, text in (etc_files() | {"resolv.conf": ""}).items():  # Docker's would name the host's servers
        (layout.own / name).write_text(text)
        (layout.own / name).chmod(0o644)
        mounts.append(bind(layout.own / name, f"/etc/{name}"))
    named = [bind(source, place) for source, place in layout.binds]
    for mount in layout.mounts:
        named += _host_mount(mount, layout, engine)
    named += _workspace(layout, layout.place)
    return list({m["Target"]: m for m in [*_tmp_mount_points(layout, named), *named, *mounts]}.values())


def _workspace(layout: Layout, place: Path) -> list[_Mount]:
    return [bind(*paths, writable=True) for paths in layout.workspace_mounts(place)]


def _host_mount(mount: Path, layout: Layout, engine: Engine) -> list[_Mount]:
    """Returns the mount, with the workspace over the codebase if that lies below it."""
    real, target = mount.resolve(), Path(os.path.normpath(mount))
    # The engine's socket gives root on the host; the workspace's parent holds all sandboxes.
    private = [engine.socket.resolve(), layout.workspace.parent.resolve()]
    if within(real, [*private, engine.data_folder]) or within(engine.data_folder, [real]):
        raise InvalidConfigurationError(
            f"Cannot mount {mount}: it has the engine's or the sandboxes' own files"
        )
    mounts = [bind(layout.views.get(real, real), target)]
    if within(layout.source, [real]):
        mounts += _workspace(layout, target / layout.source.relative_to(real))
    return mounts


def _tmp_mount_points(layout: Layout, mounts: list[_Mount]) -> list[_Mount]:
    """Prepares mount points in /tmp, which the engine would make as root, following planted links."""
    points = []
    for mount in mounts:
        target = Path(mount["Target"])
        if within(target, [TMP]):
            top = layout.tmp / target.parts[2]
            if top.is_symlink():
                top.unlink()
            is_file = target.parent == TMP and not os.path.isdir(mount["Source"])
            if not top.exists():
                top.touch() if is_file else top.mkdir()
            if target.parent != TMP:
                points.append({"Type": "tmpfs", "Target": str(TMP / top.name), "ReadOnly": True})
    return points
