"""The settings of a sandbox's container."""

import os
from pathlib import Path
from typing import Any

from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.runtimes.base import CONTROL, HOME, WORKSPACE, Layout
from agentboundary.sandbox.runtimes.docker.engine import LABEL, Engine
from agentboundary.sandbox.runtimes.rootfs import HOSTNAME, check_mount, etc_files
from agentboundary.sandbox.runtimes.toolchains import within

Mount = dict[str, Any]

_TMP = Path("/tmp")
_NOBODY = 65534


def caller() -> str:
    return f"{os.geteuid()}:{os.getegid()}"


def confined(image: str, sandbox_id: str, user: str, argv: list[str], **host: Any) -> dict[str, Any]:
    """What every container of ours has, whatever the image asks for."""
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


def sandbox_container(layout: Layout, image: str, engine: Engine) -> dict[str, Any]:
    """Its first process waits for the end of its input, which comes when this process dies, if not before.

    That process is another user's, so that no command can kill it, stop it or hold its input open.
    """
    keeper = _NOBODY - (os.geteuid() == _NOBODY)
    settings = confined(
        image,
        layout.sandbox_id,
        f"{keeper}:{keeper}",
        ["/bin/sh", "-c", "echo; read -r _"],
        Init=True,
        NetworkMode="none",
        ReadonlyPaths=_kernel_files() if os.geteuid() == 0 else None,
        Mounts=_mounts(layout, engine),
        **engine.limit_settings(layout.limits),
    )
    streams = dict.fromkeys(("OpenStdin", "StdinOnce", "AttachStdin", "AttachStdout", "AttachStderr"), True)
    return settings | streams | {"Hostname": HOSTNAME}


def bind(source: Path | str, target: Path | str, *, writable: bool = False) -> Mount:
    # What is mounted below the source stays out: it would be writable, and may be another sandbox's.
    options = {"Propagation": "rprivate", "NonRecursive": True}
    place = {"Source": str(source), "Target": str(target), "ReadOnly": not writable}
    return {"Type": "bind", **place, "BindOptions": options}


def _kernel_files() -> list[str]:
    """Without capabilities, root still owns these, and could change their modes for the whole machine."""
    with os.scandir("/proc") as entries:
        return [entry.path for entry in entries if not (entry.name.isdigit() or entry.is_symlink())]


def _mounts(layout: Layout, engine: Engine) -> list[Mount]:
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
    return list({m["Target"]: m for m in [*_room_in_tmp(layout, named), *named, *mounts]}.values())


def _workspace(layout: Layout, place: Path) -> list[Mount]:
    scratch = [bind(native, place / folder, writable=True) for folder, native in layout.scratch.items()]
    return [bind(layout.workspace, place, writable=True), *scratch]


def _host_mount(mount: Path, layout: Layout, engine: Engine) -> list[Mount]:
    """The mount, and covers for whatever below it must stay out of reach."""
    check_mount(mount, layout)
    real, target = mount.resolve(), Path(os.path.normpath(mount))
    # Whoever reaches the engine is root on the host, and the folder above the workspace has every sandbox's.
    private = [engine.socket.resolve(), layout.workspace.parent.resolve()]
    if within(real, [*private, engine.data_folder]) or within(engine.data_folder, [real]):
        raise InvalidConfigurationError(
            f"Cannot mount {mount}: it has the engine's or the sandboxes' own files"
        )
    mounts, covered = [bind(real, target)], list[Path]()
    for path in sorted({layout.source, *layout.protected, *private}):
        if not within(path, [real]) or within(path, covered):
            continue
        if not path.exists():  # a ledger or key that is made later would show through the mount
            path.mkdir(0o700, parents=True)
        covered.append(path)
        place = target / path.relative_to(real)
        if path == layout.source:
            mounts += _workspace(layout, place)
        else:
            mounts.append(_empty(place, writable=False) if path.is_dir() else bind(os.devnull, place))
    return mounts


def _room_in_tmp(layout: Layout, mounts: list[Mount]) -> list[Mount]:
    """The engine would make mount points in /tmp as root, and would follow links that a command left there."""
    room = []
    for mount in mounts:
        target = Path(mount["Target"])
        if within(target, [_TMP]):
            top = layout.tmp / target.parts[2]
            if top.is_symlink():
                top.unlink()
            is_file = target.parent == _TMP and os.path.isfile(mount.get("Source", ""))
            if not top.exists():
                top.touch() if is_file else top.mkdir()
            if target.parent != _TMP:
                room.append(_empty(_TMP / top.name, writable=True))
    return room


def _empty(target: Path, *, writable: bool) -> Mount:
    return {"Type": "tmpfs", "Target": str(target), "ReadOnly": not writable}
